//! The second stage: documents are held against their schemas, then against each format's rules.

mod catalog;
mod context;
pub mod schema;
pub mod types;
mod unique;

pub use context::Context;
pub use unique::Unique;

use crate::load::Inputs;
use crate::model::Project;

/// Reports every problem, and resolves as much as it can.
pub fn project(cx: &mut Context<'_>, inputs: &Inputs) -> Project {
    let (catalogs, _toolboxes) = catalog::catalogs(cx, inputs);
    Project { catalogs, types: types::check(cx, inputs) }
}
