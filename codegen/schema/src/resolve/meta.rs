//! What the meta-schemas of the drafts, and of their vocabularies, ask of a schema.
//!
//! A tool that takes a schema as an argument refers to them, and nobody keeps a local copy.

use serde_json::{Map, Value, json};

use super::vocabulary::Vocabularies;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Draft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
}

/// The document at `uri`, if it is one of them.
pub(super) fn meta_schema(uri: &str) -> Option<Value> {
    let path = uri.split_once("://")?.1.strip_prefix("json-schema.org/")?;
    let (folder, part) = match path.split_once("/meta/") {
        Some((folder, name)) => {
            (folder, Some(Vocabularies::named(folder.strip_prefix("draft/")?, name)?))
        }
        None => (path.strip_suffix("/schema")?, None),
    };
    let draft = match folder {
        "draft-04" => Draft::V4,
        "draft-06" => Draft::V6,
        "draft-07" => Draft::V7,
        "draft/2019-09" => Draft::V2019,
        "draft/2020-12" => Draft::V2020,
        _ => return None,
    };
    let mut document = whole(draft);
    document["$schema"] = format!("https://json-schema.org/{folder}/schema").into();
    if let (Some(part), Value::Object(properties)) = (part, &mut document["properties"]) {
        properties.retain(|keyword, _| part.define(keyword) == Some(true));
    }
    Some(document)
}

fn whole(draft: Draft) -> Value {
    let (mut document, schema) = match draft {
        Draft::V2020 => (json!({ "$dynamicAnchor": "meta" }), json!({ "$dynamicRef": "#meta" })),
        Draft::V2019 => (json!({ "$recursiveAnchor": true }), json!({ "$recursiveRef": "#" })),
        _ => (json!({}), json!({ "$ref": "#" })),
    };
    let of_type = |name: &str| json!({ "type": name });
    let matching = |pattern: &str| json!({ "type": "string", "pattern": pattern });
    let map = |values: &Value| json!({ "type": "object", "additionalProperties": values });
    let schemas = json!({ "type": "array", "minItems": 1, "items": schema });
    let mut names = json!({ "type": "array", "items": of_type("string"), "uniqueItems": true });
    if draft == Draft::V4 {
        names["minItems"] = 1.into();
    }
    let count = json!({ "type": "integer", "minimum": 0 });
    let one_type = json!({ "enum": super::keywords::TYPES });
    let types = json!({ "type": "array", "items": one_type, "minItems": 1, "uniqueItems": true });

    // Other schemas refer to these by name.
    let counts = if draft == Draft::V4 { "positiveInteger" } else { "nonNegativeInteger" };
    document[if draft < Draft::V2019 { "definitions" } else { "$defs" }] = json!({
        counts: count,
        format!("{counts}Default0"): count,
        "schemaArray": schemas,
        "simpleTypes": one_type,
        "stringArray": names,
    });

    // A later rule for a keyword replaces an earlier one.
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
    if draft >= Draft::V2019 {
        rules.extend([
            ("$id", matching("^[^#]*#?$")),
            ("$anchor $dynamicAnchor $recursiveAnchor", matching("^[A-Za-z_][-A-Za-z0-9._]*$")),
            ("$dynamicRef $recursiveRef", of_type("string")),
            ("$vocabulary", map(&of_type("boolean"))),
            ("$defs dependentSchemas", map(&schema)),
            ("deprecated", of_type("boolean")),
            ("minContains maxContains", count),
            ("dependentRequired", map(&names)),
            ("prefixItems", schemas.clone()),
            ("unevaluatedItems unevaluatedProperties contentSchema", schema.clone()),
        ]);
    }
    if draft <= Draft::V2019 {
        rules.push(("items", json!({ "anyOf": [schema, schemas] })));
        rules.push(("additionalItems", schema.clone()));
    }
    if draft == Draft::V2019 {
        rules.push(("$anchor", matching("^[A-Za-z][-A-Za-z0-9.:_]*$")));
        rules.push(("$recursiveAnchor", of_type("boolean")));
    }
    if draft == Draft::V4 {
        let or_boolean = json!({ "anyOf": [of_type("boolean"), schema] });
        rules.extend([
            ("id", of_type("string")),
            ("default", json!({})),
            ("exclusiveMinimum exclusiveMaximum", of_type("boolean")),
            ("additionalItems additionalProperties", or_boolean),
            ("enum", json!({ "type": "array", "minItems": 1, "uniqueItems": true })),
        ]);
        document["dependencies"] =
            json!({ "exclusiveMinimum": ["minimum"], "exclusiveMaximum": ["maximum"] });
    }
    let each = rules.iter().flat_map(|(keywords, rule)| {
        keywords.split(' ').map(|keyword| (keyword.to_owned(), rule.clone()))
    });
    let properties: Map<_, _> = each.filter(|(keyword, _)| since(keyword) <= draft).collect();
    document["title"] = "JsonSchema".into();
    document["type"] =
        if draft == Draft::V4 { "object".into() } else { json!(["object", "boolean"]) };
    document["properties"] = properties.into();
    document
}

/// The first draft that has a keyword, where the rules above do not say.
fn since(keyword: &str) -> Draft {
    match keyword {
        "$id" | "$ref" | "examples" | "contains" | "propertyNames" => Draft::V6,
        "$comment" | "readOnly" | "writeOnly" | "if" | "then" | "else" => Draft::V7,
        "contentMediaType" | "contentEncoding" => Draft::V7,
        "$dynamicAnchor" | "$dynamicRef" | "prefixItems" => Draft::V2020,
        _ => Draft::V4,
    }
}
