//! The rules of recipes: ids, order, paths, and how data flows from one tool into the next.

mod absence;
mod agents;
mod approvals;
mod blanks;
mod comparison;
mod conditions;
mod control;
pub(super) mod credentials;
mod data;
mod dependencies;
mod expression;
mod fallback;
pub(super) mod fixed;
pub(super) mod flow;
pub(super) mod interface;
mod nesting;
pub(super) mod order;
mod parameters;
mod presence;
mod reader;
pub(super) mod request;
mod scope;
pub(super) mod subrecipes;
mod symbols;
pub(super) mod target;
mod text;
mod tool;
mod undo;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use agentbind_core::exact::Integer;
use agentbind_core::recipe::RECIPE_PREFIX;
use agentbind_schema::names;

pub use self::agents::Agents;
use self::reader::{PathResolver, StepPart};
use self::scope::{Scope, Undo};
pub use self::subrecipes::subrecipe;
use self::subrecipes::{Callees, Listed};
use super::catalog::{Coverage, ToolIndex};
use super::{Context, Unique, schema};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Code, Diagnostic};
use crate::load::{Document, Inputs, Kind, Location};
use crate::manifest::{self, keys, recipes};
use crate::model::{Action, Caller, FileHeader, PathCount, Recipe, Step};

/// Checks the selected recipes of every file against the catalogs beside it.
///
/// One that runs others is checked after them, since it needs their types. `workflows` are those
/// of Arazzo documents, which are checked already. They are among the recipes that are returned.
pub(super) fn recipes(
    cx: &mut Context<'_>,
    inputs: &Inputs,
    toolboxes: &HashMap<&Path, ToolIndex>,
    agents: &Agents,
    workflows: Vec<Recipe>,
) -> Vec<Recipe> {
    let [none, broken] = [Coverage::NoCatalog, Coverage::Broken].map(ToolIndex::new);
    let toolbox = |document: &Document| {
        let empty = if inputs.has_broken_catalog(document.folder()) { &broken } else { &none };
        toolboxes.get(document.folder()).unwrap_or(empty)
    };
    let documents: Vec<_> = inputs.of(Kind::Recipes).collect();
    let files = cx.for_each(&documents, &|cx, document| {
        let mut all = Vec::new();
        for written in file(cx, document, toolbox(document)) {
            let calls = written.calls();
            let recipe = calls.is_empty().then(|| written.check(cx, agents, &Callees::new()));
            let (id, pointer) = (written.manifest.id.to_string(), written.pointer.clone());
            all.push((Listed { document, pointer, id, calls, recipe }, written));
        }
        all
    });
    let (mut listed, written): (Vec<_>, Vec<_>) = files.into_iter().flatten().unzip();
    listed.extend(workflows.into_iter().filter_map(|recipe| {
        let (document, pointer) = (inputs.get(&recipe.file)?.1?, recipe.pointer.clone());
        let id = recipe.id().to_owned();
        Some(Listed { document, pointer, id, calls: Vec::new(), recipe: Some(recipe) })
    }));
    let mut ids = Unique::new("recipe id", &recipe::DUPLICATE_ID, &recipe::NAME_CLASH);
    let mut of_workflows = HashSet::new();
    for (index, it) in listed.iter().enumerate() {
        // Two workflows of one id have their own error.
        let is_repeat = index >= written.len() && !of_workflows.insert(names::snake(&it.id));
        if !is_repeat && cx.is_sound(it.document, &it.id_pointer()) {
            ids.claim(cx, &it.id, &[&names::snake(&it.id)], it.document.at(&it.id_pointer()));
        }
    }
    subrecipes::check_callers(cx, inputs, &mut listed, &|cx, index, callees| {
        written[index].check(cx, agents, callees)
    });
    for file in listed[..written.len()].chunk_by(|a, b| a.document.path() == b.document.path()) {
        let (document, recipes) = (file[0].document, file.iter().flat_map(|it| &it.recipe));
        tool::warn_of_no_catalog(cx, document, toolbox(document), recipes);
    }
    listed.into_iter().filter_map(|it| it.recipe).collect()
}

