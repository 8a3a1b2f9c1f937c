//! The keywords of a canonical schema, and their JSON.

use serde_json::{Number, Value};

use super::Node;
use crate::exact::Map;
use crate::{Kinds, pointer};

/// What every reference starts with.
pub const DEFINITIONS: &str = "#/$defs/";

/// The canonical keyword for a `format` that refuses values.
pub const ASSERTED_FORMAT: &str = "x-asserted-format";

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

/// Ajv's `{"$data": "1/name"}`: another value of the document.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    /// How many levels it climbs first.
    pub levels_up: usize,
    /// The keys and indexes that it then follows.
    pub keys: Vec<String>,
}

impl Data {
    /// `None` if the value is no such reference, and `Some(None)` if it is one that is malformed.
    pub fn read(value: &Value) -> Option<Option<Self>> {
        let text = value.as_object().filter(|object| object.len() == 1)?.get("$data")?.as_str()?;
        let keys = pointer::segments(text).map(String::from).collect();
        let levels_up = text.split('/').next().and_then(|levels| levels.parse().ok());
        Some(levels_up.map(|levels_up| Self { levels_up, keys }))
    }

    fn to_value(&self) -> Value {
        let join = |parent: String, key: &String| pointer::join(&parent, key);
        Value::from_iter([("$data", self.keys.iter().fold(self.levels_up.to_string(), join))])
    }
}

/// A keyword and its value.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each is named as JSON Schema names it")]
pub enum Keyword {
    /// With the value as it is written. No kind at all is the schema `false`.
    Type(Kinds, Value),
    Enum(Vec<Value>),
    Const(Value),
    /// `const` with `$data`.
    EqualsData(Data),
    Bound(Bound, Number),
    DataBound(Bound, Data),
    MultipleOf(Number),
    Count(Count, u64),
    Pattern(String),
    AssertedFormat(String),
    UniqueItems(bool),
    Required(Vec<String>),
    DependentRequired(Map<Vec<String>>),
    /// The name of a definition.
    Ref(String),
    One(One, Node),
    List(List, Vec<Node>),
    Named(Named, Map<Node>),
    Note(Note, Value),
}

impl From<Kinds> for Keyword {
    fn from(kinds: Kinds) -> Self {
        Self::Type(kinds, kinds.to_value())
    }
}

