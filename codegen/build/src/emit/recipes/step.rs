//! `recipes::<id>::<step>`: one step, to be run by itself.

use agentbind_core::recipe::Protocol;
use agentbind_core::recipe::path::{Facet, INPUT};
use agentbind_schema::names;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::step_types::{self, StepTypes};
use super::{about, outcome};
use crate::emit::top_module::run_errors;
use crate::emit::{Generator, embed};
use crate::plan::{Action, Layer, Recipe, Step, Tool};

/// The module of a step, and what the recipe's own items need to know of it.
pub struct StepModule<'a> {
    pub id: &'a str,
    pub name: Ident,
    pub docs: TokenStream,
    pub types: StepTypes,
    pub layers: Vec<Layer>,
    /// Whether its result is taken by the module's `outcome`, and not as one type that reads JSON.
    pub has_outcome: bool,
    pub tokens: TokenStream,
}

impl StepModule<'_> {
    /// The type of all that the step gives, from the recipe's module.
    pub fn outcome(&self) -> TokenStream {
        let (name, output) = (&self.name, &self.types.output);
        outcome::layered(&self.layers, quote!(#name::#output))
    }
}

pub fn modules<'a>(recipe: &'a Recipe, generator: &Generator) -> Vec<StepModule<'a>> {
    let tools = beside_steps(recipe, "tools");
    let module = |(index, step): (usize, Step<'a>)| {
        let step = &step;
        let name = names::snake(&step.id);
        let docs = about::step(recipe, step);
        let path = format!("recipes::{}::{name}", names::snake(&recipe.id));
        let types = step_types::of(step, &path, generator);
        let (tool, items) = (tool(step, &tools, generator), &types.items);
        let undo = step.undo().map(|it| undo(&it, &tools, generator));

        // No step of a workflow runs alone, and only its outputs have its result.
        let is_alone = step.flow.is_none();
        let run = is_alone.then(|| run(recipe, index, &types, &name));
        let (until, layers) = (until(recipe, index), step.model.control.layers());
        let outcome = outcome::items(&layers, step.inner().is_some()).filter(|_| is_alone);
        let tokens = quote! {
            #docs
            pub mod #name {
                use ::agentbind::{__private, Client, exact};

                #tool
                #undo
                #run
                #until
                #items
                #outcome
            }
        };
        let (id, docs, has_outcome) = (&step.plan.id, about::summary(step), outcome.is_some());
        StepModule { id, name, docs, types, layers, has_outcome, tokens }
    };
    recipe.steps().enumerate().map(module).collect()
}

/// A name for a module that stands beside those of a recipe's steps.
pub fn beside_steps(recipe: &Recipe, name: &str) -> Ident {
    let is_taken = recipe.steps().any(|step| names::snake(&step.id) == name);
    // No id becomes this name.
    format_ident!("{name}{}", if is_taken { "_" } else { "" })
}

