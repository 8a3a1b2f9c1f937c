//! JSON Schema to exact Rust types.
//!
//! A generated type deserializes a document if and only if its schema accepts it, and serializes
//! it back to an equal value. The generated code depends on the `agentbind` crate alone.
//!
//! ```
//! use agentbind_schema::{Choices, Resolver, TypeTree};
//!
//! let document = serde_json::json!({
//!     "type": "object",
//!     "properties": { "name": { "type": "string", "minLength": 1 } },
//! });
//! let schema = Resolver::new(&document).schema("").expect("the schema is valid");
//! let types = TypeTree::exact("Pet", &schema, Choices::default());
//! assert!(agentbind_schema::print(types.tokens()).contains("pub name: Option<Name>"));
//! ```
//!
//! # Features
//!
//! This crate has no Cargo features.

mod combination;
mod compose;
mod difference;
mod docs;
mod emit;
mod file;
mod model;
#[doc(hidden)]
pub mod names;
mod open;
mod optional;
#[allow(missing_docs)]
mod outline;
mod print;
mod problem;
mod resolve;
mod schema;
mod settings;
mod shape;
mod statuses;
mod table;
mod tree;

pub use print::print;
pub use problem::{Problem, ProblemKind};
pub use resolve::{Dialect, Resolver};
pub use schema::Schema;
pub use tree::{Choices, TypeTree};

// For the other agentbind crates. What is hidden may change in any release.
#[doc(hidden)]
pub use combination::Partial;
#[doc(hidden)]
pub use compose::{Fields, Property};
#[doc(hidden)]
pub use difference::{Difference, excerpts};
#[doc(hidden)]
pub use docs::docs;
#[doc(hidden)]
pub use emit::{Member, Parameter, builder, json_literal, number};
#[doc(hidden)]
pub use file::file_schema;
#[doc(hidden)]
pub use model::Mode;
#[doc(hidden)]
pub use outline::{Case, Outline, meet};
#[doc(hidden)]
pub use print::{print_nested, print_opening};
#[doc(hidden)]
pub use resolve::{has_scheme, percent_decode, tidy};
#[doc(hidden)]
pub use schema::Condition;
#[doc(hidden)]
pub use settings::{Derives, Formatted, fits};
#[doc(hidden)]
pub use shape::failures;
#[doc(hidden)]
pub use tree::{Part, TYPES, ToolSchemas};
