//! The code that recipes and tools become.

use serde_json::{Value, json};

use crate::folder::{Folder, array, object, of, recipe, recipes, step, with};

pub fn market_tools() -> Value {
    let rows = array(object(json!({ "symbol": of("string"), "price": of("number") })));
    json!({ "tools": [
        {
            "name": "screen_stocks",
            "description": "Lists companies.",
            "annotations": { "readOnlyHint": true },
            "inputSchema": closed(json!({ "preset": of("string"), "market": of("string") })),
            "outputSchema": object(json!({ "rows": rows })),
        },
        {
            "name": "rate_stocks",
            "inputSchema": closed(json!({ "symbols": array(of("string")) })),
        },
    ] })
}

pub fn screen_then_rate() -> Value {
    let rate = json!({
        "depends_on": ["screen"], "input_map": { "symbols": "screen.rows[*].symbol" }, "max_items": 2,
    });
    recipe(
        "screen_then_rate",
        [
            step("screen", "screen_stocks", json!({ "fixed_params": { "market": "us" } })),
            step("rate", "rate_stocks", rate),
        ],
    )
}

pub fn closed(properties: Value) -> Value {
    with(object(properties), json!({ "additionalProperties": false }))
}

/// A recipe that has every field of the format, for tools that no catalog describes.
pub fn every_field() -> Value {
    let launch = json!({ "external_call": "byo_key", "input_from": "The caller picks a preset." });
    let poll = json!({
        "depends_on": ["launch"], "input_map": { "job": "launch.id" }, "transport": "rest",
        "external_call": "finmagine_free_tier",
    });
    let fields = json!({
        "market": "india", "required_tier": "api_pro", "async": true, "llm_required": true,
        "status": "partial", "quota": "2 calls", "estimated_runtime": "a minute", "max_symbols": 10,
        "failure_fallback": "Try later.", "guardrail": "Not advice.", "note": "No charts yet.",
    });
    with(
        recipe("research", [step("launch", "start_job", launch), step("poll", "get_job", poll)]),
        fields,
    )
}

#[test]
fn with_a_catalog() {
    let folder = Folder::default().json("market.tools.json", market_tools());
    insta::assert_snapshot!(
        folder.json("x.recipes.json", recipes([screen_then_rate()])).bindings()
    );
}

#[test]
fn with_no_catalog() {
    insta::assert_snapshot!(
        Folder::default().json("x.recipes.json", recipes([every_field()])).bindings()
    );
}

#[test]
fn the_code_grows_in_step_with_the_manifests() {
    let size = |count: usize| {
        let tool = |n| json!({ "name": format!("t{n}"), "inputSchema": closed(json!({ "a": {}, "b": {} })) });
        let call = |n: usize| {
            let parents: Vec<_> = n.checked_sub(1).iter().map(|n| format!("s{n}")).collect();
            let changes = json!({ "depends_on": parents, "fixed_params": { "a": 1 } });
            step(&format!("s{n}"), &format!("t{n}"), changes)
        };
        let tools = json!({ "tools": Value::from_iter((0..count).map(tool)) });
        let steps = Vec::from_iter((0..count).map(call));
        Folder::default().json("x.tools.json", tools).steps(steps).bindings().len()
    };
    assert!(size(50) <= 10 * size(5));
}
