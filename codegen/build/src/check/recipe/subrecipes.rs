//! Steps that run another recipe: which one, in what order to check them, and what that one is as a tool.

use std::collections::HashMap;
use std::sync::Arc;

use agentbind_core::recipe::path::{Function, Operand, Path, Selector};
use agentbind_core::recipe::{DEEPEST_RECIPE, RECIPE_PREFIX};

use super::{approvals, order};
use crate::check::Context;
use crate::diagnostic::codes::{limit, recipe};
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::load::{Document, Inputs, Kind, Location, written_recipes};
use crate::model::{Control, Layer, Place, Recipe, Step, Subrecipe, Tool};
use crate::plan::{lower, schemas};

/// The most steps that a recipe may have with those of the recipes that it runs.
pub const MAX_STEPS: usize = 10_000;

/// The recipes that one recipe runs, by id. One that has an error is left out.
pub type Callees = HashMap<String, Arc<Subrecipe>>;

/// A recipe among those of the project.
pub struct Listed<'a> {
    pub document: &'a Document,
    pub pointer: String,
    pub id: String,
    /// The index of each step that runs a recipe, with the id of that.
    pub calls: Vec<(usize, String)>,
    /// `None` until it is checked.
    pub recipe: Option<Recipe>,
}

impl Listed<'_> {
    pub fn id_pointer(&self) -> String {
        self.recipe.as_ref().map_or_else(|| format!("{}/id", self.pointer), Recipe::id_pointer)
    }

    /// Where a step names the recipe that it runs.
    fn at(&self, (step, id): &(usize, String)) -> Location {
        let pointer = format!("{}/steps/{step}/tool", self.pointer);
        self.document.within(&pointer, RECIPE_PREFIX.len()..RECIPE_PREFIX.len() + id.len())
    }
}

/// Has `check` check each recipe that runs others, after those.
pub fn check_callers(
    cx: &mut Context<'_>,
    inputs: &Inputs,
    all: &mut [Listed<'_>],
    check: &dyn Fn(&mut Context<'_>, usize, &Callees) -> Recipe,
) {
    let targets = targets(cx, inputs, all);
    let edges: Vec<Vec<_>> =
        targets.iter().map(|it| it.iter().flatten().copied().collect()).collect();
    let order = order::sort(&edges.iter().map(Vec::as_slice).collect::<Vec<_>>());
    for cycle in &order.cycles {
        let (first, next) = (&all[cycle[0]], cycle[1 % cycle.len()]);
        let position = targets[cycle[0]].iter().position(|it| *it == Some(next));
        let circle: Vec<_> =
            cycle.iter().chain(&cycle[..1]).map(|&it| quoted(&all[it].id)).collect();
        let at = first.at(&first.calls[position.unwrap_or_default()]);
        let message = format!("{} runs itself: {}", quoted(&first.id), circle.join(" runs "));
        let help = "a run of it would never end: remove one of these steps";
        cx.report(Diagnostic::new(&recipe::CYCLE, at, message).with_help(help));
    }
    let mut prepared = HashMap::new();
    for index in order.steps {
        if all[index].recipe.is_some() {
            continue;
        }
        let (mut callees, caller) = (Callees::new(), &all[index]);
        let own = caller.document.value().pointer(&format!("{}/steps", caller.pointer));
        let mut size = own.and_then(|it| it.as_array()).map_or(0, Vec::len);
        for (call, target) in caller.calls.iter().zip(&targets[index]) {
            let Some(target) = *target else { continue };
            let inner = prepared.entry(target).or_insert_with(|| prepare(cx, &all[target]));
            let Some(inner) = inner else { continue };
            size += inner.size;
            let excess = match inner.depth {
                DEEPEST_RECIPE.. => format!("{DEEPEST_RECIPE} levels of recipes inside it"),
                _ if size > MAX_STEPS => format!("{MAX_STEPS} steps"),
                _ => {
                    callees.insert(call.1.clone(), inner.clone());
                    continue;
                }
            };
            let message =
                format!("with this recipe, {} has more than {excess}", quoted(&caller.id));
            cx.report(Diagnostic::new(&limit::RECIPE_SIZE, caller.at(call), message));
            callees.clear();
            break;
        }
        all[index].recipe = Some(check(cx, index, &callees));
    }
}

/// For each call of each recipe, the index of the recipe that it runs. An unknown one is reported.
fn targets(cx: &mut Context<'_>, inputs: &Inputs, all: &[Listed<'_>]) -> Vec<Vec<Option<usize>>> {
    let mut ids = HashMap::new();
    for (index, listed) in all.iter().enumerate() {
        // An id that is used twice has its own error.
        ids.entry(&listed.id).and_modify(|it| *it = None).or_insert(Some(index));
    }
    let mut target = |caller: &Listed<'_>, call: &(usize, String)| match ids.get(&call.1) {
        Some(&Some(other)) if all[other].document.folder() != caller.document.folder() => {
            let message = format!("{} is a recipe of another folder", quoted(&call.1));
            let error = Diagnostic::new(&recipe::UNKNOWN_TOOL, caller.at(call), message);
            cx.report(error.with_help("a step can run only the recipes beside its own file"));
            None
        }
        Some(&index) => index,
        None => {
            report_unknown(cx, inputs, caller, call);
            None
        }
    };
    all.iter().map(|it| it.calls.iter().map(|call| target(it, call)).collect()).collect()
}

