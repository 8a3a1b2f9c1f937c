//! Why a schema is refused.

use std::fmt;
use std::path::PathBuf;

/// A keyword that is wrong, or that cannot be enforced.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The family of the problem.
    pub kind: ProblemKind,
    /// The file that holds the keyword, if a `$ref` led out of the first document.
    pub file: Option<PathBuf>,
    /// The JSON Pointer of the keyword in its document.
    pub pointer: String,
    /// What is wrong, in lower case and with no full stop.
    pub message: String,
    /// The URL of a missing document, for which [`Resolver::refs`](crate::Resolver::refs) could
    /// name a local copy.
    pub url: Option<String>,
}

/// The families of [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProblemKind {
    /// JSON Schema does not allow this value for the keyword.
    Invalid,
    /// A reference leads nowhere, or to the network.
    UnresolvedRef,
    /// The keyword is valid, but generated code cannot enforce it.
    Unsupported,
    /// A pattern is not an ECMA-262 regular expression.
    Pattern,
    /// A pattern has syntax that is read as plain characters. This is only ever a warning.
    DoubtfulPattern,
    /// A pattern cannot be matched in linear time. This is only ever a warning.
    SlowPattern,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}", file.display())?;
        }
        write!(f, "#{}: {}", self.pointer, self.message)
    }
}

impl std::error::Error for Problem {}
