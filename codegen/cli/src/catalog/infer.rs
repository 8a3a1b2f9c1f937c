//! Infers a schema from sample values, and tells the keys that are data, such as addresses and ids,
//! from the names of fields.
//!
//! A key that is wrongly taken for data is only left out of the schema. One that is wrongly taken
//! for a name is copied into a file that gets committed, so doubt counts for data.

use std::collections::BTreeSet;

use agentbind_core::Kinds;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

/// Past this an `f64` loses digits, so such a number is taken for an id.
const LARGEST_EXACT: u64 = 1 << 53;

/// All that has been seen at one place in the samples.
#[derive(Default)]
pub struct InferredSchema {
    types: BTreeSet<String>,
    /// Each with whether every object had it.
    fields: IndexMap<String, (InferredSchema, bool)>,
    /// The values of an object whose keys are data.
    others: Option<Box<InferredSchema>>,
    items: Option<Box<InferredSchema>>,
    /// An earlier inference allows any value here, so no sample may narrow it.
    is_anything: bool,
}

impl InferredSchema {
    /// Takes up an earlier inference, so that new samples only widen it.
    pub fn from_schema(schema: &Value) -> Self {
        let types =
            schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), |it| it);
        let required = schema["required"].as_array().map_or(&[][..], |it| it);
        let field = |(name, schema): (&String, &Value)| {
            (name.clone(), (Self::from_schema(schema), required.iter().any(|it| it == name)))
        };
        let types: BTreeSet<_> =
            types.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        Self {
            is_anything: types.is_empty(),
            types,
            fields: schema["properties"].as_object().into_iter().flatten().map(field).collect(),
            others: schema.get("additionalProperties").map(|it| Box::new(Self::from_schema(it))),
            items: schema.get("items").map(|items| Box::new(Self::from_schema(items))),
        }
    }

    pub fn add(&mut self, sample: &Value) {
        let name = match sample {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            // A price of 100 today is 100.5 tomorrow.
            Value::Number(number) => {
                let size = number.as_u64().or(number.as_i64().map(i64::unsigned_abs));
                if size.is_some_and(|size| size > LARGEST_EXACT) { "integer" } else { "number" }
            }
            Value::String(_) => "string",
            Value::Array(items) => {
                items.iter().for_each(|item| self.items.get_or_insert_default().add(item));
                "array"
            }
            Value::Object(fields) => {
                self.add_fields(fields);
                "object"
            }
        };
        self.types.insert(name.to_owned());
    }

    fn add_fields(&mut self, object: &Map<String, Value>) {
        let is_first = !self.types.contains("object");
        let was_map = self.fields.is_empty() && self.others.is_some();
        let has_known_field = object.keys().any(|key| self.fields.contains_key(key));
        let is_map = was_map || !has_known_field && is_map(object);
        if is_map {
            // The keys that earlier samples had here were data too.
            for (_, (field, _)) in std::mem::take(&mut self.fields) {
                self.others.get_or_insert_default().merge(field);
            }
        }
        for (name, (_, is_always_there)) in &mut self.fields {
            *is_always_there &= object.contains_key(name);
        }
        for (name, value) in object {
            if is_map {
                self.others.get_or_insert_default().add(value);
            } else if self.fields.contains_key(name) || !is_data(name, value) {
                let field = self.fields.entry(name.clone());
                field.or_insert_with(|| (Self::default(), is_first)).0.add(value);
            }
        }
    }

    /// Widens it to cover all that `other` does.
    fn merge(&mut self, other: Self) {
        let [had_objects, gets_objects] = [&*self, &other].map(|it| it.types.contains("object"));
        for (name, (_, is_always_there)) in self.fields.iter_mut().filter(|_| gets_objects) {
            *is_always_there &= other.fields.get(name).is_some_and(|it| it.1);
        }
        for (name, (field, is_always_there)) in other.fields {
            let blank = || (Self::default(), is_always_there && !had_objects);
            self.fields.entry(name).or_insert_with(blank).0.merge(field);
        }
        for (own, other) in [(&mut self.others, other.others), (&mut self.items, other.items)] {
            other.into_iter().for_each(|other| own.get_or_insert_default().merge(*other));
        }
        self.types.extend(other.types);
        self.is_anything |= other.is_anything;
    }

    pub fn to_schema(&self) -> Value {
        if self.is_anything {
            return json!({});
        }
        let is_subsumed = |name: &&String| *name == "integer" && self.types.contains("number");
        let mut types: Vec<_> = self.types.iter().filter(|name| !is_subsumed(name)).collect();
        types.sort_by_key(|name| *name == "null");
        let mut schema = match types[..] {
            // What is only ever `null` could be anything when it is not.
            [only] if only == "null" => json!({}),
            [only] => json!({ "type": only }),
            _ => json!({ "type": types }),
        };
        let required: Vec<_> =
            self.fields.iter().filter(|(_, it)| it.1).map(|(name, _)| name).collect();
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        for (name, (field, _)) in &self.fields {
            schema["properties"][name] = field.to_schema();
        }
        if let Some(others) = &self.others {
            schema["additionalProperties"] = others.to_schema();
        }
        if let Some(items) = &self.items {
            schema["items"] = items.to_schema();
        }
        schema
    }
}

