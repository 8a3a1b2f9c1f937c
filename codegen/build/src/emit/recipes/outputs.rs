//! The fields of a recipe's `Output`.

use agentbind_core::Kinds;
use agentbind_core::recipe::path::{Facet, Function, Selector};
use agentbind_schema::{Outline, docs, names};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::inputs::Inputs;
use super::outcome::layered;
use super::step::{StepModule, beside_steps};
use crate::emit::generator::{DATA, Generator};
use crate::plan::schemas::{Field, Source};
use crate::plan::{Action, Layer, Output, Recipe, lower};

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
    let types = Types { recipe, inputs, module: quote!(), tools: quote!(#tools), generator };
    let of_step = |(index, step): (usize, &StepModule<'a>)| {
        let (StepModule { id, name, docs, .. }, index) = (step, Literal::usize_unsuffixed(index));
        let value = match step.has_outcome {
            true => quote!(#name::outcome(outputs.whole(#index))),
            false => quote!(outputs.take(#index)),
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
        let (Output { name: key, value, paths, .. }, index) =
            (output, Literal::usize_unsuffixed(index));
        let path = &value.text;
        let field = Field::of(recipe, output);
        // In a workflow a whole response may be that of a failure, so it is read as any other value.
        let is_of_step = field.is_whole && !recipe.model.is_workflow();
        let whole = paths.first().and_then(|it| it.source).filter(|_| is_of_step);
        let whole = whole.map(|source| &steps[source]);
        let ty = whole.map_or_else(|| types.of_part(&field), StepModule::outcome);
        let value = match whole {
            Some(StepModule { name, has_outcome: true, .. }) => {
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
    match recipe.model.outputs_its_steps() {
        true => steps.iter().enumerate().map(of_step).collect(),
        false => recipe.model.outputs.iter().enumerate().map(named).collect(),
    }
}

/// Spells the types of one recipe's results, in its module or in that of a recipe that runs it.
struct Types<'a> {
    recipe: &'a Recipe<'a>,
    inputs: Option<&'a Inputs<'a>>,
    /// What leads to the recipe's module, with `::` after it.
    module: TokenStream,
    tools: TokenStream,
    generator: &'a Generator<'a>,
}

impl Types<'_> {
    /// The one type that all the sources have, at `rest` from each.
    fn common(&self, sources: &[Source], rest: &[Selector]) -> Option<TokenStream> {
        let spelling = |ty: &Option<TokenStream>| ty.as_ref().map(ToString::to_string);
        (sources.iter().map(|source| self.at(source, &[&source.selectors, rest].concat())))
            .reduce(|one, other| other.filter(|it| Some(it.to_string()) == spelling(&one)))
            .flatten()
    }

    /// The type that a result or the input has at these selectors.
    fn at(
        &self,
        Source { step, facet, function, .. }: &Source,
        selectors: &[Selector],
    ) -> Option<TokenStream> {
        let Self { module, tools, generator, .. } = self;
        let step = match step.map(|it| self.recipe.step(it)) {
            _ if *function == Some(Function::Length) => return Some(quote!(i64)),
            _ if matches!(function, Some(Function::Join(_))) => return Some(quote!(String)),
            _ if matches!(function, Some(Function::Pick { .. })) => return None,
            _ if *facet == Facet::Status => return Some(quote!(i64)),
            _ if *facet != Facet::Value => return None,
            Some(step) => step,
            None => {
                let Inputs { name, types, .. } = self.inputs?;
                return types.type_at(None, selectors, &quote!(#module #name));
            }
        };
        let tool = step.model.tool.as_ref().filter(|tool| tool.output.is_some())?;
        let name = names::snake(&step.id);
        match (&step.model.action, &tool.agent) {
            (Action::Run(inner), _) => {
                let recipe = &lower(&inner.recipe);
                let inputs = Inputs::of(recipe, "", generator);
                let (module, tools) =
                    (quote!(#module #name::recipe::), quote!(super::super::tools));
                Types { recipe, inputs: inputs.as_ref(), module, tools, generator }
                    .in_output(selectors)
            }
            (Action::Data, _) => (generator.data_types(tool, String::new())).type_at(
                Some(DATA),
                selectors,
                &quote!(#module #name),
            ),
            (_, Some(agent)) => generator.agent_types(agent)?.type_at(
                None,
                selectors,
                &quote!(#module #name::agent),
            ),
            (_, None) => {
                let (catalog, inside) = (names::snake(&tool.catalog), generator.module_of(tool));
                let types = generator.types_of(&tool.catalog);
                types.type_at(Some(&inside.to_string()), selectors, &quote!(#tools::#catalog))
            }
        }
    }

    /// The type that the recipe's output has at these selectors.
    fn in_output(&self, selectors: &[Selector]) -> Option<TokenStream> {
        let [Selector::Key(name), rest @ ..] = selectors else { return None };
        let field = Field::named(self.recipe, name)?;
        let (mut layers, mut rest) = (&field.layers[..], rest);
        loop {
            (layers, rest) = match (layers, rest) {
                ([Layer::Option, inner @ ..], _) => (inner, rest),
                ([Layer::List, inner @ ..], [_, after @ ..]) => (inner, after),
                _ => return Some(layered(layers, self.common(&field.sources, rest)?)),
            };
        }
    }

    /// The type of a field that is a part of a result: the one that the part has there.
    fn of_part(&self, field: &Field) -> TokenStream {
        let declared = self.common(&field.sources, &[]);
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
}
