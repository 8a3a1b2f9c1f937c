//! Which tools of a folder's catalogs are read, and which of them must be sound.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use agentbind_core::exact::Map;
use agentbind_schema::fits;

use crate::check::Context;
use crate::load::{CatalogFile, Inputs, Kind, written_recipes, written_tools};
use crate::model::Tool;

/// How much a tool is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolUse {
    /// The settings leave it out, so nothing but its name is read.
    None,
    /// It is generated if it is sound.
    Wanted,
    /// A step calls it, or the settings name it.
    Used,
}

pub struct Demand<'a> {
    selection: &'a Map<Vec<String>>,
    called: BTreeSet<&'a str>,
    /// The tool that is called alone, perhaps after its catalog's name and a `/`.
    alone: Option<String>,
    renames: HashMap<&'a str, &'a str>,
    /// For each source description, the operations that workflows may call.
    sources: HashMap<String, BTreeSet<String>>,
}

impl<'a> Demand<'a> {
    /// The recipes are checked against the catalogs, so here they are read as they stand.
    pub fn new(
        cx: &Context<'_>,
        inputs: &'a Inputs,
        (folder, catalogs): (&Path, &[CatalogFile<'a>]),
        selection: &'a Map<Vec<String>>,
    ) -> Self {
        let files = inputs.of(Kind::Recipes).filter(|file| file.folder() == folder);
        let recipes = files.flat_map(written_recipes);
        let recipes =
            recipes.filter(|it| cx.selection.needs(it["id"].as_str().unwrap_or_default()));
        let called = recipes.flat_map(written_tools).collect();
        let files = catalogs.iter().filter(|it| it.kind == Kind::Overrides).map(|it| it.document);
        let tools = files.filter_map(|file| file.value()["tools"].as_object()).flatten();
        let renames = tools.filter_map(|(name, it)| Some((name.as_str(), it["rename"].as_str()?)));
        let sources = catalogs.iter().filter(|it| it.is_source);
        let sources = sources.map(|it| (it.name.clone(), operations(cx, inputs, &it.name)));
        let alone = cx.options.tool.clone();
        Self { selection, called, alone, renames: renames.collect(), sources: sources.collect() }
    }

    /// Whether this catalog is that of a source description.
    pub fn is_source(&self, catalog: &str) -> bool {
        self.sources.contains_key(catalog)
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
        let source = self.sources.get(&tool.catalog);
        let is_called =
            |name| self.called.contains(name) || source.is_some_and(|it| it.contains(name));
        match self.selection.get(&tool.catalog) {
            _ if names().any(is_called) => ToolUse::Used,
            _ if self.alone.iter().any(|it| names().any(|name| tool.is_written(name, it))) => {
                ToolUse::Used
            }
            None if source.is_some() => ToolUse::None,
            Some(patterns) if any(patterns, |pattern, name| pattern == name) => ToolUse::Used,
            Some(patterns) if !any(patterns, fits) => ToolUse::None,
            _ => ToolUse::Wanted,
        }
    }
}

/// The operations of a source that the workflows which are needed may call.
#[cfg(feature = "arazzo")]
fn operations(cx: &Context<'_>, inputs: &Inputs, source: &str) -> BTreeSet<String> {
    let workflows = inputs.of(Kind::Arazzo).flat_map(crate::load::arazzo::workflows);
    let needed = workflows.filter(|it| cx.selection.needs(it.id()));
    needed.flat_map(|it| it.operations(source)).collect()
}

#[cfg(not(feature = "arazzo"))]
fn operations(_: &Context<'_>, _: &Inputs, _: &str) -> BTreeSet<String> {
    BTreeSet::new()
}
