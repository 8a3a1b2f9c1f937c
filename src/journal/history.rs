//! What a run did, as typed data: from its state file, or from the error of a run that had none.

use std::fmt;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use agentbind_core::words;

pub use super::record::Effect;
use super::record::Kind;
use super::state_file::Journal;
use crate::exact::Map;
use crate::json::Json;
use crate::machine::Outcome;
use crate::secret::{Hidden, Secrets};

/// What a run did: its calls, what it skipped, and its output.
///
/// [`History::open`] reads that of a state file, as `agentbind inspect` does, and
/// [`Error::history`](crate::Error::history) gives that of a run that failed. `Debug` shows no result.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct History {
    /// The id of the recipe, or the name of the tool.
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
    /// The output, if it has finished.
    pub output: Option<Json>,
}

/// One call in a [`History`], with all its attempts.
#[derive(Clone)]
#[non_exhaustive]
pub struct PastCall {
    /// The id of its step.
    pub step: String,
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
    pub is_repeated: bool,
    /// Its result, if it has one.
    pub result: Option<Json>,
    /// Why it has none, if it failed. That may have been tolerated.
    pub error: Option<String>,
}

words! {
    /// How a run ended.
    #[derive(Default)]
    RunStatus {
        /// It has its output.
        Finished = "finished",
        /// It stopped with an error.
        Failed = "failed",
        /// It was told to stop or was killed, or it is still under way.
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
        let journal = Journal::peek(path.as_ref(), &|_| false);
        let journal = journal.and_then(|journal| match journal.recipe() {
            Some(_) => Ok(journal),
            None => Err(journal.refusal("it is missing or empty".to_owned())),
        });
        Ok(Self::of(&journal.map_err(|cause| io::Error::other(cause.to_string()))?))
    }

    pub(crate) fn of(journal: &Journal) -> Self {
        let servers = journal.servers().unwrap_or_default();
        let calls = journal.calls.iter().map(|call| {
            let request = journal.record(call.request);
            let last = call.failures.last().copied().or(call.result).map(|it| journal.record(it));
            let last = last.as_ref();
            let route = servers[&call.step]["route"].as_str().unwrap_or_default();
            let is_read = call.read_only || request.time().is_none() && route.starts_with("GET ");
            PastCall {
                step: call.step.clone(),
                element: call.position.element,
                page: call.position.page,
                tool: request.text("tool").unwrap_or_default(),
                arguments: request.get("arguments").cloned().unwrap_or_default(),
                started: journal.record(call.sent).time(),
                is_repeated: call.is_repeated && !is_read,
                duration: last.and_then(|it| it.read("duration_ms")).map(Duration::from_millis),
                effect: if is_read { Effect::None } else { call.effect() },
                result: call.result.and_then(|it| journal.record(it).get("result").cloned()),
                error: match last.filter(|it| it.get("error").is_some()).and_then(Hidden::outcome) {
                    Some(Outcome::Error(error)) => Some(error.to_string()),
                    _ => None,
                },
            }
        });
        let notes = journal.records().filter(|it| it.kind() == Some(Kind::Skipped));
        let mut skipped: Map<_> =
            notes.filter_map(|it| Some((it.text("step")?, it.text("reason")?))).collect();
        skipped.retain(|_, reason| !reason.is_empty());
        let end = journal.end();
        let end = end.as_ref();
        Self {
            recipe: journal.recipe().unwrap_or_default(),
            status: end.and_then(|it| it.text("status")?.parse().ok()).unwrap_or_default(),
            ended: end.and_then(Hidden::time),
            error: end.and_then(|it| it.text("message")),
            calls: calls.collect(),
            skipped,
            output: journal.output(&Secrets::default()).map(Json::object),
        }
    }
}

impl Journal {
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
