//! What only generated code and the `agentbind` command call.
//!
//! Bindings that a user has committed must still compile, so what a release generated calls to stays.

pub use crate::__step_outcome as step_outcome;
pub use crate::agent::reply::{json_constant, parse_reply};
pub use crate::journal::recording::{RecordedCall, read_recording};
#[cfg(feature = "manifest")]
pub use crate::manifest::yaml::document as to_yaml;
pub use crate::recipe::engine::Outputs;
pub use crate::recipe::engine::plan::{Plan, PlannedStep, Sending, plan};
pub use crate::recipe::info::{Check, check};
pub use crate::recipe::run::{run_for_display, run_recipe, run_step};
pub use crate::recipe::tool::{Read, Typed, read};
pub use crate::recipe::until::until;
pub use crate::transport::json::Json;
#[cfg(feature = "mcp")]
pub use crate::transport::mcp::child::kill_servers;
#[cfg(feature = "mcp")]
pub use crate::transport::mcp::list_tools;
pub use crate::workflow::command::{Bash, BashRule};
pub use crate::workflow::info::{Dispatch, Steps};
pub use agentbind_core::unknown_word;
pub use {serde, serde_json};
