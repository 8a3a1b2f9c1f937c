//! JSON numbers, compared by what they mean and not by how they are written.
//!
//! Any crate in a build can turn on serde_json's `arbitrary_precision`. A `Value` then holds each
//! number as its text, and all that follows from that is here.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use serde::de::{self, MapAccess};
use serde_json::Value;

use crate::Kinds;

/// Whether `arbitrary_precision` is on. No `cfg` can see a feature of another crate.
pub(super) const IS_TEXT: bool = std::mem::needs_drop::<serde_json::Number>();

const TWO_TO_63: f64 = 9_223_372_036_854_775_808.0;

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Signed(i64),
    /// Only above `i64::MAX`.
    Unsigned(u64),
    Float(f64),
}

impl Number {
    pub(super) fn kind(self) -> Kinds {
        if self.is_integer() { Kinds::INTEGER } else { Kinds::FRACTION }
    }

    /// A whole float as an integer, if 64 bits hold it.
    #[inline]
    pub(super) fn normal(self) -> Self {
        match self {
            // A cast is one instruction, where `fract` calls the C library.
            Self::Float(float) if (-TWO_TO_63..TWO_TO_63).contains(&float) => {
                if float as i64 as f64 == float { Self::Signed(float as i64) } else { self }
            }
            Self::Float(float) if (0.0..2.0 * TWO_TO_63).contains(&float) => {
                Self::Unsigned(float as u64)
            }
            _ => self,
        }
    }

    pub(super) fn is_integer(self) -> bool {
        !matches!(self, Self::Float(float) if float.fract() != 0.0)
    }

    #[inline]
    pub(super) fn to_f64(self) -> f64 {
        match self {
            Self::Signed(signed) => signed as f64,
            Self::Unsigned(unsigned) => unsigned as f64,
            Self::Float(float) => float,
        }
    }

    pub(super) fn to_i128(self) -> Option<i128> {
        match self.normal() {
            Self::Signed(signed) => Some(signed.into()),
            Self::Unsigned(unsigned) => Some(unsigned.into()),
            Self::Float(_) => None,
        }
    }

    /// Decided on the decimal digits, because in binary 0.07 is no multiple of 0.01.
    pub(super) fn is_multiple_of(self, divisor: Self) -> bool {
        if !self.to_f64().is_finite() {
            return false;
        }
        let ((digits, exponent), (divisor, divisor_exponent)) = (self.decimal(), divisor.decimal());
        if digits == 0 || divisor == 0 {
            return digits == 0;
        }
        match u32::try_from(divisor_exponent - exponent) {
            Ok(shift) => {
                let scaled =
                    10_u128.checked_pow(shift).and_then(|scale| scale.checked_mul(divisor));
                scaled.is_some_and(|divisor| digits % divisor == 0)
            }
            Err(_) => {
                (divisor_exponent..exponent).fold(digits % divisor, |rest, _| rest * 10 % divisor)
                    == 0
            }
        }
    }

    /// The magnitude as digits and a power of ten.
    fn decimal(self) -> (u128, i32) {
        let Self::Float(float) = self else {
            return (self.to_i128().unwrap_or(0).unsigned_abs(), 0);
        };
        let text = format!("{:e}", float.abs());
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let digits = mantissa.replace('.', "");
        (digits.parse().unwrap_or(0), exponent.parse().unwrap_or(0) + 1 - digits.len() as i32)
    }
}

impl From<f64> for Number {
    /// A whole number loses its `.0`, as it most likely came without. One that may have been rounded
    /// stays a float, so that it cannot pass for an exact id.
    #[inline]
    fn from(float: f64) -> Self {
        if float.abs() <= 2_f64.powi(53) { Self::Float(float).normal() } else { Self::Float(float) }
    }
}

impl From<u64> for Number {
    #[inline]
    fn from(unsigned: u64) -> Self {
        i64::try_from(unsigned).map_or(Self::Unsigned(unsigned), Self::Signed)
    }
}

