//! `Session`: one hosted run, from its start to its undo.
//!
//! Each pass over it is a run of the ordinary driver, which resumes from a journal in memory. So
//! whatever a person can do between two local runs, they can order between two passes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::mailbox::{Answer, Command, Mailbox};
use super::output::{Finished, statuses};
use super::version::{Version, find_secret_in_input};
use crate::approval::Decision;
use crate::cause::Cause;
use crate::clock::{Clock, since_epoch};
use crate::driver::host::Host;
use crate::driver::preflight::sending;
use crate::error::Error;
use crate::journal::history::{Effect, History, UndoStatus};
use crate::journal::record::DATA;
use crate::journal::{InMemory, Journal, SavedCall};
use crate::json::Json;
use crate::left_out::ToleratedFailure;
use crate::lock::lock;
use crate::machine::{Outputs, Steps};
use crate::secret::{Credential, Hidden, SavedSecret, Secrets, find_stand_in};
use crate::transport::Boxed;

/// How many writes a summary names.
const MOST_NAMED: usize = 20;

/// A run whose calls and waits are [commands](Self::take_commands). For the same times, orders and
/// answers, it gives the same commands.
pub struct Session {
    version: Arc<Version>,
    input: Json,
    host: Arc<Host>,
    mailbox: Mailbox,
    pass: Option<Boxed<'static, Result<Option<Outputs>, Error>>>,
    is_interrupted: Arc<AtomicBool>,
    standing: Standing,
}

/// All that a session knows beside its journal and its secrets.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Standing {
    is_undoing: bool,
    has_finished: bool,
    /// Whether any outcome has had a stand-in.
    has_had_stand_ins: bool,
    waiting: Option<Waiting>,
}

/// The first line of a saved session. The second is its version, and the others are its journal.
#[derive(Serialize, Deserialize)]
struct Head {
    version: u64,
    input: Json,
    standing: Standing,
    began: Duration,
    secrets: Vec<SavedSecret>,
}

/// What a run waits for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waiting {
    /// What tells this wait from any other of its run.
    pub id: String,
    /// Its kind.
    #[serde(rename = "for")]
    pub kind: Wait,
    /// Why it waits, in words.
    pub reason: String,
    /// The step whose calls are to be approved, or whose write is in doubt.
    pub step: Option<String>,
    /// The same with its element, as in `repos[2]/create`.
    pub place: Option<String>,
}

/// The kinds of [`Waiting`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Wait {
    /// A person is to approve or reject some calls.
    Approval,
    /// A write may have taken effect. A person is to have it repeated, or to say that it was done.
    Decision,
    /// The run has ended, and is kept in case it is to be resumed or undone.
    Order,
}

/// What a person tells a run. With an `id`, it is only for that [`Waiting`].
#[expect(missing_docs, reason = "they are those of `Decision` and of `Run`'s methods")]
pub enum Order {
    Decide { id: Option<String>, is_approved: bool, by: String, comment: Option<String> },
    Repeat { id: Option<String>, step: String },
    AssumeDone { id: Option<String>, step: String, result: Option<Json> },
    Resume,
    Undo,
}

/// How a pass has ended.
pub enum Ending {
    /// The run has its output.
    Finished(Box<Finished>),
    /// All that could be taken back has been.
    Undone,
    /// It [waits](Session::waiting) for a person.
    Waits,
    /// It was [told to stop](Session::interrupt).
    Interrupted,
    /// It has failed.
    Failed(Error),
}

impl Session {
    /// A run that has not begun. `seed` is random, and the same in each replay.
    pub fn new(version: Arc<Version>, input: Json, seed: &str) -> Self {
        Self::with_records(version, input, seed, InMemory::default())
    }

    fn with_records(version: Arc<Version>, input: Json, seed: &str, records: InMemory) -> Self {
        let mailbox = Mailbox::default();
        let (for_timers, for_calls) = (mailbox.clone(), mailbox.clone());
        let host = Arc::new(Host {
            clock: Clock::given(seed),
            records,
            secrets: Mutex::default(),
            began: UNIX_EPOCH.into(),
            sleep: Arc::new(move |wait| for_timers.sleep(wait)),
            send: Box::new(move |attempt, care| for_calls.send(&attempt, care)),
        });
        let (is_interrupted, standing) = Default::default();
        Self { version, input, host, mailbox, pass: None, is_interrupted, standing }
    }

    /// All of it as text, between two passes. It holds the run's secrets.
    pub fn save(&self) -> String {
        let head = Head {
            version: 1,
            input: self.input.clone(),
            standing: self.standing.clone(),
            began: since_epoch(*lock(&self.host.began)),
            secrets: lock(&self.host.secrets).saved(),
        };
        let head = [json_of(&head).to_string(), self.version.text().to_owned()];
        Vec::from_iter(head.into_iter().chain((0..).map_while(|it| self.record(it)))).join("\n")
    }

