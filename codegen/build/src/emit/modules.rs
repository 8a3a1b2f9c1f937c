//! The tokens of one subject's module, `pub mod NAME { .. }`, which `agentbind diff` compares.

use proc_macro2::TokenStream;

use super::{Generator, agents, recipes, tools, workflows};
use crate::model::{Agent, Catalog, Recipe, Workflow};
use crate::plan::lower;

/// `agents::<name>`
pub fn agent(agent: &Agent, generator: &Generator) -> TokenStream {
    agents::module(agent, generator)
}

/// `recipes::<id>`, with the module of each step.
pub fn recipe(recipe: &Recipe, generator: &Generator) -> TokenStream {
    recipes::module(&lower(recipe), generator)
}

/// Each module in `tools::<catalog>`.
pub fn of_catalog(catalog: &Catalog, generator: &Generator) -> impl Iterator<Item = TokenStream> {
    tools::modules(catalog, generator)
}

/// `workflows::<id>`, with the module of each step.
pub fn workflow(workflow: &Workflow) -> TokenStream {
    workflows::module(workflow)
}
