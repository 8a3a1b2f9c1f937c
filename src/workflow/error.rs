//! Why a run cannot be read, saved or moved on.

use std::path::PathBuf;
use std::{fmt, io};

use super::Status;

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
    /// The state is in a format that this version of agentbind does not read.
    #[non_exhaustive]
    UnknownVersion {
        /// The version that the state names.
        version: u64,
    },
    /// The state is of another workflow, or the workflow's steps have changed since it was saved.
    #[non_exhaustive]
    Changed {
        /// What differs.
        reason: String,
    },
    /// The text is not the state of a run.
    #[non_exhaustive]
    Malformed {
        /// What is wrong with it.
        reason: String,
    },
    /// The state file cannot be read or written.
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

impl Error {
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
            Self::UnknownVersion { version } => {
                write!(
                    f,
                    "the saved run has format version {version}, which needs another agentbind"
                )
            }
            Self::Changed { reason } => write!(f, "the saved run does not fit: {reason}"),
            Self::Malformed { reason } => write!(f, "this is not a saved run: {reason}"),
            Self::Io { path, source } => write!(f, "cannot use {}: {source}", path.display()),
        }
    }
}

impl std::error::Error for Error {}
