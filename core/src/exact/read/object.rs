//! The steps that a generated struct takes to read its properties.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess};
use serde_json::Value;

use super::{Exact, Seed, text};
use crate::exact::Map;
use crate::exact::at::At;
use crate::exact::error::{Error, Violation};
use crate::exact::number::Number;
use crate::exact::view::{AsView, View};

/// The required properties that have one possible value, and so no field.
pub type Constants = &'static [(&'static str, Constant)];

pub enum Constant {
    String(&'static str),
    Bool(bool),
    Integer(i64),
}

impl AsView for Constant {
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

    /// Reads the constant called `name`, and marks it in `seen`.
    pub fn read<'de, A: MapAccess<'de>>(
        constants: Constants,
        seen: &mut u64,
        object: &mut A,
        at: &At<'_>,
        name: &str,
    ) -> Result<(), A::Error> {
        let index = constants.iter().take_while(|constant| constant.0 != name).count();
        *seen |= 1 << index;
        let mismatch = constants[index].1.mismatch(name, &object.next_value()?);
        mismatch.map_or(Ok(()), |error| Err(at.raise(error)))
    }

    #[inline]
    pub fn show<'a>(constants: Constants, visit: &mut dyn FnMut(&'a str, &'a dyn AsView)) {
        constants.iter().for_each(|(name, constant)| visit(name, constant));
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
fn value<'de, T: Exact, A: MapAccess<'de>>(
    object: &mut A,
    at: &At<'_>,
    name: &str,
) -> Result<T, A::Error> {
    object.next_value_seed(Seed(&At::Property(at, name), PhantomData))
}

/// Reads the value of a listed property.
pub mod store {
    use super::{At, Exact, MapAccess, value};

    #[inline]
    pub fn required<'de, T: Exact, A: MapAccess<'de>>(
        field: &mut Option<T>,
        object: &mut A,
        at: &At<'_>,
        name: &str,
    ) -> Result<(), A::Error> {
        *field = Some(value(object, at, name)?);
        Ok(())
    }

    #[inline]
    pub fn optional<'de, T: Exact, A: MapAccess<'de>>(
        field: &mut Option<T>,
        object: &mut A,
        at: &At<'_>,
        name: &str,
    ) -> Result<(), A::Error> {
        *field = match value::<Option<T>, A>(object, at, name)? {
            None => super::null(at, name)?,
            some => some,
        };
        Ok(())
    }
}

/// What `null` in an optional property is: a value if its type has one, else absent or an error.
#[cold]
fn null<T: Exact, E: de::Error>(at: &At<'_>, name: &str) -> Result<Option<T>, E> {
    match crate::exact::from_value(&Value::Null) {
        Err(error) if !at.is_open() => Err(At::Property(at, name).raise(error)),
        read => Ok(read.ok()),
    }
}

/// Reads the value of any other property.
pub fn keep<'de, T: Exact, A: MapAccess<'de>>(
    map: &mut Map<T>,
    object: &mut A,
    at: &At<'_>,
    name: &str,
) -> Result<(), A::Error> {
    map.insert(name.to_owned(), value(object, at, name)?);
    Ok(())
}

#[cold]
pub fn unknown<E: de::Error>(at: &At<'_>, name: &str, known: &[&str]) -> Result<(), E> {
    let known = known.iter().map(|&name| name.to_owned()).collect();
    Err(At::Property(at, name).fail(Violation::UnknownProperty { name: name.to_owned(), known }))
}

#[cold]
pub fn missing<T, E: de::Error>(at: &At<'_>, name: &str) -> Result<T, E> {
    Err(at.fail(Violation::MissingProperty { name: name.to_owned() }))
}

/// Hands a field to the visitor of an object's view.
pub mod show {
    use super::AsView;

    type Visit<'v, 'a> = &'v mut dyn FnMut(&'a str, &'a dyn AsView);

    #[inline]
    pub fn required<'a>(name: &'a str, field: &'a dyn AsView, visit: Visit<'_, 'a>) {
        visit(name, field);
    }

    #[inline]
    pub fn optional<'a, T: AsView>(name: &'a str, field: &'a Option<T>, visit: Visit<'_, 'a>) {
        if let Some(value) = field {
            visit(name, value);
        }
    }
}
