//! Constructors that take each required value by its name, and setters for the optional ones.

use std::marker::PhantomData;

/// A list of the names that a builder was given, `(Last, (Earlier, ()))`, which holds `Name`.
#[diagnostic::on_unimplemented(
    message = "the required `{Name}` is missing",
    label = "call the setter of that name before this"
)]
pub trait Has<Name, Position> {}

/// The position of the first name of a list.
pub struct Here;
/// The position after another.
pub struct After<Position>(PhantomData<Position>);

impl<Name, Rest> Has<Name, Here> for (Name, Rest) {}
impl<Name, Other, Rest: Has<Name, Position>, Position> Has<Name, After<Position>>
    for (Other, Rest)
{
}

/// A `T` inside any number of `Option` and `Box`.
pub trait Holds<T, Position> {
    fn holding(value: T) -> Self;
}

impl<T> Holds<T, Here> for T {
    #[inline]
    fn holding(value: T) -> Self {
        value
    }
}

impl<T, Inner: Holds<T, Position>, Position> Holds<T, After<Position>> for Option<Inner> {
    #[inline]
    fn holding(value: T) -> Self {
        Some(Inner::holding(value))
    }
}

impl<T, Inner: Holds<T, Position>, Position> Holds<T, After<Position>> for Box<Inner> {
    #[inline]
    fn holding(value: T) -> Self {
        Box::new(Inner::holding(value))
    }
}

/// What a builder keeps of each kind of parameter.
#[allow(non_camel_case_types)]
pub mod kept {
    pub type value<T> = T;
    pub type into<T> = T;
    pub type all<T> = Vec<T>;
    pub type each<T> = Vec<T>;
}

/// Turns each kind of parameter into the value of a field.
pub mod take {
    use super::Holds;

    #[inline]
    pub fn value<T, F: Holds<T, P>, P>(value: T) -> F {
        F::holding(value)
    }

    #[inline]
    pub fn into<T, F: Holds<T, P>, P>(value: impl Into<T>) -> F {
        F::holding(value.into())
    }

    #[inline]
    pub fn all<T, F: Holds<Vec<T>, P>, P>(values: impl IntoIterator<Item = T>) -> F {
        F::holding(Vec::from_iter(values))
    }

    #[inline]
    pub fn each<T, F: Holds<Vec<T>, P>, P>(values: impl IntoIterator<Item: Into<T>>) -> F {
        all(values.into_iter().map(Into::<T>::into))
    }
}

/// A required field, from what a builder kept.
#[inline]
pub fn needed<T, F: Holds<T, P>, P>(kept: Option<T>) -> F {
    F::holding(kept.expect("the builder's type has it"))
}

/// An optional field, from what a builder kept.
#[inline]
pub fn given<T, F: Holds<T, P> + Default, P>(kept: Option<T>) -> F {
    kept.map_or_else(F::default, F::holding)
}

