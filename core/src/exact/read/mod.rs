//! Reads exact types from any self-describing format, in one pass. One visitor hands each kind of
//! JSON value to the type that is being read.
//!
//! serde's own impls will not do: they refuse `1.0` as an integer, take an array for a struct, and
//! do not know where they are in the document.

pub(super) mod constant;
pub(super) mod fields;
pub(super) mod object;
pub(super) mod standard;
pub(super) mod union;

use std::borrow::Cow;
use std::cell::Cell;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use serde_json::Value;

use self::constant::Constants;
use self::fields::{Fields, unlisted};
use super::error::{At, Error, Violation};
use super::number::{self, Number, in_range};
use super::view::{AsView, View};
use crate::Kinds;

/// A type that is generated from a JSON Schema, or one that such types are made of.
///
/// It is not for implementing by hand.
pub trait Exact: Sized + 'static {
    /// The fields of a struct.
    #[doc(hidden)]
    const FIELDS: Fields = &[];

    #[doc(hidden)]
    const CONSTANTS: Constants = &[];

    /// The values of fields by which a union tells a struct from its other variants.
    #[doc(hidden)]
    const TAGS: Constants = &[];

    /// The variants of a union.
    #[doc(hidden)]
    const VARIANTS: Variants<Self> = &[];

    /// Whether it is known to refuse `null`, which then need not be tried.
    #[doc(hidden)]
    const REFUSES_NULL: bool = false;

    #[doc(hidden)]
    fn view_of(value: &Self) -> View<'_>;

    #[doc(hidden)]
    fn is_absent(_: &Self) -> bool {
        false
    }

    #[doc(hidden)]
    fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error>;

    /// How many properties of `value` the type has no field for. A union prefers the fewest.
    #[doc(hidden)]
    fn untyped(value: &Value) -> usize {
        let fewest = Self::VARIANTS.iter().map(|variant| variant.untyped(value)).min();
        fewest.unwrap_or_else(|| unlisted(value, Self::FIELDS, Self::CONSTANTS))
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

impl<T: Exact> AsView for T {
    #[inline]
    fn view(&self) -> View<'_> {
        T::view_of(self)
    }

    #[inline]
    fn is_none(&self) -> bool {
        T::is_absent(self)
    }
}

pub type Variants<U> = &'static [&'static dyn Variant<U>];

/// A variant of the union `U`, given by its constructor.
pub trait Variant<U> {
    fn untyped(&self, value: &Value) -> usize;
    fn read(&self, value: &Value, origin: Origin) -> Result<U, Error>;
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

/// `Serialize` for an exact type.
#[inline]
pub fn serialize<T: Exact, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    value.view().serialize(serializer)
}

/// `Deserialize` for an exact type.
#[inline]
pub fn deserialize<'de, T: Exact, D: Deserializer<'de>>(source: D) -> Result<T, D::Error> {
    T::read(source, &At::Top(None))
}

/// `FromStr` for a string.
pub fn parse_text<T: Exact>(text: &str) -> Result<T, Error> {
    from_value(&text.into())
}

/// `FromStr` for a number.
pub fn parse_number<T: Exact>(text: &str) -> Result<T, Error> {
    from_value(&text.parse().map_or_else(|_| text.into(), Value::Number))
}

/// The error for a value that is not of a type which another crate declares.
pub fn refuse<E: de::Error>(at: &At<'_>, fault: &str) -> E {
    at.fail(Violation::rule("type", fault))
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
    fn view_of(value: &Self) -> View<'_> {
        match value {
            Self::Null => View::Null,
            Self::Bool(flag) => View::Bool(*flag),
            Self::Number(number) => View::Number(number.into(), Some(number)),
            Self::String(text) => View::String(text),
            Self::Array(array) => View::Array(array),
            Self::Object(object) => View::Object(object),
        }
    }

    fn untyped(_: &Value) -> usize {
        usize::MAX
    }

    fn read<'de, D: Deserializer<'de>>(source: D, _: &At<'_>) -> Result<Self, D::Error> {
        Self::deserialize(source).and_then(in_range)
    }
}

