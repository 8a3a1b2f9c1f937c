//! The description of a recipe, and the types for running one.
//!
//! The generated `run` and `call` functions return a [`Run`]. Await it for the typed output, or for
//! an [`Error`] that holds the failed step, its [`Cause`] and the results so far.

pub(crate) mod checked;
pub(crate) mod engine;
pub(crate) mod entry;
pub(crate) mod error;
mod event;
mod info;
mod pages;
mod paging;
pub(crate) mod remedy;
pub(crate) mod run;
mod tool;
pub(crate) mod until;

pub use agentbind_core::recipe::{
    ExternalCall, Market, Method, Payload, Protocol, Status, Style, Tier, Tolerated, Turn, Writing,
};
pub use entry::Entry;
pub use error::Error;
pub use event::Event;
pub use info::{Condition, Mapping, OutputInfo, RecipeInfo, StepInfo};
pub use pages::Pages;
pub use run::{Run, WithReplies};
pub use tool::Tool;
pub use until::Until;

pub use crate::cause::Cause;
pub use crate::left_out::LeftOut;
pub use crate::tool_info::{Paging, Place, Returns, Security, Server, ToolInfo};