impl Keyword {
    /// As a schema writes it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Type(..) => "type",
            Self::Enum(_) => "enum",
            Self::Const(_) | Self::EqualsData(_) => "const",
            Self::Bound(bound, _) | Self::DataBound(bound, _) => bound.name(),
            Self::MultipleOf(_) => "multipleOf",
            Self::Count(count, _) => count.name(),
            Self::Pattern(_) => "pattern",
            Self::AssertedFormat(_) => ASSERTED_FORMAT,
            Self::UniqueItems(_) => "uniqueItems",
            Self::Required(_) => "required",
            Self::DependentRequired(_) => "dependentRequired",
            Self::Ref(_) => "$ref",
            Self::One(one, _) => one.name(),
            Self::List(list, _) => list.name(),
            Self::Named(named, _) => named.name(),
            Self::Note(note, _) => note.name(),
        }
    }

    /// The kinds of value that it can refuse.
    pub fn judges(&self) -> Kinds {
        match self {
            Self::Note(..) => Kinds::NONE,
            Self::Bound(..) | Self::DataBound(..) | Self::MultipleOf(_) => Kinds::NUMBER,
            Self::Pattern(_) | Self::AssertedFormat(_) => Kinds::STRING,
            Self::Count(count, _) => count.kind(),
            Self::UniqueItems(_)
            | Self::List(List::PrefixItems, _)
            | Self::One(One::Items | One::Contains | One::UnevaluatedItems, _) => Kinds::ARRAY,
            Self::One(One::Not | One::If | One::Then | One::Else, _) => Kinds::ALL,
            Self::Required(_) | Self::DependentRequired(_) | Self::Named(..) | Self::One(..) => {
                Kinds::OBJECT
            }
            Self::Type(..)
            | Self::Enum(_)
            | Self::Const(_)
            | Self::EqualsData(_)
            | Self::Ref(_)
            | Self::List(..) => Kinds::ALL,
        }
    }

    /// Whether its schemas apply to the value itself, and not to a part of it.
    pub fn is_in_place(&self) -> bool {
        self.judges() == Kinds::ALL || matches!(self, Self::Named(Named::DependentSchemas, _))
    }

    /// The other value that it looks at.
    pub fn data(&self) -> Option<&Data> {
        match self {
            Self::EqualsData(data) | Self::DataBound(_, data) => Some(data),
            _ => None,
        }
    }

    /// The schemas that it holds.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        let (listed, named) = match self {
            Self::One(_, node) => (std::slice::from_ref(node), None),
            Self::List(_, nodes) => (nodes.as_slice(), None),
            Self::Named(_, nodes) => (&[][..], Some(nodes.values())),
            _ => (&[][..], None),
        };
        listed.iter().chain(named.into_iter().flatten())
    }

    pub(super) fn children_mut(&mut self) -> Vec<&mut Node> {
        match self {
            Self::One(_, node) => vec![node],
            Self::List(_, nodes) => nodes.iter_mut().collect(),
            Self::Named(_, nodes) => nodes.values_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// `None` for what the canonical form does not have.
    pub(super) fn read(name: &str, value: &Value) -> Option<Self> {
        let text = || value.as_str().map(str::to_owned);
        let names = |list: &Value| -> Option<Vec<_>> {
            list.as_array()?.iter().map(|it| Some(it.as_str()?.to_owned())).collect()
        };
        let data = Data::read(value).flatten();
        if let Some(one) = One::called(name) {
            return Some(Self::One(one, Node::read(value)));
        } else if let Some(list) = List::called(name) {
            return Some(Self::List(list, value.as_array()?.iter().map(Node::read).collect()));
        } else if let Some(named) = Named::called(name) {
            let nodes = value.as_object()?.iter().map(|(key, it)| (key.clone(), Node::read(it)));
            return Some(Self::Named(named, nodes.collect()));
        } else if let Some(bound) = Bound::called(name) {
            let fixed = value.as_number().map(|limit| Self::Bound(bound, limit.clone()));
            return fixed.or(data.map(|data| Self::DataBound(bound, data)));
        } else if let Some(count) = Count::called(name) {
            return Some(Self::Count(count, value.as_u64().unwrap_or(value.as_f64()? as u64)));
        }
        Some(match name {
            "type" => Self::Type(Kinds::allowed_by(value), value.clone()),
            "enum" => Self::Enum(value.as_array()?.clone()),
            "const" => data.map_or_else(|| Self::Const(value.clone()), Self::EqualsData),
            "multipleOf" => Self::MultipleOf(value.as_number()?.clone()),
            "pattern" => Self::Pattern(text()?),
            ASSERTED_FORMAT => Self::AssertedFormat(text()?),
            "uniqueItems" => Self::UniqueItems(value.as_bool()?),
            "required" => Self::Required(names(value)?),
            "dependentRequired" => {
                let lists =
                    value.as_object()?.iter().map(|(key, it)| Some((key.clone(), names(it)?)));
                Self::DependentRequired(lists.collect::<Option<_>>()?)
            }
            "$ref" => Self::Ref(value.as_str()?.strip_prefix(DEFINITIONS)?.to_owned()),
            _ => Self::Note(Note::called(name)?, value.clone()),
        })
    }

    /// Its value as JSON.
    pub fn to_value(&self) -> Value {
        match self {
            Self::Type(_, value) | Self::Const(value) | Self::Note(_, value) => value.clone(),
            Self::Enum(values) => values.clone().into(),
            Self::EqualsData(data) | Self::DataBound(_, data) => data.to_value(),
            Self::Bound(_, number) | Self::MultipleOf(number) => number.clone().into(),
            Self::Count(_, count) => (*count).into(),
            Self::Pattern(text) | Self::AssertedFormat(text) => text.as_str().into(),
            Self::UniqueItems(flag) => (*flag).into(),
            Self::Required(names) => names.clone().into(),
            Self::DependentRequired(lists) => lists.clone().into_iter().collect(),
            Self::Ref(name) => format!("{DEFINITIONS}{name}").into(),
            Self::One(_, node) => node.to_value(),
            Self::List(_, nodes) => nodes.iter().map(Node::to_value).collect(),
            Self::Named(_, nodes) => nodes.iter().map(|(key, it)| (key, it.to_value())).collect(),
        }
    }
}
