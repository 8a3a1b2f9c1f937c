//! The one validator: for the rules that no type carries, and for diagnostics.
//!
//! It knows only the canonical form that `agentbind-schema` writes.

mod bounds;
mod check;
mod compile;
pub mod format;
mod scalar;

use std::sync::OnceLock;

use serde_json::Value;

use super::Exact;
use super::error::{At, Error};
use super::view::{AsView, View};
use crate::schema::Canonical;
use bounds::Bounds;
use check::{Check, Instance};
use compile::Node;

/// A canonical schema, ready to check values.
pub struct Validator {
    root: Node,
    definitions: Vec<Node>,
    bounds: Option<Bounds>,
}

impl Validator {
    pub fn new(canonical: &Value) -> Self {
        Self::of(&Canonical::read(canonical))
    }

    pub fn of(canonical: &Canonical) -> Self {
        let definitions = canonical.definitions.values().map(|it| compile::node(canonical, it));
        let root = compile::node(canonical, &canonical.root);
        Self { bounds: Bounds::of(&root), root, definitions: definitions.collect() }
    }

    pub fn is_valid(&self, value: &Value) -> bool {
        self.accepts(value.view())
    }

    /// Every broken rule, one for each mistake.
    pub fn errors(&self, value: &Value) -> Vec<Error> {
        self.errors_in(value.view())
    }

    fn accepts(&self, value: View<'_>) -> bool {
        Check::verdict(&self.definitions).node(&self.root, &Instance::top(value), None)
    }

    #[inline]
    fn surely_accepts(&self, value: View<'_>) -> bool {
        self.bounds.as_ref().is_some_and(|bounds| bounds.surely_hold(value))
    }

    fn errors_in(&self, value: View<'_>) -> Vec<Error> {
        let mut errors =
            Check::verdict(&self.definitions).explain(&self.root, &Instance::top(value));
        // Two subschemas may ask for the same thing.
        let mut seen = std::collections::HashSet::new();
        errors.retain(|error| seen.insert(error.to_string()));
        errors
    }
}

/// The rules of a generated type. They are compiled once, when they are first needed.
pub struct Rules {
    canonical: &'static str,
    validator: OnceLock<Validator>,
}

impl Rules {
    pub const fn new(canonical: &'static str) -> Self {
        Self { canonical, validator: OnceLock::new() }
    }

    /// The error for a value that was read but breaks a rule.
    ///
    /// It borrows the value, since moving a large struct in and out costs more than most rules.
    #[inline]
    pub fn refusal<T: Exact, E: serde::de::Error>(
        &self,
        read: &Result<T, E>,
        at: &At<'_>,
    ) -> Option<E> {
        let value = read.as_ref().ok()?.view();
        if self.validator.get().is_some_and(|validator| validator.surely_accepts(value)) {
            return None;
        }
        self.first_error(value).map(|error| at.raise(error))
    }

    fn first_error(&self, value: View<'_>) -> Option<Error> {
        let validator = self.validator.get_or_init(|| {
            let mut json = serde_json::Deserializer::from_str(self.canonical);
            Validator::new(
                &serde::Deserialize::deserialize(&mut json).unwrap_or(Value::Bool(false)),
            )
        });
        if validator.accepts(value) { None } else { validator.errors_in(value).into_iter().next() }
    }
}
