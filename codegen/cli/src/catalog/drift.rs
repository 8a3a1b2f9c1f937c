//! How a server differs from its saved catalog, and which steps that breaks.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use agentbind::exact;
use agentbind_build::Severity;
use agentbind_build::internal::diagnostic::{printable, quoted};
use agentbind_build::internal::load::{Files, Kind};
use agentbind_build::internal::model::{Caller, Parameter, Step};
use agentbind_build::internal::{Analysis, Options};
use serde_json::Value;

use super::files::{examine, folder_of, saved_tools, unreadable};
use crate::failure::{Failure, Outcome};
use crate::output::{self, counted};

/// What reaches generated code. A catalog that another program saved may hold more.
const COMPARED: [&str; 7] = [
    "/inputSchema",
    "/outputSchema",
    "/annotations/readOnlyHint",
    "/annotations/idempotentHint",
    "/annotations/title",
    "/title",
    "/description",
];

/// Fails if the `live` tools, whose catalog is `live_text`, are not those saved at `path`.
pub fn report(path: &Path, live: &[Value], live_text: String, options: &Options) -> Outcome {
    let saved = Files::default().document(path).map_err(unreadable)?;
    let changes = changes(saved_tools(saved.value()), live);
    if changes.is_empty() {
        output::status("Current", &format!("{}: {}", path.display(), counted(live.len(), "tool")));
        return Ok(());
    }
    let breaks = broken_steps(path, live_text, options);
    output::print(
        &changes.iter().chain(&breaks).map(|it| printable(it) + "\n").collect::<String>(),
    )?;
    Err(Failure::input(format!(
        "the server differs from `{}` in {}\n  help: pull again without `--check` to update it",
        path.display(),
        counted(changes.len(), "tool"),
    )))
}

fn changes(saved: &[Value], live: &[Value]) -> Vec<String> {
    let mut pairs = BTreeMap::<&str, [Option<&Value>; 2]>::new();
    for (side, tools) in [saved, live].into_iter().enumerate() {
        for tool in tools {
            pairs.entry(tool["name"].as_str().unwrap_or_default()).or_default()[side] = Some(tool);
        }
    }
    let describe = |(name, pair): (&str, [Option<&Value>; 2])| match pair {
        [None, _] => Some(format!("added: tool {}", quoted(name))),
        [_, None] => Some(format!("removed: tool {}", quoted(name))),
        [Some(old), Some(new)] => {
            let differs = |pointer: &&str| {
                let [old, new] = [old, new].map(|it| it.pointer(pointer).unwrap_or(&Value::Null));
                !exact::equal(old, new)
            };
            let parts: Vec<_> = COMPARED.into_iter().filter(differs).map(|it| &it[1..]).collect();
            (!parts.is_empty())
                .then(|| format!("changed: tool {} ({})", quoted(name), parts.join(", ")))
        }
    };
    pairs.into_iter().filter_map(describe).collect()
}

/// Checks the folder as it is and as it would be after a pull, and reports what is new.
fn broken_steps(path: &Path, live_text: String, options: &Options) -> Vec<String> {
    let mut files = Files::default();
    let before = examine(folder_of(path), &files, options);
    files.overlay(path, live_text);
    let after = examine(folder_of(path), &files, options);

    let mut breaks = new_errors(&before, &after);
    let old_steps: HashMap<_, _> = steps(&before).collect();
    for (ids @ (recipe, id), step) in steps(&after) {
        let changes = old_steps.get(&ids).into_iter().flat_map(|old| caller_changes(old, step));
        breaks.extend(changes.map(|it| format!("breaks: step `{id}` of recipe `{recipe}`: {it}")));
    }
    breaks
}

fn new_errors(before: &Analysis, after: &Analysis) -> Vec<String> {
    let known: HashSet<_> =
        before.diagnostics.iter().map(|it| (it.file(), it.pointer(), it.code())).collect();
    let errors = after.diagnostics.iter().filter(|it| it.severity() == Severity::Error);
    let errors = errors.filter(|it| !known.contains(&(it.file(), it.pointer(), it.code())));
    let describe = |error: &agentbind_build::Diagnostic| {
        let step = step_at(after, error.file(), error.pointer()).unwrap_or_default();
        let place = format!("{}:{}:{}", error.file().display(), error.line(), error.column());
        format!("breaks: {step}{} ({place})", error.message())
    };
    errors.map(describe).collect()
}

/// Names the step that holds `/recipes/N/steps/M/...`.
fn step_at(analysis: &Analysis, file: &Path, pointer: &str) -> Option<String> {
    let (Kind::Recipes, Some(document)) = analysis.inputs.get(file)? else { return None };
    let segments: Vec<_> = pointer.split('/').collect();
    let id = |depth| document.value().pointer(&segments.get(..depth)?.join("/"))?["id"].as_str();
    Some(format!("step `{}` of recipe `{}`: ", id(5)?, id(3)?))
}

/// Each step whose tool is known, by the ids of its recipe and itself.
fn steps(analysis: &Analysis) -> impl Iterator<Item = ((&str, &str), &Step)> {
    let recipes = analysis.project.recipes.iter();
    let steps = recipes.flat_map(|it| it.steps.iter().map(|step| ((it.id(), step.id()), step)));
    steps.filter(|(_, step)| step.tool.is_some())
}

/// What no manifest shows: changes to the parameters that are left to the caller.
fn caller_changes(old: &Step, new: &Step) -> Vec<String> {
    let (Some(old), Some(new)) = (left_to_caller(old), left_to_caller(new)) else {
        return Vec::new();
    };
    let owed = new.iter().filter(|it| it.required && !old.contains(it));
    let gone = old.iter().filter(|it| new.iter().all(|kept| kept.name != it.name));
    let owed = owed.map(|it| format!("its caller must now give {}", quoted(&it.name)));
    owed.chain(gone.map(|it| format!("its caller can no longer give {}", quoted(&it.name))))
        .collect()
}

fn left_to_caller(step: &Step) -> Option<&[Parameter]> {
    match &step.caller {
        Caller::Nothing => Some(&[]),
        Caller::Listed(parameters) => Some(parameters),
        Caller::Anything => None,
    }
}
