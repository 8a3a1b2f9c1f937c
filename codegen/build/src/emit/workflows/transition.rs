//! The expressions of an outcome and of where it leads.

use agentbind_core::workflow::{Outcome, Target};
use agentbind_schema::names;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

pub fn outcome_variant(outcome: Outcome) -> Ident {
    names::pascal(outcome.as_str())
}

/// The expression of a target, with `step` for the step at an index.
pub fn target(target: Target<usize>, step: impl FnOnce(usize) -> TokenStream) -> TokenStream {
    match target.map(step) {
        Target::Step(step) => quote!(Target::Step(#step)),
        Target::Pause => quote!(Target::Pause),
        Target::Done => quote!(Target::Done),
    }
}
