//! Reading exact types from any self-describing format, in one pass.
//!
//! serde's own impls will not do: they refuse `1.0` as an integer, take an array for a struct, and
//! do not know where they are in the document.

pub(super) mod constant;
mod containers;
pub(super) mod content;
pub(super) mod object;
pub(super) mod scalars;
mod trials;
pub(super) mod union;

use std::cell::Cell;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer};
use serde_json::Value;

use self::constant::Constants;
use super::at::At;
use super::error::{Error, Violation};
use super::number::in_range;
use super::view::AsView;

/// A type that is generated from a JSON Schema, or one that such types are made of.
///
/// It is not for implementing by hand.
pub trait Exact: AsView + Sized {
    #[doc(hidden)]
    const CONSTANTS: Constants = &[];

    #[doc(hidden)]
    fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error>;

    /// How many properties of `value` the type has no field for. A union prefers the fewest.
    #[doc(hidden)]
    fn untyped(value: &Value) -> usize {
        unlisted(value, &[])
    }

    /// The status of a reply that is read as this value, if it takes one to pick its variant.
    #[doc(hidden)]
    fn status_of(_: &Self) -> Option<u16> {
        None
    }

    /// Checks a value that was built or changed in code against every rule of its schema.
    ///
    /// # Errors
    ///
    /// The first rule that it breaks.
    fn validate(&self) -> Result<(), Error> {
        from_value::<Self>(&to_value(self)).map(drop)
    }
}

/// Reads an exact type from a JSON value.
///
/// # Errors
///
/// The first rule that the value breaks.
pub fn from_value<T: Exact>(value: &Value) -> Result<T, Error> {
    read_value(value, Origin::Caller)
}

/// Reads an exact type from JSON text.
///
/// # Errors
///
/// The first rule that the document breaks, or where the text is not JSON.
pub fn from_str<T: Exact>(text: &str) -> Result<T, Error> {
    read_str(text, Origin::Caller)
}

/// Parses JSON text, and refuses the same numbers whatever the features of serde_json.
///
/// # Errors
///
/// If the text is not JSON.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).and_then(in_range)
}

/// Turns one exact type into another that takes the same JSON, such as a part of one tool's result
/// into an argument of another.
///
/// # Errors
///
/// The first rule of `T` that the value breaks. Nothing is left out to make it fit.
pub fn convert<T: Exact>(value: &impl Exact) -> Result<T, Error> {
    from_value(&to_value(value))
}

/// Who wrote a value.
#[derive(Clone, Copy)]
pub enum Origin {
    Caller,
    /// A server, as the whole body of a reply with this status.
    Server(Option<u16>),
    /// A server, as a part of one.
    InReply,
}

impl Origin {
    fn of(at: &At<'_>) -> Self {
        if at.is_open() { Self::InReply } else { Self::Caller }
    }
}

/// [`from_value`], for a value of any origin.
pub fn read_value<T: Exact>(value: &Value, origin: Origin) -> Result<T, Error> {
    keeping_error(origin, |at| T::read(value, at))
}

/// [`from_str`], for text of any origin.
pub fn read_str<T: Exact>(text: &str, origin: Origin) -> Result<T, Error> {
    keeping_error(origin, |at| {
        let mut json = serde_json::Deserializer::from_str(text);
        let value = T::read(&mut json, at)?;
        json.end().map(|()| value)
    })
}

/// The JSON value of an exact type.
pub fn to_value<T: Exact>(value: &T) -> Value {
    value.view().to_value()
}

/// `FromStr` for a number.
pub fn parse_number<T: Exact>(text: &str) -> Result<T, Error> {
    from_value(&text.parse().map_or_else(|_| text.into(), Value::Number))
}

/// The error for a value that is not of a type which another crate declares.
pub fn refuse<E: de::Error>(at: &At<'_>, fault: &str) -> E {
    at.fail(Violation::rule("type", fault))
}

/// How many properties of `value` are not among `listed`.
pub fn unlisted(value: &Value, listed: &[&str]) -> usize {
    value
        .as_object()
        .map_or(0, |object| object.keys().filter(|key| !listed.contains(&key.as_str())).count())
}

/// Runs `read`, and gives its error as an [`Error`] and not as serde's text.
fn keeping_error<T>(
    origin: Origin,
    read: impl FnOnce(&At<'_>) -> Result<T, serde_json::Error>,
) -> Result<T, Error> {
    let slot = Cell::new(None);
    let top = At::Top(Some(&slot));
    let at = match origin {
        Origin::Caller => top,
        Origin::InReply => At::Open(&top),
        Origin::Server(status) => At::Body(&top, status),
    };
    read(&at).map_err(|cause| {
        let not_json = || Violation::rule("", format!("not JSON: {cause}"));
        slot.take().unwrap_or_else(|| Error::new(String::new(), not_json()))
    })
}

struct Seed<'a, T>(&'a At<'a>, PhantomData<T>);

impl<'de, T: Exact> DeserializeSeed<'de> for Seed<'_, T> {
    type Value = T;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<T, D::Error> {
        T::read(source, self.0)
    }
}

impl Exact for Value {
    fn untyped(_: &Value) -> usize {
        usize::MAX
    }

    fn read<'de, D: Deserializer<'de>>(source: D, _: &At<'_>) -> Result<Self, D::Error> {
        Self::deserialize(source).and_then(in_range)
    }
}
