//! The description of a recipe, and the conditions for which its steps are polled.
//!
//! A recipe's generated `run` returns a [`Run`](crate::Run), as a tool's `call` does. Await it
//! for the typed output, or for an [`Error`] that holds the failed step, its [`Cause`] and the results
//! so far.

mod download;
pub(crate) mod entry;
mod info;
mod input;
pub(crate) mod items;
pub(crate) mod pages;
pub(crate) mod run;
pub(crate) mod tool;

pub use agentbind_core::plan::Step;
pub use agentbind_core::recipe::{ExternalCall, Market, Status, Tier, Tolerated};
pub use download::Saved;
pub use info::{Mapping, OutputInfo, RecipeInfo, StepInfo, UndoInfo};
pub use input::RecipeInput;

pub use crate::approval::{Approval, Decision, Outcome, ProposedCall};
pub use crate::cause::Cause;
pub use crate::driver::Remaining;
pub use crate::driver::event::Event;
pub use crate::driver::until::Until;
pub use crate::error::Error;
pub use crate::left_out::ToleratedFailure;
