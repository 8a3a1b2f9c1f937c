//! The spans and events of a run: its steps, their calls, and the attempts at each call.

#![cfg_attr(not(feature = "tracing"), allow(unused_variables))]

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use agentbind_core::plan::{Plan, Step};
use agentbind_core::recipe::Protocol;

use crate::cause::Cause;
use crate::error::Error;
use crate::left_out::LeftOut;
use crate::lock::lock;
use crate::machine::{Call, Steps, Stop, Within};
use crate::trace::{Failure, Operation, event, operation};
use crate::transport;

pub(super) fn run(plan: &Plan, verb: &str) -> Operation {
    let name = || plan.recipe_id().or(plan.steps.first().map(|it| &*it.tool.name));
    operation!(
        "run",
        otel.name = format!("{verb} {}", name().unwrap_or_default()),
        recipe = plan.recipe_id(),
    )
}

pub(super) fn end_run(run: Operation, error: Option<&Error>) {
    let Some(error) = error else {
        return run.end_with(|duration_ms| event!(INFO, duration_ms, "run finished"));
    };
    let step = error.step();
    let Some(failure) = failure(error.cause()) else {
        return run.end_with(|duration_ms| event!(INFO, step, duration_ms, "run waits"));
    };
    run.fail(&failure);
    let Failure { kind, cause } = failure;
    run.end_with(|duration_ms| {
        event!(WARN, step, "error.type" = kind, cause, duration_ms, "run failed");
    });
}

/// `None` for a run that only waits.
pub(super) fn failure(cause: &Cause) -> Option<Failure> {
    match cause {
        Cause::Waiting(_) => None,
        Cause::Call(error) => Some(error.traced()),
        // Only the name of the variant, since its fields may quote arguments and results.
        _ => format!("{cause:?}").split([' ', '(']).next().map(Failure::of_kind),
    }
}

/// The spans of the steps that are under way. A lone tool has none.
#[derive(Default)]
pub(super) struct OpenSteps(Mutex<HashMap<(usize, Within), Operation>>);

impl OpenSteps {
    pub fn start(&self, all: &Steps, step: usize, within: Within) {
        let span = operation!(
            parent: self.parent(outwards(all, step, within).nth(1)),
            "step",
            otel.name = format!("step {}", all[step].id),
            step = within.name(&all[step].id),
        );
        if span.is_heard() {
            // A step of a flow is started again after a failure.
            let earlier = lock(&self.0).insert((step, within), span);
            earlier.into_iter().for_each(Operation::end);
        }
    }

    pub fn finish(&self, step: usize, within: Within, is_restored: bool) {
        if let Some(span) = lock(&self.0).remove(&(step, within)) {
            span.end_with(|duration_ms| event!(INFO, is_restored, duration_ms, "step finished"));
        }
    }

    /// Ends the step at which the run has stopped, and those that run it.
    pub fn stop(&self, all: &Steps, Stop { step, position, cause }: &Stop) {
        let places = step.iter().flat_map(|&step| outwards(all, step, position.within));
        for span in places.filter_map(|place| lock(&self.0).remove(&place)) {
            span.end_as(failure(cause));
        }
    }

    pub fn call(&self, step: &Step, protocol: Protocol, call: &Call) -> Operation {
        let (tool, agent) = (step.tool.name.as_str(), step.tool.agent.as_ref());
        let (action, name) = match (agent, protocol) {
            (Some(agent), _) => (Some("invoke_agent"), agent.name.as_str()),
            (None, Protocol::Model) => (None, tool),
            (None, _) => (Some("execute_tool"), tool),
        };
        operation!(
            parent: self.parent(Some((call.step, call.position().within))),
            "call",
            otel.name = format!("{} {name}", action.unwrap_or("call")),
            step = step.id.as_str(),
            tool,
            protocol = protocol.as_str(),
            element = call.element.map(|it| it as i64),
            page = call.position().page.map(|it| it as i64),
            gen_ai.operation.name = action,
            gen_ai.agent.name = agent.map(|_| name),
            gen_ai.tool.name = (protocol != Protocol::Model).then_some(name),
        )
    }

    /// The span of this step, or else that of the run.
    #[cfg(feature = "tracing")]
    fn parent(&self, step: Option<(usize, Within)>) -> Option<tracing::Id> {
        let own = step.and_then(|step| lock(&self.0).get(&step)?.span.id());
        own.or_else(|| tracing::Span::current().id())
    }
}

/// A step, and each step that runs it, from the nearest.
fn outwards(all: &Steps, step: usize, within: Within) -> impl Iterator<Item = (usize, Within)> {
    all.outwards(step).map(move |step| {
        let depth = all.outwards(step).count() - 1;
        (step, Within::of((0..depth).map(|level| within.element(level))))
    })
}

/// `number` counts from 1.
pub(super) fn attempt(protocol: Protocol, number: u32) -> Operation {
    operation!(
        "attempt",
        // The requests of the other transports have spans of their own.
        otel.kind = (protocol == Protocol::Mcp).then_some("client"),
        attempt = i64::from(number),
    )
}

pub(super) fn retry(step: &Step, error: &transport::Error, wait: Duration) {
    let (step, Failure { kind, cause }) = (step.id.as_str(), error.traced());
    event!(WARN, step, "error.type" = kind, cause, wait_ms = wait.as_millis() as i64, "retrying");
}

pub(super) fn skipped(step: &Step, reason: &str) {
    event!(INFO, step = step.id.as_str(), reason, "step skipped");
}

pub(crate) fn left_out(step: &str, what: &LeftOut) {
    if !what.is_empty() {
        event!(WARN, step, %what, "left out");
    }
}
