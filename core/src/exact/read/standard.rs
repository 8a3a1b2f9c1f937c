//! Reads the standard library's types: scalars, options, boxes, arrays, maps and tuples.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::constant::Constants;
use super::fields::is_same;
use super::object::{keep, key};
use super::{Content, Exact, Seed, content};
use crate::Kinds;
use crate::exact::error::{At, Violation};
use crate::exact::number::Number;
use crate::exact::view::{Array, AsView, View};
use crate::types::{Map, Never};

impl<T: Exact> Exact for Box<T> {
    const CONSTANTS: Constants = T::CONSTANTS;
    const TAGS: Constants = T::TAGS;

    #[inline]
    fn view_of(value: &Self) -> View<'_> {
        T::view_of(value)
    }

    fn untyped(value: &serde_json::Value) -> usize {
        T::untyped(value)
    }

    fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
        T::read(source, at).map(Box::new)
    }
}

impl<T: Exact> Exact for Option<T> {
    #[inline]
    fn view_of(value: &Self) -> View<'_> {
        value.as_ref().map_or(View::Null, T::view_of)
    }

    #[inline]
    fn is_absent(value: &Self) -> bool {
        value.is_none()
    }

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

    #[inline]
    fn view_of(value: &Self) -> View<'_> {
        View::Array(value)
    }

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
    #[inline]
    fn view_of(value: &Self) -> View<'_> {
        View::Object(value)
    }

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
        impl<$($name: AsView),*> Array for ($($name,)*) {
            fn count(&self) -> usize {
                $length
            }

            fn element(&self, index: usize) -> View<'_> {
                [$(self.$index.view()),*][index]
            }
        }

        impl<$($name: Exact),*> Exact for ($($name,)*) {
            fn view_of(value: &Self) -> View<'_> {
                View::Array(value)
            }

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
    ($($type:ty: $kinds:ident, |$this:pat_param| $view:expr $(, $method:ident($($value:ident: $given:ty)?) => $take:expr)?;)*) => {$(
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
            fn view_of($this: &Self) -> View<'_> {
                $view
            }

            #[inline]
            fn read<'de, D: Deserializer<'de>>(source: D, at: &At<'_>) -> Result<Self, D::Error> {
                content(source, at)
            }
        }
    )*};
}
read_scalars! {
    (): NULL, |_| View::Null, null() => Some(());
    bool: BOOLEAN, |flag| View::Bool(*flag), boolean(flag: bool) => Some(flag);
    f64: NUMBER, |float| View::Number(Number::from(*float), None),
        number(number: Number) => Some(number.to_f64()).filter(|it| it.is_finite());
    String: STRING, |text| View::String(text), string(text: Cow<'de, str>) => Some(text.into_owned());
    Never: NONE, |never| match *never {};
}

crate::__exact_serde!(Never);

impl<'de> Content<'de> for Cow<'de, str> {
    const KINDS: Kinds = Kinds::STRING;

    #[inline]
    fn string(text: Self) -> Option<Self> {
        Some(text)
    }
}

/// Reads an enum of strings: one of `all`, or else its variant for `other` values.
#[inline]
pub fn string<'de, T: Exact + Clone, D: Deserializer<'de>>(
    source: D,
    at: &At<'_>,
    all: &[T],
    other: Option<fn(String) -> T>,
) -> Result<T, D::Error> {
    let text: Cow<'de, str> = content(source, at)?;
    match (all.iter().find(|it| matches!(it.view(), View::String(it) if is_same(it, &text))), other)
    {
        (Some(listed), _) => Ok(listed.clone()),
        (None, Some(other)) => Ok(other(text.into_owned())),
        (None, None) => Err(at.fail(not_among(&text, &mut all.iter().map(T::view_of)))),
    }
}

fn not_among(text: &str, allowed: &mut dyn Iterator<Item = View<'_>>) -> Violation {
    Violation::NotAllowed { found: text.into(), allowed: allowed.map(View::to_value).collect() }
}
