//! Why a run stops, and at which step.

use crate::journal::record::Position;
use crate::recipe::Cause;

pub(super) struct Failure {
    pub step: Option<usize>,
    pub position: Position,
    pub cause: Box<Cause>,
}

impl Failure {
    pub fn of_run(cause: Cause) -> Self {
        Self { step: None, position: Position::ONLY, cause: cause.into() }
    }

    pub fn at(step: usize) -> impl Fn(Cause) -> Self {
        Self::in_call(step, Position::ONLY)
    }

    pub fn in_call(step: usize, position: Position) -> impl Fn(Cause) -> Self {
        move |cause| Self { step: Some(step), position, cause: cause.into() }
    }
}