/// The constructor and the setters of a struct. After `with` come its required fields: `new` takes
/// one, and a builder takes several. A parameter is a `value` of the type, or what turns `into` it,
/// or an iterator of `all` such values or of what `each` turns into one. `as` renames a setter,
/// and `#[deprecated]` before an optional field marks it.
///
/// ```text
/// exact::build!(
///     Pet(age = value(i64), new as with_new = value(bool), ..extra)
///     with(name = into(String), tags = each(String)) as PetBuilder
/// );
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __exact_build {
    (@parameter value $ty:ty) => { $ty };
    (@parameter into $ty:ty) => { impl ::core::convert::Into<$ty> };
    (@parameter all $ty:ty) => { impl ::core::iter::IntoIterator<Item = $ty> };
    (@parameter each $ty:ty) => { impl ::core::iter::IntoIterator<Item = impl ::core::convert::Into<$ty>> };
    (@optional [$setter:ident $($same:ident)?] [$($mark:ident)?] $field:ident $kind:ident $ty:ty) => {
        #[doc = ::core::concat!("Sets `", ::core::stringify!($field), "`.")]
        $(#[$mark])?
        #[inline]
        #[must_use]
        pub fn $setter(mut self, value: $crate::__exact_build!(@parameter $kind $ty)) -> Self {
            self.$field = $crate::take::$kind::<$ty, _, _>(value);
            self
        }
    };
    (@required $builder:ident $given:ident [$setter:ident $($same:ident)?] $field:ident $kind:ident $ty:ty) => {
        #[doc = ::core::concat!("Gives `", ::core::stringify!($field), "`, which is required.")]
        pub fn $setter(
            mut self,
            value: $crate::__exact_build!(@parameter $kind $ty),
        ) -> $builder<(__name::$field, $given)> {
            self.$field = $crate::take::$kind::<$ty, _, _>(value);
            self.__given()
        }
    };
    (
        $name:ident($($(#[$mark:ident])? $field:ident $(as $setter:ident)? = $kind:ident($ty:ty)),* $(,)? $(..$extra:ident)?)
        $(with($only:ident = $only_kind:ident($only_ty:ty)))?
    ) => {
        #[allow(clippy::disallowed_names, clippy::should_implement_trait, clippy::wrong_self_convention)]
        #[allow(deprecated, clippy::self_named_constructors)]
        impl $name {
            /// A value with nothing optional set.
            #[inline]
            pub fn new($($only: $crate::__exact_build!(@parameter $only_kind $only_ty))?) -> Self {
                Self {
                    $($only: $crate::take::$only_kind::<$only_ty, _, _>($only),)?
                    $($field: ::core::default::Default::default(),)*
                    $($extra: ::core::default::Default::default(),)?
                }
            }

            $($crate::__exact_build!(@optional [$($setter)? $field] [$($mark)?] $field $kind $ty);)*
        }
    };
    (
        $name:ident($($(#[$mark:ident])? $field:ident $(as $setter:ident)? = $kind:ident($ty:ty)),* $(,)? $(..$extra:ident)?)
        with($($needed:ident $(as $giver:ident)? = $needed_kind:ident($needed_ty:ty)),*) as $builder:ident
    ) => {
        #[doc = ::core::concat!("Builds [`", ::core::stringify!($name), "`].")]
        /// `build` compiles once each required value is given.
        #[must_use]
        pub struct $builder<__Given = ()> {
            $($needed: $crate::Option<$crate::kept::$needed_kind<$needed_ty>>,)*
            $($field: $crate::Option<$crate::kept::$kind<$ty>>,)*
            __given: $crate::PhantomData<__Given>,
        }

        #[allow(deprecated, non_camel_case_types, clippy::builtin_type_shadow, clippy::self_named_constructors)]
        #[allow(clippy::disallowed_names, clippy::should_implement_trait, clippy::wrong_self_convention)]
        const _: () = {
            #[allow(missing_docs)]
            pub mod __name {
                $(pub enum $needed {})*
            }

            impl $name {
                #[doc = ::core::concat!(
                    "A builder, which requires", $(" `", ::core::stringify!($needed), "`,",)* " each once."
                )]
                #[inline]
                pub fn builder() -> $builder {
                    $builder {
                        $($needed: $crate::None,)*
                        $($field: $crate::None,)*
                        __given: $crate::PhantomData,
                    }
                }

                $($crate::__exact_build!(@optional [$($setter)? $field] [$($mark)?] $field $kind $ty);)*
            }

            impl<__Given> $builder<__Given> {
                $($crate::__exact_build!(
                    @required $builder __Given [$($giver)? $needed] $needed $needed_kind $needed_ty
                );)*
                $($crate::__exact_build!(@optional [$($setter)? $field] [$($mark)?] $field $kind $ty);)*

                /// The value.
                pub fn build<$($needed),*>(self) -> $name
                where
                    $(__Given: $crate::Has<__name::$needed, $needed>,)*
                {
                    $name {
                        $($needed: $crate::needed(self.$needed),)*
                        $($field: $crate::given(self.$field),)*
                        $($extra: ::core::default::Default::default(),)?
                    }
                }

                fn __given<__More>(self) -> $builder<__More> {
                    $builder {
                        $($needed: self.$needed,)*
                        $($field: self.$field,)*
                        __given: $crate::PhantomData,
                    }
                }
            }
        };
    };
}