/// A recipe that fits the schemas of its format, if only with stand-ins.
struct Written<'a> {
    document: &'a Document,
    pointer: String,
    toolbox: &'a ToolIndex,
    header: Arc<FileHeader>,
    manifest: recipes::defs::Recipe,
    keys: Option<keys::defs::Recipe>,
    /// False if those schemas found an error in it.
    is_sound: bool,
}

/// The recipes of a file that are needed.
fn file<'a>(
    cx: &mut Context<'_>,
    document: &'a Document,
    toolbox: &'a ToolIndex,
) -> Vec<Written<'a>> {
    let advise = |_: &str, diagnostic| blanks::offer(document, toolbox, diagnostic);
    let Some(file) = schema::parse_with::<manifest::Recipes>(cx, document, Kind::Recipes, advise)
    else {
        return Vec::new();
    };
    let keys = schema::parse_keys(cx, document).and_then(|it| it.recipes).unwrap_or_default();
    let header = Arc::new(FileHeader {
        version: file.version.clone(),
        generated_at: file.generated_at.to_string(),
        note: file.note.clone(),
    });
    let errors = cx.error_pointers(document);
    let position = |pointer: &String| pointer.split('/').nth(2)?.parse::<usize>().ok();
    let unsound: HashSet<_> = errors.iter().filter_map(position).collect();
    let mut keys = keys.into_iter();
    let all =
        file.recipes.iter().enumerate().map(|(index, manifest)| (index, manifest, keys.next()));
    all.filter(|(_, manifest, _)| cx.selection.needs(&manifest.id))
        .map(|(index, manifest, keys)| Written {
            document,
            pointer: format!("/recipes/{index}"),
            toolbox,
            header: header.clone(),
            manifest: manifest.clone(),
            keys,
            is_sound: !unsound.contains(&index),
        })
        .collect()
}

impl Written<'_> {
    /// The index of each step that runs a recipe, with the id of that.
    fn calls(&self) -> Vec<(usize, String)> {
        let steps = self.manifest.steps.iter().enumerate();
        let steps = steps.filter(|(_, step)| self.toolbox.named(&step.tool).is_empty());
        steps
            .filter_map(|(at, step)| Some((at, step.tool.strip_prefix(RECIPE_PREFIX)?.to_owned())))
            .collect()
    }

    fn check(&self, cx: &mut Context<'_>, agents: &Agents, callees: &Callees) -> Recipe {
        let undos = undo::written(&self.manifest, self.keys.as_ref(), self.toolbox);
        let (recipe, has_no_error) =
            cx.passes(|cx| Scope::new(cx, self, &undos, agents, callees).check(cx, &self.header));
        let is_sound = self.is_sound && cx.is_sound(self.document, &self.pointer);
        Recipe { is_sound: is_sound && has_no_error && recipe.is_sound, ..recipe }
    }
}

impl<'a> Scope<'a> {
    fn new(
        cx: &mut Context<'_>,
        written: &'a Written<'a>,
        undos: &'a [Undo],
        agents: &Agents,
        callees: &Callees,
    ) -> Self {
        let Written { document, toolbox, ref manifest, .. } = *written;
        let (pointer, keys) = (written.pointer.clone(), written.keys.as_ref());
        let at_input = format!("{pointer}/x-input");
        let has_input =
            keys.is_some_and(|it| it.x_input.is_some()) && cx.is_sound(document, &at_input);
        let mut scope = Self {
            document,
            pointer,
            manifest,
            toolbox,
            steps: HashMap::new(),
            ids_are_sound: true,
            undos,
            tools: Vec::new(),
            actions: Vec::new(),
            keys,
            controls: Vec::new(),
            input: has_input.then(|| interface::input(cx, document, &at_input)).flatten(),
            used_inputs: Default::default(),
            absences: Default::default(),
            replies: manifest.steps.iter().map(|_| Default::default()).collect(),
        };
        let mut ids = Unique::new("step id", &recipe::DUPLICATE_ID, &recipe::NAME_CLASH);
        for (index, step) in manifest.steps.iter().enumerate() {
            let id = step.id.as_str();
            if scope.is_sound(cx, index, "id") {
                ids.claim(cx, id, &[&names::snake(id), &names::pascal(id)], scope.at(index, "id"));
                let entry = scope.steps.entry(id).and_modify(|entry| *entry = None);
                scope.ids_are_sound &= entry.or_insert(Some(index)).is_some();
            } else {
                scope.ids_are_sound = false;
            }
            let (tool, action) = match step.tool.strip_prefix(RECIPE_PREFIX) {
                _ if !scope.is_sound(cx, index, "tool") => (None, Action::Call),
                _ if !scope.is_local(index) => {
                    let agent = agents.resolve(cx, &scope, index);
                    (agent.unwrap_or_else(|| tool::resolve(cx, &scope, index)), Action::Call)
                }
                Some(id) => callees.get(id).map_or((None, Action::Call), |inner| {
                    (Some(inner.tool.clone()), Action::Run(inner.clone()))
                }),
                None => (data::tool(cx, &scope, index), Action::Data),
            };
            let mut control = scope.keys_of(index).map(control::written).unwrap_or_default();
            if let Action::Run(inner) = &action {
                control.inner_gaps = inner.gaps.clone();
            }
            // `x-pages` is refused there, and must not make its readers wrong too.
            control.max_pages.take_if(|_| scope.is_local(index));
            scope.tools.push(tool);
            scope.actions.push(action);
            scope.controls.push(control);
        }
        for index in (manifest.steps.len()..).take(undos.len()) {
            let tool = undo::tool(cx, &scope, index);
            scope.tools.push(tool);
            scope.actions.push(Action::Call);
            scope.controls.push(Default::default());
        }
        scope
    }