/// What the name of a field that identifies its row ends in.
const IDS: [&str; 8] = ["code", "handle", "id", "key", "login", "name", "slug", "symbol"];
const LONGEST_NAME: usize = 64;
/// From this many keys on, objects that all have the same fields are rows.
const FEWEST_ROWS: usize = 4;

/// Whether all keys of an object are data, also those that look like names.
pub fn is_map(object: &Map<String, Value>) -> bool {
    let Some(first) = object.values().find(|it| !it.is_null()).or(object.values().next()) else {
        return false;
    };
    let kind = |value: &Value| if value.is_number() { Kinds::NUMBER } else { Kinds::of(value) };
    let is_uniform = object.values().all(|it| it.is_null() || kind(it) == kind(first));
    let data = object.iter().filter(|(key, value)| is_data(key, value)).count();
    let is_code = |key: &String| {
        key.is_ascii() && (!key.contains(char::is_lowercase) || key.ends_with(char::is_numeric))
    };
    let is_row = |value: &Value| {
        let both = value.as_object().zip(first.as_object());
        both.is_some_and(|(row, first)| !row.is_empty() && row.keys().eq(first.keys()))
    };
    data * 2 > object.len()
        || is_uniform && (data * 2 == object.len() || object.keys().all(is_code))
        || object.len() >= FEWEST_ROWS && object.values().all(is_row)
}

/// Whether a key is data by its own looks, or because its value repeats it as an id or a name.
pub fn is_data(key: &str, value: &Value) -> bool {
    let is_id = |name: &str| IDS.iter().any(|it| name.to_ascii_lowercase().ends_with(it));
    let is_repeated =
        value.as_object().is_some_and(|row| row.iter().any(|(name, it)| it == key && is_id(name)));
    is_repeated || !is_name(key)
}

fn is_name(key: &str) -> bool {
    // As in `@odata.nextLink` and `$schema`.
    let marked = key.strip_prefix(['@', '$', '#']);
    let separators: &[char] = if marked.is_some() { &['_', '-', '.'] } else { &['_', '-'] };
    let words: Vec<_> = marked.unwrap_or(key).split(separators).collect();
    let count = |has: fn(&char) -> bool| key.chars().filter(has).count();
    let digits = count(char::is_ascii_digit);
    let is_ticket = digits > 0 && key.contains('-') && count(|it| it.is_lowercase()) == 0;
    let has_random_tail = words[1..].iter().any(|word| {
        word.len() >= 12
            && word.chars().filter(char::is_ascii_uppercase).count() * 3 >= word.len()
            && word.contains(char::is_lowercase)
    });
    key.chars().count() <= LONGEST_NAME
        && (key.starts_with(char::is_alphabetic) || count(|it| it.is_alphabetic()) > digits)
        && words.iter().all(|word| is_word(word))
        && !is_ticket
        && !has_random_tail
}

/// Letters, with at most one short number among them, as in `sha256`.
fn is_word(word: &str) -> bool {
    let mut numbers = word.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty());
    word.chars().all(char::is_alphanumeric)
        && numbers.next().is_none_or(|it| it.len() < 4)
        && numbers.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn widened(mut seen: InferredSchema, samples: &[Value]) -> Value {
        samples.iter().for_each(|sample| seen.add(sample));
        seen.to_schema()
    }

    #[test]
    fn later_samples_widen_a_schema_and_anything_stays_anything() {
        let samples = [
            json!({ "id": 9007199254740993_u64, "rows": [], "note": null, "gap": null, "old": true }),
            json!({ "id": 9007199254740995_u64, "rows": [{ "n": 1 }, { "n": 2.5, "x": "" }], "note": "a", "gap": null }),
        ];
        let row = json!({
            "type": "object",
            "required": ["n"],
            "properties": { "n": { "type": "number" }, "x": { "type": "string" } },
        });
        let mut expected = json!({
            "type": "object",
            "required": ["id", "rows", "note", "gap"],
            "properties": {
                "id": { "type": "integer" },
                "rows": { "type": "array", "items": row },
                "note": { "type": ["string", "null"] },
                "gap": {},
                "old": { "type": "boolean" },
            },
        });
        assert_eq!(widened(InferredSchema::default(), &samples), expected);
        let first = widened(InferredSchema::default(), &samples[..1]);
        expected["properties"]["note"] = json!({});
        assert_eq!(widened(InferredSchema::from_schema(&first), &samples[1..]), expected);
    }

    #[test]
    fn names_are_told_from_data() {
        let names = "id ID nextPageToken created_at content-type _links @odata.nextLink $schema sha256 \
            ipv4Address sma_200 52w_high line1 p95 名前";
        for name in names.split(' ') {
            assert!(is_name(name), "{name}");
        }
        let data = "ann@example.test,2026-01-05,42,10.0.0.1,example.test,src/main.rs,https://a.test,Ann Lee,\
            123e4567-e89b-42d3-a456-426614174000,U024BE7LH,cus_NffrFeUfNVxHib,PROJ-12,user_10442,9f86d08,+4912,";
        for key in data.split(',') {
            assert!(!is_name(key), "{key}");
        }
    }
}
