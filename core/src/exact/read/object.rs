//! Reads and shows the properties of a generated struct.
//!
//! A struct only lists its fields, as trait objects in the order of a table. The loops are here, so
//! that the compiler has little to check for each of thousands of structs.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess};
use serde_json::Value;

use super::constant::Constants;
use super::fields::{Field, Fields, Lookup, listed};
use super::{Content, Exact, Origin, Seed, content, read_value, wrong_type};
use crate::Kinds;
use crate::exact::error::{At, Violation};
use crate::exact::number;
use crate::exact::view::{AsView, Object, View, Visit};
use crate::types::Map;

/// A generated struct.
pub trait Struct: Exact {
    /// Whether its fields may all be missing or unfit.
    const IS_LENIENT: bool = false;

    /// Hands over each field, and then the map of other properties if there is one.
    fn show<'a>(&'a self, to: Viewer<'a, '_>);

    /// Has a slot filled for each field, and makes the struct of them.
    fn build<'de, A: MapAccess<'de>>(from: Reader<'_, A>) -> Result<Self, A::Error>;
}

impl<T: Struct> Object for T {
    fn each<'a>(&'a self, visit: Visit<'a, '_>) {
        T::CONSTANTS.iter().for_each(|(name, constant)| visit(name, constant));
        self.show(Viewer { fields: T::FIELDS, visit });
    }
}

pub struct Viewer<'a, 'v> {
    fields: Fields,
    visit: Visit<'a, 'v>,
}

impl<'a> Viewer<'a, '_> {
    #[inline]
    pub fn visit(self, values: &[&'a dyn AsView]) {
        for (&field, &value) in self.fields.iter().zip(values) {
            if matches!(field, Field::Required(_)) || !value.is_none() {
                (self.visit)(field.name(), value);
            }
        }
        if let Some(View::Object(extra)) = values.get(self.fields.len()).map(|&it| it.view()) {
            extra.each(self.visit);
        }
    }
}

impl<'de, T: Struct> Content<'de> for T {
    const KINDS: Kinds = Kinds::OBJECT;
    const IS_LENIENT: bool = T::IS_LENIENT;

    #[inline]
    fn object<A: MapAccess<'de>>(object: A, at: &At<'_>) -> Result<Self, A::Error> {
        // Worked out only for a struct that is read, and not in a check.
        let lookup = const { &Lookup::of(T::FIELDS) };
        T::build(Reader { object, at, fields: T::FIELDS, lookup, constants: T::CONSTANTS })
    }
}

pub struct Reader<'a, A> {
    object: A,
    at: &'a At<'a>,
    fields: Fields,
    lookup: &'static Lookup,
    constants: Constants,
}

impl<'de, A: MapAccess<'de>> Reader<'_, A> {
    /// Reads the object to its end, and gives its other properties. No required slot is left empty.
    #[inline]
    pub fn fill<X: Extra>(self, slots: &mut [&mut dyn Slot<'de, A, X>]) -> Result<X, A::Error> {
        let Self { mut object, at, fields, lookup, constants } = self;
        let (mut extra, mut seen) = (X::default(), 0_u64);
        while let Some(name) = key(&mut object, at)? {
            if let Some(index) = lookup.find(fields, &name) {
                slots[index].read(&mut object, at, &name, &mut extra)?;
            } else if let Some(index) = constants.iter().position(|it| it.0 == name) {
                constants[index].1.read(&mut object, at, &name)?;
                seen |= 1 << index;
            } else {
                extra.read(&mut object, at, &name, listed(fields, constants))?;
            }
        }
        if let Some((name, _)) = constants.get(seen.trailing_ones() as usize) {
            return Err(missing(at, name));
        }
        match slots.iter().position(|slot| slot.is_missing()) {
            Some(index) => Err(missing(at, fields[index].name())),
            None => Ok(extra),
        }
    }
}

/// What a struct keeps of the properties that it does not list: a map, or nothing.
pub trait Extra: Default {
    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        object: &mut A,
        at: &At<'_>,
        name: &str,
        listed: impl Iterator<Item = &'static str>,
    ) -> Result<(), A::Error>;
}

impl<T: Exact> Extra for Map<T> {
    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        object: &mut A,
        at: &At<'_>,
        name: &str,
        _: impl Iterator<Item = &'static str>,
    ) -> Result<(), A::Error> {
        keep(self, object, at, name)
    }
}

