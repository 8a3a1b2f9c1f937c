//! What the checks hand on: manifests with references bound and Rust names chosen.

/// Everything that a set of manifests declares, in the order of their paths.
#[derive(Default)]
pub struct Project {}
