//! Writes a run's journal and recording, and keeps its secrets out of them and of its error.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use agentbind_core::credential::{self, hands_out_a_credential, is_credential};
use agentbind_core::plan::{Action, Paging, Step};
use agentbind_core::pointer;
use serde_json::{Value, json};

use super::idempotency::Key;
use super::job::Job;
use crate::Client;
use crate::approval::{Approval, Decision};
use crate::cause::Cause;
use crate::digest::sha256;
use crate::error::Error as RunError;
use crate::exact::Map;
use crate::journal::Journal;
use crate::journal::history::{Effect, History, PastCall, RunStatus};
use crate::journal::record::{DATA, Kind, milliseconds, without_uploads};
use crate::journal::recording::{AGENT, Recording, instructions};
use crate::json::Json;
use crate::left_out::ToleratedFailure;
use crate::lock::lock;
use crate::machine::{
    Call, InnerInput, Machine, Outcome, Outputs, Position, Proposal, Sending, Stop,
};
use crate::secret::{Credential, Hidden, Mark, Secrets, Spelling};
use crate::transport::record::{add_outcome, error as saved_error, reply as saved_reply};
use crate::transport::reply::SET_COOKIE;
use crate::transport::{Error, Redactor, Reply};

/// How much of a server's words an error keeps.
const LONGEST_QUOTE: usize = 2000;

/// Files of up to this many records are cleared of each new secret at once.
const FEW_RECORDS: usize = 64;

/// A child process that has been told more secrets than this forgets those of earlier runs.
const MOST_SHARED: usize = 100_000;

pub(super) struct RunLog<'a> {
    job: &'a Job<'a>,
    client: &'a Client,
    secrets: Secrets,
    /// Each `step.parameter` that an earlier run kept secret, and that stays so.
    marked: HashSet<String>,
    /// The transports' are gathered on first use: a run that succeeds and writes no file needs none.
    has_credentials: bool,
    /// How many of the secrets the files are known to be free of.
    cleared: usize,
    /// How many records the run has written, and how many it had when the files were last cleared.
    written: usize,
    written_when_cleared: usize,
    pub journal: Option<Journal>,
    /// Whether the run has begun to write to that. Until then the file is left as it was.
    is_saving: bool,
    /// Without one: the calls, each with whether it is in doubt, and what each step left out.
    calls: Vec<(PastCall, bool)>,
    skipped: Vec<(String, String)>,
    approvals: Vec<Approval>,
    tolerated: Vec<(usize, Position, Stop)>,
    /// The numbers of the calls that the next one takes back, if it is an undo.
    pub undoing: Vec<usize>,
    /// One for each secret that an earlier run hid, and that this one did not have when it began.
    lost: Vec<Mark>,
    recording: Option<Recording<'a>>,
    /// The sets of the child processes, each with how many of the secrets it has been given.
    shared: Vec<(Arc<Mutex<Secrets>>, usize)>,
}

/// What the journal knows a call by.
pub(super) struct Request {
    pub tool: String,
    /// The digest of an agent's prompt.
    pub prompt: Option<String>,
    pub arguments: Json,
    /// That of all these, with the secrets in them.
    pub digest: Option<String>,
    /// For each parameter that is hidden because it holds a password, the digest of its other fields.
    pub rest: Map<String>,
}

/// An attempt at a call.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub step: &'a Step,
    pub position: Position,
    pub arguments: &'a Json,
    pub sending: Sending<'a>,
    pub is_polled: bool,
    /// That of its call, unless it is the first.
    pub number: Option<usize>,
    /// The time since this run last sent the call.
    pub duration: Option<Duration>,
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