    /// Reads what [`Self::save`] wrote. `version` reads that part, and may have done so before.
    ///
    /// # Errors
    ///
    /// If it is damaged, or of a later release.
    pub fn restore(
        text: &str,
        seed: &str,
        version: impl FnOnce(&str) -> Result<Arc<Version>, String>,
    ) -> Result<Self, String> {
        let mut lines = text.split('\n');
        let head: Head =
            serde_json::from_str(lines.next().unwrap_or_default()).map_err(|it| it.to_string())?;
        if head.version != 1 {
            return Err(format!(
                "its state is of version {}, which needs a later worker",
                head.version
            ));
        }
        let version = version(lines.next().unwrap_or_default())?;
        let mut session = Self::with_records(version, head.input, seed, records(lines)?);
        session.standing = head.standing;
        *lock(&session.host.began) = UNIX_EPOCH + head.began;
        *lock(&session.host.secrets) = Secrets::restore(head.secrets);
        Ok(session)
    }

    /// What it follows.
    pub fn version(&self) -> &Arc<Version> {
        &self.version
    }

    /// Gives it the time. Do so before each poll and each order.
    pub fn set_time(&self, now: SystemTime) {
        self.host.clock.set(now);
    }

    /// Begins a pass, which goes on from where the last has stopped.
    pub fn go_on(&mut self) {
        self.begin(Vec::new(), Vec::new());
    }

