//! Whether a run is going, waiting or done.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// The current step is due to run.
    Running,
    /// The current step's artifact waits for a verdict.
    InReview,
    /// Nothing happens until [`Run::resume`](super::Run::resume).
    Paused(Pause),
    /// The run reached `$done`.
    Done,
}

/// Why a run is paused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pause {
    /// The step's outcome leads to `$pause`.
    Requested,
    /// The step was entered more than `maxStepVisits` times.
    VisitLimit,
    /// A write took effect, or may have, and going on could make it again. Its step failed, its
    /// report was refused, or the run was not saved afterwards.
    AfterWrite,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Running => "running",
            Self::InReview => "in review",
            Self::Paused(Pause::Requested) => "paused",
            Self::Paused(Pause::VisitLimit) => "paused at its visit limit",
            Self::Paused(Pause::AfterWrite) => "paused after a write",
            Self::Done => "done",
        })
    }
}
