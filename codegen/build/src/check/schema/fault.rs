//! From a validator's errors to one fault for each mistake.

use std::collections::HashSet;

use agentbind_core::exact;
use agentbind_core::exact::__support::Violation;
use agentbind_core::pointer;
use serde_json::Value;

use super::{Format, misspelling};

/// A value, a key or an absence that the schema refuses.
pub(super) struct Fault {
    /// For a missing property, where it should be.
    pub pointer: String,
    pub error: exact::Error,
    pub flaw: Flaw,
    /// For a misspelt key, the right one.
    pub meant: Option<String>,
    /// Whether the rule holds only because of a value beside it.
    pub is_conditional: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flaw {
    Missing,
    Key,
    Value,
}

impl Fault {
    pub fn new(error: exact::Error) -> Self {
        let (flaw, pointer) = match error.violation() {
            Violation::MissingProperty { name } => {
                (Flaw::Missing, pointer::join(error.pointer(), name))
            }
            Violation::UnknownProperty { .. } | Violation::PropertyName { .. } => {
                (Flaw::Key, error.pointer().to_owned())
            }
            _ => (Flaw::Value, error.pointer().to_owned()),
        };
        Self { pointer, error, flaw, meant: None, is_conditional: false }
    }

    /// The pointer of the object or array that holds it.
    pub fn owner(&self) -> &str {
        self.pointer.rsplit_once('/').map_or("", |(owner, _)| owner)
    }

    pub fn key(&self) -> String {
        pointer::split_last(&self.pointer).map(|(_, key)| key.into_owned()).unwrap_or_default()
    }

    pub fn meant_pointer(&self) -> Option<String> {
        Some(pointer::join(self.owner(), self.meant.as_ref()?))
    }
}

/// One fault for each mistake in a manifest.
pub(super) fn distinct(format: &Format, manifest: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut settled = HashSet::new();
    let mut plain: Vec<_> =
        format.unconditional_errors(manifest).into_iter().map(Fault::new).collect();
    // Keys come first, so that a misspelt key settles the absence of the right one.
    plain.sort_by_key(|fault| fault.flaw != Flaw::Key);
    for mut fault in plain {
        if settled.insert(fault.pointer.clone()) {
            find_misspelling(format, manifest, &mut fault);
            settled.extend(fault.meant_pointer());
            faults.push(fault);
        }
    }
    for mut fault in format.errors(manifest).into_iter().map(Fault::new) {
        let cause = format.condition(fault.owner()).map(|c| pointer::join(fault.owner(), &c.key));
        let follows = cause.is_none_or(|cause| settled.contains(&cause));
        if !follows && settled.insert(fault.pointer.clone()) {
            find_misspelling(format, manifest, &mut fault);
            faults.push(Fault { is_conditional: true, ..fault });
        }
    }
    faults
}

fn find_misspelling(format: &Format, manifest: &Value, fault: &mut Fault) {
    let Some(object) = manifest.pointer(fault.owner()).and_then(Value::as_object) else { return };
    let known = format.keys(fault.owner());
    let absent = || known.iter().copied().filter(|key| !object.contains_key(*key));
    let key = fault.key();
    match fault.flaw {
        Flaw::Key => fault.meant = misspelling::likeliest(&key, absent()).map(str::to_owned),
        // Where other keys are allowed, a misspelling shows only as an absence.
        Flaw::Missing => {
            let mut unknown = object.keys().filter(|key| !known.contains(&key.as_str()));
            let is_it = |typed: &&String| misspelling::likeliest(typed, absent()) == Some(&key);
            if let Some(typed) = unknown.find(is_it) {
                fault.pointer = pointer::join(fault.owner(), typed);
                (fault.flaw, fault.meant) = (Flaw::Key, Some(key));
            }
        }
        Flaw::Value => {}
    }
}
