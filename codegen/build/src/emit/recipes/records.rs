//! The structs of a recipe: `Input`, `Output` and `Finished`.

use agentbind_schema::{Member, Parameter, builder, docs};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::inputs::Inputs;
use super::outputs::OutputField;
use super::step::StepModule;
use crate::emit::Generator;
use crate::plan::{Layer, Recipe, schemas};

/// A field of `Input`.
pub struct InputField<'a> {
    key: &'a str,
    pub name: Ident,
    docs: TokenStream,
    ty: TokenStream,
    is_secret: bool,
    /// Whether it is one of the recipe's own inputs, and not a step's.
    pub is_own: bool,
    pub parameter: Parameter,
}

/// The recipe's own inputs, and then one field for each step that takes some.
pub fn input_fields<'a>(
    steps: &[StepModule<'a>],
    inputs: Option<&'a Inputs>,
) -> Vec<InputField<'a>> {
    let own = inputs.iter().flat_map(|inputs| {
        inputs.members.iter().map(|Member { property, ty, description, parameter }| InputField {
            key: property,
            name: agentbind_schema::names::ident(&parameter.name),
            docs: docs(&if description.is_empty() {
                format!("The input `{property}`.")
            } else {
                description.clone()
            }),
            ty: if parameter.is_required { ty.clone() } else { quote!(Option<#ty>) },
            is_secret: inputs.input.unshown.contains(property),
            is_own: true,
            parameter: parameter.clone(),
        })
    });
    let of_steps = steps.iter().filter_map(|StepModule { id, name, docs, types, .. }| {
        let (input, field) = (types.input.as_ref()?, name.to_string().replace("r#", ""));
        let ty = &input.name;
        let parameter = Parameter {
            name: field,
            is_required: !input.has_default,
            is_deprecated: false,
            form: quote!(value(#name::#ty)),
        };
        let (name, docs, ty) = (name.clone(), docs.clone(), quote!(#name::#ty));
        Some(InputField { key: id, name, docs, ty, is_secret: false, is_own: false, parameter })
    });
    own.chain(of_steps).collect()
}

/// `Input`, for the recipe whose module is at `path`.
pub fn input(
    recipe: &Recipe,
    fields: &[InputField],
    path: &str,
    generator: &Generator,
) -> TokenStream {
    let default = fields.iter().all(|it| !it.parameter.is_required).then(|| quote!(Default,));
    let has_secret = fields.iter().any(|it| it.is_secret);
    let (debug, redacted) = if has_secret {
        (None, Some(redacting_debug(fields)))
    } else {
        (Some(quote!(Debug,)), None)
    };
    let own = quote!(Clone, #debug #default PartialEq, Serialize, Deserialize);
    let derive = generator.type_settings.derives.attribute(&format!("{path}::Input"), own);
    let declared =
        fields.iter().map(|InputField { key, name, docs, ty, is_own, parameter, .. }| {
            let absent = match (parameter.is_required, is_own) {
                (true, _) => None,
                (false, true) => {
                    Some(quote!(#[serde(default, skip_serializing_if = "Option::is_none")]))
                }
                (false, false) => Some(quote!(#[serde(default)])),
            };
            let rename = rename(key, name);
            let deprecated = parameter.is_deprecated.then(|| quote!(#[deprecated]));
            quote!(#docs #deprecated #rename #absent pub #name: #ty)
        });
    let constructor =
        builder("Input", &fields.iter().map(|it| it.parameter.clone()).collect::<Vec<_>>());
    let about = match recipe.model.input {
        _ if recipe.model.is_workflow() => " The workflow's inputs.",
        Some(_) => {
            " The recipe's own inputs, and by step the parameters that it leaves to its caller."
        }
        None => " The parameters that the recipe leaves to its caller, by step.",
    };
    let schema = generator.schema_impl(&format_ident!("Input"), || schemas::input(recipe, true));
    quote! {
        #[doc = #about]
        #derive
        #[allow(clippy::option_option, clippy::pub_underscore_fields)]
        #[allow(clippy::struct_excessive_bools, clippy::struct_field_names)]
        #[serde(crate = "::agentbind::__private::serde", deny_unknown_fields)]
        pub struct Input { #(#declared,)* }

        #constructor
        #redacted
        #schema
    }
}

/// `Output`.
pub fn output(
    recipe: &Recipe,
    fields: &[OutputField],
    path: &str,
    generator: &Generator,
) -> TokenStream {
    let own = quote!(Clone, Debug, PartialEq, Serialize, Deserialize);
    let derive = generator.type_settings.derives.attribute(&format!("{path}::Output"), own);
    let declared = fields.iter().map(|OutputField { key, name, docs, ty, .. }| {
        let rename = rename(key, name);
        quote!(#docs #rename pub #name: #ty)
    });
    let about = if recipe.model.outputs_its_steps() {
        " The result of each step."
    } else if recipe.model.is_workflow() {
        " The workflow's outputs."
    } else {
        " What the recipe gives."
    };
    let schema = generator.schema_impl(&format_ident!("Output"), || schemas::output(recipe));
    quote! {
        #[doc = #about]
        #derive
        #[allow(clippy::option_option, clippy::pub_underscore_fields)]
        #[allow(clippy::struct_excessive_bools, clippy::struct_field_names)]
        #[serde(crate = "::agentbind::__private::serde")]
        pub struct Output { #(#declared,)* }

        #schema
    }
}

/// The attribute that keeps the key of a field.
fn rename(key: &str, name: &Ident) -> Option<TokenStream> {
    (name.to_string().trim_start_matches("r#") != key).then(|| quote!(#[serde(rename = #key)]))
}

fn redacting_debug(fields: &[InputField]) -> TokenStream {
    let shown = fields.iter().map(|InputField { key, name, is_secret, .. }| match is_secret {
        true => quote!(.field(#key, &"***")),
        false => quote!(.field(#key, &self.#name)),
    });
    quote! {
        impl ::std::fmt::Debug for Input {
            fn fmt(&self, f: &mut Formatter<'_>) -> FmtResult {
                f.debug_struct("Input") #(#shown)* .finish()
            }
        }
    }
}

/// `Finished`.
pub fn finished(steps: &[StepModule], path: &str, generator: &Generator) -> TokenStream {
    let derive = generator
        .type_settings
        .derives
        .attribute(&format!("{path}::Finished"), quote!(Clone, Debug, PartialEq));
    let fields = steps.iter().map(|step| {
        let (StepModule { name, docs, .. }, ty) = (step, step.outcome());
        match step.layers.first() {
            Some(Layer::Option) => quote!(#docs pub #name: #ty),
            _ => quote!(#docs pub #name: Option<#ty>),
        }
    });
    let values = steps.iter().map(|StepModule { id, name, layers, has_outcome, .. }| {
        let outcome = quote!(__private::finished_as(error, PLAN.get(), #id, #name::outcome));
        match layers.first() {
            None if !has_outcome => quote!(#name: __private::finished(error, PLAN.get(), #id)),
            Some(Layer::Option) => quote!(#name: #outcome.flatten()),
            _ => quote!(#name: #outcome),
        }
    });
    quote! {
        /// The results that a failed run had reached. A step that gave none is `None`.
        #derive
        #[allow(clippy::struct_field_names)]
        pub struct Finished { #(#fields,)* }

        impl Finished {
            /// The results in the error of a run of this recipe, or of one of its steps.
            #[must_use]
            pub fn of(error: &::agentbind::Error) -> Self {
                Self { #(#values,)* }
            }
        }
    }
}
