//! Runs agentbind's recipes and Arazzo workflows on Temporal.
//!
//! A [`Temporal`] is a connection and a task queue. It makes a [`Worker`] of a registry and a
//! client, and starts runs, each of which has a [`Handle`]. The manual's page `docs/temporal.md`
//! has examples.

#![warn(clippy::missing_errors_doc)]

mod activities;
mod calls;
mod course;
mod data;
mod error;
mod handle;
mod key;
mod messages;
mod pieces;
mod temporal;
mod versions;
mod worker;
mod workflow;

pub use agentbind::durable::{Wait, Waiting};
/// Temporal's own client, for [`Temporal::new`].
pub use temporalio_client as client;

pub use self::error::Error;
pub use self::handle::Handle;
pub use self::key::Key;
pub use self::temporal::Temporal;
pub use self::worker::{Worker, replay};
