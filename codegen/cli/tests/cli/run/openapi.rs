//! What an OpenAPI document says of the wire is what is sent and read.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::http::{Reply, Request, Server};
use crate::sandbox::{Finished, Sandbox};

/// Runs the one operation of a document, at `/things`, against a server that gives `reply`.
fn call(
    method: &str,
    mut operation: Value,
    overrides: Value,
    input: Value,
    reply: Reply,
) -> (Finished, Request) {
    let mut reply = Some(reply);
    let server = Server::start(move |_| reply.take().unwrap());
    operation["operationId"] = "it".into();
    let document = json!({ "openapi": "3.1.0", "paths": { "/things": { method: operation } } });
    let finished = Sandbox::new()
        .file("a.openapi.json", document.to_string())
        .file("a.overrides.json", json!({ "tools": { "it": overrides } }).to_string())
        .file(
            "a.recipes.json",
            recipes(&[step("a", "it", json!({ "transport": "rest" }))], json!({})),
        )
        .file("input.json", json!({ "a": input }).to_string())
        .run(&format!(
            "run a.recipes.json order --full --input input.json --base-url {}",
            server.url
        ));
    let request = server.requests().pop().unwrap_or_else(|| panic!("{finished:?}"));
    (finished, request)
}

fn reply_of(finished: Finished) -> Value {
    serde_json::from_str::<Value>(&finished.exits(0).stdout).unwrap()["a"].take()
}

#[test]
fn an_array_follows_style_and_explode_unless_an_override_chooses() {
    for (style, explode, arrays, query) in [
        (None, None, None, "id=1&id=2"),
        (Some("form"), Some(false), None, "id=1,2"),
        (Some("pipeDelimited"), None, None, "id=1%7C2"),
        (Some("spaceDelimited"), None, None, "id=1%202"),
        (Some("spaceDelimited"), Some(true), None, "id=1&id=2"),
        (None, None, Some("comma"), "id=1%2C2"),
        (None, Some(false), Some("repeat"), "id=1&id=2"),
    ] {
        let parameter = json!({
            "name": "id", "in": "query", "required": true, "schema": { "type": "array" },
            "style": style, "explode": explode,
        });
        let (operation, overrides) =
            (json!({ "parameters": [parameter] }), json!({ "arrays": arrays }));
        let (finished, request) =
            call("get", operation, overrides, json!({ "id": [1, 2] }), Reply::text(204, ""));
        assert_eq!(request.line, format!("GET /things?{query}"));
        assert!(!finished.exits(0).stderr.contains("warning"));
    }
}

#[test]
fn the_declared_media_type_is_sent_and_no_body_where_none_is_declared() {
    const PATCH: &str = "application/merge-patch+json";
    let body = |media_type: &str, required: bool| {
        let content = json!({ media_type: { "schema": { "properties": { "n": {} } } } });
        json!({ "requestBody": { "required": required, "content": content } })
    };
    for (operation, input, media_type, length) in [
        (body(PATCH, true), json!({}), Some(PATCH), "2"),
        (body("*/*", true), json!({}), Some("application/json"), "2"),
        (body(PATCH, false), json!({ "n": 1 }), Some(PATCH), "7"),
        (body(PATCH, false), json!({}), None, "0"),
        (json!({}), json!({}), None, "0"),
    ] {
        let (_, request) = call("patch", operation, json!({}), input, Reply::text(204, ""));
        assert_eq!(request.headers.get("content-type").map(String::as_str), media_type);
        assert_eq!(request.headers["content-length"], length);
    }
}

#[test]
fn declared_text_stays_text_and_the_whole_reply_is_printed() {
    let returning =
        |media_type: &str| json!({ "responses": { "200": { "content": { media_type: {} } } } });
    let string = json!({ "outputSchema": { "type": "string" } });
    for (operation, overrides, body, value) in [
        (returning("text/plain"), json!({}), "1.10", json!("1.10")),
        (returning("text/csv"), json!({}), "[1]", json!("[1]")),
        (json!({}), string, "[1]", json!("[1]")),
        (returning("application/json"), json!({}), "1.10", json!("1.10")),
        (returning("text/plain"), json!({ "outputSchema": { "type": "integer" } }), "7", json!(7)),
    ] {
        let reply = Reply::text(200, body).header("Content-Type", "text/plain");
        let headers =
            json!({ "content-type": "text/plain", "content-length": body.len().to_string() });
        assert_eq!(
            reply_of(call("get", operation, overrides, json!({}), reply).0),
            json!({ "value": value, "status": 200, "headers": headers, "content": [] }),
        );
    }
}

#[test]
fn null_is_accepted_in_an_optional_result_field_only() {
    let owner = json!({ "type": "object", "properties": { "id": { "type": "integer" } }, "required": ["id"] });
    let content = json!({ "application/json": { "schema": { "type": "object", "properties": { "owner": owner } } } });
    let operation = json!({ "responses": { "201": { "content": content } } });
    let answered =
        |result| call("post", operation.clone(), json!({}), json!({}), Reply::json(result)).0;
    answered(json!({ "owner": null })).exits(0);
    answered(json!({ "owner": { "id": null } }))
        .exits(1)
        .says("at `/owner/id`: must be an integer");
}

#[test]
fn a_number_that_would_be_rounded_is_refused_in_the_input_and_in_fixed_params() {
    for number in ["18446744073709551617", "1234567890123456789.0", "100000000000000000001"] {
        let manifest =
            |fixed| recipes(&[step("a", "a", json!({ "fixed_params": fixed }))], json!({}));
        let sandbox = Sandbox::new();
        sandbox
            .file("a.recipes.json", manifest(json!({})))
            .file("in", format!(r#"{{"a":{{"n":[{number}]}}}}"#));
        sandbox.run("run a.recipes.json order --input in").exits(1).says("would be sent rounded");
        sandbox.file("a.recipes.json", manifest(json!({ "n": "N" })).replace("\"N\"", number));
        sandbox.run("check a.recipes.json").exits(1).says("would be sent rounded");
    }
}

#[test]
fn a_rate_limit_spaces_the_calls() {
    let server = Server::start(|_| Reply::text(204, ""));
    let steps = ["a", "b"].map(|id| step(id, "it", json!({ "transport": "rest" })));
    let sandbox = Sandbox::new();
    sandbox
        .file("a.openapi.yaml", "openapi: 3.1.0\npaths: { /things: { get: { operationId: it } } }")
        .file("a.recipes.json", recipes(&steps, json!({})));
    let (run, start) =
        (format!("run a.recipes.json order --base-url {}", server.url), Instant::now());
    sandbox.run(&format!("{run} --rate-limit 1/1")).exits(0);
    assert!(start.elapsed() >= Duration::from_secs(1));
    assert_eq!(server.lines(), ["GET /things"; 2]);
}

#[test]
fn every_digit_of_a_result_is_printed() {
    let reply =
        Reply::text(200, "[18446744073709551617]").header("Content-Type", "application/json");
    let (finished, _) = call("get", json!({}), json!({}), json!({}), reply);
    assert!(finished.exits(0).stdout.contains("\"value\": [\n      18446744073709551617\n    ]"));
}
