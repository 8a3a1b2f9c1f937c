//! Why an operand has no value.

use crate::select::Nothing;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Failure {
    Nothing(Nothing),
    /// The run cannot go on, whatever a schema or a fallback says.
    Stop(String),
}

impl From<Nothing> for Failure {
    fn from(nothing: Nothing) -> Self {
        Self::Nothing(nothing)
    }
}
