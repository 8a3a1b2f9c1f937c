//! Why a run cannot be read, saved or moved on.

use std::fmt;
use std::path::PathBuf;

use super::Status;
use crate::cause::Cause;

/// Why a run cannot be read, saved or moved on. A handler's own errors are not wrapped in this.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The call does not apply to a run with this status.
    #[non_exhaustive]
    WrongStatus {
        /// What was asked for.
        action: &'static str,
        /// The status that the run has.
        status: Status,
    },
    /// The state is of another workflow, a step that it has reached has changed, or its data is of another type.
    #[non_exhaustive]
    Changed {
        /// What differs.
        reason: String,
    },
    /// The state lacks a part, or contradicts itself.
    #[non_exhaustive]
    Malformed {
        /// What is wrong with it.
        reason: String,
    },
    /// The file cannot be read or written, is locked by a loaded run, or is not a saved run of a version that is known.
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        reason: String,
    },
}

impl Error {
    /// That of a journal.
    pub(super) fn of_file(cause: Cause) -> Self {
        match cause {
            Cause::File { path, reason } => Self::File { path, reason },
            other => Self::malformed(other),
        }
    }

    pub(super) fn malformed(reason: impl fmt::Display) -> Self {
        Self::Malformed { reason: reason.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrongStatus { action, status } => {
                write!(f, "cannot {action} a run that is {status}")
            }
            Self::Changed { reason } => write!(f, "the saved run does not fit: {reason}"),
            Self::Malformed { reason } => write!(f, "the saved run is damaged: {reason}"),
            Self::File { path, reason } => write!(f, "cannot use {}: {reason}", path.display()),
        }
    }
}

impl std::error::Error for Error {}
