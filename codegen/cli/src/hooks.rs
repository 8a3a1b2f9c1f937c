//! Gives a plan the hooks that check its values. The command has no generated types, so they are validators.

use std::sync::Arc;

use agentbind::__private::{self, Check, Hooks, Read};
use agentbind::{Json, exact};
use agentbind_build::internal::model::{Outline, TypeSettings};
use agentbind_build::internal::plan::{Recipe, Step};
use agentbind_core::exact::__support::Violation;
use agentbind_schema::Schema;
use serde_json::Value;

/// What the machine runs for this recipe.
pub fn runnable(recipe: &Recipe, type_settings: &TypeSettings) -> Arc<__private::Recipe> {
    Arc::new(__private::Recipe {
        plan: recipe.plan.clone(),
        hooks: recipe.steps().map(|step| of_step(&step, type_settings)).collect(),
        read_outputs: vec![None; recipe.outputs.len()],
    })
}

fn of_step(step: &Step, type_settings: &TypeSettings) -> Hooks {
    let Some(tool) = &step.model.tool else { return Hooks::default() };
    let read = |schema: &Schema| -> Read {
        let check = match tool.agent {
            Some(_) => check(schema, |_| true),
            None => check(&schema.open(&type_settings.formats), |_| true),
        };
        Arc::new(move |result: &Json, _| check(&result.to_value()).map(|()| None))
    };
    let input = tool.input.as_ref();
    Hooks {
        check_input: input.filter(|_| !step.setters.is_empty()).map(|it| caller_check(step, it)),
        check_arguments: input.map(|schema| check(schema, |_| true)),
        read_result: tool.output.as_ref().map(read),
    }
}

/// Checks each of the caller's parameters. Rules across parameters wait until all are known.
fn caller_check(step: &Step, schema: &Schema) -> Check {
    let set_by_recipe: Vec<_> = step.model.set_parameters().map(str::to_owned).collect();
    let is_union = Outline::of(schema).alternatives().nth(1).is_some();
    check(schema, move |error| match (error.pointer(), error.violation()) {
        _ if is_union => false,
        ("", Violation::MissingProperty { name }) => !set_by_recipe.contains(name),
        (pointer, _) => !pointer.is_empty(),
    })
}

fn check(schema: &Schema, counts: impl Fn(&exact::Error) -> bool + Send + Sync + 'static) -> Check {
    let validator = schema.validator();
    Arc::new(move |value: &Value| {
        validator.errors(value).into_iter().find(&counts).map_or(Ok(()), Err)
    })
}
