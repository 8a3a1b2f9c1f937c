//! The description of a recipe, and the types for running one.
//!
//! The generated `run` and `call` functions return a [`Run`]. Await it for the typed output, or for
//! an [`Error`] that holds the failed step, its [`Cause`] and the results so far.

mod checked;
pub(crate) mod engine;
pub(crate) mod error;
mod event;
mod info;
pub(crate) mod remedy;
pub(crate) mod run;
mod tool;
pub(crate) mod until;

pub use agentbind_core::recipe::{
    ExternalCall, Market, Method, Payload, Protocol, Status, Style, Tier, Writing,
};
pub use error::Error;
pub use event::Event;
pub use info::{Mapping, RecipeInfo, StepInfo};
pub use run::{Run, WithReplies};
pub use tool::Tool;
pub use until::Until;

pub use crate::cause::Cause;
pub use crate::tool_info::{Place, Returns, Security, Server, ToolInfo};
