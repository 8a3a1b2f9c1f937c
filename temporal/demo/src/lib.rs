//! The bindings that agentbind generates from this crate's `manifests/`, which are all invented.

agentbind::include_bindings!();

#[cfg(doctest)]
#[doc = include_str!("../../../docs/temporal.md")]
mod manual {}
