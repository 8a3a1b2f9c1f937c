//! What the journal of a workflow has beside its calls: the state of the run, and what it asks a person.
//!
//! A `state` record holds the fields that have changed since the last one, and the new part of the
//! history, so that the file grows only by what has happened.

use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde_json::{Map, Value};

use super::record::Kind;
use crate::clock::new_salt;
use crate::digest::sha256;
use crate::json::Json;
use crate::saved::Format;
use crate::secret::Hidden;

/// A run as one JSON object, which is its serde form, and was its file in earlier releases.
pub(crate) const SNAPSHOT: Format = Format { name: "agentbind workflow run", version: 3 };

/// What stands before a workflow's id, where a journal names its recipe.
pub(crate) const PREFIX: &str = "workflow:";

/// The field for the user's own value, which is absent without one. Version 2 of a snapshot adds it.
pub(crate) const DATA: &str = "data";

const HISTORY: &str = "history";

/// The fields of a run.
pub(crate) type Fields = Map<String, Value>;

/// The fields that these `state` records add up to.
pub(crate) fn fold(records: impl Iterator<Item = Hidden>) -> Fields {
    let (mut fields, mut history) = (Fields::new(), Vec::new());
    for record in records {
        let mut changed: Fields = record.read("state").unwrap_or_default();
        if let Some(Value::Array(new)) = changed.remove(HISTORY) {
            history.truncate(record.read("kept").unwrap_or_default());
            history.extend(new);
        }
        fields.extend(changed);
    }
    fields.insert(HISTORY.to_owned(), history.into());
    fields
}

/// The record that makes `new` of `old`. It takes its values from `plain`, which is `new` with its
/// secrets, so that hiding them in the record marks where they were.
pub(crate) fn change(old: &Fields, new: &Fields, plain: &Fields) -> Hidden {
    let changed = new.iter().filter(|(key, it)| *key != HISTORY && old.get(*key) != Some(it));
    let mut state: Fields =
        changed.map(|(key, it)| (key.clone(), plain.get(key).unwrap_or(it).clone())).collect();
    if !new.contains_key(DATA) && old.get(DATA).is_some_and(|it| !it.is_null()) {
        state.insert(DATA.to_owned(), Value::Null);
    }
    let (before, after) = (events(old), events(new));
    let kept = before.iter().zip(after).take_while(|(one, other)| one == other).count();
    if before != after {
        state.insert(HISTORY.to_owned(), events(plain)[kept..].into());
    }
    Kind::State.record().with("kept", kept).with("state", state)
}

fn events(fields: &Fields) -> &[Value] {
    fields.get(HISTORY).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The record that asks a person what the run waits for, if it waits. Its id is that of its text.
pub(crate) fn question(fields: &Fields) -> Option<Hidden> {
    let text = |key: &str| fields.get(key)?.as_str();
    let message = match fields.get("status")? {
        status if status == "in_review" => text("submitted")?,
        status if status.get("paused")? == "visit_limit" => {
            "The step has been entered more often than `maxStepVisits` allows."
        }
        _ => text("own_summary")?,
    };
    let count = events(fields).len();
    let id = sha256(format!("{} {count} {message}", text("id")?).as_bytes());
    let asked = Kind::Asked.record().with("step", text("step")?).with("calls", 0);
    Some(asked.with("id", &id[..8]).with("events", count).with("message", message))
}

/// The record of a write of which a run knows only the tool, since its handler made the call.
pub(crate) fn note(number: usize, step: &str, tool: &str) -> Hidden {
    let sent = Kind::Sent.record().with("call", number).with("step", step).with("noted", true);
    sent.with("tool", tool).with("arguments", Fields::new())
}

/// The records of a file that an earlier release saved as a [`SNAPSHOT`], if it is one.
pub(super) fn of_snapshot(bytes: &[u8], path: &Path) -> Option<Result<Vec<Hidden>, String>> {
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let document = crate::saved::parse(json).ok()?;
    (document.get("format")? == SNAPSHOT.name).then_some(())?;
    Some(SNAPSHOT.open(document).map(|fields| {
        let text = |key: &str| fields.get(key).and_then(Value::as_str).unwrap_or_default();
        let run = Kind::Run.record().with("recipe", format!("{PREFIX}{}", text("workflow")));
        let mut records = vec![run.with("salt", new_salt())];
        records
            .push(Kind::State.record().with_json("state", Json::from(Value::from(fields.clone()))));
        records.extend(question(&fields));
        let writes = unsaved_writes(path).into_iter().enumerate();
        records.extend(writes.map(|(number, tool)| note(number, text("step"), &tool)));
        records.iter_mut().for_each(|it| _ = it.fields.shift_remove("at"));
        records
    }))
}

/// Such a release listed the writes since its last save in `FILE.lock`, with the stamp of that save.
fn unsaved_writes(path: &Path) -> Vec<String> {
    let mut beside = path.canonicalize().unwrap_or_default().into_os_string();
    beside.push(".lock");
    let bytes = crate::saved::read(beside.as_ref()).ok().flatten().unwrap_or_default();
    let note = serde_json::Deserializer::from_slice(&bytes).into_iter().next().and_then(Result::ok);
    note.filter(|it: &(Option<String>, _)| it.0 == stamp(path)).map(|it| it.1).unwrap_or_default()
}

/// What tells one version of a file from the next.
pub(crate) fn stamp(path: &Path) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    let time = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{} {}", time.as_nanos(), metadata.len()))
}
