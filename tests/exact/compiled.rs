//! Compiles the types of many schemas in one crate, and reads documents with them.

use std::fmt::Write;

use agentbind::exact::{Value, equal, json};
use agentbind_core::exact::__support::Validator;
use agentbind_schema::{Choices, Mode, Schema, TYPES, ToolSchemas, TypeTree};

use crate::downstream::Downstream;

/// A schema, and documents with whether it accepts them.
pub struct Group {
    pub name: String,
    /// What to call the type.
    pub root: String,
    pub schema: Schema,
    pub documents: Vec<(Value, bool)>,
}

const MAIN: &str = r#"
use agentbind::__private::serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

fn read<T: DeserializeOwned + Serialize>(document: &Value) -> Value {
    match serde_json::from_str::<T>(&document.to_string()) {
        Ok(value) => json!({ "written": value }),
        Err(error) => json!({ "error": error.to_string() }),
    }
}

fn main() {
    let groups: Vec<Vec<Value>> = serde_json::from_str(include_str!("documents.json")).unwrap();
    for (documents, read) in groups.iter().zip(READERS) {
        println!("{}", documents.iter().map(read).collect::<Value>());
    }
}
"#;

pub fn source(root: &str, schema: &Schema) -> String {
    agentbind_schema::print(TypeTree::exact(root, schema, Choices::default()).tokens())
}

/// The types of a catalog whose one tool gives this schema.
pub fn as_a_result(root: &str, schema: &Schema) -> String {
    let (module, output) = ("tool".into(), Some(schema));
    let tool = ToolSchemas { module, input: None, output, failure: None, item: None, secrets: &[] };
    let tree = TypeTree::of_catalog(&[tool], Choices::default());
    let [tool, types] = ["tool", TYPES]
        .map(|it| agentbind_schema::print(tree.module(Some(it)).into_iter().collect()));
    format!(
        "#![allow(unused_imports)]
        use agentbind::exact;
        pub mod tool {{ {tool} }}
        pub mod types {{ {types} }}
        #[derive(Debug)]
        pub struct {root}(tool::Output);
        exact::wrapper!({root}(tool::Output));"
    )
}

/// What the type of each group makes of each of its documents: `written` or `error`.
pub fn read(name: &str, groups: &[Group], mode: Mode) -> (Downstream, Vec<Vec<Value>>) {
    let krate = Downstream::new(name);
    let mut main = "#![allow(dead_code)]".to_owned() + MAIN;
    let mut readers = String::new();
    for (index, group) in groups.iter().enumerate() {
        let types = match mode {
            Mode::Open => as_a_result(&group.root, &group.schema),
            Mode::Exact => source(&group.root, &group.schema),
        };
        krate.file(&format!("src/group{index}.rs"), types);
        writeln!(main, "mod group{index}; // {:?}", group.name).unwrap();
        writeln!(readers, "    read::<group{index}::{}>,", group.root).unwrap();
    }
    krate.file(
        "src/main.rs",
        format!("{main}const READERS: &[fn(&Value) -> Value] = &[\n{readers}];\n"),
    );
    let documents = |group: &Group| {
        group.documents.iter().map(|(document, _)| document.clone()).collect::<Value>()
    };
    krate.file("src/documents.json", groups.iter().map(documents).collect::<Value>().to_string());

    let printed = krate.passes("run --quiet");
    assert_eq!(printed.stdout.lines().count(), groups.len());
    (krate, printed.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// Asserts that each type, and the validator, gives each document its verdict, and that a valid
/// document is written back equal. Returns the crate.
pub fn assert_exact(name: &str, groups: &[Group]) -> Downstream {
    let (krate, outcomes) = read(name, groups, Mode::Exact);
    let mut wrong = Vec::new();
    for (group, outcomes) in groups.iter().zip(outcomes) {
        let validator = Validator::new(group.schema.as_value());
        for ((document, valid), outcome) in group.documents.iter().zip(outcomes) {
            let by_type = outcome.get("written").map(|written| equal(written, document));
            let by_validator =
                [validator.is_valid(document), validator.errors(document).is_empty()];
            if by_type != valid.then_some(true) || by_validator != [*valid; 2] {
                let facts = json!({ "document": document, "valid": valid, "type": outcome, "validator": by_validator });
                wrong.push(format!("{}: {facts}", group.name));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
    krate
}
