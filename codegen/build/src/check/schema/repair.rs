//! Mending a copy of a manifest until its schema accepts it.

use std::collections::HashMap;

use agentbind_core::pointer;
use serde_json::{Map, Value, json};

use super::Format;
use super::fault::{self, Fault, Flaw};
use crate::check::stand_in::STAND_IN;
use crate::model::{Kinds, Outline};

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
        faults = fault::distinct(format, &copy);
        if faults.is_empty() {
            return Some(copy);
        }
    }
    None
}

fn mend_one(format: &Format, copy: &mut Value, fault: &Fault, tried: usize) -> Option<()> {
    let key = fault.key();
    let owner = copy.pointer_mut(fault.owner())?;
    if fault.flaw == Flaw::Key {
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
