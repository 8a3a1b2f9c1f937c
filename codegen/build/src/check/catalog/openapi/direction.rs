//! `readOnly` and `writeOnly`: a property that is required in one direction only.

use agentbind_schema::{Resolver, Schema};
use serde_json::Value;

/// The schema with each property that carries `mark` made optional.
pub fn unrequire(schema: Schema, mark: &str) -> Schema {
    let mut value = schema.as_value().clone();
    if !relax(&mut value, &schema, mark) {
        return schema;
    }
    Resolver::new(&value).schema("").unwrap_or(schema)
}

/// Returns whether it changed anything.
fn relax(node: &mut Value, schema: &Schema, mark: &str) -> bool {
    let is_marked = |name: &Value| {
        let property = &node["properties"][name.as_str().unwrap_or_default()];
        let target = property["$ref"].as_str().map(|reference| schema.definition(reference));
        property[mark] == true || target.is_some_and(|target| target[mark] == true)
    };
    let required = node["required"].as_array().map_or(&[][..], Vec::as_slice);
    let kept: Vec<_> = required.iter().filter(|name| !is_marked(name)).cloned().collect();
    let changed = kept.len() < required.len();
    if changed {
        node["required"] = kept.into();
    }
    let each = |changed, child| relax(child, schema, mark) | changed;
    match node {
        Value::Array(items) => items.iter_mut().fold(changed, each),
        Value::Object(keywords) => keywords.values_mut().fold(changed, each),
        _ => changed,
    }
}
