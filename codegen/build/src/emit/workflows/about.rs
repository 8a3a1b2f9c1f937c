//! The rustdoc of the steps of a workflow.

use agentbind_schema::docs;
use proc_macro2::TokenStream;
use quote::quote;

use crate::model::WorkflowStep;

/// Its title, or else the ways in which it can end.
pub fn step_docs(step: &WorkflowStep) -> TokenStream {
    match &step.manifest.title {
        Some(title) => docs(title),
        None => {
            let outcomes: Vec<_> = step.transitions.iter().map(|(it, _)| it.as_str()).collect();
            own_docs(&format!("Can end as `{}`.", outcomes.join("`, `")))
        }
    }
}

/// A line of Markdown of our own. It may hold ids, which have no character with a meaning there.
pub fn own_docs(line: &str) -> TokenStream {
    let line = format!(" {line}");
    quote!(#[doc = #line])
}
