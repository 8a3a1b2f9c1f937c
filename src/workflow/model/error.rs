//! Why a model could not do a step.

use std::fmt;

use crate::cause::Cause;
use crate::hooks::Recipe;
use crate::json::Json;
use crate::machine::Position;
use crate::recipe;
use crate::workflow::Outcome;

/// Why a [`ModelHandler`](super::ModelHandler) gave no report. The run stays before the step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ModelError {
    /// A call of the model failed, a tool is not set up, so that no model could do better, the run's
    /// file cannot be written, or the handler was told to stop.
    Call(recipe::Error),
    /// The model ran out of turns, or kept failing to report.
    #[non_exhaustive]
    NoReport {
        /// The step.
        step: &'static str,
        /// What went wrong last.
        reason: String,
        /// Whether it has reached [`max_turns`](super::ModelHandler::max_turns). With a higher
        /// limit, a run that has a file goes on from there.
        is_out_of_turns: bool,
    },
    /// A write was sent, and the run's file has no outcome of it. Look at what it would have changed,
    /// and then call [`Run::repeat`](crate::workflow::Run::repeat) or
    /// [`Run::assume_done`](crate::workflow::Run::assume_done).
    #[non_exhaustive]
    UnknownOutcome {
        /// The step.
        step: &'static str,
        /// The tool, as the model knows it.
        tool: String,
        /// Its arguments, without secrets.
        arguments: Json,
    },
    /// A conversation in the run's file has made a write, and would now begin with another prompt.
    /// [`Run::repeat`](crate::workflow::Run::repeat) lets the step start afresh.
    #[non_exhaustive]
    Outdated {
        /// The step of that conversation.
        step: String,
        /// The tool of its first write.
        tool: String,
    },
    /// The report was asked for in the `Outcome` of another step.
    #[non_exhaustive]
    OtherStep {
        /// What that type lacks.
        outcome: Outcome,
    },
}

impl ModelError {
    /// One that belongs to no call.
    pub(super) fn of(cause: Cause) -> Self {
        Self::Call(recipe::Error::new(&Recipe::empty(), None, Position::default(), cause))
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Call(error) => error.fmt(f),
            Self::NoReport { step, reason, .. } => {
                write!(
                    f,
                    "the model gave no report for step `{step}`: {}",
                    reason.replace(char::is_control, " ")
                )
            }
            Self::UnknownOutcome { step, tool, .. } => write!(
                f,
                "step `{step}` has sent a write of `{}` whose outcome is unknown, so it is not sent \
                 again; look at what it would change, and have the step repeated if it had no \
                 effect, or assumed done if it had",
                tool.escape_debug()
            ),
            Self::Outdated { step, tool } => write!(
                f,
                "step `{}` has called `{}` under another prompt than it would now have; undo the \
                 change, or have the step repeated from its start",
                step.escape_debug(),
                tool.escape_debug()
            ),
            Self::OtherStep { outcome } => {
                write!(f, "the model reported `{outcome}`, which the outcome type lacks")
            }
        }
    }
}

impl std::error::Error for ModelError {}
