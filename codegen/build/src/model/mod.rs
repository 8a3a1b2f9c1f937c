//! What the checks hand on: manifests with references bound and Rust names chosen.

mod agent;
mod catalog;
mod control;
pub mod facet;
pub mod made_up;
mod recipe;
mod step_name;
mod type_settings;
mod types;
mod workflow;

pub use agent::{Agent, Response};
pub use agentbind_core::Kinds;
pub use agentbind_core::plan::{
    ApiInfo as Api, Carrier, Framing, Key, Paging, Placement, RequestPart, Returns, Scheme,
    Security, Server, Streaming, Variable, Wire,
};
pub use agentbind_schema::{Case, Outline};
pub use catalog::{Catalog, Tool};
pub use control::{Control, Expectations, Layer, Place};
pub use recipe::{
    Action, Caller, FileHeader, Input, Mapping, Output, OutputPath, Parameter, PathCount, Recipe,
    Step, Subrecipe,
};
pub use step_name::step_variant;
pub use type_settings::TypeSettings;
pub use types::Types;
pub use workflow::{Grants, Workflow, WorkflowStep};

/// Everything that a set of manifests declares, in the order of their paths.
#[derive(Default)]
pub struct Project {
    /// The Twenty agents.
    pub agents: Vec<Agent>,
    /// The agents, as the tools that a step may call.
    pub agent_tools: Vec<std::sync::Arc<Tool>>,
    /// The Pi workflows.
    pub workflows: Vec<Workflow>,
    /// The selected recipes of all files, and those that they run.
    pub recipes: Vec<Recipe>,
    /// The tool lists and OpenAPI documents, with their overrides.
    pub catalogs: Vec<Catalog>,
    /// The `*.schema.*` files.
    pub types: Vec<Types>,
    /// What the settings choose for types.
    pub type_settings: TypeSettings,
}
