//! `registry`: every agent, workflow and recipe, for code that does not know them by name.

use agentbind_schema::{names, print};
use quote::{format_ident, quote};

use super::top_module::top_module;
use crate::model::Project;

/// The three lists, and a look-up in each.
pub fn all(project: &Project) -> String {
    let counts = [
        ("agents", project.agents.len()),
        ("recipes", project.recipes.len()),
        ("workflows", project.workflows.len()),
    ];
    let modules = counts.iter().filter(|(_, count)| *count > 0);
    let modules: Vec<_> = modules.map(|(name, _)| format_ident!("{name}")).collect();
    if modules.is_empty() {
        return String::new();
    }
    let agents = project.agents.iter().map(|agent| names::snake(agent.name()));
    let workflows = project.workflows.iter().map(|workflow| names::snake(workflow.id()));
    let recipes = project.recipes.iter().map(|recipe| names::snake(recipe.id()));
    let items = print(quote! {
        use ::agentbind::{agent::AgentInfo, recipe::RecipeInfo, workflow::WorkflowInfo};
        use super::{#(#modules),*};

        /// Every agent, in the order of their files.
        pub static AGENTS: &[&AgentInfo] = &[#(&agents::#agents::AGENT),*];
        /// Every workflow, in the order of their files.
        pub static WORKFLOWS: &[&WorkflowInfo] = &[#(&workflows::#workflows::WORKFLOW),*];
        /// Every recipe, in the order written.
        pub static RECIPES: &[&RecipeInfo] = &[#(&recipes::#recipes::RECIPE),*];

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
