//! Decides where a type stands: once for a named schema, and else where it is written.

use std::collections::hash_map::{Entry, HashMap};

use agentbind_core::Kinds;

use super::conjunction::{Conjunction, Identity};
use crate::hint::{Hint, Key, Origin};
use crate::names::Scope;
use crate::{Mode, Schema};

/// `allOf` copies the parts of what it extends, which could double at each level.
const MAX_COPIES: usize = 16;

pub(super) struct Sites<'a> {
    has_newtypes: bool,
    named: HashMap<Identity, (Hint, Conjunction<'a>)>,
    /// For each root or named schema, the sites of the parts that can hold themselves.
    copies: HashMap<(Vec<Key>, Identity), Vec<Hint>>,
}

impl<'a> Sites<'a> {
    /// The named schemas of `source` stand in the module `home`.
    pub fn new(source: &'a Schema, home: &[Key], has_newtypes: bool) -> Self {
        let mut this = Self { has_newtypes, named: HashMap::new(), copies: HashMap::new() };
        let mut labelled = Vec::new();
        for (label, node) in source.labelled() {
            let conjunction = Conjunction::of(source, &[node]);
            if this.may_need_a_name(&conjunction) {
                labelled.push((label, conjunction));
            }
        }
        // Of several names for one schema, that which says it most directly wins.
        labelled.sort_by_key(|(label, conjunction)| (conjunction.detours(), *label));
        let mut scope = Scope::default();
        for (label, conjunction) in labelled {
            if let Entry::Vacant(entry) = this.named.entry(this.essence(&conjunction)) {
                let name = scope.take(std::slice::from_ref(&label.name), " ");
                entry.insert((Hint::named(home, &name), conjunction));
            }
        }
        this
    }

    /// The site of a value that is written at `hint`, if it is another, and the value as it is there.
    pub fn moved(
        &mut self,
        value: &Conjunction<'a>,
        hint: &Hint,
        mode: Mode,
    ) -> Option<(Conjunction<'a>, Hint)> {
        if !self.may_need_a_name(value) {
            return None;
        }
        let essence = self.essence(value);
        let is_whole = hint.origin == Origin::Root && mode == Mode::Exact;
        if is_whole && self.has_newtypes {
            // Whatever refers to the whole schema, or to the definition that it is, has its type.
            self.named.insert(essence, (hint.clone(), value.clone()));
            return None;
        }
        // A step sets some fields of the arguments, so those are always the tool's own struct.
        if let Some((site, definition)) = self.named.get(&essence).filter(|_| !is_whole) {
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

    /// A plain string or number has a type of Rust's own, whatever its schema is called.
    fn may_need_a_name(&self, value: &Conjunction<'_>) -> bool {
        let has_parts = value.kinds.meets(Kinds::OBJECT | Kinds::ARRAY) || value.has_union();
        value.values.is_some() || !value.conjuncts.is_empty() && (has_parts || self.has_newtypes)
    }

    /// Equal for the uses of one schema, with or without `null` and a `type` that goes without saying.
    fn essence(&self, value: &Conjunction<'_>) -> Identity {
        let described = value.described_kinds();
        let is_implied = !self.has_newtypes
            && value.kinds | Kinds::NULL == Kinds::ALL
            && described != Kinds::NONE;
        value.narrowed(if is_implied { described } else { Kinds::ALL - Kinds::NULL }).identity()
    }
}
