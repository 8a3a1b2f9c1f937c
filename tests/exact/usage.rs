//! Generated types as their user meets them.

use agentbind::exact::{Value, json};
use agentbind_schema::{Choices, Resolver, Schema, TypeTree};

use crate::compiled::{as_a_result, source};
use crate::downstream::Downstream;

fn order() -> (Value, Schema) {
    let document: Value = include_str!("cases/order.schema.json").parse().unwrap();
    let schema = Resolver::new(&document).schema("").unwrap();
    (document, schema)
}

#[test]
fn generated_code() {
    insta::assert_snapshot!(source("Order", &order().1));
}

/// typify alone would sort these fields, fold their names, and put the boxes elsewhere.
#[test]
fn names_order_and_boxes_are_ours() {
    let object = |properties| json!({ "type": "object", "properties": properties });
    let (b, c) = (json!({ "$ref": "#/$defs/b" }), json!({ "$ref": "#/$defs/c" }));
    let mut document = object(json!({
        "z": b, "aB": c, "a_b": { "type": "array" }, "sign": { "enum": ["a", "A", "+1", "plus1"] },
    }));
    document["$defs"] = json!({
        "b": object(json!({ "c": c })),
        "c": object(json!({ "b": b, "up": { "$ref": "#" } })),
    });
    let source = source("HTTPConfig", &Resolver::new(&document).schema("").unwrap());
    let code = source.lines().map(str::trim).filter(|line| !line.starts_with("///"));
    let code = code.collect::<Vec<_>>().join(" ");
    for declaration in [
        "struct HTTPConfig { pub z: Option<Box<defs::B>>, pub a_b_2: Option<Box<defs::C>>, pub a_b: Option<Vec<",
        "struct B { pub c: Option<Box<C>>,",
        "struct C { pub b: Option<Box<B>>, pub up: Option<super::HTTPConfig>,",
        "enum Sign { A2, A, _1, Plus1, }",
    ] {
        assert!(code.contains(declaration), "no `{declaration}` in:\n{source}");
    }
}

/// The schema with its properties, definitions, `required` and `allOf` in the opposite order.
fn reversed(schema: &Value) -> Value {
    let Some(keywords) = schema.as_object() else {
        return schema.as_array().map_or(schema.clone(), |all| all.iter().map(reversed).collect());
    };
    let entry = |(key, value): (&String, &Value)| match (key.as_str(), reversed(value)) {
        ("required" | "allOf", Value::Array(all)) => (key.clone(), all.into_iter().rev().collect()),
        (_, value) => (key.clone(), value),
    };
    keywords.iter().rev().map(entry).collect()
}

/// Each type, field, variant and entry of a table, with the path of what holds it.
fn declarations(path: &str, items: &[syn::Item], found: &mut Vec<String>) {
    for item in items {
        match item {
            syn::Item::Mod(it) => {
                declarations(
                    &format!("{path}{}::", it.ident),
                    &it.content.as_ref().unwrap().1,
                    found,
                );
            }
            syn::Item::Struct(it) => {
                found.extend(it.fields.iter().map(|syn::Field { ident, ty, .. }| {
                    format!("{path}{} {}", it.ident, quote::quote!(#ident: #ty))
                }))
            }
            syn::Item::Enum(it) => {
                found.extend(it.variants.iter().map(|syn::Variant { ident, fields, .. }| {
                    format!("{path}{} {}", it.ident, quote::quote!(#ident #fields))
                }))
            }
            syn::Item::Macro(it) => {
                let text = it.mac.tokens.to_string();
                let text = text.split(" where ").next().unwrap();
                let entries: Vec<_> = text.split([',', '(']).collect();
                for pair in entries.windows(2).filter(|pair| pair[0].contains(" = ")) {
                    let value = pair[1].split(')').next().unwrap();
                    found.push(format!("{path}{} {} {value}", entries[0], pair[0].trim()));
                }
            }
            _ => {}
        }
    }
}

#[test]
fn no_order_in_a_schema_changes_what_a_program_means() {
    let object = |properties: Value| {
        let required: Vec<_> = properties.as_object().unwrap().keys().collect();
        json!({ "type": "object", "required": required, "properties": properties })
    };
    let to = |name: &str| json!({ "$ref": format!("#/$defs/{name}") });
    let text = |length: u8| json!({ "type": "string", "minLength": length });
    let either = |a: &str, b: &str| json!({ "anyOf": [object(json!({ "next": to(a) })), to(b), { "type": "integer" }] });
    let mut document = object(json!({
        "from": text(1), "to": text(2), "aB": text(3), "a-b": text(4), "new": {}, "with_new": {},
        "buyer": object(json!({ "name": text(5) })), "seller": object(json!({ "name": text(6) })),
        "both": { "allOf": [object(json!({ "x": text(7) })), object(json!({ "y": text(8) }))] },
        "p": to("p"), "q": to("q"), "one": to("a b"), "other": to("a/properties/b"),
    }));
    document["$defs"] = json!({
        "p": object(json!({ "u": to("u") })), "q": object(json!({ "v": to("v") })),
        "u": either("v", "p"), "v": either("u", "q"),
        "a b": object(json!({ "c": text(9) })), "a": object(json!({ "b": object(json!({ "d": text(10) })) })),
    });
    for document in [document, order().0] {
        let [written, reordered] = [document.clone(), reversed(&document)].map(|document| {
            let source = source("Root", &Resolver::new(&document).schema("").unwrap());
            let mut found = Vec::new();
            declarations("", &syn::parse_file(&source).unwrap().items, &mut found);
            found.sort();
            found
        });
        assert!(written.len() > 30);
        assert_eq!(written, reordered);
    }
}

#[test]
fn types_are_built_in_code_and_serve_an_rmcp_tool() {
    let (original, schema) = order();
    let strict =
        TypeTree::exact("Order", &schema, Choices { json_schema: true, ..Choices::default() });
    let krate = Downstream::server("order_user");
    krate.file("src/strict.rs", agentbind_schema::print(strict.tokens()));
    krate.file("src/open.rs", as_a_result("Order", &schema));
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
