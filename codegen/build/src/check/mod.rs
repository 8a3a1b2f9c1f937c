//! The second stage: documents are held against their schemas, then against each format's rules.

mod agent;
#[cfg(feature = "arazzo")]
pub mod arazzo;
mod catalog;
mod context;
mod deprecation;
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
pub fn project(cx: &mut Context<'_>, inputs: &mut Inputs) -> Project {
    let settings = settings::read(cx, inputs);
    // The settings say which files stand for URLs, so sources are read only now.
    #[cfg(feature = "arazzo")]
    cx.report_unloadable(crate::load::sources::load(inputs, cx.files, &cx.options.refs));
    let inputs = &*inputs;
    cx.selection = selection::Selection::new(inputs, &cx.options).into();
    let (catalogs, toolboxes) = catalog::catalogs(cx, inputs, &settings);
    let agents = agent::agents(cx, inputs, &settings);
    let callable = recipe::Agents::new(&agents, inputs);
    #[cfg(feature = "arazzo")]
    let of_arazzo = {
        let documents = arazzo::sources::documents(cx, inputs, &toolboxes.sources);
        arazzo::workflows(cx, &documents, &catalogs)
    };
    #[cfg(not(feature = "arazzo"))]
    let of_arazzo = Vec::new();
    let recipes = recipe::recipes(cx, inputs, &toolboxes.folders, &callable, of_arazzo);
    let workflows = workflow::workflows(cx, inputs, &catalogs);
    let (types, type_settings) = (types::check(cx, inputs), settings.type_settings.clone());
    let agent_tools = callable.tools;
    let project =
        Project { agents, agent_tools, workflows, recipes, catalogs, types, type_settings };
    settings.verify(cx, inputs, &project);
    size::check(cx, &project);
    project
}
