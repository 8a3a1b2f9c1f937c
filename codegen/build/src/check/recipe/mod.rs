//! The rules of recipes: ids, order, paths, and how data flows from one tool into the next.

mod combination;
mod credentials;
mod dependencies;
mod fixed;
mod flow;
pub(super) mod follow;
mod order;
mod parameters;
mod request;
mod scope;
mod symbols;
mod target;
mod tool;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use agentbind_core::exact::Integer;
use agentbind_schema::names;

use self::scope::Scope;
use super::catalog::{Coverage, Toolbox};
use super::{Context, Unique, schema};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Code, Diagnostic};
use crate::load::{Document, Inputs, Kind, Location};
use crate::manifest::{self, recipes};
use crate::model::{FileHeader, Recipe, Step};

/// Checks the selected recipes of every file against the catalogs beside it.
pub(super) fn recipes(
    cx: &mut Context<'_>,
    inputs: &Inputs,
    toolboxes: &HashMap<&Path, Toolbox>,
) -> Vec<Recipe> {
    let mut ids = Unique::new("recipe id", &recipe::DUPLICATE_ID, &recipe::NAME_CLASH);
    let mut all = Vec::new();
    for document in inputs.of(Kind::Recipes) {
        let Some(file) = schema::parse::<manifest::Recipes>(cx, document, Kind::Recipes) else {
            continue;
        };
        let broken = inputs.has_broken_catalog(document.folder());
        let empty = Toolbox::new(if broken { Coverage::Broken } else { Coverage::NoCatalog });
        let toolbox = toolboxes.get(document.folder()).unwrap_or(&empty);
        let header = Arc::new(FileHeader {
            version: file.version.clone(),
            generated_at: file.generated_at.to_string(),
            note: file.note.clone(),
        });
        let first = all.len();
        for (index, manifest) in file.recipes.iter().enumerate() {
            if !cx.options.selects(&manifest.id) {
                continue;
            }
            let pointer = format!("/recipes/{index}");
            let (id, at_id) = (manifest.id.as_str(), format!("{pointer}/id"));
            if cx.is_sound(document, &at_id) {
                ids.claim(cx, id, &[&names::snake(id)], document.at(&at_id));
            }
            all.push(Scope::new(cx, document, pointer, manifest, toolbox).check(cx, &header));
        }
        tool::warn_of_no_catalog(cx, document, toolbox, &all[first..]);
    }
    all
}

impl<'a> Scope<'a> {
    fn new(
        cx: &mut Context<'_>,
        document: &'a Document,
        pointer: String,
        manifest: &'a recipes::Recipe,
        toolbox: &'a Toolbox,
    ) -> Self {
        let (steps, tools) = (HashMap::new(), Vec::new());
        let mut scope =
            Self { document, pointer, manifest, toolbox, steps, ids_are_sound: true, tools };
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
            let tool = tool::resolve(cx, &scope, index);
            scope.tools.push(tool);
        }
        scope
    }

    fn check(self, cx: &mut Context<'_>, header: &Arc<FileHeader>) -> Recipe {
        let at = self.document.at(&format!("{}/max_symbols", self.pointer));
        let written = &self.manifest.max_symbols;
        let max_symbols = limit(cx, &recipe::UNUSED_LIMIT, "max_symbols", written, at);
        let steps = (0..self.manifest.steps.len()).map(|it| self.check_step(cx, it, max_symbols));
        let steps: Vec<_> = steps.collect();
        Recipe {
            file: self.document.path().to_owned(),
            header: header.clone(),
            manifest: self.manifest.clone(),
            max_symbols,
            order: dependencies::order(cx, &self, &steps),
            steps,
            pointer: self.pointer,
        }
    }

    fn check_step(&self, cx: &mut Context<'_>, index: usize, max_symbols: Option<usize>) -> Step {
        let manifest = self.step(index);
        let mut dependencies = dependencies::resolve(cx, self, index);
        let at = self.at(index, "max_items");
        let max_items = limit(cx, &recipe::BAD_LIMIT, "max_items", &manifest.max_items, at);
        // A stand-in for a refused limit says nothing of what the author meant.
        let sound_limit = max_items.filter(|_| self.is_sound(cx, index, "max_items"));
        let mapped = parameters::mapped(cx, self, index, sound_limit, &mut dependencies);
        let fixed = fixed::check(cx, self, index);
        let step = Step {
            manifest: manifest.clone(),
            tool: self.tools[index].clone(),
            mappings: mapped.mappings,
            depends_on: dependencies.steps,
            fixed_params: fixed.values,
            max_items,
            caller: parameters::left_to_caller(self, index),
        };
        credentials::check(cx, self, index);
        let is_read = ["transport", "input_map", "fixed_params"];
        if fixed.is_sound && is_read.iter().all(|part| self.is_sound(cx, index, part)) {
            request::check_caller(cx, self, index, &step.caller);
            if step.mappings.len() == manifest.input_map.len() {
                combination::check(cx, self, index, &step, &mapped.certain);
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
    at: Location,
) -> Option<usize> {
    let written = field.as_ref()?.as_ref()?;
    let huge = if written.to_string().starts_with('-') { i64::MIN } else { i64::MAX };
    let count = written.as_i64().unwrap_or(huge);
    if count < 1 {
        let message = format!("`{name}` must be at least 1");
        let help = "for no limit, leave it out or write `null`";
        cx.report(Diagnostic::new(code, at, message).with_help(help));
        return None;
    }
    // The generated literal has to fit the `usize` of a 32-bit target too.
    Some(count.min(u32::MAX.into()) as usize)
}
