//! `Context`, which gives a handler its step's prompt, permissions and budget.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::allowance::StepLimits;
use super::machine::Machine;
use super::{Denied, Event, Gate, Outcome, Permissions, Refusal, Report, StepInfo, Variables};
use crate::Client;
use crate::client::Guard;
use crate::lock::lock;

/// The tools of Pi that change nothing.
pub(super) const READERS: [&str; 4] = ["read", "grep", "find", "ls"];

/// A step's view of its run: the prompt, the data, the permissions and the budget of tool calls.
///
/// Calls through [`client`](Self::client) are held to the step's permissions. A run does not see what
/// else a handler does, so before any other call that it makes for a model, the handler asks
/// `use_tool`, `use_mcp` or `use_command`. Each of those counts as a write, but for the tools `read`,
/// `grep`, `find` and `ls`.
pub struct Context<'a, D = ()> {
    pub(super) machine: &'a Machine,
    pub(super) allowance: &'a Arc<StepLimits>,
    pub(super) data: &'a Mutex<D>,
}

impl<D> Clone for Context<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for Context<'_, D> {}

impl<'a, D> Context<'a, D> {
    /// All that the manifest says of the step.
    pub fn step(&self) -> &'static StepInfo {
        self.machine.step()
    }

    /// The outcomes that the step may report, in file order.
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome> + use<D> {
        self.step().transitions.iter().map(|(outcome, _)| *outcome)
    }

    /// A copy of the run's data.
    pub fn data(&self) -> D
    where
        D: Clone,
    {
        lock(self.data).clone()
    }

    /// Changes the run's data. The change stays even if the step then fails, since it may have been paid for.
    pub fn update_data<T>(&self, change: impl FnOnce(&mut D) -> T) -> T {
        change(&mut lock(self.data))
    }

    /// A clone of `client` whose every call counts toward `maxToolCalls`, and must be one that the step
    /// allows. A recipe with a call that is not is refused before its first.
    ///
    /// A tool of a catalog is allowed by `catalog` or `catalog/tool` under `mcp`. One that is not sent
    /// over MCP or has no catalog, such as `agent:<name>`, is also allowed by its name under `tools`.
    pub fn client(&self, client: &Client) -> Client {
        self.allowance.learn_credentials(client);
        let (mut held, guard) = (client.clone(), Arc::clone(self.allowance) as Arc<dyn Guard>);
        held.guards.retain(|it| !Arc::ptr_eq(it, &guard));
        held.guards.push(guard);
        held
    }

    /// Whether the run would take this report: its outcome, the length of its summary, its artifact and
    /// its workspace. One that is refused makes the whole step run again, or after a write pauses the
    /// run, so ask before you return.
    ///
    /// # Errors
    ///
    /// The reason for which the run would refuse it.
    pub fn check<O: Copy + Into<Outcome>>(&self, report: &Report<O>) -> Result<(), Refusal> {
        let report = report.clone().map(Into::into);
        self.machine.check(&report, self.allowance.located(&report)).map(drop)
    }

    pub(super) fn without_data(&self) -> Context<'a> {
        static NOTHING: Mutex<()> = Mutex::new(());
        Context { machine: self.machine, allowance: self.allowance, data: &NOTHING }
    }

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
        let mut results = latest_first.filter(|event| {
            !matches!(event, Event::VisitLimit | Event::Interrupted { .. } | Event::Resumed { .. })
        });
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

    /// What the step may do, with the lists of its tools and its MCP servers.
    pub fn permissions(&self) -> &'static Permissions {
        &self.machine.step().permissions
    }

    /// [`Permissions::check_path`], starting at [`folder`](Self::folder). The run's own file is refused.
    ///
    /// # Errors
    ///
    /// If the step may not use the path.
    pub fn check_path(&self, path: impl AsRef<Path>) -> Result<PathBuf, Denied> {
        self.machine.place().check_path(path.as_ref())
    }

    /// [`Permissions::check_tool`], and counts the call if it is allowed.
    ///
    /// # Errors
    ///
    /// If the step may not use the tool, or has used up its calls.
    pub fn use_tool(&self, name: &str) -> Result<(), Denied> {
        self.permissions().check_tool(name).and_then(|()| self.allowance.spend())?;
        if READERS.contains(&name) { Ok(()) } else { self.allowance.writing(name) }
    }

    /// [`Permissions::check_mcp`], and counts the call if it is allowed.
    ///
    /// # Errors
    ///
    /// If the step may not use the tool, or has used up its calls.
    pub fn use_mcp(&self, server: &str, tool: &str) -> Result<(), Denied> {
        self.permissions().check_mcp(server, tool).and_then(|()| self.allowance.spend())?;
        self.allowance.writing(tool)
    }

    /// [`Permissions::check_command`], and counts the call if it is allowed.
    ///
    /// # Errors
    ///
    /// If the step may not use the command, or has used up its calls.
    pub fn use_command(&self, line: &str) -> Result<(), Denied> {
        self.permissions().check_command(line).and_then(|()| self.allowance.spend())?;
        self.allowance.writing("bash")
    }

    /// What is left of `maxToolCalls`, if the step has one. It starts afresh each time the step runs.
    pub fn tool_calls_left(&self) -> Option<u32> {
        self.allowance.left()
    }
}

impl<D> fmt::Debug for Context<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut context = f.debug_struct("Context");
        context.field("step", &self.machine.state.step).field("visit", &self.visit());
        context.finish_non_exhaustive()
    }
}
