//! What a host is told of a recipe's effects. A host may skip its user's approval, or call again,
//! on the strength of a hint, so each is claimed only where it is certain.

use agentbind_core::plan::{Action, Plan};
use rmcp::model::ToolAnnotations;

use crate::driver::preflight::StepPreview;
use crate::machine::Steps;

/// `own` are the recipe's own steps, and `writes` those of `all` that write.
pub(super) fn of(
    recipe: &Plan,
    title: &str,
    own: &[StepPreview<'_>],
    (all, writes): (&Steps, &[usize]),
) -> ToolAnnotations {
    // A second run must repeat one idempotent call exactly. Of two, each may change what the other does.
    let is_idempotent = match *writes {
        [] => true,
        [write] => own.get(write).is_some_and(|it| {
            it.sending.repeatable && all[write].depth() == 0 && !it.reads_a_result
        }),
        _ => false,
    };
    let is_paid = recipe.is_paid();
    let mut calls = (0..all.len()).filter(|&it| all[it].action == Action::Call && !all.is_undo(it));
    ToolAnnotations::with_title(title)
        .read_only(writes.is_empty() && !is_paid)
        .destructive(writes.iter().any(|&it| all[it].tool.destructive))
        .idempotent(is_idempotent && !is_paid)
        .open_world(is_paid || calls.any(|it| all[it].tool.open_world))
}