impl<'a> RunLog<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let (client, headers) = (job.client, &job.options.headers);
        let known = job.options.host.as_ref().map(|it| std::mem::take(&mut *lock(&it.secrets)));
        let mut secrets = known.unwrap_or_default();
        secrets
            .add_credentials(&Vec::from_iter(headers.iter().map(|it| client.marked(it.clone()))));
        Self {
            job,
            is_saving: false,
            calls: Vec::new(),
            skipped: Vec::new(),
            approvals: Vec::new(),
            tolerated: Vec::new(),
            undoing: Vec::new(),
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

    pub fn is_secret(&self, step: &Step, parameter: &str) -> bool {
        self.client.is_secret(&step.tool, parameter)
            || !self.marked.is_empty() && self.marked.contains(&format!("{}.{parameter}", step.id))
    }

    /// Remembers the value if the parameter is secret, and otherwise what is secret in it.
    pub fn note_parameter(&mut self, step: &Step, parameter: &str, value: &Value) {
        // Those of an inner step are noted as its own, so that only the secrets among them are hidden.
        if step.inner_step(parameter).is_some() {
            return;
        }
        if self.is_secret(step, parameter) {
            self.note_secret(&step.id, parameter, value);
        } else {
            self.note_named(step, (parameter, value));
        }
    }

    /// Remembers what is named like a credential in an argument, or with no name in all of them.
    pub fn note_named(&mut self, step: &Step, named: (&str, &Value)) {
        let cursor =
            step.tool.paging.as_ref().and_then(|it| it.parameter.last()).map(String::as_str);
        let is_marked =
            |name: &str| (Some(name) != cursor).then(|| self.client.has_secret_named(name));
        self.secrets.add_fields(&step.id, named, &is_marked);
    }

    /// Remembers what is secret in a value that becomes some part of a step's body.
    pub fn note_body(&mut self, step: &Step, value: &Value) {
        let (tool, mut names) = (&step.tool, Vec::new());
        for name in &tool.secrets {
            let placed = tool.wire.placements.iter().find(|it| it.parameter == *name);
            names.extend(tool.password_fields.get(name).into_iter().flatten());
            names.push(placed.map_or(name, |it| &it.wire_name));
        }
        let is_marked = |name: &str| {
            Some(names.iter().any(|it| *it == name) || self.client.has_secret_named(name))
        };
        self.secrets.add_fields(&step.id, ("", value), &is_marked);
    }

    /// Remembers what is secret in the replies to a step's calls.
    pub fn note_reply(&mut self, step: &Step, reply: &Reply) {
        if reply.has_parts() {
            return reply.parts().iter().for_each(|part| self.note_reply(step, part));
        }
        let cursor = step.tool.paging.as_ref().and_then(Paging::cursor_field);
        let is_marked = |name: &str| {
            let is_marked = step.tool.secret_fields.iter().any(|it| it == name)
                || self.client.has_secret_named(name);
            (is_marked || Some(name) != cursor).then_some(is_marked)
        };
        self.secrets.add_result(&step.id, &reply.json().to_value(), &is_marked);
        for (name, value) in reply.headers().filter(|(name, _)| *name != "link") {
            if self.client.has_secret_named(name) {
                self.note_secret(&step.id, name, &value.into());
            }
            credential::in_urls(value)
                .for_each(|(_, it)| self.note_secret(&step.id, name, &it.into()));
        }
        if let Some(body) = reply.failure_json() {
            self.secrets.add_from_text(body.as_str());
        }
        self.share();
    }

    /// Whether anything is written or shown while the run goes on. Otherwise replies need not be searched yet.
    pub fn is_watched(&self) -> bool {
        let is_told = !self.shared.is_empty() || !self.client.guards.is_empty();
        let is_asked = self.job.options.approver.is_some();
        is_told || is_asked || self.journal.is_some() || self.client.recorder.is_some()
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

    /// Remembers each secret in a reply that an earlier run hid, so that this one hides it too.
    pub fn recognize(&mut self, reply: &Reply) {
        if !self.lost.is_empty() {
            self.secrets.recognize(&reply.json().to_value(), self.lost.iter());
        }
    }

    /// The journal of a run that has one.
    pub fn journal(&self) -> &Journal {
        self.journal.as_ref().expect("only a run with a journal is replayed")
    }

    pub fn journal_and_secrets(&mut self) -> (&Journal, &Secrets) {
        self.secrets();
        (self.journal(), &self.secrets)
    }

    /// Reads this journal from now on, and learns which of the run's values it kept secret.
    pub fn keep_journal(&mut self, mut journal: Journal) {
        let marks = journal.marks().filter(|mark| mark.spelling == Spelling::Parameter);
        let listed = journal.records().next().and_then(|run| run.read::<Vec<String>>("secret"));
        self.marked =
            marks.map(|mark| mark.name.clone()).chain(listed.unwrap_or_default()).collect();
        let job = self.job;
        job.each_parameter(&mut |step, name, value| self.note_parameter(step, name, value));
        // Version 1 numbers credentials. Flags may have been swapped since, so that needs the caller's word.
        let mut numbered = self.client.credentials();
        numbered.retain(|credential| credential.is_numbered && job.options.is_same_server);
        let secrets = self.secrets();
        secrets.set_salt(journal.salt());
        journal.identify_marks(|source| {
            secrets.digest(match source.strip_prefix("credential ") {
                Some(number) => &numbered.get(number.parse::<usize>().ok()?.checked_sub(1)?)?.value,
                None => secrets.named(source)?,
            })
        });
        let mut seen = HashSet::new();
        let lost = journal.marks().filter(|mark| secrets.lacks(mark) && seen.insert(&mark.digest));
        self.lost = lost.cloned().collect();
        if !self.lost.is_empty() {
            self.secrets.recognize(&job.given.input.to_value(), self.lost.iter());
            job.each_parameter(&mut |_, _, value| self.secrets.recognize(value, self.lost.iter()));
        }
        self.journal = Some(journal);
    }

    /// Forgets the saved run, so that a new one starts.
    pub fn clear_journal(&mut self) {
        let mut journal = self.journal.take().expect("it has finished");
        journal.clear();
        self.keep_journal(journal);
    }

    /// Brings the state file up to date, now that the run is known to go on.
    pub fn begin_journal(&mut self, servers: Value) -> Result<(), Cause> {
        let (job, mut secret) = (self.job, Vec::new());
        for step in job.steps.iter() {
            let set = step
                .setters
                .iter()
                .map(|it| it.name())
                .chain(step.fixed.keys().map(String::as_str));
            secret.extend(
                set.filter(|it| self.is_secret(step, it)).map(|it| format!("{}.{it}", step.id)),
            );
        }
        job.each_parameter(&mut |step, name, _| {
            secret.extend(self.is_secret(step, name).then(|| format!("{}.{name}", step.id)));
        });
        self.secrets();
        let journal = self.journal.as_mut().expect("it was opened");
        journal.save(&self.secrets)?;
        if journal.finished().is_some() {
            // Its output is only reused, and whatever becomes of that, the run stays finished.
            return Ok(());
        }
        (self.is_saving, self.cleared) = (true, self.secrets.len());
        if journal.recipe().is_none() {
            let run =
                Kind::Run.record().with("recipe", &job.recipe.plan.id).with("salt", journal.salt());
            journal.append(run.with("secret", Some(secret).filter(|it| !it.is_empty())), false)?;
        }
        match journal.servers().as_ref() == Some(&servers) {
            true => Ok(()),
            false => journal.append(Kind::Servers.record().with("servers", servers), false),
        }
    }

    /// Notes that the run is to be undone, and which of its writes have no undo.
    pub fn begin_undo(&mut self, missing: &[usize], by_hand: &[usize]) -> Result<(), Cause> {
        self.secrets();
        self.journal.as_mut().expect("it was opened").save(&self.secrets)?;
        (self.is_saving, self.cleared) = (true, self.secrets.len());
        self.append(Kind::Undo.record().with("missing", missing).with("by_hand", by_hand), true)
    }

    /// Opens the client's recording.
    pub fn begin(&mut self) -> Result<(), Cause> {
        let Some(recorder) = &self.client.recorder else { return Ok(()) };
        self.secrets();
        self.recording = Some(recorder.begin(self.journal.as_ref(), &self.secrets)?);
        Ok(())
    }

    /// A call as the journal knows it.
    pub fn request(&mut self, step: &Step, position: Position, arguments: &Json) -> Request {
        let (tool, arguments) = (&step.tool, saved_arguments(step, arguments));
        let prompt = tool.agent.as_ref().map(|agent| sha256(agent.prompt.as_bytes()));
        let whole =
            format!("{} {prompt:?} {:?} {}", tool.name, position.page, arguments.canonical());
        let partly_secret =
            tool.password_fields.iter().filter(|it| !self.client.has_secret_named(it.0));
        let rest = partly_secret.filter_map(|(name, fields)| {
            let rest = without_fields(&arguments.get(name)?, fields).canonical();
            Some((name.clone(), self.secrets.digest(&rest)?))
        });
        let (rest, digest) = (rest.collect(), self.secrets.digest(&whole));
        Request { tool: tool.name.clone(), prompt, arguments, digest, rest }
    }

    /// The attempts at a saved call that have failed since it last had a result.
    pub fn failures(&mut self, number: usize) -> Vec<Error> {
        let (journal, secrets) = self.journal_and_secrets();
        let records = journal.calls[number].failures.iter().map(|&it| journal.record(it));
        records.filter_map(|it| saved_error(&it.reveal(secrets).fields)).collect()
    }

    /// Notes that an attempt is about to be sent, and gives the number of its call.
    pub fn sent(
        &mut self,
        attempt: &Attempt<'_>,
        inputs: &[InnerInput],
        key: Option<&Key>,
    ) -> Result<usize, Cause> {
        let Attempt { step, position, arguments, sending, .. } = *attempt;
        if attempt.duration.is_none() {
            self.note_arguments(step, arguments);
        }
        let Some(journal) = &self.journal else { return Ok(self.remember(attempt, key)) };
        let number = attempt.number.unwrap_or(journal.calls.len());
        let mut record = Kind::Sent.record().with("call", number).with_place(&step.id, position);
        if attempt.number.is_none() {
            let undoes = Some(&self.undoing).filter(|it| !it.is_empty());
            let inputs = Some(Vec::from_iter(inputs.iter().map(|it| &it.digest)))
                .filter(|it| !it.is_empty());
            record = record
                .with("inputs", inputs)
                .with("undoes", undoes)
                .with("read_only", sending.read_only);
            record = self.with_whole_request(record, (step, position), arguments);
        }
        let record = record.with("key", key.map(|it| &it.saved));
        let record = record.with("same_key", key.is_some_and(Key::prevents_a_duplicate));
        let record = self.hidden(record.with("polled", attempt.is_polled), None);
        self.append(record, !sending.repeatable).map(|()| number)
    }

    fn note_arguments(&mut self, step: &Step, arguments: &Json) {
        self.note_named(step, ("", &arguments.to_value()));
        self.share();
    }

    /// Adds all that a call is known by to a record.
    fn with_whole_request(
        &mut self,
        record: Hidden,
        (step, position): (&Step, Position),
        arguments: &Json,
    ) -> Hidden {
        let Request { prompt, arguments, digest, rest, .. } =
            self.request(step, position, arguments);
        let record = self.with_request(record, step, arguments).with("digest", digest);
        record.with("prompt", prompt).with("rest", Some(rest).filter(|it| !it.is_empty()))
    }

    /// The record of a call that is shown to a person before it is made.
    pub fn proposed(&mut self, step: usize, position: Position, arguments: &Json) -> Hidden {
        let step = &self.job.steps[step];
        self.note_arguments(step, arguments);
        let record = Kind::Proposed.record().with("element", position.element);
        let record = self.with_whole_request(record, (step, position), arguments);
        self.hidden(record, None)
    }

    /// Notes that a person is asked to approve these calls, and gives what they are shown.
    pub fn ask(&mut self, proposal: &Proposal) -> Result<Approval, Cause> {
        let step = &self.job.steps[proposal.step];
        let call =
            |(position, arguments): &(_, _)| self.proposed(proposal.step, *position, arguments);
        let mut calls: Vec<_> = proposal.calls.iter().map(call).collect();
        let mut done = HashMap::<_, usize>::new();
        for (journal, call) in
            self.journal.iter().flat_map(|it| it.calls.iter().map(move |call| (it, call)))
        {
            let is_its = call.step == step.id && call.position.within == proposal.within;
            if is_its && call.is_write() && !call.is_superseded && call.effect() == Effect::Done {
                *done.entry(journal.record(call.request).text("digest")).or_default() += 1;
            }
        }
        for call in &mut calls {
            if let Some(left @ 1..) = done.get_mut(&call.text("digest")) {
                *left -= 1;
                call.fields.insert("sent".to_owned(), json!(true).into());
            }
        }
        let place = Position { within: proposal.within, ..Position::default() };
        let asked = Kind::Asked.record().with_place(&step.id, place).with("calls", calls.len());
        let asked = asked.with("id", &self.job.options.clock().random()[..8]);
        let asked = self.hidden(asked.with("message", &proposal.text), None);
        let approval = Approval::of(&asked, calls.iter().cloned());
        if self.journal.is_none() {
            self.approvals.push(approval.clone());
        }
        calls.into_iter().try_for_each(|it| self.append(it, false))?;
        self.append(asked, true).map(|()| approval)
    }

    /// Saves the call that would take these back. A resumed run may read other values than they saw.
    pub fn reversal(&mut self, undo: &Call, numbers: &[usize]) -> Result<(), Cause> {
        let step = &self.job.steps[undo.step];
        self.note_arguments(step, &undo.arguments);
        let record = Kind::Reversal.record().with_place(&step.id, undo.position());
        let record = record.with("calls", numbers).with("definition", definition(step));
        let record = self.hidden(self.with_request(record, step, undo.arguments.clone()), None);
        self.append(record, false)
    }

    /// Notes the answer to the last that was asked.
    pub fn decided(&mut self, decision: &Decision) -> Result<(), Cause> {
        self.approvals.last_mut().into_iter().for_each(|it| it.decision = Some(decision.clone()));
        self.append(decision.record(), true)
    }

    /// Keeps a failure that this step has tolerated, for the end of the run.
    pub fn tolerated(&mut self, step: usize, position: Position, failure: Stop) {
        self.tolerated.push((step, position, failure));
    }

    /// A failure that this step has tolerated, without the secrets that are known by now.
    pub fn describe(
        &mut self,
        step: usize,
        position: Position,
        mut failure: Stop,
    ) -> ToleratedFailure {
        self.hide_cause(&mut failure.cause);
        let steps = &self.job.steps;
        let inner =
            failure.step.filter(|&it| it != step).map(|it| failure.position.name(&steps[it].id));
        let inner = inner.map(|it| format!("`{it}` failed: ")).unwrap_or_default();
        let (step, cause) = (steps[step].id.clone(), format!("{inner}{}", failure.cause));
        ToleratedFailure { element: position.element, place: position.name(&step), step, cause }
    }

    fn all_tolerated(&mut self) -> Vec<ToleratedFailure> {
        self.tolerated.sort_by_key(|(step, position, _)| (*step, *position));
        let all = self.tolerated.clone().into_iter();
        all.map(|(step, position, failure)| self.describe(step, position, failure)).collect()
    }

    /// Notes how an attempt ended. A failure of one file does not keep that from the other.
    pub fn ended(&mut self, attempt: &Attempt<'_>, ending: Ending<'_>) -> Result<(), Cause> {
        let Attempt { step, position, number, .. } = *attempt;
        let (outcome, number) = (ending.outcome(), number.expect("it was sent"));
        if let Some((call, is_in_doubt)) = self.calls.get_mut(number) {
            *is_in_doubt |= outcome.is_err_and(Error::may_have_taken_effect);
            call.effect = match outcome {
                _ if attempt.sending.read_only => Effect::None,
                Ok(_) => Effect::Done,
                Err(_) if *is_in_doubt => Effect::Unknown,
                Err(_) => Effect::None,
            };
            (call.result, call.duration) = (outcome.ok().map(Reply::json), attempt.duration);
            call.error = outcome.err().map(Error::to_string);
        }
        let is_recorded = self.recording.is_some() && !matches!(ending, Ending::ToBeRetried(_));
        if self.journal.is_none() && !is_recorded {
            return Ok(());
        }
        let kind = if outcome.is_ok() { Kind::Finished } else { Kind::Failed };
        let record = kind.record().with("call", number).with_place(&step.id, position);
        let record = record.with("duration_ms", attempt.duration.map(milliseconds));
        let record = self.hidden(
            record.with("tolerated", matches!(ending, Ending::Tolerated(_))),
            Some(outcome),
        );
        let request = is_recorded.then(|| {
            let request = self.with_request(
                Hidden::new(Map::new()),
                step,
                saved_arguments(step, attempt.arguments),
            );
            recorded_call(Some(step), &self.hidden(request, None), &record)
        });
        let journaled = self.append(record, !attempt.sending.repeatable);
        journaled.and(self.recording.iter().zip(request).try_for_each(|(it, call)| it.add(&call)))
    }

    /// Notes that a saved call has answered, with this outcome. It is new if the caller has assumed it.
    pub fn restored(&mut self, number: usize, outcome: &Outcome) -> Result<(), Cause> {
        let call = &self.journal().calls[number];
        if call.is_unknown() && (call.result.is_none() || !call.read_only) {
            self.assume(
                number,
                if let Outcome::Reply(reply) = outcome { Some(reply) } else { None },
            )?;
        }
        let (journal, Some(recording)) = (self.journal(), &self.recording) else { return Ok(()) };
        let call = &journal.calls[number];
        let result = call.result.filter(|_| !matches!(outcome, Outcome::Assumed));
        let step = self.job.index_of(&call.step).map(|it| &self.job.steps[it]);
        result.map_or(Ok(()), |it| {
            recording.restore(&recorded_call(
                step,
                &journal.record(call.request),
                &journal.record(it),
            ))
        })
    }

    /// Notes that a saved call did take effect, although no reply says so.
    pub fn assume(&mut self, number: usize, reply: Option<&Reply>) -> Result<(), Cause> {
        let call = &self.journal().calls[number];
        let record =
            Kind::Finished.record().with("call", number).with_place(&call.step, call.position);
        let record = self.hidden(record.with("assumed", true), reply.map(Ok));
        self.append(record, true)
    }

    /// Saves a record of this kind about some calls, if there are any.
    pub fn note_calls(&mut self, kind: Kind, numbers: Vec<usize>) -> Result<(), Cause> {
        if numbers.is_empty() {
            Ok(())
        } else {
            self.append(kind.record().with("calls", numbers), true)
        }
    }

    /// Notes what a step that has ended left out, in words that quote no result.
    pub fn skipped(&mut self, step: &str, reason: String) -> Result<(), Cause> {
        let Some(journal) = &self.journal else {
            self.skipped.extend((!reason.is_empty()).then(|| (step.to_owned(), reason)));
            return Ok(());
        };
        if journal.skipped(step).and_then(|it| it.text("reason")).unwrap_or_default() == reason {
            return Ok(());
        }
        let reason = self.secrets().hide_text(&reason);
        self.append(Kind::Skipped.record().with("step", step).with("reason", reason), false)
    }

    /// Keeps a call of a run that has no journal, for the history in its error.
    fn remember(&mut self, attempt: &Attempt<'_>, key: Option<&Key>) -> usize {
        let number = attempt.number.unwrap_or(self.calls.len());
        if attempt.number.is_none() {
            let call = PastCall {
                step: attempt.step.id.clone(),
                position: attempt.position,
                element: attempt.position.element,
                page: attempt.position.page,
                tool: attempt.step.tool.name.clone(),
                arguments: attempt.arguments.clone(),
                started: None,
                is_repeated: false,
                idempotency_key: None,
                duration: None,
                effect: Effect::None,
                result: None,
                error: None,
                is_undo: false,
                undo: None,
            };
            self.calls.push((call, false));
        }
        let call = &mut self.calls[number].0;
        call.started = Some(SystemTime::now());
        call.idempotency_key = key.and_then(|it| it.saved.made());
        if !attempt.sending.read_only {
            let earlier = std::mem::replace(&mut call.effect, Effect::Unknown);
            call.is_repeated |=
                earlier != Effect::None && !key.is_some_and(Key::prevents_a_duplicate);
        }
        number
    }

    /// Adds the tool and the arguments to a record. A secret parameter is hidden by its name, whatever its type.
    fn with_request(&self, record: Hidden, step: &Step, arguments: Json) -> Hidden {
        let record = record.with("catalog", &step.tool.catalog).with("tool", &step.tool.name);
        let mut record = record.with_json("arguments", arguments.clone());
        self.hide_parameters(&mut record, (step, &step.id), ("/arguments", &arguments));
        record
    }

    fn hide_parameters(
        &self,
        record: &mut Hidden,
        (step, id): (&Step, &str),
        (at, arguments): (&str, &Json),
    ) {
        for (name, value) in arguments.fields().unwrap_or_default() {
            let at = || pointer::join(at, &name);
            if let Some(inner) = step.inner_step(&name) {
                self.hide_parameters(record, (inner, &format!("{id}/{name}")), (&at(), &value));
            } else if self.is_secret(step, &name) {
                record.hide_parameter(&at(), &format!("{id}.{name}"));
            }
        }
    }

    /// A record that is `durable` must outlast a loss of power, since its call cannot be repeated.
    fn append(&mut self, record: Hidden, durable: bool) -> Result<(), Cause> {
        self.written += 1;
        // A fan-out may bring a secret with each record, and clearing for each would take quadratic time.
        let is_due = self.written <= FEW_RECORDS || self.written >= 2 * self.written_when_cleared;
        let cleared = if is_due { self.clear_files() } else { Ok(()) };
        self.journal.as_mut().map_or(Ok(()), |it| it.append(record, durable)).and(cleared)
    }

    /// Ends the run: saves how it ended, and gives its output or its error.
    ///
    /// `numbers` has the last call of each element, by which the saved output names its results.
    pub fn conclude(
        &mut self,
        machine: Machine<'_>,
        was_sent: &[bool],
        numbers: Option<&HashMap<(usize, Option<usize>), usize>>,
    ) -> Result<Outputs, RunError> {
        let (job, hides) = (self.job, self.job.options.hide_secrets_in_results);
        let steps = &job.recipe.plan.steps;
        if !self.is_watched() && (hides || machine.stopped().is_some()) {
            for (index, step) in steps.iter().enumerate() {
                machine.result(index).into_iter().for_each(|reply| self.note_reply(step, reply));
            }
        }
        let (mut outputs, mut outcome) = machine.finish(&mut |reply| {
            if hides {
                self.hide_reply(reply);
            }
        });
        outputs.tolerated = self.all_tolerated();
        if let (Some(numbers), Ok(())) = (numbers.filter(|_| self.is_saving), &outcome) {
            let end = self.hidden(finished_record(steps, &outputs, numbers), None);
            outcome = self.append(end, false).map_err(Stop::of_run);
        }
        let Err(stop) = outcome.and(self.clear_files().map_err(Stop::of_run)) else {
            return Ok(outputs);
        };
        let failed = stop.step.and_then(|it| job.steps.outwards(it).last());
        let mut error = self.error(stop);
        let report = &mut *error.0;
        report.replies = outputs.replies();
        let is_untouched = |index: &usize| {
            job.given.parameters[*index].is_some()
                && was_sent.get(*index) != Some(&true)
                && failed != Some(*index)
                && !report.replies.contains_key(&steps[*index].id)
        };
        report.not_run =
            (0..steps.len()).filter(is_untouched).map(|it| steps[it].id.clone()).collect();
        Err(error)
    }

    /// The error of a run that is refused before its machine is made.
    pub fn not_started(&mut self, stop: Stop) -> RunError {
        let job = self.job;
        let failed = stop.step.and_then(|it| job.steps.outwards(it).last());
        let mut error = self.error(stop);
        let others = (0..job.given.parameters.len())
            .filter(|&it| job.given.parameters[it].is_some() && Some(it) != failed);
        error.0.not_run = others.map(|it| job.steps[it].id.clone()).collect();
        error
    }

    /// The error of a run that stops before its first call, with the results that a replay had reached.
    pub fn refuse(&mut self, mut machine: Machine<'_>, stop: Option<Stop>) -> RunError {
        stop.into_iter().for_each(|stop| machine.stop_first(stop));
        self.conclude(machine, &[], None).err().expect("it has stopped")
    }

    /// The error for a state file of version 1 or 2 that answers every call.
    pub fn finished(&mut self, machine: Machine<'_>) -> RunError {
        match self.conclude(machine, &[], None) {
            Ok(mut outputs) => {
                let mut error = self.error(Stop::of_run(Cause::Finished { at: None }));
                (error.0.replies, error.0.history.status) =
                    (outputs.replies(), RunStatus::Finished);
                error.0.history.output = Some(Json::object(outputs.take_output()));
                error
            }
            Err(error) => error,
        }
    }

    /// The error for a stop, which the journal is told of if this run has written to it.
    pub fn error(&mut self, Stop { step, position, mut cause }: Stop) -> RunError {
        self.hide_cause(&mut cause);
        let (recipe, step) = (&self.job.recipe, step.map(|index| &self.job.steps[index]));
        let status = match *cause {
            Cause::Waiting(_) => RunStatus::Waiting,
            Cause::Interrupted { .. } => RunStatus::Interrupted,
            _ => RunStatus::Failed,
        };
        let tolerated = self.all_tolerated();
        // A run that is started again and again while it waits must not make its file grow.
        let is_noted = status == RunStatus::Waiting && self.written == 0;
        let is_finished = matches!(*cause, Cause::Finished { .. });
        let mut error = RunError::new(recipe, step, position, *cause);
        if self.is_saving && !is_noted && !self.job.options.is_undoing {
            let end = Kind::End
                .record()
                .with_tolerated(&tolerated)
                .with("status", status.as_str())
                .with("message", error.to_string());
            // The cause matters more to the caller than a failure to save it.
            let _ = self.append(end, false);
        }
        let mut history = self.journal.as_ref().map(History::of).unwrap_or_default();
        if is_finished {
            let none = Secrets::default();
            let secrets =
                if self.job.options.hide_secrets_in_results { &none } else { &self.secrets };
            history.output = self.journal().output(secrets).map(Json::object);
        } else {
            (history.status, history.error) = (status, Some(error.to_string()));
            (history.ended, history.tolerated) = (Some(SystemTime::now()), tolerated);
        }
        for (mut call, _) in std::mem::take(&mut self.calls) {
            self.hide_texts(&mut call.error);
            history.calls.push(call);
        }
        history.skipped.extend(std::mem::take(&mut self.skipped));
        history.approvals.append(&mut self.approvals);
        history.recipe.clone_from(&recipe.plan.id);
        error.0.history = history;
        error
    }

    pub fn hide_reply(&mut self, reply: &mut Reply) {
        reply.edit_calls(&mut |call| {
            let record = self.hidden(Hidden::new(Map::new()), Some(Ok(&call)));
            saved_reply(&record.fields).expect("it was just written")
        });
    }

    /// The name and the text of each secret in a value.
    pub fn secrets_in(&mut self, value: &Json) -> Vec<(String, String)> {
        let mut record = Hidden::default().with_json("arguments", value.clone());
        record.hide(DATA, self.secrets());
        self.secrets.behind(&record.marks)
    }

    /// Makes a cause fit for a log.
    pub fn hide_cause(&mut self, cause: &mut Cause) {
        match cause {
            Cause::Arguments { pointer, message } => self.hide_texts([pointer, message]),
            Cause::Result { pointer, message, remedy } => {
                self.hide_texts([pointer, message].into_iter().chain(remedy));
            }
            Cause::UnknownTool { listed, .. } => self.hide_texts(listed),
            Cause::NoValue { reason, .. }
            | Cause::Paging { reason }
            | Cause::NoUndo { reason }
            | Cause::Transfer { reason } => self.hide_texts([reason]),
            Cause::Deadline { unknown: reason, .. } | Cause::Unmet { reason, .. } => {
                self.hide_texts(reason)
            }
            Cause::NotRetried { failure: Some(failure), .. } => self.hide_cause(failure),
            Cause::Call(error) => {
                let record = self.hidden(Hidden::new(Map::new()), Some(Err(error)));
                let hidden = saved_error(&record.fields).expect("it was just written");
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
            self.journal
                .iter_mut()
                .filter(|_| self.is_saving)
                .try_for_each(|journal| journal.save(&self.secrets))?;
            self.recording.iter().try_for_each(|it| it.save(&self.secrets, self.cleared))?;
            self.cleared = self.secrets.len();
        }
        Ok(())
    }

    /// Adds the outcome to a record, and hides all secrets in it.
    pub fn hidden(
        &mut self,
        mut record: Hidden,
        outcome: Option<Result<&Reply, &Error>>,
    ) -> Hidden {
        outcome.into_iter().for_each(|outcome| add_outcome(&mut record.fields, outcome));
        if let Some(Err(error)) = outcome {
            self.secrets.add_from_text(error.message());
        }
        record.hide(DATA, self.secrets());
        if let Some(reply) = outcome.and_then(|outcome| outcome.map_or_else(Error::reply, Some)) {
            record.hide(&["/headers", "/error/headers"], &self.issued(reply));
        }
        // It is cut last, so that no secret is cut in two.
        if let Some(mut message) =
            record.pointer("/error/message").and_then(|it| it.text().map(String::from))
        {
            cut(&mut message);
            record.replace("/error/message", Json::string(&message));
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

impl Redactor for Mutex<RunLog<'_>> {
    fn hide(&self, credentials: &[Credential]) {
        let mut log = lock(self);
        let marked: Vec<_> = credentials.iter().map(|it| log.client.marked(it.clone())).collect();
        log.secrets().add_credentials(&marked);
    }

    fn redact(&self, text: &str) -> String {
        let mut log = lock(self);
        log.secrets.add_from_text(text);
        log.secrets().hide_text(text)
    }

    fn is_secret_name(&self, parameter: &str) -> bool {
        lock(self).client.has_secret_named(parameter)
    }

    fn share_with(&self, child: Arc<Mutex<Secrets>>) {
        lock(self).share_with(child);
    }
}

/// For a run that is cancelled.
impl Drop for RunLog<'_> {
    fn drop(&mut self) {
        let _ = self.clear_files();
        self.client.guards.iter().for_each(|guard| guard.learn(self.secrets()));
        if let Some(host) = &self.job.options.host {
            *lock(&host.secrets) = std::mem::take(&mut self.secrets);
        }
    }
}

/// The digest of how an undo is written, so that one which has been edited since is made afresh.
pub(super) fn definition(undo: &Step) -> String {
    let text = serde_json::to_string(&(&undo.tool.name, &undo.setters, &undo.fixed));
    sha256(text.expect("it is plain data").as_bytes())[..16].to_owned()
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

/// The record with which a run ends that has its output.
fn finished_record(
    steps: &[Step],
    outputs: &Outputs,
    numbers: &HashMap<(usize, Option<usize>), usize>,
) -> Hidden {
    let (mut values, mut of_calls) = (Map::new(), Map::new());
    for (name, step, reply) in outputs.fields() {
        // The rows that pages repeat are left out of a result, and not out of the records.
        let is_of_calls =
            |it: &usize| steps[*it].max_pages.is_none() && steps[*it].action == Action::Call;
        let calls = step.filter(is_of_calls).map(|step| {
            // A result that does not fit may have been tolerated.
            let number = |element, it: &Reply| {
                json!(numbers.get(&(step, element)).filter(|_| it.has_value()))
            };
            match reply.has_parts() {
                true => {
                    reply.parts().iter().enumerate().map(|(at, it)| number(Some(at), it)).collect()
                }
                false => number(None, reply),
            }
        });
        values.insert(name.to_owned(), if calls.is_some() { Json::null() } else { reply.json() });
        of_calls.extend(calls.map(|calls| (name.to_owned(), calls)));
    }
    let end = Kind::End.record().with("status", RunStatus::Finished.as_str());
    let end = end.with_tolerated(&outputs.tolerated);
    end.with_json("output", Json::object(values)).with("output_of", of_calls)
}

/// What a recording holds of a call: its request and how it ended, with nothing that differs between runs.
fn recorded_call(step: Option<&Step>, request: &Hidden, ending: &Hidden) -> Hidden {
    let mut call = ending.clone();
    call.fields.retain(|key, _| !["record", "at", "call", "duration_ms"].contains(&&**key));
    for key in ["catalog", "tool", "arguments"] {
        call.fields.extend(request.get(key).map(|it| (key.to_owned(), it.clone())));
    }
    call.fields.extend(step.and_then(|it| instructions(&it.tool)).map(|it| (AGENT.to_owned(), it)));
    call.marks.splice(0..0, request.marks.iter().cloned());
    call
}

fn saved_arguments(step: &Step, arguments: &Json) -> Json {
    let wire = &step.tool.wire;
    let mut writings = wire.fields.iter().map(|it| &it.1).chain(wire.styles.iter().map(|it| &it.1));
    let has_files = writings.any(|it| it.is_file) || !arguments.files().is_empty();
    if has_files { without_uploads(arguments) } else { arguments.clone() }
}

/// A value without the fields, at any depth, that have these names or that of a credential.
fn without_fields(value: &Json, names: &[String]) -> Json {
    if let Some(fields) = value.fields() {
        let kept = fields
            .into_iter()
            .filter(|(name, _)| !names.contains(name) && !credential::names_secret(name));
        return Json::object(kept.map(|(name, it)| (name, without_fields(&it, names))));
    }
    value
        .elements()
        .map_or(value.clone(), |all| Json::array(all.iter().map(|it| without_fields(it, names))))
}
