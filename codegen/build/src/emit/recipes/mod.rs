//! `recipes::<id>`: constants, the `Step` enum, `run`, and a module for each step.

mod about;
mod example;
mod info;
mod records;
mod step;
mod step_types;

use agentbind_schema::{names, print};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use self::example::example;
use self::records::{records, with_input};
use self::step::StepModule;
use super::Generator;
use super::memo::{self, Memo};
use super::step_enum::step_enum;
use super::top_module::top_module;
use crate::model;
use crate::plan::{Recipe, lower};

/// The module `recipes`.
pub fn all(recipes: &[model::Recipe], generator: &Generator, memo: &mut dyn Memo) -> String {
    let text = |each| {
        let fingerprint =
            || memo::of_recipe(each, generator.conventions, |it| generator.fingerprint(it));
        memo.text(&fingerprint, &mut || print(module(&lower(each), generator)))
    };
    let modules: Vec<_> = recipes.iter().map(text).collect();
    top_module("recipes", "A typed client for each recipe.", &modules.join("\n"))
}

/// The module of one recipe.
pub fn module(recipe: &Recipe, generator: &Generator) -> TokenStream {
    let name = names::snake(&recipe.id);
    let docs = about::recipe(recipe);
    let steps = step::modules(recipe, generator);
    let last = recipe.order.last().map(|&index| &steps[index]);
    let example = example(&name, &steps, last, generator.conventions.types_each_step);
    let (imports, constants) = (info::imports(recipe), info::constants(recipe, &steps));
    let (run, records) =
        (run(&steps), records(&steps, &format!("recipes::{name}"), generator.conventions));
    let step_enum = steps_as_enum(recipe);
    let modules = steps.iter().map(|step| &step.tokens);
    quote! {
        #docs
        #example
        #[allow(clippy::disallowed_names, clippy::module_inception, clippy::too_many_arguments)]
        pub mod #name {
            #imports
            #run
            #records
            #constants
            #step_enum
            #(#modules)*
        }
    }
}

fn run(steps: &[StepModule]) -> TokenStream {
    let inputs = steps.iter().filter(|step| step.types.input.is_some());
    let inputs: Vec<_> =
        inputs.map(|StepModule { id, name, .. }| quote!((#id, to_value(&input.#name)))).collect();
    let input = if inputs.is_empty() { quote!(_input) } else { quote!(input) };
    let names = steps.iter().map(|step| &step.name);
    let indices = (0..steps.len()).map(Literal::usize_unsuffixed);
    quote! {
        /// Runs the whole recipe.
        pub fn run(client: &Client, #input: Input) -> Run<'_, Output> {
            let inputs = Vec::from([#(#inputs),*]);
            let finish = |outputs: &mut __private::Outputs| Output {
                #(#names: outputs.take(#indices),)*
            };
            __private::run_recipe(client, &RECIPE, inputs, finish)
        }
    }
}

/// The steps whose inputs `Input::new` takes by position, in order.
pub fn constructor<'a>(recipe: &'a Recipe, generator: &Generator) -> Vec<&'a str> {
    let steps = step::modules(recipe, generator);
    let exists =
        !generator.conventions.types_each_step && with_input(&steps, true).next().is_some();
    with_input(&steps, false).filter(|_| exists).map(|step| step.id).collect()
}

fn steps_as_enum(recipe: &Recipe) -> TokenStream {
    let steps: Vec<_> = recipe.steps.iter().map(|step| (&*step.id, about::summary(step))).collect();
    let docs = quote! {
        /// The steps of the recipe.
    };
    let methods = quote! {
        /// The name of the tool that it calls.
        pub fn tool(self) -> &'static str {
            self.info().tool.name
        }

        /// All that the manifest says of it.
        pub fn info(self) -> &'static StepInfo {
            &RECIPE.steps[self as usize]
        }
    };
    step_enum(docs, &steps, methods)
}
