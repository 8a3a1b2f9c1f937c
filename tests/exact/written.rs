//! Schemas as people and their tools really write them.

use std::fs;
use std::path::{Path, PathBuf};

use agentbind::exact::Value;
use agentbind_schema::Resolver;

use crate::compiled::{Group, assert_exact};
use crate::downstream::checkout;

fn load(path: &Path) -> Result<Value, String> {
    let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    text.parse().map_err(|error| format!("{error}"))
}

fn cases() -> PathBuf {
    checkout().join("tests/exact/cases/written.json")
}

#[test]
fn each_is_exact_and_clean() {
    let cases = load(&cases()).unwrap();
    let group = |(name, case): (&String, &Value)| {
        let schema = Resolver::new(&case["schema"]).files(self::cases(), load).schema("");
        let documents = |verdict: &str, valid| {
            case[verdict].as_array().unwrap().iter().map(move |document| (document.clone(), valid))
        };
        Group {
            name: name.clone(),
            root: case["root"].as_str().unwrap_or("Root").to_owned(),
            schema: schema.unwrap_or_else(|problems| panic!("{name}: {problems:?}")),
            documents: documents("valid", true).chain(documents("invalid", false)).collect(),
        }
    };
    let groups: Vec<_> = cases.as_object().unwrap().iter().map(group).collect();
    let krate = assert_exact("written", &groups);

    // Public and private types get different lints.
    let modules = (0..groups.len()).map(|index| format!("/// A case.\npub mod group{index};\n"));
    krate.file(
        "src/lib.rs",
        format!("//! Cases.\n#![warn(missing_docs)]\n{}", modules.collect::<String>()),
    );
    krate.passes("clippy --quiet --lib -- -W clippy::pedantic -D warnings");
    krate.passes("clippy --quiet -- -D warnings");
    krate.passes("doc --quiet --no-deps --lib");
    assert!(krate.passes("test --doc").stdout.contains("running 0 tests"));
}
