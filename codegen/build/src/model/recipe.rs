//! A recipe with its references bound.

use std::path::PathBuf;
use std::sync::Arc;

use agentbind_core::exact::Map;

use super::Tool;
use crate::manifest::recipes as manifest;

/// One recipe of a recipes file.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The file.
    pub file: PathBuf,
    /// Where the recipe is in it.
    pub pointer: String,
    /// What the file says of itself.
    pub header: Arc<FileHeader>,
    /// The recipe as it is written.
    pub manifest: manifest::Recipe,
    /// Its `max_symbols`, as a count.
    pub max_symbols: Option<usize>,
    /// Its steps, in file order.
    pub steps: Vec<Step>,
    /// Indices into `steps`: each after those it depends on, and otherwise in file order.
    pub order: Vec<usize>,
}

/// The fields at the top of a recipes file.
#[derive(Debug, Hash)]
pub struct FileHeader {
    /// Its `version`.
    pub version: String,
    /// Its `generated_at`.
    pub generated_at: String,
    /// Its `note`.
    pub note: Option<String>,
}

/// One call of a recipe.
#[derive(Clone, Debug)]
pub struct Step {
    /// The step as it is written.
    pub manifest: manifest::Step,
    /// What it calls, if a catalog or an overrides file describes it.
    pub tool: Option<Arc<Tool>>,
    /// Indices into the recipe's steps, in the order written, each once.
    pub depends_on: Vec<usize>,
    /// The parameters that come from the results of other steps.
    pub mappings: Vec<Mapping>,
    /// The parameters that are always the same, as they are sent.
    pub fixed_params: Map,
    /// Its `max_items`, as a count.
    pub max_items: Option<usize>,
    /// The parameters that neither of those sets.
    pub caller: Caller,
}

/// One entry of an `input_map`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// The parameter that it sets.
    pub parameter: String,
    /// The index of the step that it reads.
    pub source: usize,
    /// The path, which is known to parse.
    pub path: String,
    /// Whether the catalog lets the parameter be left out when the path finds no value.
    pub optional: bool,
    /// Whether the value is written as text before it is checked, for a string outside a body.
    pub joined: bool,
    /// Whether schemas say both what the path finds and what the parameter takes.
    pub is_checked: bool,
}

/// What a step leaves to its caller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    /// No parameter.
    Nothing,
    /// These parameters. There are none if the tool takes only names that it does not list.
    Listed(Vec<Parameter>),
    /// There is no schema to say.
    Anything,
}

/// A parameter that the caller supplies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Whether the tool needs it.
    pub required: bool,
}

impl Recipe {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.manifest.id
    }
}

impl Step {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.manifest.id
    }

    /// The parameters that the recipe sets.
    pub fn set_parameters(&self) -> impl Iterator<Item = &str> {
        let mapped = self.mappings.iter().map(|mapping| mapping.parameter.as_str());
        mapped.chain(self.fixed_params.keys().map(String::as_str))
    }
}
