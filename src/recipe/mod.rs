//! Recipes: what describes one, and what running one gives.
//!
//! The generated `run` and `call` functions return a [`Run`]. Await it for the typed output, or for
//! an [`Error`] that holds the failed step, its [`Cause`] and the results so far.

mod cause;
pub(crate) mod engine;
mod error;
mod event;
pub(crate) mod info;
pub(crate) mod run;
pub(crate) mod tool;
pub(crate) mod until;

pub use agentbind_core::recipe::{ExternalCall, Market, Method, Protocol, Status, Style, Tier};
pub use cause::Cause;
pub use error::Error;
pub use event::Event;
pub use info::{Mapping, RecipeInfo, StepInfo};
pub use run::{Run, WithReplies};
pub use tool::{Place, Returns, Tool, ToolInfo};
pub use until::Until;
