//! Bindings with formats and derives.

#![deny(missing_docs)]

agentbind::include_bindings!();
