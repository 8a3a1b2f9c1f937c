//! Streams: how documents and overrides type them, and the generated code against FastAPI.

use std::process::Command;

use agentbind::tool::{Framing, Returns};
use agentbind_schema::Outline;
use serde_json::{Value, json};

use crate::downstream::{Downstream, Printed, checkout};
use crate::folder::{Folder, array, object, of};
use crate::programs::{Running, free_port, program};

const EVENTS: &str = "text/event-stream";

fn folder(content: Value, overrides: Value) -> Folder {
    let responses = json!({ "200": { "description": "", "content": content } });
    let event = json!({ "type": "object", "required": ["data"], "properties": {
        "data": of("string"), "event": of("string"), "id": of("string"), "retry": of("integer"),
    } });
    let document = json!({
        "openapi": "3.2.0",
        "paths": { "/a": { "get": { "operationId": "watch", "responses": responses } } },
        "components": { "schemas": { "Event": event, "Row": row() } },
    });
    Folder::default()
        .json("a.openapi.json", document)
        .json("a.overrides.json", json!({ "tools": { "watch": overrides } }))
}

fn row() -> Value {
    object(json!({ "price": of("number") }))
}

fn events(is_json: bool) -> Framing {
    Framing::Events { is_json, by_name: Vec::new() }
}

/// How it is cut, the fields of an item, and whether `call` gives the same items.
fn stream(content: Value, overrides: Value) -> (Framing, String, bool) {
    let tool = folder(content, overrides).tool("watch");
    let (streaming, item) = tool.stream.unwrap();
    let is_always = tool.returns == Returns::Stream(streaming.clone());
    assert_eq!(tool.output == Some(item.in_array()), is_always);
    (streaming.framing, Outline::of(&item).fields().join(" "), is_always)
}

#[test]
fn a_document_types_an_item_in_any_of_the_usual_ways() {
    let named = json!({ "$ref": "#/components/schemas/Row" });
    let encoded =
        json!({ "type": "string", "contentMediaType": "application/json", "contentSchema": named });
    let whole = "data event id retry";
    for (media_type, offer, framing, fields) in [
        ("application/jsonl", json!({ "itemSchema": named }), Framing::Lines, "price"),
        ("application/x-ndjson", json!({ "schema": named }), Framing::Lines, "price"),
        ("application/x-ndjson", json!({ "schema": array(row()) }), Framing::Lines, "price"),
        ("application/jsonlines", json!({ "schema": of("string") }), Framing::Lines, ""),
        (EVENTS, json!({}), events(false), whole),
        (EVENTS, json!({ "schema": of("string") }), events(false), whole),
        (EVENTS, json!({ "schema": named }), Framing::Data, "price"),
        (
            EVENTS,
            json!({ "itemSchema": { "$ref": "#/components/schemas/Event" } }),
            events(false),
            whole,
        ),
        (EVENTS, json!({ "itemSchema": object(json!({ "data": encoded })) }), events(true), whole),
        (
            EVENTS,
            json!({ "schema": array(object(json!({ "id": of("string"), "data": named }))) }),
            events(true),
            whole,
        ),
    ] {
        let found = stream(json!({ media_type: offer }), json!({}));
        assert_eq!(found, (framing, fields.to_owned(), true), "{media_type}: {offer}");
    }
}

#[test]
fn each_kind_of_event_has_its_own_data() {
    let encoded = json!({ "contentMediaType": "application/json", "contentSchema": row() });
    let item = json!({ "$ref": "#/components/schemas/Event", "oneOf": [
        { "properties": { "event": { "const": "note" } } },
        { "properties": { "event": { "enum": ["quote"] }, "data": encoded } },
    ] });
    let content = json!({ EVENTS: { "itemSchema": item } });
    let by_name = vec![("note".to_owned(), false), ("quote".to_owned(), true)];
    assert_eq!(stream(content.clone(), json!({})).0, Framing::Events { is_json: false, by_name });
    insta::assert_snapshot!(folder(content, json!({})).bindings());
}

#[test]
fn json_beside_a_stream_stays_the_result_and_bytes_stay_a_file() {
    let both = json!({ "application/json": { "schema": object(json!({ "rows": array(row()) })) }, EVENTS: { "schema": row() } });
    assert_eq!(stream(both, json!({})), (Framing::Data, "price".to_owned(), false));
    let bytes =
        json!({ "application/x-ndjson": { "schema": { "type": "string", "format": "binary" } } });
    assert!(folder(bytes, json!({})).tool("watch").stream.is_none());
}

#[test]
fn an_override_makes_a_stream_or_types_one() {
    let (plain, typed) = (
        json!({ "application/json": { "schema": {} } }),
        json!({ "application/json": { "schema": row() } }),
    );
    let event = object(json!({ "event": of("string"), "data": row() }));
    for (content, own, framing, fields, is_always) in [
        (&plain, json!({ "type": EVENTS }), events(false), "data event id retry", true),
        (&plain, json!({ "type": EVENTS, "itemSchema": event }), events(true), "event data", true),
        (&typed, json!({ "type": EVENTS, "itemSchema": row() }), Framing::Data, "price", false),
        (
            &typed,
            json!({ "type": "application/jsonl", "always": true }),
            Framing::Lines,
            "price",
            true,
        ),
        (&json!({ EVENTS: {} }), json!({ "itemSchema": row() }), Framing::Data, "price", true),
    ] {
        let found = stream(content.clone(), json!({ "stream": own }));
        assert_eq!(found, (framing, fields.to_owned(), is_always), "{own}");
    }
    for (own, message) in [
        (json!({ "type": "text/csv" }), "`text/csv` is no stream"),
        (json!({}), "`stream` has no `type`"),
        (json!({ "type": EVENTS, "item": {} }), "overrides have no key `item`"),
    ] {
        let rendered = folder(plain.clone(), json!({ "stream": own })).rendered();
        assert!(rendered.contains(message), "{rendered}");
    }
}

#[test]
fn a_field_that_is_optional_in_the_result_is_so_in_an_item() {
    let mut item = row();
    item["required"] = json!(["price"]);
    let content = json!({ "application/jsonl": { "itemSchema": item } });
    let tool = folder(content, json!({ "optional": ["[*].price"] })).tool("watch");
    assert!(!Outline::of(&tool.stream.unwrap().1).requires("price"));
}

#[test]
#[ignore = "needs FastAPI and uvicorn in target/servers"]
fn fastapi_streams_events_and_lines_as_they_are_made() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let mut python = program("python");
    python
        .arg(checkout().join("tests/recipes/fixtures/ticker.py"))
        .arg(folder.path())
        .arg(port.to_string());
    let _server = Running::start(&mut python, port);

    let user = Downstream::new("ticker-user").with_build_script();
    user.copy(folder.path().join("ticker.openapi.json"), "manifests/ticker.openapi.json")
        .file("manifests/ticker.recipes.yaml", include_str!("fixtures/ticker.recipes.yaml"))
        .file("src/main.rs", include_str!("fixtures/ticker.rs"));
    let built = user.passes("build");
    assert!(!built.stderr.contains("warning"), "{}", built.stderr);
    let output = Command::new(user.binary()).arg(format!("http://127.0.0.1:{port}")).output();
    let Printed { stdout, stderr } = output.unwrap().into();
    let expected = r#"0.5 1.5 2.5 closed
["say \"hi\"\n", "é"]
Some("note") Some("7") "two\nlines"
0.5 Disconnected, asked 1 time
[0.5, 1.5, 2.5]
"#;
    assert_eq!((&*stdout, &*stderr), (expected, ""));
}
