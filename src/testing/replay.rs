//! A transport that answers from a recording.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex};

use agentbind_core::suggest::closest;

use super::difference::{Comparison, Difference, each_path, is_pattern_of};
use agentbind_core::plan::ToolInfo;

use crate::journal::record::without_uploads;
use crate::journal::recording::{AGENT, RecordedCall, TURN, instructions, read_recording};
use crate::json::Json;
use crate::lock::lock;
use crate::transport::{Backend, Call, Error, ErrorKind, Reply, Server, Transport};

const ARGUMENTS: &str = "arguments";

/// Among how many recorded calls, and by how many of their differences, the nearest is chosen.
const MOST_COMPARED: usize = 100;

/// How many calls an error lists.
const MOST_LISTED: usize = 5;

/// Answers calls from a file that [`Client::record`](crate::Client::record) or
/// `agentbind run --record` wrote.
///
/// A call gets the first unused answer with the same tool and arguments, and for an agent with the
/// same prompt, schema and model. A secret, which is not in the file, matches any value. A call that
/// has no answer fails with its first difference from the nearest one. Clones share what is left.
#[derive(Clone, Debug)]
pub struct Replay {
    calls: Arc<[RecordedCall]>,
    ignored: Vec<String>,
    progress: Arc<Mutex<Progress>>,
}

#[derive(Debug)]
struct Progress {
    /// Calls come in about the order of the recording, so the search for one ends early.
    unused: BTreeSet<usize>,
    /// Why the first call that had no answer had none.
    mismatch: Option<String>,
}

