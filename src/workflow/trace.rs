//! The spans of a workflow and of its steps.

#![cfg_attr(not(feature = "tracing"), allow(unused_variables))]

use super::Outcome;
use crate::trace::{Failure, Operation, event, operation};

pub(super) fn workflow(id: &str) -> Operation {
    operation!(
        "workflow",
        otel.name = format!("invoke_workflow {id}"),
        gen_ai.operation.name = "invoke_workflow",
        gen_ai.workflow.name = id,
    )
}

pub(super) fn step(workflow: &str, step: &str) -> Operation {
    operation!("step", otel.name = format!("step {step}"), workflow, step)
}

/// `None` if its handler has failed.
pub(super) fn end_step(span: Operation, outcome: Option<Outcome>) {
    match outcome.map(Outcome::as_str) {
        Some(outcome) => {
            span.end_with(|duration_ms| event!(INFO, outcome, duration_ms, "step finished"));
        }
        None => {
            span.fail(&of_handler());
            span.end_with(|duration_ms| event!(WARN, duration_ms, "step failed"));
        }
    }
}

/// Nothing is known of a handler's own error.
pub(super) fn of_handler() -> Failure {
    Failure::of_kind("handler")
}
