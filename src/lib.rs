//! What the bindings that agentbind generates run on.

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod atomic;
pub mod recipe;
pub mod workflow;
