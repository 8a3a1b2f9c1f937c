//! The JSON Schema Test Suite.

use std::fs;
use std::path::Path;

use agentbind::exact::Value;
use agentbind_core::exact::__support::Validator;
use agentbind_schema::{Dialect, Resolver};

use crate::compiled::{Group, assert_exact};
use crate::downstream::{checkout, shared};

const DRAFTS: [(&str, Dialect); 5] = [
    ("draft4", Dialect::Draft4),
    ("draft6", Dialect::Draft7),
    ("draft7", Dialect::Draft7),
    ("draft2019-09", Dialect::Draft2020),
    ("draft2020-12", Dialect::Draft2020),
];

fn read(path: &Path) -> Result<Value, String> {
    let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    Ok(text.parse().unwrap())
}

/// Every case. Most are in several drafts, so those with one canonical schema are one group.
fn groups() -> Vec<Group> {
    let suite = shared("cases/json-schema-test-suite");
    let mut groups = Vec::<Group>::new();
    for (draft, dialect) in DRAFTS {
        let files = fs::read_dir(suite.join("tests").join(draft)).unwrap();
        let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        files.sort();
        for file in files {
            for group in read(&file).unwrap().as_array().unwrap() {
                let file_name = file.file_name().unwrap().display();
                let name = format!("{draft}/{file_name}: {}", group["description"]);
                let schema = Resolver::new(&group["schema"])
                    .dialect(dialect)
                    .files(&file, read)
                    .refs("http://localhost:1234/", suite.join("remotes"))
                    .schema("")
                    .unwrap_or_else(|problems| panic!("{name}: {}", problems[0]));
                let cases = group["tests"].as_array().unwrap().iter();
                let documents = cases.map(|case| (case["data"].clone(), case["valid"] == true));
                match groups.iter_mut().find(|earlier| earlier.schema == schema) {
                    Some(earlier) => earlier.documents.extend(documents),
                    None => {
                        let documents = documents.collect();
                        groups.push(Group { name, root: "Root".into(), schema, documents });
                    }
                }
            }
        }
    }
    groups
}

#[test]
#[ignore = "needs ../shared/cases/json-schema-test-suite"]
fn the_validator_answers_every_case() {
    let mut cases = 0;
    for group in groups() {
        let validator = Validator::new(group.schema.as_value());
        for (document, valid) in &group.documents {
            assert_eq!(validator.is_valid(document), *valid, "{}: {document}", group.name);
            cases += 1;
        }
    }
    assert_eq!(cases, 4942);
    let manual = fs::read_to_string(checkout().join("docs/conformance.md")).unwrap();
    assert!(manual.contains("| agentbind | 4,942 (100%) | 0 | 0 |"));
}

#[test]
#[ignore = "needs ../shared/cases/json-schema-test-suite"]
fn generated_types_answer_every_case() {
    assert_exact("conformance", &groups());
}
