//! JSON text that is parsed into a tree only if something needs one.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use agentbind_core::recipe::path::{Part, Selector};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::{Map, Value};

use crate::exact::__support::Origin;
use crate::exact::{self, Exact};

/// JSON as text or as a tree.
///
/// Building and dropping a tree costs more than a call on loopback. Text can go straight into a
/// generated type, and a path needs only the branch that it follows.
#[derive(Clone, Debug)]
pub struct LazyJson {
    text: Option<String>,
    tree: OnceLock<Value>,
}

impl LazyJson {
    /// Text that claims to be JSON. [`Self::read`] and [`Self::parse`] find out.
    #[cfg(any(feature = "mcp", feature = "rest"))]
    pub(crate) fn unparsed(text: String) -> Self {
        Self { text: Some(text), tree: OnceLock::new() }
    }

    /// JSON that [`Self::value_or`] makes, if anything asks.
    pub(crate) fn unmade() -> Self {
        Self { text: None, tree: OnceLock::new() }
    }

    pub(crate) fn value_or(&self, make: impl FnOnce() -> Value) -> &Value {
        self.tree.get_or_init(make)
    }

    pub(crate) fn is_text(&self) -> bool {
        self.text.is_some()
    }

    /// As a result, also if `T` is a type that arguments have too.
    pub(crate) fn read<T: Exact>(&self, status: Option<u16>) -> Result<T, exact::Error> {
        match &self.text {
            Some(text) => exact::__support::read_str(text, Origin::Server(status)),
            None => exact::__support::read_value(self.value(), Origin::Server(status)),
        }
    }

    pub(crate) fn parse(self) -> Result<Value, BrokenJson> {
        let is_parsed = self.tree.get().is_some_and(|tree| !tree.is_null());
        match self.text {
            Some(text) if !is_parsed => {
                serde_json::from_str(&text).map_err(|error| BrokenJson { text, error })
            }
            _ => Ok(self.into_value()),
        }
    }

    /// The tree. It is `null` for broken text, which the engine then refuses.
    pub fn value(&self) -> &Value {
        self.tree.get_or_init(|| {
            serde_json::from_str(self.text.as_deref().unwrap_or_default()).unwrap_or_default()
        })
    }

    pub(crate) fn into_value(self) -> Value {
        self.value();
        self.tree.into_inner().unwrap_or_default()
    }

    /// A tree in which a path of these parts finds what it would in the whole.
    pub(crate) fn along(&self, parts: &[Part<'_>]) -> Cow<'_, Value> {
        match (&self.text, self.tree.get()) {
            (Some(text), None) => {
                let mut text = serde_json::Deserializer::from_str(text);
                let branch = Branch(parts).deserialize(&mut text);
                branch.map_or_else(|_| Cow::Borrowed(self.value()), Cow::Owned)
            }
            _ => Cow::Borrowed(self.value()),
        }
    }
}

impl From<Value> for LazyJson {
    fn from(value: Value) -> Self {
        Self { text: None, tree: value.into() }
    }
}

/// Text that claimed to be JSON and does not parse.
pub(crate) struct BrokenJson {
    pub text: String,
    pub error: serde_json::Error,
}

pub(crate) fn is_too_deep(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit")
}

/// Reads what lies along a path. Of anything else it keeps only the type and the position.
#[derive(Clone, Copy)]
struct Branch<'a>(&'a [Part<'a>]);

impl<'de> DeserializeSeed<'de> for Branch<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        if self.0.is_empty() { Value::deserialize(json) } else { json.deserialize_any(self) }
    }
}

impl<'de> Visitor<'de> for Branch<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(wanted) = fields.next_key_seed(Wanted(&self.0[0].selector))? {
            match wanted {
                Some(key) => drop(kept.insert(key, fields.next_value_seed(Branch(&self.0[1..]))?)),
                None => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(kept.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut kept = Vec::new();
        loop {
            let item = match &self.0[0].selector {
                selector if [Selector::Each, Selector::Index(kept.len())].contains(selector) => {
                    items.next_element_seed(Branch(&self.0[1..]))?
                }
                _ => items.next_element()?.map(|IgnoredAny| Value::Null),
            };
            let Some(item) = item else { return Ok(kept.into()) };
            kept.push(item);
        }
    }

    fn visit_str<E>(self, _: &str) -> Result<Value, E> {
        Ok(String::new().into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_bool<E>(self, boolean: bool) -> Result<Value, E> {
        Ok(boolean.into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }
}

/// Reads a key, and keeps it only if the selector picks it.
struct Wanted<'a>(&'a Selector<'a>);

impl<'de> DeserializeSeed<'de> for Wanted<'_> {
    type Value = Option<String>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for Wanted<'_> {
    type Value = Option<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok((*self.0 == Selector::Key(key.into())).then(|| key.to_owned()))
    }
}

#[cfg(all(test, feature = "rest"))]
mod tests {
    use super::*;
    use agentbind_core::recipe::path::Path;
    use agentbind_core::recipe::select::select;

    #[test]
    fn every_short_path_finds_the_same_in_a_branch_as_in_the_tree() {
        let text = r#"{"a":0,"\u0061":[{"a":[1,null,"x"],"b":true},[[],{"a":-1}],null,1.5],"b":{"a":"x","b":[]}}"#;
        let (json, tree) =
            (LazyJson::unparsed(text.to_owned()), serde_json::from_str(text).unwrap());
        let mut paths = vec!["s".to_owned()];
        for _ in 0..5 {
            for text in &paths {
                let path = Path::parse(text).unwrap();
                let found = select(&path, &json.along(&path.parts), None);
                assert_eq!(found, select(&path, &tree, None), "{text}");
            }
            let longer =
                |path| [".a", r#"["\u0062"]"#, "[*]", "[1]", "[9]"].map(|it| format!("{path}{it}"));
            paths = paths.iter().flat_map(longer).collect();
        }
        assert!(json.tree.get().is_none());
    }
}
