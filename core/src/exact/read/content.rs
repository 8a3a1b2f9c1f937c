//! The one visitor, which hands each kind of JSON value to the type that is being read.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::Kinds;
use crate::exact::at::At;
use crate::exact::error::Violation;
use crate::exact::number::{self, Number};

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
            return Reader(at, PhantomData).number(number);
        }
        Err(wrong_type(at, Self::KINDS, Kinds::OBJECT))
    }
}

#[inline]
pub fn content<'de, T: Content<'de>, D: Deserializer<'de>>(
    source: D,
    at: &At<'_>,
) -> Result<T, D::Error> {
    source.deserialize_any(Reader(at, PhantomData))
}

#[cold]
pub(super) fn wrong_type<E: de::Error>(at: &At<'_>, expected: Kinds, found: Kinds) -> E {
    at.fail(Violation::wrong_type(expected, found))
}

struct Reader<'a, T>(&'a At<'a>, PhantomData<T>);

impl<'de, T: Content<'de>> Reader<'_, T> {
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

impl<'de, T: Content<'de>> Visitor<'de> for Reader<'_, T> {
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
