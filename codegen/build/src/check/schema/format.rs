//! The schemas of the three manifest formats and of the settings, and their rules in words.

use std::sync::LazyLock;

use agentbind_core::exact::__support::{Validator, Violation};
use agentbind_core::schema::Canonical;
use agentbind_core::{exact, pointer};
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
        #[cfg(feature = "arazzo")]
        static ARAZZO: LazyLock<Format> = LazyLock::new(|| Format::new(schemas::ARAZZO));
        match kind {
            #[cfg(feature = "arazzo")]
            Kind::Arazzo => Some(&ARAZZO),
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
        schema.validator().errors(value).first().map(rule)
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

/// What the formats' patterns mean.
const PATTERNS: [(&str, &str); 17] = [
    (r"^1\.[01]\.", "must be a version from `1.0.0` to `1.1.x`, with all three numbers"),
    ("^[^#]*$", "cannot have a `#`"),
    ("^[A-Za-z0-9_-]+$", "must be made of letters, digits, `_` and `-`"),
    ("^[A-Za-z0-9._-]+$", "must be made of letters, digits and `._-`"),
    (r"^(?:[^$]|\$workflows", "must be a step's id, or `$workflows.ID.steps.ID`"),
    ("^[a-z][a-z0-9_]*$", "must be lower-case letters, digits and `_`, starting with a letter"),
    (
        "^[a-z][a-z0-9-]{0,63}$",
        "must be up to 64 lower-case letters, digits and `-`, starting with a letter",
    ),
    (
        "^[a-zA-Z][a-zA-Z0-9]*$",
        "must be letters and digits, starting with a letter, as in `camelCase`",
    ),
    ("^[0-9a-f]{8}-[0-9a-f]{4}-", "must be a UUID in lower case"),
    (r"^(?:\$done|", "must be a step's id, `$done` or `$pause`"),
    (r"^\S(?:.*\S)?$", "must be one line that neither starts nor ends with a space"),
    (r"^\S+$", "must be one word, with no spaces"),
    (
        "^[a-z0-9][a-z0-9-]*(?:",
        "must be lower-case letters, digits and `-`, in parts joined by `.`",
    ),
    ("^[A-Za-z0-9_@./:+-]+$", "must be made of letters, digits and `_@./:+-`"),
    ("^[A-Za-z0-9_./+-]+$", "must be one program, made of letters, digits and `_./+-`"),
    ("^[A-Za-z0-9_.:-]+$", "must be made of letters, digits and `_.:-`"),
    (
        "^[A-Za-z0-9_.:-]+(?:/",
        "must be `server` or `server/tool`, made of letters, digits and `_.:-`",
    ),
];

/// The rule that an error is about, as the end of a sentence.
pub(super) fn rule(error: &exact::Error) -> String {
    worded(error.violation())
}

pub(super) fn worded(violation: &Violation) -> String {
    let message = violation.to_string();
    let known = PATTERNS.iter().find(|(pattern, _)| message.contains(pattern));
    known.map_or(message, |(_, words)| (*words).to_owned())
}
