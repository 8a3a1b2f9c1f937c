//! The types of a catalog.

use agentbind_schema::Formatted;
use serde_json::{Value, json};

use crate::folder::{Folder, array, object, of, with};

pub const ZOO: &str = include_str!("fixtures/zoo.openapi.yaml");

#[test]
fn of_a_document() {
    insta::assert_snapshot!(Folder::default().text("zoo.openapi.yaml", ZOO).bindings());
}

fn taking(schema: Value) -> String {
    let tool = json!({ "name": "t", "inputSchema": object(json!({ "a": schema })) });
    let bindings = Folder::default().json("x.tools.json", json!([tool])).bindings();
    bindings.split("pub a: ").nth(1).unwrap().split(",\n").next().unwrap().to_owned()
}

#[test]
fn an_integer_is_i64_unless_its_schema_says_otherwise() {
    for (more, expected) in [
        (json!({}), "i64"),
        (json!({ "minimum": 0, "format": "int32" }), "i64"),
        (json!({ "maximum": 9223372036854775807_i64 }), "i64"),
        (json!({ "format": "uint64" }), "u64"),
        (json!({ "minimum": 0, "maximum": u64::MAX }), "u64"),
        (json!({ "maximum": u64::MAX }), "exact::Integer"),
        (json!({ "minimum": -1e30 }), "exact::Integer"),
        (json!({ "enum": [1, 1e20] }), "exact::Integer"),
    ] {
        assert_eq!(taking(with(of("integer"), more.clone())), expected, "{more}");
    }
}

#[test]
fn tools_share_the_definitions_that_are_equal() {
    let tool = |name: &str, page: Value| {
        let refer = |name| json!({ "$ref": format!("#/$defs/{name}") });
        let definitions = json!({ "Page": page, "Tag": object(json!({ "next?": refer("Tag") })) });
        let schema = object(json!({ "page": refer("Page"), "tag": refer("Tag") }));
        json!({ "name": name, "inputSchema": with(schema, json!({ "$defs": definitions })) })
    };
    let [text, number] = ["string", "number"].map(|kind| object(json!({ "id": of(kind) })));
    let tools = json!([tool("a", text.clone()), tool("b", number), tool("c", text)]);
    let bindings = Folder::default().json("x.tools.json", tools).bindings();
    let count = |text: &str| bindings.matches(text).count();
    assert_eq!([count("pub struct Tag "), count("pub use types::request::Tag;")], [1, 3]);
    assert_eq!([count("pub struct Page "), count("types::request::Page")], [2, 0]);
}

#[test]
fn the_code_grows_with_the_document_and_not_with_tools_times_schemas() {
    let lines = |count: usize| {
        let refer = |n: usize| json!({ "$ref": format!("#/components/schemas/s{}", n % count) });
        let schemas =
            (0..count).map(|n| (format!("s{n}"), object(json!({ "next?": refer(n + 1) }))));
        let paths = (0..count).map(|n| {
            let body = json!({ "content": { "application/json": { "schema": refer(n) } } });
            let operation = json!({ "operationId": format!("t{n}"), "requestBody": body, "responses": { "200": body } });
            (format!("/{n}"), json!({ "post": operation }))
        });
        let (paths, schemas) = (Value::from_iter(paths), Value::from_iter(schemas));
        let document =
            json!({ "openapi": "3.1.0", "paths": paths, "components": { "schemas": schemas } });
        Folder::default().json("x.openapi.json", document).bindings().lines().count()
    };
    assert!(lines(100) <= 10 * lines(10));
}

#[test]
fn parts_that_all_of_copies_do_not_double_at_each_level() {
    let extended =
        |n: usize| json!({ "allOf": [{ "$ref": format!("#/$defs/s{n}") }, { "required": ["z"] }] });
    let level = |n: usize| {
        (format!("s{n}"), object(json!({ "a?": extended(n + 1), "b?": extended(n + 1) })))
    };
    let definitions: Value = (0..24).map(level).chain([("s24".into(), of("object"))]).collect();
    let schema = json!({ "$ref": "#/$defs/s0", "$defs": definitions });
    let bindings = Folder::default()
        .json("x.tools.json", json!([{ "name": "t", "inputSchema": schema }]))
        .bindings();
    assert!(bindings.matches("pub struct").count() < 24 * 2 * 16 + 2);
}

#[test]
fn a_run_without_generated_code_reads_results_as_that_does() {
    let time = json!({ "type": "string", "format": "date-time" });
    let schema = array(object(json!({ "id": of("integer"), "at?": time })));
    let tools = json!([{ "name": "t", "inputSchema": {}, "outputSchema": schema }]);
    let output = Folder::default().json("x.tools.json", tools).tool("t").output.unwrap();
    let open = output.open(&[Formatted::JiffTimestamp]).validator();
    let rows = [
        json!({ "id": 1, "at": null }),
        json!({ "id": u64::MAX }),
        json!({ "id": 1, "at": "noon" }),
    ];
    assert_eq!(rows.map(|row| open.is_valid(&json!([row]))), [true, false, false]);
}
