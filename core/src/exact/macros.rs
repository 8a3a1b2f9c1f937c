//! The macros that write the impls of generated types.
//!
//! They are macros so that a generated file shows only each type and its rules. `where` is followed
//! by the rules that the type does not carry, as a canonical schema. `in Open` and `in Lenient` mark
//! a type for what a server sends. `#[inline]` keeps a method, and the reader that it calls, from being
//! compiled for types that never use it.

/// `Serialize` and `Deserialize` for a type that is `Exact`.
///
/// ```text
/// __exact_serde!(Pet);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_serde {
    ($name:ident) => {
        impl $crate::exact::__support::serde::Serialize for $name {
            fn serialize<__S: $crate::exact::__support::serde::Serializer>(
                &self,
                serializer: __S,
            ) -> ::core::result::Result<__S::Ok, __S::Error> {
                let view = $crate::exact::__support::AsView::view(self);
                $crate::exact::__support::serde::Serialize::serialize(&view, serializer)
            }
        }

        impl<'de> $crate::exact::__support::serde::Deserialize<'de> for $name {
            fn deserialize<__D: $crate::exact::__support::serde::Deserializer<'de>>(
                source: __D,
            ) -> ::core::result::Result<Self, __D::Error> {
                let top = $crate::exact::__support::At::Top(::core::option::Option::None);
                <Self as $crate::exact::Exact>::read(source, &top)
            }
        }
    };
}

/// `Exact` and serde, given how to read the type before its rules are checked.
///
/// ```text
/// __exact_read!(Name, |source, at| String::read(source, at).map(Self), [r#"{"minLength":1}"#]);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_read {
    ($name:ident, |$source:ident, $at:ident| $read:expr, [$($rules:literal)? $(in $mode:ident)?] $($more:item)*) => {
        impl $crate::exact::Exact for $name {
            $($more)*

            fn read<'de, __D: $crate::exact::__support::serde::Deserializer<'de>>(
                $source: __D,
                $at: &$crate::exact::__support::At<'_>,
            ) -> ::core::result::Result<Self, __D::Error> {
                $(let $at = &$crate::exact::__support::At::$mode($at);)?
                let read: ::core::result::Result<Self, __D::Error> = $read;
                $(
                    static RULES: $crate::exact::__support::Rules =
                        $crate::exact::__support::Rules::new($rules);
                    if let ::core::result::Result::Ok(value) = &read {
                        RULES.enforce::<__D::Error>($crate::exact::__support::AsView::view(value), $at)?;
                    }
                )?
                read
            }
        }

        $crate::__exact_serde!($name);
    };
}

/// The method `validate`, which needs no trait in scope.
///
/// ```text
/// __exact_validate!(Pet);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_validate {
    ($name:ident) => {
        impl $name {
            /// Checks a value that was built or changed in code against every rule of its schema.
            ///
            /// # Errors
            ///
            /// The first rule that it breaks.
            #[inline]
            pub fn validate(&self) -> ::core::result::Result<(), $crate::exact::Error> {
                $crate::exact::Exact::validate(self)
            }
        }
    };
}

