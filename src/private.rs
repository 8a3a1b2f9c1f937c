//! What only generated code and the `agentbind` command call.
//!
//! Users commit bindings. If a change here breaks those, raise the number in `require_version!` and
//! in the generator.

/// Tells bindings that this run time does not fit how to mend that.
#[doc(hidden)]
#[macro_export]
macro_rules! __require_version {
    (3) => {};
    ($other:literal) => {
        compile_error!(
            "these bindings are of another version of agentbind; generate them again, with the \
             version of `agentbind-build` or of the command that `agentbind` has"
        );
    };
}

pub use crate::agent::reply::{json_constant, parse_reply};
pub use crate::journal::recording::{RecordedCall, read_recording};
pub use crate::lazy_json::LazyJson;
#[cfg(feature = "manifest")]
pub use crate::manifest::yaml::document as to_yaml;
pub use crate::recipe::checked::Checked;
pub use crate::recipe::engine::task::{Preview, Sending, StepPreview, preview};
pub use crate::recipe::engine::{Outputs, rehearse};
pub use crate::recipe::entry::call_by_name;
pub use crate::recipe::error::{failure, finished, finished_as};
pub use crate::recipe::remedy::optional_path;
pub use crate::recipe::run::{
    given, refuse_stand_ins, run_for_display, run_for_json, run_recipe, run_step,
};
pub use crate::recipe::until::until;
pub use crate::tool_info::{Check, Read, Typed, check, read, read_deep};
pub use crate::transport::api::{ApiInfo, Carrier, Scheme, Variable};
#[cfg(feature = "mcp")]
pub use crate::transport::mcp::child::kill_servers;
#[cfg(feature = "mcp")]
pub use crate::transport::mcp::{list_tools, stray_line};
pub use crate::workflow::command::{Bash, BashRule};
pub use crate::workflow::dispatch::{Dispatch, Steps};
pub use crate::{__require_version as require_version, __step_outcome as step_outcome};
pub use agentbind_core::unknown_word;
pub use {serde, serde_json};