fn report_unknown(
    cx: &mut Context<'_>,
    inputs: &Inputs,
    caller: &Listed<'_>,
    call: &(usize, String),
) {
    let beside = inputs.paths().filter(|path| path.parent() == caller.document.path().parent());
    let files = beside
        .filter_map(|path| inputs.get(path))
        .filter(|it| matches!(it.0, Kind::Recipes | Kind::Arazzo));
    // A file that does not parse may hold the recipe, and so may one whose list or id has an error.
    let Some(files) = files.map(|it| it.1).collect::<Option<Vec<_>>>() else { return };
    let mut ids = Vec::new();
    for file in files.into_iter().filter(|_| cx.still_guesses()) {
        let workflows = file.value()["workflows"].as_array().into_iter().flatten();
        ids.extend(workflows.filter_map(|it| it["workflowId"].as_str()));
        for (index, recipe) in written_recipes(file).enumerate() {
            if !cx.is_sound(file, &format!("/recipes/{index}/id")) {
                return;
            }
            ids.extend(recipe["id"].as_str().filter(|id| *id != caller.id));
        }
    }
    let message = format!("this folder has no recipe {}", quoted(&call.1));
    cx.report_unknown(Diagnostic::new(&recipe::UNKNOWN_TOOL, caller.at(call), message), |error| {
        let has = if ids.is_empty() { "no other".to_owned() } else { listed(&ids) };
        error.with_label(format!("it has {has}")).with_suggestion(&call.1, &ids)
    });
}

/// `None` if the recipe has an error, or is still to be checked since it is part of a cycle.
fn prepare(cx: &mut Context<'_>, listed: &Listed<'_>) -> Option<Arc<Subrecipe>> {
    let recipe = listed.recipe.as_ref().filter(|it| it.is_sound)?;
    let at = listed.document.at(&listed.id_pointer());
    let inner = subrecipe(recipe, at.clone());
    if inner.is_none() {
        let message =
            format!("the type of what {} gives is too large for a step", quoted(&listed.id));
        let help = "give it an `x-output` with only the values that its callers need";
        cx.report(Diagnostic::new(&limit::RECIPE_SIZE, at, message).with_help(help));
    }
    inner.map(Arc::new)
}

