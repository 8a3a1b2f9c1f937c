//! The fields of a recipe's `Output`.

use agentbind_core::Kinds;
use agentbind_core::recipe::path::Facet;
use agentbind_schema::{Outline, docs, names};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::inputs::Inputs;
use super::outcome::layered;
use super::step::{StepModule, beside_steps};
use crate::emit::Generator;
use crate::plan::schemas::{Field, Source};
use crate::plan::{Layer, Output, Recipe};

/// A field of a recipe's `Output`.
pub struct OutputField<'a> {
    /// Its key in JSON.
    pub key: &'a str,
    pub name: Ident,
    pub docs: TokenStream,
    pub ty: TokenStream,
    /// The expression that takes it from `outputs`.
    pub value: TokenStream,
    /// The function that reads it, for a field of `x-output`.
    pub read: Option<TokenStream>,
}

/// Those of `x-output`, or else one for each step.
pub fn fields<'a>(
    recipe: &'a Recipe,
    steps: &[StepModule<'a>],
    inputs: Option<&Inputs>,
    generator: &Generator,
) -> Vec<OutputField<'a>> {
    let tools = beside_steps(recipe, "tools");
    let of_step = |(index, step): (usize, &StepModule<'a>)| {
        let (StepModule { id, name, docs, .. }, index) = (step, Literal::usize_unsuffixed(index));
        let value = if step.layers.is_empty() {
            quote!(outputs.take(#index))
        } else {
            quote!(#name::outcome(outputs.whole(#index)))
        };
        OutputField {
            key: id,
            name: name.clone(),
            docs: docs.clone(),
            ty: step.outcome(),
            value,
            read: None,
        }
    };
    let named = |(index, output): (usize, &'a Output)| {
        let (Output { name: key, path, paths }, index) = (output, Literal::usize_unsuffixed(index));
        let field = Field::of(recipe, output);
        let whole = paths[0].source.map(|source| &steps[source]).filter(|_| field.is_whole);
        let ty = whole
            .map_or_else(|| part(recipe, &field, inputs, &tools, generator), StepModule::outcome);
        let value = match whole {
            Some(StepModule { name, layers, .. }) if !layers.is_empty() => {
                quote!(#name::outcome(outputs.named(#index)))
            }
            _ => quote!(outputs.named(#index).take()),
        };
        let read =
            if whole.is_some() { quote!(None) } else { quote!(Some(__private::read_deep::<#ty>)) };
        let about =
            [&format!("`{path}`"), Outline::of(&field.schema).description().unwrap_or_default()]
                .join("\n\n");
        OutputField {
            key,
            name: names::snake(key),
            docs: docs(&about),
            ty,
            value,
            read: Some(read),
        }
    };
    match recipe.model.outputs.is_empty() {
        true => steps.iter().enumerate().map(of_step).collect(),
        false => recipe.model.outputs.iter().enumerate().map(named).collect(),
    }
}

/// The type of a field that is a part of a result: the one that the part has there.
fn part(
    recipe: &Recipe,
    field: &Field,
    inputs: Option<&Inputs>,
    tools: &Ident,
    generator: &Generator,
) -> TokenStream {
    let type_at = |Source { step, facet, selectors }: &Source| match step.map(|it| recipe.step(it))
    {
        _ if *facet == Facet::Status => Some(quote!(i64)),
        _ if *facet != Facet::Value => None,
        None => inputs
            .and_then(|Inputs { name, types, .. }| types.type_at(None, selectors, &quote!(#name))),
        Some(step) => {
            step.model.tool.as_ref().filter(|tool| tool.output.is_some()).and_then(|tool| {
                if let Some(agent) = &tool.agent {
                    let module = names::snake(&step.id);
                    return generator.agent_types(agent)?.type_at(
                        None,
                        selectors,
                        &quote!(#module::agent),
                    );
                }
                let catalog = names::snake(&tool.catalog);
                let module = generator.module_of(tool).to_string();
                generator.types_of(&tool.catalog).type_at(
                    Some(&module),
                    selectors,
                    &quote!(#tools::#catalog),
                )
            })
        }
    };
    let spelling = |ty: &Option<TokenStream>| ty.as_ref().map(ToString::to_string);
    let declared = (field.sources.iter().map(type_at))
        .reduce(|one, other| other.filter(|it| Some(it.to_string()) == spelling(&one)))
        .flatten();
    let plain = match Outline::of(&field.schema).kinds() - Kinds::NULL {
        _ if field.schema.is_lenient() => None,
        Kinds::STRING => Some(quote!(String)),
        Kinds::BOOLEAN => Some(quote!(bool)),
        Kinds::INTEGER => Some(quote!(::agentbind::exact::Integer)),
        Kinds::NUMBER => Some(quote!(f64)),
        _ => None,
    };
    match declared.or(plain) {
        Some(ty) => layered(&field.layers, ty),
        // A `Value` has its own `null`.
        None => layered(
            field.layers.strip_suffix(&[Layer::Option]).unwrap_or(&field.layers),
            quote!(::agentbind::exact::Value),
        ),
    }
}
