//! Spans and events for `tracing`. They hold names and timings, never arguments, results or a
//! server's words, so they cannot hold a secret.

pub(crate) use implementation::left_out;
pub(super) use implementation::{failure, in_call_span, in_run_span, retry};

#[cfg(feature = "tracing")]
mod implementation {
    use std::time::Duration;

    use tracing::Instrument;
    use tracing::instrument::Instrumented;

    use crate::recipe::engine::task::Task;
    use crate::recipe::{LeftOut, RecipeInfo};
    use crate::transport::ErrorKind;

    pub(in crate::recipe::engine) fn in_run_span<F: Future>(
        recipe: Option<&RecipeInfo>,
        future: F,
    ) -> Instrumented<F> {
        let recipe = recipe.map(|recipe| recipe.id);
        future.instrument(tracing::info_span!(target: "agentbind", "run", recipe))
    }

    pub(in crate::recipe::engine) fn in_call_span<F: Future>(
        task: &Task<'_>,
        future: F,
    ) -> Instrumented<F> {
        future.instrument(tracing::info_span!(
            target: "agentbind",
            "call",
            step = task.step.id,
            tool = task.step.tool.name,
            protocol = task.sending.protocol.as_str(),
        ))
    }

    pub(in crate::recipe::engine) fn retry(error: ErrorKind, wait: Duration) {
        tracing::warn!(target: "agentbind", ?error, ?wait, "retrying");
    }

    pub(crate) fn left_out(step: &str, what: LeftOut) {
        if !what.is_empty() {
            tracing::warn!(target: "agentbind", step, %what, "left out");
        }
    }

    pub(in crate::recipe::engine) fn failure(step: Option<&str>) {
        tracing::warn!(target: "agentbind", step, "run failed");
    }
}

#[cfg(not(feature = "tracing"))]
mod implementation {
    use std::time::Duration;

    use crate::recipe::engine::task::Task;
    use crate::recipe::{LeftOut, RecipeInfo};
    use crate::transport::ErrorKind;

    pub(in crate::recipe::engine) fn in_run_span<F>(_: Option<&RecipeInfo>, future: F) -> F {
        future
    }

    pub(in crate::recipe::engine) fn in_call_span<F>(_: &Task<'_>, future: F) -> F {
        future
    }

    pub(in crate::recipe::engine) fn retry(_: ErrorKind, _: Duration) {}

    pub(crate) fn left_out(_: &str, _: LeftOut) {}

    pub(in crate::recipe::engine) fn failure(_: Option<&str>) {}
}
