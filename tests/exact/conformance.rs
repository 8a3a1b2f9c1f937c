//! The JSON Schema Test Suite.

use std::fs;

use agentbind::exact::{Value, json};
use agentbind_schema::{Dialect, ProblemKind, Resolver};

use crate::compiled::{Group, assert_exact};
use crate::downstream::{checkout, shared};

/// The suite's copy has none of the documents that its cases expect at `localhost:1234`. These say
/// what the cases' own descriptions and verdicts show those documents to say.
fn stand_ins() -> Vec<(String, Value)> {
    let integer = json!({ "type": "integer" });
    let parts = json!({ "integer": integer, "refToInteger": { "$ref": "#/$defs/integer" } });
    let older_parts =
        json!({ "integer": integer, "refToInteger": { "$ref": "#/definitions/integer" } });
    let documents = [
        ("integer.json", integer.clone()),
        ("baseUriChange/folderInteger.json", integer.clone()),
        ("baseUriChangeFolder/folderInteger.json", integer.clone()),
        ("baseUriChangeFolderInSubschema/folderInteger.json", integer),
        ("subSchemas.json", json!({ "$defs": parts, "definitions": older_parts })),
    ];
    let everywhere = |(path, document): (&str, Value)| {
        ["", "draft7/", "draft2020-12/"]
            .map(|folder| (format!("http://localhost:1234/{folder}{path}"), document.clone()))
    };
    documents.into_iter().flat_map(everywhere).collect()
}

#[test]
#[ignore = "needs the JSON Schema Test Suite in ../shared"]
fn each_case_is_answered_rightly_or_refused() {
    let mut groups = Vec::new();
    let (mut total, mut unaided) = (0, 0);
    for (folder, dialect) in [("draft7", Dialect::Draft7), ("draft2020-12", Dialect::Draft2020)] {
        let files =
            fs::read_dir(shared(&format!("cases/json-schema-test-suite/tests/{folder}"))).unwrap();
        let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        files.sort();
        for file in files {
            for group in serde_json::from_slice::<Vec<Value>>(&fs::read(&file).unwrap()).unwrap() {
                let name = format!(
                    "{folder}/{}: {}",
                    file.file_name().unwrap().display(),
                    group["description"]
                );
                let cases = group["tests"].as_array().unwrap();
                let resolver = || Resolver::new(&group["schema"]).dialect(dialect);
                total += cases.len();
                match resolver().schema("") {
                    Ok(_) => unaided += cases.len(),
                    Err(problems) => {
                        let problem = &problems[0];
                        let is_elsewhere = problem.kind == ProblemKind::UnresolvedRef
                            && problem.message.contains("never fetched");
                        assert!(is_elsewhere || problem.pointer == "/$schema", "{name}: {problem}");
                        assert!(
                            group["schema"].pointer(&problem.pointer).is_some(),
                            "{name}: {problem}"
                        );
                    }
                }
                let mut aided =
                    stand_ins().into_iter().fold(resolver(), |resolver, (uri, document)| {
                        resolver.document(&uri, document)
                    });
                let documents = cases
                    .iter()
                    .map(|case| (case["data"].clone(), case["valid"] == true))
                    .collect();
                groups.extend(aided.schema("").map(|schema| Group {
                    name,
                    root: "Root".into(),
                    schema,
                    documents,
                }));
            }
        }
    }
    assert_exact("conformance", &groups);

    let aided: usize = groups.iter().map(|group| group.documents.len()).sum();
    assert_eq!((total, unaided, aided), (2226, 2154, 2178));
    let manual = fs::read_to_string(checkout().join("docs/exact-types.md")).unwrap();
    for right in [unaided, aided] {
        let figure = format!(
            "{},{:03} ({:.1}%)",
            right / 1000,
            right % 1000,
            100.0 * right as f64 / total as f64
        );
        assert!(manual.contains(&figure), "the manual does not say {figure}");
    }
}
