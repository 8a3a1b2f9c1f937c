//! Ajv's `$data`, with which a keyword takes its value from the document.

use serde_json::Value;

use crate::pointer;

/// Ajv's `{"$data": "1/name"}`: another value of the document.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    /// How many levels it climbs first.
    pub levels_up: usize,
    /// The keys and indexes that it then follows.
    pub keys: Vec<String>,
}

impl Data {
    /// `None` if the value is no such reference, and `Some(None)` if it is one that is malformed.
    pub fn read(value: &Value) -> Option<Option<Self>> {
        let text = value.as_object().filter(|object| object.len() == 1)?.get("$data")?.as_str()?;
        let keys = pointer::segments(text).map(String::from).collect();
        let levels_up = text.split('/').next().and_then(|levels| levels.parse().ok());
        Some(levels_up.map(|levels_up| Self { levels_up, keys }))
    }

    pub(super) fn to_value(&self) -> Value {
        let join = |parent: String, key: &String| pointer::join(&parent, key);
        Value::from_iter([("$data", self.keys.iter().fold(self.levels_up.to_string(), join))])
    }
}
