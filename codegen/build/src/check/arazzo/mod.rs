//! The rules of Arazzo documents. Each workflow becomes a recipe whose steps have flows.
//!
//! A runtime expression becomes a path of the plan, so types, secrets and missing values work as in
//! recipes. Only the messages are Arazzo's own.

mod actions;
mod arguments;
mod criteria;
mod expression;
mod payload;
mod query;
mod request;
mod routes;
mod scope;
pub mod sources;
mod statuses;
mod syntax;
mod term;
mod value;
mod workflow;
mod written;

use std::collections::HashMap;
use std::sync::Arc;

use agentbind_core::recipe::DEEPEST_RECIPE;
use agentbind_schema::names;

use self::actions::LISTS;
use self::scope::Callees;
use self::sources::Described;
use super::recipe::subrecipes::MAX_STEPS;
use super::recipe::{order, subrecipe};
use super::written::Written;
use super::{Context, Unique};
use crate::diagnostic::codes::{arazzo, limit, recipe};
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Catalog, Recipe, Subrecipe};

/// The most steps that one workflow may have, and the most parameters and actions that they inherit together.
const MOST_OWN_STEPS: usize = 1000;
const MOST_INHERITED: usize = 20_000;

/// A workflow among those of all documents.
struct Listed<'a> {
    described: &'a Described<'a>,
    written: Written<'a>,
    /// Each place at which it names a workflow, with the index of that.
    runs: Vec<(Written<'a>, Option<usize>)>,
    recipe: Option<Recipe>,
    /// It as a step sees it, once one has asked.
    inner: Option<Option<Arc<Subrecipe>>>,
    /// What it needs that is not supported.
    refusals: Vec<Diagnostic>,
}

/// Checks the workflows that are needed, and makes a recipe of each.
///
/// One that runs others is checked after them, since it needs their types.
pub(super) fn workflows(
    cx: &mut Context<'_>,
    documents: &[Described<'_>],
    catalogs: &[Catalog],
) -> Vec<Recipe> {
    let mut all = list(cx, documents);
    let edges: Vec<Vec<_>> =
        all.iter().map(|it| it.runs.iter().filter_map(|it| it.1).collect()).collect();
    let order = order::sort(&Vec::from_iter(edges.iter().map(Vec::as_slice)));
    for cycle in &order.cycles {
        let circle: Vec<_> =
            cycle.iter().chain(&cycle[..1]).map(|&it| quoted(all[it].id())).collect();
        let message = format!("{} runs itself: {}", circle[0], circle.join(" runs "));
        let name = all[cycle[0]].runs.iter().find(|it| it.1 == Some(cycle[1 % cycle.len()]));
        let help = "to repeat steps, go to a step of the same workflow";
        name.into_iter().for_each(|it| {
            cx.report(Diagnostic::new(&arazzo::CYCLE, it.0.at(), &message).with_help(help))
        });
    }
    for index in order.steps {
        let (recipe, mut found) = cx.capture(|cx| check(cx, &mut all, index, catalogs));
        all[index].refusals =
            found.extract_if(.., |it| it.code() == arazzo::UNSUPPORTED.id).collect();
        if all[index].refusals.is_empty() {
            all[index].recipe = report(cx, &all[index], recipe, found);
        }
    }
    // What is not supported fails a build only if it was asked for, or if nothing else is left.
    for file in all.chunk_by(|a, b| std::ptr::eq(a.described, b.described)) {
        let has_others =
            cx.options.recipes.is_empty() && file.iter().any(|it| it.refusals.is_empty());
        for (workflow, refusal) in
            file.iter().flat_map(|it| it.refusals.iter().map(move |one| (it, one)))
        {
            let message = format!(
                "the workflow {} is left out: {}",
                quoted(workflow.id()),
                refusal.message()
            );
            cx.report(if has_others {
                refusal.restated(&arazzo::LEFT_OUT, message)
            } else {
                refusal.clone()
            });
        }
    }
    all.into_iter().filter_map(|it| it.recipe).collect()
}

/// The workflows that are needed, with the workflows that they name looked up.
fn list<'a>(cx: &mut Context<'_>, documents: &'a [Described<'a>]) -> Vec<Listed<'a>> {
    let (mut all, mut indices) = (Vec::new(), HashMap::new());
    let mut ids = Unique::new("workflow id", &arazzo::DUPLICATE, &recipe::NAME_CLASH);
    for (file, described) in documents.iter().enumerate() {
        let Described { document, .. } = *described;
        let root = Written { document, pointer: String::new(), value: document.value() };
        for source in root.list("sourceDescriptions").iter().filter(|it| it.has("x-serverUrl")) {
            let warning = Diagnostic::new(
                &arazzo::IGNORED_SERVER,
                source.get("x-serverUrl").at_key(),
                "`x-serverUrl` is not used",
            );
            let help = format!(
                "give the client that base URL, as with `--base-url {}=URL`",
                source.get("name").text()
            );
            cx.report(
                warning
                    .with_label("requests go to the server of the OpenAPI document")
                    .with_help(help),
            );
        }
        for (position, written) in root.list("workflows").into_iter().enumerate() {
            let id = written.get("workflowId");
            if id.value.is_string() && cx.selection.needs(id.text()) {
                ids.claim(cx, id.text(), &[&names::snake(id.text())], id.at());
                indices.insert((file, position), all.len());
                let (runs, recipe, inner, refusals) = Default::default();
                all.push((file, Listed { described, written, runs, recipe, inner, refusals }));
            }
        }
    }
    let look_up = |(file, mut listed): (usize, Listed<'a>)| {
        for name in cx.capture(|cx| listed.names(cx)).0 {
            let found = listed.described.workflow(cx, &name.pointer);
            listed.runs.push((
                name,
                found.and_then(|(other, it)| indices.get(&(other.unwrap_or(file), it)).copied()),
            ));
        }
        listed
    };
    all.into_iter().map(look_up).collect()
}

