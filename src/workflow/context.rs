//! `Context`, which gives a handler its step's prompt, permissions and budget.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use super::machine::Machine;
use super::{Denied, DeniedKind, Event, Gate, Permissions, Variables};

/// A step's view of its run: the prompt, the permissions and the budget of tool calls.
///
/// A run does not see what a handler does. The handler asks `use_tool`, `use_mcp` or `use_command`
/// before each call that it makes for a model, and makes it only on `Ok`.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub(super) machine: &'a Machine,
    pub(super) tool_calls: &'a AtomicU32,
}

impl<'a> Context<'a> {
    /// The step's prompt, with its variables filled in.
    pub fn prompt(&self) -> String {
        self.machine.step().prompt.render(&self.variables())
    }

    /// The values of all variables, also of those that the prompt does not use.
    pub fn variables(&self) -> Variables {
        self.machine.variables()
    }

    /// The request that the run was started with.
    pub fn input(&self) -> &'a str {
        &self.machine.state.input
    }

    /// How many times the step has been entered, this time included.
    pub fn visit(&self) -> u32 {
        self.machine.visits(&self.machine.state.step)
    }

    /// Why the step's last report was refused, if that is why it runs again.
    pub fn refusal(&self) -> Option<&'a str> {
        let latest_first = self.machine.state.history.iter().rev().map(|record| &record.event);
        let mut results = latest_first
            .filter(|event| !matches!(event, Event::VisitLimit | Event::Resumed { .. }));
        match results.next()? {
            Event::Refused { reason } => Some(reason),
            _ => None,
        }
    }

    /// The agent profile that the manifest names for the step.
    pub fn agent(&self) -> Option<&'static str> {
        self.machine.step().agent
    }

    /// The step's gate, with the contract that its artifact must meet.
    pub fn gate(&self) -> Option<&'static Gate> {
        self.machine.step().gate.as_ref()
    }

    /// The most characters that the report's summary may have.
    pub fn summary_max_chars(&self) -> usize {
        self.machine.workflow.summary_max_chars
    }

    /// The folder to work in: the workspace once one is bound, and otherwise where the run began.
    pub fn folder(&self) -> &'a Path {
        self.machine.folder()
    }

    /// What the step may do.
    pub fn permissions(&self) -> &'static Permissions {
        &self.machine.step().permissions
    }

    /// [`Permissions::check_path`], starting at [`folder`](Self::folder).
    pub fn check_path(&self, path: impl AsRef<Path>) -> Result<PathBuf, Denied> {
        let real = self.permissions().check_path(self.folder(), path)?;
        match self.machine.confinement() {
            Some(workspace) if !real.starts_with(workspace) => {
                let reason = format!("the workspace {workspace:?} has been replaced by a link");
                Err(Denied::new(DeniedKind::OutsideRoots, reason))
            }
            _ => Ok(real),
        }
    }

    /// [`Permissions::check_tool`], and counts the call if it is allowed.
    pub fn use_tool(&self, name: &str) -> Result<(), Denied> {
        self.permissions().check_tool(name).and_then(|()| self.spend())
    }

    /// [`Permissions::check_mcp`], and counts the call if it is allowed.
    pub fn use_mcp(&self, server: &str, tool: &str) -> Result<(), Denied> {
        self.permissions().check_mcp(server, tool).and_then(|()| self.spend())
    }

    /// [`Permissions::check_command`], and counts the call if it is allowed.
    pub fn use_command(&self, line: &str) -> Result<(), Denied> {
        self.permissions().check_command(line).and_then(|()| self.spend())
    }

    /// What is left of `maxToolCalls`, if the step has one. It starts afresh each time the step runs.
    pub fn tool_calls_left(&self) -> Option<u32> {
        Some(self.machine.step().max_tool_calls? - self.tool_calls.load(Ordering::Relaxed))
    }

    fn spend(&self) -> Result<(), Denied> {
        let limit = self.machine.step().max_tool_calls.unwrap_or(u32::MAX);
        let mut used = self.tool_calls.load(Ordering::Relaxed);
        while used < limit {
            let order = Ordering::Relaxed;
            match self.tool_calls.compare_exchange(used, used + 1, order, order) {
                Ok(_) => return Ok(()),
                Err(now) => used = now,
            }
        }
        let reason = format!("this step has made all of its {limit} tool calls, and must report");
        Err(Denied::new(DeniedKind::BudgetSpent, reason))
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut context = f.debug_struct("Context");
        context.field("step", &self.machine.state.step).field("visit", &self.visit());
        context.finish_non_exhaustive()
    }
}