/// A sound recipe, whose id is written `at`, as a step sees it. `None` if its output's schema is too large.
#[doc(hidden)]
pub fn subrecipe(recipe: &Recipe, at: Location) -> Option<Subrecipe> {
    let lowered = lower(recipe);
    let info = lowered.as_tool();
    let output = schemas::as_result(&lowered, true)?;
    let tool = Tool {
        title: Some(recipe.manifest.title.clone()),
        description: Some(recipe.manifest.description.clone()),
        input: Some(schemas::input(&lowered, false)),
        // A path into a gap skips its reader, and so never finds the `null` that stands for it.
        output: Some(schemas::as_result(&lower(&without_gaps(recipe)), false)?),
        read_only: info.read_only,
        idempotent: info.idempotent,
        destructive: info.destructive,
        open_world: info.open_world,
        secrets: info.secrets,
        password_fields: info.password_fields,
        ..Tool::named(&info.name, "", at)
    };
    let inner = || recipe.steps.iter().filter_map(Step::inner);
    Some(Subrecipe {
        recipe: recipe.clone(),
        plan: lowered.plan.into(),
        tool: tool.into(),
        output,
        gaps: gaps(recipe),
        depth: inner().map(|it| it.depth + 1).max().unwrap_or(0),
        size: recipe.steps.len() + inner().map(|it| it.size).sum::<usize>(),
        skipped_with_approval: approvals::skipped_outputs(recipe),
    })
}

/// The recipe as it is in a run that skips and tolerates nothing.
fn without_gaps(recipe: &Recipe) -> Recipe {
    let mut recipe = recipe.clone();
    for step in &mut recipe.steps {
        let Control { for_each, max_pages, .. } = std::mem::take(&mut step.control);
        step.control = Control { for_each, max_pages, ..Control::default() };
        step.action = Default::default();
    }
    recipe
}

/// The places in a recipe's output that may be a gap.
fn gaps(recipe: &Recipe) -> Vec<Place> {
    let mut all = Vec::new();
    let mut add = |name: &str, is_a_gap: bool, inside: Vec<Place>| {
        let places = is_a_gap.then(Place::new).into_iter().chain(inside);
        all.extend(places.map(|rest| [vec![Some(name.to_owned())], rest].concat()));
    };
    for step in recipe.steps.iter().filter(|_| recipe.outputs_its_steps()) {
        let is_a_gap = step.control.layers().first() == Some(&Layer::Option);
        add(step.id(), is_a_gap, gaps_inside(&step.control, &[], false));
    }
    let controls: HashMap<_, _> = recipe.steps.iter().map(|it| (it.id(), &it.control)).collect();
    let source = |path: &Path| controls.get(&*path.step);
    for output in &recipe.outputs {
        let mut needed = output.value.needed_paths();
        let is_a_gap = needed.any(|path| source(path).is_some_and(|it| it.may_skip_reader(path)));
        let inside = |Operand { path, function, .. }: &Operand| {
            let control =
                source(path).filter(|_| matches!(function, None | Some(Function::Value)))?;
            let is_gathered = path.has_wildcard() && function.is_none();
            Some(gaps_inside(control, &Vec::from_iter(path.selectors()), is_gathered))
        };
        add(
            &output.name,
            is_a_gap,
            output.value.operands.iter().filter_map(inside).flatten().collect(),
        );
    }
    all
}

/// The places that may be a gap inside what selectors find in a step's result, or in the array
/// in which that `is_gathered`.
fn gaps_inside(control: &Control, selectors: &[&Selector], is_gathered: bool) -> Vec<Place> {
    let arrays = usize::from(is_gathered) + control.depth().saturating_sub(selectors.len());
    let rests = control.inner_gaps_from(selectors.iter().copied().skip(control.depth()));
    let inner = rests.into_iter().filter(|rest| !rest.is_empty());
    let elements = (selectors.is_empty() && control.has_missing_elements()).then(|| vec![None]);
    inner.map(|rest| [&vec![None; arrays], rest].concat()).chain(elements).collect()
}