impl<'a> Listed<'a> {
    fn id(&self) -> &'a str {
        self.written.get("workflowId").text()
    }

    /// Each place at which it names a workflow.
    fn names(&self, cx: &mut Context<'_>) -> Vec<Written<'a>> {
        let steps = self.written.list("steps");
        let mut actions = Vec::new();
        for (sort, key) in LISTS {
            actions.extend(actions::list(cx, &self.written, sort, sort));
            steps.iter().for_each(|step| actions.extend(actions::list(cx, step, key, sort)));
        }
        actions.retain(|it| it.value["type"] != "end");
        let named = steps
            .iter()
            .chain(&actions)
            .filter(|it| it.has("workflowId"))
            .map(|it| it.get("workflowId"));
        self.written.list("dependsOn").into_iter().chain(named).collect()
    }

    fn inner(&mut self, cx: &mut Context<'_>) -> Option<Arc<Subrecipe>> {
        let (recipe, at) =
            (self.recipe.as_ref().filter(|it| it.is_sound)?, self.written.get("workflowId").at());
        let prepare = || {
            let inner = subrecipe(recipe, at.clone());
            if inner.is_none() {
                let message = format!(
                    "the type of what {} gives is too large for a step",
                    quoted(recipe.id())
                );
                cx.report(Diagnostic::new(&limit::RECIPE_SIZE, at, message));
            }
            inner.map(Arc::new)
        };
        self.inner.get_or_insert_with(prepare).clone()
    }
}

fn check(
    cx: &mut Context<'_>,
    all: &mut [Listed<'_>],
    index: usize,
    catalogs: &[Catalog],
) -> Option<Recipe> {
    let (written, mut callees) = (all[index].written.clone(), Callees::new());
    for (name, target) in all[index].runs.clone() {
        if target.is_some_and(|it| !all[it].refusals.is_empty()) {
            let message = format!("{} needs what is not supported", quoted(name.text()));
            cx.report(Diagnostic::new(&arazzo::UNSUPPORTED, name.at(), message));
        }
        callees.insert(name.pointer, target.and_then(|it| all[it].inner(cx)));
    }
    let too_large = |cx: &mut Context<'_>, excess: String| {
        let message = format!("this workflow has more than {excess}");
        cx.report(Diagnostic::new(&limit::RECIPE_SIZE, written.get("workflowId").at(), message));
        None
    };
    let (count, keys) = (written.list("steps").len(), ["parameters", LISTS[0].0, LISTS[1].0]);
    let inherited = keys.iter().flat_map(|key| written.list(key));
    let runs = inherited
        .clone()
        .filter(|it| it.has("parameters") || it.has("reference"))
        .count()
        .min(all[index].runs.len());
    if count * (1 + runs) + all[index].runs.len() > 2 * MOST_OWN_STEPS || count > MOST_OWN_STEPS {
        return too_large(
            cx,
            format!("{MOST_OWN_STEPS} steps, or as many ways to run other workflows"),
        );
    } else if count * inherited.count() > MOST_INHERITED {
        return too_large(
            cx,
            format!("{MOST_INHERITED} parameters and actions that its steps inherit"),
        );
    } else if callees.values().flatten().any(|it| it.depth >= DEEPEST_RECIPE) {
        return too_large(cx, format!("{DEEPEST_RECIPE} levels of workflows inside it"));
    }
    let recipe = workflow::check(cx, (all[index].described, catalogs), written.clone(), &callees);
    let size = recipe.steps.iter().map(|step| 1 + step.inner().map_or(0, |it| it.size));
    match size.sum::<usize>() > MAX_STEPS {
        true => {
            too_large(cx, format!("{MAX_STEPS} steps with those of the workflows that it runs"))
        }
        false => Some(recipe),
    }
}

/// Reports what was found in a workflow, and notes whether it is sound.
fn report(
    cx: &mut Context<'_>,
    listed: &Listed<'_>,
    recipe: Option<Recipe>,
    found: Vec<Diagnostic>,
) -> Option<Recipe> {
    let Written { document, pointer, .. } = &listed.written;
    let fits_schema = cx.is_sound(document, pointer) && cx.is_sound(document, "/components");
    let is_sound = fits_schema && !found.iter().any(Diagnostic::is_error);
    // What seems to be absent may be the part that the schema refused, or one that is misnamed.
    let is_whole = fits_schema && found.iter().all(|it| it.code() != arazzo::DUPLICATE.id);
    let of_absence = [
        &arazzo::MISSING_PARAMETER,
        &arazzo::NOT_RUN,
        &arazzo::UNREACHABLE,
        &arazzo::UNKNOWN_STEP,
        &arazzo::UNKNOWN_INPUT,
        &arazzo::UNKNOWN_OUTPUT,
        &arazzo::UNKNOWN_COMPONENT,
        &arazzo::SYNTAX,
    ];
    let is_certain = |it: &Diagnostic| {
        (is_whole || of_absence.iter().all(|code| code.id != it.code()))
// A criterion that has an error may be what rules out the absence.
 && (is_sound || it.code() != arazzo::MAY_BE_ABSENT.id)
    };
    found.into_iter().filter(is_certain).for_each(|it| cx.report(it));
    recipe.map(|it| Recipe { is_sound: is_sound && it.is_sound, ..it })
}
