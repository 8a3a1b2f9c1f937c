//! The type of an `integer` that has no bounds.

use std::cmp::Ordering;
use std::fmt;

use serde::Deserializer;

use super::error::{At, Violation};
use super::number::Number;
use super::read::{Content, Exact, content, parse_number};
use super::view::View;
use crate::Kinds;

/// Any JSON integer. No Rust integer holds them all: `1e20` is one.
///
/// ```
/// # use agentbind_core as agentbind;
/// use agentbind::exact::Integer;
///
/// let total = Integer::from(12);
/// assert!(total > 10);
/// assert_eq!(total.as_i64(), Some(12));
/// assert_eq!("1e20".parse::<Integer>()?.as_i64(), None);
/// # Ok::<(), agentbind::exact::Error>(())
/// ```
#[derive(Clone, Copy, Hash, PartialEq)]
pub struct Integer(Number);

impl Integer {
    /// The value, if an `i64` holds it.
    pub fn as_i64(self) -> Option<i64> {
        self.0.to_i128()?.try_into().ok()
    }

    /// The value, if a `u64` holds it.
    pub fn as_u64(self) -> Option<u64> {
        self.0.to_i128()?.try_into().ok()
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        self.0.to_f64()
    }
}

macro_rules! from_primitives {
    ($wide:ty, $make:expr, $($primitive:ty)*) => {$(
        impl From<$primitive> for Integer {
            fn from(value: $primitive) -> Self {
                Self($make(value as $wide))
            }
        }
    )*};
}
from_primitives!(i64, Number::Signed, i8 i16 i32 i64 isize);
from_primitives!(u64, Number::from, u8 u16 u32 u64 usize);

impl Default for Integer {
    fn default() -> Self {
        0.into()
    }
}

impl Eq for Integer {}

impl Ord for Integer {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.partial_cmp(&other.0).unwrap_or(Ordering::Equal)
    }
}

impl PartialOrd for Integer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq<i64> for Integer {
    fn eq(&self, other: &i64) -> bool {
        self.0 == Number::Signed(*other)
    }
}

impl PartialOrd<i64> for Integer {
    fn partial_cmp(&self, other: &i64) -> Option<Ordering> {
        self.0.partial_cmp(&Number::Signed(*other))
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::str::FromStr for Integer {
    type Err = super::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse_number(text)
    }
}

impl Content<'_> for Integer {
    const KINDS: Kinds = Kinds::INTEGER;

    #[inline]
    fn number(number: Number) -> Option<Self> {
        match number {
            Number::Float(_) => number.is_integer().then(|| Self(number.normal())),
            _ => Some(Self(number)),
        }
    }
}

impl Exact for Integer {
    #[inline]
    fn view_of(value: &Self) -> View<'_> {
        View::Number(value.0, None)
    }

    #[inline]
    fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
        content(source, at)
    }
}

macro_rules! read_primitives {
    ($($primitive:ty: $narrow:ident, $number:expr;)*) => {$(
        impl Exact for $primitive {
            #[inline]
            fn view_of(value: &Self) -> View<'_> {
                View::Number($number(*value), None)
            }

            fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
                let outside = || at.fail(Violation::rule("type", "is outside the allowed range"));
                Integer::read(source, at)?.$narrow().ok_or_else(outside)
            }
        }
    )*};
}
read_primitives! {
    i64: as_i64, Number::Signed;
    u64: as_u64, Number::from;
}

crate::__exact_serde!(Integer);
