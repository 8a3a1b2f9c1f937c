//! What the generator and the run time of agentbind both need.
//!
//! Depend on `agentbind` or `agentbind-build`, which export what is meant for you. This crate may
//! change in any release.

pub mod atomic;
pub mod credential;
pub mod exact;
mod kinds;
pub mod pattern;
pub mod pointer;
pub mod recipe;
pub mod schema;
mod types;
mod word;
pub mod workflow;

pub use kinds::Kinds;
pub use word::{UnknownWord, unknown_word};
