//! What the checks of a workflow and its driver must agree on.

pub mod heading;
mod outcome;
pub mod prompt;
pub mod shell;

pub use outcome::{Outcome, Target};
