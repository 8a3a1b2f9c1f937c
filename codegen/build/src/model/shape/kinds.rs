//! Sets of JSON types.

use std::ops::{BitAnd, BitOr};

use serde_json::Value;

/// A set of JSON types, with whole numbers kept apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u8);

impl Kinds {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// `null`.
    pub const NULL: Self = Self(1);
    /// `true` and `false`.
    pub const BOOLEAN: Self = Self(1 << 1);
    /// Whole numbers.
    pub const INTEGER: Self = Self(1 << 2);
    /// All numbers, whole or not.
    pub const NUMBER: Self = Self(1 << 2 | 1 << 3);
    /// Strings.
    pub const STRING: Self = Self(1 << 4);
    /// Arrays.
    pub const ARRAY: Self = Self(1 << 5);
    /// Objects.
    pub const OBJECT: Self = Self(1 << 6);
    /// What has a text of its own in a URL.
    pub const SCALAR: Self = Self(Self::BOOLEAN.0 | Self::NUMBER.0 | Self::STRING.0);
    /// Every type.
    pub const ALL: Self = Self(0x7f);

    /// What the value of a `type` keyword allows.
    pub(super) fn named(keyword: &Value) -> Self {
        match keyword {
            Value::Array(names) => names.iter().fold(Self::NONE, |all, n| all | Self::named(n)),
            name => match name.as_str() {
                Some("null") => Self::NULL,
                Some("boolean") => Self::BOOLEAN,
                Some("integer") => Self::INTEGER,
                Some("number") => Self::NUMBER,
                Some("string") => Self::STRING,
                Some("array") => Self::ARRAY,
                Some("object") => Self::OBJECT,
                _ => Self::ALL,
            },
        }
    }

    /// The type of a value.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(n) if n.as_f64().is_some_and(|n| n.fract() == 0.0) => Self::INTEGER,
            Value::Number(_) => Self::NUMBER.without(Self::INTEGER),
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// Whether the two sets have a type in common.
    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    /// This set, less another.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
