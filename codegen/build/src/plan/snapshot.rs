//! A recipe as JSON that needs nothing else: its plan, its tools, its schemas and the recipes that it runs.
//!
//! A durable engine keeps that with each run, so that the run outlives an edit.

use std::collections::HashMap;

use agentbind_schema::Schema;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::checks::Checks;
use super::lower::{lower, lower_tool};
use super::recipe::{Recipe, Step};
use crate::model::{Action, TypeSettings};

/// The recipe itself is the last of its `recipes`.
pub fn snapshot(recipe: &Recipe, type_settings: &TypeSettings) -> Value {
    let (recipes, indices, parts) = Default::default();
    let mut snapshot = Snapshot { type_settings, recipes, indices, parts };
    snapshot.recipe(recipe);
    json!({ "recipes": snapshot.recipes, "parts": Vec::from_iter(snapshot.parts.into_values()) })
}

struct Snapshot<'a> {
    type_settings: &'a TypeSettings,
    recipes: Vec<Value>,
    indices: HashMap<String, usize>,
    /// The roots and definitions of all schemas, each once, by its text.
    parts: IndexMap<String, Value>,
}

impl Snapshot<'_> {
    fn recipe(&mut self, recipe: &Recipe) -> usize {
        let steps: Vec<_> = recipe.steps().map(|step| self.step(&step)).collect();
        self.recipes.push(json!({ "plan": recipe.plan, "steps": steps }));
        self.indices.insert(recipe.id.clone(), self.recipes.len() - 1);
        self.recipes.len() - 1
    }

    fn step(&mut self, step: &Step) -> Value {
        let inner = step.model.inner().map(|inner| {
            let known = self.indices.get(inner.recipe.id()).copied();
            known.unwrap_or_else(|| self.recipe(&lower(&inner.recipe)))
        });
        // The plan's own tools have been adapted to it, which whoever reads it does again.
        let tool = |step: &Step| {
            step.model.tool.as_deref().map_or_else(|| (*step.tool).clone(), lower_tool)
        };
        let Checks { schemas, sets } = Checks::of(step, self.type_settings);
        json!({
            "tool": matches!(step.model.action, Action::Call).then(|| tool(step)),
            "recipe": inner,
            "undo": step.undo().as_ref().map(tool),
            "schemas": schemas.map(|it| it.map(|it| self.schema(it))),
            "sets": sets,
        })
    }

    /// The index of its root, and of each definition by name.
    fn schema(&mut self, schema: Schema) -> Value {
        let mut root = schema.without_descriptions().as_value().clone();
        let definitions =
            root.as_object_mut().and_then(|it| agentbind_core::remove_key(it, "$defs"));
        let definitions = definitions.iter().filter_map(Value::as_object).flatten();
        let definitions: Map<_, _> =
            definitions.map(|(name, it)| (name.clone(), self.part(it))).collect();
        json!([self.part(&root), definitions])
    }

    fn part(&mut self, part: &Value) -> Value {
        let entry = self.parts.entry(part.to_string());
        let index = entry.index();
        entry.or_insert_with(|| part.clone());
        index.into()
    }
}
