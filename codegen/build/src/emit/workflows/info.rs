//! The static description of a workflow, which a run follows.

use agentbind_schema::names;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::transition::{outcome_variant, target};
use crate::emit::fields::Fields;
use crate::manifest::workflow::defs::Gate;
use crate::model::{Grants, Workflow, WorkflowStep, step_variant};

/// The constants of a workflow's module.
pub fn constants(workflow: &Workflow) -> TokenStream {
    let manifest = &workflow.manifest;
    let (id, command) = (workflow.id(), manifest.command.as_str());
    let description = manifest.description.as_str();
    let start = step_variant(&workflow.steps[workflow.start].id);
    let info = Fields::of(quote!(WorkflowInfo))
        .set("id", quote!(ID))
        .set("command", quote!(COMMAND))
        .set("description", quote!(DESCRIPTION))
        .set("start", quote!(START as usize))
        .set("max_step_visits", number(manifest.max_step_visits_or_default()))
        .set("summary_max_chars", number(manifest.summary_max_chars_or_default()))
        .list("steps", workflow.steps.iter().map(|step| step_info(workflow, step)))
        .finish();
    quote! {
        /// The workflow's id.
        pub const ID: &str = #id;
        /// The slash command that starts it in Pi.
        pub const COMMAND: &str = #command;
        /// What it is for.
        pub const DESCRIPTION: &str = #description;
        /// The step that a run begins with.
        pub const START: Step = Step::#start;
        /// All that the manifest says of it.
        pub static WORKFLOW: WorkflowInfo = #info;
    }
}

fn number(value: i64) -> TokenStream {
    agentbind_schema::number(value.into())
}

fn step_info(workflow: &Workflow, step: &WorkflowStep) -> TokenStream {
    let (manifest, module) = (&step.manifest, names::snake(&step.id));
    let transitions = step.transitions.iter().map(|&(outcome, to)| {
        let outcome = outcome_variant(outcome);
        let to = target(to, |index| {
            let variant = step_variant(&workflow.steps[index].id);
            quote!(Step::#variant as usize)
        });
        quote!((Outcome::#outcome, #to))
    });
    let permissions = permissions(&step.grants);
    Fields::of(quote!(StepInfo))
        .set("id", &step.id)
        .set("title", step.title())
        .set("prompt", quote!(#module::PROMPT))
        .some("agent", manifest.agent.as_ref().map(|agent| agent.as_str()))
        .some("max_tool_calls", manifest.max_tool_calls.as_ref().map(|calls| number(**calls)))
        .set_if(!permissions.is_empty(), "permissions", quote!(Permissions::NONE #(#permissions)*))
        .some("gate", manifest.gate.as_deref().map(gate))
        .list("transitions", transitions)
        .finish()
}

/// The calls that add the grants to `Permissions::NONE`.
fn permissions(grants: &Grants) -> Vec<TokenStream> {
    let Grants { tools, mcp, skills, commands, roots } = grants;
    let mut calls = Vec::new();
    for (name, list) in [("tools", tools), ("mcp", mcp), ("skills", skills), ("roots", roots)] {
        if !list.is_empty() {
            let (method, list) = (format_ident!("with_{name}"), slice(list));
            calls.push(quote!(.#method(#list)));
        }
    }
    match commands {
        None => calls.push(quote!(.with_bash(Bash::Unrestricted))),
        Some(rules) if rules.is_empty() => {}
        Some(rules) => {
            let rules = slice(rules.iter().map(slice));
            calls.push(quote!(.with_bash(Bash::AllowList(#rules))));
        }
    }
    calls
}

fn slice(items: impl IntoIterator<Item: ToTokens>) -> TokenStream {
    let items = items.into_iter();
    quote!(&[#(#items),*])
}

fn gate(gate: &Gate) -> TokenStream {
    let timeout = number(gate.timeout_ms_or_default());
    let Some(contract) = &gate.artifact_contract else {
        return quote!(Gate::declare(#timeout, None, &[]));
    };
    let max_chars = number(*contract.max_chars);
    let headings = slice(contract.required_headings.iter().map(|heading| {
        let (title, guidance) = (heading.title.as_str(), heading.guidance.as_str());
        let level = number(*heading.level);
        quote!(Heading::declare(#level, #title, #guidance))
    }));
    quote!(Gate::declare(#timeout, Some(#max_chars), #headings))
}
