//! Typed bindings for this crate's manifests.
//!
//! The module `agentbind` has the client, its transports, its errors and its mocks.

mod bindings;

pub use bindings::*;
