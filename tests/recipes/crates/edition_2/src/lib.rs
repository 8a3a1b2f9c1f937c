//! The bindings of a user in edition 2.

// The awkward tool has dozens of schemas in one cycle.
#![cfg_attr(doc, recursion_limit = "1024")]

#![deny(missing_docs)]

agentbind::include_bindings!();
