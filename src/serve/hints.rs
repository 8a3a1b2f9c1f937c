//! What a host is told of a recipe's effects. A host may skip its user's approval, or call again,
//! on the strength of a hint, so each is claimed only where it is certain.

use agentbind_core::plan::Plan;
use rmcp::model::ToolAnnotations;

use crate::driver::preflight::StepPreview;

pub(super) fn of(recipe: &Plan, title: &str, steps: &[StepPreview<'_>]) -> ToolAnnotations {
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
    let is_paid = recipe.is_paid();
    ToolAnnotations::with_title(title)
        .read_only(writes.is_empty() && !is_paid)
        .destructive(writes.iter().any(|write| recipe.steps[write.index].tool.destructive))
        .idempotent(is_idempotent && !is_paid)
        .open_world(is_paid || recipe.steps.iter().any(|step| step.tool.open_world))
}
