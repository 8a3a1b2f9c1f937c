//! `registry`: every agent, workflow and recipe, for code that does not know them by name.

use agentbind_schema::{names, print};
use quote::quote;

use super::top_module::top_module;
use crate::model::Project;

/// The three lists, and a look-up in each.
pub fn all(project: &Project) -> String {
    if project.agents.is_empty() && project.workflows.is_empty() && project.recipes.is_empty() {
        return String::new();
    }
    let agents = project.agents.iter().map(|agent| names::snake(agent.name()));
    let workflows = project.workflows.iter().map(|workflow| names::snake(workflow.id()));
    let recipes = project.recipes.iter().map(|recipe| names::snake(recipe.id()));
    let items = print(quote! {
        use ::agentbind::{agent::AgentInfo, recipe::RecipeInfo, workflow::WorkflowInfo};

        /// Every agent, in the order of their files.
        pub static AGENTS: &[&AgentInfo] = &[#(&super::agents::#agents::AGENT),*];
        /// Every workflow, in the order of their files.
        pub static WORKFLOWS: &[&WorkflowInfo] = &[#(&super::workflows::#workflows::WORKFLOW),*];
        /// Every recipe, in the order written.
        pub static RECIPES: &[&RecipeInfo] = &[#(&super::recipes::#recipes::RECIPE),*];

        /// The agent with this name.
        pub fn agent(name: &str) -> Option<&'static AgentInfo> {
            AGENTS.iter().copied().find(|agent| agent.name == name)
        }

        /// The workflow with this id.
        pub fn workflow(id: &str) -> Option<&'static WorkflowInfo> {
            WORKFLOWS.iter().copied().find(|workflow| workflow.id == id)
        }

        /// The recipe with this id.
        pub fn recipe(id: &str) -> Option<&'static RecipeInfo> {
            RECIPES.iter().copied().find(|recipe| recipe.id == id)
        }
    });
    top_module("registry", "Every agent, workflow and recipe.", &items)
}
