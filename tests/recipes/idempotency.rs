//! Which header holds the idempotency key of a tool.

use serde_json::{Value, json};

use crate::folder::Folder;
use crate::openapi::parameters;

fn header(name: &str, is_required: bool, schema: Value) -> Value {
    json!([{ "name": name, "in": "header", "required": is_required, "schema": schema }])
}

fn bank(declared: &Value, overrides: &str) -> Folder {
    let operation = |id| json!({ "operationId": id, "parameters": declared });
    let paths = json!({ "/payments": { "post": operation("pay"), "get": operation("list") } });
    Folder::default()
        .json("bank.openapi.json", json!({ "openapi": "3.1.0", "paths": paths }))
        .text("bank.overrides.yaml", &format!("tools: {{ {overrides} }}"))
}

#[test]
fn the_usual_header_or_an_override_names_it() {
    let text = json!({ "type": "string" });
    let (optional, required) =
        (header("idempotency-key", false, text.clone()), header("IDEMPOTENCY-KEY", true, text));
    let short = header("Idempotency-Key", true, json!({ "type": "string", "maxLength": 8 }));
    let (usual, own) = (Some("Idempotency-Key"), Some("X-Once"));
    for (declared, overrides, keys, is_optional) in [
        (&optional, "", [usual, None], true),
        (&required, "", [usual, usual], true),
        (&required, "pay: { idempotencyKey: false }", [None, usual], false),
        (&short, "", [None, None], false),
        (&json!([]), "", [None, None], true),
        (&json!([]), "'*': { idempotencyKey: X-Once }", [own, None], true),
    ] {
        let folder = bank(declared, overrides);
        let tools = ["pay", "list"].map(|name| folder.tool(name));
        assert_eq!(
            tools.each_ref().map(|it| it.wire.idempotency_key.as_deref()),
            keys,
            "{declared} {overrides}"
        );
        assert_eq!(
            parameters(&tools[0]).iter().all(|it| it.contains("?:")),
            is_optional,
            "{declared}"
        );
    }
}

#[test]
fn a_header_that_cannot_hold_a_key_is_an_error() {
    let declared = header("X-Number", false, json!({ "type": "integer" }));
    for wrong in ["true", "a b", "Authorization", "Host", "X-Number"] {
        let folder = bank(&declared, &format!("pay: {{ idempotencyKey: {wrong} }}"));
        assert_eq!(folder.problems(), [format!("catalog/invalid {wrong}")]);
    }
}

#[test]
fn the_overrides_of_the_manual_load() {
    let page = include_str!("../../docs/idempotency.md");
    let overrides = page.split("```").nth(1).unwrap().strip_prefix("yaml").unwrap();
    let post = |id| json!({ "post": { "operationId": id } });
    let paths = json!({ "/payments": post("pay"), "/receipts": post("sendReceipt") });
    let folder =
        Folder::default().json("x.openapi.json", json!({ "openapi": "3.1.0", "paths": paths }));
    let tool = folder.text("x.overrides.yaml", overrides).tool("pay");
    assert_eq!(tool.wire.idempotency_key.as_deref(), Some("X-Request-Key"));
}
