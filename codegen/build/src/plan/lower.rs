//! Turns the model of a recipe into its plan.

use std::fmt::Debug;
use std::str::FromStr;

use agentbind_core::recipe::{ExternalCall, Protocol};

use super::recipe::{Expression, Recipe, Step};
use crate::model;

/// The plan of a recipe that has no errors.
pub fn lower(recipe: &model::Recipe) -> Recipe {
    let model::Recipe {
        file: _,
        pointer: _,
        header,
        manifest,
        max_symbols,
        steps,
        order,
        input,
        outputs,
        paths: _,
    } = recipe;
    Recipe {
        id: recipe.id().to_owned(),
        title: manifest.title.clone(),
        description: manifest.description.clone(),
        output_contract: manifest.output_contract.clone(),
        market: manifest.market.as_ref().map(|market| word(market.as_str())),
        required_tier: word(manifest.required_tier.as_str()),
        status: word(manifest.status.as_str()),
        is_async: manifest.r#async,
        llm_required: manifest.llm_required,
        quota: manifest.quota.clone().flatten(),
        estimated_runtime: manifest.estimated_runtime.clone().flatten(),
        max_symbols: *max_symbols,
        failure_fallback: manifest.failure_fallback.clone().flatten(),
        guardrail: manifest.guardrail.clone().flatten(),
        note: manifest.note.clone().flatten(),
        steps: steps.iter().map(step).collect(),
        order: order.clone(),
        input: input.clone(),
        outputs: outputs.clone(),
        header: header.clone(),
    }
}

fn step(step: &model::Step) -> Step {
    let (id, paged_parameter) = (step.id().to_owned(), step.paged_parameter().map(str::to_owned));
    let model::Step {
        manifest,
        tool,
        depends_on,
        mappings,
        fixed_params,
        max_items,
        caller,
        is_closed,
        control,
        tested,
    } = step.clone();
    let paths = mappings.into_iter().map(|it| (it.keys[0].clone(), Expression::Computed(it)));
    let paged = paged_parameter.map(|name| (name, Expression::Page));
    let literals = fixed_params.into_iter().map(|(name, value)| (name, Expression::Literal(value)));
    let (protocol, external_call) = match tool.as_ref().is_some_and(|tool| tool.agent.is_some()) {
        true => (Protocol::Model, ExternalCall::ByoKey),
        false => (word(manifest.transport.as_str()), word(manifest.external_call.as_str())),
    };
    Step {
        id,
        description: manifest.description,
        protocol,
        external_call,
        input_from: manifest.input_from.flatten(),
        max_items,
        tool_name: tool.as_ref().map_or(manifest.tool, |tool| tool.name.clone()),
        tool,
        depends_on,
        arguments: paths.chain(literals).chain(paged).collect(),
        caller,
        is_closed,
        control,
        tested,
    }
}

fn word<T: FromStr<Err: Debug>>(word: &str) -> T {
    word.parse().expect("the engine knows every word that the schema allows")
}
