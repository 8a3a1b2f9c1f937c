//! The schemas of the three manifest formats.

use std::sync::LazyLock;

use agentbind_core::exact;
use agentbind_core::exact::__support::Validator;
use agentbind_core::pointer;
use agentbind_schema::{Resolver, Schema};
use serde_json::Value;

use crate::load::Kind;
use crate::manifest::schemas;
use crate::model::{Kinds, Shape};

/// A manifest format's schema, ready for questions. The language server asks them too.
pub struct Format {
    schema: Schema,
    whole: Validator,
    /// The schema without its rules that depend on another value.
    unconditional: Validator,
    conditions: Vec<Condition>,
}

/// A property that another rule depends on.
pub(super) struct Condition {
    pub key: String,
    /// Whether the rule is that the two are equal.
    pub is_copied: bool,
}

impl Format {
    /// Catalogs and schemas have no format of this sort.
    pub fn of(kind: Kind) -> Option<&'static Self> {
        static AGENT: LazyLock<Format> = LazyLock::new(|| Format::new(schemas::AGENT));
        static RECIPES: LazyLock<Format> = LazyLock::new(|| Format::new(schemas::RECIPES));
        static WORKFLOW: LazyLock<Format> = LazyLock::new(|| Format::new(schemas::WORKFLOW));
        match kind {
            Kind::Agent => Some(&AGENT),
            Kind::Recipes => Some(&RECIPES),
            Kind::Workflow => Some(&WORKFLOW),
            _ => None,
        }
    }

    fn new(text: &str) -> Self {
        let mut value: Value = serde_json::from_str(text).expect("a built-in schema is JSON");
        let whole = Validator::new(&value);
        let mut conditions = Vec::new();
        take_conditions(&mut value, &mut conditions);
        let schema = Resolver::new(&value).schema("").expect("a built-in schema is valid");
        Self { schema, whole, unconditional: Validator::new(&value), conditions }
    }

    /// What the format allows at a pointer. There is none where it names nothing.
    pub fn shape_at(&self, at: &str) -> Option<Shape<'_>> {
        pointer::segments(at).try_fold(Shape::of(&self.schema), |shape, segment| {
            if shape.kinds().meets(Kinds::OBJECT) {
                shape.field(&segment)
            } else {
                shape.element(segment.parse().ok()?)
            }
        })
    }

    /// The keys that the format names for an object, as properties or in a list of allowed names.
    pub fn keys(&self, owner: &str) -> Vec<&str> {
        let Some(shape) = self.shape_at(owner) else { return Vec::new() };
        let lists = shape.keyword("propertyNames").filter_map(|names| names["enum"].as_array());
        shape.fields().into_iter().chain(lists.flatten().filter_map(Value::as_str)).collect()
    }

    /// Why the object at `owner` cannot have this value under `key`, if it cannot.
    pub fn refusal(&self, owner: &str, key: &str, value: &Value) -> Option<String> {
        let schema = self.shape_at(owner)?.field_schema(key);
        Validator::new(schema.as_value()).errors(value).first().map(super::rule::rule)
    }

    pub(super) fn errors(&self, value: &Value) -> Vec<exact::Error> {
        self.whole.errors(value)
    }

    pub(super) fn unconditional_errors(&self, value: &Value) -> Vec<exact::Error> {
        self.unconditional.errors(value)
    }

    /// The property of the object at `owner` that its conditional rules depend on.
    pub(super) fn condition(&self, owner: &str) -> Option<&Condition> {
        let fields = self.shape_at(owner)?.fields();
        self.conditions.iter().find(|condition| fields.contains(&condition.key.as_str()))
    }
}

/// Removes each `if` and each `$data` rule, and notes the property that it reads.
fn take_conditions(schema: &mut Value, conditions: &mut Vec<Condition>) {
    match schema {
        Value::Array(all) => all.iter_mut().for_each(|item| take_conditions(item, conditions)),
        Value::Object(keywords) => {
            if let Some(test) = keywords.shift_remove("if") {
                keywords.retain(|keyword, _| keyword != "then" && keyword != "else");
                let keys = test["properties"].as_object().into_iter().flat_map(|all| all.keys());
                conditions.extend(keys.map(|key| Condition { key: key.clone(), is_copied: false }));
            }
            let copied = keywords.get("const").and_then(|value| value["$data"].as_str());
            if let Some((_, key)) = copied.and_then(pointer::split_last) {
                conditions.push(Condition { key: key.into_owned(), is_copied: true });
                keywords.shift_remove("const");
            }
            keywords.values_mut().for_each(|value| take_conditions(value, conditions));
        }
        _ => {}
    }
}
