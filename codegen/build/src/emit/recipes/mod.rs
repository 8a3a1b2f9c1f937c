//! `recipes::<id>`: constants, the `Step` enum, `run`, and a module for each step.

mod about;
mod example;
mod info;
mod inputs;
mod outcome;
mod outputs;
mod records;
mod step;
mod step_types;

use agentbind_core::recipe::path::INPUT;
use agentbind_schema::{names, print};
use proc_macro2::TokenStream;
use quote::quote;

use self::example::example;
use self::inputs::Inputs;
use self::outputs::OutputField;
use self::step::StepModule;
use super::Generator;
use super::memo::{self, Memo};
use super::step_enum::step_enum;
use super::top_module::{run_errors, top_module};
use crate::model;
use crate::plan::{Recipe, lower};

/// The module `recipes`.
pub fn all(recipes: &[model::Recipe], generator: &Generator, memo: &mut dyn Memo) -> String {
    let text = |each| {
        let fingerprint =
            || memo::of_recipe(each, generator.type_settings, |it| generator.fingerprint(it));
        memo.text(&fingerprint, &mut || print(module(&lower(each), generator)))
    };
    let modules: Vec<_> = recipes.iter().map(text).collect();
    top_module("recipes", "A typed client for each recipe.", &modules.join("\n"))
}

/// The module of one recipe.
pub fn module(recipe: &Recipe, generator: &Generator) -> TokenStream {
    let name = names::snake(&recipe.id);
    let (docs, path) = (about::recipe(recipe), format!("recipes::{name}"));
    let (steps, inputs) = (step::modules(recipe, generator), Inputs::of(recipe, &path, generator));
    let taken = records::input_fields(&steps, inputs.as_ref());
    let given = outputs::fields(recipe, &steps, inputs.as_ref(), generator);
    let shown = if recipe.model.outputs_its_steps() {
        recipe.model.order.last().map(|&index| &given[index])
    } else {
        given.first()
    };
    let example = example(&name, &taken, &steps, shown.map(|it| &it.name));
    let (imports, constants) = (info::imports(recipe), info::constants(recipe, &steps, &given));
    let run = run(recipe, &steps, inputs.as_ref(), &given);
    let (input, output) = (
        records::input(recipe, &taken, &path, generator),
        records::output(recipe, &given, &path, generator),
    );
    // What a step of a workflow has reached may be the body of a failure, which has no type here.
    let finished =
        (!recipe.model.is_workflow()).then(|| records::finished(&steps, &path, generator));
    let inputs = inputs.as_ref().map(Inputs::module);
    let step_enum = steps_as_enum(recipe);
    let durable = generator
        .type_settings
        .is_durable
        .then(|| quote!(__private::recipe_input!(Input, Output);));
    let modules = steps.iter().map(|step| &step.tokens);
    let reads_deprecated = taken.iter().any(|it| it.parameter.is_deprecated);
    let allow = reads_deprecated.then(|| quote!(#[allow(deprecated)]));
    quote! {
        #docs
        #example
        #allow
        #[allow(clippy::disallowed_names, clippy::module_inception, clippy::too_many_arguments)]
        pub mod #name {
            #imports
            #run
            #input
            #output
            #durable
            #finished
            #constants
            #step_enum
            #inputs
            #(#modules)*
        }
    }
}

fn run(
    recipe: &Recipe,
    steps: &[StepModule],
    own: Option<&Inputs>,
    fields: &[OutputField],
) -> TokenStream {
    let inputs = steps.iter().filter(|step| step.types.input.is_some());
    let inputs = inputs.map(|StepModule { id, name, .. }| quote!((#id, to_value(&input.#name))));
    let own = own.map(|Inputs { name, members, .. }| {
        let fields: Vec<_> = members.iter().map(|it| names::ident(&it.parameter.name)).collect();
        let input = if fields.is_empty() { quote!(_) } else { quote!(input) };
        quote! {
            fn own_input(#input: &Input) -> ::agentbind::exact::Value {
                to_value(&#name::Inputs { #(#fields: Clone::clone(&input.#fields)),* })
            }
        }
    });
    let own_input = own.as_ref().map(|_| quote!((#INPUT, own_input(&input))));
    let inputs: Vec<_> = own_input.into_iter().chain(inputs).collect();
    // Nothing is moved out of the input, so that its files live until the run holds them.
    let allow = (!inputs.is_empty()).then(|| quote!(#[allow(clippy::needless_pass_by_value)]));
    let input = if inputs.is_empty() { quote!(_input) } else { quote!(input) };
    let outputs = if fields.is_empty() { quote!(_) } else { quote!(outputs) };
    let fields = fields.iter().map(|OutputField { name, value, .. }| quote!(#name: #value));
    let (about, errors) = (format!(" Runs the whole {}.", recipe.model.noun()), run_errors());
    quote! {
        #[doc = #about]
        #errors
        #allow
        pub fn run(client: &Client, #input: Input) -> Run<'_, Output, Step> {
            let inputs = Vec::from([#(#inputs),*]);
            __private::run_recipe(client, PLAN.get(), inputs, finish)
        }

        pub(super) fn finish(#outputs: &mut __private::Outputs) -> Output {
            Output { #(#fields,)* }
        }

        #own
    }
}

fn steps_as_enum(recipe: &Recipe) -> TokenStream {
    let steps: Vec<_> =
        recipe.steps().map(|step| (&*step.plan.id, about::summary(&step))).collect();
    let docs = format!(" The steps of the {}.", recipe.model.noun());
    let methods = quote! {
        /// The name of the tool that it calls.
        #[must_use]
        pub fn tool(self) -> &'static str {
            self.info().tool
        }

        /// All that the manifest says of it.
        #[must_use]
        pub fn info(self) -> &'static StepInfo {
            &RECIPE.steps[self as usize]
        }
    };
    step_enum(quote!(#[doc = #docs]), &steps, methods)
}
