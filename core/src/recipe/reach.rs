//! Walks a path through a tree, and keeps only how far it got.

use serde_json::Value;

use super::path::{Part, Selector, position};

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
    /// To a step, or an element of a fan-out, that has no result.
    Gap(Gap),
    /// To an array that a wildcard takes apart, and from there on in each element that it takes.
    /// The number is the index of the first of those.
    Each(usize, Vec<Reach>),
}

/// Why a step or an element has no result, from the most harmless reason to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// Its condition was false.
    Skipped,
    /// Its condition was unknown.
    Undecided,
    /// Its reply is empty, or is not what its schema describes. Only a condition asks.
    Unreadable,
    /// Its call failed and that was tolerated, or it needed such a call.
    Tolerated,
}

impl Gap {
    /// The reason, in words that follow the step's name.
    pub fn words(self) -> &'static str {
        match self {
            Self::Skipped | Self::Undecided => "was skipped",
            Self::Unreadable => "is empty, or has none of the fields that its schema lists",
            Self::Tolerated => "has no result, as a failure was tolerated",
        }
    }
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
            Selector::Index(index) => position(index, items.len())
                .map_or(Self::Absent(rest.len()), |at| walk(rest, &items[at])),
            Selector::Each(slice) => {
                let range = slice.range(items.len());
                Self::Each(range.start, items[range].iter().map(|it| walk(rest, it)).collect())
            }
        }
    }

    /// The value at the end, or else `null`.
    pub fn into_end(self) -> Value {
        if let Self::End(value) = self { value } else { Value::Null }
    }

    pub(super) fn stuck(parts: &[Part<'_>], at: &Value) -> Self {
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
