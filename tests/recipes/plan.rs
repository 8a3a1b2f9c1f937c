//! The one plan: what a recipe is lowered to, and that generated code embeds exactly that.

use agentbind_build::internal::plan::lower;
use agentbind_core::plan::{Callee, Plan, ToolInfo};
use agentbind_core::recipe::{ExternalCall, Tier};
use serde_json::{Value, json};

use crate::bindings::{market_tools, screen_then_rate};
use crate::folder::{Folder, object, of, recipes, step, with};

fn plan_of(folder: &Folder) -> Plan {
    lower(&folder.valid().project.recipes[0]).plan
}

fn market(recipe: Value) -> Folder {
    Folder::default()
        .json("market.tools.json", market_tools())
        .json("x.recipes.json", recipes([recipe]))
}

/// The raw string that follows `start` in the bindings.
fn embedded(bindings: &str, start: &str) -> String {
    let (_, rest) = bindings.split_once(start).unwrap().1.split_once("r#\"").unwrap();
    rest.split_once("\"#").unwrap().0.to_owned()
}

#[test]
fn a_plan_is_written_without_its_defaults_and_its_tools() {
    let mut recipe = with(screen_then_rate(), json!({ "required_tier": "api_pro" }));
    recipe["steps"][1]["external_call"] = "byo_key".into();
    let plan = plan_of(&market(recipe));
    assert_eq!(
        (plan.terms.tier, plan.terms.payer("rate")),
        (Some(Tier::ApiPro), ExternalCall::ByoKey)
    );
    assert_eq!(plan.steps[1].setters[0].paths().next().unwrap().step, "screen");
    let setter = json!({ "parameter": "symbols", "source": { "value": "screen.rows[*].symbol" } });
    let expected = json!({
        "id": "screen_then_rate",
        "steps": [
            { "id": "screen", "fixed": { "market": "us" } },
            { "id": "rate", "depends_on": [0], "setters": [setter], "max_items": 2 },
        ],
        "terms": { "tier": "api_pro", "payers": { "rate": "byo_key" } },
    });
    assert_eq!(json!(plan), expected);
}

#[test]
fn the_embedded_json_is_the_plan_that_the_command_runs() {
    let keys = json!({
        "depends_on": ["a"], "x-for-each": "a.rows?", "x-when": "$item.tag != \"#é\\u202e🦀\"",
        "x-text": { "note": "{{{$item.id ?? \"#\"}}}" }, "x-tolerate": ["refused"],
        "fixed_params": { "none": null, "empty": [], "mark": "\"# ü" },
    });
    let folder = Folder::default().steps([step("a", "list", json!({})), step("b", "tag", keys)]);
    let (plan, bindings) = (plan_of(&folder), folder.bindings());
    let tools = || plan.steps.iter().map(|step| Callee::Tool(step.tool.clone())).collect();
    let text = embedded(&bindings, "Embedded::recipe(");
    assert_eq!(Plan::from_json(&text, tools()).unwrap(), plan);
    assert!(Plan::from_json(&text, Vec::new()).is_err());
    assert!(Plan::from_json(&text.replace("a.rows?", "a..rows"), tools()).is_err());
    assert!(Plan::from_json(&text.replace("tolerate", "ignore"), tools()).is_err());
}

#[test]
fn a_tool_is_embedded_once_in_its_own_module() {
    let folder = market(screen_then_rate());
    let (plan, bindings) = (plan_of(&folder), folder.bindings());
    let tool = ToolInfo::from_json(&embedded(&bindings, "pub static TOOL")).unwrap();
    assert_eq!(tool, *plan.steps[0].tool);
    assert_eq!(bindings.matches(r#""name": "screen_stocks""#).count(), 1);
}

#[test]
fn a_parameter_that_is_secret_only_in_part_names_its_passwords() {
    let password = json!({ "type": "string", "format": "password" });
    let login =
        object(json!({ "user": of("string"), "inner": object(json!({ "pin": password })) }));
    let input =
        object(json!({ "login": login, "vault": login, "key": password, "id": of("string") }));
    let folder = Folder::default()
        .json("bank.tools.json", json!({ "tools": [{ "name": "pay", "inputSchema": input }] }))
        .json("bank.overrides.json", json!({ "tools": { "pay": { "secret": ["vault"] } } }))
        .steps([step("pay", "pay", json!({}))]);
    let tool = &plan_of(&folder).steps[0].tool;
    assert_eq!(tool.secrets, ["login", "vault", "key"]);
    assert_eq!(json!(tool.password_fields), json!({ "login": ["pin"] }));
}
