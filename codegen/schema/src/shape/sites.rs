//! Decides where a type of a catalog stands: once for a named schema, and else where it is written.

use std::collections::HashMap;

use agentbind_core::Kinds;

use super::conjunction::{Conjunction, Identity};
use crate::hint::{Hint, Key, Origin};
use crate::{Formatted, Mode, Schema};

/// `allOf` copies the parts of what it extends, which could double at each level.
const MAX_COPIES: usize = 16;

pub(super) struct Sites<'a> {
    pub formats: &'a [Formatted],
    named: HashMap<Identity, (Hint, Conjunction<'a>)>,
    /// For each root or named schema, the sites of the parts that can hold themselves.
    copies: HashMap<(Vec<Key>, Identity), Vec<Hint>>,
}

impl<'a> Sites<'a> {
    /// The named schemas of `source` stand in the module `home`.
    pub fn new(source: &'a Schema, home: &[Key], formats: &'a [Formatted]) -> Self {
        let labelled =
            source.labelled().map(|(label, node)| (label, Conjunction::of(source, &[node])));
        let mut labelled: Vec<_> = labelled.filter(|(_, it)| may_need_a_name(it)).collect();
        // Of several names for one schema, that which says it most directly wins.
        labelled.sort_by_key(|(label, conjunction)| (conjunction.detours(), *label));
        let mut named = HashMap::new();
        for (label, conjunction) in labelled {
            named.entry(essence(&conjunction)).or_insert((Hint::named(home, label), conjunction));
        }
        Self { formats, named, copies: HashMap::new() }
    }

    /// The site of a value that is written at `hint`, if it is another, and the value as it is there.
    pub fn moved(
        &mut self,
        value: &Conjunction<'a>,
        hint: &Hint,
        mode: Mode,
    ) -> Option<(Conjunction<'a>, Hint)> {
        if !may_need_a_name(value) {
            return None;
        }
        // A step sets some fields of the arguments, so those are always the tool's own struct.
        let is_arguments = hint.origin == Origin::Root && mode == Mode::Exact;
        if let Some((site, definition)) = self.named.get(&essence(value)).filter(|_| !is_arguments)
        {
            return Some((value.annotated_as(definition), site.clone()));
        }
        if value.conjuncts.is_empty() {
            return None;
        }
        let copies = self.copies.entry((hint.owner().to_vec(), value.identity())).or_default();
        let around = copies.iter().find(|copy| hint.inner.starts_with(&copy.inner));
        if let Some(site) = around.or(copies.get(MAX_COPIES - 1)) {
            return Some((value.clone(), site.clone()));
        }
        copies.push(hint.clone());
        None
    }
}

/// A plain string or number has a type of Rust's own, whatever its schema is called.
fn may_need_a_name(value: &Conjunction<'_>) -> bool {
    value.values.is_some()
        || !value.conjuncts.is_empty()
            && (value.kinds.meets(Kinds::OBJECT | Kinds::ARRAY) || value.has_union())
}

/// Equal for the uses of one schema, with or without `null` and a `type` that goes without saying.
fn essence(value: &Conjunction<'_>) -> Identity {
    let described = value.described_kinds();
    let is_implied = value.kinds | Kinds::NULL == Kinds::ALL && described != Kinds::NONE;
    value.narrowed(if is_implied { described } else { Kinds::ALL - Kinds::NULL }).identity()
}
