//! The types of the three manifest formats.

use std::fs;

use agentbind::exact::{self, Exact, Value, json};
use agentbind::manifest::{Agent, Recipes, Workflow, workflow};
use agentbind_build::internal::manifest::schemas;
use agentbind_core::exact::__support::Validator;
use serde::{Serialize, de::DeserializeOwned};

use crate::downstream::{checkout, shared};

fn assert_agrees_with_ajv<T: Exact + DeserializeOwned + Serialize>(
    format: &str,
    canonical: &str,
) -> usize {
    let rows = fs::read_to_string(shared(&format!("cases/oracle/{format}.jsonl"))).unwrap();
    let validator = Validator::new(&canonical.parse().unwrap());
    for line in rows.lines() {
        let row: Value = line.parse().unwrap();
        let (why, valid, data) = (&row["why"], row["valid"] == true, &row["data"]);
        // The row's own text, in which `1e0` is still `1e0`.
        let text = line.split_once(r#","data":"#).unwrap().1.strip_suffix('}').unwrap();
        let read = serde_json::from_str::<T>(text);
        assert_eq!(read.is_ok(), valid, "{why}: {:?}", read.err());
        assert_eq!(exact::from_value::<T>(data).is_ok(), valid, "{why}");
        assert_eq!(validator.errors(data).is_empty(), valid, "{why}");
        if let Ok(value) = read {
            assert!(exact::equal(&serde_json::to_value(&value).unwrap(), data), "{why}");
        }
    }
    rows.lines().count()
}

#[test]
#[ignore = "needs the documents that Ajv labelled, in ../shared/cases/oracle"]
fn a_document_is_read_if_and_only_if_it_is_valid() {
    let rows = assert_agrees_with_ajv::<Agent>("twenty-agent", schemas::AGENT)
        + assert_agrees_with_ajv::<Recipes>("finmagine-recipes", schemas::RECIPES)
        + assert_agrees_with_ajv::<Workflow>("pi-workflow", schemas::WORKFLOW);
    assert_eq!(rows, 3736);
}

/// Without descriptions and examples. A property that is called `description` stays.
fn constraints(mut schema: Value) -> Value {
    if let Value::Object(keywords) = &mut schema {
        keywords
            .retain(|key, value| !(key == "description" && value.is_string() || key == "examples"));
        keywords.values_mut().for_each(|value| *value = constraints(value.take()));
    }
    schema
}

#[test]
#[ignore = "needs the published schemas in ../shared/schemas"]
fn our_schemas_have_the_published_constraints() {
    for format in ["twenty-agent", "finmagine-recipes", "pi-workflow"] {
        let file = format!("schemas/{format}.schema.json");
        let [ours, theirs] =
            [checkout().join(&file), shared(&file)].map(|path| fs::read_to_string(path).unwrap());
        assert_eq!(
            constraints(ours.parse().unwrap()),
            constraints(theirs.parse().unwrap()),
            "{format}"
        );
    }
}

fn ship() -> Value {
    let step = json!({ "prompt": { "file": "a.md" }, "transitions": { "ready": "$done" }, "permissions": {} });
    json!({ "version": 1, "id": "ship", "command": "ship", "description": "Ships.", "start": "z", "steps": { "z": step, "a": step } })
}

#[test]
fn what_the_author_wrote_is_kept() {
    let workflow: Workflow = exact::from_value(&ship()).unwrap();
    assert!(workflow.steps.keys().eq(["z", "a"]));
    assert_eq!((workflow.max_step_visits, workflow.max_step_visits_or_default()), (None, 5));
    assert_eq!(exact::to_value(&workflow), ship());
}

#[test]
fn a_change_in_code_is_caught_by_validate() {
    let mut workflow: Workflow = exact::from_value(&ship()).unwrap();
    assert_eq!(workflow.validate(), Ok(()));
    let bash = workflow::Bash::new(workflow::Mode::AllowList);
    workflow.steps["a"].permissions = Some(workflow::Permissions::new().bash(bash).into());
    let error = workflow.validate().unwrap_err();
    assert_eq!(error.to_string(), "`/steps/a/permissions/bash`: missing property `allow`");
}

#[test]
fn an_array_is_not_a_struct() {
    let error = serde_json::from_str::<workflow::Prompt>(r#"["a.md"]"#).unwrap_err();
    assert!(error.to_string().starts_with("the value must be an object, not an array"), "{error}");
}
