//! What a schema says is at a path: the fields there, their types, and how a message describes
//! them.
//!
//! The data-flow check and the language server both ask here, so they agree. An outline sees through
//! `$ref`, `allOf`, unions and nullable types. It may allow more than its schema does, so that an
//! error drawn from it is certain.

mod case;
pub mod meet;

use std::collections::HashSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use agentbind_core::Kinds;
use agentbind_core::plan::Key;
use agentbind_core::recipe::path::Selector;
use agentbind_core::schema::{Bound, Count, Keyword, List, Named, Node, Note, One};
use serde_json::Value;

pub use self::case::Case;
use self::case::Expansion;
use crate::Schema;

/// What a value may be, as alternatives. With none, there is no such value.
///
/// `Display` gives its type in a few words: `array of string`.
#[derive(Clone, Debug)]
pub struct Outline<'a> {
    schema: &'a Schema,
    cases: Vec<Case<'a>>,
}

impl<'a> Outline<'a> {
    /// The outline of a whole document.
    pub fn of(schema: &'a Schema) -> Self {
        Self { schema, cases: Expansion::new(schema).all(&[schema.root()]) }
    }

    /// The outline of a value that no schema describes.
    pub fn any() -> Self {
        static ANY: LazyLock<Schema> = LazyLock::new(Schema::any);
        Self::of(&ANY)
    }

