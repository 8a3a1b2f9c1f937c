//! The manifests that `init` writes, as a clean folder for other commands' tests to break.

use crate::sandbox::Sandbox;

pub const RECIPES: &str = include_str!("../../src/init/starter/notes.recipes.yaml");
pub const TOOLS: &str = include_str!("../../src/init/starter/notes.tools.yaml");

/// A sandbox with these recipes, and the catalog, in the folder `m`.
pub fn with_recipes(recipes: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file("m/notes.recipes.yaml", recipes).file("m/notes.tools.yaml", TOOLS);
    sandbox
}

pub fn misspelt() -> String {
    RECIPES.replace("[0].title", "[0].titel")
}