impl Replay {
    /// Reads a recording.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is not a recording of a version that is known.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let mut calls = read_recording(path).map_err(|reason| {
            io::Error::other(format!("cannot replay `{}`: {reason}", path.display()))
        })?;
        for turn in calls.iter_mut().filter(|it| it.is_turn()) {
            // A resumed workflow had a stand-in where a replay has the secret, or another name for it.
            turn.record.mark_stand_ins("/arguments");
            // Earlier releases did not record the step.
            turn.place.take_if(|it| it == TURN);
        }
        let progress = Progress { unused: (0..calls.len()).collect(), mismatch: None };
        Ok(Self { calls: calls.into(), ignored: Vec::new(), progress: Arc::new(progress.into()) })
    }

    /// Lets any value match at `STEP.PARAMETER`, such as a date that differs in each run.
    ///
    /// STEP is the id of a step or the name of a tool. PARAMETER may lead inside an argument, as in
    /// `filter.since` or `rows[*].id`. An agent also has `prompt`, `schema` and `model`, and a step of
    /// a Pi workflow has `prompt`.
    ///
    /// # Errors
    ///
    /// No recorded call has such a value.
    pub fn ignore(mut self, argument: impl Into<String>) -> io::Result<Self> {
        let mut argument = argument.into();
        let has_turns = |step: &&str| {
            self.calls
                .iter()
                .any(|it| it.is_turn() && (*step == TURN || it.step.as_deref() == Some(step)))
        };
        if let Some(step) = argument.strip_suffix(".prompt").filter(has_turns) {
            argument = format!("{step}.messages[0].text");
        }
        let (mut known, mut seen) = (Vec::new(), HashSet::new());
        for call in self.calls.iter() {
            let mut is_found = false;
            let mut note = |name: &str| {
                is_found |= is_pattern_of(&argument, name);
                known.extend(seen.insert(name.to_owned()).then(|| name.to_owned()));
            };
            for owner in call.step.iter().chain([&call.tool]) {
                let values = [ARGUMENTS, AGENT].into_iter().filter_map(|it| call.record.get(it));
                values.for_each(|it| each_path(it, owner, &mut note));
            }
            if is_found {
                self.ignored.push(argument);
                return Ok(self);
            }
        }
        let help = match (closest(&argument, &known), known.first()) {
            (Some(meant), _) => format!("; did you mean `{}`?", meant.escape_debug()),
            (_, Some(first)) => format!("; write one as in `{}`", first.escape_debug()),
            _ => String::new(),
        };
        let message = format!("no recorded call has `{}`{help}", argument.escape_debug());
        Err(io::Error::new(io::ErrorKind::InvalidInput, message))
    }

    /// How many recorded calls have not been made. Zero shows that the code made them all.
    pub fn remaining(&self) -> usize {
        lock(&self.progress).unused.len()
    }

    /// Confirms that the code made the recorded calls, and no other.
    ///
    /// # Errors
    ///
    /// A call had no answer, even if the run tolerated that, or a recorded call was not made.
    pub fn verify(&self) -> io::Result<()> {
        let Progress { unused, mismatch } = &*lock(&self.progress);
        let mut names: Vec<_> = (unused.iter().map(|&it| &self.calls[it]).take(MOST_LISTED))
            .map(|it| format!("`{}`", it.place.as_ref().unwrap_or(&it.tool).escape_debug()))
            .collect();
        names.extend((unused.len() > MOST_LISTED).then(|| "…".to_owned()));
        Err(io::Error::other(match (mismatch, unused.len()) {
            (Some(mismatch), _) => mismatch.clone(),
            (None, 0) => return Ok(()),
            (None, 1) => format!("a recorded call was not made: {}", names.join(", ")),
            (None, count) => format!("{count} recorded calls were not made: {}", names.join(", ")),
        }))
    }

    /// The recorded call that answers, or the failure that was already given for it.
    fn answer(&self, request: &Request<'_>) -> Result<Reply, Error> {
        let progress = &mut *lock(&self.progress);
        let unused = || progress.unused.iter().copied();
        let is_same = |&it: &usize| request.is_answered_by(&self.calls[it], &[]);
        // What is ignored may be all that tells one element's call from another's.
        let is_alike = |&it: &usize| {
            let call = &self.calls[it];
            !request.is_elsewhere(call) && request.is_answered_by(call, &request.ignored)
        };
        let alike = (!request.ignored.is_empty()).then(|| unused().find(is_alike)).flatten();
        let found = alike.or_else(|| unused().find(is_same));
        if let Some(index) = found.filter(|_| request.call.corrections.is_empty()) {
            progress.unused.remove(&index);
            return self.calls[index].outcome.clone();
        }
        // A failure is recorded once, after its retries, so it answers those too.
        let mut used = (0..self.calls.len()).filter(|it| !progress.unused.contains(it));
        let last = used.rfind(|it| is_same(it) || is_alike(it));
        if let Some(Err(failure)) = last.map(|it| &self.calls[it].outcome) {
            return Err(failure.clone());
        }
        let message = request.mismatch(unused().map(|it| &self.calls[it]), last.is_some());
        progress.mismatch.get_or_insert_with(|| message.clone());
        Err(Error::new(ErrorKind::NotSent, message))
    }
}

/// For the command, whose replay may go on in another process.
#[doc(hidden)]
impl Replay {
    pub fn used(&self) -> Vec<usize> {
        let unused = &lock(&self.progress).unused;
        (0..self.calls.len()).filter(|it| !unused.contains(it)).collect()
    }

    pub fn skip(&self, used: &[usize]) {
        let unused = &mut lock(&self.progress).unused;
        for index in used {
            unused.remove(index);
        }
    }

    pub fn has_mismatch(&self) -> bool {
        lock(&self.progress).mismatch.is_some()
    }

    /// Whether it has an agent's reply without the prompt, as an earlier release recorded it.
    pub fn lacks_prompts(&self) -> bool {
        let is_agent = |it: &&RecordedCall| {
            it.catalog.is_none() && it.tool.starts_with(agentbind_core::recipe::AGENT_PREFIX)
        };
        self.calls.iter().filter(is_agent).any(|it| it.record.get(AGENT).is_none())
    }
}

impl Backend for Replay {
    fn has_recorded(&self, tool: &ToolInfo) -> Option<bool> {
        let is_its = |it: &RecordedCall| it.catalog == tool.catalog && it.tool == tool.name;
        Some(lock(&self.progress).unused.iter().any(|&it| is_its(&self.calls[it])))
    }
}

