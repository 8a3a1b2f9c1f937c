//! Why a run stops, and at which step.

use crate::recipe::Cause;

pub(super) struct Failure {
    pub step: Option<usize>,
    pub cause: Cause,
}

impl Failure {
    pub fn of_run(cause: Cause) -> Self {
        Self { step: None, cause }
    }

    pub fn at(step: usize) -> impl Fn(Cause) -> Self {
        move |cause| Self { step: Some(step), cause }
    }
}