    /// The document that it outlines a part of.
    pub fn document(&self) -> &'a Schema {
        self.schema
    }

    /// Each alternative, and the outline that it alone makes.
    pub fn alternatives(&self) -> impl Iterator<Item = (&Case<'a>, Self)> {
        self.cases.iter().map(|case| (case, Self { cases: vec![case.clone()], ..*self }))
    }

    /// The types that the value may have.
    pub fn kinds(&self) -> Kinds {
        self.cases.iter().fold(Kinds::NONE, |all, case| all | case.kinds())
    }

    /// Whether the schema says nothing of the value's type.
    pub fn is_unknown(&self) -> bool {
        self.kinds() | Kinds::NULL == Kinds::ALL
    }

    /// Takes `null` out of what the value may be.
    pub fn exclude_null(&mut self) {
        self.cases.retain_mut(|case| {
            case.allowed = case.allowed - Kinds::NULL;
            case.allowed != Kinds::NONE
        });
    }

    fn cases_of(&self, kinds: Kinds) -> impl Iterator<Item = &Case<'a>> {
        self.cases.iter().filter(move |case| case.kinds().meets(kinds))
    }

    /// The union of some lists of schemas, or `None` if that leaves no value.
    fn inner(&self, alternatives: impl Iterator<Item = Vec<&'a Node>>) -> Option<Self> {
        let mut expansion = Expansion::new(self.schema);
        let mut cases: Vec<_> = alternatives.flat_map(|nodes| expansion.all(&nodes)).collect();
        // Without this, a path through a recursive union would double its cases at each key.
        if cases.len() > 1 {
            let mut seen = HashSet::new();
            cases.retain(|case| seen.insert(case.identity()));
        }
        (!cases.is_empty()).then_some(Self { cases, ..*self })
    }

    /// The value at `.name`, or `None` if it cannot be there.
    pub fn field(&self, name: &str) -> Option<Self> {
        self.inner(self.cases_of(Kinds::OBJECT).filter_map(|case| case.field(name)))
    }

    /// The value at `[index]`, or `None` if it cannot be there.
    pub fn element(&self, index: usize) -> Option<Self> {
        self.inner(self.cases_of(Kinds::ARRAY).filter_map(|case| case.element(index)))
    }

    /// Any one of the values at `[*]`, or `None` if there can be none.
    pub fn elements(&self) -> Option<Self> {
        self.inner(self.cases_of(Kinds::ARRAY).flat_map(Case::elements))
    }

    /// How many elements an array of this outline may have.
    pub fn lengths(&self) -> RangeInclusive<usize> {
        let arrays = || self.cases_of(Kinds::ARRAY);
        let least = arrays().map(|case| case.counts(Count::MinItems).fold(0, usize::max));
        let most = arrays().map(|case| case.counts(Count::MaxItems).fold(usize::MAX, usize::min));
        least.min().unwrap_or(0)..=most.max().unwrap_or(usize::MAX)
    }

    /// What one part of a path finds. For `[*]`, that is any one element.
    pub fn select(&self, selector: &Selector) -> Option<Self> {
        match selector {
            Selector::Key(key) => self.field(key),
            _ => fixed_index(selector).map_or_else(|| self.elements(), |it| self.element(it)),
        }
    }

    /// The value at one key of a parameter's name, or `None` if it cannot be there.
    pub fn at(&self, key: &Key) -> Option<Self> {
        self.select(&key.selector())
    }

    /// Whether every object or array of this outline has a value at that key.
    pub fn always_has(&self, key: &Key) -> bool {
        match key {
            Key::Name(name) => self.requires(name),
            Key::Index(index) => index < self.lengths().start(),
        }
    }

    /// The fields that the schema names, in its order.
    pub fn fields(&self) -> Vec<&'a str> {
        let mut seen = HashSet::new();
        self.cases_of(Kinds::OBJECT).flat_map(Case::listed).filter(|n| seen.insert(*n)).collect()
    }

    /// Whether an object may have more than its [`fields`](Self::fields).
    pub fn is_open(&self) -> bool {
        self.cases_of(Kinds::OBJECT).any(Case::is_open)
    }

    /// Whether every object of this outline has the field.
    pub fn requires(&self, name: &str) -> bool {
        let mut objects = self.cases_of(Kinds::OBJECT).peekable();
        objects.peek().is_some() && objects.all(|case| case.required().any(|key| key == name))
    }

    /// Whether the field is deprecated in every object of this outline that lists it.
    pub fn deprecates(&self, name: &str) -> bool {
        let named = self.cases_of(Kinds::OBJECT).filter(|case| case.listed().any(|it| it == name));
        let mut schemas = named.filter_map(|case| case.field(name)).peekable();
        schemas.peek().is_some()
            && schemas.all(|all| all.iter().any(|it| self.schema.table.is_deprecated(it)))
    }

    fn nodes(&self) -> impl Iterator<Item = &'a Node> {
        self.cases.iter().flat_map(|case| &case.parts).copied()
    }

    /// Whether `properties` has this name, as opposed to allowing it some other way.
    pub fn lists(&self, name: &str) -> bool {
        self.nodes().filter_map(|it| it.named(Named::Properties)).any(|all| all.contains_key(name))
    }

    /// The names that `propertyNames` lists.
    pub fn allowed_names(&self) -> impl Iterator<Item = &'a str> {
        let lists =
            self.nodes().filter_map(|it| it.one(One::PropertyNames)).flat_map(Node::value_lists);
        lists.flatten().filter_map(Value::as_str)
    }

    /// The value of each `maximum`.
    pub fn maximums(&self) -> impl Iterator<Item = Value> {
        self.bounds(Bound::Maximum)
    }

    /// The value of each `minimum`.
    pub fn minimums(&self) -> impl Iterator<Item = Value> {
        self.bounds(Bound::Minimum)
    }

    fn bounds(&self, wanted: Bound) -> impl Iterator<Item = Value> {
        let keywords = self.nodes().flat_map(|node| &node.0);
        keywords
            .filter(move |it| matches!(it, Keyword::Bound(bound, _) if *bound == wanted))
            .map(Keyword::to_value)
    }

    /// Its `default`.
    pub fn default(&self) -> Option<&'a Value> {
        self.nodes().find_map(|node| node.note(Note::Default))
    }

    /// Its `format`.
    pub fn format(&self) -> Option<&'a str> {
        self.nodes().find_map(|node| node.note(Note::Format)?.as_str())
    }

    /// Whether it may be a file.
    pub fn is_file(&self) -> bool {
        self.nodes().any(|node| node.note(Note::File).is_some())
    }

    /// Whether some text is refused that is a string.
    pub fn restricts_text(&self) -> bool {
        let restricts = |it: &Keyword| it.judges() == Kinds::STRING || it.data().is_some();
        self.nodes().any(|node| node.value_lists().next().is_some() || node.0.iter().any(restricts))
    }

    /// The values that `enum` and `const` list. Another alternative may allow more.
    pub fn values(&self) -> Vec<&'a Value> {
        self.cases.iter().filter_map(Case::values).flatten().collect()
    }

    /// What the schema's author wrote about the value.
    pub fn description(&self) -> Option<&'a str> {
        self.nodes().find_map(|node| node.note(Note::Description)?.as_str())
    }

    /// A small schema with the value's types and the rules for a scalar, but nothing of what an
    /// object or an array holds. `None` if the value may be anything.
    pub fn shallow_schema(&self) -> Option<Value> {
        let of_case = |case: &Case<'_>| {
            let is_scalar = !case.kinds().meets(Kinds::OBJECT | Kinds::ARRAY);
            if let Some(values) = case.values().filter(|_| is_scalar) {
                return Keyword::Enum(values.into_iter().cloned().collect()).into();
            }
            let keywords = case.parts.iter().flat_map(|part| &part.0);
            let rules =
                keywords.filter(|it| Kinds::SCALAR.contains(it.judges()) && it.data().is_none());
            [case.kinds().into()].into_iter().chain(rules.cloned()).collect()
        };
        let mut cases: Vec<Node> = self.cases.iter().map(of_case).collect();
        cases.dedup();
        (!self.is_unknown()).then(|| combined(List::AnyOf, cases).to_value())
    }

    /// The schema of a field with all its rules, to validate a value against.
    pub fn field_schema(&self, name: &str) -> Schema {
        self.schema_of(self.cases_of(Kinds::OBJECT).filter_map(|case| case.field(name)))
    }

    /// The same for what one part of a path finds.
    pub fn selected_schema(&self, selector: &Selector) -> Schema {
        let arrays = self.cases_of(Kinds::ARRAY);
        match (selector, fixed_index(selector)) {
            (Selector::Key(name), _) => self.field_schema(name),
            (_, Some(index)) => self.schema_of(arrays.filter_map(|case| case.element(index))),
            (_, None) => self.schema_of(arrays.flat_map(Case::elements)),
        }
    }

    fn schema_of(&self, alternatives: impl Iterator<Item = Vec<&'a Node>>) -> Schema {
        let mut seen = HashSet::new();
        let alternatives = alternatives
            .filter(|nodes| seen.insert(addresses(nodes)))
            .map(|nodes| combined(List::AllOf, nodes.into_iter().cloned().collect()));
        self.schema.with_root(combined(List::AnyOf, alternatives.collect()))
    }
}

