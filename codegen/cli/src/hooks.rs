//! Gives a plan the hooks that check its values. The command has no generated types, so they are validators.

use std::collections::HashMap;
use std::sync::Arc;

use agentbind::__private::{self, Hooks};
use agentbind_build::internal::model::TypeSettings;
use agentbind_build::internal::plan::{Checks, Recipe, Step, lower};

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
        let inner = step.model.inner().map(|inner| {
            let (inner, known) = (&inner.recipe, made.get(inner.recipe.id()).cloned());
            let runnable = known.unwrap_or_else(|| with_inner(&lower(inner), type_settings, made));
            made.insert(inner.id().to_owned(), runnable.clone());
            runnable
        });
        let Checks { schemas, sets } = Checks::of(&step, type_settings);
        Hooks { inner, ..Hooks::of_schemas(schemas.map(|it| Some(it?.validator())), sets) }
    };
    Arc::new(__private::Recipe {
        plan: recipe.plan.clone(),
        hooks: recipe.steps().map(hooks).collect(),
        read_outputs: vec![None; recipe.outputs.len()],
    })
}
