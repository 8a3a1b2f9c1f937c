//! Bindings that other crates can use.

#![deny(missing_docs)]

agentbind::include_bindings!();
