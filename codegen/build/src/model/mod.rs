//! What the checks hand on: manifests with references bound and Rust names chosen.

mod catalog;
mod recipe;
mod shape;
mod types;

pub use catalog::{Catalog, Placement, RequestPart, Tool};
pub use recipe::{Caller, Edition, Mapping, Parameter, Recipe, Step};
pub use shape::{Case, Kinds, Shape};
pub use types::Types;

/// Everything that a set of manifests declares, in the order of their paths.
#[derive(Default)]
pub struct Project {
    /// The selected recipes of all files.
    pub recipes: Vec<Recipe>,
    /// The tool lists and OpenAPI documents, with their overrides.
    pub catalogs: Vec<Catalog>,
    /// The `*.schema.*` files.
    pub types: Vec<Types>,
}
