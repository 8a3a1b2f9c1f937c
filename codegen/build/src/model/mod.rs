//! What the checks hand on: manifests with references bound and Rust names chosen.

mod types;

pub use types::Types;

/// Everything that a set of manifests declares, in the order of their paths.
#[derive(Default)]
pub struct Project {
    /// The `*.schema.*` files.
    pub types: Vec<Types>,
}