impl Transport for Replay {
    fn server(&self) -> Server {
        let mut server = Server::offline();
        server.backend = Arc::new(self.clone());
        server
    }

    async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
        for file in call.arguments.files() {
            file.hash().await.map_err(|error| call.transfer.meter.fail(&error))?;
        }
        self.answer(&Request::new(call, &self.ignored))
    }
}

/// A call in the terms of a recording.
struct Request<'a> {
    call: Call<'a>,
    place: String,
    /// Its arguments with digests for their files, if that is another form.
    digested: Option<Json>,
    instructions: Option<Json>,
    /// The paths in it that are passed over.
    ignored: Vec<&'a str>,
}

impl<'a> Request<'a> {
    fn new(call: Call<'a>, ignored: &'a [String]) -> Self {
        let digested = without_uploads(call.arguments);
        let paths = |it: &'a String| [call.step, &call.tool.name].map(|name| it.strip_prefix(name));
        Self {
            call,
            place: (call.place)(),
            digested: Some(digested).filter(|it| it.as_str() != call.arguments.as_str()),
            instructions: instructions(call.tool),
            ignored: ignored
                .iter()
                .flat_map(paths)
                .flatten()
                .filter(|it| it.starts_with('.'))
                .collect(),
        }
    }

    fn has_tool_of(&self, recorded: &RecordedCall) -> bool {
        let catalogs = recorded.catalog.as_deref().zip(self.call.tool.catalog.as_deref());
        recorded.tool == self.call.tool.name && catalogs.is_none_or(|(one, other)| one == other)
    }

    fn is_elsewhere(&self, recorded: &RecordedCall) -> bool {
        recorded.place.as_ref().is_some_and(|it| *it != self.place)
    }

    fn is_answered_by(&self, recorded: &RecordedCall, ignored: &[&str]) -> bool {
        self.has_tool_of(recorded) && self.differences(recorded, ignored, 1).is_empty()
    }

    /// The first differences from a recorded call, up to `limit` of them.
    fn differences(
        &self,
        recorded: &RecordedCall,
        ignored: &[&str],
        limit: usize,
    ) -> Vec<Difference> {
        let comparison = Comparison { record: &recorded.record, ignored };
        let instructions =
            self.instructions.iter().filter(|_| recorded.record.get(AGENT).is_some());
        let of_form = |arguments: &Json| {
            let mut all = Vec::new();
            let mut note = |it| {
                all.push(it);
                if all.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            let mut fields =
                instructions.clone().map(|it| (AGENT, it)).chain([(ARGUMENTS, arguments)]);
            let _ = fields.try_for_each(|(key, it)| comparison.of_field(key, it, &mut note));
            all
        };
        let forms = self.digested.iter().chain([self.call.arguments]);
        forms.map(of_form).min_by_key(Vec::len).unwrap_or_default()
    }

    /// Why none of the `unused` calls answers. It `is_repeat` if one that is used would have.
    fn mismatch<'r>(
        &self,
        unused: impl Iterator<Item = &'r RecordedCall>,
        is_repeat: bool,
    ) -> String {
        let Call { tool, step, .. } = self.call;
        if let Some((_, mistakes)) = self.call.corrections().last() {
            return self.call.redact(&format!("the recorded reply is no answer: {mistakes}"));
        }
        let mut candidates: Vec<_> = unused.filter(|it| self.has_tool_of(it)).collect();
        if candidates.iter().any(|it| !self.is_elsewhere(it)) {
            candidates.retain(|it| !self.is_elsewhere(it));
        } else if is_repeat {
            candidates.clear();
        }
        let compared = candidates.into_iter().take(MOST_COMPARED);
        let nearest = compared.map(|it| (it, self.differences(it, &self.ignored, MOST_COMPARED)));
        match nearest.min_by_key(|(_, all)| all.len()) {
            Some((recorded, all)) if !all.is_empty() => {
                all[0].describe(step, &recorded.record, &|text| self.call.redact(text))
            }
            Some(_) => {
                format!("the recording has no more calls of `{}` in `{}`", tool.name, self.place)
            }
            None => format!("the recording has no more calls of `{}`", tool.name),
        }
    }
}
