//! `Error`: why a worker cannot start, or a run gives no output.

use std::fmt;

use agentbind::durable::Waiting;

/// Why a worker cannot start, an order is not taken, or a run gives no output. It holds no secret.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A recipe, a key, an input or a setting cannot be used, for this reason.
    Unfit(String),
    /// The id is that of another run, which may have ended.
    AlreadyStarted(String),
    /// No run has this id, or Temporal no longer keeps it.
    NotFound(String),
    /// The run does not take the order, for this reason.
    Refused(String),
    /// The run has failed.
    #[non_exhaustive]
    Failed {
        /// Why, and which of its writes took effect or may have.
        message: String,
        /// The step that failed, with its element, as in `repos[2]/create`.
        place: Option<String>,
    },
    /// The undo cannot end until a person has decided this.
    Waits(Waiting),
    /// The run was cancelled. The text says which of its writes took effect or may have.
    Cancelled(String),
    /// The run was undone.
    Undone,
    /// The run has finished, and its output cannot be given, for this reason.
    Output(String),
    /// Temporal cannot be reached, or has refused a request.
    Temporal(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn temporal(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Temporal(error.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfit(text) | Self::Failed { message: text, .. } | Self::Cancelled(text) => {
                f.write_str(text)
            }
            Self::AlreadyStarted(id) => {
                write!(f, "there is a run `{}` already, so nothing was started", id.escape_debug())
            }
            Self::NotFound(id) => write!(f, "there is no run `{}`", id.escape_debug()),
            Self::Refused(reason) => write!(f, "the run does not take that order: {reason}"),
            Self::Waits(Waiting { reason, place, .. }) => {
                let place = place.as_deref().unwrap_or_default();
                write!(f, "the run waits to be told whether `{place}` took effect: {reason}")
            }
            Self::Undone => f.write_str("the run was undone"),
            Self::Output(reason) => {
                write!(f, "the run has finished, but its output cannot be given: {reason}")
            }
            Self::Temporal(error) => write!(f, "Temporal failed: {}", in_words(&**error)),
        }
    }
}

impl std::error::Error for Error {}

/// The innermost cause, since those around it print their whole state.
pub(crate) fn in_words(error: &(dyn std::error::Error + 'static)) -> String {
    let cause = std::iter::successors(Some(error), |it| it.source()).last().unwrap_or(error);
    cause
        .downcast_ref::<tonic::Status>()
        .map_or_else(|| cause.to_string(), |it| it.message().to_owned())
}
