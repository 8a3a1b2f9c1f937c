//! The events that a run reports to its observer.

use std::time::Duration;

use serde_json::Value;

use super::StepInfo;
use crate::transport::{ErrorKind, Reply};

/// Something that happened to a step. See [`Run::observe`](super::Run::observe).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Its turn came.
    #[non_exhaustive]
    Started {
        /// The step.
        step: &'a StepInfo,
    },
    /// It waits for the client's rate limit.
    #[non_exhaustive]
    Throttled {
        /// The step.
        step: &'a StepInfo,
        /// For how long.
        wait: Duration,
    },
    /// Its call failed and will be made again.
    #[non_exhaustive]
    Retrying {
        /// The step.
        step: &'a StepInfo,
        /// How the call failed.
        error: ErrorKind,
        /// The pause before the next call.
        wait: Duration,
    },
    /// It is polled, and its result does not meet the condition yet.
    #[non_exhaustive]
    Pending {
        /// The step.
        step: &'a StepInfo,
        /// The result as the server sent it.
        result: &'a Value,
    },
    /// It has its result.
    #[non_exhaustive]
    Finished {
        /// The step.
        step: &'a StepInfo,
        /// The result as the server sent it.
        result: &'a Value,
        /// The whole reply.
        reply: &'a Reply,
    },
    /// Its result was in the state file, so it is not called.
    #[non_exhaustive]
    Restored {
        /// The step.
        step: &'a StepInfo,
        /// The saved result.
        result: &'a Value,
        /// The whole reply. Its headers may hold a stand-in, as for a cookie.
        reply: &'a Reply,
    },
}
