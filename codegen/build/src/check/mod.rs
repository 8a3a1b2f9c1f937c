//! The second stage: documents are held against their schemas, then against each format's rules.

mod context;
pub mod types;
mod unique;

pub use context::Context;
pub use unique::Unique;

use crate::load::Inputs;
use crate::model::Project;

/// Reports every problem, and resolves as much as it can.
pub fn project(cx: &mut Context<'_>, inputs: &Inputs) -> Project {
    Project { types: types::check(cx, inputs) }
}
