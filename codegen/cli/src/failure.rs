//! The ways in which a command fails.

use std::fmt::Display;
use std::path::Path;

/// What every command returns.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a command fails, by its exit status.
#[derive(Clone, Debug)]
pub enum Failure {
    /// Status 1. The command has already said why.
    Reported,
    /// Status 1: the input is at fault, or a run failed.
    Input(String),
    /// Status 2: the command was called wrongly.
    Usage(String),
    /// Status 3: a run waits for a person. The command has already said for what.
    Waiting,
}

impl Failure {
    /// A [`Self::Input`].
    pub fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    /// A [`Self::Usage`].
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    /// "cannot write `out.rs`: ..."
    pub fn cannot(verb: &str, path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("cannot {verb} `{}`: {cause}", path.display()))
    }
}

impl From<agentbind::workflow::Error> for Failure {
    fn from(error: agentbind::workflow::Error) -> Self {
        Self::input(error)
    }
}
