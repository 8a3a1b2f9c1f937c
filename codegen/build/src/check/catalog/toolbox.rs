//! Looks up the tools that the recipes of one folder can call.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::model::Tool;

/// What it means that a tool is not in a [`ToolIndex`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    /// There is no such tool.
    Complete,
    /// Nothing: the folder has no catalog, though overrides may describe some tools.
    NoCatalog,
    /// Nothing: a catalog has an error, which is reported.
    Broken,
}

/// The tools of a folder's catalogs, by name.
pub struct ToolIndex {
    pub coverage: Coverage,
    by_name: HashMap<String, Vec<Arc<Tool>>>,
    by_alias: HashMap<String, Vec<Arc<Tool>>>,
    /// Why each of some operations gives no tool, by each of its names.
    lost: HashMap<String, Diagnostic>,
    /// The keys of `by_name`, in the order of the catalogs.
    names: Vec<String>,
    /// The tools whose overrides have an error.
    in_doubt: HashSet<String>,
}

impl ToolIndex {
    pub fn new(coverage: Coverage) -> Self {
        let (by_name, by_alias, lost, names, in_doubt) = Default::default();
        Self { coverage, by_name, by_alias, lost, names, in_doubt }
    }

    pub(super) fn add(&mut self, tool: &Arc<Tool>, in_doubt: bool) {
        let namesakes = self.by_name.entry(tool.name.clone()).or_default();
        if namesakes.is_empty() {
            self.names.push(tool.name.clone());
        }
        // A catalog that lists a name twice has its own error.
        if namesakes.iter().all(|other| other.catalog != tool.catalog) {
            namesakes.push(tool.clone());
        }
        for alias in tool.aliases.iter().collect::<HashSet<_>>() {
            self.by_alias.entry(alias.clone()).or_default().push(tool.clone());
        }
        self.in_doubt.extend(tool.names().filter(|_| in_doubt).map(str::to_owned));
    }

    pub(super) fn add_lost(&mut self, tool: &Tool, reason: &Diagnostic) {
        self.lost.extend(tool.names().map(|name| (name.to_owned(), reason.clone())));
    }

    /// Why the operation of this name gives no tool.
    pub fn lost(&self, name: &str) -> Option<&Diagnostic> {
        self.lost.get(name)
    }

    /// The tool of this name in each catalog that has one, or else each that may be called so.
    pub fn named(&self, name: &str) -> &[Arc<Tool>] {
        self.by_name.get(name).or(self.by_alias.get(name)).map_or(&[], Vec::as_slice)
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn aliases(&self) -> impl Iterator<Item = &String> {
        let tools = self.names.iter().flat_map(|name| &self.by_name[name]);
        tools.flat_map(|tool| &tool.aliases)
    }

    /// Whether an error that is already reported may be why the tool lacks something.
    pub fn is_in_doubt(&self, name: &str) -> bool {
        self.coverage == Coverage::Broken || self.in_doubt.contains(name)
    }
}
