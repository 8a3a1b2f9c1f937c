//! `recipes::<id>::<step>`: one step, to be run by itself.

use std::collections::{HashMap, HashSet};

use agentbind_core::recipe::Protocol;
use agentbind_schema::{Module, names};
use proc_macro2::{Ident, Literal, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use super::about;
use crate::emit::tools;
use crate::plan::{Caller, Recipe, Step, Tool};

/// The types of the tools that steps call, each worked out once.
pub struct ToolTypes {
    json_schema: bool,
    modules: HashMap<(String, String), Module>,
}

impl ToolTypes {
    /// `json_schema` is as the tools were generated with.
    pub fn new(json_schema: bool) -> Self {
        Self { json_schema, modules: HashMap::new() }
    }

    /// A struct with the fields of the tool's type `of`, less those in `omit`.
    fn part(&mut self, tool: &Tool, of: &str, name: &str, omit: &[&str]) -> Option<TokenStream> {
        let entry = self.modules.entry((tool.catalog.clone(), tool.name.clone()));
        let module = entry.or_insert_with(|| tools::types(tool, self.json_schema));
        module.part(of, name, omit, &quote!(tool)).map(without_docs)
    }
}

/// An item less the docs before it, which are those of the type that it is a part of.
fn without_docs(item: TokenStream) -> TokenStream {
    let tokens: Vec<_> = item.into_iter().collect();
    let is_doc = |pair: &&[TokenTree]| matches!(pair, [_, TokenTree::Group(group)] if group.stream().to_string().starts_with("doc"));
    let docs = tokens.chunks(2).take_while(is_doc).count();
    tokens.into_iter().skip(2 * docs).collect()
}

/// The names of the arguments of the first `fn new` in these items.
fn arguments_of_new(items: TokenStream) -> Option<Vec<String>> {
    let tokens: Vec<_> = items.into_iter().collect();
    let here = tokens.windows(3).find_map(|window| match window {
        [TokenTree::Ident(keyword), TokenTree::Ident(name), TokenTree::Group(arguments)]
            if keyword == "fn" && name == "new" =>
        {
            let signature: syn::Signature = syn::parse2(quote!(fn new #arguments)).ok()?;
            let name = |it: &syn::FnArg| Some(it.to_token_stream().into_iter().next()?.to_string());
            signature.inputs.iter().map(name).collect()
        }
        _ => None,
    });
    here.or_else(|| {
        tokens.into_iter().find_map(|token| match token {
            TokenTree::Group(group) => arguments_of_new(group.stream()),
            _ => None,
        })
    })
}

/// The module of a step, and what the recipe's own items need to know of it.
pub struct StepModule<'a> {
    pub id: &'a str,
    pub name: Ident,
    pub docs: TokenStream,
    /// `None` if it leaves nothing to the caller, and so has no `Input`.
    pub input: Option<Input>,
    /// Whether its `Output` is a struct of its own, not the tool's.
    pub has_own_output: bool,
    pub tokens: TokenStream,
}

pub struct Input {
    pub has_default: bool,
    /// The arguments of its `new`, if it is a struct.
    pub arguments: Option<Vec<String>>,
}

pub fn modules<'a>(recipe: &'a Recipe, types: &mut ToolTypes) -> Vec<StepModule<'a>> {
    let mut calls = HashMap::<_, usize>::new();
    for step in &recipe.steps {
        *calls.entry(&step.tool_name).or_default() += 1;
    }
    let tools = tools_import(recipe);
    let module = |(index, step): (usize, &'a Step)| {
        let name = names::snake(&step.id);
        let docs = about::step(step);
        let (input, input_type) = input(step, types).unzip();
        let own_output = (calls[&step.tool_name] > 1).then(|| own_output(step, types)).flatten();
        let has_own_output = own_output.is_some();
        let output_type = own_output.unwrap_or_else(|| output_alias(step));
        let (tool, run) = (tool(step, &tools), run(recipe, index, input.is_some()));
        let output_docs = agentbind_schema::docs(&format!("What `{}` returns.", step.tool_name));
        let until = until(recipe, index);
        let tokens = quote! {
            #docs
            pub mod #name {
                use ::agentbind::{__private, Client, exact, recipe};

                #tool
                #run
                #until
                #input_type
                #output_docs
                #output_type
            }
        };
        StepModule { id: &step.id, name, docs: about::summary(step), input, has_own_output, tokens }
    };
    recipe.steps.iter().enumerate().map(module).collect()
}

/// The name under which a recipe's module imports `tools` for its steps.
pub fn tools_import(recipe: &Recipe) -> Ident {
    let is_taken = recipe.steps.iter().any(|step| names::snake(&step.id) == "tools");
    // No id becomes this name.
    format_ident!("{}", if is_taken { "tools_" } else { "tools" })
}