    fn begin(&mut self, repeat: Vec<String>, assumed: Vec<(String, Option<Json>)>) {
        (self.standing.waiting, self.is_interrupted) = (None, Arc::default());
        let (version, input, host) = (self.version.clone(), self.input.clone(), self.host.clone());
        let (is_interrupted, is_undoing) = (self.is_interrupted.clone(), self.standing.is_undoing);
        self.pass = Some(Box::pin(async move {
            let client = version.stand_in_client();
            let mut job = version.job(&client, input);
            let options = &mut job.options;
            (options.host, options.repeat, options.assumed) = (Some(host), repeat, assumed);
            // Whoever takes the output is told if it has any.
            (options.allows_stand_ins, options.is_undoing) = (true, is_undoing);
            let signal: Option<Boxed<'_, ()>> = Some(Box::pin(std::future::poll_fn(move |_| {
                if is_interrupted.load(Ordering::Relaxed) { Poll::Ready(()) } else { Poll::Pending }
            })));
            match is_undoing {
                true => crate::driver::undo(job, signal).await.map(|_| None),
                false => crate::driver::run(job, signal).await.map(Some),
            }
        }));
    }

    /// Has the pass end once its calls in flight are answered, with no other made.
    pub fn interrupt(&self) {
        self.is_interrupted.store(true, Ordering::Relaxed);
    }

    /// Lets the pass get as far as it can.
    pub fn poll(&mut self) -> Option<Ending> {
        let pass = self.pass.as_mut()?;
        let mut poll = || pass.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        // An engine replays this many times. The worker that makes a call traces it.
        #[cfg(feature = "tracing")]
        let poll = || tracing::dispatcher::with_default(&tracing::Dispatch::none(), &mut poll);
        let Poll::Ready(ended) = { poll }() else { return None };
        self.pass = None;
        Some(match ended {
            Ok(Some(outputs)) => Ending::Finished(self.finished(outputs).into()),
            Ok(None) => Ending::Undone,
            Err(error) => self.stopped(error),
        })
    }

    /// Those since this was last asked, each with its number.
    pub fn take_commands(&self) -> Vec<(u64, Command)> {
        self.mailbox.take_commands()
    }

    /// Answers a command. [Poll](Self::poll) it afterwards.
    pub fn answer(&mut self, number: u64, answer: Answer) {
        self.standing.has_had_stand_ins |=
            matches!(&answer, Answer::Delivered(it) if it.contains("[secret "));
        self.mailbox.answer(number, answer);
    }

    fn journal(&self) -> Journal {
        Journal::in_memory(&self.host.records, self.host.clock.clone())
            .expect("the driver writes sound records")
    }

    fn finished(&mut self, mut outputs: Outputs) -> Finished {
        self.standing.has_finished = true;
        let (journal, tolerated) =
            (self.journal(), Json::array(outputs.tolerated.iter().map(ToleratedFailure::to_json)));
        let statuses = outputs.fields().map(|(name, _, it)| (name, statuses(it))).collect();
        let (exact, output) =
            (Json::object(outputs.take_output()), journal.output(&Secrets::default()));
        let output = Json::object(output.unwrap_or_default());
        let knows_a_secret = self.standing.has_had_stand_ins || lock(&self.host.secrets).len() > 0;
        let has_stand_ins =
            |it: &Json| knows_a_secret && find_stand_in(&it.to_value(), &|_| true).is_some();
        Finished {
            has_stand_ins: has_stand_ins(&output),
            lacks_secrets: has_stand_ins(&exact),
            exact: (has_stand_ins(&output) && exact != output).then_some(exact),
            skipped: json!(journal.left_out()).into(),
            output,
            statuses,
            tolerated,
        }
    }

    fn stopped(&mut self, error: Error) -> Ending {
        let (reason, id) = (error.to_string(), self.host.clock.random()[..8].to_owned());
        let (id, kind, step, place) = match (error.cause(), self.write_in_doubt(false)) {
            (Cause::Interrupted { .. }, _) => return Ending::Interrupted,
            (Cause::Waiting(it), _) => {
                (it.id.clone(), Wait::Approval, it.step.clone(), it.place.clone())
            }
            (_, Some((step, place))) => (id, Wait::Decision, step, place),
            (_, None) => return Ending::Failed(error),
        };
        self.standing.waiting =
            Some(Waiting { id, kind, reason, step: Some(step), place: Some(place) });
        Ending::Waits
    }

    /// The step and the place of the first write that may have taken effect, or of the first that also
    /// is not safe to repeat. That of an undo comes before those that it was to take back.
    fn write_in_doubt(&self, counts_any: bool) -> Option<(String, String)> {
        let (journal, client) = (self.journal(), self.version.stand_in_client());
        let job = self.version.job(&client, Json::null());
        let is_safe = |it: &SavedCall| {
            job.index_of(&it.step).and_then(|it| sending(&job, it)).is_some_and(|it| it.repeatable)
        };
        let open =
            journal.calls.iter().filter(|it| !it.read_only && it.is_unknown() && !it.is_superseded);
        let call =
            open.filter(|it| counts_any || !is_safe(it)).min_by_key(|it| it.undoes.is_empty())?;
        Some((call.step.clone(), call.position.name(&call.step)))
    }

    /// Between two passes, what it waits for.
    pub fn waiting(&self) -> Option<&Waiting> {
        self.standing.waiting.as_ref()
    }

    /// Has a run that has ended for this reason wait for an order, if any could be of use. Says whether it does.
    pub fn keep(&mut self, reason: String) -> bool {
        if self.standing.has_finished && !self.has_undo() {
            return false;
        }
        let journal = self.journal();
        let has_written =
            journal.calls.iter().any(|it| !it.read_only && it.effect() != Effect::None);
        if !has_written
            || self.standing.is_undoing && journal.was_to_be_undone() && journal.is_wholly_undone()
        {
            return false;
        }
        let (id, (step, place)) =
            (self.host.clock.random()[..8].to_owned(), self.write_in_doubt(true).unzip());
        self.standing.waiting = Some(Waiting { id, kind: Wait::Order, reason, step, place });
        true
    }

    fn steps(&self) -> Steps {
        Steps::of(&self.version.recipe)
    }

    fn has_undo(&self) -> bool {
        self.steps().iter().any(|it| it.undo.is_some())
    }

    fn is_undo(&self, id: &str) -> bool {
        let steps = self.steps();
        steps.iter().position(|it| it.id == id).is_some_and(|it| steps.is_undo(it))
    }

    fn fits(&self, id: &str, result: &Json) -> bool {
        let steps = self.steps();
        let read = steps
            .iter()
            .position(|it| it.id == id)
            .and_then(|it| steps.hooks(it).read_result.as_ref());
        read.is_none_or(|read| read(result, None).is_ok())
    }

    /// # Errors
    ///
    /// Why it cannot take this order now.
    pub fn check(&self, order: &Order) -> Result<(), String> {
        let Standing { is_undoing, has_finished, waiting, .. } = &self.standing;
        let kind = waiting.as_ref().map(|it| it.kind);
        let in_doubt =
            waiting.as_ref().filter(|it| it.kind != Wait::Approval).and_then(|it| it.step.as_ref());
        let refusal = match order {
            Order::Undo if !self.has_undo() => "its recipe has no `x-undo`",
            Order::Undo if *is_undoing && waiting.is_none() => "it is being undone already",
            Order::Undo => return Ok(()),
            Order::Resume if *has_finished && !is_undoing => "it has finished",
            Order::Resume if kind != Some(Wait::Order) => "it has not ended",
            Order::Resume => return Ok(()),
            Order::Decide { .. } if kind != Some(Wait::Approval) => {
                "it does not wait for an approval"
            }
            Order::Decide { by, .. } if by.trim().is_empty() => "`by` must say who decides",
            // That is how a person says that they have taken a write back by hand.
            Order::AssumeDone { step, id: None, .. }
                if *is_undoing && kind.is_some() && self.is_undo(step) =>
            {
                return Ok(());
            }
            Order::Repeat { step, .. } | Order::AssumeDone { step, .. }
                if in_doubt != Some(step) =>
            {
                let other = in_doubt.map(|it| format!("its write in doubt is of the step `{it}`"));
                return Err(other.unwrap_or_else(|| "it has no write in doubt".to_owned()));
            }
            Order::AssumeDone { step, result: Some(result), .. } if !self.fits(step, result) => {
                "`result` does not fit the output schema of the step's tool"
            }
            Order::Decide { id, .. } | Order::Repeat { id, .. } | Order::AssumeDone { id, .. } => {
                match id.is_none() || id.as_ref() == waiting.as_ref().map(|it| &it.id) {
                    true => return Ok(()),
                    false => "it now waits for something else, which has another id",
                }
            }
        };
        Err(refusal.to_owned())
    }

    /// The name of a secret in the words of an order.
    pub fn find_secret(&self, words: &Json) -> Option<String> {
        let mut client = self.version.stand_in_client();
        client.held_secrets.extend(
            lock(&self.host.secrets).saved().iter().map(|it| Credential::secret(&it.0, &it.1)),
        );
        find_secret_in_input(&client, None, words)
    }

    /// Begins a pass for an order that it has [checked](Self::check). None may be under way.
    pub fn obey(&mut self, order: Order) {
        *lock(&self.host.began) = self.host.clock.now();
        let (mut repeat, mut assumed) = (Vec::new(), Vec::new());
        match order {
            Order::Decide { is_approved, by, comment, .. } => {
                let mut record =
                    Decision { is_approved, by, comment, at: self.host.clock.now() }.record();
                record.hide(DATA, &lock(&self.host.secrets));
                self.journal().append(record, true).expect("memory takes any record");
            }
            Order::Repeat { step, .. } => repeat.push(step),
            Order::AssumeDone { step, result, .. } => assumed.push((step, result)),
            Order::Resume => {}
            Order::Undo => self.standing.is_undoing = true,
        }
        self.begin(repeat, assumed);
    }

    /// What `agentbind inspect --format json` gives, with what it waits for.
    pub fn inspect(&self) -> Json {
        let history =
            History { recipe: self.version.id().to_owned(), ..History::of(&self.journal()) };
        let mut fields = history.to_json().fields().unwrap_or_default();
        let status = match self.waiting() {
            _ if self.pass.is_some() => Some("running"),
            waiting => waiting.filter(|it| it.kind != Wait::Order).map(|_| "waiting"),
        };
        fields.extend(status.map(|it| ("status".to_owned(), Json::string(it))));
        fields.insert("waiting".to_owned(), json_of(&self.waiting()));
        Json::object(fields)
    }

    /// A line of its journal, which has no secret. [`history`] reads them.
    pub fn record(&self, index: usize) -> Option<String> {
        self.host.records.line(index)
    }

    /// Its writes that stand or may, in words. It is empty if there are none.
    pub fn writes(&self) -> String {
        let history = History::of(&self.journal());
        let group = |(effect, words): (Effect, &str)| {
            let calls = history.calls.iter().filter(|it| it.effect == effect && !it.is_undo);
            let calls: Vec<_> = calls.filter(|it| it.undo != Some(UndoStatus::Done)).collect();
            let named =
                Vec::from_iter(calls.iter().take(MOST_NAMED).map(|it| format!("`{}`", it.place())));
            let more = (calls.len() > MOST_NAMED)
                .then(|| format!(" and {} more", calls.len() - MOST_NAMED));
            (!calls.is_empty())
                .then(|| format!("{words}: {}{}", named.join(", "), more.unwrap_or_default()))
        };
        let groups = [(Effect::Done, "took effect"), (Effect::Unknown, "may have taken effect")];
        Vec::from_iter(groups.into_iter().filter_map(group)).join("; ")
    }
}

fn json_of(value: &impl Serialize) -> Json {
    let text = serde_json::to_string(value).expect("it is plain data");
    Json::parse_nested(&text).expect("it was just written")
}

fn records<'a>(lines: impl Iterator<Item = &'a str>) -> Result<InMemory, String> {
    let records = lines.map(Hidden::from_line).collect::<Option<Vec<_>>>();
    let records = InMemory::of(records.ok_or("its journal is damaged")?);
    Journal::in_memory(&records, Clock::default()).map_err(|it| it.to_string())?;
    Ok(records)
}

/// The history in the [lines](Session::record) of a journal.
///
/// # Errors
///
/// If they are damaged.
pub fn history(lines: &str) -> Result<History, String> {
    let journal = Journal::in_memory(&records(lines.lines())?, Clock::default());
    Ok(History::of(&journal.map_err(|it| it.to_string())?))
}
