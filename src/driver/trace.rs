//! Spans and events for `tracing`. They hold names and timings, never arguments, results or a
//! server's words, so they cannot hold a secret.

#![cfg_attr(not(feature = "tracing"), allow(unused_variables))]

use std::time::Duration;

use agentbind_core::plan::{Plan, Step};
use agentbind_core::recipe::Protocol;
#[cfg(feature = "tracing")]
use tracing::{Instrument, info_span, warn};

use crate::left_out::LeftOut;
use crate::transport::ErrorKind;

pub(super) fn in_run_span<F: Future>(
    plan: &Plan,
    future: F,
) -> impl Future<Output = F::Output> + use<F> {
    #[cfg(feature = "tracing")]
    let future =
        future.instrument(info_span!(target: "agentbind", "run", recipe = plan.recipe_id()));
    future
}

pub(super) fn in_call_span<F: Future>(
    step: &Step,
    protocol: Protocol,
    future: F,
) -> impl Future<Output = F::Output> + use<F> {
    #[cfg(feature = "tracing")]
    let future = future.instrument(info_span!(
        target: "agentbind",
        "call",
        step = step.id.as_str(),
        tool = step.tool.name,
        protocol = protocol.as_str(),
    ));
    future
}

pub(super) fn retry(error: ErrorKind, wait: Duration) {
    #[cfg(feature = "tracing")]
    warn!(target: "agentbind", ?error, ?wait, "retrying");
}

pub(crate) fn left_out(step: &str, what: &LeftOut) {
    #[cfg(feature = "tracing")]
    if !what.is_empty() {
        warn!(target: "agentbind", step, %what, "left out");
    }
}

pub(super) fn failure(step: Option<&str>) {
    #[cfg(feature = "tracing")]
    warn!(target: "agentbind", step, "run failed");
}
