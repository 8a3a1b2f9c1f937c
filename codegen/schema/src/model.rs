//! The model of the Rust types that a schema becomes, from which their code is generated.

use serde_json::Value;

use crate::{Mode, Schema};

/// The index of a [`Definition`] in its module.
pub(crate) type Id = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Any,
    Never,
    Null,
    Bool,
    I64,
    Integer,
    F64,
    String,
    Option(Box<Type>),
    Vec(Box<Type>),
    Map(Box<Type>),
    Boxed(Box<Type>),
    Tuple(Vec<Type>),
    Named(Id),
}

impl Type {
    /// Calls `visit` on each [`Type::Named`] in this type.
    pub fn each_named(&mut self, visit: &mut dyn FnMut(&mut Type, Id)) {
        match self {
            Self::Option(inner) | Self::Vec(inner) | Self::Map(inner) | Self::Boxed(inner) => {
                inner.each_named(visit)
            }
            Self::Tuple(members) => members.iter_mut().for_each(|member| member.each_named(visit)),
            &mut Self::Named(id) => visit(self, id),
            _ => {}
        }
    }

    pub fn unboxed(&self) -> &Self {
        match self {
            Self::Boxed(inner) => inner,
            other => other,
        }
    }
}

/// What a type would like to be called.
#[derive(Clone, Default)]
pub(crate) struct Hint {
    pub own: String,
    /// What to put in front if the name is taken.
    pub parent: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Origin {
    /// The name of the property that holds it.
    #[default]
    Place,
    /// Its name under `$defs`.
    Author,
    /// The caller's name for a whole schema, which is kept as it is.
    Root,
}

impl Hint {
    pub fn child(&self, own: impl Into<String>) -> Self {
        Self { own: own.into(), parent: self.own.clone(), origin: Origin::Place }
    }

    /// For a part that has no name of its own.
    pub fn renamed(&self, own: String) -> Self {
        Self { own, parent: self.parent.clone(), origin: Origin::Place }
    }
}

#[derive(Clone)]
pub(crate) struct Definition {
    pub hint: Hint,
    /// The name of the root that it was made for.
    pub root: String,
    pub description: Option<String>,
    pub body: Body,
    /// What the schema asks for and the body does not carry.
    pub rules: Option<Schema>,
    /// That of the root that it was made for. One that an exact root shares is exact.
    pub mode: Mode,
    /// What `JsonSchema` gives back.
    pub schema: Option<Schema>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Body {
    Struct(Struct),
    Strings {
        values: Vec<(String, Option<String>)>,
        open: bool,
    },
    Union(Vec<Variant>),
    Newtype(Type),
    /// Stands for a type that was needed before it was known, or that another equals.
    Alias(Type),
}

impl Body {
    pub fn members(&mut self) -> Vec<&mut Type> {
        match self {
            Self::Struct(Struct { fields, extra, .. }) => {
                fields.iter_mut().map(|field| &mut field.ty).chain(extra).collect()
            }
            Self::Strings { .. } => Vec::new(),
            Self::Union(variants) => variants.iter_mut().map(|variant| &mut variant.ty).collect(),
            Self::Newtype(ty) | Self::Alias(ty) => vec![ty],
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Struct {
    pub fields: Vec<Field>,
    /// Required properties with one possible value. They need no field.
    pub constants: Vec<(String, Value)>,
    /// The map of the properties that the schema does not list, if it allows any.
    pub extra: Option<Type>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub property: String,
    pub ty: Type,
    pub required: bool,
    pub description: Option<String>,
    pub default: Option<Value>,
    pub secret: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub name: String,
    pub description: Option<String>,
    pub ty: Type,
}
