//! Sets of JSON types.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use serde_json::Value;

/// A set of JSON types. `Display` gives it in words: `a string or null`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kinds(u8);

#[expect(missing_docs, reason = "each is named as JSON Schema names it")]
impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    pub const NUMBER: Self = Self(4 | 8);
    pub const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const SCALAR: Self = Self(2 | 4 | 8 | 16);
    pub const ALL: Self = Self(127);
}

impl Kinds {
    /// The numbers that are no integers.
    pub(crate) const FRACTION: Self = Self(8);

    const NAMED: [(Self, &str); 7] = [
        (Self::STRING, "string"),
        (Self::NUMBER, "number"),
        (Self::INTEGER, "integer"),
        (Self::BOOLEAN, "boolean"),
        (Self::ARRAY, "array"),
        (Self::OBJECT, "object"),
        (Self::NULL, "null"),
    ];

    /// The kinds that a value of `type` allows.
    pub fn allowed_by(types: &Value) -> Self {
        match types {
            Value::Array(names) => names.iter().map(Self::allowed_by).fold(Self::NONE, Self::bitor),
            name => {
                Self::NAMED.iter().find(|named| name == named.1).map_or(Self::NONE, |named| named.0)
            }
        }
    }

    /// The narrowest `type` that allows the value.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|float| float.fract() == 0.0) => {
                Self::INTEGER
            }
            Value::Number(_) => Self::NUMBER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// Whether it has every kind of `other`.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether the two have a kind in common.
    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    /// Each kind with its name. Integers are part of the numbers where both are allowed.
    pub fn each(self) -> impl Iterator<Item = (Self, &'static str)> {
        let covered = move |kind| kind == Self::INTEGER && self.contains(Self::NUMBER);
        Self::NAMED.into_iter().filter(move |&(kind, _)| self.contains(kind) && !covered(kind))
    }

    /// The value of `type` that allows these kinds.
    pub fn to_value(self) -> Value {
        match self.each().map(|(_, name)| name).collect::<Vec<_>>().as_slice() {
            &[only] => only.into(),
            names => names.into(),
        }
    }

    /// The kind of a value that is not one of these, in as much detail as explains why.
    pub(crate) fn contrast(self, found: Self) -> Self {
        let is_number = Self::NUMBER.contains(found);
        if is_number && !self.contains(Self::INTEGER) { Self::NUMBER } else { found }
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let with_article = |(kind, name)| match kind {
            Self::NULL => String::from(name),
            Self::INTEGER | Self::ARRAY | Self::OBJECT => format!("an {name}"),
            _ => format!("a {name}"),
        };
        let fraction =
            (*self & Self::NUMBER == Self::FRACTION).then_some((Self::FRACTION, "fraction"));
        f.write_str(&self.each().chain(fraction).map(with_article).collect::<Vec<_>>().join(" or "))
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

impl Sub for Kinds {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
