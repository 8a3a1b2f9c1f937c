//! Operations of OpenAPI documents as tools.

use agentbind_build::internal::model::{Outline, Tool};
use serde_json::{Value, json};

use crate::folder::{Folder, object, of, step, with};

const SHOP: &str = include_str!("fixtures/shop.openapi.yaml");

fn shop() -> Folder {
    Folder::default().text("shop.openapi.yaml", SHOP)
}

/// A 3.1 document whose one operation is `POST /things`.
fn operation(changes: Value) -> Folder {
    let post = with(json!({ "operationId": "make" }), changes);
    let document = json!({ "openapi": "3.1.0", "paths": { "/things": { "post": post } } });
    Folder::default().json("x.openapi.json", document)
}

fn body(schema: Value) -> Value {
    json!({ "required": true, "content": { "application/json": { "schema": schema } } })
}

/// `name: type`, with `?` if it is optional and its place if that is not the usual one.
pub fn parameters(tool: &Tool) -> Vec<String> {
    let outline = Outline::of(tool.input.as_ref().unwrap());
    let describe = |name: &str| {
        let optional = if outline.requires(name) { "" } else { "?" };
        let placed = tool.wire.placements.iter().find(|placed| placed.parameter == name);
        let place = placed.map_or(String::new(), |p| format!(" in {:?} {}", p.part, p.wire_name));
        format!("{name}{optional}: {}{place}", outline.field(name).unwrap())
    };
    outline.fields().into_iter().map(describe).collect()
}

#[test]
fn path_query_header_and_body_make_one_object() {
    assert_eq!(shop().codes(), [""; 0]);
    let list = ["states?: string", "X-Trace?: string in Header X-Trace"];
    assert_eq!(parameters(&shop().tool("listOrders")), list);
    let reorder = ["dry?: boolean in Query dry", "body: array of integer in Body body"];
    assert_eq!(parameters(&shop().tool("reorder")), reorder);
    assert_eq!(
        parameters(&shop().tool("amendOrder")),
        [
            "id: integer",
            "note?: string in Query note",
            "body_id?: integer in Field id",
            "item: string",
            "body_note?: string or null in Field note",
            "pin: string",
        ]
    );
}

#[test]
fn the_method_says_what_is_safe() {
    let marks = |name| {
        let tool = shop().tool(name);
        (tool.route.unwrap(), tool.read_only, tool.idempotent)
    };
    assert_eq!(marks("listOrders"), ("GET /orders".into(), true, true));
    assert_eq!(marks("reorder"), ("PUT /orders".into(), false, true));
    assert_eq!(marks("amendOrder"), ("POST /orders/{id}".into(), false, false));
}

#[test]
fn a_password_is_a_secret_and_is_not_expected_back() {
    let tool = shop().tool("amendOrder");
    assert_eq!(tool.secrets, ["pin"]);
    let result = Outline::of(tool.output.as_ref().unwrap());
    assert!(result.requires("id") && !result.requires("pin"));
}

#[test]
fn recipes_are_checked_against_operations() {
    let problems = |tool: &str, input_map: Value| {
        let changes = json!({ "transport": "rest", "depends_on": ["a"], "input_map": input_map });
        let list = step("a", "listOrders", json!({ "transport": "rest" }));
        shop().steps([list, step("b", tool, changes)]).problems()
    };
    assert_eq!(problems("reorder", json!({ "body": "a[*].id" })), [""; 0]);
    assert_eq!(problems("listOrders", json!({ "states": "a[*].item" })), [""; 0]);
    assert_eq!(problems("amendOrder", json!({ "id": "a[0].di" })), ["recipe/unknown-field di"]);
    assert_eq!(
        problems("listOrders", json!({ "X-Trace": "a[*].item" })),
        ["recipe/type-mismatch a[*].item"]
    );
}

