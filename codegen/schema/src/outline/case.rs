//! One alternative of an [`Outline`](super::Outline), and the expansion of a schema into them.

use agentbind_core::Kinds;
use agentbind_core::exact::equal;
use agentbind_core::schema::{Count, Keyword, List, Named, Node, One};
use serde_json::Value;

use crate::Schema;

/// Unions multiply. One that would pass this many cases is read as "may be anything".
const MAX_CASES: usize = 512;
/// How many schemas one expansion visits, which bounds references that fan out.
const MAX_VISITS: usize = 8192;
/// How deep references and combinators are followed without passing through a value.
const MAX_DEPTH: usize = 64;

/// Schemas that all hold of one value, with no reference or union left to follow.
#[derive(Clone, Debug)]
pub struct Case<'a> {
    pub(super) parts: Vec<&'a Node>,
    /// What `type`, `enum` and `const` leave.
    pub(super) allowed: Kinds,
    /// Part of the schema was too large to follow, so there may be more fields than are listed.
    abridged: bool,
}

/// Turns schemas into cases.
pub(super) struct Expansion<'a> {
    schema: &'a Schema,
    visits: usize,
}

impl<'a> Expansion<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self { schema, visits: 0 }
    }

    /// The cases of a value that satisfies all of `nodes`.
    pub fn all(&mut self, nodes: &[&'a Node]) -> Vec<Case<'a>> {
        nodes
            .iter()
            .map(|node| self.expand(node, 0))
            .reduce(both)
            .unwrap_or_else(|| vec![Case::ANY])
    }

    fn expand(&mut self, part: &'a Node, depth: usize) -> Vec<Case<'a>> {
        if part.0.is_empty() || part.is_false() {
            return Vec::from_iter(part.0.is_empty().then_some(Case::ANY));
        }
        self.visits += 1;
        if self.visits > MAX_VISITS || depth > MAX_DEPTH {
            return vec![Case { abridged: true, ..Case::ANY }];
        }
        let depth = depth + 1;
        let mut cases = vec![Case::of(part)];
        cases.retain(|case| case.allowed != Kinds::NONE);
        for keyword in &part.0 {
            match keyword {
                Keyword::Ref(_) => {
                    cases = both(
                        cases,
                        self.expand(self.schema.target(part).unwrap_or(Node::ANY), depth),
                    );
                }
                Keyword::List(List::AllOf, nodes) => {
                    cases =
                        nodes.iter().fold(cases, |all, node| both(all, self.expand(node, depth)));
                }
                Keyword::List(List::AnyOf | List::OneOf, nodes) => {
                    cases = both(cases, self.either(nodes.iter(), depth));
                }
                Keyword::One(One::If, _) => {
                    let branches =
                        [One::Then, One::Else].map(|it| part.one(it).unwrap_or(Node::ANY));
                    cases = both(cases, self.either(branches.into_iter(), depth));
                }
                Keyword::Named(Named::DependentSchemas, nodes) => {
                    for node in nodes.values() {
                        cases = both(cases, self.either([Node::ANY, node].into_iter(), depth));
                    }
                }
                _ => {}
            }
        }
        cases
    }

    fn either(&mut self, nodes: impl Iterator<Item = &'a Node>, depth: usize) -> Vec<Case<'a>> {
        nodes.flat_map(|node| self.expand(node, depth)).collect()
    }
}

/// The cases of a value that is one of `left` and also one of `right`.
fn both<'a>(mut left: Vec<Case<'a>>, right: Vec<Case<'a>>) -> Vec<Case<'a>> {
    if right.len() > 1 && left.len() * right.len() > MAX_CASES {
        left.iter_mut().for_each(|case| case.abridged = true);
        return left;
    }
    let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
    pairs
        .map(|(left, right)| Case {
            parts: [left.parts.as_slice(), &right.parts].concat(),
            allowed: left.allowed & right.allowed,
            abridged: left.abridged || right.abridged,
        })
        .filter(|case| case.allowed != Kinds::NONE)
        .collect()
}

impl<'a> Case<'a> {
    pub(super) const ANY: Self = Self { parts: Vec::new(), allowed: Kinds::ALL, abridged: false };

    fn of(part: &'a Node) -> Self {
        let of_values =
            |values: &[Value]| values.iter().fold(Kinds::NONE, |all, it| all | Kinds::of(it));
        let allowed =
            part.value_lists().map(of_values).fold(part.kinds(), |all, kinds| all & kinds);
        Self { parts: vec![part], allowed, abridged: false }
    }

    pub(super) fn counts(&self, count: Count) -> impl Iterator<Item = usize> {
        self.parts.iter().filter_map(move |part| part.count(count))
    }

    fn each(&self, keyword: One) -> impl Iterator<Item = &'a Node> {
        self.parts.iter().filter_map(move |part| part.one(keyword))
    }

    fn has(&self, keyword: Named) -> bool {
        self.parts.iter().any(|part| part.named(keyword).is_some())
    }

    /// The types of the value. People leave `type` out beside `properties` or `items`, and still
    /// mean an object or an array.
    pub fn kinds(&self) -> Kinds {
        if self.allowed | Kinds::NULL != Kinds::ALL {
            return self.allowed;
        }
        match (self.has(Named::Properties), self.parts.iter().any(|part| part.element(0).is_some()))
        {
            (true, false) => Kinds::OBJECT,
            (false, true) => Kinds::ARRAY,
            _ => self.allowed,
        }
    }

    /// All the values that are possible, if the schema lists them.
    pub fn values(&self) -> Option<Vec<&'a Value>> {
        let mut lists = self.parts.iter().flat_map(|part| part.value_lists());
        let first = lists.next()?.iter();
        let mut values: Vec<_> = first.filter(|v| Kinds::of(v).meets(self.allowed)).collect();
        for list in lists {
            values.retain(|value| list.iter().any(|other| equal(value, other)));
        }
        Some(values)
    }

    /// The fields that an object must have.
    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.parts.iter().flat_map(|part| part.required()).map(String::as_str)
    }

    /// The fields that the schema names, some perhaps twice.
    pub(super) fn listed(&self) -> impl Iterator<Item = &'a str> {
        let properties =
            self.parts.iter().filter_map(|part| part.named(Named::Properties)).flatten();
        let allowed = properties.filter(|(_, schema)| !schema.is_false());
        allowed.map(|(name, _)| name.as_str()).chain(self.required())
    }

    fn rest(&self) -> impl Iterator<Item = &'a Node> {
        self.each(One::AdditionalProperties).chain(self.each(One::UnevaluatedProperties))
    }

    /// Whether the schema itself refuses fields that it does not name.
    pub fn is_sealed(&self) -> bool {
        self.rest().any(Node::is_false)
    }

    /// Whether a field may have any name. A list of properties is taken as complete unless the
    /// schema says that it is not.
    fn takes_any_name(&self) -> bool {
        let silent =
            self.abridged || !(self.has(Named::Properties) || self.has(Named::PatternProperties));
        !self.is_sealed() && (silent || self.rest().next().is_some())
    }

    pub(super) fn is_open(&self) -> bool {
        self.takes_any_name() || self.has(Named::PatternProperties)
    }

    /// The schemas that hold of a field, or `None` if there is no such field.
    pub(super) fn field(&self, name: &str) -> Option<Vec<&'a Node>> {
        let named: Vec<_> = self.parts.iter().flat_map(|part| part.naming(name)).collect();
        if !named.is_empty() {
            return Some(named);
        }
        (self.takes_any_name() || self.required().any(|key| key == name))
            .then(|| self.rest().collect())
    }

    /// How many leading elements have a schema of their own.
    pub(super) fn tuple_length(&self) -> usize {
        self.parts.iter().map(|part| part.list(List::PrefixItems).len()).max().unwrap_or(0)
    }

    /// The schemas of each element that has its own, and of any other.
    pub(super) fn elements(&self) -> impl Iterator<Item = Vec<&'a Node>> {
        (0..=self.tuple_length()).filter_map(|index| self.element(index))
    }

    /// The schemas that hold of an element, or `None` if no array is that long.
    pub(super) fn element(&self, index: usize) -> Option<Vec<&'a Node>> {
        if self.counts(Count::MaxItems).any(|max| index >= max) {
            return None;
        }
        let schemas: Vec<_> = self.parts.iter().filter_map(|part| part.element(index)).collect();
        Some(if schemas.is_empty() { self.each(One::UnevaluatedItems).collect() } else { schemas })
    }
}
