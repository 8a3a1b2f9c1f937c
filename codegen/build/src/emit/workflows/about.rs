//! The rustdoc of the steps of a workflow.

use agentbind_schema::docs;
use proc_macro2::TokenStream;
use quote::quote;

use crate::model::WorkflowStep;

pub fn step_docs(step: &WorkflowStep) -> TokenStream {
    match &step.manifest.title {
        Some(title) => docs(title),
        None => own_docs(&format!("The step `{}`.", step.id)),
    }
}

/// A line of Markdown of our own. It may hold ids, which have no character with a meaning there.
pub fn own_docs(line: &str) -> TokenStream {
    let line = format!(" {line}");
    quote!(#[doc = #line])
}
