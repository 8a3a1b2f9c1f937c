//! Recipes: what describes one, and what running one gives.
//!
//! The generated `run` and `call` functions return a [`Run`]. Await it for the typed output, or for
//! an [`Error`] that holds the failed step, its [`Cause`] and the results so far.

mod cause;
pub(crate) mod engine;
mod error;
mod event;
pub(crate) mod info;
pub(crate) mod path;
pub(crate) mod route;
pub(crate) mod run;
pub(crate) mod select;
pub(crate) mod syntax;
pub(crate) mod tool;
pub(crate) mod until;
mod words;

pub use cause::Cause;
pub use error::Error;
pub use event::Event;
pub use info::{Mapping, RecipeInfo, StepInfo};
pub use run::{Run, WithReplies};
pub use tool::{Place, Returns, Style, Tool, ToolInfo};
pub use until::Until;
pub use words::{ExternalCall, Market, Method, Protocol, Status, Tier};
