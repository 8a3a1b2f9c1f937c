//! The tokens of one subject's module, `pub mod NAME { .. }`, which `agentbind diff` compares.

use proc_macro2::TokenStream;

use super::{agents, recipes, tools, types, workflows};
use crate::model::{Agent, Recipe, Tool, Types, Workflow};
use crate::options::Options;
use crate::plan::lower;

/// `agents::<name>`
pub fn agent(agent: &Agent, options: &Options) -> TokenStream {
    agents::module(agent, options.json_schema)
}

/// `recipes::<id>`, with the module of each step.
pub fn recipe(recipe: &Recipe, options: &Options) -> TokenStream {
    recipes::module(&lower(recipe), options.json_schema)
}

/// `tools::<catalog>::<tool>`
pub fn tool(tool: &Tool, options: &Options) -> TokenStream {
    tools::module(tool, options.json_schema)
}

/// `types::<name>`
pub fn schema_file(file: &Types, options: &Options) -> TokenStream {
    types::module(file, options)
}

/// `workflows::<id>`, with the module of each step.
pub fn workflow(workflow: &Workflow) -> TokenStream {
    workflows::module(workflow)
}
