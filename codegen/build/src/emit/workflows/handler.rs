//! The `Handler` trait of a workflow, and the calls from a run to its methods.

use std::collections::HashSet;

use agentbind_schema::names;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::about::{own_docs, step_docs};
use crate::model::{Workflow, WorkflowStep, step_variant};

pub fn handler(workflow: &Workflow) -> TokenStream {
    let steps = &workflow.steps;
    let methods: Vec<_> = steps.iter().map(|step| names::snake(&step.id)).collect();
    let variants = steps.iter().map(|step| step_variant(&step.id));
    let docs = steps.iter().map(step_docs);

    let gated: Vec<_> = steps.iter().filter(|step| step.manifest.gate.is_some()).collect();
    let taken: HashSet<_> = methods.iter().collect();
    let gate_methods: Vec<_> = gated.iter().map(|step| gate_method(step, &taken)).collect();
    let gate_variants = gated.iter().map(|step| step_variant(&step.id));
    let gate_docs = gated.iter().map(|step| {
        own_docs(&format!("Decides on the artifact of `{}`, which meets its contract.", step.id))
    });
    let ungated = steps.iter().filter(|step| step.manifest.gate.is_none());
    let ungated = ungated.map(|step| step_variant(&step.id));
    let ungated =
        (gated.len() < steps.len()).then(|| quote!(#(Self::#ungated)|* => Ok(Verdict::Defer),));
    let review = (!gated.is_empty()).then(|| {
        quote! {
            async fn review(self, handler: &mut H, review: Review<'_>) -> Result<Verdict, H::Error> {
                match self {
                    #(Self::#gate_variants => H::#gate_methods(handler, review).await,)*
                    #ungated
                }
            }
        }
    });

    quote! {
        /// The work of each step. Implement the methods as `async fn`. `D` is the run's data.
        #[allow(clippy::new_ret_no_self, clippy::wrong_self_convention, clippy::len_without_is_empty)]
        pub trait Handler<D = ()>: Send {
            /// A failure that stops the run before the step, so that it can be tried again.
            type Error;

            #(
                #docs
                fn #methods(
                    &mut self,
                    cx: Context<'_, D>,
                ) -> impl Future<Output = Result<Report<#methods::Outcome>, Self::Error>> + Send;
            )*

            #(
                #gate_docs
                ///
                /// By default it defers, and the run waits for `Run::decide`.
                fn #gate_methods(
                    &mut self,
                    _review: Review<'_>,
                ) -> impl Future<Output = Result<Verdict, Self::Error>> + Send {
                    async { Ok(Verdict::Defer) }
                }
            )*
        }

        impl<H: Handler<D>, D: Send> Dispatch<H, D> for Step {
            type Error = H::Error;

            async fn work(self, handler: &mut H, cx: Context<'_, D>) -> Result<Report<Outcome>, H::Error> {
                Ok(match self {
                    #(Self::#variants => H::#methods(handler, cx).await?.map(Into::into),)*
                })
            }

            #review
        }
    }
}

/// `<step>_gate`, or `<step>_gate_` if another step is called that.
fn gate_method(step: &WorkflowStep, taken: &HashSet<&Ident>) -> Ident {
    let name = names::snake(&format!("{}-gate", step.id));
    if taken.contains(&name) { format_ident!("{name}_") } else { name }
}
