//! JSON Schema to exact Rust types.
//!
//! A generated type deserializes a document if and only if its schema accepts it, and serializes
//! it back to an equal value. The generated code depends on the `agentbind` crate alone.
//!
//! ```
//! use agentbind_schema::{Mode, Module, Resolver};
//!
//! let document = serde_json::json!({
//!     "type": "object",
//!     "properties": { "name": { "type": "string", "minLength": 1 } },
//! });
//! let schema = Resolver::new(&document).schema("").expect("the schema is valid");
//! let mut module = Module::new();
//! module.add("Pet", &schema, Mode::Exact);
//! assert!(agentbind_schema::print(module.tokens()).contains("pub name: Option<Name>"));
//! ```

mod boxes;
mod docs;
mod emit;
mod model;
mod module;
#[doc(hidden)]
pub mod names;
mod print;
mod problem;
mod resolve;
mod schema;
mod shape;
mod share;
mod type_names;

pub use module::{Mode, Module};
pub use print::print;
pub use problem::{Problem, ProblemKind};
pub use resolve::{Dialect, Resolver};
pub use schema::Schema;

// For the other agentbind crates. What is hidden may change in any release.
#[doc(hidden)]
pub use {
    docs::docs,
    emit::json_literal,
    resolve::{has_scheme, percent_decode, tidy},
};
