//! The model of the Rust types that a schema becomes, with a hint for the name and module of each.

use agentbind_core::schema::{Keyword, Named, Pick};
use serde_json::Value;

use crate::names::singular;
use crate::{Formatted, Schema};

/// How strictly a type follows its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It accepts a document if and only if the schema does.
    Exact,
    /// For what a server sends, which changes without notice. It has the schema's types and required
    /// properties, keeps unknown properties, enum values and variants, and checks nothing else. `null`
    /// in an optional property reads as absent.
    Open,
}

/// The index of a [`Definition`] in its tree.
pub(crate) type Id = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Any,
    Never,
    Null,
    Bool,
    I64,
    U64,
    Integer,
    F64,
    String,
    Formatted(Formatted),
    File,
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

#[derive(Clone)]
pub(crate) struct Definition {
    pub hint: Hint,
    pub description: Option<String>,
    pub body: Body,
    /// What the schema asks for and the body does not carry.
    pub rules: Option<Schema>,
    /// That of the root that it was made for. One that an exact root shares is exact.
    pub mode: Mode,
    /// Whether it is a part of a result in a catalog. A mock starts one from `Default`.
    pub is_result: bool,
    /// What `JsonSchema` gives back.
    pub schema: Option<Schema>,
}

impl Definition {
    /// This struct without some properties. `None` if it is not a struct.
    ///
    /// It keeps the rules of each property, but not those that look at several.
    pub fn without(&self, omit: &[&str]) -> Option<Self> {
        let mut part = self.clone();
        let Body::Struct(body) = &mut part.body else { return None };
        body.fields.retain(|field| !omit.contains(&field.property.as_str()));
        body.constants.retain(|(property, _)| !omit.contains(&property.as_str()));
        if !omit.is_empty() {
            part.schema = None;
            part.rules = part.rules.and_then(|rules| {
                let mut properties = rules.root().named(Named::Properties)?.clone();
                properties.retain(|property, rule| {
                    !omit.contains(&property.as_str()) && !rule.0.is_empty()
                });
                (!properties.is_empty())
                    .then(|| rules.with_root(Keyword::Named(Named::Properties, properties).into()))
            });
        }
        Some(part)
    }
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
    /// The same, where they have a field anyway. A union goes by them to choose its variant.
    pub tags: Vec<(String, Value)>,
    /// The map of the properties that the schema does not list, if it allows any.
    pub extra: Option<Type>,
    /// Whether that map also takes the value of a field that does not fit.
    pub is_lenient: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub property: String,
    pub ty: Type,
    pub required: bool,
    pub description: Option<String>,
    pub default: Option<Value>,
    pub secret: bool,
    pub deprecated: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub name: String,
    pub description: Option<String>,
    pub ty: Type,
    pub pick: Option<Pick>,
}

impl Variant {
    /// The variant of an open union for whatever fits no other.
    pub fn other() -> Self {
        let description = Some("A value that the schema does not describe.".to_owned());
        Self { name: "other".to_owned(), description, ty: Type::Any, pick: None }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Hint {
    pub own: String,
    pub origin: Origin,
    /// Its module, and that of its parts.
    pub home: Vec<Key>,
    pub inner: Vec<Key>,
    /// How many keys of `inner` lead to the root or the named schema that it is a part of.
    pub owner_depth: usize,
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

/// The name of a module.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Key {
    /// A Rust name of the generator's choosing.
    Fixed(String),
    /// The name of a schema, a property or a variant, as it is written.
    Text(String),
}

impl Hint {
    pub fn owner(&self) -> &[Key] {
        &self.inner[..self.owner_depth]
    }

    /// For a schema that has a name, in the module `home`.
    pub fn named(home: &[Key], name: &str) -> Self {
        let outer = Self { inner: home.to_vec(), owner_depth: home.len() + 1, ..Self::default() };
        Self { origin: Origin::Author, ..outer.child(name) }
    }

    pub fn child(&self, own: impl Into<String>) -> Self {
        let own = own.into();
        let mut child = self.inside(own.clone());
        child.inner.push(Key::Text(own));
        child
    }

    /// For a part that has no name of its own. It stands in the module of its own parts.
    pub fn inside(&self, own: String) -> Self {
        Self { own, origin: Origin::Place, home: self.inner.clone(), ..self.clone() }
    }

    /// For the elements of an array, or the values of a map.
    pub fn element(&self) -> Self {
        let is_whole = self.origin == Origin::Root;
        self.inside(if is_whole { "item".to_owned() } else { singular(&self.own) })
    }
}
