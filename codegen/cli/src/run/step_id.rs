//! Finds the step that a flag or the input names.

use agentbind_build::internal::diagnostic::{did_you_mean, quoted};
use agentbind_core::plan::Plan;

pub fn index(recipe: &Plan, id: &str) -> Result<usize, String> {
    recipe.index_of(id).ok_or_else(|| {
        let hint = did_you_mean(id, recipe.steps.iter().map(|step| step.id.as_str()));
        format!("recipe `{}` has no step {}{hint}", recipe.id, quoted(id))
    })
}
