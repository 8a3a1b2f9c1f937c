//! The options of a build.

/// What a user can choose without editing a manifest.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The ids of the recipes to check and generate. Empty selects all.
    pub recipes: Vec<String>,
    /// The codes of the warnings to leave out.
    pub allowed: Vec<String>,
    /// Whether generated types implement `JsonSchema`.
    pub json_schema: bool,
}

impl Options {
    /// Whether the recipe with this id is wanted.
    pub fn selects(&self, recipe: &str) -> bool {
        self.recipes.is_empty() || self.recipes.iter().any(|id| id == recipe)
    }
}
