//! Which recipes are checked and generated: those that are selected, and those that they run.

use std::collections::{HashMap, HashSet};

use agentbind_core::recipe::RECIPE_PREFIX;

use crate::load::{Document, Inputs, Kind, written_recipes, written_tools};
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
        let (mut pending, mut others) = (Vec::new(), HashMap::new());
        for (file, id, runs) in written(inputs) {
            match options.selects(id) && !inputs.is_brought(file.path()) {
                true => pending.push((id, runs)),
                false => others.entry(id).or_insert_with(Vec::new).extend(runs),
            }
        }
        // An id that is used twice must not hide the recipe that was asked for.
        for (id, _) in &pending {
            others.remove(id);
        }
        let unselected = others.keys().map(|&id| id.to_owned()).collect();
        let mut called = HashSet::new();
        while let Some((_, runs)) = pending.pop() {
            for inner in runs.into_iter().filter_map(|id| others.remove_entry(id)) {
                called.insert(inner.0.to_owned());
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

/// Each recipe and each Arazzo workflow: its file, its id, and the ids of those that it runs.
fn written(inputs: &Inputs) -> Vec<(&Document, &str, Vec<&str>)> {
    let mut all = Vec::new();
    for file in inputs.of(Kind::Recipes) {
        for recipe in written_recipes(file) {
            let runs = written_tools(recipe).filter_map(|tool| tool.strip_prefix(RECIPE_PREFIX));
            all.push((file, recipe["id"].as_str().unwrap_or_default(), runs.collect()));
        }
    }
    #[cfg(feature = "arazzo")]
    for file in inputs.of(Kind::Arazzo) {
        let workflows = crate::load::arazzo::workflows(file);
        all.extend(workflows.map(|it| (file, it.id(), it.runs())));
    }
    all
}
