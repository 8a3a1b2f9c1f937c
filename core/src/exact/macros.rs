//! The macros that write the impls of generated types.
//!
//! They are macros so that a generated file shows only each type and its rules. `where` is followed
//! by the rules that the type does not carry, as a canonical schema. `in Open` and `in Lenient` mark
//! a type for what a server sends. `#[inline]` keeps a method, and the reader that it calls, from being
//! compiled for types that never use it.
//!
//! A large API has thousands of types, and each impl and body here is checked once for each of
//! them. So there are few, and what they call in `read` and `view` does the work.

/// `Serialize` and `Deserialize` for a type that is `Exact`.
///
/// ```text
/// __exact_serde!(Pet);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_serde {
    ($name:ident) => {
        impl $crate::Serialize for $name {
            fn serialize<__S: $crate::Serializer>(
                &self,
                serializer: __S,
            ) -> $crate::Result<__S::Ok, __S::Error> {
                $crate::serialize(self, serializer)
            }
        }

        impl<'de> $crate::Deserialize<'de> for $name {
            fn deserialize<__D: $crate::Deserializer<'de>>(
                source: __D,
            ) -> $crate::Result<Self, __D::Error> {
                $crate::deserialize(source)
            }
        }
    };
}

/// `Exact` and serde, given its view, and how to read it before its rules are checked.
///
/// ```text
/// __exact_read!(
///     Name,
///     |name| View::String(&name.0),
///     |source, at| String::read(source, at).map(Self),
///     [r#"{"minLength":1}"#]
/// );
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_read {
    (
        $name:ident, |$value:ident| $view:expr, |$source:ident, $at:ident| $read:expr,
        [$($rules:literal)? $(in $mode:ident)?] $($more:tt)*
    ) => {
        impl $crate::Exact for $name {
            $($more)*

            fn view_of($value: &Self) -> $crate::View<'_> {
                $view
            }

            fn read<'de, __D: $crate::Deserializer<'de>>(
                $source: __D,
                $at: &$crate::At<'_>,
            ) -> $crate::Result<Self, __D::Error> {
                $(let $at = &$crate::At::$mode($at);)?
                let read = $read;
                $(
                    static RULES: $crate::Rules = $crate::Rules::new($rules);
                    if let $crate::Some(error) = RULES.refusal::<Self, _>(&read, $at) {
                        return $crate::Err(error);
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
            pub fn validate(&self) -> $crate::Result<(), $crate::Error> {
                <Self as $crate::Exact>::validate(self)
            }
        }
    };
}

/// The impls of a struct. After `with` come the properties that have one value and no field, and
/// after `tagged` the values of fields by which a union tells it from its other variants. A field
/// that is `lenient` leaves a value that does not fit to the map after `..`.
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
    (@mode Lenient) => { const IS_LENIENT: bool = true; };
    (@mode Open) => {};
    (@value optional $slot:ident) => { $slot };
    (@value $presence:ident $slot:ident) => { $slot.value() };
    (
        $name:ident($($field:ident = $presence:ident($property:literal)),* $(,)? $(..$extra:ident)?)
        $(with($($constant:literal = $kind:ident($value:literal)),*))?
        $(tagged($($tag:literal = $tag_kind:ident($tag_value:literal)),*))?
        $(where $rules:literal)? $(in $mode:ident)?
    ) => {
        #[allow(deprecated, unused_parens, clippy::disallowed_names)]
        impl $crate::Struct for $name {
            $($crate::__exact_object!(@mode $mode);)?

            fn show<'a>(&'a self, to: $crate::Viewer<'a, '_>) {
                $crate::Viewer::visit(to, &[$(&self.$field,)* $(&self.$extra)?]);
            }

            fn build<'de, __A: $crate::MapAccess<'de>>(
                from: $crate::Reader<'_, __A>,
            ) -> $crate::Result<Self, __A::Error> {
                $(let mut $field = $crate::slot::$presence;)*
                // A `?` would cost the compiler more than the rest of a small struct.
                match $crate::Reader::fill(from, &mut [$(&mut $field),*]) {
                    $crate::Ok(($($extra)?)) => $crate::Ok(Self {
                        $($field: $crate::__exact_object!(@value $presence $field),)*
                        $($extra)?
                    }),
                    $crate::Err(error) => $crate::Err(error),
                }
            }
        }

        $crate::__exact_read!(
            $name,
            |value| $crate::View::Object(value),
            |source, at| $crate::content(source, at),
            [$($rules)? $(in $mode)?]
            const FIELDS: $crate::Fields = &[$($crate::field::$presence($property)),*];
            $(const CONSTANTS: $crate::Constants =
                &[$(($constant, $crate::Constant::$kind($value))),*];)?
            $(const TAGS: $crate::Constants =
                &[$(($tag, $crate::Constant::$tag_kind($tag_value))),*];)?
        );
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
    (@by) => { $crate::By::Nothing };
    (@by $($by:tt)+) => { $crate::By::$($by)+ };
    (@status [$($variant:ident [$($first:literal $(, $rest:literal)*)?])*] Status) => {
        #[inline]
        fn status_of(value: &Self) -> $crate::Option<u16> {
            $crate::status_for(match value { $(Self::$variant(_) => ::core::concat!($($first)?),)* })
        }
    };
    (@status $($other:tt)*) => {};
    (
        $name:ident($($variant:ident $(= [$($pick:literal),*])?),*)
        $(by $by:ident $(($property:literal))?)? $(where $rules:literal)? $(in $mode:ident)?
    ) => {
        $crate::__exact_read!(
            $name,
            |value| match value { $(Self::$variant(inner) => $crate::Exact::view_of(inner),)* },
            |source, at| $crate::choose(
                source,
                at,
                $crate::__exact_union!(@by $($by $(($property))?)?),
                &[$(&[$($($pick),*)?]),*],
            ),
            [$($rules)? $(in $mode)?]
            const VARIANTS: $crate::Variants<Self> = &[$(&(Self::$variant as fn(_) -> Self)),*];
            $crate::__exact_union!(@status [$($variant [$($($pick),*)?])*] $($by)?);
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
                Self::$variant(::core::convert::Into::into(value))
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
            type Error = $crate::Error;

            #[inline]
            fn try_from(value: $source) -> $crate::Result<Self, $crate::Error> {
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
                ::core::fmt::Formatter::pad(f, Self::as_str(self))
            }
        }

        impl ::core::str::FromStr for $name {
            type Err = $crate::Error;

            #[inline]
            fn from_str(text: &str) -> $crate::Result<Self, $crate::Error> {
                $crate::parse_text(text)
            }
        }

        impl ::core::convert::TryFrom<&str> for $name {
            type Error = $crate::Error;

            #[inline]
            fn try_from(text: &str) -> $crate::Result<Self, $crate::Error> {
                $crate::parse_text(text)
            }
        }

        impl ::core::cmp::PartialEq<&str> for $name {
            #[inline]
            fn eq(&self, other: &&str) -> bool {
                <str as ::core::cmp::PartialEq>::eq(Self::as_str(self), other)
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
    (@other) => { $crate::None };
    (@other $other:ident) => { $crate::Some(Self::$other) };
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

        $crate::__exact_read!(
            $name,
            |value| $crate::View::String(Self::as_str(value)),
            |source, at| $crate::string(source, at, Self::ALL, $crate::__exact_strings!(@other $($other)?)),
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
            type Error = $crate::Error;

            #[inline]
            fn try_from(value: $inner) -> $crate::Result<Self, $crate::Error> {
                let value = Self(value);
                $crate::Exact::validate(&value).map(|()| value)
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
            type Error = $crate::Error;

            #[inline]
            fn try_from(value: i64) -> $crate::Result<Self, $crate::Error> {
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
            type Err = $crate::Error;

            #[inline]
            fn from_str(text: &str) -> $crate::Result<Self, $crate::Error> {
                $crate::parse_number(text)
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
            fn partial_cmp(&self, other: &$primitive) -> $crate::Option<::core::cmp::Ordering> {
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

        $crate::__exact_read!(
            $name,
            |value| <$inner as $crate::Exact>::view_of(&value.0),
            |source, at| <$inner as $crate::Exact>::read(source, at).map(Self),
            [$($rules)? $(in $mode)?]
            #[inline]
            fn untyped(value: &$crate::exact::Value) -> usize {
                <$inner as $crate::Exact>::untyped(value)
            }
            #[inline]
            fn status_of(value: &Self) -> $crate::Option<u16> {
                <$inner as $crate::Exact>::status_of(&value.0)
            }
        );
        $crate::__exact_validate!($name);
        $crate::__exact_newtype!(@from $name($inner) $($rules)?);
        $($crate::__exact_newtype!(@as $name $scalar);)?
    };
}
