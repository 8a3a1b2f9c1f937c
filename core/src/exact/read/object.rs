//! The steps that a generated struct takes to read its properties.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess};
use serde_json::Value;

use super::{Exact, Seed, content, wrong_type};
use crate::Kinds;
use crate::exact::error::{At, Violation};
use crate::exact::number;
use crate::exact::view::AsView;
use crate::types::Map;

struct KeySeed<'a>(&'a At<'a>);

impl<'de> DeserializeSeed<'de> for KeySeed<'_> {
    type Value = Cow<'de, str>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Self::Value, D::Error> {
        content(source, self.0)
    }
}

#[inline]
pub fn key<'de, A: MapAccess<'de>>(
    object: &mut A,
    at: &At<'_>,
) -> Result<Option<Cow<'de, str>>, A::Error> {
    let key = object.next_key_seed(KeySeed(at))?;
    if number::IS_TEXT && key.as_deref().is_some_and(number::is_marker) {
        return Err(wrong_type(at, Kinds::OBJECT, number::after_marker(object)?.kind()));
    }
    Ok(key)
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
    use super::{At, Exact, Map, MapAccess, Value, value};
    use crate::exact::read::{Origin, read_value};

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
            None if T::REFUSES_NULL && at.is_open() => None,
            None => super::null(at, name)?,
            some => some,
        };
        Ok(())
    }

    /// A value that does not fit goes to `unfit`.
    pub fn lenient<'de, T: Exact, A: MapAccess<'de>>(
        field: &mut Option<T>,
        object: &mut A,
        at: &At<'_>,
        name: &str,
        unfit: &mut Map,
    ) -> Result<(), A::Error> {
        let found: Value = value(object, at, name)?;
        *field = read_value(&found, Origin::InReply).ok();
        if field.is_none() && !found.is_null() {
            unfit.insert(name.to_owned(), found);
        }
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
    pub use self::optional as lenient;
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
