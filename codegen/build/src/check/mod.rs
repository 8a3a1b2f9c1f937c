//! The second stage: documents are held against their schemas, then against each format's rules.

mod agent;
mod catalog;
mod context;
mod follow;
mod recipe;
pub mod schema;
mod selection;
mod settings;
mod size;
pub mod types;
mod workflow;
pub mod written;

pub use self::catalog::descend;
pub use self::context::{Context, Unique};
pub use follow::{DeadEnd, Found, follow};
pub use recipe::subrecipe;

use crate::load::Inputs;
use crate::model::Project;

/// Reports every problem, and resolves as much as it can.
pub fn project(cx: &mut Context<'_>, inputs: &Inputs) -> Project {
    let settings = settings::read(cx, inputs);
    cx.selection = selection::Selection::new(inputs, &cx.options).into();
    let (catalogs, toolboxes) = catalog::catalogs(cx, inputs, &settings);
    let agents = agent::agents(cx, inputs, &settings);
    let callable = recipe::Agents::new(&agents, inputs);
    let recipes = recipe::recipes(cx, inputs, &toolboxes, &callable);
    let workflows = workflow::workflows(cx, inputs, &catalogs);
    let (types, type_settings) = (types::check(cx, inputs), settings.type_settings.clone());
    let agent_tools = callable.tools;
    let project =
        Project { agents, agent_tools, workflows, recipes, catalogs, types, type_settings };
    settings.verify(cx, inputs, &project);
    size::check(cx, &project);
    project
}
