//! The options of a build.

use std::path::PathBuf;

/// What a user can choose with a flag or a `Builder`. Settings add to it.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The ids of the recipes to check and generate. Empty selects all.
    pub recipes: Vec<String>,
    /// The tool that is to be called alone. It is read whatever the settings select, and no recipe is.
    pub tool: Option<String>,
    /// The codes of the warnings to leave out.
    pub allowed: Vec<String>,
    /// The codes of the warnings and notes that are errors, even if they are allowed.
    pub denied: Vec<String>,
    /// Whether generated types implement `JsonSchema`.
    pub json_schema: bool,
    /// URLs that schemas name, each with the file or the folder that stands for it.
    pub refs: Vec<(String, PathBuf)>,
    /// What the manifests are read for.
    pub purpose: Purpose,
}

/// What manifests are read for, which decides whether the size of their bindings matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// To report on them. Bindings may be generated later.
    #[default]
    Check,
    /// To generate bindings.
    Generate,
    /// To run, draw or compare them.
    Use,
}

impl Options {
    /// Whether the recipe with this id is wanted.
    pub fn selects(&self, recipe: &str) -> bool {
        self.tool.is_none()
            && (self.recipes.is_empty() || self.recipes.iter().any(|id| id == recipe))
    }
}
