//! The state file, from which a killed run goes on.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::{Map, Value, json};

use crate::lock::lock;
use crate::recipe::{Cause, StepInfo};
use crate::saved::Format;

const FORMAT: Format = Format { name: "agentbind run state", version: 1 };

/// The progress of a run, rewritten whole at each change. It is given no secret.
pub(super) struct State {
    path: PathBuf,
    /// `recipe`, `steps` and `inputs` tell runs apart. `results` and `sent` are the progress.
    document: Mutex<Map<String, Value>>,
}

/// What the file says of a step.
pub(super) enum Progress {
    NotSent,
    /// It was sent, and may or may not have taken effect.
    Sent,
    Finished(Value),
}

/// What makes two runs the same run.
pub(super) struct Identity {
    pub recipe: &'static str,
    /// What each step does, from [`definition`].
    pub steps: Map<String, Value>,
    /// The arguments of each step that are known before the first call.
    pub inputs: Map<String, Value>,
}

/// The fields of a step that decide what is sent. A reworded description changes none of them.
pub(super) fn definition(step: &StepInfo, fixed_params: Value) -> Value {
    let input_map: Map<_, _> =
        step.input_map.iter().map(|it| (it.parameter.to_owned(), it.path.into())).collect();
    json!({
        "tool": step.tool.name,
        "transport": step.protocol.as_str(),
        "depends_on": step.depends_on,
        "input_map": input_map,
        "max_items": step.max_items,
        "fixed_params": fixed_params,
    })
}

impl State {
    /// Opens the file, or creates it, so that one that cannot be written fails before any call.
    pub fn open(path: &Path, identity: Identity) -> Result<Self, Cause> {
        let refuse = |reason| Cause::File { path: path.to_owned(), reason };
        let document = match FORMAT.read(path).map_err(refuse)? {
            Some(saved) => compare(&saved, &identity).map(|()| saved).map_err(refuse)?,
            None => Map::from_iter([
                ("recipe".to_owned(), identity.recipe.into()),
                ("steps".to_owned(), identity.steps.into()),
                ("inputs".to_owned(), identity.inputs.into()),
                ("results".to_owned(), json!({})),
                ("sent".to_owned(), json!({})),
            ]),
        };
        let state = Self { path: path.to_owned(), document: Mutex::new(document) };
        state.update(|_| {})?;
        Ok(state)
    }

    pub fn progress(&self, step: &StepInfo) -> Progress {
        let document = lock(&self.document);
        match (document["sent"].get(step.id), document["results"].get(step.id)) {
            (Some(_), _) => Progress::Sent,
            (None, Some(result)) => Progress::Finished(result.clone()),
            (None, None) => Progress::NotSent,
        }
    }

    pub fn mark_sent(&self, step: &StepInfo) -> Result<(), Cause> {
        self.update(|document| document["sent"][step.id] = true.into())
    }

    pub fn mark_without_effect(&self, step: &StepInfo) -> Result<(), Cause> {
        self.update(|document| forget_sent(document, step))
    }

    pub fn mark_finished(&self, step: &StepInfo, result: Value) -> Result<(), Cause> {
        self.update(|document| {
            forget_sent(document, step);
            document["results"][step.id] = result;
        })
    }

    fn update(&self, change: impl FnOnce(&mut Map<String, Value>)) -> Result<(), Cause> {
        let mut document = lock(&self.document);
        change(&mut document);
        let written = FORMAT.write(&self.path, &document);
        written.map_err(|reason| Cause::File { path: self.path.clone(), reason })
    }
}

fn forget_sent(document: &mut Map<String, Value>, step: &StepInfo) {
    if let Some(sent) = document["sent"].as_object_mut() {
        sent.shift_remove(step.id);
    }
}

/// Says why the saved run is not this one.
fn compare(saved: &Map<String, Value>, run: &Identity) -> Result<(), String> {
    let damaged = |key: &str| format!("it is damaged: `{key}` is missing or has the wrong type");
    let part = |key: &str| saved.get(key).and_then(Value::as_object).ok_or_else(|| damaged(key));
    let recipe = saved.get("recipe").and_then(Value::as_str).ok_or_else(|| damaged("recipe"))?;
    if recipe != run.recipe {
        return Err(format!("it holds a run of `{recipe}`, not of `{}`", run.recipe));
    }
    if let Some(change) = difference(part("steps")?, &run.steps) {
        return Err(format!("the recipe has changed since it was saved: {change}"));
    }
    if let Some(change) = difference(part("inputs")?, &run.inputs) {
        return Err(format!("it was saved with other inputs: {change}"));
    }
    part("results").and(part("sent")).map(drop)
}

/// The first difference between two maps of step id to object. It names keys, never values.
fn difference(old: &Map<String, Value>, new: &Map<String, Value>) -> Option<String> {
    let step = differing_key(old, new)?;
    Some(match (old.get(step), new.get(step)) {
        (None, _) => format!("step `{step}` is new"),
        (_, None) => format!("step `{step}` is gone"),
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            format!("`{}` of step `{step}` differs", differing_key(old, new)?)
        }
        _ => format!("step `{step}` differs"),
    })
}

fn differing_key<'a>(old: &'a Map<String, Value>, new: &'a Map<String, Value>) -> Option<&'a str> {
    let differs = |key: &&String| match (old.get(*key), new.get(*key)) {
        (Some(old), Some(new)) => !crate::exact::equal(old, new),
        _ => true,
    };
    new.keys().chain(old.keys()).find(differs).map(String::as_str)
}
