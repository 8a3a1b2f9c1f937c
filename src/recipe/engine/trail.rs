//! Writes a run's journal and recording, and keeps its secrets out of them and of its error.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use agentbind_core::credential::{self, hands_out_a_credential, is_credential};
use agentbind_core::pointer;
use serde_json::{Value, json};

use crate::Client;
use crate::journal::Journal;
use crate::journal::record::{self, CallId, Kind, Position};
use crate::journal::recording::Recording;
use crate::lock::lock;
use crate::recipe::{Cause, StepInfo};
use crate::secret::{Credential, Hidden, Mark, Secrets};
use crate::transport::reply::SET_COOKIE;
use crate::transport::{Error, Redactor, Reply};

/// How much of a server's words an error keeps.
const LONGEST_QUOTE: usize = 2000;

/// Files of up to this many records are cleared of each new secret at once.
const FEW_RECORDS: usize = 64;

/// A child process that has been told more secrets than this forgets those of earlier runs.
const MOST_SHARED: usize = 100_000;

pub(super) struct Trail<'a> {
    client: &'a Client,
    secrets: Secrets,
    /// Each `step.parameter` that an earlier run kept secret, and that stays so.
    pub marked: HashSet<String>,
    /// The transports' are gathered on first use: a run that succeeds and writes no file needs none.
    has_credentials: bool,
    /// How many of the secrets the files are known to be free of.
    cleared: usize,
    /// How many records the run has written, and how many it had when the files were last cleared.
    written: usize,
    written_when_cleared: usize,
    pub journal: Option<Journal>,
    /// One for each secret that an earlier run hid, and that this one did not have when it began.
    lost: Vec<Mark>,
    recording: Option<Recording<'a>>,
    /// The sets of the child processes, each with how many of the secrets it has been given.
    shared: Vec<(Arc<Mutex<Secrets>>, usize)>,
}

/// A call, as its records name it.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub step: &'a StepInfo,
    pub position: Position,
    pub arguments: &'a Value,
    /// Whether a loss of power must not lose its records, since it cannot be repeated.
    pub durable: bool,
    pub is_polled: bool,
}

