//! Gathers all the schemas that apply to one value, following `$ref` and `allOf`.

use std::collections::HashSet;

use agentbind_core::Kinds;
use agentbind_core::exact::Map;
use agentbind_core::schema::{Count, Keyword, List, Named, Node, Note, One};
use serde_json::Value;

use crate::Schema;

pub(super) const UNIONS: [List; 2] = [List::AnyOf, List::OneOf];

#[derive(Clone)]
pub(super) struct Conjunction<'a> {
    source: &'a Schema,
    pub kinds: Kinds,
    /// What every `enum` and `const` allows.
    pub values: Option<Vec<&'a Value>>,
    /// The schemas that say more than `kinds` and `values` do.
    pub conjuncts: Vec<Conjunct<'a>>,
    /// Every schema that was met, outermost first, for their annotations.
    met: Vec<&'a Node>,
}

/// One of the schemas that all hold.
#[derive(Clone, Copy)]
pub(super) struct Conjunct<'a> {
    pub schema: &'a Node,
    /// One for each of [`UNIONS`].
    pub unions: [Union; 2],
}

/// What has become of an `anyOf` or a `oneOf`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Union {
    Undecided,
    /// One of its branches is in this conjunction.
    Split,
    /// It stays a rule.
    Kept,
}

/// Equal for conjunctions of the same parts of a document.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Identity(Kinds, Option<Vec<*const Value>>, Vec<(*const Node, [Union; 2])>);

impl<'a> Conjunct<'a> {
    /// The keywords that the conjunction has not taken in yet.
    pub fn remaining(&self) -> impl Iterator<Item = &'a Keyword> + use<'a> {
        let unions = self.unions;
        self.schema.0.iter().filter(move |keyword| match keyword {
            Keyword::List(List::AnyOf, _) => unions[0] != Union::Split,
            Keyword::List(List::OneOf, _) => unions[1] != Union::Split,
            Keyword::Ref(_)
            | Keyword::List(List::AllOf, _)
            | Keyword::Type(..)
            | Keyword::Enum(_)
            | Keyword::Const(_)
            | Keyword::Note(..) => false,
            _ => true,
        })
    }

    /// `unevaluated*` depends on all else in its schema, so that schema cannot be taken apart.
    pub fn is_indivisible(&self) -> bool {
        self.schema
            .one(One::UnevaluatedItems)
            .or(self.schema.one(One::UnevaluatedProperties))
            .is_some()
    }
}

