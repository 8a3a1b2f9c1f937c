//! What the bindings that agentbind generates run on.

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
pub mod recipe;
