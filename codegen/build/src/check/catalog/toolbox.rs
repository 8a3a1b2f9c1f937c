//! Looks up the tools that the recipes of one folder can call.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::model::Tool;

/// What it means that a tool is not in a [`Toolbox`].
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
pub struct Toolbox {
    pub coverage: Coverage,
    by_name: HashMap<String, Vec<Arc<Tool>>>,
    /// The keys of `by_name`, in the order of the catalogs.
    names: Vec<String>,
    /// The tools whose overrides have an error.
    in_doubt: HashSet<String>,
}

impl Toolbox {
    pub fn new(coverage: Coverage) -> Self {
        Self { coverage, by_name: HashMap::new(), names: Vec::new(), in_doubt: HashSet::new() }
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
        if in_doubt {
            self.in_doubt.insert(tool.name.clone());
        }
    }

    /// The tool of this name in each catalog that has one.
    pub fn named(&self, name: &str) -> &[Arc<Tool>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether an error that is already reported may be why the tool lacks something.
    pub fn is_in_doubt(&self, name: &str) -> bool {
        self.coverage == Coverage::Broken || self.in_doubt.contains(name)
    }
}