/// The impls of a struct. After `with` come the properties that have one value and no field, and
/// after `tagged` the values of fields by which a union tells it from its other variants. A field that is
/// `lenient("name", extra)` leaves a value that does not fit to that map.
///
/// ```text
/// exact::object!(
///     Pet(name = required("name"), born_in = optional("bornIn"), ..extra)
///     with("kind" = String("pet"))
///     where r#"{"maxProperties":8}"#
/// );
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_object {
    (@other $object:ident $at:ident $key:ident $known:tt) => {
        $crate::exact::__support::unknown::<__A::Error>($at, &$key, &$known)
    };
    (@other $object:ident $at:ident $key:ident $known:tt $extra:ident) => {
        $crate::exact::__support::keep(&mut $extra, &mut $object, $at, &$key)
    };
    (@mode Lenient) => { const IS_LENIENT: bool = true; };
    (@mode Open) => {};
    (@field optional $read:ident $at:ident $property:literal) => { $read };
    (@field lenient $read:ident $at:ident $property:literal) => { $read };
    (@field required $read:ident $at:ident $property:literal) => {
        match $read {
            Some(value) => value,
            None => return $crate::exact::__support::missing($at, $property),
        }
    };
    (
        $name:ident($($field:ident = $presence:ident($property:literal $(, $unfit:ident)?)),* $(,)? $(..$extra:ident)?)
        $(with($($constant:literal = $kind:ident($value:literal)),*))?
        $(tagged($($tag:literal = $tag_kind:ident($tag_value:literal)),*))?
        $(where $rules:literal)? $(in $mode:ident)?
    ) => {
        #[allow(deprecated, clippy::disallowed_names)]
        const _: () = {
            use $crate::exact::__support as support;

            const CONSTANTS: support::Constants = &[$($(($constant, support::Constant::$kind($value))),*)?];

            impl support::AsView for $name {
                fn view(&self) -> support::View<'_> {
                    support::View::Object(self)
                }
            }

            impl support::Object for $name {
                fn each<'a>(&'a self, visit: &mut dyn ::core::ops::FnMut(&'a str, &'a dyn support::AsView)) {
                    support::Constant::show(CONSTANTS, visit);
                    $(support::show::$presence($property, &self.$field, visit);)*
                    $(support::Object::each(&self.$extra, visit);)?
                }
            }

            impl<'de> support::Content<'de> for $name {
                const KINDS: support::Kinds = support::Kinds::OBJECT;
                $($crate::__exact_object!(@mode $mode);)?

                fn object<__A: support::serde::de::MapAccess<'de>>(
                    mut object: __A,
                    at: &support::At<'_>,
                ) -> ::core::result::Result<Self, __A::Error> {
                    use ::core::option::Option::{None, Some};
                    $(let mut $field = None;)*
                    $(let mut $extra = $crate::exact::Map::new();)?
                    #[allow(unused)]
                    let mut seen = 0_u64;
                    while let Some(key) = support::key(&mut object, at)? {
                        // One `?` for all arms: each costs the compiler more than the rest of its arm.
                        match &*key {
                            $($property => support::store::$presence(&mut $field, &mut object, at, $property $(, &mut $unfit)?),)*
                            $($($constant => support::Constant::read(CONSTANTS, &mut seen, &mut object, at, $constant),)*)?
                            _ => $crate::__exact_object!(
                                @other object at key [$($($constant,)*)? $($property),*] $($extra)?
                            ),
                        }?;
                    }
                    if let Some((name, _)) = CONSTANTS.get(seen.trailing_ones() as usize) {
                        return support::missing(at, name);
                    }
                    ::core::result::Result::Ok(Self {
                        $($field: $crate::__exact_object!(@field $presence $field at $property),)*
                        $($extra)?
                    })
                }
            }

            $crate::__exact_read!(
                $name,
                |source, at| support::content(source, at),
                [$($rules)? $(in $mode)?]
                const CONSTANTS: support::Constants = &[
                    $($(($constant, support::Constant::$kind($value)),)*)?
                    $($(($tag, support::Constant::$tag_kind($tag_value)),)*)?
                ];
                #[inline]
                fn untyped(value: &$crate::exact::Value) -> usize {
                    support::unlisted(value, &[$($($constant,)*)? $($property),*])
                }
            );
        };

        $crate::__exact_validate!($name);
    };
}

/// The impls of an enum with a variant for each branch. After `by` comes what picks a variant that
/// lists its values: a property, or the `Status` of the reply.
///
/// ```text
/// exact::union!(Owner(Id, Person) in Open);
/// exact::union!(Pet(Cat = ["cat"], Dog = ["dog"]) by Property("kind"));
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_union {
    (@by) => { $crate::exact::__support::By::Nothing };
    (@by $($by:tt)+) => { $crate::exact::__support::By::$($by)+ };
    (@status $name:ident [$($variant:ident $picks:tt)*] Status) => {
        #[inline]
        fn status_of(value: &Self) -> ::core::option::Option<u16> {
            $crate::exact::__support::status_for(match value { $($name::$variant(_) => &$picks,)* })
        }
    };
    (@status $($other:tt)*) => {};
    (
        $name:ident($($variant:ident $(= [$($pick:literal),*])?),*)
        $(by $by:ident $(($property:literal))?)? $(where $rules:literal)? $(in $mode:ident)?
    ) => {
        impl $crate::exact::__support::AsView for $name {
            fn view(&self) -> $crate::exact::__support::View<'_> {
                match self {
                    $($name::$variant(value) => $crate::exact::__support::AsView::view(value),)*
                }
            }
        }

        $crate::__exact_read!(
            $name,
            |source, at| $crate::exact::__support::choose::<Self, _>(
                source,
                at,
                ($crate::__exact_union!(@by $($by $(($property))?)?), &[$(&[$($($pick),*)?]),*]),
                &[$(&($name::$variant as fn(_) -> Self)),*],
            ),
            [$($rules)? $(in $mode)?]
            $crate::__exact_union!(@status $name [$($variant [$($($pick),*)?])*] $($by)?);
            #[inline]
            fn untyped(value: &$crate::exact::Value) -> usize {
                $crate::exact::__support::fewest::<Self>(value, &[$(&($name::$variant as fn(_) -> Self)),*])
            }
        );
        $crate::__exact_validate!($name);
    };
}