/// A type that is read from one kind of JSON value. It refuses each kind that it has no method for.
pub trait Content<'de>: Sized {
    const KINDS: Kinds;

    /// Whether it is a struct whose fields may all be missing.
    const IS_LENIENT: bool = false;

    fn null() -> Option<Self> {
        None
    }

    fn boolean(_: bool) -> Option<Self> {
        None
    }

    fn number(_: Number) -> Option<Self> {
        None
    }

    fn string(_: Cow<'de, str>) -> Option<Self> {
        None
    }

    fn array<A: SeqAccess<'de>>(_: A, at: &At<'_>) -> Result<Self, A::Error> {
        Err(wrong_type(at, Self::KINDS, Kinds::ARRAY))
    }

    fn object<A: MapAccess<'de>>(object: A, at: &At<'_>) -> Result<Self, A::Error> {
        if number::IS_TEXT
            && let Some(number) = number::in_object(object)?
        {
            return ContentVisitor(at, PhantomData).number(number);
        }
        Err(wrong_type(at, Self::KINDS, Kinds::OBJECT))
    }
}

#[inline]
pub fn content<'de, T: Content<'de>, D: Deserializer<'de>>(
    source: D,
    at: &At<'_>,
) -> Result<T, D::Error> {
    source.deserialize_any(ContentVisitor(at, PhantomData))
}

#[cold]
fn wrong_type<E: de::Error>(at: &At<'_>, expected: Kinds, found: Kinds) -> E {
    at.fail(Violation::wrong_type(expected, found))
}

struct ContentVisitor<'a, T>(&'a At<'a>, PhantomData<T>);

impl<'de, T: Content<'de>> ContentVisitor<'_, T> {
    #[inline]
    fn finish<E: de::Error>(self, content: Option<T>, found: Kinds) -> Result<T, E> {
        match content {
            Some(content) => Ok(content),
            None => Err(wrong_type(self.0, T::KINDS, found)),
        }
    }

    #[inline]
    fn number<E: de::Error>(self, number: Number) -> Result<T, E> {
        match T::number(number) {
            Some(content) => Ok(content),
            None => Err(wrong_type(self.0, T::KINDS, number.kind())),
        }
    }
}

macro_rules! visit_scalars {
    ($this:ident; $($method:ident($($value:ident: $type:ty)?) => $read:expr;)*) => {$(
        #[inline]
        fn $method<E: de::Error>($this $(, $value: $type)?) -> Result<T, E> {
            $read
        }
    )*};
}

impl<'de, T: Content<'de>> Visitor<'de> for ContentVisitor<'_, T> {
    type Value = T;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", T::KINDS)
    }

    visit_scalars! {
        self;
        visit_none() => self.visit_unit();
        visit_bool(flag: bool) => self.finish(T::boolean(flag), Kinds::BOOLEAN);
        visit_i64(signed: i64) => self.number(Number::Signed(signed));
        visit_u64(unsigned: u64) => self.number(unsigned.into());
        visit_i128(signed: i128) => self.number(signed.try_into().map_or(Number::Float(signed as f64), Number::Signed));
        visit_u128(unsigned: u128) => self.number(u64::try_from(unsigned).map_or(Number::Float(unsigned as f64), Number::from));
        visit_f64(float: f64) => self.number(Number::Float(float));
        visit_str(text: &str) => self.visit_string(text.to_owned());
        visit_string(text: String) => self.finish(T::string(text.into()), Kinds::STRING);
        visit_borrowed_str(text: &'de str) => self.finish(T::string(text.into()), Kinds::STRING);
    }

    fn visit_unit<E: de::Error>(self) -> Result<T, E> {
        // A reply with no body lacks every field. The constant spares other types a second reader.
        if T::IS_LENIENT && self.0.body().is_some() {
            return T::object(de::value::MapDeserializer::new([((), ()); 0].into_iter()), self.0);
        }
        self.finish(T::null(), Kinds::NULL)
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, array: A) -> Result<T, A::Error> {
        T::array(array, self.0)
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<T, A::Error> {
        T::object(object, self.0)
    }
}
