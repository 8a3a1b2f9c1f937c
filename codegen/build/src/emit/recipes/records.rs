//! The structs of a recipe that have a field for each step: `Input`, `Output` and `Finished`.

use agentbind_schema::{Parameter, builder};
use proc_macro2::TokenStream;
use quote::quote;

use super::step::StepModule;
use crate::conventions::Conventions;

/// The three structs of the recipe whose module is at `path`.
pub fn records(steps: &[StepModule], path: &str, conventions: &Conventions) -> TokenStream {
    let derive = |name, own| conventions.derives.attribute(&format!("{path}::{name}"), own);
    let default = with_input(steps, false).next().is_none().then(|| quote!(Default,));
    let input = derive("Input", quote!(Clone, Debug, #default PartialEq, Serialize, Deserialize));
    let output = derive("Output", quote!(Clone, Debug, PartialEq, Serialize, Deserialize));
    let inputs = steps.iter().filter_map(|step| {
        let (StepModule { name, docs, .. }, input) = (step, step.types.input.as_ref()?);
        let (rename, ty) = (rename(step), &input.name);
        let default = input.has_default.then(|| quote!(#[serde(default)]));
        Some(quote!(#docs #rename #default pub #name: #name::#ty))
    });
    let outputs = steps.iter().map(|step| {
        let (StepModule { name, docs, .. }, rename, ty) = (step, rename(step), &step.types.output);
        quote!(#docs #rename pub #name: #name::#ty)
    });
    let (constructor, finished) = match conventions.types_each_step {
        true => {
            (by_name(steps), finished(steps, derive("Finished", quote!(Clone, Debug, PartialEq))))
        }
        false => (by_position(steps), TokenStream::new()),
    };
    quote! {
        /// The parameters that the recipe leaves to its caller, by step.
        #input
        #[serde(crate = "::agentbind::__private::serde", deny_unknown_fields)]
        pub struct Input { #(#inputs,)* }

        #constructor

        /// The result of each step.
        #output
        #[serde(crate = "::agentbind::__private::serde")]
        pub struct Output { #(#outputs,)* }

        #finished
    }
}

/// The attribute that keeps a step's id as the key of its field.
fn rename(StepModule { id, name, .. }: &StepModule) -> Option<TokenStream> {
    (name.to_string().trim_start_matches("r#") != *id).then(|| quote!(#[serde(rename = #id)]))
}

pub fn with_input<'s, 'a>(
    steps: &'s [StepModule<'a>],
    has_default: bool,
) -> impl Iterator<Item = &'s StepModule<'a>> {
    let fits = move |it: &&StepModule| {
        it.types.input.as_ref().map(|it| it.has_default) == Some(has_default)
    };
    steps.iter().filter(fits)
}

fn by_name(steps: &[StepModule]) -> TokenStream {
    let parameter = |StepModule { name, types, .. }: &StepModule| {
        let (input, field) = (types.input.as_ref()?, name.to_string().replace("r#", ""));
        let ty = &input.name;
        Some(Parameter {
            name: field,
            is_required: !input.has_default,
            form: quote!(value(#name::#ty)),
        })
    };
    builder("Input", &steps.iter().filter_map(parameter).collect::<Vec<_>>())
}

fn by_position(steps: &[StepModule]) -> TokenStream {
    let [needed, optional] = [false, true].map(|has_default| {
        with_input(steps, has_default).map(|step| &step.name).collect::<Vec<_>>()
    });
    if needed.is_empty() || optional.is_empty() {
        return TokenStream::new();
    }
    quote! {
        impl Input {
            /// The input of the steps that need some, with defaults for the others.
            pub fn new(#(#needed: #needed::Input),*) -> Self {
                Self { #(#needed,)* #(#optional: Default::default(),)* }
            }
        }
    }
}

fn finished(steps: &[StepModule], derive: TokenStream) -> TokenStream {
    let fields = steps.iter().map(|StepModule { name, docs, types, .. }| {
        let ty = &types.output;
        quote!(#docs pub #name: Option<#name::#ty>)
    });
    let values = steps
        .iter()
        .map(|StepModule { id, name, .. }| quote!(#name: __private::finished(error, &RECIPE, #id)));
    quote! {
        /// The results that a failed run had reached.
        #derive
        pub struct Finished { #(#fields,)* }

        impl Finished {
            /// The results in the error of a run of this recipe, or of one of its steps.
            pub fn of(error: &::agentbind::recipe::Error) -> Self {
                Self { #(#values,)* }
            }
        }
    }
}
