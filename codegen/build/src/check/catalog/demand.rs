//! Which tools of a folder's catalogs are read, and which of them must be sound.

use std::collections::HashSet;
use std::path::Path;

use agentbind_core::exact::Map;
use agentbind_schema::fits;

use crate::check::Context;
use crate::load::{Inputs, Kind};

/// How much a tool is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// The settings leave it out, so nothing but its name is read.
    None,
    /// It is generated if it is sound.
    Wanted,
    /// A recipe calls it, or the settings name it.
    Used,
}

pub struct Demand<'a> {
    selection: &'a Map<Vec<String>>,
    called: HashSet<&'a str>,
}

impl<'a> Demand<'a> {
    /// The recipes are checked against the catalogs, so here they are read as they stand.
    pub fn new(
        cx: &Context<'_>,
        inputs: &'a Inputs,
        folder: &Path,
        selection: &'a Map<Vec<String>>,
    ) -> Self {
        let files = inputs.of(Kind::Recipes).filter(|file| file.folder() == folder);
        let recipes = files.filter_map(|file| file.value()["recipes"].as_array()).flatten();
        let recipes =
            recipes.filter(|it| cx.options.selects(it["id"].as_str().unwrap_or_default()));
        let steps = recipes.filter_map(|recipe| recipe["steps"].as_array()).flatten();
        Self { selection, called: steps.filter_map(|step| step["tool"].as_str()).collect() }
    }

    pub fn need(&self, catalog: &str, tool: &str) -> Need {
        match self.selection.get(catalog) {
            _ if self.called.contains(tool) => Need::Used,
            Some(patterns) if patterns.iter().any(|pattern| pattern == tool) => Need::Used,
            Some(patterns) if !patterns.iter().any(|pattern| fits(pattern, tool)) => Need::None,
            _ => Need::Wanted,
        }
    }
}