impl From<&serde_json::Number> for Number {
    fn from(number: &serde_json::Number) -> Self {
        match (number.as_i64(), number.as_u64()) {
            (Some(signed), _) => Self::Signed(signed),
            (_, Some(unsigned)) => Self::Unsigned(unsigned),
            _ => Self::Float(number.as_f64().unwrap_or_else(|| {
                if number.to_string().starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY }
            })),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if let (Self::Signed(left), Self::Signed(right)) = (self, other) {
            return Some(left.cmp(right));
        }
        // Rounding keeps the order, so only a tie needs the integers.
        let whole = |number: &Self| number.to_i128().unwrap_or(number.to_f64() as i128);
        Some(
            self.to_f64()
                .partial_cmp(&other.to_f64())?
                .then_with(|| whole(self).cmp(&whole(other))),
        )
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_i128().unwrap_or_else(|| self.to_f64().to_bits().into()).hash(state);
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Signed(signed) => signed.fmt(f),
            Self::Unsigned(unsigned) => unsigned.fmt(f),
            Self::Float(float) => float.fmt(f),
        }
    }
}

/// The value as a build without `arbitrary_precision` reads it, or `None` if that would refuse it.
pub fn rounded(value: &Value) -> Option<Cow<'_, Value>> {
    let owned = |value| rounded(value).map(Cow::into_owned);
    Some(Cow::Owned(match value {
        _ if !IS_TEXT => return Some(Cow::Borrowed(value)),
        // `-0` is a float.
        Value::Number(it) if !it.is_u64() && it.as_i64().is_none_or(|it| it == 0) => {
            it.as_f64()?.into()
        }
        Value::Array(items) => items.iter().map(owned).collect::<Option<_>>()?,
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| Some((key, owned(it)?))).collect::<Option<_>>()?
        }
        _ => return Some(Cow::Borrowed(value)),
    }))
}

/// Refuses a value with a number such as `1e999`, which other builds could not read back.
pub(super) fn in_range<E: de::Error>(value: Value) -> Result<Value, E> {
    fn holds(value: &Value) -> bool {
        match value {
            Value::Number(number) => number.as_f64().is_some(),
            Value::Array(items) => items.iter().all(holds),
            Value::Object(fields) => fields.values().all(holds),
            _ => true,
        }
    }
    if !IS_TEXT || holds(&value) { Ok(value) } else { Err(E::custom(OUT_OF_RANGE)) }
}

const OUT_OF_RANGE: &str = "number out of range";

/// Whether it is a whole number that 64 bits cannot hold, or is beyond the range of `f64`.
pub(super) fn is_huge(number: &serde_json::Number) -> bool {
    IS_TEXT && !(number.is_u64() || number.is_i64() || number.is_f64())
}

/// Whether it may lose digits when it is written as a [`Number`].
pub(crate) fn is_long(number: &serde_json::Number) -> bool {
    let is_shortest =
        || number.as_f64().and_then(serde_json::Number::from_f64) == Some(number.clone());
    let has_many_digits = || number.to_string().len() > f64::DIGITS as usize;
    is_huge(number) || IS_TEXT && number.is_f64() && has_many_digits() && !is_shortest()
}

/// Whether an object with this key is how serde_json hands over the text of a number.
#[inline]
pub(super) fn is_marker(key: &str) -> bool {
    key == "$serde_json::private::Number"
}

/// The number that an object stands for, if it does.
pub(super) fn in_object<'de, A: MapAccess<'de>>(mut object: A) -> Result<Option<Number>, A::Error> {
    let is_number = object.next_key::<String>()?.is_some_and(|key| is_marker(&key));
    is_number.then(|| after_marker(&mut object)).transpose()
}

/// The number of an object whose key [`is_marker`].
pub(super) fn after_marker<'de, A: MapAccess<'de>>(object: &mut A) -> Result<Number, A::Error> {
    let number: serde_json::Number =
        object.next_value::<String>()?.parse().map_err(de::Error::custom)?;
    number.as_f64().map(|_| Number::from(&number)).ok_or_else(|| de::Error::custom(OUT_OF_RANGE))
}
