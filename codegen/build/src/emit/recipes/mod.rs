//! `recipes::<id>`: constants, the `Step` enum, `run`, and a module for each step.

mod about;
mod example;
mod info;
mod step;

use agentbind_schema::{names, print};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use self::example::example;
use self::step::{StepModule, ToolTypes};
use super::memo::{self, Memo};
use super::step_enum::step_enum;
use super::top_module::top_module;
use crate::model;
use crate::options::Options;
use crate::plan::{Recipe, lower};

/// The module `recipes`.
pub fn all(recipes: &[model::Recipe], options: &Options, memo: &mut dyn Memo) -> String {
    let mut types = ToolTypes::new(options.json_schema);
    let text = |each| {
        memo.text(&|| memo::of_recipe(each), &mut || print(recipe(&lower(each), &mut types)))
    };
    let modules: Vec<_> = recipes.iter().map(text).collect();
    top_module("recipes", "A typed client for each recipe.", &modules.join("\n"))
}

/// The module of one recipe.
pub fn module(of: &Recipe, json_schema: bool) -> TokenStream {
    recipe(of, &mut ToolTypes::new(json_schema))
}

fn recipe(recipe: &Recipe, types: &mut ToolTypes) -> TokenStream {
    let name = names::snake(&recipe.id);
    let docs = about::recipe(recipe);
    let steps = step::modules(recipe, types);
    let example = example(&name, &steps, recipe.order.last().map(|&index| &steps[index]));
    let (imports, constants) = (info::imports(recipe), info::constants(recipe, &steps));
    let (run, input, output) = (run(&steps), input(&steps), output(&steps));
    let step_enum = steps_as_enum(recipe);
    let modules = steps.iter().map(|step| &step.tokens);
    quote! {
        #docs
        #example
        #[allow(clippy::disallowed_names, clippy::module_inception, clippy::too_many_arguments)]
        pub mod #name {
            #imports
            #run
            #input
            #output
            #constants
            #step_enum
            #(#modules)*
        }
    }
}

fn run(steps: &[StepModule]) -> TokenStream {
    let inputs = steps.iter().filter(|step| step.input.is_some());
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

/// The attribute that keeps a step's id as the key of its field.
fn rename(StepModule { id, name, .. }: &StepModule) -> Option<TokenStream> {
    (name.to_string().trim_start_matches("r#") != *id).then(|| quote!(#[serde(rename = #id)]))
}

fn with_input<'s, 'a>(
    steps: &'s [StepModule<'a>],
    has_default: bool,
) -> impl Iterator<Item = &'s StepModule<'a>> {
    steps
        .iter()
        .filter(move |step| step.input.as_ref().is_some_and(|it| it.has_default == has_default))
}

/// The steps whose inputs `Input::new` takes, in order. There are none if it is not generated.
pub fn constructor(recipe: &Recipe) -> Vec<&str> {
    let steps = step::modules(recipe, &mut ToolTypes::new(false));
    let exists = with_input(&steps, true).next().is_some();
    with_input(&steps, false).filter(|_| exists).map(|step| step.id).collect()
}

fn input(steps: &[StepModule]) -> TokenStream {
    let inputs = || steps.iter().filter_map(|step| Some((step, step.input.as_ref()?)));
    let fields = inputs().map(|(step, input)| {
        let StepModule { name, docs, .. } = step;
        let (rename, default) =
            (rename(step), input.has_default.then(|| quote!(#[serde(default)])));
        quote!(#docs #rename #default pub #name: #name::Input)
    });
    let [needed, optional] = [false, true].map(|has_default| {
        with_input(steps, has_default).map(|step| &step.name).collect::<Vec<_>>()
    });
    let default = needed.is_empty().then(|| quote!(Default,));
    let new = (!needed.is_empty() && !optional.is_empty()).then(|| {
        quote! {
            impl Input {
                /// The input of the steps that need some, with defaults for the others.
                pub fn new(#(#needed: #needed::Input),*) -> Self {
                    Self { #(#needed,)* #(#optional: Default::default(),)* }
                }
            }
        }
    });
    quote! {
        /// The parameters that the recipe leaves to its caller, by step.
        #[derive(Clone, Debug, #default PartialEq, Serialize, Deserialize)]
        #[serde(crate = "::agentbind::__private::serde", deny_unknown_fields)]
        pub struct Input { #(#fields,)* }

        #new
    }
}

fn output(steps: &[StepModule]) -> TokenStream {
    let fields = steps.iter().map(|step| {
        let (StepModule { name, docs, .. }, rename) = (step, rename(step));
        quote!(#docs #rename pub #name: #name::Output)
    });
    quote! {
        /// The result of each step.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(crate = "::agentbind::__private::serde")]
        pub struct Output { #(#fields,)* }
    }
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
