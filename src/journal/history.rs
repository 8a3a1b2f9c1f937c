//! What a run did, as typed data: from its state file, or from the error of a run that had none.

use std::fmt;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use agentbind_core::words;

use super::record::Kind;
pub use super::record::{Effect, UndoStatus};
use super::state_file::Journal;
use crate::approval::Approval;
use crate::cause::Cause;
use crate::exact::Map;
use crate::json::Json;
use crate::left_out::ToleratedFailure;
use crate::machine::{Outcome, Position};
use crate::secret::{Hidden, Secrets};

/// What a run did: its calls, what it skipped, and its output.
///
/// [`History::open`] reads that of a state file, as `agentbind inspect` does, and
/// [`Error::history`](crate::Error::history) gives that of a run that failed. `Debug` shows no result.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct History {
    /// The id of the recipe, the name of the tool, or `workflow:` and the id of a Pi workflow.
    pub recipe: String,
    /// How it ended.
    pub status: RunStatus,
    /// When it ended, if that is known.
    pub ended: Option<SystemTime>,
    /// Why it stopped, if it did.
    pub error: Option<String>,
    /// Its calls, in the order in which they were first sent. Those of earlier attempts at the run count.
    pub calls: Vec<PastCall>,
    /// For each step that was skipped or left something out, what and why.
    pub skipped: Map<String>,
    /// The failures that it had tolerated when it last ended.
    pub tolerated: Vec<ToleratedFailure>,
    /// Each approval that it has asked for, in order.
    pub approvals: Vec<Approval>,
    /// Whether any of its writes has been [taken back](crate::Run::undo). It then counts as failed.
    pub is_undone: bool,
    /// The output, if it has finished.
    pub output: Option<Json>,
}

/// One call in a [`History`], with all its attempts.
#[derive(Clone)]
#[non_exhaustive]
pub struct PastCall {
    /// The id of its step, as [`Error::step`](crate::Error::step) writes it.
    pub step: String,
    pub(crate) position: Position,
    /// The index of its element, in a fan-out.
    pub element: Option<usize>,
    /// The number of its page, from 1.
    pub page: Option<usize>,
    /// The name of its tool.
    pub tool: String,
    /// Its arguments. A state file has stand-ins for secrets, and the digest of an upload.
    pub arguments: Json,
    /// When its last attempt was sent. A file of version 1 or 2 does not say.
    pub started: Option<SystemTime>,
    /// How long its last attempt took, if that ended.
    pub duration: Option<Duration>,
    /// What it did to its server. A read does nothing.
    pub effect: Effect,
    /// Whether it is a write that was sent again after an attempt which may have taken effect too.
    /// One whose idempotency key ruled that out is not.
    pub is_repeated: bool,
    /// The idempotency key that was made for its last attempt. One that was given is not here.
    pub idempotency_key: Option<String>,
    /// Its result, if it has one.
    pub result: Option<Json>,
    /// Why it has none, if it failed. That may have been tolerated.
    pub error: Option<String>,
    /// Whether it is itself the undo of another call.
    pub is_undo: bool,
    /// For a write that took effect, what has become of it if the run was to be undone.
    pub undo: Option<UndoStatus>,
}

impl PastCall {
    /// The id of its step with its element, and that of each step around it, as in `repos[2]/create`.
    pub fn place(&self) -> String {
        self.position.name(&self.step)
    }
}

words! {
    /// How a run ended.
    #[derive(Default)]
    RunStatus {
        /// It has its output.
        Finished = "finished",
        /// It stopped with an error.
        Failed = "failed",
        /// It waits for a person's approval.
        Waiting = "waiting",
        /// It was told to stop or was killed, is still under way, or has not gone on since it was approved.
        #[default]
        Interrupted = "interrupted",
    }
}

