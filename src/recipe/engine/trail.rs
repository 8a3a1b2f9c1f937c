//! Writes a run's journal and recording, and keeps its secrets out of them and of its error.

use std::collections::HashSet;

use agentbind_core::credential::{is_credential, names_credential};
use agentbind_core::pointer;
use serde_json::{Value, json};

use crate::Client;
use crate::journal::Journal;
use crate::journal::record::{self, CallId, Kind};
use crate::journal::recording::Recording;
use crate::recipe::{Cause, StepInfo};
use crate::secret::{Credential, Hidden, Secrets};
use crate::transport::reply::SET_COOKIE;
use crate::transport::{Error, Reply};

/// How much of a server's words an error keeps.
const LONGEST_QUOTE: usize = 2000;

pub(super) struct Trail<'a> {
    client: &'a Client,
    secrets: Secrets,
    /// Each `step.parameter` that an earlier run kept secret, and that stays so.
    pub marked: HashSet<String>,
    /// The transports' are gathered on first use: a run that succeeds and writes no file needs none.
    has_credentials: bool,
    /// How many of the secrets the files are known to be free of.
    cleared: usize,
    pub journal: Option<Journal>,
    recording: Option<Recording<'a>>,
}

/// A call, as its records name it.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub step: &'a StepInfo,
    pub arguments: &'a Value,
    /// Whether a loss of power must not lose its records, since it cannot be repeated.
    pub durable: bool,
    pub is_polled: bool,
}

impl<'a> Trail<'a> {
    /// `headers` are those of this run alone.
    pub fn new(client: &'a Client, headers: &[Credential]) -> Self {
        let mut secrets = Secrets::default();
        secrets.add_credentials(headers);
        Self {
            client,
            secrets,
            marked: HashSet::new(),
            has_credentials: false,
            cleared: 0,
            journal: None,
            recording: None,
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

    /// Remembers the value, if the parameter is secret.
    pub fn note_parameter(&mut self, step: &StepInfo, parameter: &str, value: &Value) {
        if self.is_secret(step, parameter) {
            self.secrets.add_value(&format!("{}.{parameter}", step.id), value);
        }
    }

    /// Remembers each secret in a reply that an earlier run hid, so that this one hides it too.
    pub fn recognize(&mut self, reply: &Reply) {
        if let Some(journal) = &self.journal {
            self.secrets.recognize(reply.value(), journal.marks());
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
        let record = self.journal.as_ref().and_then(|it| it.result(&CallId::step(step.id)));
        self.recording.as_ref().zip(record).map_or(Ok(()), |(it, record)| it.restore(record))
    }

    /// Notes that a call is about to be sent.
    pub fn sent(&mut self, entry: Entry<'_>) -> Result<(), Cause> {
        self.write(entry, None, false)
    }

    /// Notes how an attempt ended. `ends_step` says that no other will follow.
    pub fn ended(
        &mut self,
        entry: Entry<'_>,
        outcome: Result<&Reply, &Error>,
        ends_step: bool,
    ) -> Result<(), Cause> {
        self.write(entry, Some(outcome), ends_step)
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

    pub fn hide_reply(&mut self, reply: &Reply) -> Reply {
        let record = self.hidden(Hidden::new(json!({})), Some(Ok(reply)));
        record::reply(&record.value).expect("it was just written")
    }

    /// Makes a cause fit for a log.
    pub fn hide_cause(&mut self, cause: &mut Cause) {
        match cause {
            Cause::Arguments { pointer, message } => self.hide_texts([pointer, message]),
            Cause::Result { pointer, message, remedy } => {
                self.hide_texts([pointer, message].into_iter().chain(remedy));
            }
            Cause::Call(error) => {
                let record = self.hidden(Hidden::new(json!({})), Some(Err(error)));
                let hidden = record::error(&record.value).expect("it was just written");
                (error.message, error.reply) = (hidden.message, hidden.reply);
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
    fn clear_files(&mut self) -> Result<(), Cause> {
        if self.secrets.len() > self.cleared {
            self.journal.iter_mut().try_for_each(|journal| journal.save(&self.secrets))?;
            self.recording.iter().try_for_each(|it| it.save(&self.secrets, self.cleared))?;
            self.cleared = self.secrets.len();
        }
        Ok(())
    }

    fn write(
        &mut self,
        Entry { step, arguments, durable, is_polled }: Entry<'_>,
        outcome: Option<Result<&Reply, &Error>>,
        ends_step: bool,
    ) -> Result<(), Cause> {
        if self.journal.is_none() && !(ends_step && self.recording.is_some()) {
            return Ok(());
        }
        let kind = outcome.map_or(Kind::Sent, |it| it.map_or(Kind::Failed, |_| Kind::Finished));
        let mut record = Hidden::new(CallId::step(step.id).record(kind));
        record.value["catalog"] = step.tool.catalog.into();
        record.value["tool"] = step.tool.name.into();
        record.value["arguments"] = arguments.clone();
        if is_polled && outcome.is_none() {
            record.value["polled"] = true.into();
        }
        self.hide_parameters(&mut record, "/arguments", step);
        let record = self.hidden(record, outcome);
        // A failure of one file does not keep the record from the other.
        let cleared = self.clear_files();
        let recorded =
            self.recording.iter().filter(|_| ends_step).try_for_each(|it| it.add(&record));
        let journaled = self.journal.as_mut().map_or(Ok(()), |it| it.append(record, durable));
        journaled.and(recorded).and(cleared)
    }

    /// Adds the outcome to a record, and hides all secrets in it.
    fn hidden(&mut self, mut record: Hidden, outcome: Option<Result<&Reply, &Error>>) -> Hidden {
        outcome.into_iter().for_each(|outcome| record::add_outcome(&mut record.value, outcome));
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
                Some((key, value)) if is_credential(key, value) => issued.add(name, value),
                None if names_credential(name) || name == "mcp-session-id" => {
                    issued.add(name, value)
                }
                _ => {}
            }
        }
        issued
    }
}

fn cut(text: &mut String) {
    if let Some((end, _)) = text.char_indices().nth(LONGEST_QUOTE) {
        text.replace_range(end.., "…");
    }
}
