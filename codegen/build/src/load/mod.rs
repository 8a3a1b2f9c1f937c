//! The first stage: files become values that know where each part was written.

mod document;
mod edits;
mod files;
mod inputs;
mod json;
mod kind;
mod node;
mod yaml;

pub use self::kind::{Kind, Syntax};
pub use agentbind_schema::tidy;
pub use document::{Cursor, Document};
pub use files::{Files, ReadError};
pub use inputs::{Inputs, written_recipes, written_tools};

pub use crate::source::{Location, Position, Source, Span};

/// The most bytes that a file may take, also once its YAML aliases are expanded.
const MAX_BYTES: usize = 16 << 20;
/// The most arrays and objects that may lie one inside another.
const MAX_DEPTH: usize = 128;
