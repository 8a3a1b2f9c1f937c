//! The journal of a run, from which it is resumed, inspected and recorded.
//!
//! A record is appended before and after each call. A recording is a copy of those that end one.

pub(crate) mod approvals;
pub(crate) mod history;
mod inspect;
mod log;
pub(crate) mod record;
pub(crate) mod recording;
mod state_file;
mod version1;
mod version2;
pub(crate) mod workflow;

pub(crate) use self::log::InMemory;
pub(crate) use self::state_file::{Journal, SavedCall};
