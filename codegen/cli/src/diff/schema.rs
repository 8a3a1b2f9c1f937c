//! Changes to schemas. The generated types decide what breaks, and the keywords add tightened rules.

use std::collections::{HashMap, HashSet};

use agentbind_build::internal::diagnostic::quoted;
use agentbind_schema::{Choices, Difference, Schema, TypeTree};

use super::api::{Api, Loss};
use super::changes::Changes;
use super::changes::Impact::Breaking;

/// What callers do with values of a schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// They build them.
    Arguments,
    /// They read them, from types that keep unknown fields and values and have no bounds.
    Result,
    /// They read them, from exact types.
    Reply,
    /// They build and read them.
    Both,
}

/// What callers lose from the old types to the new, as far as it is not yet reported.
pub struct Types {
    losses: Vec<Loss>,
}

/// The old and the new version of one schema.
pub struct Subject<'a> {
    pub schemas: [&'a Schema; 2],
    /// The paths of the values that each of its types and fields stands for.
    pub places: [HashMap<String, Vec<String>>; 2],
    /// The code is the same, with its rules, so any change is only another spelling.
    pub is_unchanged: bool,
}

impl Types {
    pub fn new([old, new]: [Api; 2], role: Role) -> Self {
        Self { losses: old.losses(&new, matches!(role, Role::Reply | Role::Both)) }
    }

    pub fn unreported(self) -> impl Iterator<Item = String> {
        self.losses.into_iter().map(|loss| loss.message)
    }

    /// Reports each difference, with the loss that it causes.
    pub fn explain(
        &mut self,
        changes: &mut Changes<'_>,
        role: Role,
        Subject { places, is_unchanged, .. }: &Subject<'_>,
        differences: &[Difference],
    ) {
        let paths = |key: &String| {
            places.iter().filter_map(|all| all.get(key)).flatten().collect::<Vec<_>>()
        };
        let losses: Vec<_> =
            self.losses.extract_if(.., |loss| places[0].contains_key(&loss.owner)).collect();
        let mut causes = vec![None; differences.len()];
        let mut explained = HashSet::new();
        let mut others = Vec::new();
        for loss in &losses {
            let of_fields =
                loss.fields.iter().flat_map(|it| paths(&format!("{}.{it}", loss.owner)));
            let mut at: Vec<_> = of_fields.collect();
            if at.is_empty() {
                at = paths(&loss.owner);
            }
            let mut has_cause = false;
            for (cause, _) in
                causes.iter_mut().zip(differences).filter(|(_, it)| at.contains(&&it.path))
            {
                cause.get_or_insert(&loss.message);
                has_cause = true;
            }
            let follows = loss.is_gone && !explained.is_empty();
            if explained.insert(&loss.owner) && !has_cause && !follows {
                others.push(&loss.message);
            }
        }
        for (difference, cause) in differences.iter().zip(causes) {
            let refuses = difference.is_stricter
                && !is_unchanged
                && matches!(role, Role::Arguments | Role::Both);
            let subject = match difference.path.trim_start_matches('.') {
                "" => String::new(),
                path => quoted(path) + " ",
            };
            let so = cause.map(|cause| format!(", so {cause}")).unwrap_or_default();
            changes.add(
                Breaking.when(refuses || cause.is_some()),
                format!("{subject}{}{so}", difference.message),
            );
        }
        others.into_iter().for_each(|message| changes.breaking(message));
    }
}

/// Whether nothing differs, not even the order.
pub fn is_same(old: &Schema, new: &Schema) -> bool {
    old.fingerprint() == new.fingerprint()
}

/// Compares a schema that has a module to itself, with the exact type `root`.
pub fn compare(changes: &mut Changes<'_>, role: Role, root: &str, schemas: [&Schema; 2]) {
    if is_same(schemas[0], schemas[1]) {
        return;
    }
    let trees = schemas.map(|schema| TypeTree::exact(root, schema, Choices::default()));
    let code = trees.each_ref().map(TypeTree::tokens);
    let is_unchanged = code[0].to_string() == code[1].to_string();
    let places = trees.each_ref().map(|tree| tree.places(None));
    let mut types = Types::new(code.map(|it| Api::of([it])), role);
    let differences = schemas[0].differences(schemas[1]);
    types.explain(changes, role, &Subject { schemas, places, is_unchanged }, &differences);
}
