//! The values and sizes for which a provider refuses a strict schema.

use serde_json::Value;

use super::Provider;
use super::json::items;

/// Whether a model of this maker takes the schema. OpenAI's limits hold for an unknown one.
pub(super) fn takes(maker: Option<Provider>, schema: &Value) -> bool {
    let mut size = Size::default();
    size.add(schema);
    let is_common = !size.has_odd_value
        && size.values <= 1000
        && size.fields <= 5000
        && size.characters <= 120_000;
    is_common
        && match maker {
            Some(Provider::Anthropic) => {
                !size.has_mixed_list && size.optional_fields <= 24 && size.unions <= 16
            }
            Some(Provider::Xai) => !size.has_mixed_list,
            Some(Provider::OpenAi) | None => true,
        }
}

#[derive(Default)]
struct Size {
    values: usize,
    fields: usize,
    optional_fields: usize,
    unions: usize,
    /// Those of all keys and listed values.
    characters: usize,
    /// Whether some list of values is refused or misread everywhere.
    has_odd_value: bool,
    /// Whether some list of values stands beside a list of types.
    has_mixed_list: bool,
}

impl Size {
    fn add(&mut self, schema: &Value) {
        let named = |key: &str| schema[key].as_object().into_iter().flatten();
        let (values, fields) = (items(&schema["enum"]).count(), named("properties").count());
        let texts = || items(&schema["enum"]).filter_map(Value::as_str);
        let characters: usize = texts().map(str::len).sum();
        self.values += values;
        self.fields += fields;
        self.optional_fields += fields.saturating_sub(items(&schema["required"]).count());
        self.unions += usize::from(schema["type"].is_array() || schema["anyOf"].is_array());
        self.characters += characters + named("properties").map(|it| it.0.len()).sum::<usize>();
        self.has_mixed_list |= values > 0 && schema["type"].is_array();
        // A grammar that is made from the type alone would allow this `null`.
        let has_unlisted_null = values > 0
            && items(&schema["type"]).any(|it| it == "null")
            && !items(&schema["enum"]).any(Value::is_null);
        let mut literals = texts().chain(named("properties").map(|it| it.0.as_str()));
        self.has_odd_value |= has_unlisted_null
            || values > 250 && characters > 15_000
            || literals.any(|it| it.contains(|c: char| c == '"' || c == '\\' || c.is_control()));
        let inner = named("properties").chain(named("$defs")).map(|it| it.1);
        inner.chain(items(&schema["anyOf"])).chain(schema.get("items")).for_each(|it| self.add(it));
    }
}
