//! Keeps secrets out of a saved run.

use std::collections::BTreeSet;

use agentbind_core::pointer;
use serde_json::Value;

use crate::secret::{Hidden, Piece, Secrets};

/// The fields that hold what people, models and servers wrote. The others steer the run.
const TEXTS: [&str; 8] = [
    "/input",
    "/incoming_summary",
    "/own_summary",
    "/resume_input",
    "/submitted",
    "/approved",
    "/sent_back",
    "/data",
];

/// The same in an event of the history.
const EVENT_TEXTS: [&str; 4] = ["summary", "reason", "feedback", "input"];

/// The saved form of a run without the secrets that its steps met, and the stand-ins that it now has.
///
/// Only strings change. With another key, or text for a number, the data would no longer load.
pub(super) fn hide(saved: Value, met: &Secrets) -> (Value, BTreeSet<String>) {
    let mut secrets = Secrets::default();
    secrets.add_from(met, 0);
    for (at, value) in TEXTS.iter().filter_map(|at| Some((at, saved.pointer(at)?))) {
        secrets.add_named(&at[1..], value);
    }
    let (places, mut hidden) = (texts(&saved), Hidden::new(saved));
    hidden.hide(&places.iter().map(String::as_str).collect::<Vec<_>>(), &secrets);
    let stand_ins = hidden.marks.into_iter().map(|mark| Piece::Secret(mark).shown().into_owned());
    (hidden.value, stand_ins.collect())
}

/// The pointer of each string that may hold a secret.
fn texts(saved: &Value) -> Vec<String> {
    let mut all = Vec::new();
    add_strings(&saved["history"], "/history".to_owned(), &mut all);
    all.retain(|at| at.rsplit('/').next().is_some_and(|key| EVENT_TEXTS.contains(&key)));
    for (at, value) in TEXTS.iter().filter_map(|at| Some((*at, saved.pointer(at)?))) {
        add_strings(value, at.to_owned(), &mut all);
    }
    all
}

fn add_strings(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::String(_) => all.push(at),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                add_strings(item, format!("{at}/{index}"), all);
            }
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| add_strings(it, pointer::join(&at, key), all));
        }
        _ => {}
    }
}