impl<'a> Conjunction<'a> {
    pub fn of(source: &'a Schema, schemas: &[&'a Node]) -> Self {
        let mut this = Self {
            source,
            kinds: Kinds::ALL,
            values: None,
            conjuncts: Vec::new(),
            met: Vec::new(),
        };
        schemas.iter().for_each(|schema| this.add(schema));
        this
    }

    pub fn add(&mut self, schema: &'a Node) {
        if self.met.iter().any(|met| std::ptr::eq(*met, schema)) {
            return;
        }
        self.met.push(schema);
        self.narrow(schema.kinds());
        schema.value_lists().for_each(|values| self.allow_only(values.iter().collect()));
        // What a schema extends comes first, and so do its fields.
        let extended = self.source.target(schema).into_iter().chain(schema.list(List::AllOf));
        extended.for_each(|part| self.add(part));
        let conjunct = Conjunct { schema, unions: [Union::Undecided; 2] };
        if conjunct.remaining().next().is_some() {
            self.conjuncts.push(conjunct);
        }
    }

    /// This conjunction and one branch of its union, which has annotations of its own.
    pub fn and(&self, branch: &'a Node) -> Self {
        let mut both = self.clone();
        both.add(branch);
        both.met.rotate_left(self.met.len());
        both
    }

    /// This conjunction with the annotations of a definition, in place of those of one use of it.
    pub fn annotated_as(&self, definition: &Self) -> Self {
        Self { met: definition.met.clone(), ..self.clone() }
    }

    /// How many of its schemas only lead to others.
    pub fn detours(&self) -> usize {
        self.met.len() - self.conjuncts.len()
    }

    pub fn has_union(&self) -> bool {
        self.keywords().any(|it| matches!(it, Keyword::List(List::AnyOf | List::OneOf, _)))
    }

    pub fn narrow(&mut self, kinds: Kinds) {
        self.kinds = self.kinds & kinds;
        if let Some(values) = &mut self.values {
            values.retain(|value| self.kinds.contains(Kinds::of(value)));
            self.kinds = values.iter().fold(Kinds::NONE, |kinds, value| kinds | Kinds::of(value));
        }
    }

    pub fn narrowed(&self, kinds: Kinds) -> Self {
        let mut narrowed = self.clone();
        narrowed.narrow(kinds);
        narrowed
    }

    pub fn allow_only(&mut self, mut allowed: Vec<&'a Value>) {
        let mut seen = HashSet::new();
        allowed.retain(|value| seen.insert(normal(value)));
        self.values.get_or_insert(allowed).retain(|value| seen.contains(&normal(value)));
        self.narrow(Kinds::ALL);
    }

    /// The only value that is allowed, if nothing else is asked of it.
    pub fn constant(&self) -> Option<&'a Value> {
        self.values
            .as_deref()
            .filter(|values| values.len() == 1 && self.conjuncts.is_empty())
            .map(|values| values[0])
    }

    pub fn identity(&self) -> Identity {
        let values =
            self.values.as_ref().map(|values| values.iter().map(|&value| value as _).collect());
        Identity(
            self.kinds,
            values,
            self.conjuncts.iter().map(|conjunct| (conjunct.schema as _, conjunct.unions)).collect(),
        )
    }

    pub fn schemas(&self) -> impl Iterator<Item = &'a Node> {
        self.conjuncts.iter().map(|conjunct| conjunct.schema)
    }

    pub fn keywords(&self) -> impl Iterator<Item = &'a Keyword> {
        self.schemas().flat_map(|schema| &schema.0)
    }

    pub fn counts(&self, count: Count) -> impl Iterator<Item = usize> {
        self.schemas().filter_map(move |schema| schema.count(count))
    }

    /// The kinds whose parts it describes.
    pub fn described_kinds(&self) -> Kinds {
        let describing = self.keywords().filter(|keyword| describes_parts(keyword));
        describing.fold(Kinds::NONE, |kinds, keyword| kinds | keyword.judges())
    }

    /// The kinds of which it accepts every value.
    pub fn unjudged_kinds(&self) -> Kinds {
        let kinds = if self.values.is_some() { Kinds::NONE } else { self.kinds };
        let remaining = self.conjuncts.iter().flat_map(Conjunct::remaining);
        remaining.fold(kinds, |kinds, keyword| kinds - keyword.judges())
    }

    pub fn note(&self, note: Note) -> Option<&'a Value> {
        self.met.iter().find_map(|schema| schema.note(note))
    }

    /// An annotation that is text, unless it is blank.
    pub fn text(&self, note: Note) -> Option<String> {
        self.note(note)?.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
    }

    pub fn description(&self) -> Option<String> {
        self.text(Note::Description)
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.schemas().flat_map(Node::required).map(String::as_str)
    }

    /// The properties that are listed or required, in the schema's order.
    pub fn property_names(&self) -> Vec<&'a str> {
        let listed = self.schemas().filter_map(|it| it.named(Named::Properties)).flatten();
        let mut seen = HashSet::new();
        let names = listed.map(|(name, _)| name.as_str()).chain(self.required());
        names.filter(|name| seen.insert(*name)).collect()
    }

    /// The schemas that apply to a property.
    pub fn property(&self, name: &str) -> Vec<&'a Node> {
        let of = |schema: &'a Node| match schema.naming(name) {
            none if none.is_empty() => Vec::from_iter(schema.one(One::AdditionalProperties)),
            naming => naming,
        };
        self.schemas().flat_map(of).collect()
    }

    /// Whether no property is allowed that is not listed by name.
    pub fn is_closed(&self) -> bool {
        let closes = |it: &Node| it.one(One::AdditionalProperties).is_some_and(Node::is_false);
        self.schemas().any(|schema| closes(schema) && patterns(schema).is_none())
    }

    /// The rule for its `enum` and `const`.
    pub fn values_rule(&self) -> Option<Node> {
        Some(Keyword::Enum(self.values.as_ref()?.iter().copied().cloned().collect()).into())
    }

    /// Schemas that together accept what this conjunction does.
    pub fn to_schemas(&self) -> Vec<Node> {
        if self.kinds == Kinds::NONE {
            return vec![Keyword::One(One::Not, Node::default()).into()];
        }
        let kinds = (self.kinds != Kinds::ALL).then(|| self.kinds.into());
        let conjuncts = self.conjuncts.iter().map(|conjunct| match conjunct.is_indivisible() {
            true => conjunct.schema.clone(),
            false => conjunct.remaining().cloned().collect(),
        });
        kinds.into_iter().chain(self.values_rule()).chain(conjuncts).collect()
    }
}

pub(super) fn patterns(schema: &Node) -> Option<&Map<Node>> {
    schema.named(Named::PatternProperties).filter(|patterns| !patterns.is_empty())
}

/// Whether a keyword gives the types of a value's properties or elements.
pub(super) fn describes_parts(keyword: &Keyword) -> bool {
    matches!(
        keyword,
        Keyword::Named(Named::Properties | Named::PatternProperties, _)
            | Keyword::One(One::AdditionalProperties | One::Items, _)
            | Keyword::List(List::PrefixItems, _)
    )
}

/// The definition that a schema is no more than a reference to.
pub(super) fn author_name(schema: &Node) -> Option<&str> {
    let mut keywords =
        schema.0.iter().filter(|it| !matches!(it, Keyword::Note(..) | Keyword::Type(..)));
    match (keywords.next()?, keywords.next()) {
        (Keyword::List(List::AllOf, all), None) if all.len() == 1 => author_name(&all[0]),
        (_, None) => schema.reference(),
        _ => None,
    }
}

/// The value with each number in one spelling, so that `==` is JSON Schema's equality.
pub(super) fn normal(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i128);
            let signed = whole.and_then(|it| i64::try_from(it).ok()).map(Value::from);
            signed.or_else(|| Some(u64::try_from(whole?).ok()?.into())).unwrap_or(value.clone())
        }
        Value::Array(elements) => elements.iter().map(normal).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| (key.clone(), normal(value))).collect()
        }
        _ => value.clone(),
    }
}
