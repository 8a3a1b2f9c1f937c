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
//!
//! # Features
//!
//! This crate has no Cargo features.

mod boxes;
mod combination;
mod compose;
mod derives;
mod difference;
mod docs;
mod emit;
mod fields;
mod file;
mod formats;
mod hint;
mod inside;
mod mode;
mod model;
mod module;
#[doc(hidden)]
pub mod names;
mod open;
mod optional;
#[allow(missing_docs)]
mod outline;
mod places;
mod print;
mod problem;
mod resolve;
mod schema;
mod shape;
mod share;
mod shared;
mod statuses;
mod table;
mod type_names;

pub use mode::Mode;
pub use module::Module;
pub use print::print;
pub use problem::{Problem, ProblemKind};
pub use resolve::{Dialect, Resolver};
pub use schema::Schema;

// For the other agentbind crates. What is hidden may change in any release.
#[doc(hidden)]
pub use {
    combination::Partial,
    compose::Property,
    derives::{Derives, fits},
    difference::{Difference, excerpts},
    docs::docs,
    emit::{Member, Parameter, builder, json_literal},
    fields::Fields,
    file::file_schema,
    formats::Formatted,
    outline::{Case, Outline, meet},
    resolve::{has_scheme, percent_decode, tidy},
    schema::Condition,
    shape::failures,
    shared::{Choices, Shared, TYPES, ToolSchemas},
};
