//! The keywords of a canonical schema, in families by the type of their values.

use crate::Kinds;

/// Declares the keywords whose values have one type: `family! { List { AllOf = "allOf" } }`.
macro_rules! family {
    ($($(#[$doc:meta])* $family:ident { $($variant:ident = $name:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $family {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl $family {
            /// Each of them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The one that a schema writes so.
            pub fn called(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|keyword| keyword.name() == name)
            }

            /// As a schema writes it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    )*};
}

family! {
    /// The keywords that hold one schema.
    One {
        Not = "not", If = "if", Then = "then", Else = "else",
        Items = "items", Contains = "contains", UnevaluatedItems = "unevaluatedItems",
        AdditionalProperties = "additionalProperties", PropertyNames = "propertyNames",
        UnevaluatedProperties = "unevaluatedProperties",
    }
    /// The keywords that hold a list of schemas.
    List { AllOf = "allOf", AnyOf = "anyOf", OneOf = "oneOf", PrefixItems = "prefixItems" }
    /// The keywords that hold schemas by name.
    Named {
        Properties = "properties", PatternProperties = "patternProperties",
        DependentSchemas = "dependentSchemas",
    }
    /// The keywords that bound a number.
    Bound {
        Minimum = "minimum", Maximum = "maximum",
        ExclusiveMinimum = "exclusiveMinimum", ExclusiveMaximum = "exclusiveMaximum",
    }
    /// The keywords that bound how many parts a value has.
    Count {
        MinLength = "minLength", MaxLength = "maxLength", MinItems = "minItems", MaxItems = "maxItems",
        MinProperties = "minProperties", MaxProperties = "maxProperties",
        MinContains = "minContains", MaxContains = "maxContains",
    }
    /// The keywords that say something about a value, and never refuse one.
    Note {
        Title = "title", Description = "description", Format = "format", Default = "default",
        Deprecated = "deprecated", ReadOnly = "readOnly", WriteOnly = "writeOnly",
        PickedBy = "x-picked-by", File = "x-file",
    }
}

impl Bound {
    /// Whether it bounds from below.
    pub fn is_lower(self) -> bool {
        matches!(self, Self::Minimum | Self::ExclusiveMinimum)
    }
}

impl Count {
    /// Whether it bounds from below.
    pub fn is_lower(self) -> bool {
        matches!(self, Self::MinLength | Self::MinItems | Self::MinProperties | Self::MinContains)
    }

    /// The kind of value whose parts it counts.
    pub fn kind(self) -> Kinds {
        match self {
            Self::MinLength | Self::MaxLength => Kinds::STRING,
            Self::MinProperties | Self::MaxProperties => Kinds::OBJECT,
            _ => Kinds::ARRAY,
        }
    }
}
