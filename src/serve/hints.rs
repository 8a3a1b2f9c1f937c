//! What a host is told of a recipe's effects. A host may skip its user's approval, or call again,
//! on the strength of a hint, so each is claimed only where it is certain.

use rmcp::model::ToolAnnotations;

use crate::recipe::engine::task::StepPreview;
use crate::recipe::{ExternalCall, RecipeInfo, StepInfo};
use crate::tool::Protocol;

/// Whether a run spends the operator's key with a model provider.
pub(super) fn is_paid(recipe: &RecipeInfo) -> bool {
    let pays = |step: &StepInfo| {
        step.external_call == ExternalCall::ByoKey || step.protocol == Protocol::Model
    };
    recipe.steps.iter().any(pays)
}

pub(super) fn of(recipe: &RecipeInfo, steps: &[StepPreview<'_>]) -> ToolAnnotations {
    let writes: Vec<_> = steps.iter().filter(|step| !step.sending.read_only).collect();
    // A second run must repeat one idempotent call exactly. Of two, each may change what the other does.
    let is_idempotent = match writes[..] {
        [] => true,
        [write] => {
            let step = &recipe.steps[write.index];
            write.sending.repeatable && step.depth() == 0 && !write.reads_a_result
        }
        _ => false,
    };
    let is_paid = is_paid(recipe);
    ToolAnnotations::with_title(recipe.title)
        .read_only(writes.is_empty() && !is_paid)
        .destructive(writes.iter().any(|write| recipe.steps[write.index].tool.destructive))
        .idempotent(is_idempotent && !is_paid)
        .open_world(is_paid || recipe.steps.iter().any(|step| step.tool.open_world))
}
