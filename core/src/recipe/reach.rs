//! Walks a path through a tree or through JSON text, and keeps only how far it got.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::{Map, Value};

use super::path::{Part, Selector};

/// How far the parts of a path get in a value. A number counts the parts that were left to follow.
#[derive(Debug, PartialEq)]
pub enum Reach {
    /// To their end, where this is.
    End(Value),
    /// To a key or an index that is not there.
    Absent(usize),
    /// To `null`.
    Null(usize),
    /// To a value of this [`kind`], which the next part does not fit.
    Misfit(usize, &'static str),
    /// To an array that a wildcard takes apart, and from there on in each element.
    Each(usize, Vec<Reach>),
}

impl Reach {
    /// In a tree.
    pub fn of(parts: &[Part<'_>], value: &Value) -> Self {
        let Some((part, rest)) = parts.split_first() else { return Self::End(value.clone()) };
        match (&part.selector, value) {
            (Selector::Key(key), Value::Object(fields)) => {
                fields.get(&**key).map_or(Self::Absent(rest.len()), |it| Self::of(rest, it))
            }
            (_, Value::Array(items)) => Self::among(parts, items, Self::of),
            _ => Self::stuck(parts, value),
        }
    }

    /// In an array of anything that `walk` can go on in.
    pub fn among<T>(
        parts: &[Part<'_>],
        items: &[T],
        walk: impl Fn(&[Part<'_>], &T) -> Self,
    ) -> Self {
        let Some((part, rest)) = parts.split_first() else {
            return Self::End(items.iter().map(|it| walk(&[], it).into_end()).collect());
        };
        match part.selector {
            Selector::Key(_) => Self::stuck(parts, &Vec::<Value>::new().into()),
            Selector::Index(index) => {
                items.get(index).map_or(Self::Absent(rest.len()), |it| walk(rest, it))
            }
            Selector::Each => {
                Self::Each(parts.len(), items.iter().map(|it| walk(rest, it)).collect())
            }
        }
    }

    /// In JSON text, of which only the values at the path's end are built.
    pub fn in_text(parts: &[Part<'_>], text: &str) -> serde_json::Result<Self> {
        Walk(parts).deserialize(&mut serde_json::Deserializer::from_str(text))
    }

    /// The value at the end, or else `null`.
    pub fn into_end(self) -> Value {
        if let Self::End(value) = self { value } else { Value::Null }
    }

    fn stuck(parts: &[Part<'_>], at: &Value) -> Self {
        if at.is_null() { Self::Null(parts.len()) } else { Self::Misfit(parts.len(), kind(at)) }
    }
}

/// The type of a value, in words: `a string`.
pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

struct Walk<'a>(&'a [Part<'a>]);

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = Reach;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Reach, D::Error> {
        match self.0 {
            [] => Value::deserialize(json).map(Reach::End),
            _ => json.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = Reach;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Reach, A::Error> {
        let (Selector::Key(key), rest) = (&self.0[0].selector, &self.0[1..]) else {
            return IgnoredAny.visit_map(fields).map(|_| Reach::stuck(self.0, &Map::new().into()));
        };
        // Of a key that is there twice the last counts, as in a tree.
        let mut reach = Reach::Absent(rest.len());
        while let Some(is_wanted) = fields.next_key_seed(Is(key))? {
            match is_wanted {
                true => reach = fields.next_value_seed(Walk(rest))?,
                false => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(reach)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Reach, A::Error> {
        let rest = &self.0[1..];
        let reach = match self.0[0].selector {
            Selector::Key(_) => Reach::stuck(self.0, &Vec::<Value>::new().into()),
            Selector::Index(index) => {
                let mut passed = 0;
                while passed < index && items.next_element::<IgnoredAny>()?.is_some() {
                    passed += 1;
                }
                items.next_element_seed(Walk(rest))?.unwrap_or(Reach::Absent(rest.len()))
            }
            Selector::Each => {
                let mut all = Vec::new();
                while let Some(reach) = items.next_element_seed(Walk(rest))? {
                    all.push(reach);
                }
                Reach::Each(self.0.len(), all)
            }
        };
        IgnoredAny.visit_seq(items).map(|_| reach)
    }

    fn visit_str<E>(self, _: &str) -> Result<Reach, E> {
        Ok(Reach::stuck(self.0, &"".into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Reach, E> {
        Ok(Reach::stuck(self.0, &number.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Reach, E> {
        Ok(Reach::stuck(self.0, &number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Reach, E> {
        Ok(Reach::stuck(self.0, &number.into()))
    }

    fn visit_bool<E>(self, boolean: bool) -> Result<Reach, E> {
        Ok(Reach::stuck(self.0, &boolean.into()))
    }

    fn visit_unit<E>(self) -> Result<Reach, E> {
        Ok(Reach::stuck(self.0, &Value::Null))
    }
}

/// Reads a key, and says whether it is this one.
struct Is<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for Is<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<bool, D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for Is<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<bool, E> {
        Ok(key == self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipe::path::Path;

    #[test]
    fn every_short_path_gets_as_far_in_text_as_in_the_tree() {
        let json = r#"{"a":0,"\u0061":[{"a":[1,null,"x"],"b":true},[[],{"a":-1}],null,1.5],"b":{"a":"x","b":[]}}"#;
        let tree = serde_json::from_str(json).unwrap();
        let mut paths = vec!["s".to_owned()];
        for _ in 0..5 {
            for text in &paths {
                let parts = Path::parse(text).unwrap().parts;
                assert_eq!(
                    Reach::in_text(&parts, json).unwrap(),
                    Reach::of(&parts, &tree),
                    "{text}"
                );
            }
            let longer =
                |path| [".a", r#"["\u0062"]"#, "[*]", "[1]", "[9]"].map(|it| format!("{path}{it}"));
            paths = paths.iter().flat_map(longer).collect();
        }
    }
}