impl History {
    /// Reads a state file, also while a run is using it.
    ///
    /// A file of version 1 or 2 does not say which steps only read, so a call counts as a write
    /// unless its route is a `GET`. Nor does it say how the run ended.
    ///
    /// # Errors
    ///
    /// If the file is missing, cannot be read, or is not a state file of a version that is known.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let journal = Journal::existing(path.as_ref());
        Ok(Self::of(&journal.map_err(|cause| io::Error::other(cause.to_string()))?))
    }

    /// The approval at which the run waits, if it does.
    pub fn waiting(&self) -> Option<&Approval> {
        self.approvals.last().filter(|_| self.status == RunStatus::Waiting)
    }

    pub(crate) fn of(journal: &Journal) -> Self {
        let (servers, undos) = (journal.servers().unwrap_or_default(), journal.undo_statuses());
        let calls = journal.calls.iter().enumerate().map(|(number, call)| {
            let request = journal.record(call.request);
            let last = call.failures.last().copied().or(call.result).map(|it| journal.record(it));
            let last = last.as_ref();
            let route = servers[&call.step]["route"].as_str().unwrap_or_default();
            let is_read = call.read_only || request.time().is_none() && route.starts_with("GET ");
            PastCall {
                step: call.step.clone(),
                position: call.position,
                element: call.position.element,
                is_undo: !call.undoes.is_empty(),
                undo: undos.get(&number).copied().filter(|_| !is_read),
                page: call.position.page,
                tool: request.text("tool").unwrap_or_default(),
                arguments: request.get("arguments").cloned().unwrap_or_default(),
                started: journal.record(call.sent).time(),
                is_repeated: call.is_repeated && !is_read,
                idempotency_key: call.key.as_ref().and_then(|it| it.made()),
                duration: last.and_then(|it| it.read("duration_ms")).map(Duration::from_millis),
                effect: if is_read { Effect::None } else { call.effect() },
                result: call.result.and_then(|it| journal.record(it).get("result").cloned()),
                error: match last.filter(|it| it.get("error").is_some()).and_then(Hidden::outcome) {
                    Some(Outcome::Error(error)) if journal.states.is_empty() => {
                        Some(error.to_string())
                    }
                    // A workflow's has the whole of what its model was told.
                    Some(Outcome::Error(error)) => Some(error.message().to_owned()),
                    _ => None,
                },
            }
        });
        let end = journal.end();
        let end = end.as_ref();
        let approvals: Vec<_> =
            (0..journal.approvals.len()).map(|it| journal.approval(it)).collect();
        let decision = approvals.last().and_then(|it| it.decision.clone());
        let is_latest =
            || journal.records().next_back().and_then(|it| it.kind()) == Some(Kind::Decided);
        let (status, error) = match (end, decision) {
            _ if journal.is_undone() => {
                let how = if journal.is_wholly_undone() { "was" } else { "is partly" };
                (RunStatus::Failed, Some(format!("it {how} undone")))
            }
            _ if journal.is_waiting => (RunStatus::Waiting, None),
            (Some(end), _) => (
                end.text("status").and_then(|it| it.parse().ok()).unwrap_or_default(),
                end.text("message"),
            ),
            (_, Some(it)) if !it.is_approved && is_latest() && journal.states.is_empty() => {
                (RunStatus::Failed, Some(Cause::Rejected(it).to_string()))
            }
            _ => (RunStatus::Interrupted, None),
        };
        Self {
            recipe: journal.recipe().unwrap_or_default(),
            status,
            ended: end.and_then(Hidden::time),
            error,
            tolerated: end.map(Hidden::tolerated).unwrap_or_default(),
            approvals,
            is_undone: journal.is_undone(),
            calls: calls.collect(),
            skipped: journal.left_out(),
            output: journal.output(&Secrets::default()).map(Json::object),
        }
    }
}

impl Hidden {
    /// Adds them to the record of a run's end. Their causes stand apart, since only those can hold a secret.
    pub(crate) fn with_tolerated(self, all: &[ToleratedFailure]) -> Self {
        let places: Vec<_> = all.iter().map(|it| (&it.step, it.element, &it.place)).collect();
        let causes: Vec<_> = all.iter().map(|it| &it.cause).collect();
        if all.is_empty() { self } else { self.with("tolerated", places).with("causes", causes) }
    }

    fn tolerated(&self) -> Vec<ToleratedFailure> {
        let places: Vec<_> = self.read("tolerated").unwrap_or_default();
        let causes: Vec<_> = self.read("causes").unwrap_or_default();
        let failure =
            |((step, element, place), cause)| ToleratedFailure { step, element, place, cause };
        places.into_iter().zip(causes).map(failure).collect()
    }
}

impl Journal {
    /// For each step that was skipped or left something out, what and why.
    pub(crate) fn left_out(&self) -> Map<String> {
        let notes = self.records().filter(|it| it.kind() == Some(Kind::Skipped));
        let mut skipped: Map<_> =
            notes.filter_map(|it| Some((it.text("step")?, it.text("reason")?))).collect();
        skipped.retain(|_, reason| !reason.is_empty());
        skipped
    }

    /// The fields of a finished run's output, with those of its secrets that are known.
    ///
    /// A field that is the results of calls names them, so that the file holds each result once.
    pub(crate) fn output(&self, secrets: &Secrets) -> Option<Map<Json>> {
        let end = self.end()?.reveal(secrets);
        let mut fields = end.get("output")?.fields()?;
        let result = |number: &Json| {
            let call = self.calls.get(number.as_str().parse::<usize>().ok()?)?;
            self.record(call.result?).reveal(secrets).get("result").cloned()
        };
        let result = |number: &Json| result(number).unwrap_or_default();
        for (name, calls) in end.get("output_of").and_then(Json::fields).unwrap_or_default() {
            let each = calls.elements().map(|all| Json::array(all.iter().map(result)));
            fields.insert(name, each.unwrap_or_else(|| result(&calls)));
        }
        Some(fields)
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History")
            .field("recipe", &self.recipe)
            .field("status", &self.status)
            .field("calls", &self.calls)
            .field("skipped", &self.skipped)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for PastCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PastCall")
            .field("step", &self.step)
            .field("element", &self.element)
            .field("page", &self.page)
            .field("effect", &self.effect)
            .finish_non_exhaustive()
    }
}
