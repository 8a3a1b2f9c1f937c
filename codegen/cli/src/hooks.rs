//! Gives a plan the hooks that check its values. The command has no generated types, so they are validators.

use std::collections::HashMap;
use std::sync::Arc;

use agentbind::__private::{self, Check, Hooks, Read};
use agentbind::{Json, exact};
use agentbind_build::internal::model::{Outline, TypeSettings};
use agentbind_build::internal::plan::{Action, Caller, Recipe, Step, lower, schemas};
use agentbind_core::exact::__support::Violation;
use agentbind_schema::Schema;
use serde_json::Value;

/// What the machine runs for this recipe.
pub fn runnable(recipe: &Recipe, type_settings: &TypeSettings) -> Arc<__private::Recipe> {
    with_inner(recipe, type_settings, &mut HashMap::new())
}

/// `made` keeps each recipe that a step runs, by its id, so that its validators are compiled once.
fn with_inner(
    recipe: &Recipe,
    type_settings: &TypeSettings,
    made: &mut HashMap<String, Arc<__private::Recipe>>,
) -> Arc<__private::Recipe> {
    let hooks = |step: Step| {
        let undone_by = step.undo().and_then(|undo| undo.model.tool.as_ref()?.input.as_ref());
        let check_undo = undone_by.map(|schema| check(schema, |_| true));
        let Some(inner) = step.model.inner().map(|inner| &inner.recipe) else {
            return Hooks { check_undo, ..of_step(&step, type_settings) };
        };
        let known = made.get(inner.id()).cloned();
        let runnable = known.unwrap_or_else(|| with_inner(&lower(inner), type_settings, made));
        made.insert(inner.id().to_owned(), runnable.clone());
        let takes_input = step.model.caller != Caller::Nothing;
        let check_input = takes_input.then(|| check(&schemas::step_input(&step), |_| true));
        Hooks { check_input, inner: Some(runnable), check_undo, ..Hooks::default() }
    };
    Arc::new(__private::Recipe {
        plan: recipe.plan.clone(),
        hooks: recipe.steps().map(hooks).collect(),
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
    let input = tool.input.as_ref().filter(|_| matches!(step.model.action, Action::Call));
    Hooks {
        check_input: input.filter(|_| !step.setters.is_empty()).map(|it| caller_check(step, it)),
        check_arguments: input.map(|schema| check(schema, |_| true)),
        read_result: tool.output.as_ref().map(read),
        ..Hooks::default()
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