/// How an attempt at a call ended.
#[derive(Clone, Copy)]
pub(super) enum Ending<'a> {
    Replied(&'a Reply),
    Tolerated(&'a Error),
    Failed(&'a Error),
    ToBeRetried(&'a Error),
}

impl<'a> Ending<'a> {
    fn outcome(self) -> Result<&'a Reply, &'a Error> {
        match self {
            Self::Replied(reply) => Ok(reply),
            Self::Tolerated(error) | Self::Failed(error) | Self::ToBeRetried(error) => Err(error),
        }
    }
}

impl<'a> Trail<'a> {
    /// `headers` are those of this run alone.
    pub fn new(client: &'a Client, headers: &[Credential]) -> Self {
        let mut secrets = Secrets::default();
        secrets
            .add_credentials(&Vec::from_iter(headers.iter().map(|it| client.marked(it.clone()))));
        Self {
            client,
            secrets,
            marked: HashSet::new(),
            has_credentials: false,
            cleared: 0,
            written: 0,
            written_when_cleared: 0,
            journal: None,
            lost: Vec::new(),
            recording: None,
            shared: Vec::new(),
        }
    }

    pub fn secrets(&mut self) -> &mut Secrets {
        if !std::mem::replace(&mut self.has_credentials, true) {
            self.secrets.add_credentials(&self.client.credentials());
        }
        &mut self.secrets
    }

    /// A transport may fetch a token for any call.
    pub fn credentials_may_have_changed(&mut self) {
        self.has_credentials = false;
    }

    pub fn is_secret(&self, step: &StepInfo, parameter: &str) -> bool {
        self.client.is_secret(step.tool, parameter)
            || !self.marked.is_empty() && self.marked.contains(&format!("{}.{parameter}", step.id))
    }

    /// Remembers the value if the parameter is secret, and otherwise what is secret in it.
    pub fn note_parameter(&mut self, step: &StepInfo, parameter: &str, value: &Value) {
        if self.is_secret(step, parameter) {
            self.note_secret(step.id, parameter, value);
        } else {
            self.note_named(step, (parameter, value));
        }
    }

    /// Remembers what is named like a credential in an argument, or with no name in all of them.
    pub fn note_named(&mut self, step: &StepInfo, named: (&str, &Value)) {
        let cursor = step.tool.paging.and_then(|it| it.parameter.last().copied());
        let is_marked =
            |name: &str| (Some(name) != cursor).then(|| self.client.has_secret_named(name));
        self.secrets.add_fields(step.id, named, &is_marked);
    }

    /// Remembers what is secret in the replies to a step's calls.
    pub fn note_reply(&mut self, step: &StepInfo, reply: &Reply) {
        if reply.has_parts() {
            return reply.parts().iter().for_each(|part| self.note_reply(step, part));
        }
        let next = step.tool.paging.and_then(|it| it.next?.rsplit(['.', '[']).next());
        let cursor = next.map(|it| it.trim_matches(['"', ']']));
        let is_marked = |name: &str| {
            let is_marked =
                step.tool.secret_fields.contains(&name) || self.client.has_secret_named(name);
            (is_marked || Some(name) != cursor).then_some(is_marked)
        };
        self.secrets.add_result(step.id, reply.value(), &is_marked);
        for (name, value) in reply.headers().filter(|(name, _)| *name != "link") {
            if self.client.has_secret_named(name) {
                self.note_secret(step.id, name, &value.into());
            }
            credential::in_urls(value)
                .for_each(|(_, it)| self.note_secret(step.id, name, &it.into()));
        }
        if let Some(body) = reply.failure() {
            self.secrets.add_from_text(&body.to_string());
        }
        self.share();
    }

    /// Whether anything is written while the run goes on. Otherwise replies need not be searched yet.
    pub fn is_watched(&self) -> bool {
        let is_told = !self.shared.is_empty() || !self.client.guards.is_empty();
        is_told || self.journal.is_some() || self.client.recorder.is_some()
    }

    /// Tells a child process's transport the secrets, now and as more become known.
    pub fn share_with(&mut self, child: Arc<Mutex<Secrets>>) {
        if self.shared.iter().any(|(known, _)| Arc::ptr_eq(known, &child)) {
            return;
        }
        let mut known = lock(&child);
        if known.len() > MOST_SHARED {
            *known = Secrets::default();
        }
        drop(known);
        self.shared.push((child, 0));
        self.secrets();
        self.share();
    }

    fn share(&mut self) {
        for (child, told) in self.shared.iter_mut().filter(|it| it.1 < self.secrets.len()) {
            lock(child).add_from(&self.secrets, std::mem::replace(told, self.secrets.len()));
        }
    }

    /// Remembers what is secret in the recipe's own input.
    pub fn note_input(&mut self, owner: &str, input: &Value) {
        self.secrets
            .add_fields(owner, ("", input), &|name| Some(self.client.has_secret_named(name)));
    }

    pub fn note_secret(&mut self, owner: &str, name: &str, value: &Value) {
        self.secrets.add_value(&format!("{owner}.{name}"), value);
    }

    /// Writes to this journal from now on.
    pub fn keep_journal(&mut self, journal: Journal) {
        let mut seen = HashSet::new();
        let lost =
            journal.marks().filter(|mark| self.secrets.lacks(mark) && seen.insert(&mark.digest));
        self.lost = lost.cloned().collect();
        self.journal = Some(journal);
    }

    /// Remembers each secret in a reply that an earlier run hid, so that this one hides it too.
    pub fn recognize(&mut self, reply: &Reply) {
        if !self.lost.is_empty() {
            self.secrets.recognize(reply.value(), self.lost.iter());
        }
    }

    /// Opens the client's recording, and gives it the calls of the steps that were restored.
    pub fn begin_recording<'s>(
        &mut self,
        restored: impl Iterator<Item = &'s StepInfo>,
    ) -> Result<(), Cause> {
        let Some(recorder) = &self.client.recorder else { return Ok(()) };
        self.secrets();
        self.recording = Some(recorder.begin(self.journal.as_ref(), &self.secrets)?);
        restored.into_iter().try_for_each(|step| self.restored(step))
    }

    pub fn restored(&self, step: &StepInfo) -> Result<(), Cause> {
        let calls = self.journal.iter().flat_map(|journal| journal.calls_of(step.id));
        calls.into_iter().try_for_each(|call| self.restored_call(call))
    }

    pub fn restored_call(&self, call: &CallId) -> Result<(), Cause> {
        let record = self.journal.as_ref().and_then(|it| it.result(call));
        self.recording.as_ref().zip(record).map_or(Ok(()), |(it, record)| it.restore(record))
    }

    /// Notes that a call is about to be sent.
    pub fn sent(&mut self, entry: Entry<'_>) -> Result<(), Cause> {
        self.note_named(entry.step, ("", entry.arguments));
        self.share();
        self.write(entry, None)
    }

    /// Notes how an attempt ended.
    pub fn ended(&mut self, entry: Entry<'_>, ending: Ending<'_>) -> Result<(), Cause> {
        self.write(entry, Some(ending))
    }

    /// Notes that a step of several calls has its result, and of which.
    pub fn whole(&mut self, step: &StepInfo, shape: impl FnOnce() -> Value) -> Result<(), Cause> {
        let Some(journal) = &mut self.journal else { return Ok(()) };
        let mut record = CallId::step(step.id).record(Kind::Whole);
        record["calls"] = shape();
        journal.append(Hidden::new(record), false)
    }

    /// Notes that the result of `source` is no longer the one that `step` used.
    pub fn outdated(&mut self, step: &StepInfo, source: &StepInfo) -> Result<(), Cause> {
        let mut record = CallId::step(step.id).record(Kind::Outdated);
        record["by"] = source.id.into();
        self.journal.as_mut().map_or(Ok(()), |journal| journal.append(Hidden::new(record), false))
    }

    /// Hides each secret parameter in the object at `pointer` by its name, whatever its type.
    pub fn hide_parameters(&self, record: &mut Hidden, pointer: &str, step: &StepInfo) {
        let names = record.value.pointer(pointer).and_then(Value::as_object).into_iter().flatten();
        let names = names.map(|(name, _)| name).filter(|it| self.is_secret(step, it));
        for name in names.cloned().collect::<Vec<_>>() {
            let at = pointer::join(pointer, &name);
            record.hide_parameter(&at, &format!("{}.{name}", step.id));
        }
    }

    pub fn hide_reply(&mut self, reply: &mut Reply) {
        reply.edit_calls(&mut |call| {
            let record = self.hidden(Hidden::new(json!({})), Some(Ok(&call)));
            record::reply(&record.value).expect("it was just written")
        });
    }

    /// Makes a cause fit for a log.
    pub fn hide_cause(&mut self, cause: &mut Cause) {
        match cause {
            Cause::Arguments { pointer, message } => self.hide_texts([pointer, message]),
            Cause::Result { pointer, message, remedy } => {
                self.hide_texts([pointer, message].into_iter().chain(remedy));
            }
            Cause::UnknownTool { listed, .. } => self.hide_texts(listed),
            Cause::NoValue { reason, .. } | Cause::Paging { reason } => self.hide_texts([reason]),
            Cause::Deadline { unknown, .. } => self.hide_texts(unknown),
            Cause::Call(error) => {
                let record = self.hidden(Hidden::new(json!({})), Some(Err(error)));
                let hidden = record::error(&record.value).expect("it was just written");
                (error.message, error.reply) = (hidden.message, hidden.reply);
                error.request = hidden.request;
            }
            _ => {}
        }
    }

    fn hide_texts<'t>(&mut self, texts: impl IntoIterator<Item = &'t mut String>) {
        for text in texts {
            *text = self.secrets().hide_text(text);
            cut(text);
        }
    }

    /// Hides the secrets that are new in all earlier records. One may have been sent in the clear.
    pub fn clear_files(&mut self) -> Result<(), Cause> {
        if self.secrets.len() > self.cleared && self.written > 0 {
            self.written_when_cleared = self.written;
            self.journal.iter_mut().try_for_each(|journal| journal.save(&self.secrets))?;
            self.recording.iter().try_for_each(|it| it.save(&self.secrets, self.cleared))?;
            self.cleared = self.secrets.len();
        }
        Ok(())
    }

    fn write(
        &mut self,
        Entry { step, position, arguments, durable, is_polled }: Entry<'_>,
        ending: Option<Ending<'_>>,
    ) -> Result<(), Cause> {
        let outcome = ending.map(Ending::outcome);
        let ends_call = ending.is_some_and(|it| !matches!(it, Ending::ToBeRetried(_)));
        if self.journal.is_none() && !(ends_call && self.recording.is_some()) {
            return Ok(());
        }
        let kind = outcome.map_or(Kind::Sent, |it| it.map_or(Kind::Failed, |_| Kind::Finished));
        let mut record = Hidden::new(CallId::at(step.id, position).record(kind));
        record.value["catalog"] = step.tool.catalog.into();
        record.value["tool"] = step.tool.name.into();
        record.value["arguments"] = arguments.clone();
        if is_polled && outcome.is_none() {
            record.value["polled"] = true.into();
        }
        if let Some(Ending::Tolerated(_)) = ending {
            record.value["tolerated"] = true.into();
        }
        self.hide_parameters(&mut record, "/arguments", step);
        let record = self.hidden(record, outcome);
        // A failure of one file does not keep the record from the other.
        self.written += 1;
        // A fan-out may bring a secret with each record, and clearing for each would take quadratic time.
        let is_due = self.written <= FEW_RECORDS || self.written >= 2 * self.written_when_cleared;
        let cleared = if is_due { self.clear_files() } else { Ok(()) };
        let recorded =
            self.recording.iter().filter(|_| ends_call).try_for_each(|it| it.add(&record));
        let journaled = self.journal.as_mut().map_or(Ok(()), |it| it.append(record, durable));
        journaled.and(recorded).and(cleared)
    }

    /// Adds the outcome to a record, and hides all secrets in it.
    fn hidden(&mut self, mut record: Hidden, outcome: Option<Result<&Reply, &Error>>) -> Hidden {
        outcome.into_iter().for_each(|outcome| record::add_outcome(&mut record.value, outcome));
        if let Some(Err(error)) = outcome {
            self.secrets.add_from_text(error.message());
        }
        record.hide(record::DATA, self.secrets());
        if let Some(reply) = outcome.and_then(|outcome| outcome.map_or_else(Error::reply, Some)) {
            record.hide(&["/headers", "/error/headers"], &self.issued(reply));
        }
        // It is cut last, so that no secret is cut in two.
        if let Some(Value::String(message)) = record.value.pointer_mut("/error/message") {
            cut(message);
        }
        record
    }

    /// The credentials that a server hands out in the headers of a reply.
    fn issued(&self, reply: &Reply) -> Secrets {
        let mut issued = self.secrets.sibling();
        for (name, value) in reply.headers() {
            let cookie = value.split(';').next().and_then(|pair| pair.split_once('='));
            match cookie.filter(|_| name == SET_COOKIE) {
                Some((key, value)) if is_credential(key, value) || names_a_session(key) => {
                    issued.add(name, value)
                }
                None if hands_out_a_credential(name) => issued.add(name, value),
                None if name != "link" => {
                    credential::in_urls(value).for_each(|it| issued.add(name, it.1))
                }
                _ => {}
            }
        }
        issued
    }
}

impl Redactor for Mutex<Trail<'_>> {
    fn hide(&self, credentials: &[Credential]) {
        let mut trail = lock(self);
        let marked: Vec<_> = credentials.iter().map(|it| trail.client.marked(it.clone())).collect();
        trail.secrets().add_credentials(&marked);
    }

    fn redact(&self, text: &str) -> String {
        let mut trail = lock(self);
        trail.secrets.add_from_text(text);
        trail.secrets().hide_text(text)
    }

    fn share_with(&self, child: Arc<Mutex<Secrets>>) {
        lock(self).share_with(child);
    }
}

/// For a run that is cancelled.
impl Drop for Trail<'_> {
    fn drop(&mut self) {
        let _ = self.clear_files();
        self.client.guards.iter().for_each(|guard| guard.learn(self.secrets()));
    }
}

/// Whatever such a cookie holds opens the session, even if it reads like words.
fn names_a_session(cookie: &str) -> bool {
    let name = cookie.trim().to_ascii_lowercase();
    name.contains("sess") || name.ends_with("sid")
}

fn cut(text: &mut String) {
    if let Some((end, _)) = text.char_indices().nth(LONGEST_QUOTE) {
        text.replace_range(end.., "…");
    }
}
