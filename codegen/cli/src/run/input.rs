//! The caller's parameters, from `--input`.

use std::path::Path;

use agentbind::recipe::RecipeInfo;
use agentbind_build::internal::diagnostic::{codes, did_you_mean, quoted};
use agentbind_build::internal::load::{Document, Source};
use agentbind_build::internal::model::Outline;
use agentbind_build::internal::plan::{Recipe, Step};
use serde_json::Value;

use crate::failure::{Failure, Outcome};

/// The recipe's own inputs, and the parameters by step id.
pub fn read(path: Option<&Path>, plan: &Recipe, recipe: &'static RecipeInfo) -> Outcome<Value> {
    let Some(path) = path else { return Ok(Value::Null) };
    let refuse = |reason: String| Failure::cannot("use the input", path, reason);
    let text = match path.to_str() {
        Some("-") => std::io::read_to_string(std::io::stdin()),
        _ => std::fs::read_to_string(path),
    };
    let text = text.map_err(|error| Failure::cannot("read", path, error))?;
    // Neither the source line nor the message is shown, since both may quote a secret.
    let document = Document::parse(Source::new(path, text.trim_start_matches('\u{feff}')))
        .map_err(|it| {
            let summary = codes::find(it.code()).map_or(it.code(), |code| code.summary);
            refuse(format!("line {}, column {}: {summary}", it.line(), it.column()))
        })?;
    if let Some(at) = document.rounded_number("") {
        let (line, help) =
            (at.span().start().line, "write it as a string, or as an integer that fits in 64 bits");
        return Err(refuse(format!("line {line}: a number would be sent rounded; {help}")));
    }
    let Value::Object(steps) = document.value() else {
        return Err(refuse(
            "it must be an object of step id -> parameters, beside any inputs of the recipe"
                .to_owned(),
        ));
    };
    let entry = |(id, parameters): (&String, &Value)| {
        if recipe.inputs.contains(&id.as_str()) {
            return Ok((id.clone(), parameters.clone()));
        }
        let index = super::step_id::index(recipe, id).map_err(|no_step| match recipe.inputs {
            [] => no_step,
            own => {
                let known = own.iter().copied().chain(recipe.steps.iter().map(|step| step.id));
                format!(
                    "recipe `{}` has no input or step {}{}",
                    recipe.id,
                    quoted(id),
                    did_you_mean(id, known)
                )
            }
        })?;
        check_names(&plan.steps[index], parameters)?;
        let mut parameters = parameters.clone();
        plan.steps[index]
            .tool
            .iter()
            .try_for_each(|tool| super::files::read(tool, &mut parameters))?;
        Ok((id.clone(), parameters))
    };
    steps.iter().map(entry).collect::<Result<_, _>>().map_err(refuse)
}

/// A schema that lists its parameters is taken as complete, as it is for a manifest.
fn check_names(step: &Step, parameters: &Value) -> Result<(), String> {
    let Some(schema) = step.tool.as_ref().and_then(|tool| tool.input.as_ref()) else {
        return Ok(());
    };
    let outline = Outline::of(schema);
    let mut names = parameters.as_object().into_iter().flat_map(|it| it.keys());
    match names.find(|name| outline.field(name).is_none()) {
        Some(name) => {
            let hint = did_you_mean(name, outline.fields());
            Err(format!("step `{}` has no parameter {}{hint}", step.id, quoted(name)))
        }
        None => Ok(()),
    }
}