impl Case<'_> {
    /// Equal for two cases that come from the same places in a schema.
    fn identity(&self) -> (Vec<usize>, bool) {
        (addresses(&self.parts), self.is_open())
    }
}

/// An index from the end may find any element.
fn fixed_index(selector: &Selector) -> Option<usize> {
    match selector {
        Selector::Index(index) => usize::try_from(*index).ok(),
        _ => None,
    }
}

fn addresses<T>(nodes: &[&T]) -> Vec<usize> {
    nodes.iter().map(|node| std::ptr::from_ref(*node).addr()).collect()
}

fn combined(keyword: List, mut schemas: Vec<Node>) -> Node {
    if schemas.len() > 1 {
        Keyword::List(keyword, schemas).into()
    } else {
        schemas.pop().unwrap_or_default()
    }
}

/// Longer lists of values are named by their type.
const MAX_VALUES: usize = 5;
/// Arrays can nest for ever.
const MAX_DEPTH: usize = 3;

impl fmt::Display for Outline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words(0).join(" or "))
    }
}

impl Outline<'_> {
    /// `array of` this outline.
    pub fn in_array(&self) -> String {
        self.in_array_at(0)
    }

    fn in_array_at(&self, depth: usize) -> String {
        match self.words(depth).as_slice() {
            _ if self.is_unknown() => "array".into(),
            [one] => format!("array of {one}"),
            several => format!("array of ({})", several.join(" or ")),
        }
    }

    /// A phrase for each thing that the value may be.
    fn words(&self, depth: usize) -> Vec<String> {
        if self.is_unknown() {
            return vec!["any value".into()];
        }
        let kinds = self.kinds();
        let lists: Option<Vec<_>> = self.cases.iter().map(Case::values).collect();
        let values = lists.unwrap_or_default().concat();
        let listable = (Kinds::SCALAR | Kinds::NULL).contains(kinds);
        if listable && (1..=MAX_VALUES).contains(&values.len()) {
            let first = |&(at, value): &(usize, _)| !values[..at].contains(value);
            return values.iter().enumerate().filter(first).map(|(_, v)| v.to_string()).collect();
        }
        let array = || match self.elements().filter(|_| depth < MAX_DEPTH) {
            Some(elements) => elements.in_array_at(depth + 1),
            None => "array".into(),
        };
        let whole = kinds & Kinds::NUMBER == Kinds::INTEGER;
        let words: Vec<_> = [
            kinds.meets(Kinds::STRING).then(|| "string".into()),
            kinds.meets(Kinds::NUMBER).then(|| if whole { "integer" } else { "number" }.into()),
            kinds.meets(Kinds::BOOLEAN).then(|| "boolean".into()),
            kinds.meets(Kinds::OBJECT).then(|| "object".into()),
            kinds.meets(Kinds::ARRAY).then(array),
            kinds.meets(Kinds::NULL).then(|| "null".into()),
        ]
        .into_iter()
        .flatten()
        .collect();
        if words.is_empty() { vec!["no value".into()] } else { words }
    }
}
