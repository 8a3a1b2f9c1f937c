//! The keywords that no type carries, gathered into one small schema.

use agentbind_core::Kinds;
use serde_json::{Map, Value, json};

use super::Shaper;
use super::conjunction::Conjunction;
use crate::resolve::ASSERTED_FORMAT;
use crate::schema::{data_reference, is_annotation};
use crate::{Mode, Schema};

const ANY_KIND: &[&str] = &["const", "not", "if", "then", "else", "anyOf", "oneOf"];

/// Keywords that change each other's meaning when they stand side by side.
const GROUPS: [&[&str]; 4] = [
    &["properties", "patternProperties", "additionalProperties"],
    &["prefixItems", "items"],
    &["contains", "minContains", "maxContains"],
    &["if", "then", "else"],
];

fn of_kind(kind: Kinds) -> &'static [&'static str] {
    match kind {
        Kinds::STRING => &["minLength", "maxLength", "pattern", ASSERTED_FORMAT],
        Kinds::INTEGER | Kinds::NUMBER => {
            &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]
        }
        Kinds::ARRAY => {
            &["minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains"]
        }
        Kinds::OBJECT => &[
            "minProperties",
            "maxProperties",
            "propertyNames",
            "dependentRequired",
            "dependentSchemas",
        ],
        _ => &[],
    }
}

fn always_holds(keyword: &str, value: &Value) -> bool {
    match keyword {
        "minLength" | "minItems" | "minProperties" => value == 0,
        "uniqueItems" => value == false,
        "propertyNames" => *value == json!({ "type": "string" }),
        _ => false,
    }
}

/// Whether `null` passes a rule because the rule is about other kinds.
pub(super) fn ignores_null(rule: &Value) -> bool {
    let mut keywords = rule.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    keywords
        .all(|key| !ANY_KIND.contains(&key) && !matches!(key, "type" | "enum" | "$ref" | "allOf"))
}

impl<'a> Shaper<'a> {
    /// The rules for values of the conjunction's kinds, apart from their properties and elements.
    pub(super) fn own_rules(&self, conjunction: &Conjunction<'a>) -> Vec<Value> {
        let applies = |keyword: &str| {
            ANY_KIND.contains(&keyword)
                || conjunction.kinds.each().any(|(kind, _)| of_kind(kind).contains(&keyword))
        };
        let mut rules = Vec::new();
        for atom in &conjunction.atoms {
            if atom.is_indivisible() {
                rules.push(atom.schema.clone());
                continue;
            }
            let owed =
                atom.keywords().filter(|(key, value)| applies(key) && !always_holds(key, value));
            rules.push(owed.map(|(key, value)| (key.clone(), value.clone())).collect());
            rules.extend(self.data.joining_parts_of(atom.schema));
        }
        self.enforced(rules)
    }

    /// The rule for `enum` and `const`, where the type does not carry them.
    pub(super) fn value_rule(&self, conjunction: &Conjunction<'a>) -> Vec<Value> {
        self.enforced(Vec::from_iter(
            conjunction.values.as_ref().map(|values| json!({ "enum": values })),
        ))
    }

    /// The rules that are checked here: none for an open type, and not those that look at a parent.
    pub(super) fn enforced(&self, mut rules: Vec<Value>) -> Vec<Value> {
        let says_something = |rule: &Value| rule.as_object().is_none_or(|rule| !rule.is_empty());
        rules.retain(|rule| {
            self.mode == Mode::Exact && says_something(rule) && !self.data.leaves(rule)
        });
        rules
    }

    pub(super) fn bundle(&self, rules: Vec<Value>) -> Option<Schema> {
        (!rules.is_empty())
            .then(|| self.source.with_root(&merge(rules)).retain(&|key, _| !is_annotation(key)))
    }

    /// The conjunction as a schema for others to read, who know neither `$data` nor asserted formats.
    pub(super) fn described(&self, conjunction: &Conjunction<'a>) -> Schema {
        let mut parts = conjunction.to_schemas();
        parts.extend(conjunction.description().map(|text| json!({ "description": text })));
        let is_standard =
            |key: &str, value: &Value| key != ASSERTED_FORMAT && data_reference(value).is_none();
        self.source.with_root(&merge(parts)).retain(&is_standard)
    }
}

/// One schema that accepts what all of `schemas` do.
pub(super) fn merge(schemas: Vec<Value>) -> Value {
    let mut merged = Map::new();
    let mut apart = Vec::new();
    for schema in schemas {
        let clashes = |keyword: &String| {
            let group = GROUPS.iter().find(|group| group.contains(&keyword.as_str()));
            merged.contains_key(keyword)
                || group
                    .is_some_and(|group| group.iter().any(|member| merged.contains_key(*member)))
                || keyword == "allOf"
                || keyword.starts_with("unevaluated")
        };
        match schema {
            Value::Object(keywords) if !keywords.keys().any(clashes) => merged.extend(keywords),
            other => apart.push(other),
        }
    }
    if !apart.is_empty() {
        merged.insert("allOf".to_owned(), apart.into());
    }
    Value::Object(merged)
}