/// The step's `TOOL`: an import, or else an item.
fn tool(step: &Step, tools: &Ident) -> TokenStream {
    if let Some(tool) = &step.tool {
        let path = tools::path(tool);
        return quote!(pub use super::#tools::#path::{self as tool, TOOL};);
    }
    let name = &step.tool_name;
    quote! {
        /// The tool that it calls, which no catalog describes.
        pub static TOOL: recipe::Tool<exact::Value, exact::Value> =
            recipe::Tool::new(recipe::ToolInfo { name: #name, ..recipe::ToolInfo::DEFAULT });
    }
}

fn input(step: &Step, types: &mut ToolTypes) -> Option<(Input, TokenStream)> {
    let untyped = quote! {
        /// The parameters that are left to the caller, as a JSON object. `null` gives none.
        pub type Input = exact::Value;
    };
    let (left, tool) = match (&step.caller, &step.tool) {
        (Caller::Nothing, _) => return None,
        (Caller::Listed(left), Some(tool)) => (left, tool),
        _ => return Some((Input { has_default: true, arguments: None }, untyped)),
    };
    let set: Vec<_> = step.set_parameters().collect();
    let part = types.part(tool, "Args", "Input", &set);
    let is_optional = left.iter().all(|parameter| !parameter.required);
    let arguments = part.clone().and_then(arguments_of_new);
    let input = Input { has_default: is_optional && part.is_some(), arguments };
    Some(match part {
        _ if set.is_empty() => {
            let alias = quote! {
                /// The recipe leaves all parameters to the caller.
                pub type Input = tool::Args;
            };
            (input, alias)
        }
        Some(part) => {
            let documented = quote! {
                /// The parameters that are left to the caller.
                #part
            };
            (input, documented)
        }
        None => (Input { has_default: is_optional, arguments: None }, untyped),
    })
}

/// Steps that share a tool get a type each, so that one's result cannot pass for the other's.
fn own_output(step: &Step, types: &mut ToolTypes) -> Option<TokenStream> {
    let tool = step.tool.as_ref().filter(|tool| tool.output.is_some())?;
    types.part(tool, "Output", "Output", &[])
}

fn output_alias(step: &Step) -> TokenStream {
    let of = if step.tool.is_some() { quote!(tool::Output) } else { quote!(exact::Value) };
    quote! { pub type Output = #of; }
}

fn run(recipe: &Recipe, index: usize, has_input: bool) -> TokenStream {
    let step = &recipe.steps[index];
    let read: HashSet<_> = step.lookups().map(|(_, lookup)| lookup.source).collect();
    let mut parameters = Vec::new();
    let mut parents = Vec::new();
    for &parent in &step.depends_on {
        let module = names::snake(&recipe.steps[parent].id);
        let is_read = read.contains(&parent);
        let prefix = if is_read { "" } else { "_" };
        let suffix = if module == "client" || module == "input" { "_" } else { "" };
        let name = match (prefix, suffix) {
            ("", "") => module.clone(),
            _ => format_ident!("{prefix}{}{suffix}", module),
        };
        parameters.push(quote!(#name: &super::#module::Output));
        let position = Literal::usize_unsuffixed(parent);
        parents.extend(is_read.then(|| quote!((#position, exact::to_value(#name)))));
    }
    let (generics, client, lifetime) = match parameters.is_empty() {
        true => (quote!(), quote!(&Client), quote!('_)),
        false => (quote!(<'a>), quote!(&'a Client), quote!('a)),
    };
    parameters.extend(has_input.then(|| quote!(input: Input)));
    let input =
        if has_input { quote!(exact::to_value(&input)) } else { quote!(exact::Value::Null) };
    let index = Literal::usize_unsuffixed(index);
    let docs = match step.depends_on.is_empty() {
        true => " Runs this step alone.",
        false => " Runs this step alone, given the results of those that it depends on.",
    };
    quote! {
        #[doc = #docs]
        pub fn run #generics(client: #client, #(#parameters),*) -> recipe::Run<#lifetime, Output> {
            let parents = vec![#(#parents),*];
            let input = #input;
            __private::run_step(client, &super::RECIPE, #index, parents, input)
        }
    }
}

/// Only a call that is safe to repeat can be polled. One with no route yet may turn out to be.
fn until(recipe: &Recipe, index: usize) -> Option<TokenStream> {
    let step = &recipe.steps[index];
    let awaits_route = |tool: &Tool| step.protocol == Protocol::Rest && tool.route.is_none();
    let may_repeat = match &step.tool {
        Some(tool) => tool.read_only || tool.idempotent || awaits_route(tool),
        None => step.protocol == Protocol::Rest,
    };
    let index = Literal::usize_unsuffixed(index);
    (recipe.is_async && may_repeat).then(|| {
        quote! {
            /// Repeats this step until `done` accepts its result. Give it to a run's `polling`.
            pub fn until(done: impl Fn(&Output) -> bool + Send + Sync + 'static) -> recipe::Until {
                __private::until(&super::RECIPE, #index, done)
            }
        }
    })
}
