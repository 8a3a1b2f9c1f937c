//! The outcomes of a step, and the targets of its transitions.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::words;

words! {
    /// Any of the outcomes that the format has. Each step's own `Outcome` converts into this.
    #[derive(PartialOrd, Ord, Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    Outcome {
        /// The step's work is finished.
        Ready = "ready",
        /// The step needs something from a person.
        Blocked = "blocked",
        /// The step goes on in a fresh visit.
        Handoff = "handoff",
        /// Earlier work is incomplete.
        Gaps = "gaps",
    }
}

impl Outcome {
    /// Every outcome.
    pub const ALL: &[Self] = &[Self::Ready, Self::Blocked, Self::Handoff, Self::Gaps];
}

/// Where a transition leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target<S> {
    /// To a step.
    Step(S),
    /// `$pause`: the run waits at the same step until it is resumed.
    Pause,
    /// `$done`: the run ends.
    Done,
}

impl<S> Target<S> {
    /// The same target, with its step converted.
    pub fn map<T>(self, convert: impl FnOnce(S) -> T) -> Target<T> {
        match self {
            Self::Step(step) => Target::Step(convert(step)),
            Self::Pause => Target::Pause,
            Self::Done => Target::Done,
        }
    }
}

impl<S: fmt::Display> fmt::Display for Target<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Step(step) => step.fmt(f),
            Self::Pause => f.pad("$pause"),
            Self::Done => f.pad("$done"),
        }
    }
}
