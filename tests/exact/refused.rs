//! What cannot be enforced is refused at its keyword, and no schema makes the generator hang.

use agentbind::exact::{Value, json};
use agentbind_schema::ProblemKind::{Invalid, Pattern, UnresolvedRef, Unsupported};
use agentbind_schema::Resolver;

use crate::compiled::source;

#[test]
fn problems_name_their_keyword() {
    let cases = [
        (json!({ "type": "strng" }), Invalid, "/type"),
        (json!({ "properties": { "a": { "required": true } } }), Invalid, "/properties/a/required"),
        (json!({ "properties": { "a/b": "string" } }), Invalid, "/properties/a~1b"),
        (json!({ "minLength": -1 }), Invalid, "/minLength"),
        (json!({ "multipleOf": 0 }), Invalid, "/multipleOf"),
        (json!({ "anyOf": [] }), Invalid, "/anyOf"),
        (json!({ "allOf": [{ "$ref": "#" }] }), Invalid, ""),
        (json!({ "pattern": "(?P<name>a" }), Pattern, "/pattern"),
        (json!({ "patternProperties": { "[": true } }), Pattern, "/patternProperties/["),
        (json!({ "items": { "$ref": "#/$defs/missing" } }), UnresolvedRef, "/items/$ref"),
        (json!({ "$ref": "https://example.com/schema.json" }), UnresolvedRef, "/$ref"),
        (json!({ "$schema": "http://json-schema.org/draft-03/schema#" }), Unsupported, "/$schema"),
        (json!({ "maxLength": { "$data": "1/limit" } }), Unsupported, "/maxLength"),
    ];
    for (schema, kind, pointer) in cases {
        let problems = Resolver::new(&schema).schema("").unwrap_err();
        let found: Vec<_> =
            problems.iter().map(|problem| (problem.kind, problem.pointer.as_str())).collect();
        assert_eq!(found, [(kind, pointer)], "{schema}");
    }
}

/// `length` definitions, each made by `link` from a reference to the next.
fn chain(length: usize, link: fn(Value) -> Value) -> Value {
    let next = |index: usize| json!({ "$ref": format!("#/$defs/d{index}") });
    let mut definitions: Value =
        (0..length).map(|index| (format!("d{index}"), link(next(index + 1)))).collect();
    definitions[format!("d{length}")] = json!({ "type": "string" });
    json!({ "$ref": "#/$defs/d0", "$defs": definitions })
}

#[test]
fn references_that_multiply_or_never_end_are_refused() {
    for schema in [chain(40, |next| json!({ "allOf": [next, next] })), chain(5000, |next| next)] {
        assert_eq!(Resolver::new(&schema).schema("").unwrap_err()[0].kind, Unsupported);
    }
}

#[test]
fn long_chains_of_types_need_no_deep_stack() {
    let structs = chain(2000, |next| json!({ "type": "object", "properties": { "next": next } }));
    let code = source("Root", &Resolver::new(&structs).schema("").unwrap());
    assert_eq!(code.matches("pub struct").count(), 2000);

    let arrays = chain(2000, |next| json!({ "type": "array", "items": next }));
    let code = source("Root", &Resolver::new(&arrays).schema("").unwrap());
    assert!(
        code.contains("exact::Value") && code.contains("d2000"),
        "the deepest levels are rules"
    );
}
