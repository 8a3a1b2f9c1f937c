//! The Rust name of a step, for recipes and workflows alike.

use agentbind_schema::names;
use proc_macro2::Ident;
use quote::format_ident;

/// The variant for a step.
pub fn step_variant(id: &str) -> Ident {
    let name = names::pascal(id);
    // A variant would hide the constant of the same name.
    if name == "ALL" { format_ident!("ALL_") } else { name }
}