impl Extra for () {
    #[cold]
    fn read<'de, A: MapAccess<'de>>(
        &mut self,
        _: &mut A,
        at: &At<'_>,
        name: &str,
        listed: impl Iterator<Item = &'static str>,
    ) -> Result<(), A::Error> {
        let known = listed.map(str::to_owned).collect();
        Err(At::Property(at, name)
            .fail(Violation::UnknownProperty { name: name.to_owned(), known }))
    }
}

/// Where the value of a field waits until the struct is made.
pub trait Slot<'de, A: MapAccess<'de>, X> {
    fn read(
        &mut self,
        object: &mut A,
        at: &At<'_>,
        name: &str,
        extra: &mut X,
    ) -> Result<(), A::Error>;

    fn is_missing(&self) -> bool {
        false
    }
}

/// Each kind of `Slot` while it is empty, as `object!` spells it.
pub mod slot {
    pub use super::Lenient::Empty as lenient;
    pub use super::Required::Empty as required;
    pub use Option::None as optional;
}

pub enum Required<T> {
    Empty,
    Full(T),
}

impl<T> Required<T> {
    #[inline]
    pub fn value(self) -> T {
        let Self::Full(value) = self else { unreachable!("the reader has seen to it") };
        value
    }
}

/// It leaves a value that does not fit among the other properties.
pub enum Lenient<T> {
    Empty,
    Full(T),
}

impl<T> Lenient<T> {
    #[inline]
    pub fn value(self) -> Option<T> {
        if let Self::Full(value) = self { Some(value) } else { None }
    }
}

impl<'de, T: Exact, A: MapAccess<'de>, X> Slot<'de, A, X> for Required<T> {
    fn read(&mut self, object: &mut A, at: &At<'_>, name: &str, _: &mut X) -> Result<(), A::Error> {
        *self = Self::Full(value(object, at, name)?);
        Ok(())
    }

    fn is_missing(&self) -> bool {
        matches!(self, Self::Empty)
    }
}

impl<'de, T: Exact, A: MapAccess<'de>, X> Slot<'de, A, X> for Option<T> {
    fn read(&mut self, object: &mut A, at: &At<'_>, name: &str, _: &mut X) -> Result<(), A::Error> {
        *self = match value::<Option<T>, A>(object, at, name)? {
            None if T::REFUSES_NULL && at.is_open() => None,
            None => null(at, name)?,
            some => some,
        };
        Ok(())
    }
}

impl<'de, T: Exact, A: MapAccess<'de>> Slot<'de, A, Map> for Lenient<T> {
    fn read(
        &mut self,
        object: &mut A,
        at: &At<'_>,
        name: &str,
        extra: &mut Map,
    ) -> Result<(), A::Error> {
        let found: Value = value(object, at, name)?;
        *self = read_value(&found, Origin::InReply).map_or(Self::Empty, Self::Full);
        if matches!(self, Self::Empty) && !found.is_null() {
            extra.insert(name.to_owned(), found);
        }
        Ok(())
    }
}

struct KeySeed<'a>(&'a At<'a>);

impl<'de> DeserializeSeed<'de> for KeySeed<'_> {
    type Value = Cow<'de, str>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Self::Value, D::Error> {
        content(source, self.0)
    }
}

#[inline]
pub(super) fn key<'de, A: MapAccess<'de>>(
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

/// What `null` in an optional property is: a value if its type has one, else absent or an error.
#[cold]
fn null<T: Exact, E: de::Error>(at: &At<'_>, name: &str) -> Result<Option<T>, E> {
    match crate::exact::from_value(&Value::Null) {
        Err(error) if !at.is_open() => Err(At::Property(at, name).raise(error)),
        read => Ok(read.ok()),
    }
}

/// Reads the value of any other property.
pub(super) fn keep<'de, T: Exact, A: MapAccess<'de>>(
    map: &mut Map<T>,
    object: &mut A,
    at: &At<'_>,
    name: &str,
) -> Result<(), A::Error> {
    map.insert(name.to_owned(), value(object, at, name)?);
    Ok(())
}

#[cold]
fn missing<E: de::Error>(at: &At<'_>, name: &str) -> E {
    at.fail(Violation::MissingProperty { name: name.to_owned() })
}
