//! The description of a recipe, and the conditions for which its steps are polled.
//!
//! A recipe's generated `run` returns a [`Run`](crate::Run), as a tool's `call` does. Await it
//! for the typed output, or for an [`Error`] that holds the failed step, its [`Cause`] and the results
//! so far.

pub(crate) mod checked;
pub(crate) mod engine;
pub(crate) mod entry;
pub(crate) mod error;
mod event;
mod info;
pub(crate) mod pages;
mod paging;
pub(crate) mod remedy;
pub(crate) mod run;
pub(crate) mod tool;
pub(crate) mod until;

pub use agentbind_core::recipe::{ExternalCall, Market, Status, Tier, Tolerated};
use agentbind_core::recipe::{Method, Protocol, Turn};
pub use error::Error;
pub use event::Event;
pub use info::{Condition, Mapping, OutputInfo, RecipeInfo, StepInfo};
pub use until::Until;

pub use crate::cause::Cause;
use crate::left_out::LeftOut;
use crate::tool_info::{Place, Server, ToolInfo};
