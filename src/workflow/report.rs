//! How a step ends, and where that leads.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::word::words;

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

/// What a step hands back. `O` is the step's own `Outcome`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report<O> {
    /// How the step ended.
    pub outcome: O,
    /// What the next step gets as `{{last.summary}}`. At most `summaryMaxChars` characters.
    pub summary: String,
    /// The Markdown document that a step with a gate submits along with `ready`.
    pub artifact: Option<String>,
    /// The folder that a step with a `workspace` binds along with `ready`.
    pub workspace: Option<PathBuf>,
}

impl<O> Report<O> {
    /// A report with no artifact and no workspace.
    pub fn new(outcome: O, summary: impl Into<String>) -> Self {
        Self { outcome, summary: summary.into(), artifact: None, workspace: None }
    }

    /// Adds the document for the step's gate.
    #[must_use]
    pub fn artifact(mut self, markdown: impl Into<String>) -> Self {
        self.artifact = Some(markdown.into());
        self
    }

    /// Adds the folder that later steps work in. It must exist, inside one of the `allowedRoots`.
    #[must_use]
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.workspace = Some(folder.into());
        self
    }

    /// The same report, with its outcome converted.
    pub fn map<T>(self, convert: impl FnOnce(O) -> T) -> Report<T> {
        let Self { outcome, summary, artifact, workspace } = self;
        Report { outcome: convert(outcome), summary, artifact, workspace }
    }
}
