//! Generated types as their user meets them.

use agentbind::exact::{Value, json};
use agentbind_schema::{Mode, Module, Resolver, Schema};

use crate::compiled::source;
use crate::downstream::Downstream;

fn order() -> (Value, Schema) {
    let document: Value = include_str!("cases/order.schema.json").parse().unwrap();
    let schema = Resolver::new(&document).schema("").unwrap();
    (document, schema)
}

#[test]
fn generated_code() {
    insta::assert_snapshot!(source("Order", &order().1, Mode::Exact));
}

/// typify alone would sort these fields, fold their names, and put the boxes elsewhere.
#[test]
fn names_order_and_boxes_are_as_released() {
    let object = |properties| json!({ "type": "object", "properties": properties });
    let (b, c) = (json!({ "$ref": "#/$defs/b" }), json!({ "$ref": "#/$defs/c" }));
    let mut document = object(json!({
        "z": b, "aB": c, "a_b": { "type": "array" }, "sign": { "enum": ["a", "A", "+1", "plus1"] },
    }));
    document["$defs"] = json!({
        "b": object(json!({ "c": c })),
        "c": object(json!({ "b": b, "up": { "$ref": "#" } })),
    });
    let source = source("HTTPConfig", &Resolver::new(&document).schema("").unwrap(), Mode::Exact);
    let code = source.lines().map(str::trim).filter(|line| !line.starts_with("///"));
    let code = code.collect::<Vec<_>>().join(" ");
    for declaration in [
        "struct HTTPConfig { pub z: Option<B>, pub a_b_2: Option<C>, pub a_b: Option<Vec<",
        "struct B { pub c: Option<Box<C>>,",
        "struct C { pub b: Option<B>, pub up: Option<Box<HTTPConfig>>,",
        "enum Sign { A2, A, _1, Plus1, }",
    ] {
        assert!(code.contains(declaration), "no `{declaration}` in:\n{source}");
    }
}

#[test]
fn types_are_built_in_code_and_serve_an_rmcp_tool() {
    let (original, schema) = order();
    let mut strict = Module::new().json_schema(true);
    strict.add("Order", &schema, Mode::Exact);
    let krate = Downstream::server("order_user");
    krate.file("src/strict.rs", agentbind_schema::print(strict.tokens()));
    krate.file("src/open.rs", source("Order", &schema, Mode::Open));
    krate.file("src/main.rs", include_str!("cases/order_user.rs"));
    let listed: Value = krate.passes("run --quiet").stdout.parse().unwrap();

    let [original, listed] =
        [original, listed].map(|schema| jsonschema::validator_for(&schema).unwrap());
    let base = json!({ "customer": "Shop", "lines": [{ "sku": "a", "quantity": 2 }], "payment": { "method": "invoice" } });
    let changes = [
        ("coupon", json!(null), true),
        ("coupon", json!("sale"), false),
        ("replaces", base.clone(), true),
        ("replaces", json!({}), false),
        ("lines", json!([{ "sku": "a", "quantity": 100 }]), false),
        ("payment", json!({ "method": "card" }), false),
        ("gift", json!(true), false),
    ];
    for (property, value, valid) in changes {
        let mut document = base.clone();
        document[property] = value;
        assert_eq!(
            [original.is_valid(&document), listed.is_valid(&document)],
            [valid; 2],
            "{document}"
        );
    }
}
