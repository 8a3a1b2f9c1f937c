//! Which recipes are checked and generated: those that are selected, and those that they run.

use std::collections::{HashMap, HashSet};

use agentbind_core::recipe::RECIPE_PREFIX;
use serde_json::Value;

use crate::load::{Inputs, Kind, written_recipes, written_tools};
use crate::options::Options;

/// The recipes that are not wanted for their own sake, by id.
#[derive(Default)]
pub struct Selection {
    unselected: HashSet<String>,
    /// Those of them that a wanted recipe runs.
    called: HashSet<String>,
}

impl Selection {
    /// The catalogs are read for what these recipes call, so they are taken as they stand.
    pub fn new(inputs: &Inputs, options: &Options) -> Self {
        fn id(recipe: &Value) -> &str {
            recipe["id"].as_str().unwrap_or_default()
        }
        let (mut pending, mut others) = (Vec::new(), HashMap::new());
        for file in inputs.of(Kind::Recipes) {
            for recipe in written_recipes(file) {
                match options.selects(id(recipe)) && !inputs.is_brought(file.path()) {
                    true => pending.push(recipe),
                    false => others.extend([(id(recipe), recipe)]),
                }
            }
        }
        // An id that is used twice must not hide the recipe that was asked for.
        for recipe in &pending {
            others.remove(id(recipe));
        }
        let unselected = others.keys().map(|&id| id.to_owned()).collect();
        let mut called = HashSet::new();
        while let Some(recipe) = pending.pop() {
            let ids = written_tools(recipe).filter_map(|tool| tool.strip_prefix(RECIPE_PREFIX));
            for (id, inner) in ids.filter_map(|id| others.remove_entry(id)) {
                called.insert(id.to_owned());
                pending.push(inner);
            }
        }
        Self { unselected, called }
    }

    /// Whether the recipe with this id is wanted for its own sake.
    pub fn selects(&self, id: &str) -> bool {
        !self.unselected.contains(id)
    }

    /// Whether it is, or one that is runs it.
    pub fn needs(&self, id: &str) -> bool {
        self.selects(id) || self.called.contains(id)
    }
}
