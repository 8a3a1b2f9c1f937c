//! Reads the standard library's types: scalars, options, boxes, arrays, maps and tuples.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::constant::Constants;
use super::object::{keep, key};
use super::{Content, Exact, Seed, content};
use crate::Kinds;
use crate::exact::error::{At, Violation};
use crate::exact::number::Number;
use crate::exact::view::{Array, AsView, View};
use crate::types::{Map, Never};

impl<T: Exact> Exact for Box<T> {
    const CONSTANTS: Constants = T::CONSTANTS;

    fn untyped(value: &serde_json::Value) -> usize {
        T::untyped(value)
    }

    fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
        T::read(source, at).map(Box::new)
    }
}

impl<T: Exact> Exact for Option<T> {
    fn status_of(value: &Self) -> Option<u16> {
        T::status_of(value.as_ref()?)
    }

    #[inline]
    fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
        source.deserialize_option(Nullable(at, PhantomData))
    }
}

struct Nullable<'a, T>(&'a At<'a>, PhantomData<T>);

impl<'de, T: Exact> Visitor<'de> for Nullable<'_, T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a value or null")
    }

    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_some<D: Deserializer<'de>>(self, source: D) -> Result<Self::Value, D::Error> {
        T::read(source, self.0).map(Some)
    }
}

#[inline]
fn element<'de, T: Exact, A: SeqAccess<'de>>(
    array: &mut A,
    at: &At<'_>,
    index: usize,
) -> Result<Option<T>, A::Error> {
    array.next_element_seed(Seed(&At::Element(at, index), PhantomData))
}

impl<T: Exact> Exact for Vec<T> {
    const REFUSES_NULL: bool = true;

    fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
        content(source, at)
    }
}

impl<'de, T: Exact> Content<'de> for Vec<T> {
    const KINDS: Kinds = Kinds::ARRAY;

    fn array<A: SeqAccess<'de>>(mut array: A, at: &At<'_>) -> Result<Self, A::Error> {
        let mut elements = Vec::new();
        while array.next_element_seed(Append(&mut elements, at))?.is_some() {}
        Ok(elements)
    }
}

/// Reads an element straight into its vector. Handing a large struct back would copy it twice more.
struct Append<'a, T>(&'a mut Vec<T>, &'a At<'a>);

impl<'de, T: Exact> DeserializeSeed<'de> for Append<'_, T> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        let Self(elements, at) = self;
        T::read(source, &At::Element(at, elements.len())).map(|element| elements.push(element))
    }
}

impl<T: Exact> Exact for Map<T> {
    fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
        content(source, at)
    }
}

impl<'de, T: Exact> Content<'de> for Map<T> {
    const KINDS: Kinds = Kinds::OBJECT;

    fn object<A: MapAccess<'de>>(mut object: A, at: &At<'_>) -> Result<Self, A::Error> {
        let mut entries = Map::new();
        while let Some(name) = key(&mut object, at)? {
            keep(&mut entries, &mut object, at, &name)?;
        }
        Ok(entries)
    }
}

fn wrong_length(keyword: &'static str, length: usize) -> Violation {
    Violation::rule(keyword, format!("must have exactly {length} items"))
}

macro_rules! tuples {
    ($($length:literal: ($($index:tt $name:ident),*);)*) => {$(
        impl<$($name: AsView),*> AsView for ($($name,)*) {
            fn view(&self) -> View<'_> {
                View::Array(self)
            }
        }

        impl<$($name: AsView),*> Array for ($($name,)*) {
            fn count(&self) -> usize {
                $length
            }

            fn element(&self, index: usize) -> View<'_> {
                [$(self.$index.view()),*][index]
            }
        }

        impl<$($name: Exact),*> Exact for ($($name,)*) {
            fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
                content(source, at)
            }
        }

        impl<'de, $($name: Exact),*> Content<'de> for ($($name,)*) {
            const KINDS: Kinds = Kinds::ARRAY;

            fn array<A: SeqAccess<'de>>(mut array: A, at: &At<'_>) -> Result<Self, A::Error> {
                let too_short = || at.fail::<A::Error>(wrong_length("minItems", $length));
                let tuple = ($(element(&mut array, at, $index)?.ok_or_else(too_short)?,)*);
                match array.next_element()? {
                    Some(IgnoredAny) => Err(at.fail(wrong_length("maxItems", $length))),
                    None => Ok(tuple),
                }
            }
        }
    )*};
}
tuples! {
    2: (0 T0, 1 T1);
    3: (0 T0, 1 T1, 2 T2);
    4: (0 T0, 1 T1, 2 T2, 3 T3);
    5: (0 T0, 1 T1, 2 T2, 3 T3, 4 T4);
    6: (0 T0, 1 T1, 2 T2, 3 T3, 4 T4, 5 T5);
}

macro_rules! read_scalars {
    ($($type:ty: $kinds:ident $(, $method:ident($($value:ident: $given:ty)?) => $take:expr)?;)*) => {$(
        impl<'de> Content<'de> for $type {
            const KINDS: Kinds = Kinds::$kinds;

            $(
                #[inline]
                fn $method($($value: $given)?) -> Option<Self> {
                    $take
                }
            )?
        }

        impl Exact for $type {
            const REFUSES_NULL: bool = !matches!(Kinds::$kinds, Kinds::NULL);

            #[inline]
            fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
                content(source, at)
            }
        }
    )*};
}
read_scalars! {
    (): NULL, null() => Some(());
    bool: BOOLEAN, boolean(flag: bool) => Some(flag);
    f64: NUMBER, number(number: Number) => Some(number.to_f64()).filter(|it| it.is_finite());
    String: STRING, string(text: Cow<'de, str>) => Some(text.into_owned());
    Never: NONE;
}

crate::__exact_serde!(Never);

impl<'de> Content<'de> for Cow<'de, str> {
    const KINDS: Kinds = Kinds::STRING;

    #[inline]
    fn string(text: Self) -> Option<Self> {
        Some(text)
    }
}

/// Reads one of the `allowed` strings.
#[inline]
pub fn string<'de, T, D: Deserializer<'de>>(
    source: D,
    at: &At<'_>,
    allowed: &[&str],
    take: fn(&str) -> Option<T>,
) -> Result<T, D::Error> {
    let text: Cow<'de, str> = content(source, at)?;
    take(&text).ok_or_else(|| at.fail(not_among(&text, allowed)))
}

fn not_among(text: &str, allowed: &[&str]) -> Violation {
    Violation::NotAllowed {
        found: text.into(),
        allowed: allowed.iter().map(|&text| text.into()).collect(),
    }
}
