//! What has happened in a run, and whether it is going, waiting or done.

use std::fmt;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Outcome;

/// One thing that happened in a run. `S` is the workflow's `Step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<'a, S> {
    /// The step that the run was at.
    pub step: S,
    /// What happened.
    pub event: &'a Event,
}

/// What happened at a step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The step made a report that was accepted.
    #[non_exhaustive]
    Reported {
        /// How it ended.
        outcome: Outcome,
        /// Its summary.
        summary: String,
        /// How many calls it counted through its [`Context`](super::Context).
        tool_calls: u32,
    },
    /// The step's report broke a rule of the workflow, so the step runs again.
    #[non_exhaustive]
    Refused {
        /// The rule that it broke.
        reason: String,
    },
    /// The gate approved the artifact.
    #[non_exhaustive]
    Approved {
        /// What the reviewer added.
        feedback: String,
        /// Who decided, if a person did and gave their name.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<String>,
        /// When, if a person did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        at: Option<SystemTime>,
    },
    /// The gate sent the artifact back.
    #[non_exhaustive]
    Rejected {
        /// What the reviewer asked for.
        feedback: String,
        /// Who decided, if a person did and gave their name.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<String>,
        /// When, if a person did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        at: Option<SystemTime>,
    },
    /// The step was entered more than `maxStepVisits` times, so the run paused.
    VisitLimit,
    /// Work that had made writes was lost, so the run paused.
    #[non_exhaustive]
    Interrupted {
        /// The tools whose calls took effect, or may have.
        writes: Vec<String>,
    },
    /// The paused run was resumed.
    #[non_exhaustive]
    Resumed {
        /// What it was resumed with.
        input: String,
        /// Who answered, if that was a [decision](super::Run::answer).
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<String>,
        /// When they did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        at: Option<SystemTime>,
    },
    /// The finished run was started again.
    Restarted,
}

/// Writes the kind of event in a word or two, without its text.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reported { outcome, .. } => outcome.as_str(),
            Self::Refused { .. } => "refused",
            Self::Approved { .. } => "approved",
            Self::Rejected { .. } => "rejected",
            Self::VisitLimit => "visit limit",
            Self::Interrupted { .. } => "interrupted",
            Self::Resumed { .. } => "resumed",
            Self::Restarted => "restarted",
        })
    }
}

impl<S: fmt::Display> fmt::Display for Entry<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.step, self.event)
    }
}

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
