//! Ids that must differ, both as written and as Rust names.

use std::collections::HashMap;

use proc_macro2::Ident;

use super::Context;
use crate::diagnostic::{Code, Diagnostic, quoted};
use crate::load::Location;

/// The ids taken so far in one scope, such as the steps of a recipe.
pub struct Unique {
    noun: &'static str,
    duplicate: &'static Code,
    clash: &'static Code,
    ids: HashMap<String, Location>,
    rust_names: HashMap<String, String>,
}

impl Unique {
    /// An empty scope. `noun` reads as in "the step id `x` is used twice".
    pub fn new(noun: &'static str, duplicate: &'static Code, clash: &'static Code) -> Self {
        Self { noun, duplicate, clash, ids: HashMap::new(), rust_names: HashMap::new() }
    }

    /// Takes an id and the Rust names made from it. Reports it and returns false if one is taken.
    pub fn claim(
        &mut self,
        cx: &mut Context<'_>,
        id: &str,
        names: &[&Ident],
        at: Location,
    ) -> bool {
        let noun = self.noun;
        if let Some(first) = self.ids.get(id) {
            let message = format!("the {noun} {} is used twice", quoted(id));
            cx.report(
                Diagnostic::new(self.duplicate, at, message)
                    .with_related(first.clone(), "first used here")
                    .with_help("change one of them"),
            );
            return false;
        }
        self.ids.insert(id.to_owned(), at.clone());
        for name in names {
            let other = self.rust_names.entry(name.to_string()).or_insert_with(|| id.to_owned());
            if other != id {
                let message = format!(
                    "the {noun}s {} and {} both become `{name}` in Rust",
                    quoted(other),
                    quoted(id)
                );
                cx.report(
                    Diagnostic::new(self.clash, at, message)
                        .with_related(self.ids[other.as_str()].clone(), "the other one is here")
                        .with_help("make them differ in more than case and punctuation"),
                );
                return false;
            }
        }
        true
    }
}
