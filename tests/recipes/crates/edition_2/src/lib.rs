//! The bindings of a user in edition 2.

#![deny(missing_docs)]

agentbind::include_bindings!();
