//! Finds the step that a flag or the input names.

use agentbind::recipe::RecipeInfo;
use agentbind_build::internal::diagnostic::{did_you_mean, quoted};

pub fn index(recipe: &RecipeInfo, id: &str) -> Result<usize, String> {
    recipe.steps.iter().position(|step| step.id == id).ok_or_else(|| {
        let hint = did_you_mean(id, recipe.steps.iter().map(|step| step.id));
        format!("recipe `{}` has no step {}{hint}", recipe.id, quoted(id))
    })
}
