//! Which tools of a folder's catalogs are read, and which of them must be sound.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use agentbind_core::exact::Map;
use agentbind_schema::fits;

use crate::check::Context;
use crate::load::{Inputs, Kind, written_recipes, written_tools};
use crate::model::Tool;

/// How much a tool is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolUse {
    /// The settings leave it out, so nothing but its name is read.
    None,
    /// It is generated if it is sound.
    Wanted,
    /// A recipe calls it, or the settings name it.
    Used,
}

pub struct Demand<'a> {
    selection: &'a Map<Vec<String>>,
    called: BTreeSet<&'a str>,
    renames: HashMap<&'a str, &'a str>,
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
        let recipes = files.flat_map(written_recipes);
        let recipes =
            recipes.filter(|it| cx.selection.needs(it["id"].as_str().unwrap_or_default()));
        let called = recipes.flat_map(written_tools).collect();
        let files = inputs.of(Kind::Overrides).filter(|file| file.folder() == folder);
        let tools = files.filter_map(|file| file.value()["tools"].as_object()).flatten();
        let renames = tools.filter_map(|(name, it)| Some((name.as_str(), it["rename"].as_str()?)));
        Self { selection, called, renames: renames.collect() }
    }

    /// The names of the tools that recipes call.
    pub fn called(&self) -> impl Iterator<Item = &'a str> {
        self.called.iter().copied()
    }

    pub fn need(&self, tool: &Tool) -> ToolUse {
        let names = || tool.names().chain(self.renames.get(tool.name.as_str()).copied());
        let any = |patterns: &[String], fits: fn(&str, &str) -> bool| {
            patterns.iter().any(|pattern| names().any(|name| fits(pattern, name)))
        };
        match self.selection.get(&tool.catalog) {
            _ if names().any(|name| self.called.contains(name)) => ToolUse::Used,
            Some(patterns) if any(patterns, |pattern, name| pattern == name) => ToolUse::Used,
            Some(patterns) if !any(patterns, fits) => ToolUse::None,
            _ => ToolUse::Wanted,
        }
    }
}
