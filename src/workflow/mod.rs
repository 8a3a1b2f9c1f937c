//! Drives a run of a Pi workflow.
//!
//! The bindings of a workflow have a `Handler` trait with a method for each step. Such a method gets
//! a [`Context`] and returns a [`Report`]. A [`Run`] calls the methods, follows the transitions,
//! keeps the workflow's limits, and can be saved and taken up again by another process.

mod command;
mod context;
mod denied;
mod error;
mod gate;
mod history;
mod info;
mod machine;
mod permissions;
mod prompt;
mod report;
mod roots;
mod run;
mod state;
mod step_outcome;

pub use context::Context;
pub use denied::{Denied, DeniedKind};
pub use error::Error;
pub use gate::{ArtifactError, Gate, Heading, Review, Verdict};
pub use history::{Entry, Event};
pub use info::{StepInfo, WorkflowInfo};
pub use permissions::Permissions;
pub use prompt::{Prompt, Variables};
pub use report::{Outcome, Report, Target};
pub use run::Run;
pub use state::{Pause, Status};

/// What generated code and the generator use.
pub(crate) mod private {
    pub use super::command::{Bash, BashRule, runs_other_commands};
    pub use super::gate::heading_text;
    pub use super::info::{Dispatch, Steps};
    pub use super::prompt::{Placeholder, placeholders, variable_names};
    pub use crate::__step_outcome as step_outcome;
}
