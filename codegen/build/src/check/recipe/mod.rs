//! The rules of recipes: ids, order, paths, and how data flows from one tool into the next.

mod absence;
mod agents;
mod blanks;
mod conditions;
mod control;
mod credentials;
mod dependencies;
mod fallback;
mod fixed;
mod flow;
mod interface;
mod nesting;
mod order;
mod parameters;
mod reader;
mod request;
mod scope;
mod symbols;
mod target;
mod text;
mod tool;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use agentbind_core::exact::Integer;
use agentbind_schema::names;

pub use self::agents::Agents;
use self::reader::PathResolver;
use self::scope::Scope;
use super::catalog::{Coverage, ToolIndex};
use super::{Context, Unique, schema};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Code, Diagnostic};
use crate::load::{Document, Inputs, Kind, Location};
use crate::manifest::{self, keys, recipes};
use crate::model::{Caller, FileHeader, Recipe, Step};

/// Checks the selected recipes of every file against the catalogs beside it.
pub(super) fn recipes(
    cx: &mut Context<'_>,
    inputs: &Inputs,
    toolboxes: &HashMap<&Path, ToolIndex>,
    agents: &Agents,
) -> Vec<Recipe> {
    let documents: Vec<_> = inputs.of(Kind::Recipes).collect();
    let files = cx.for_each(&documents, &|cx, document| {
        let broken = inputs.has_broken_catalog(document.folder());
        let empty = ToolIndex::new(if broken { Coverage::Broken } else { Coverage::NoCatalog });
        file(cx, document, toolboxes.get(document.folder()).unwrap_or(&empty), agents)
    });
    let mut ids = Unique::new("recipe id", &recipe::DUPLICATE_ID, &recipe::NAME_CLASH);
    for (document, recipes) in documents.iter().zip(&files) {
        for recipe in recipes {
            let (id, at_id) = (recipe.manifest.id.as_str(), format!("{}/id", recipe.pointer));
            if cx.is_sound(document, &at_id) {
                ids.claim(cx, id, &[&names::snake(id)], document.at(&at_id));
            }
        }
    }
    files.into_iter().flatten().collect()
}

fn file(
    cx: &mut Context<'_>,
    document: &Document,
    toolbox: &ToolIndex,
    agents: &Agents,
) -> Vec<Recipe> {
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
    let mut recipes = Vec::new();
    for (index, manifest) in file.recipes.iter().enumerate() {
        if cx.options.selects(&manifest.id) {
            let (pointer, written) = (format!("/recipes/{index}"), (manifest, keys.get(index)));
            let scope = Scope::new(cx, document, pointer, written, toolbox, agents);
            recipes.push(scope.check(cx, &header));
        }
    }
    tool::warn_of_no_catalog(cx, document, toolbox, &recipes);
    recipes
}

impl<'a> Scope<'a> {
    fn new(
        cx: &mut Context<'_>,
        document: &'a Document,
        pointer: String,
        (manifest, keys): (&'a recipes::defs::Recipe, Option<&'a keys::defs::Recipe>),
        toolbox: &'a ToolIndex,
        agents: &Agents,
    ) -> Self {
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
            tools: Vec::new(),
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
            let agent = scope
                .is_sound(cx, index, "tool")
                .then(|| agents.resolve(cx, &scope, index))
                .flatten();
            let tool = agent.unwrap_or_else(|| tool::resolve(cx, &scope, index));
            scope.tools.push(tool);
            scope.controls.push(scope.keys_of(index).map(control::written).unwrap_or_default());
        }
        scope
    }

    fn check(self, cx: &mut Context<'_>, header: &Arc<FileHeader>) -> Recipe {
        let at = || self.document.at(&format!("{}/max_symbols", self.pointer));
        let written = &self.manifest.max_symbols;
        let max_symbols = limit(cx, &recipe::UNUSED_LIMIT, "max_symbols", written, &at);
        let (outputs, mut paths, mut is_all_read) = interface::outputs(cx, &self);
        let mut steps = Vec::new();
        for index in 0..self.manifest.steps.len() {
            let mut reader =
                PathResolver::new(&self, Some((index, dependencies::resolve(cx, &self, index))));
            steps.push(self.check_step(cx, &mut reader, index, max_symbols));
            (paths, is_all_read) = (paths.and(reader.count), is_all_read && reader.is_sound);
        }
        self.check_input_names(cx, is_all_read && cx.is_sound(self.document, &self.pointer));
        agents::check_marks(cx, &self);
        absence::report(cx, &self);
        let order = dependencies::order(cx, &self, &steps);
        control::find_gaps(&self, &mut steps, &order);
        fixed::check_defaults(cx, &self, &steps);
        let mut input = self.input;
        if let Some(input) = &mut input {
            interface::mark_secrets(input, &steps);
            interface::refuse_secret_defaults(cx, self.document, &self.pointer, input);
        }
        Recipe {
            file: self.document.path().to_owned(),
            header: header.clone(),
            manifest: self.manifest.clone(),
            max_symbols,
            order,
            steps,
            input,
            outputs,
            paths,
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
        let manifest = self.step(index);
        let at = || self.at(index, "max_items");
        let max_items = limit(cx, &recipe::BAD_LIMIT, "max_items", &manifest.max_items, &at);
        // A condition vouches for the paths that are read after it.
        conditions::when(cx, reader, index, false);
        control::fan_out(cx, reader, index);
        conditions::when(cx, reader, index, true);
        conditions::until(cx, reader, index);
        control::pages(cx, reader, index);
        control::tolerated(cx, self, index);
        // A stand-in for a refused limit says nothing of what the author meant.
        let sound_limit = max_items.filter(|_| self.is_sound(cx, index, "max_items"));
        let mut mapped = parameters::mapped(cx, reader, index, sound_limit);
        mapped.mappings.extend(text::check(cx, reader, index));
        let mut fixed = fixed::check(cx, self, index);
        fixed.is_sound &= nesting::check(cx, self, index, &mut mapped.mappings, &mut fixed.values);
        absence::check_marks(cx, self, index, &mapped.mappings);
        let mut step = Step {
            manifest: manifest.clone(),
            tool: self.tools[index].clone(),
            mappings: mapped.mappings,
            depends_on: reader.step.take().map(|(_, it)| it.steps).unwrap_or_default(),
            fixed_params: fixed.values,
            max_items,
            caller: Caller::Anything,
            is_closed: self.is_closed(),
            control: self.controls[index].clone(),
            tested: std::mem::take(&mut reader.tested),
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
