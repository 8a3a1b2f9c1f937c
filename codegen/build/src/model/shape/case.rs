//! One alternative of a [`Shape`](super::Shape), and the expansion of a schema into them.

use agentbind_core::exact::__support::Validator;
use agentbind_core::exact::equal;
use agentbind_schema::Schema;
use serde_json::{Map, Value, json};

use super::Kinds;

/// Unions multiply. One that would pass this many cases is read as "may be anything".
const MAX_CASES: usize = 512;
/// How many schemas one expansion visits, which bounds references that fan out.
const MAX_VISITS: usize = 8192;
/// How deep references and combinators are followed without passing through a value.
const MAX_DEPTH: usize = 64;

/// Schemas that all hold of one value, with no reference or union left to follow.
#[derive(Clone, Debug)]
pub struct Case<'a> {
    pub(super) parts: Vec<&'a Map<String, Value>>,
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
    pub fn all(&mut self, nodes: &[&'a Value]) -> Vec<Case<'a>> {
        nodes
            .iter()
            .map(|node| self.expand(node, 0))
            .reduce(both)
            .unwrap_or_else(|| vec![Case::ANY])
    }

    fn expand(&mut self, node: &'a Value, depth: usize) -> Vec<Case<'a>> {
        let Value::Object(part) = node else {
            return if *node == false { Vec::new() } else { vec![Case::ANY] };
        };
        self.visits += 1;
        if self.visits > MAX_VISITS || depth > MAX_DEPTH {
            return vec![Case { abridged: true, ..Case::ANY }];
        }
        let depth = depth + 1;
        let mut cases = vec![Case::of(part)];
        cases.retain(|case| case.allowed != Kinds::NONE);
        for (keyword, value) in part {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => {
                    cases = both(cases, self.expand(self.schema.definition(reference), depth));
                }
                ("allOf", Value::Array(nodes)) => {
                    for node in nodes {
                        cases = both(cases, self.expand(node, depth));
                    }
                }
                ("anyOf" | "oneOf", Value::Array(nodes)) => {
                    cases = both(cases, self.either(nodes.iter(), depth));
                }
                ("if", _) => {
                    let branches = ["then", "else"].map(|key| part.get(key).unwrap_or(&TRUE));
                    cases = both(cases, self.either(branches.into_iter(), depth));
                }
                ("dependentSchemas", Value::Object(nodes)) => {
                    for node in nodes.values() {
                        cases = both(cases, self.either([&TRUE, node].into_iter(), depth));
                    }
                }
                _ => {}
            }
        }
        cases
    }

    fn either(&mut self, nodes: impl Iterator<Item = &'a Value>, depth: usize) -> Vec<Case<'a>> {
        nodes.flat_map(|node| self.expand(node, depth)).collect()
    }
}

static TRUE: Value = Value::Bool(true);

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

fn values_of(part: &Map<String, Value>) -> Option<&[Value]> {
    let listed = || part.get("enum")?.as_array().map(Vec::as_slice);
    part.get("const").map(std::slice::from_ref).or_else(listed)
}

fn matches(pattern: &str, key: &str) -> bool {
    Validator::new(&json!({ "pattern": pattern })).is_valid(&key.into())
}

impl<'a> Case<'a> {
    pub(super) const ANY: Self = Self { parts: Vec::new(), allowed: Kinds::ALL, abridged: false };

    fn of(part: &'a Map<String, Value>) -> Self {
        let mut allowed = part.get("type").map_or(Kinds::ALL, Kinds::allowed_by);
        if let Some(values) = values_of(part) {
            allowed = allowed & values.iter().fold(Kinds::NONE, |all, v| all | Kinds::of(v));
        }
        Self { parts: vec![part], allowed, abridged: false }
    }

    pub(super) fn keyword(&self, name: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(name))
    }

    fn has(&self, keyword: &str) -> bool {
        self.keyword(keyword).next().is_some()
    }

    /// The types of the value. People leave `type` out beside `properties` or `items`, and still
    /// mean an object or an array.
    pub fn kinds(&self) -> Kinds {
        if self.allowed | Kinds::NULL != Kinds::ALL {
            return self.allowed;
        }
        match (self.has("properties"), self.has("items") || self.has("prefixItems")) {
            (true, false) => Kinds::OBJECT,
            (false, true) => Kinds::ARRAY,
            _ => self.allowed,
        }
    }

    /// All the values that are possible, if the schema lists them.
    pub fn values(&self) -> Option<Vec<&'a Value>> {
        let mut lists = self.parts.iter().filter_map(|part| values_of(part));
        let first = lists.next()?.iter();
        let mut values: Vec<_> = first.filter(|v| Kinds::of(v).meets(self.allowed)).collect();
        for list in lists {
            values.retain(|value| list.iter().any(|other| equal(value, other)));
        }
        Some(values)
    }

    /// The fields that an object must have.
    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.keyword("required").filter_map(Value::as_array).flatten().filter_map(Value::as_str)
    }

    /// The fields that the schema names, some perhaps twice.
    pub(super) fn listed(&self) -> impl Iterator<Item = &'a str> {
        let properties = self.keyword("properties").filter_map(Value::as_object).flatten();
        let allowed = properties.filter(|(_, schema)| **schema != false);
        allowed.map(|(name, _)| name.as_str()).chain(self.required())
    }

    fn rest(&self) -> impl Iterator<Item = &'a Value> {
        self.keyword("additionalProperties").chain(self.keyword("unevaluatedProperties"))
    }

    /// Whether the schema itself refuses fields that it does not name.
    pub fn is_sealed(&self) -> bool {
        self.rest().any(|schema| *schema == false)
    }

    /// Whether a field may have any name. A list of properties is taken as complete unless the
    /// schema says that it is not.
    fn takes_any_name(&self) -> bool {
        let silent = self.abridged || !(self.has("properties") || self.has("patternProperties"));
        !self.is_sealed() && (silent || self.rest().next().is_some())
    }

    pub(super) fn is_open(&self) -> bool {
        self.takes_any_name() || self.has("patternProperties")
    }

    /// The schemas that hold of a field, or `None` if there is no such field.
    pub(super) fn field(&self, name: &str) -> Option<Vec<&'a Value>> {
        let mut named = Vec::new();
        let mut others = Vec::new();
        for part in &self.parts {
            let before = named.len();
            named.extend(part.get("properties").and_then(|properties| properties.get(name)));
            let patterns = part.get("patternProperties").and_then(Value::as_object);
            let matching = patterns.into_iter().flatten().filter(|(p, _)| matches(p, name));
            named.extend(matching.map(|(_, schema)| schema));
            if named.len() == before {
                others.extend(part.get("additionalProperties"));
            }
        }
        if !named.is_empty() {
            return Some(named);
        }
        others.extend(self.keyword("unevaluatedProperties"));
        (self.takes_any_name() || self.required().any(|key| key == name)).then_some(others)
    }

    /// How many leading elements have a schema of their own.
    pub(super) fn tuple_length(&self) -> usize {
        self.keyword("prefixItems").filter_map(Value::as_array).map(Vec::len).max().unwrap_or(0)
    }

    /// The schemas that hold of an element, or `None` if no array is that long.
    pub(super) fn element(&self, index: usize) -> Option<Vec<&'a Value>> {
        if self.keyword("maxItems").filter_map(Value::as_f64).any(|max| index as f64 >= max) {
            return None;
        }
        let of = |part: &&'a Map<String, Value>| {
            part.get("prefixItems").and_then(|tuple| tuple.get(index)).or(part.get("items"))
        };
        let schemas: Vec<_> = self.parts.iter().filter_map(of).collect();
        Some(if schemas.is_empty() { self.keyword("unevaluatedItems").collect() } else { schemas })
    }
}
