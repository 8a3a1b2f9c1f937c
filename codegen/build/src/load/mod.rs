//! The first stage: files become values that know where each part was written.

#[cfg(feature = "arazzo")]
pub mod arazzo;
mod document;
mod edits;
mod files;
mod inputs;
mod json;
mod kind;
mod node;
#[cfg(feature = "arazzo")]
pub mod sources;
mod yaml;

pub use self::kind::{Kind, Syntax};
pub use agentbind_schema::tidy;
pub use document::{Cursor, Document};
pub use files::{Files, ReadError};
pub use inputs::{CatalogFile, Inputs, written_recipes, written_tools};

pub use crate::source::{Location, Position, Source, Span};

/// The keys of the operations of a path in an OpenAPI document.
pub const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
/// The most bytes that a file may take, also once its YAML aliases are expanded.
const MAX_BYTES: usize = 16 << 20;
/// The most arrays and objects that may lie one inside another.
const MAX_DEPTH: usize = 128;
