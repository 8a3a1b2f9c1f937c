//! The caller's parameters, from `--input`.

use std::path::Path;

use agentbind::exact::File;
use agentbind::tool::Protocol;
use agentbind_build::internal::check::written::{Form, Mistake, Reading, Written, input_mistakes};
use agentbind_build::internal::diagnostic::{codes, did_you_mean, quoted};
use agentbind_build::internal::load::{Document, Source};
use agentbind_build::internal::model::Outline;
use agentbind_build::internal::plan::{Recipe, Step};
use agentbind_core::credential::names_credential;
use agentbind_core::pointer;
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};

/// The recipe's own inputs, and the parameters by step id. `opened` gets the files that they name.
pub fn read(path: Option<&Path>, recipe: &Recipe, opened: &mut Vec<File>) -> Outcome<Value> {
    let Some(path) = path else {
        return match recipe.is_tool && recipe.step(0).agent().is_some() {
            true => Err(Failure::usage("an agent needs a message; pass `--text TEXT`")),
            false => Ok(Value::Null),
        };
    };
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
        let of = match recipe.model.is_workflow() {
            _ if recipe.is_tool => "the arguments by their names",
            true => "the workflow's inputs",
            false => "step id -> parameters, beside any inputs of the recipe",
        };
        return Err(refuse(format!("it must be an object of {of}")));
    };
    if recipe.is_tool {
        let written =
            Written { document: &document, pointer: String::new(), value: document.value() };
        return Ok(
            json!({ &recipe.id: arguments(&recipe.step(0), &written, opened).map_err(refuse)? }),
        );
    }
    let entry = |(id, parameters): (&String, &Value)| {
        let written =
            Written { document: &document, pointer: pointer::join("", id), value: parameters };
        if recipe.input_names().contains(id) {
            check_input(recipe, id, &written)?;
            return Ok((id.clone(), parameters.clone()));
        } else if recipe.model.is_workflow() {
            let hint = did_you_mean(id, recipe.input_names());
            return Err(format!(
                "workflow {} has no input {}{hint}",
                quoted(&recipe.id),
                quoted(id)
            ));
        }
        let index = recipe.index_of(id).ok_or_else(|| unknown_key(recipe, id))?;
        Ok((id.clone(), arguments(&recipe.step(index), &written, opened)?))
    };
    steps.iter().map(entry).collect::<Result<_, _>>().map_err(refuse)
}

/// Why `key` cannot stand at the top of the input.
fn unknown_key(recipe: &Recipe, key: &str) -> String {
    let has_parameter = |step: &Step| {
        step.is_open(key) && input_outline(step).is_some_and(|it| it.fields().contains(&key))
    };
    let (own, ids) = (recipe.input_names(), recipe.steps.iter().map(|step| &step.id));
    let hint = match recipe.steps().find(has_parameter) {
        Some(step) => {
            format!("; it is a parameter, so put it under its step, such as `{}`", step.id)
        }
        None => did_you_mean(key, own.iter().chain(ids).map(String::as_str)),
    };
    let noun = if own.is_empty() { "step" } else { "input or step" };
    format!("recipe `{}` has no {noun} {}{hint}", recipe.id, quoted(key))
}

/// The input of an agent that is called alone. `-` reads standard input.
pub fn message(text: &str, recipe: &Recipe) -> Outcome<Value> {
    if !recipe.is_tool || recipe.step(0).agent().is_none() {
        return Err(Failure::usage(
            "`--text` is for an agent or a Pi workflow; pass `--input FILE`",
        ));
    }
    Ok(json!({ &recipe.id: { "input": self::text(text)? } }))
}

/// The value of `--text`.
pub fn text(flag: &str) -> Outcome<String> {
    match flag {
        "-" => std::io::read_to_string(std::io::stdin())
            .map_err(|error| Failure::cannot("read", flag.as_ref(), error)),
        _ => Ok(flag.to_owned()),
    }
}

/// The step of an `--assume-done`, and the result in its file.
pub fn assumption(flag: &str) -> Outcome<(&str, Option<agentbind::Json>)> {
    let Some((step, path)) = flag.split_once('=') else { return Ok((flag, None)) };
    let cannot = |cause: String| Failure::cannot("read a result from", path.as_ref(), cause);
    let text = std::fs::read_to_string(path).map_err(|it| cannot(it.to_string()))?;
    let result = text.trim_start_matches('\u{feff}').parse::<agentbind::Json>();
    Ok((step, Some(result.map_err(|it| cannot(it.to_string()))?)))
}

/// The parameters of one step, with their files.
fn arguments(step: &Step, written: &Written<'_>, opened: &mut Vec<File>) -> Result<Value, String> {
    check_names(step, written.value)?;
    check_parameters(step, written)?;
    let mut parameters = written.value.clone();
    step.model
        .tool
        .iter()
        .try_for_each(|tool| super::files::read(tool, &mut parameters, opened))?;
    Ok(parameters)
}

fn input_outline<'a>(step: &'a Step) -> Option<Outline<'a>> {
    Some(Outline::of(step.model.tool.as_ref()?.input.as_ref()?))
}

/// A schema that lists its parameters is taken as complete, as it is for a manifest.
fn check_names(step: &Step, parameters: &Value) -> Result<(), String> {
    let Some(outline) = input_outline(step) else { return Ok(()) };
    let mut names = parameters.as_object().into_iter().flat_map(|it| it.keys());
    match names.find(|name| outline.field(name).is_none()) {
        Some(name) => {
            let hint = did_you_mean(name, outline.fields());
            let noun = if step.id == step.tool.name { "tool" } else { "step" };
            Err(format!("{noun} `{}` has no parameter {}{hint}", step.id, quoted(name)))
        }
        None => Ok(()),
    }
}

fn check_input(recipe: &Recipe, name: &str, written: &Written<'_>) -> Result<(), String> {
    let Some(input) = &recipe.model.input else { return Ok(()) };
    let readings = recipe.steps().flat_map(|step| {
        step.model.mappings.iter().map(move |mapping| Reading {
            tool: step.model.tool.as_deref(),
            is_rest: step.protocol == Protocol::Rest,
            for_each: step.model.control.for_each.as_deref(),
            mapping,
        })
    });
    let mistakes = input_mistakes(name, written, &input.schema, readings);
    refuse_first(mistakes, name, input.unshown.iter().any(|it| it == name))
}

fn check_parameters(step: &Step, all: &Written<'_>) -> Result<(), String> {
    let tool = step.model.tool.as_deref();
    let parameters = input_outline(step).unwrap_or_else(Outline::any);
    for (name, written) in all.parts() {
        let form = Form::of(tool, step.protocol == Protocol::Rest, &name);
        let mistakes = parameters.field(&name).map(|it| written.mistakes(&it, form));
        let is_secret = tool.is_some_and(|tool| tool.secrets.contains(&name));
        refuse_first(mistakes.unwrap_or_default(), &format!("{}.{name}", step.id), is_secret)?;
    }
    Ok(())
}

fn refuse_first(mistakes: Vec<Mistake>, name: &str, is_secret: bool) -> Result<(), String> {
    let Some(Mistake { at, message, help, .. }) = mistakes.into_iter().next() else {
        return Ok(());
    };
    let is_secret = is_secret || pointer::segments(&at.pointer()).any(|key| names_credential(&key));
    let help = help.filter(|_| !is_secret).map(|it| format!("\n  help: {it}")).unwrap_or_default();
    let start = at.span().start();
    Err(format!("line {}, column {}: {} {message}{help}", start.line, start.column, quoted(name)))
}