    fn check(mut self, cx: &mut Context<'_>, header: &Arc<FileHeader>) -> Recipe {
        let at = || self.document.at(&format!("{}/max_symbols", self.pointer));
        let written = &self.manifest.max_symbols;
        let max_symbols = limit(cx, &recipe::UNUSED_LIMIT, "max_symbols", written, &at);
        let count = self.manifest.steps.len();
        let mut parents: Vec<_> =
            (0..count).map(|it| dependencies::resolve(cx, &self, it)).collect();
        let order = dependencies::order(cx, &self, &parents);
        let (mut steps, mut paths, mut is_all_read) = (Vec::new(), PathCount::default(), true);
        // What a step gives may follow from those that it reads.
        for &index in &order {
            let parents = std::mem::take(&mut parents[index]);
            let mut reader = PathResolver::new(&self, Some((index, parents)));
            let mut step = self.check_step(cx, &mut reader, index, max_symbols);
            step.control = control::with_gaps(&self, &step);
            if matches!(step.action, Action::Data) {
                step.tool = data::typed(cx, &mut reader, index, &step);
            }
            (paths, is_all_read) = (paths.and(reader.count), is_all_read && reader.is_sound);
            (self.tools[index], self.controls[index]) = (step.tool.clone(), step.control.clone());
            self.replies[index] = Default::default();
            steps.push((index, step));
        }
        steps.sort_by_key(|(index, _)| *index);
        let steps: Vec<_> = steps.into_iter().map(|(_, step)| step).collect();
        let (outputs, of_outputs, are_outputs_sound) = interface::outputs(cx, &self);
        let (paths, is_all_read) = (paths.and(of_outputs), is_all_read && are_outputs_sound);
        self.check_input_names(cx, is_all_read && cx.is_sound(self.document, &self.pointer));
        agents::check_marks(cx, &self);
        absence::report(cx, &self);
        approvals::check_skips(cx, &self, &steps, &order);
        let is_sound = !(0..self.tools.len()).any(|index| self.is_tool_in_doubt(index));
        fixed::check_defaults(cx, &self, &steps);
        let mut input = self.input;
        if let Some(input) = &mut input {
            interface::mark_secrets(input, &steps);
            let pointer = format!("{}/x-input", self.pointer);
            interface::refuse_secret_defaults(cx, self.document, &pointer, input);
        }
        Recipe {
            id: self.manifest.id.to_string(),
            is_tool: false,
            start: None,
            file: self.document.path().to_owned(),
            header: header.clone(),
            manifest: self.manifest.clone(),
            max_symbols,
            order,
            steps,
            input,
            outputs,
            paths,
            is_selected: cx.selection.selects(&self.manifest.id),
            is_sound,
            pointer: self.pointer,
        }
    }

