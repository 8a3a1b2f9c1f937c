//! One schema object and its keywords, to and from JSON. The keywords are in families by the type
//! of their values.

use serde_json::{Number, Value, json};

use crate::types::Map;
use crate::{Kinds, pointer};

/// What every reference starts with.
pub const DEFINITIONS: &str = "#/$defs/";

/// The canonical keyword for a `format` that refuses values.
pub const ASSERTED_FORMAT: &str = "x-asserted-format";

/// The keywords of one schema, each at most once and in the author's order. With none it is `true`.
#[derive(Clone, Debug, Default)]
pub struct Node(pub Vec<Keyword>);

/// The value of the first keyword that matches: `find!(node, Keyword::Ref(name) => name)`.
macro_rules! find {
    ($node:expr, $pattern:pat $(if $guard:expr)? => $value:expr) => {
        $node.0.iter().find_map(|keyword| match keyword {
            $pattern $(if $guard)? => Some($value),
            _ => None,
        })
    };
}

impl Node {
    /// The schema that accepts everything.
    pub const ANY: &Self = &Self(Vec::new());

    /// Reads a schema that is canonical already. What is not is passed over.
    pub fn read(schema: &Value) -> Self {
        if schema == false {
            return Kinds::NONE.into();
        }
        let keywords = schema.as_object().into_iter().flatten();
        keywords.filter_map(|(name, value)| Keyword::read(name, value)).collect()
    }

    /// The schema as JSON.
    pub fn to_value(&self) -> Value {
        if self.is_false() {
            return false.into();
        }
        self.0.iter().map(|keyword| (keyword.name(), keyword.to_value())).collect()
    }

    /// Whether it is the schema `false`.
    pub fn is_false(&self) -> bool {
        self.kinds() == Kinds::NONE
    }

    /// What its `type` allows.
    pub fn kinds(&self) -> Kinds {
        find!(self, Keyword::Type(kinds, _) => *kinds).unwrap_or(Kinds::ALL)
    }

    /// The values of its `enum`, and that of its `const`.
    pub fn value_lists(&self) -> impl Iterator<Item = &[Value]> {
        let listed = find!(self, Keyword::Enum(values) => values.as_slice());
        listed.into_iter().chain(find!(self, Keyword::Const(it) => std::slice::from_ref(it)))
    }

    /// The name of the definition that it refers to.
    pub fn reference(&self) -> Option<&str> {
        find!(self, Keyword::Ref(name) => name.as_str())
    }

    /// The properties that it requires.
    pub fn required(&self) -> &[String] {
        find!(self, Keyword::Required(names) => names.as_slice()).unwrap_or_default()
    }

    /// The schema under a keyword.
    pub fn one(&self, wanted: One) -> Option<&Self> {
        find!(self, Keyword::One(one, node) if *one == wanted => node)
    }

    /// The list of schemas under a keyword.
    pub fn list(&self, wanted: List) -> &[Self] {
        find!(self, Keyword::List(list, nodes) if *list == wanted => nodes.as_slice())
            .unwrap_or_default()
    }

    /// The named schemas under a keyword.
    pub fn named(&self, wanted: Named) -> Option<&Map<Self>> {
        find!(self, Keyword::Named(named, nodes) if *named == wanted => nodes)
    }

    /// The value of a count.
    pub fn count(&self, wanted: Count) -> Option<usize> {
        find!(self, Keyword::Count(count, it) if *count == wanted => (*it).try_into().unwrap_or(usize::MAX))
    }

    /// The value of an annotation.
    pub fn note(&self, wanted: Note) -> Option<&Value> {
        find!(self, Keyword::Note(note, value) if *note == wanted => value)
    }

