//! JSON Schema to exact Rust types.
//!
//! A generated type deserializes a document if and only if its schema accepts it, and serializes
//! it back to an equal value. The generated code depends on the `agentbind` crate alone.

mod docs;
pub mod names;
mod problem;
mod resolve;
mod schema;

pub use docs::docs;
pub use problem::{Problem, ProblemKind};
pub use resolve::{Dialect, Resolver};
pub use schema::Schema;

/// Formats items as Rust source.
///
/// # Panics
///
/// If `items` is not a sequence of Rust items.
pub fn print(items: proc_macro2::TokenStream) -> String {
    let file = syn::parse2(items).expect("generated tokens are Rust items");
    prettyplease::unparse(&file)
}