    fn check_step(
        &self,
        cx: &mut Context<'_>,
        reader: &mut PathResolver<'_, 'a>,
        index: usize,
        max_symbols: Option<usize>,
    ) -> Step {
        let (written, at) = (&self.step(index).max_items, || self.at(index, "max_items"));
        let max_items = limit(cx, &recipe::BAD_LIMIT, "max_items", written, &at);
        // A condition vouches for the paths that are read after it.
        conditions::when(cx, reader, index, false);
        let approve = approvals::text(cx, reader, index);
        control::fan_out(cx, reader, index);
        conditions::when(cx, reader, index, true);
        conditions::until(cx, reader, index);
        control::pages(cx, reader, index);
        control::tolerated(cx, self, index);
        let step = self.check_call(cx, reader, index, max_items, max_symbols);
        let undo = self.undos.binary_search_by_key(&index, |undo| undo.of).ok().map(|position| {
            let at = self.manifest.steps.len() + position;
            reader.part = StepPart::Undo;
            let call = self.check_call(cx, reader, at, None, None);
            reader.part = StepPart::Call;
            Box::new(undo::finish(cx, self, at, call))
        });
        let depends_on = reader.step.as_ref().map(|(_, it)| it.steps.clone()).unwrap_or_default();
        Step { depends_on, approve, undo, ..step }
    }

    /// Checks the arguments of a step or of an undo.
    fn check_call(
        &self,
        cx: &mut Context<'_>,
        reader: &mut PathResolver<'_, 'a>,
        index: usize,
        max_items: Option<usize>,
        max_symbols: Option<usize>,
    ) -> Step {
        let manifest = self.step(index);
        // A stand-in for a refused limit says nothing of what the author meant.
        let sound_limit = max_items.filter(|_| self.is_sound(cx, index, "max_items"));
        let mut mapped = parameters::mapped(cx, reader, index, sound_limit);
        mapped.mappings.extend(text::check(cx, reader, index));
        let mut fixed = fixed::check(cx, self, index);
        fixed.is_sound &= nesting::check(cx, self, index, &mut mapped.mappings, &mut fixed.values);
        absence::check_marks(cx, self, index, &mapped.mappings);
        let mut step = Step {
            id: manifest.id.to_string(),
            manifest: manifest.clone(),
            tool: self.tools[index].clone(),
            mappings: mapped.mappings,
            action: self.actions[index].clone(),
            depends_on: Vec::new(),
            fixed_params: fixed.values,
            max_items,
            caller: Caller::Anything,
            is_closed: self.is_closed() || self.undo(index).is_some(),
            control: self.controls[index].clone(),
            expectations: std::mem::take(&mut reader.expectations),
            approve: None,
            undo: None,
            undeclared: Vec::new(),
            flow: None,
        };
        step.caller = parameters::left_to_caller(cx, self, index, &step);
        credentials::check(cx, self, index);
        let is_read = ["transport", "input_map", "fixed_params", "x-text"];
        if fixed.is_sound && is_read.iter().all(|part| self.is_sound(cx, index, part)) {
            request::check_caller(cx, self, index, &step.caller);
            if step.mappings.len() == manifest.input_map.len() + self.texts(index).count() {
                nesting::check_combination(cx, self, index, &step, &mapped.certain);
            }
            let at_limit = format!("{}/max_symbols", self.pointer);
            if let Some(limit) = max_symbols.filter(|_| cx.is_sound(self.document, &at_limit)) {
                symbols::check(cx, self, index, &step, limit);
            }
        }
        step
    }
}

/// A limit as a count, or `code` if it is below 1. One too large to count to is no limit in practice.
fn limit(
    cx: &mut Context<'_>,
    code: &'static Code,
    name: &str,
    field: &Option<Option<Integer>>,
    at: &dyn Fn() -> Location,
) -> Option<usize> {
    let written = field.as_ref()?.as_ref()?;
    let huge = if written.to_string().starts_with('-') { i64::MIN } else { i64::MAX };
    let count = written.as_i64().unwrap_or(huge);
    if count < 1 {
        let message = format!("`{name}` must be at least 1");
        let help = "for no limit, leave it out or write `null`";
        cx.report(Diagnostic::new(code, at(), message).with_help(help));
        return None;
    }
    // The generated literal has to fit the `usize` of a 32-bit target too.
    Some(count.min(u32::MAX.into()) as usize)
}
