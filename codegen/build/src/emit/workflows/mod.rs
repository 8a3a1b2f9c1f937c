//! `workflows::<id>`: the steps, their outcomes, and the trait that implements them.

mod about;
mod handler;
mod info;
mod transition;

use agentbind_core::workflow::Outcome;
use agentbind_schema::{docs, names, print};
use proc_macro2::TokenStream;
use quote::quote;

use self::about::{own_docs, step_docs};
use self::transition::{outcome_variant, target};
use super::step_enum::{self, step_enum};
use super::top_module::top_module;
use crate::model::{Workflow, WorkflowStep, step_variant};

/// A module for each workflow.
pub fn all(workflows: &[Workflow]) -> String {
    let modules: String = workflows.iter().map(|workflow| print(module(workflow))).collect();
    top_module("workflows", "A module for each workflow.", &modules)
}

pub fn module(workflow: &Workflow) -> TokenStream {
    let name = names::snake(workflow.id());
    let docs = docs(&workflow.manifest.description);
    let imports = step_enum::imports();
    let constants = info::constants(workflow);
    let steps = steps(workflow);
    let handler = handler::handler(workflow);
    let modules = workflow.steps.iter().map(|step| step_module(workflow, step));
    quote! {
        #docs
        #[allow(clippy::module_inception)]
        pub mod #name {
            use ::std::future::Future;
            #imports
            use ::agentbind::__private::{Bash, Dispatch, Steps};
            use ::agentbind::workflow::{Gate, Heading, Permissions, StepInfo, WorkflowInfo};
            pub use ::agentbind::workflow::{
                Context, Outcome, Report, Review, Status, Target, Verdict,
            };

            #constants

            /// A run of this workflow. Make one with `Run::new`, and `drive` it with a [`Handler`].
            pub type Run<D = ()> = ::agentbind::workflow::Run<Step, D>;

            #steps
            #handler
            #(#modules)*
        }
    }
}

fn steps(workflow: &Workflow) -> TokenStream {
    let steps: Vec<_> = workflow.steps.iter().map(|step| (&*step.id, step_docs(step))).collect();
    let methods = quote! {
        /// All that the manifest says of it.
        #[must_use]
        pub const fn info(self) -> &'static StepInfo {
            &WORKFLOW.steps[self as usize]
        }

        /// What it may do.
        #[must_use]
        pub const fn permissions(self) -> &'static Permissions {
            &self.info().permissions
        }

        /// Where an outcome leads, if the step has it.
        #[must_use]
        pub fn target(self, outcome: Outcome) -> Option<Target<Self>> {
            Some(self.info().target(outcome)?.map(Self::at))
        }
    };
    let steps = step_enum(own_docs("The steps of the workflow."), &steps, methods);
    quote! {
        #steps

        impl Steps for Step {
            const WORKFLOW: &'static WorkflowInfo = &WORKFLOW;

            fn at(index: usize) -> Self {
                Self::ALL[index]
            }
        }
    }
}

fn step_module(workflow: &Workflow, step: &WorkflowStep) -> TokenStream {
    let (name, docs, prompt) = (names::snake(&step.id), step_docs(step), &step.prompt);
    let variants: Vec<_> =
        step.transitions.iter().map(|(name, _)| outcome_variant(*name)).collect();
    let variant_docs = step.transitions.iter().map(|&(outcome, to)| {
        let is_gated = outcome == Outcome::Ready && step.manifest.gate.is_some();
        let condition = if is_gated { ", once the gate approves the artifact" } else { "" };
        own_docs(&format!("Leads to `{}`{condition}.", workflow.spell(to)))
    });
    let all = &step.transitions;
    let arms =
        all.iter().enumerate().filter(|&(at, it)| all[..at].iter().all(|other| other.1 != it.1));
    let arms = arms.map(|(_, &(_, to))| {
        let outcomes = all.iter().filter(|it| it.1 == to).map(|it| outcome_variant(it.0));
        let to = target(to, |index| {
            let variant = step_variant(&workflow.steps[index].id);
            quote!(Step::#variant)
        });
        quote!(#(Self::#outcomes)|* => #to,)
    });
    quote! {
        #docs
        pub mod #name {
            use ::agentbind::{__private, workflow::Prompt};
            use super::{Step, Target};

            /// The step's prompt file.
            pub const PROMPT: Prompt = Prompt::declare(#prompt);

            /// The ways in which the step can end.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum Outcome {
                #(#variant_docs #variants,)*
            }

            impl Outcome {
                /// Where it leads.
                #[must_use]
                pub const fn target(self) -> Target<Step> {
                    match self {
                        #(#arms)*
                    }
                }
            }

            __private::step_outcome!(#(#variants),*);
        }
    }
}
