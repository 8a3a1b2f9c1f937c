//! The options of a build.

use std::path::PathBuf;

/// What a user can choose without editing a manifest.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The ids of the recipes to check and generate. Empty selects all.
    pub recipes: Vec<String>,
    /// The codes of the warnings to leave out.
    pub allowed: Vec<String>,
    /// Whether generated types implement `JsonSchema`.
    pub json_schema: bool,
    /// URLs that schemas name, each with the file or the folder that stands for it.
    pub refs: Vec<(String, PathBuf)>,
}

impl Options {
    /// Whether the recipe with this id is wanted.
    pub fn selects(&self, recipe: &str) -> bool {
        self.recipes.is_empty() || self.recipes.iter().any(|id| id == recipe)
    }
}
