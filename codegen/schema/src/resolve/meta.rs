//! What the meta-schemas of drafts 7 and 2020-12 ask of a schema.
//!
//! A tool that takes a schema as an argument refers to them, and nobody keeps a local copy.

use serde_json::{Value, json};

/// The document at `uri`, if it is one of the two.
pub(super) fn meta_schema(uri: &str) -> Option<Value> {
    let is_modern = match uri.split_once("://")?.1 {
        "json-schema.org/draft-07/schema" => false,
        "json-schema.org/draft/2020-12/schema" => true,
        _ => return None,
    };
    let schema = if is_modern { json!({ "$dynamicRef": "#meta" }) } else { json!({ "$ref": "#" }) };
    let of_type = |name: &str| json!({ "type": name });
    let map = |values: &Value| json!({ "type": "object", "additionalProperties": values });
    let schemas = json!({ "type": "array", "minItems": 1, "items": schema });
    let names = json!({ "type": "array", "items": of_type("string"), "uniqueItems": true });
    let count = json!({ "type": "integer", "minimum": 0 });
    let one_type = json!({ "enum": super::keywords::TYPES });
    let types = json!({ "type": "array", "items": one_type, "minItems": 1, "uniqueItems": true });

    let mut rules = vec![
        ("$id $schema $ref $comment title description pattern format", of_type("string")),
        ("contentMediaType contentEncoding", of_type("string")),
        ("readOnly writeOnly uniqueItems", of_type("boolean")),
        ("examples enum", of_type("array")),
        ("type", json!({ "anyOf": [one_type, types] })),
        ("multipleOf", json!({ "type": "number", "exclusiveMinimum": 0 })),
        ("minimum maximum exclusiveMinimum exclusiveMaximum", of_type("number")),
        ("minLength maxLength minItems maxItems minProperties maxProperties", count.clone()),
        ("required", names.clone()),
        ("items contains additionalProperties propertyNames if then else not", schema.clone()),
        ("allOf anyOf oneOf", schemas.clone()),
        ("definitions properties patternProperties", map(&schema)),
        ("dependencies", map(&json!({ "anyOf": [schema, names] }))),
    ];
    if is_modern {
        let anchor = json!({ "type": "string", "pattern": "^[A-Za-z_][-A-Za-z0-9._]*$" });
        rules.extend([
            ("$id", json!({ "type": "string", "pattern": "^[^#]*#?$" })),
            ("$anchor $dynamicAnchor $recursiveAnchor", anchor),
            ("$dynamicRef $recursiveRef", of_type("string")),
            ("$vocabulary", map(&of_type("boolean"))),
            ("$defs dependentSchemas", map(&schema)),
            ("deprecated", of_type("boolean")),
            ("minContains maxContains", count),
            ("dependentRequired", map(&names)),
            ("prefixItems", schemas),
            ("unevaluatedItems unevaluatedProperties contentSchema", schema),
        ]);
    } else {
        rules.extend([
            ("items", json!({ "anyOf": [schema, schemas] })),
            ("additionalItems", schema),
        ]);
    }
    let each = rules
        .iter()
        .flat_map(|(keywords, rule)| keywords.split(' ').map(|keyword| (keyword, rule.clone())));
    Some(json!({
        "$schema": uri,
        "$dynamicAnchor": "meta",
        "title": "JsonSchema",
        "type": ["object", "boolean"],
        "properties": each.collect::<Value>(),
    }))
}
