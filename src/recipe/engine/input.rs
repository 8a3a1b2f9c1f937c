//! The recipe's own input, which `x-input` describes.

use agentbind_core::recipe::path::INPUT;
use agentbind_core::recipe::reach::kind;
use serde_json::{Map, Value};

use super::Job;
use super::admission::wrong;
use super::trail::Trail;
use crate::exact::__support::Validator;
use crate::recipe::Cause;

/// Notes the secrets in the input, and gives it with its defaults.
pub(super) fn complete(job: &Job<'_>, input: Value, trail: &mut Trail<'_>) -> Value {
    let (Some(recipe), Value::Object(fields)) = (job.recipe, &input) else { return input };
    for (name, value) in fields {
        if recipe.secret_inputs.contains(&name.as_str()) {
            trail.note_secret(INPUT, name, value);
        }
    }
    trail.note_input(INPUT, &input);
    let mut all: Map<_, _> = serde_json::from_str(recipe.input_defaults).unwrap_or_default();
    all.extend(fields.clone());
    all.into()
}

/// `null` is the input of a step that runs alone and reads none.
pub(super) fn check(job: &Job<'_>, input: &Value) -> Result<(), Cause> {
    let (Some(recipe), false) = (job.recipe, input.is_null()) else { return Ok(()) };
    let Some(fields) = input.as_object() else {
        return Err(wrong("", format!("they must be an object, not {}", kind(input))));
    };
    if let Some(name) = fields.keys().find(|name| !recipe.inputs.contains(&name.as_str())) {
        return Err(wrong("", format!("it has no step or input `{}`", name.escape_debug())));
    }
    let Ok(schema) = serde_json::from_str(recipe.input_schema) else { return Ok(()) };
    let errors = Validator::new(&schema).errors(input);
    errors.first().map_or(Ok(()), |error| Err(wrong(error.pointer(), error.message())))
}
