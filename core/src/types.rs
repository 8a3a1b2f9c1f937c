//! The Rust types of a JSON object, and of a schema that accepts nothing.

use serde_json::Value;

/// A JSON object with values of one type. It keeps the order of its entries.
pub type Map<T = Value> = indexmap::IndexMap<String, T>;

/// The type of a schema that accepts nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Never {}