    /// The schemas that `properties` and `patternProperties` apply to a property.
    pub fn naming<'a>(&'a self, name: &str) -> Vec<&'a Self> {
        let listed = self.named(Named::Properties).and_then(|all| all.get(name));
        let patterns = self.named(Named::PatternProperties).into_iter().flatten();
        let matching = patterns.filter(|(pattern, _)| crate::pattern::matches(pattern, name));
        listed.into_iter().chain(matching.map(|(_, node)| node)).collect()
    }

    /// The schema that applies to an element.
    pub fn element(&self, index: usize) -> Option<&Self> {
        self.list(List::PrefixItems).get(index).or(self.one(One::Items))
    }

    /// The schemas that its keywords hold.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.0.iter().flat_map(Keyword::children)
    }

    /// Gives a keyword this value, in place of any that it had.
    pub fn set(&mut self, keyword: Keyword) {
        match self.0.iter_mut().find(|it| it.name() == keyword.name()) {
            Some(earlier) => *earlier = keyword,
            None => self.0.push(keyword),
        }
    }

    /// Changes it, and then each schema that it still holds.
    pub fn edit(&mut self, edit: &mut dyn FnMut(&mut Self)) {
        edit(self);
        self.0.iter_mut().flat_map(Keyword::children_mut).for_each(|child| child.edit(edit));
    }

    /// Changes each schema that it holds, and then itself.
    pub fn edit_upward(&mut self, edit: &mut dyn FnMut(&mut Self)) {
        self.0.iter_mut().flat_map(Keyword::children_mut).for_each(|it| it.edit_upward(edit));
        edit(self);
    }

    /// A schema that accepts `null`, and what this one does.
    pub fn or_null(self) -> Self {
        Self(vec![Keyword::One(One::If, Kinds::NULL.into()), Keyword::One(One::Else, self)])
    }
}

/// The order of keywords means nothing.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().all(|keyword| other.0.contains(keyword))
    }
}

impl From<Keyword> for Node {
    fn from(keyword: Keyword) -> Self {
        Self(vec![keyword])
    }
}

impl From<Kinds> for Node {
    fn from(kinds: Kinds) -> Self {
        Keyword::from(kinds).into()
    }
}

impl FromIterator<Keyword> for Node {
    fn from_iter<I: IntoIterator<Item = Keyword>>(keywords: I) -> Self {
        Self(keywords.into_iter().collect())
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

    fn children_mut(&mut self) -> Vec<&mut Node> {
        match self {
            Self::One(_, node) => vec![node],
            Self::List(_, nodes) => nodes.iter_mut().collect(),
            Self::Named(_, nodes) => nodes.values_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// `None` for what the canonical form does not have.
    fn read(name: &str, value: &Value) -> Option<Self> {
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

    pub(super) fn to_value(&self) -> Value {
        let join = |parent: String, key: &String| pointer::join(&parent, key);
        Value::from_iter([("$data", self.keys.iter().fold(self.levels_up.to_string(), join))])
    }
}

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

/// The mark of a branch. A branch with no values takes what picks no other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pick {
    /// The property that holds the tag. `None` for the status of the reply.
    pub property: Option<String>,
    /// Tags as text, or statuses as OpenAPI writes them: `404`, `4XX` or `default`.
    pub values: Vec<String>,
}

impl Pick {
    /// The mark that a branch has.
    pub fn of(branch: &Node) -> Option<Self> {
        let mark = branch.note(Note::PickedBy)?;
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let values = mark["values"].as_array()?.iter().filter_map(text).collect();
        Some(Self { property: text(&mark["property"]), values })
    }

    /// The mark as JSON.
    pub fn to_value(&self) -> Value {
        json!({ "property": self.property, "values": self.values })
    }

    /// Puts the mark on a branch.
    pub fn mark(&self, mut branch: Node) -> Node {
        branch.set(Keyword::Note(Note::PickedBy, self.to_value()));
        branch
    }
}

/// The branches to try for a value, given the values that pick each, and what the value brings,
/// most exact first. With `falls_back`, those that nothing picks follow the ones that are picked.
pub(crate) fn candidates<S: AsRef<str>>(
    picks: &[impl AsRef<[S]>],
    brought: &[&str],
    falls_back: bool,
) -> Vec<Vec<usize>> {
    let those = |fits: &dyn Fn(&[S]) -> bool| -> Vec<_> {
        (0..picks.len()).filter(|&index| fits(picks[index].as_ref())).collect()
    };
    let having = |text: &&str| those(&|values| values.iter().any(|it| it.as_ref() == *text));
    let picked = brought.iter().map(having).find(|found| !found.is_empty());
    match (picked, those(&|values| values.is_empty())) {
        (Some(picked), rest) if falls_back => vec![picked, rest],
        (Some(picked), _) => vec![picked],
        (None, rest) if !rest.is_empty() && !brought.is_empty() => vec![rest],
        (None, _) => vec![those(&|_| true)],
    }
}

/// The text of a tag. A mapping has only text for keys, so a number or a boolean counts as its text.
pub(crate) fn tag(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        // A `Value` may hold a float as it was spelled.
        Value::Number(number) if number.is_f64() => Some(Value::from(number.as_f64()).to_string()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