#[test]
fn a_body_is_spread_only_if_its_fields_stand_alone() {
    let (a, b) = (object(json!({ "a": of("string") })), object(json!({ "b?": of("string") })));
    let spread = operation(json!({ "requestBody": body(json!({ "allOf": [a, b] })) }));
    assert_eq!(parameters(&spread.tool("make")), ["a: string", "b?: string"]);
    let whole = operation(json!({ "requestBody": body(json!({ "oneOf": [a, b] })) }));
    assert_eq!(parameters(&whole.tool("make")), ["body: object in Body body"]);
}

#[test]
fn the_result_is_that_of_any_success() {
    let result = |responses: Value| {
        let output = operation(json!({ "responses": responses })).tool("make").output;
        output.map(|schema| Outline::of(&schema).to_string())
    };
    let (object, text) = (body(of("object")), json!({ "content": { "text/plain": {} } }));
    assert_eq!(result(json!({ "200": object, "404": body(of("string")) })).unwrap(), "object");
    assert_eq!(result(json!({ "2XX": object, "204": {} })).unwrap(), "object or null");
    assert_eq!(result(json!({ "default": object })).unwrap(), "object");
    assert_eq!(result(json!({ "200": object, "202": text })).unwrap(), "string or object");
    assert_eq!(result(json!({ "204": {} })), None);
}

#[test]
fn a_schema_can_be_in_another_file() {
    let folder = operation(json!({ "requestBody": body(json!({ "$ref": "parts.json#/Thing" })) }))
        .json("parts.json", json!({ "Thing": object(json!({ "size": of("integer") })) }));
    assert_eq!(parameters(&folder.tool("make")), ["size: integer"]);
}

#[test]
fn only_what_cannot_be_sent_is_reported() {
    let parameter = |changes| json!({ "parameters": [with(json!({ "name": "p" }), changes)] });
    let upload = json!({ "content": { "multipart/form-data": {} } });
    let circle = json!({ "$ref": "#/paths/~1things/post/requestBody" });
    let (unsupported, broken) = (Some("catalog/unsupported"), Some("catalog/broken-tool"));
    for (changes, code, tools) in [
        (parameter(json!({ "in": "cookie" })), None, 1),
        (parameter(json!({ "in": "cookie", "style": "label" })), unsupported, 1),
        (parameter(json!({ "in": "cookie", "required": true, "style": "label" })), unsupported, 0),
        (parameter(json!({ "in": "query", "style": "deepObject" })), None, 1),
        (parameter(json!({ "in": "header", "name": "a\r\nb" })), unsupported, 1),
        (json!({ "requestBody": upload }), None, 1),
        (parameter(json!({ "in": "body" })), broken, 0),
        (parameter(json!({ "$ref": "#/components/parameters/Gone" })), broken, 0),
        (json!({ "requestBody": circle }), broken, 0),
    ] {
        let folder = operation(changes.clone());
        assert_eq!(folder.codes(), code.as_slice(), "{changes}");
        assert_eq!(folder.analysis().project.catalogs[0].tools.len(), tools, "{changes}");
    }
}

#[test]
fn a_query_parameter_is_judged_by_its_resolved_schema() {
    let elsewhere = |name| json!({ "$ref": format!("parts.json#/{name}") });
    for (schema, explode, warnings) in [
        (of("object"), false, 0),
        (elsewhere("Filter"), false, 0),
        (json!({ "type": "array", "items": elsewhere("Filter") }), false, 1),
        (json!({ "type": ["string", "object"] }), false, 0),
        (elsewhere("List"), true, 0),
        (json!({ "type": ["array", "null"] }), true, 0),
        (elsewhere("List"), false, 0),
        (json!({}), true, 0),
    ] {
        let parameter = json!({ "name": "p", "in": "query", "explode": explode, "schema": schema });
        let folder = operation(json!({ "parameters": [parameter] }))
            .json("parts.json", json!({ "Filter": of("object"), "List": of("array") }));
        assert_eq!(folder.codes(), vec!["catalog/unsupported"; warnings], "{schema}");
        assert_eq!(parameters(&folder.tool("make")).len(), 1, "{schema}");
    }
    let broken = json!({ "name": "p", "in": "query", "schema": { "$ref": "#/gone" } });
    assert_eq!(operation(json!({ "parameters": [broken] })).codes(), ["catalog/broken-tool"]);
}
