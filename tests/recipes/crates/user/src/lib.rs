//! Bindings that other crates can use.

// The awkward tool has dozens of schemas in one cycle.
#![cfg_attr(doc, recursion_limit = "1024")]
#![deny(missing_docs)]

agentbind::include_bindings!();
