//! The steps that a generated struct takes to read its properties.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess};
use serde_json::Value;

use super::{Exact, Seed, text};
use crate::exact::at::At;
use crate::exact::error::{Error, Violation};
use crate::exact::number::Number;
use crate::exact::view::{Json, View};

/// The required properties that have one possible value, and so no field.
pub type Constants = &'static [(&'static str, Constant)];

pub enum Constant {
    String(&'static str),
    Bool(bool),
    Integer(i64),
}

impl Json for Constant {
    fn view(&self) -> View<'_> {
        match *self {
            Self::String(text) => View::String(text),
            Self::Bool(flag) => View::Bool(flag),
            Self::Integer(signed) => View::Number(Number::Signed(signed)),
        }
    }
}

impl Constant {
    /// The error for a property with another value. Its pointer starts at the object.
    pub(super) fn mismatch(&self, name: &str, found: &Value) -> Option<Error> {
        (found.view() != self.view()).then(|| {
            let allowed = vec![self.view().to_value()];
            let violation = Violation::NotAllowed { found: found.clone(), allowed };
            Error::new(At::Property(&At::Top(None), name).pointer(), violation)
        })
    }

    /// Reads the constant called `name`, if there is one, and marks it in `seen`.
    #[inline]
    pub fn read<'de, A: MapAccess<'de>>(
        constants: Constants,
        seen: &mut u64,
        object: &mut A,
        at: &At<'_>,
        name: &str,
    ) -> Result<bool, A::Error> {
        let Some(index) = constants.iter().position(|constant| constant.0 == name) else {
            return Ok(false);
        };
        *seen |= 1 << index;
        constants[index]
            .1
            .mismatch(name, &object.next_value()?)
            .map_or(Ok(true), |error| Err(at.raise(error)))
    }

    #[inline]
    pub fn show<'a>(constants: Constants, visit: &mut dyn FnMut(&'a str, &'a dyn Json)) {
        constants.iter().for_each(|(name, constant)| visit(name, constant));
    }

    #[inline]
    pub fn require<E: de::Error>(constants: Constants, seen: u64, at: &At<'_>) -> Result<(), E> {
        match constants.get(seen.trailing_ones() as usize) {
            Some((name, _)) => required::finish(None, at, name),
            None => Ok(()),
        }
    }
}

struct Key<'a>(&'a At<'a>);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = Cow<'de, str>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Self::Value, D::Error> {
        text(source, self.0)
    }
}

#[inline]
pub fn key<'de, A: MapAccess<'de>>(
    object: &mut A,
    at: &At<'_>,
) -> Result<Option<Cow<'de, str>>, A::Error> {
    object.next_key_seed(Key(at))
}

#[inline]
pub fn value<'de, T: Exact, A: MapAccess<'de>>(
    object: &mut A,
    at: &At<'_>,
    name: &str,
) -> Result<T, A::Error> {
    object.next_value_seed(Seed(&At::Property(at, name), PhantomData))
}

#[cold]
pub fn unknown<E: de::Error>(at: &At<'_>, name: &str, known: &[&str]) -> E {
    let known = known.iter().map(|&name| name.to_owned()).collect();
    At::Property(at, name).fail(Violation::UnknownProperty { name: name.to_owned(), known })
}

/// A field of type `T`.
pub mod required {
    use super::{At, Json, Violation, de};

    #[inline]
    pub fn finish<T, E: de::Error>(read: Option<T>, at: &At<'_>, name: &str) -> Result<T, E> {
        read.ok_or_else(|| at.fail(Violation::MissingProperty { name: name.to_owned() }))
    }

    #[inline]
    pub fn show<'a>(
        name: &'a str,
        field: &'a dyn Json,
        visit: &mut dyn FnMut(&'a str, &'a dyn Json),
    ) {
        visit(name, field);
    }
}

/// A field of type `Option<T>`, which is `None` when the property is absent.
pub mod optional {
    use super::{At, Json};

    #[inline]
    pub fn finish<T, E>(read: Option<T>, _: &At<'_>, _: &str) -> Result<Option<T>, E> {
        Ok(read)
    }

    #[inline]
    pub fn show<'a, T: Json>(
        name: &'a str,
        field: &'a Option<T>,
        visit: &mut dyn FnMut(&'a str, &'a dyn Json),
    ) {
        if let Some(value) = field {
            visit(name, value);
        }
    }
}
