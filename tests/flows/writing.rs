//! Manifests that are built in Rust and written out.

use std::fs;

use agentbind::exact::{self, Value, json};
use agentbind::manifest::{Agent, Recipes, Workflow};
use agentbind_build::internal::load::{Document, Source};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::downstream::{checkout, shared};
use crate::folder::{check, shown};

fn read(name: &str, text: &str) -> Value {
    let document = Document::parse(Source::new(name, text));
    document.unwrap_or_else(|error| panic!("{error}\n{text}")).value().clone()
}

fn demo<T: exact::Exact>(name: &str) -> T {
    let text = fs::read_to_string(checkout().join("generated/manifests").join(name)).unwrap();
    exact::from_value(&read(name, &text)).unwrap()
}

/// Strings that YAML would read as something else, and pieces of its syntax.
fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a", "é", " ", "\n", "\n", "\t", "\r", ":", "#", "-", "?", "'", "\"", "\\", "|", ">", "{",
        "[", ",", "&", "*", "!", "%", "~", "<<", "---", "...", "null", "No", "1", "e3", "0x",
        ".inf", "\0", "\u{7f}", "\u{85}", "\u{a0}", "\u{2028}", "\u{feff}", "\u{ffff}", "🎧",
    ];
    prop::collection::vec(prop::sample::select(PIECES), 0..6).prop_map(|pieces| pieces.concat())
}

fn awkward_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        6 => awkward_text().prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
        1 => prop::sample::select(vec![json!(null), json!(true), json!(u64::MAX), json!(1e21)]),
        1 => Just(json!({ "k".repeat(2000): ["v"] })),
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        let members = prop::collection::vec((awkward_text(), inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            members.prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_value_comes_back_from_yaml(value in awkward_value()) {
        thread_local!(static RECIPES: Recipes = demo("market.recipes.json"));
        let mut recipes = RECIPES.with(Recipes::clone);
        recipes.recipes.truncate(1);
        recipes.extra.insert("x".to_owned(), value.clone());
        let yaml = recipes.to_yaml().unwrap();
        prop_assert_eq!(&read("a.yaml", &yaml)["x"], &value, "{}", yaml);
    }
}

#[test]
fn a_changed_manifest_is_written_as_one_that_passes_check() {
    let mut workflow: Workflow = demo("research.workflow.yaml");
    workflow.description = "Two lines:\n# not a comment\n".parse().unwrap();
    let agent: Agent = demo("agents/analyst/agent.manifest.jsonc");
    let recipes: Recipes = demo("market.recipes.json");
    insta::assert_snapshot!(workflow.to_yaml().unwrap());

    let catalog = |name| fs::read_to_string(checkout().join("generated/manifests").join(name));
    for (extension, texts) in [
        ("yaml", [workflow.to_yaml(), agent.to_yaml(), recipes.to_yaml()]),
        ("json", [workflow.to_json(), agent.to_json(), recipes.to_json()]),
    ] {
        let [workflow_text, agent_text, recipes_text] = texts.map(Result::unwrap);
        let analysis = check(&[
            (&format!("a.workflow.{extension}"), &workflow_text),
            (&format!("a.agent.{extension}"), &agent_text),
            (&format!("a.recipes.{extension}"), &recipes_text),
            ("market.tools.json", &catalog("market.tools.json").unwrap()),
            ("prompts/research/gather.md", ""),
            ("prompts/research/assess.md", ""),
        ]);
        assert_eq!(shown(&analysis), "");
        assert_eq!(
            agentbind::exact::to_value(&analysis.project.workflows[0].manifest),
            agentbind::exact::to_value(&workflow)
        );
        assert_eq!(
            agentbind::exact::to_value(&analysis.project.agents[0].manifest),
            agentbind::exact::to_value(&agent)
        );
        assert_eq!(
            agentbind::exact::to_value(&analysis.project.recipes[0].manifest),
            agentbind::exact::to_value(&recipes.recipes[0])
        );
    }
}

#[test]
fn a_manifest_that_breaks_its_schema_is_not_written() {
    let mut agent: Agent = demo("agents/analyst/agent.manifest.jsonc");
    agent.universal_identifier = "00000000-0000-4000-8000-000000000000".parse().unwrap();
    assert_eq!(agent.to_json().unwrap_err().pointer(), "/standardId");
    assert_eq!(agent.to_yaml().unwrap_err().pointer(), "/standardId");
}

#[test]
#[ignore = "needs ../shared/cases/oracle"]
fn every_valid_oracle_document_comes_back_from_yaml() {
    type Write = fn(&Value) -> Result<String, exact::Error>;
    let formats: [(&str, Write); 3] = [
        ("twenty-agent", |data| exact::from_value::<Agent>(data)?.to_yaml()),
        ("finmagine-recipes", |data| exact::from_value::<Recipes>(data)?.to_yaml()),
        ("pi-workflow", |data| exact::from_value::<Workflow>(data)?.to_yaml()),
    ];
    for (name, write) in formats {
        let rows = fs::read_to_string(shared(&format!("cases/oracle/{name}.jsonl"))).unwrap();
        let rows = rows.lines().map(|row| serde_json::from_str::<Value>(row).unwrap());
        let valid: Vec<_> = rows.filter(|row| row["valid"] == true).collect();
        assert!(valid.len() > 50);
        for row in valid {
            let yaml = write(&row["data"]).unwrap();
            assert!(exact::equal(&read("a.yaml", &yaml), &row["data"]), "{}:\n{yaml}", row["why"]);
        }
    }
}
