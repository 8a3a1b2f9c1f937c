//! Drives a run of a Pi workflow.
//!
//! The bindings of a workflow have a `Handler` trait with a method for each step. Such a method gets
//! a [`Context`] and returns a [`Report`]. A [`Run`] calls the methods, follows the transitions,
//! keeps the workflow's limits, and can be saved and taken up again by another process.
//!
//! An [`AnyHandler`] is written once for all steps, and [`ModelHandler`] is one that runs them with a model.

mod allowance;
pub(crate) mod command;
mod context;
pub(crate) mod dispatch;
mod error;
mod gate;
mod history;
mod info;
pub(crate) mod loaded;
mod local;
mod machine;
mod model;
mod permissions;
mod report;
mod run;
mod saved;
mod state;
mod store;
mod trace;
mod writes;

pub use self::history::{Entry, Event, Pause, Status};
pub use agentbind_core::workflow::prompt::{Prompt, Variables};
pub use agentbind_core::workflow::{Outcome, Target};
pub use context::Context;
pub use dispatch::AnyHandler;
pub use error::Error;
pub use gate::{ArtifactError, Gate, Heading, Review, Verdict};
pub use info::{StepInfo, WorkflowInfo};
pub use model::{ModelError, ModelHandler, Progress, ToolCall};
pub use permissions::Permissions;
pub use report::{Refusal, Report};
pub use run::Run;
pub use saved::SavedRun;

pub use crate::approval::Decision;
pub use crate::denied::{Denied, DeniedKind};
