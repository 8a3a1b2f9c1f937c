//! What holds a client to the permissions of a workflow's step.

use agentbind_core::plan::ToolInfo;
use agentbind_core::recipe::Protocol;
use serde_json::Value;

use crate::denied::Denied;
use crate::secret::Secrets;

pub(crate) trait Guard: Send + Sync {
    /// Whether the tool may be called in this way.
    fn check(&self, tool: &ToolInfo, protocol: Protocol) -> Result<(), Denied>;

    /// Whether this many calls are left.
    fn afford(&self, calls: usize) -> Result<(), Denied>;

    /// Counts a call, if one is left.
    fn spend(&self) -> Result<(), Denied>;

    /// Whether a tool may be sent these arguments.
    fn check_arguments(&self, arguments: &Value) -> Result<(), Denied>;

    /// Notes that a write is about to be sent.
    fn writing(&self, tool: &str) -> Result<(), Denied>;

    /// Notes that this write had no effect.
    fn wrote_nothing(&self, tool: &str);

    /// Takes in the secrets that a run has met.
    fn learn(&self, secrets: &Secrets);
}
