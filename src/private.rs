//! What only generated code and the other agentbind crates call. It may change in any release.

pub use crate::agent::reply::{json_constant, parse_reply};
pub use crate::atomic::write as write_atomically;
pub use crate::exact::__support::{Kinds, Validator, Violation};
pub use crate::journal::recording::{RecordedCall, read_recording};
#[cfg(feature = "manifest")]
pub use crate::manifest::yaml::document as to_yaml;
pub use crate::recipe::engine::Outputs;
pub use crate::recipe::engine::plan::{Plan, PlannedStep, Sending, plan};
pub use crate::recipe::info::{Check, check};
pub use crate::recipe::path::{Part, Path, Selector};
pub use crate::recipe::route::Route;
pub use crate::recipe::run::{run_for_display, run_recipe, run_step};
pub use crate::recipe::select::{Miss, select};
pub use crate::recipe::syntax::SyntaxError;
pub use crate::recipe::tool::{Read, Typed, read};
pub use crate::recipe::until::until;
pub use crate::secret::naming::names_credential;
pub use crate::transport::json::Json;
#[cfg(feature = "mcp")]
pub use crate::transport::mcp::child::kill_servers;
#[cfg(feature = "mcp")]
pub use crate::transport::mcp::list_tools;
pub use crate::transport::query::text as query_text;
pub use crate::word::unknown_word;
pub use crate::workflow::private::*;
pub use {serde, serde_json};

/// The canonical schemas of the three formats, for a [`Validator`].
#[cfg(feature = "manifest")]
pub mod schemas {
    pub const AGENT: &str = include_str!(concat!(env!("OUT_DIR"), "/agent.json"));
    pub const RECIPES: &str = include_str!(concat!(env!("OUT_DIR"), "/recipes.json"));
    pub const WORKFLOW: &str = include_str!(concat!(env!("OUT_DIR"), "/workflow.json"));
}
