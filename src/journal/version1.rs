//! Reads state files and recordings of version 1.
//!
//! Those have no marks: a secret is known only by the text of its stand-in.

use agentbind_core::recipe::path::Path;
use agentbind_core::remove_key;
use serde_json::{Map, Value, json};

use super::record::{self, Kind};
use crate::clock::new_salt;
use crate::secret::{Hidden, Mark, Piece, Spelling};
use crate::select::{Gather, Lacking, Reach, select};

const OPENING: &str = "[secret ";

const FORMS: [(&str, Spelling); 4] = [
    (" in JSON", Spelling::Json),
    (" in a query", Spelling::Query),
    (" in a path", Spelling::Segment),
    (" as a number", Spelling::Number),
];

/// The records of version 2 that say what a state file does.
pub(super) fn journal(state: Map<String, Value>) -> Result<Vec<Hidden>, String> {
    let damaged = |key: &str| format!("it is damaged: `{key}` is missing or has the wrong type");
    let part = |key: &str| state.get(key).and_then(Value::as_object).ok_or_else(|| damaged(key));
    let recipe = state.get("recipe").and_then(Value::as_str).ok_or_else(|| damaged("recipe"))?;
    let (steps, inputs, results) = (part("steps")?, part("inputs")?, part("results")?);
    let call = |kind: Kind, id: &str| {
        let mut record = json!({ "record": kind.as_str(), "step": id });
        let step = steps.get(id).unwrap_or(&Value::Null);
        record["tool"] = step["tool"].clone();
        record["arguments"] = arguments(step, inputs.get(id), results).into();
        record
    };
    let mut records = vec![
        json!({ "record": "run", "recipe": recipe, "salt": new_salt(), "steps": steps, "inputs": inputs }),
    ];
    for (id, result) in results {
        let mut finished = call(Kind::Finished, id);
        finished["result"] = result.clone();
        records.push(finished);
    }
    records.extend(part("sent")?.keys().map(|id| call(Kind::Sent, id)));
    // A run of one step also names the steps that it was given the results of.
    let is_step = |id: &str| steps.contains_key(id) || steps.len() == 1;
    Ok(records.into_iter().map(|record| marked(record, &is_step)).collect())
}

pub(super) fn recording(mut recording: Map<String, Value>) -> Result<Vec<Hidden>, String> {
    match recording.remove("calls") {
        Some(Value::Array(calls)) if calls.iter().all(Value::is_object) => {
            Ok(calls.into_iter().map(|call| marked(call, &|_| true)).collect())
        }
        _ => Err("it is damaged: `calls` is not an array of objects".to_owned()),
    }
}

/// Splits the name in a stand-in into its source, such as `login.key`, and its spelling.
pub(super) fn source(name: &str) -> (&str, Spelling) {
    let formed =
        FORMS.iter().find_map(|(form, spelling)| Some((name.strip_suffix(form)?, *spelling)));
    formed.unwrap_or((name, Spelling::Plain))
}

/// What a step was sent, which the file holds only in parts.
fn arguments(
    step: &Value,
    inputs: Option<&Value>,
    results: &Map<String, Value>,
) -> Map<String, Value> {
    let mut arguments = inputs.and_then(Value::as_object).cloned().unwrap_or_default();
    let max_items = step["max_items"].as_u64().and_then(|limit| limit.try_into().ok());
    let found = |text: &str| {
        let path = Path::parse(text).ok()?;
        // That version left out every `null`, and every element without a value.
        let gather = Gather { lacking: Lacking::LeaveOut, refuses_null: true, limit: max_items };
        let found =
            select(&path, Reach::of(&path.parts, &results.get(&path.step)?.into()), gather).ok()?;
        Some(found.value.to_value()).filter(|value| !value.is_null())
    };
    for (parameter, path) in step["input_map"].as_object().into_iter().flatten() {
        // A secret parameter has a stand-in in place of the `null` that holds its place.
        if arguments.get(parameter).is_some_and(Value::is_null) {
            match path.as_str().and_then(found) {
                Some(value) => arguments[parameter] = value,
                None => drop(remove_key(&mut arguments, parameter)),
            }
        }
    }
    arguments
}

/// Marks each stand-in that names a credential, or a parameter of a step.
fn marked(record: Value, is_step: &dyn Fn(&str) -> bool) -> Hidden {
    let is_source = |source: &str| match source.strip_prefix("credential ") {
        Some(number) => number.parse::<usize>().is_ok(),
        None => source.split_once('.').is_some_and(|(id, _)| !id.contains(' ') && is_step(id)),
    };
    let mut record = Hidden::of(record);
    record.edit(record::DATA, &mut |piece| {
        let Piece::Text(text) = piece else { return vec![piece] };
        let mut parts = text.split(OPENING);
        let mut pieces = Vec::from_iter(parts.next().map(|start| Piece::Text(start.to_owned())));
        for part in parts {
            match part.split_once(']').filter(|(name, _)| is_source(source(name).0)) {
                Some((name, rest)) => {
                    let secret = Piece::Secret(Mark::new(name, source(name).1));
                    pieces.extend([secret, Piece::Text(rest.to_owned())]);
                }
                None => pieces.push(Piece::Text(format!("{OPENING}{part}"))),
            }
        }
        pieces
    });
    // An input that is secret may change between runs, so it is tied to no value.
    for mark in record.marks.iter_mut().filter(|mark| !mark.is_under("/result")) {
        mark.spelling = Spelling::Parameter;
    }
    record
}