/// `From` for the variants of a union.
///
/// ```text
/// exact::from!(Owner(Id(String), Person(Person)), str as Id);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_from {
    ($name:ident $variants:tt, str as $text:ident) => {
        $crate::__exact_from!($name $variants);
        $crate::__exact_from!($name($text(&str)));
    };
    ($name:ident($($variant:ident($source:ty)),*)) => {$(
        impl ::core::convert::From<$source> for $name {
            #[inline]
            fn from(value: $source) -> Self {
                $name::$variant(value.into())
            }
        }
    )*};
}

/// `Default` for a union: this variant, with the default of its type.
///
/// ```text
/// exact::default!(Owner(Other));
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_default {
    ($name:ident($variant:ident)) => {
        impl ::core::default::Default for $name {
            #[inline]
            fn default() -> Self {
                $name::$variant(::core::default::Default::default())
            }
        }
    };
}

/// `TryFrom` for the request form of a type, from its result form.
///
/// ```text
/// exact::try_from!(Pet(types::Pet));
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_try_from {
    ($name:ident($source:ty)) => {
        impl ::core::convert::TryFrom<$source> for $name {
            type Error = $crate::exact::Error;

            #[inline]
            fn try_from(value: $source) -> ::core::result::Result<Self, $crate::exact::Error> {
                $crate::exact::convert(&value)
            }
        }
    };
}

/// The impls of a struct around a result, which only keeps it apart from other results of its type.
///
/// ```text
/// exact::wrapper!(ScreenOutput(tool::Output));
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_wrapper {
    ($name:ident($inner:ty)) => {
        $crate::__exact_newtype!($name($inner) in Open);

        impl ::core::ops::DerefMut for $name {
            #[inline]
            fn deref_mut(&mut self) -> &mut $inner {
                &mut self.0
            }
        }
    };
}

/// The conversions of a type that is text, given its `as_str`.
///
/// ```text
/// __exact_text!(Name);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_text {
    ($name:ident) => {
        impl ::core::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl ::core::str::FromStr for $name {
            type Err = $crate::exact::Error;

            #[inline]
            fn from_str(text: &str) -> ::core::result::Result<Self, $crate::exact::Error> {
                $crate::exact::from_value(&text.into())
            }
        }

        impl ::core::convert::TryFrom<&str> for $name {
            type Error = $crate::exact::Error;

            #[inline]
            fn try_from(text: &str) -> ::core::result::Result<Self, $crate::exact::Error> {
                text.parse()
            }
        }

        impl ::core::cmp::PartialEq<&str> for $name {
            #[inline]
            fn eq(&self, other: &&str) -> bool {
                self.as_str() == *other
            }
        }
    };
}