/// The step's `TOOL`: an import, or else an item. A recipe is imported whole, and data has nothing
/// that a mock could answer.
fn tool(step: &Step, tools: &Ident, generator: &Generator) -> TokenStream {
    if let Some(inner) = step.inner() {
        let module = names::snake(&inner.id);
        return quote!(pub use super::super::#module as recipe;);
    } else if matches!(step.model.action, Action::Data) {
        return TokenStream::new();
    } else if let Some(agent) = step.agent() {
        let module = names::snake(agent.name());
        return quote!(pub use super::super::super::agents::#module::{self as agent, TOOL};);
    } else if let Some(tool) = &step.model.tool {
        let (catalog, module) = (names::snake(&tool.catalog), generator.module_of(tool));
        return quote! {
            use super::#tools::#catalog as catalog;
            pub use super::#tools::#catalog::#module::{self as tool, TOOL};
        };
    }
    let info = embed::json(serde_json::to_value(&*step.tool), 3);
    quote! {
        /// The tool that it calls, which no catalog describes.
        pub static TOOL: ::agentbind::tool::Tool<exact::Value, exact::Value> = ::agentbind::tool::Tool::new(#info);
    }
}

/// The step's `UNDO`, which is the `TOOL` of its undo.
fn undo(undo: &Step, tools: &Ident, generator: &Generator) -> TokenStream {
    if let Some(tool) = &undo.model.tool {
        let (catalog, module) = (names::snake(&tool.catalog), generator.module_of(tool));
        return quote!(pub use super::#tools::#catalog::#module::TOOL as UNDO;);
    }
    let info = embed::json(serde_json::to_value(&*undo.tool), 3);
    quote! {
        /// The tool that takes back its calls, which no catalog describes.
        pub static UNDO: ::agentbind::tool::Tool<exact::Value, exact::Value> = ::agentbind::tool::Tool::new(#info);
    }
}

fn run(recipe: &Recipe, index: usize, types: &StepTypes, name: &Ident) -> TokenStream {
    let (step, has_input) = (recipe.step(index), types.input.is_some());
    let paths = step.paths();
    let facets = |id: &str| -> Vec<_> {
        paths.iter().filter(|(_, it)| it.step == id).map(|(_, it)| it.facet).collect()
    };
    let reads_input = !facets(INPUT).is_empty();
    let runs_a_recipe = |index: usize| recipe.steps[index].inner().is_some();
    let is_layered = |index: usize| {
        !recipe.step(index).model.control.layers().is_empty() || runs_a_recipe(index)
    };
    let mut parameters = Vec::new();
    let mut parents = Vec::new();
    let mut depends_on = step.depends_on.clone();
    depends_on.sort_by_key(|&parent| &recipe.steps[parent].id);
    for parent in depends_on {
        let module = names::snake(&recipe.steps[parent].id);
        let read = facets(&recipe.steps[parent].id);
        let prefix = if read.is_empty() { "_" } else { "" };
        let suffix = if module == "client" || module == "input" { "_" } else { "" };
        let name = match (prefix, suffix) {
            ("", "") => module.clone(),
            _ => format_ident!("{prefix}{}{suffix}", module),
        };
        let position = Literal::usize_unsuffixed(parent);
        let given = quote!(__private::given(super::PLAN.get(), #position, #name));
        let (ty, reply) = match is_layered(parent) {
            // A recipe's `Output` does not tell a gap from an absent field or from `null`.
            _ if read.iter().any(|facet| *facet != Facet::Value || runs_a_recipe(parent)) => {
                (quote!(::agentbind::transport::Reply), quote!(#name.clone()))
            }
            true => (quote!(super::#module::Outcome), given),
            false => (quote!(super::#module::Output), given),
        };
        parameters.push(quote!(#name: &#ty));
        parents.extend((!read.is_empty()).then(|| quote!((#position, #reply))));
    }
    // The recipe's `Input` holds the step's too, so to take both would be to ignore one.
    parameters.extend(reads_input.then(|| quote!(input: &super::Input)));
    let (generics, client, lifetime) = match parameters.is_empty() {
        true => (quote!(), quote!(&Client), quote!('_)),
        false => (quote!(<'a>), quote!(&'a Client), quote!('a)),
    };
    let own_type = types.input.as_ref().filter(|_| !reads_input).map(|input| &input.name);
    parameters.extend(own_type.map(|it| quote!(input: #it)));
    let allow = own_type.map(|_| quote!(#[allow(clippy::needless_pass_by_value)]));
    let arguments = match (has_input, reads_input) {
        (false, _) => quote!(exact::Value::Null),
        (true, false) => quote!(exact::to_value(&input)),
        (true, true) => quote!(exact::to_value(&input.#name)),
    };
    let (is_layered, index) = (is_layered(index), Literal::usize_unsuffixed(index));
    let own =
        if reads_input { quote!(super::own_input(input)) } else { quote!(exact::Value::Null) };
    let (output, finish) = match is_layered {
        true => (format_ident!("Outcome"), quote!(|outputs| self::outcome(outputs.whole(#index)))),
        false => (types.output.clone(), quote!(|outputs| outputs.take(#index))),
    };
    let docs = match step.depends_on.is_empty() {
        true => " Runs this step alone.",
        false => " Runs this step alone, given the results of those that it depends on.",
    };
    let errors = run_errors();
    quote! {
        #[doc = #docs]
        #errors
        #allow
        pub fn run #generics(client: #client, #(#parameters),*) -> ::agentbind::Run<#lifetime, #output, super::Step> {
            let parents = Vec::from([#(#parents),*]);
            let input = [#arguments, #own];
            __private::run_step(client, super::PLAN.get(), #index, parents, input, #finish)
        }
    }
}

/// Only a call that is safe to repeat can be polled. One with no route yet may turn out to be.
fn until(recipe: &Recipe, index: usize) -> Option<TokenStream> {
    let step = recipe.step(index);
    let awaits_route = |tool: &Tool| step.protocol == Protocol::Rest && tool.route.is_none();
    let may_repeat = match &step.model.tool {
        Some(tool) => tool.read_only || tool.idempotent || awaits_route(tool),
        None => step.protocol == Protocol::Rest,
    };
    let index = Literal::usize_unsuffixed(index);
    let is_a_call = matches!(step.model.action, Action::Call);
    (recipe.model.manifest.r#async && is_a_call && may_repeat).then(|| {
        quote! {
            /// Repeats this step until `done` accepts its result. Give it to a run's `polling`.
            pub fn until(done: impl Fn(&Output) -> bool + Send + Sync + 'static) -> ::agentbind::recipe::Until {
                __private::until(super::PLAN.get(), #index, done)
            }
        }
    })
}
