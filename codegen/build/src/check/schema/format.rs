//! The schemas of the three manifest formats, and of the settings.

use std::sync::LazyLock;

use agentbind_core::exact;
use agentbind_core::exact::__support::Validator;
use agentbind_core::pointer;
use agentbind_core::schema::Canonical;
use agentbind_schema::{Condition, Schema};
use serde_json::Value;

use crate::load::Kind;
use crate::manifest::schemas;
use crate::model::{Kinds, Outline};

/// A manifest format's schema, ready for questions. The language server asks them too.
pub struct Format {
    schema: Schema,
    whole: Validator,
    /// The schema without its rules that depend on another value.
    unconditional: Validator,
    conditions: Vec<Condition>,
    /// The keys that agentbind adds, which have a schema of their own.
    extension: Option<&'static Self>,
}

impl Format {
    /// Catalogs and schemas have no format of this sort.
    pub fn of(kind: Kind) -> Option<&'static Self> {
        static AGENT: LazyLock<Format> = LazyLock::new(|| Format::new(schemas::AGENT));
        static RECIPES: LazyLock<Format> = LazyLock::new(|| Format {
            extension: Some(Format::of_keys()),
            ..Format::new(schemas::RECIPES)
        });
        static WORKFLOW: LazyLock<Format> = LazyLock::new(|| Format::new(schemas::WORKFLOW));
        static SETTINGS: LazyLock<Format> = LazyLock::new(|| Format::new(schemas::SETTINGS));
        match kind {
            Kind::Agent => Some(&AGENT),
            Kind::Recipes => Some(&RECIPES),
            Kind::Workflow => Some(&WORKFLOW),
            Kind::Settings => Some(&SETTINGS),
            _ => None,
        }
    }

    /// That of the keys which agentbind adds to recipes.
    pub(super) fn of_keys() -> &'static Self {
        static KEYS: LazyLock<Format> = LazyLock::new(|| Format::new(schemas::KEYS));
        &KEYS
    }

    fn new(text: &str) -> Self {
        let value: Value = serde_json::from_str(text).expect("a built-in schema is JSON");
        let schema = Schema::from(Canonical::read(&value));
        let (whole, (schema, conditions)) = (schema.validator(), schema.without_conditions());
        Self { unconditional: schema.validator(), schema, whole, conditions, extension: None }
    }

    /// What the format allows at a pointer. There is none where it names nothing.
    pub fn outline_at(&self, at: &str) -> Option<Outline<'_>> {
        let own = pointer::segments(at).try_fold(Outline::of(&self.schema), |outline, segment| {
            if outline.kinds().meets(Kinds::OBJECT) {
                outline.field(&segment)
            } else {
                outline.element(segment.parse().ok()?)
            }
        });
        own.or_else(|| self.extension?.outline_at(at))
    }

    /// The keys that the format names for an object, as properties or in a list of allowed names.
    pub fn keys(&self, owner: &str) -> Vec<&str> {
        let Some(outline) = self.outline_at(owner) else { return Vec::new() };
        let added = self
            .extension
            .into_iter()
            .flat_map(|it| it.keys(owner))
            .filter(|it| it.starts_with("x-"));
        outline.fields().into_iter().chain(outline.allowed_names()).chain(added).collect()
    }

    /// Why the object at `owner` cannot have this value under `key`, if it cannot.
    pub fn refusal(&self, owner: &str, key: &str, value: &Value) -> Option<String> {
        let schema = self.outline_at(owner)?.field_schema(key);
        schema.validator().errors(value).first().map(super::rule::rule)
    }

    pub(super) fn errors(&self, value: &Value) -> Vec<exact::Error> {
        self.whole.errors(value)
    }

    pub(super) fn unconditional_errors(&self, value: &Value) -> Vec<exact::Error> {
        self.unconditional.errors(value)
    }

    /// The property of the object at `owner` that its conditional rules depend on.
    pub(super) fn condition(&self, owner: &str) -> Option<&Condition> {
        let fields = self.outline_at(owner)?.fields();
        self.conditions.iter().find(|condition| fields.contains(&condition.key.as_str()))
    }
}