/// The impls of an enum of strings. After `..` comes the variant for unlisted values.
///
/// ```text
/// exact::strings!(Size(Small = "small", Large = "large", ..Other));
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_strings {
    (@unlisted $name:ident $text:ident) => { ::core::option::Option::None };
    (@unlisted $name:ident $text:ident $other:ident) => {
        ::core::option::Option::Some($name::$other($text.into()))
    };
    (@as_str $life:lifetime $self:ident $arms:tt $($const:ident)?) => {
        /// The value as the schema writes it.
        pub $($const)? fn as_str(&$self) -> &$life str {
            match $self $arms
        }
    };
    (@text $name:ident [$($variant:ident = $text:literal),*]) => {
        $crate::__exact_strings!(@as_str 'static self { $($name::$variant => $text,)* } const);
    };
    (@text $name:ident [$($variant:ident = $text:literal),*] $other:ident) => {
        $crate::__exact_strings!(@as_str '_ self { $($name::$variant => $text,)* $name::$other(text) => text });
    };
    ($name:ident($($variant:ident = $text:literal),* $(, ..$other:ident)?) $(where $rules:literal)?) => {
        impl $name {
            /// Each value that the schema lists, in its order.
            pub const ALL: &'static [Self] = &[$($name::$variant),*];

            $crate::__exact_strings!(@text $name [$($variant = $text),*] $($other)?);
        }

        impl $crate::exact::__support::AsView for $name {
            fn view(&self) -> $crate::exact::__support::View<'_> {
                $crate::exact::__support::View::String(self.as_str())
            }
        }

        $crate::__exact_read!(
            $name,
            |source, at| $crate::exact::__support::string(source, at, &[$($text),*], |text| match text {
                $($text => ::core::option::Option::Some($name::$variant),)*
                _ => $crate::__exact_strings!(@unlisted $name text $($other)?),
            }),
            [$($rules)?]
        );
        $crate::__exact_text!($name);
    };
}

/// The impls of a struct around one value. After `as` comes `text` for a string, or the primitive
/// that a number is compared with.
///
/// ```text
/// exact::newtype!(Name(String) as text where r#"{"minLength":1}"#);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_newtype {
    (@from $name:ident($inner:ty)) => {
        impl ::core::convert::From<$inner> for $name {
            #[inline]
            fn from(value: $inner) -> Self {
                Self(value)
            }
        }
    };
    (@from $name:ident($inner:ty) $rules:literal) => {
        impl ::core::convert::TryFrom<$inner> for $name {
            type Error = $crate::exact::Error;

            #[inline]
            fn try_from(value: $inner) -> ::core::result::Result<Self, $crate::exact::Error> {
                let value = Self(value);
                $crate::exact::Exact::validate(&value).map(|()| value)
            }
        }
    };
    (@as $name:ident text) => {
        impl $name {
            /// The text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        $crate::__exact_text!($name);
    };
    (@as $name:ident integer) => {
        impl ::core::convert::TryFrom<i64> for $name {
            type Error = $crate::exact::Error;

            #[inline]
            fn try_from(value: i64) -> ::core::result::Result<Self, $crate::exact::Error> {
                $crate::exact::from_value(&value.into())
            }
        }

        $crate::__exact_newtype!(@as $name i64);
    };
    (@as $name:ident $primitive:ident) => {
        impl ::core::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Display::fmt(&self.0, f)
            }
        }

        impl ::core::str::FromStr for $name {
            type Err = $crate::exact::Error;

            #[inline]
            fn from_str(text: &str) -> ::core::result::Result<Self, $crate::exact::Error> {
                $crate::exact::__support::parse_number(text)
            }
        }

        impl ::core::cmp::PartialEq<$primitive> for $name {
            #[inline]
            fn eq(&self, other: &$primitive) -> bool {
                self.0 == *other
            }
        }

        impl ::core::cmp::PartialOrd<$primitive> for $name {
            #[inline]
            fn partial_cmp(&self, other: &$primitive) -> ::core::option::Option<::core::cmp::Ordering> {
                self.0.partial_cmp(other)
            }
        }
    };
    ($name:ident($inner:ty) $(as $scalar:ident)? $(where $rules:literal)? $(in $mode:ident)?) => {
        impl $name {
            /// The value inside.
            #[inline]
            pub fn into_inner(self) -> $inner {
                self.0
            }
        }

        impl ::core::ops::Deref for $name {
            type Target = $inner;

            #[inline]
            fn deref(&self) -> &$inner {
                &self.0
            }
        }

        impl $crate::exact::__support::AsView for $name {
            fn view(&self) -> $crate::exact::__support::View<'_> {
                $crate::exact::__support::AsView::view(&self.0)
            }
        }

        $crate::__exact_read!(
            $name,
            |source, at| <$inner as $crate::exact::Exact>::read(source, at).map(Self),
            [$($rules)? $(in $mode)?]
            #[inline]
            fn untyped(value: &$crate::exact::Value) -> usize {
                <$inner as $crate::exact::Exact>::untyped(value)
            }
            #[inline]
            fn status_of(value: &Self) -> ::core::option::Option<u16> {
                <$inner as $crate::exact::Exact>::status_of(&value.0)
            }
        );
        $crate::__exact_validate!($name);
        $crate::__exact_newtype!(@from $name($inner) $($rules)?);
        $($crate::__exact_newtype!(@as $name $scalar);)?
    };
}
