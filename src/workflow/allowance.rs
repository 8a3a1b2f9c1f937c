//! The permissions and the budget of one visit of a step, and what its calls have done.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use agentbind_core::plan::ToolInfo;
use agentbind_core::recipe::Protocol;
use serde_json::Value;

use super::machine::{Located, Machine};
use super::store::{RunFile, SharedFile};
use super::writes::Writes;
use super::{Outcome, Report, StepInfo};
use crate::Client;
use crate::cause::Cause;
use crate::client::Guard;
use crate::denied::{Denied, DeniedKind};
use crate::journal::record::Kind;
use crate::journal::workflow::note;
use crate::lock::lock;
use crate::secret::{Hidden, Secrets, find_stand_in};
use crate::transport::record::add_outcome;
use crate::transport::{Error, ErrorKind};

pub(super) struct StepLimits {
    pub step: &'static StepInfo,
    used: AtomicU32,
    /// The writes of which the journal has no more than a note, so that they cannot be replayed.
    writes: Mutex<Writes>,
    /// The number of the note of each of their tools.
    notes: Mutex<HashMap<String, usize>>,
    /// A client that outlives its run must not keep the file locked.
    file: Weak<Mutex<RunFile>>,
    /// Why the run's file could not be locked, in which case another run may do this step.
    pub rival: Option<Cause>,
    /// The number of the next call in the file that a model's conversation takes or makes.
    pub cursor: AtomicUsize,
    /// Whether a conversation is under way, and whether one has been given up.
    pub is_talking: AtomicBool,
    pub is_given_up: AtomicBool,
    /// A workspace that a report names, and where a recording says that it is.
    located: Mutex<Option<(PathBuf, Located)>>,
    pub secrets: Arc<Mutex<Secrets>>,
    stand_ins: BTreeSet<String>,
}

impl StepLimits {
    pub fn of(machine: &Machine, file: &Result<Option<SharedFile>, Cause>) -> Self {
        Self {
            step: machine.step(),
            used: AtomicU32::new(0),
            writes: Mutex::default(),
            notes: Mutex::default(),
            file: file.iter().flatten().next().map(Arc::downgrade).unwrap_or_default(),
            rival: file.as_ref().err().cloned(),
            cursor: lock(&machine.store).settled.into(),
            is_talking: false.into(),
            is_given_up: false.into(),
            located: Mutex::default(),
            secrets: Arc::clone(&machine.secrets),
            stand_ins: machine.state.stand_ins.clone(),
        }
    }

    pub fn file(&self) -> Option<SharedFile> {
        self.file.upgrade()
    }

    /// The tools whose writes have taken effect, or may have, and cannot be replayed.
    pub fn writes(&self) -> Vec<String> {
        lock(&self.writes).tools()
    }

    pub fn locate(&self, workspace: PathBuf, located: Located) {
        *lock(&self.located) = Some((workspace, located));
    }

    pub fn located(&self, report: &Report<Outcome>) -> Option<Located> {
        let (workspace, located) = lock(&self.located).clone()?;
        (report.workspace == Some(workspace)).then_some(located)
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
        self.rival.iter().try_for_each(|cause| Err(not_noted(cause)))?;
        let is_first = lock(&self.writes).add(tool);
        let Some(file) = self.file().filter(|_| is_first) else { return Ok(()) };
        let noted = {
            let file = &mut *lock(&file);
            let number = file.journal.calls.len();
            lock(&self.notes).insert(tool.to_owned(), number);
            file.append(note(number, self.step.id, tool), true)
        };
        noted.map_err(|cause| {
            self.wrote_nothing(tool);
            not_noted(&cause)
        })
    }

    fn wrote_nothing(&self, tool: &str) {
        let was_last = lock(&self.writes).remove(tool);
        let number = lock(&self.notes).get(tool).copied().filter(|_| was_last);
        if let Some((file, number)) = self.file().zip(number) {
            let error = Error::new(ErrorKind::NotSent, "it had no effect");
            // A note that stays can only pause the run.
            let _ = lock(&file).append(failure(number, &error), false);
        }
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

/// The record of a call that has failed.
pub(super) fn failure(number: usize, error: &Error) -> Hidden {
    let mut record = Kind::Failed.record().with("call", number);
    add_outcome(&mut record.fields, Err(error));
    record
}

pub(super) fn not_noted(cause: &Cause) -> Denied {
    let reason = format!("the write cannot be noted in the saved run: {cause}");
    Denied::new(DeniedKind::NotNoted, reason)
}
