//! What `catalog learn` must not take from a result.

use serde_json::{Value, json};

use crate::api::{recipe, step};
use crate::http::{Reply, Server};
use crate::sandbox::{Finished, Sandbox};

const OVERRIDES: &str = "m/a.overrides.json";

fn sandbox(schema: &str) -> Sandbox {
    let content = format!(
        ", responses: {{ 200: {{ content: {{ application/json: {{ schema: {schema} }} }} }} }}"
    );
    let paths = format!(
        "  /a: {{ get: {{ operationId: a{} }} }}",
        if schema.is_empty() { "" } else { &content }
    );
    let sandbox = Sandbox::new();
    sandbox.api("m", &paths, &recipe("", &[step("a", "")])).file(OVERRIDES, "{}");
    sandbox
}

fn record(sandbox: &Sandbox, result: &Value) -> Finished {
    let result = result.clone();
    let server = Server::start(move |_| Reply::json(result.clone()));
    std::fs::remove_file(sandbox.path("calls.json")).ok();
    sandbox.run(&format!("run m/a.recipes.yaml r --record calls.json --base-url {}", server.url))
}

/// The override of the tool, once it has given this result.
fn learned(sandbox: &Sandbox, result: Value) -> Value {
    record(sandbox, &result);
    sandbox.run("catalog learn calls.json").exits(0);
    sandbox.read(OVERRIDES).parse::<Value>().unwrap()["tools"]["a"].take()
}

#[test]
fn a_body_with_none_of_the_declared_fields_teaches_nothing() {
    let user = "{ type: object, required: [id, name], properties: { id: { type: string }, name: { type: string } } }";
    let error = json!({ "error": "busy" });
    for (schema, result) in [
        (user.to_owned(), error.clone()),
        (user.to_owned(), json!({})),
        (format!("{{ type: array, items: {user} }}"), json!([{ "id": "1", "name": "a" }, error])),
        (format!("{{ properties: {{ data: {user} }} }}"), json!({ "data": error })),
        (
            format!("{{ type: object, additionalProperties: {user} }}"),
            json!({ "ann": { "id": "1" } }),
        ),
    ] {
        assert_eq!(learned(&sandbox(&schema), result), Value::Null, "{schema}");
    }
    assert_eq!(learned(&sandbox(user), json!({ "id": "1" })), json!({ "optional": ["name"] }));
}

#[test]
fn nor_does_it_widen_a_learned_schema() {
    for result in [json!({ "id": 1 }), json!([{ "id": 1 }])] {
        let sandbox = sandbox("");
        let first = learned(&sandbox, result);
        for error in [json!({ "error": "busy" }), json!([{ "error": "busy" }]), json!("busy")] {
            assert_eq!(learned(&sandbox, error), first);
            sandbox.run("catalog learn calls.json").says("none of the fields");
        }
    }
}

#[test]
fn keys_that_are_data_are_not_copied() {
    let map = |values: Value| json!({ "type": "object", "additionalProperties": values });
    let holding = |name: &str, kind: &str| json!({ "type": "object", "required": [name], "properties": { name: { "type": kind } } });
    let (numbers, row) = (map(json!({ "type": "number" })), json!({ "n": 1 }));
    for (seats, schema) in [
        (json!({ "ann@example.test": 1, "bob@example.test": 2 }), numbers.clone()),
        (json!({ "ann@example.test": 1, "bob": 2 }), numbers.clone()),
        (json!({ "2026-01-05": 1 }), numbers.clone()),
        (json!({ "AAPL": 1, "MSFT": 2.5 }), numbers.clone()),
        (json!({ "ann": { "login": "ann" } }), map(holding("login", "string"))),
        (json!({ "ann": row, "bob": row, "cy": row, "di": row }), map(holding("n", "number"))),
        (json!({ "total": 2, "ann@example.test": true }), holding("total", "number")),
    ] {
        let (sandbox, result) = (sandbox(""), json!({ "seats": seats }));
        assert_eq!(
            learned(&sandbox, result.clone())["outputSchema"]["properties"]["seats"],
            schema
        );
        record(&sandbox, &result).exits(0);
    }
    let sandbox = sandbox("");
    for seats in [json!({ "ann": 1 }), json!({ "bob@example.test": 2 }), json!({ "cy": 3 })] {
        learned(&sandbox, json!({ "seats": seats }));
    }
    assert_eq!(
        learned(&sandbox, json!({ "seats": {} }))["outputSchema"]["properties"]["seats"],
        numbers
    );
}
