//! From a validator's errors to one fault for each mistake, and a copy of the manifest in which
//! they are mended.

use std::collections::{HashMap, HashSet};

use agentbind_core::exact::__support::Violation;
use agentbind_core::{exact, pointer};
use serde_json::{Map, Value, json};

use super::{Format, misspelling};
use crate::check::context::STAND_IN;
use crate::model::{Kinds, Outline};

/// A value, a key or an absence that the schema refuses.
pub(super) struct Fault {
    /// For a missing property, where it should be.
    pub pointer: String,
    pub error: exact::Error,
    pub flaw: FaultKind,
    /// For a misspelt key, the right one.
    pub meant: Option<String>,
    /// Whether the rule holds only because of a value beside it.
    pub is_conditional: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FaultKind {
    Missing,
    Key,
    Value,
}

impl Fault {
    pub fn new(error: exact::Error) -> Self {
        let (flaw, pointer) = match error.violation() {
            Violation::MissingProperty { name } => {
                (FaultKind::Missing, pointer::join(error.pointer(), name))
            }
            Violation::UnknownProperty { .. } | Violation::PropertyName { .. } => {
                (FaultKind::Key, error.pointer().to_owned())
            }
            _ => (FaultKind::Value, error.pointer().to_owned()),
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
    plain.sort_by_key(|fault| fault.flaw != FaultKind::Key);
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
        FaultKind::Key => fault.meant = misspelling::likeliest(&key, absent()).map(str::to_owned),
        // Where other keys are allowed, a misspelling shows only as an absence.
        FaultKind::Missing => {
            let mut unknown = object.keys().filter(|key| !known.contains(&key.as_str()));
            let is_it = |typed: &&String| misspelling::likeliest(typed, absent()) == Some(&key);
            if let Some(typed) = unknown.find(is_it) {
                fault.pointer = pointer::join(fault.owner(), typed);
                (fault.flaw, fault.meant) = (FaultKind::Key, Some(key));
            }
        }
        FaultKind::Value => {}
    }
}

/// A stand-in may need stand-ins inside it, each after a few tries.
const MOST_ROUNDS: usize = 24;

/// The mended copy. `mark` is given the pointer of each part that is no longer the author's.
pub(super) fn mend(
    format: &Format,
    manifest: &Value,
    mut faults: Vec<Fault>,
    mark: &mut dyn FnMut(&str),
) -> Option<Value> {
    let mut copy = manifest.clone();
    let mut tries: HashMap<String, usize> = HashMap::new();
    for _ in 0..MOST_ROUNDS {
        for fault in &faults {
            mark(&fault.pointer);
            fault.meant_pointer().inspect(|meant| mark(meant));
            if fault.pointer.is_empty() {
                return None;
            }
            let tried = tries.entry(fault.pointer.clone()).or_default();
            mend_one(format, &mut copy, fault, *tried);
            *tried += 1;
        }
        faults = distinct(format, &copy);
        if faults.is_empty() {
            return Some(copy);
        }
    }
    None
}

fn mend_one(format: &Format, copy: &mut Value, fault: &Fault, tried: usize) -> Option<()> {
    let key = fault.key();
    let owner = copy.pointer_mut(fault.owner())?;
    if fault.flaw == FaultKind::Key {
        let object = owner.as_object_mut()?;
        let value = object.swap_remove(&key)?;
        object.extend(fault.meant.clone().map(|meant| (meant, value)));
        return Some(());
    }
    let copied = format.condition(fault.owner()).filter(|c| c.is_copied && fault.is_conditional);
    let stand_in = match copied {
        Some(condition) => owner[&condition.key].clone(),
        None => {
            let mut choices =
                stand_ins(format, &fault.pointer, &format.outline_at(&fault.pointer)?);
            choices.swap_remove(tried % choices.len())
        }
    };
    match owner {
        Value::Array(items) => *items.get_mut(key.parse::<usize>().ok()?)? = stand_in,
        _ => drop(owner.as_object_mut()?.insert(key, stand_in)),
    }
    Some(())
}

/// Values that a place may accept, the likeliest first. There is always one.
fn stand_ins(format: &Format, at: &str, outline: &Outline<'_>) -> Vec<Value> {
    // The index sets it apart from its neighbours in a list of unique items.
    let index = pointer::split_last(at).and_then(|(_, last)| last.parse().ok()).unwrap_or(0);
    let word = format!("{STAND_IN}{index}");
    let mut choices: Vec<Value> = outline.values().into_iter().cloned().collect();
    let kinds = outline.kinds();
    if choices.is_empty() && kinds.meets(Kinds::STRING) {
        choices.extend([
            json!(word),
            json!("00000000-0000-0000-0000-000000000000"),
            json!("2000-01-01T00:00:00Z"),
        ]);
    }
    if kinds.meets(Kinds::NUMBER) {
        choices.extend(outline.maximums().chain([json!(1)]));
    }
    if kinds.meets(Kinds::ARRAY) {
        choices.extend([json!([]), json!([null])]);
    }
    if kinds.meets(Kinds::OBJECT) {
        let key = format.keys(at).first().map_or(word, |&key| key.to_owned());
        choices.extend([json!({}), Value::Object(Map::from_iter([(key, Value::Null)]))]);
    }
    choices.push(json!(false));
    choices
}
