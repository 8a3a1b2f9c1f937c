//! The permissions and the budget of one visit of a step, and what its calls have done.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, Weak};

use agentbind_core::plan::ToolInfo;
use agentbind_core::recipe::Protocol;
use serde_json::Value;

use super::StepInfo;
use super::lock::RunLock;
use super::machine::Machine;
use super::writes::Writes;
use crate::Client;
use crate::client::Guard;
use crate::denied::{Denied, DeniedKind};
use crate::lock::lock;
use crate::secret::{Secrets, find_stand_in};

pub(super) struct StepLimits {
    step: &'static StepInfo,
    used: AtomicU32,
    writes: Mutex<Writes>,
    /// A client that outlives its run must not keep the file locked.
    claim: Weak<RunLock>,
    /// Why the run's file could not be locked, in which case another run may do this step.
    rival: Option<String>,
    secrets: Arc<Mutex<Secrets>>,
    stand_ins: BTreeSet<String>,
}

impl StepLimits {
    pub fn of(machine: &Machine, claim: &Result<Option<Arc<RunLock>>, String>) -> Self {
        Self {
            step: machine.step(),
            used: AtomicU32::new(0),
            writes: Mutex::default(),
            claim: claim.iter().flatten().next().map(Arc::downgrade).unwrap_or_default(),
            rival: claim.as_ref().err().cloned(),
            secrets: Arc::clone(&machine.secrets),
            stand_ins: machine.state.stand_ins.clone(),
        }
    }

    /// The tools whose writes have taken effect, or may have.
    pub fn writes(&self) -> Vec<String> {
        lock(&self.writes).tools()
    }

    pub fn learn_credentials(&self, client: &Client) {
        let credentials = client.credentials();
        lock(&self.secrets).add_credentials(&credentials);
    }

    /// Remembers the secrets in what a tool of the user's own has answered.
    pub fn learn_text(&self, tool: &str, text: &str) {
        let value = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
        lock(&self.secrets).add_result(tool, &value, &|_| Some(false));
    }

    pub fn used(&self) -> u32 {
        self.used.load(Ordering::Relaxed)
    }

    pub fn left(&self) -> Option<u32> {
        Some(self.step.max_tool_calls? - self.used())
    }
}

impl Guard for StepLimits {
    fn check(&self, tool: &ToolInfo, protocol: Protocol) -> Result<(), Denied> {
        let permissions = &self.step.permissions;
        match (tool.catalog.as_deref(), protocol) {
            (Some(server), Protocol::Mcp) => permissions.check_mcp(server, &tool.name),
            (Some(server), _) if permissions.check_mcp(server, &tool.name).is_ok() => Ok(()),
            // This name stands for every server, and is no tool itself.
            _ if tool.name == "mcp" => permissions.check_mcp("", &tool.name),
            _ => permissions.check_tool(&tool.name),
        }
    }

    fn afford(&self, calls: usize) -> Result<(), Denied> {
        match self.left().filter(|&left| calls > left as usize) {
            None => Ok(()),
            Some(0) => self.spend(),
            Some(left) => {
                let reason = format!("this takes {calls} tool calls, and the step has {left} left");
                Err(Denied::new(DeniedKind::BudgetSpent, reason))
            }
        }
    }

    fn check_arguments(&self, arguments: &Value) -> Result<(), Denied> {
        // A model sees results with stand-ins, and would write them back in place of the data.
        let is_one = |it: &str| self.stand_ins.contains(it) || lock(&self.secrets).has_stand_in(it);
        find_stand_in(arguments, &is_one).map_or(Ok(()), |it| {
            let reason =
                format!("`{it}` only stands for a secret, and must not be sent in its place");
            Err(Denied::new(DeniedKind::StandIn, reason))
        })
    }

    fn writing(&self, tool: &str) -> Result<(), Denied> {
        let not_noted = |why: &str| {
            let reason = format!("the write cannot be noted beside the saved run: {why}");
            Denied::new(DeniedKind::NotNoted, reason)
        };
        if let Some(why) = &self.rival {
            return Err(not_noted(why));
        }
        let noted = self.claim.upgrade().map_or(Ok(()), |it| it.edit(|all| all.add(tool)));
        lock(&self.writes).add(tool);
        noted.map_err(|error| {
            self.wrote_nothing(tool);
            not_noted(&error.to_string())
        })
    }

    fn wrote_nothing(&self, tool: &str) {
        lock(&self.writes).remove(tool);
        // A note that stays can only pause the run.
        let _ = self.claim.upgrade().map(|it| it.edit(|all| all.remove(tool)));
    }

    fn learn(&self, secrets: &Secrets) {
        lock(&self.secrets).add_from(secrets, 0);
    }

    fn spend(&self) -> Result<(), Denied> {
        let limit = self.step.max_tool_calls.unwrap_or(u32::MAX);
        let mut used = self.used();
        while used < limit {
            match self.used.compare_exchange(used, used + 1, Ordering::Relaxed, Ordering::Relaxed) {
                Ok(_) => return Ok(()),
                Err(now) => used = now,
            }
        }
        let reason = format!("this step has made all of its {limit} tool calls, and must report");
        Err(Denied::new(DeniedKind::BudgetSpent, reason))
    }
}
