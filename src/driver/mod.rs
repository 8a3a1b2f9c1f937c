//! The driver, behind generated functions, `agentbind run` and durable engines. It does what the machine asks.
//!
//! All that can be checked is checked before the first call. Each call is then answered from the
//! journal or sent, and its outcome is saved before the next one is asked for.

mod approve;
#[cfg(feature = "durable")]
pub(crate) mod deliver;
mod dialogue;
pub(crate) mod event;
mod files;
pub(crate) mod host;
mod idempotency;
mod job;
mod origins;
pub(crate) mod preflight;
mod readers;
mod replay;
mod resume;
mod run_log;
mod send;
pub(crate) mod trace;
mod undo;
pub(crate) mod until;

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use agentbind_core::plan::{Action, Then};

use self::approve::Approvals;
use self::event::Event;
use self::idempotency::Key;
pub(crate) use self::job::{Destination, Job};
use self::readers::Readers;
use self::replay::{Replay, Replayed, Saved};
pub use self::resume::Remaining;
use self::run_log::{Ending, RunLog};
use self::send::{Ended, Outgoing, Sender};
pub(crate) use self::undo::{rehearse_undo, undo};
use crate::cause::Cause;
use crate::error::Error;
use crate::journal::record::Kind;
use crate::lock::lock;
use crate::machine::{
    Call, Machine, Next, Outcome, Outputs, Position, Progress, Proposal, Refusal, Stop, Undo,
    Verdict, Within,
};
use crate::transport::{self, Boxed, ErrorKind};

/// `signal` tells the run to stop.
pub(crate) async fn run(job: Job<'_>, mut signal: Option<Boxed<'_, ()>>) -> Result<Outputs, Error> {
    let (job, log) = (&job, &Mutex::new(RunLog::new(&job)));
    let run = async move {
        let readers = Readers::new(job);
        let (targets, mut setup) = preflight::prepare(job, &readers, &mut lock(log))?;
        let prepared = files::prepare(job, &mut signal).await;
        prepared.map_err(|cause| lock(log).not_started(Stop::of_run(cause)))?;
        let mut saved = Saved::new(job, &readers);
        let remaining =
            resume::resume(job, &targets, &mut setup, &mut saved, &mut lock(log), true)?;
        let sender = Sender::new(job, &setup, &targets, &readers, log);
        let replay = lock(log).journal.as_ref().map(|journal| Replay::new(&setup, journal));
        let approvals = Approvals::new(&lock(log), saved.has_lapsed());
        let mut driver = Driver {
            approvals,
            proposal: None,
            sender: &sender,
            machine: Machine::new(&setup),
            saved,
            replay,
            remaining,
            signal,
            was_sent: vec![false; targets.len()],
            numbers: HashMap::new(),
            unannounced: HashSet::new(),
            writing: HashSet::new(),
            undoable: HashMap::new(),
        };
        driver.drive().await;
        driver.machine.stopped().inspect(|stop| sender.spans.stop(setup.all, stop));
        let Driver { machine, was_sent, numbers, .. } = driver;
        lock(log).conclude(machine, &was_sent, Some(&numbers))
    };
    let span = trace::run(&job.recipe.plan, "run");
    let outcome = span.around(run).await;
    trace::end_run(span, outcome.as_ref().err());
    outcome
}

/// What a run of the job would have left to do, or why it would stop before its first call.
pub(crate) fn rehearse(job: &Job<'_>) -> Result<Vec<Remaining>, Error> {
    let (log, readers) = (&mut RunLog::new(job), Readers::new(job));
    let (targets, mut setup) = preflight::prepare(job, &readers, log)?;
    let all =
        resume::resume(job, &targets, &mut setup, &mut Saved::new(job, &readers), log, false)?;
    Ok(all.into_iter().enumerate().filter(|it| !job.steps.is_undo(it.0)).map(|it| it.1).collect())
}

struct Driver<'a, 'l> {
    sender: &'a Sender<'a, 'l>,
    machine: Machine<'a>,
    saved: Saved<'a>,
    /// `None` without a state file.
    replay: Option<Replay<'a>>,
    approvals: Approvals,
    /// What the machine waits to have approved.
    proposal: Option<Proposal>,
    /// What the state file left to do. It is empty without one.
    remaining: Vec<Remaining>,
    /// What tells the run to stop, until it has.
    signal: Option<Boxed<'a, ()>>,
    /// For each step, whether this run has sent a call of it.
    was_sent: Vec<bool>,
    /// The number in the journal of each element's last call, in the recipe's own steps.
    numbers: HashMap<(usize, Option<usize>), usize>,
    /// The steps with saved calls that have started, and have yet to send one.
    unannounced: HashSet<usize>,
    /// The steps of which it has sent a write that no earlier run did. A fan-out counts for each run of its recipe.
    writing: HashSet<(usize, Within)>,
    /// For each element with an undo, the numbers of the writes in it, and whether this run has made any.
    undoable: HashMap<(usize, Position), (Vec<usize>, bool)>,
}

impl<'a> Driver<'a, '_> {
    async fn drive(&mut self) {
        let sender = self.sender;
        if self.machine.stopped().is_some() {
            return;
        }
        let sends = (0..self.was_sent.len()).filter(|&it| !self.is_restored(it)).collect();
        let connected = sender.watching(&mut self.signal, Box::pin(sender.connect(sends))).await;
        let begun = connected.and_then(|()| lock(sender.log).begin().map_err(Stop::of_run));
        if let Err(stop) = begun {
            return self.machine.stop(stop);
        }

        let (mut in_flight, mut is_cut_short) = (Vec::<Boxed<'_, _>>::new(), false);
        let perform = |outgoing| -> Boxed<'_, _> { Box::pin(sender.perform(outgoing)) };
        loop {
            while let Some(call) = self.next_call() {
                if sender.is_interrupted() {
                    self.machine.abandon(call);
                    is_cut_short = true;
                    break;
                }
                in_flight.extend(self.dispatch(call).map(perform));
            }
            if let Some(proposal) = self.proposal.take() {
                match self.approvals.decide(&proposal, sender, &mut self.signal).await {
                    Ok(()) => self.machine.approve(proposal),
                    Err(cause) => self.machine.stop(proposal.stop(cause)),
                }
                continue;
            }
            sender.halted.fetch_or(self.machine.stopped().is_some(), Ordering::Relaxed);
            let next = sender.next_to_end(&mut self.signal, &mut in_flight).await;
            let Some((outgoing, ended)) = next else { break };
            is_cut_short |= matches!(ended, Ended::Halted);
            in_flight.extend(self.land(outgoing, ended).map(perform));
        }
        if is_cut_short && self.machine.stopped().is_none() {
            self.machine.stop(Stop::of_run(Cause::Interrupted { is_unknown: false }));
        } else if self.machine.stopped().is_none()
            && let Err(stop) = self.supersede(0..self.was_sent.len())
        {
            self.machine.stop(stop);
        }
    }

    /// Whether the state file answers all of a step's calls.
    fn is_restored(&self, step: usize) -> bool {
        self.remaining.get(step).is_some_and(|it| it.answered > 0 && it.to_send == Some(0))
    }

    fn next_call(&mut self) -> Option<Call> {
        let next = self.machine.next();
        self.report_progress(false);
        match next {
            Next::Call(call) if self.machine.stopped().is_none() => return Some(call),
            Next::Call(call) => self.machine.abandon(call),
            Next::Approval(it) => {
                self.proposal = Some(it).filter(|_| self.machine.stopped().is_none())
            }
            Next::Wait | Next::End => {}
        }
        None
    }

    /// Answers a call from the journal, or gives it back to be sent.
    fn dispatch(&mut self, mut call: Call) -> Option<Outgoing> {
        // The wait after a failure of an earlier run has gone by.
        call.delay.take_if(|_| !self.was_sent.contains(&true));
        let (sender, step, position) = (self.sender, call.step, call.position());
        let Some(replay) = &mut self.replay else { return Some(Outgoing::new(call)) };
        let (mut log, arguments) = (lock(sender.log), call.arguments.clone());
        let unanswered = match replay.answer(&self.saved, &mut self.machine, call, &mut log) {
            Replayed::Answered(number, outcome) => {
                self.note_number((step, position), number, false);
                if let Err(cause) = log.restored(number, &outcome) {
                    self.machine.stop(Stop::at(step)(cause));
                }
                let past = &log.journal().calls[number];
                if let Some(key) = Key::of_saved(past, log.journal()) {
                    let place = (step, position.within);
                    lock(&sender.keys).note(sender.setup, place, &arguments, (&key, past.effect()));
                }
                drop(log);
                self.report_progress(true);
                return None;
            }
            Replayed::Stop(call, cause) => {
                self.machine.fail(call, cause, None);
                return None;
            }
            Replayed::Send(unanswered) => unanswered,
        };
        let mut outdated = Vec::new();
        if unanswered.is_unmet {
            outdated = replay.outdate_below(step);
        }
        if unanswered.is_new_write(sender.setup) {
            // Before the first new write, and the first of each step with saved ones, the run looks
            // ahead for a saved write that it would no longer make.
            let is_first = self.writing.is_empty();
            let is_due = is_first || replay.has_calls_of(step);
            let is_each = sender.setup.all[step].each.is_some()
                && !sender.job.options.repeats(&sender.setup.all[step].id);
            let run = if is_each { unanswered.call.position().within } else { Within::default() };
            if self.writing.insert((step, run)) && is_due && replay.has_unclaimed_writes() {
                let superseded = replay.look_ahead((step, is_first), &self.saved, &mut log);
                let noted = |calls| log.note_calls(Kind::Superseded, calls).map_err(Stop::at(step));
                if let Err(stop) = superseded.and_then(noted) {
                    self.machine.stop(stop);
                    self.machine.abandon(unanswered.call);
                    return None;
                }
            }
            outdated.extend(replay.outdate_reads(step, log.journal()));
        }
        if let Err(cause) = log.note_calls(Kind::Outdated, outdated) {
            self.machine.fail(unanswered.call, cause, None);
            return None;
        }
        let outgoing = Outgoing::resumed(unanswered, sender, &mut log);
        drop(log);
        if self.unannounced.remove(&step) {
            sender.job.report(|| Event::Started { step: sender.setup.step(step).0 });
        }
        Some(outgoing)
    }

    /// Notes the number of a call that has an outcome, which `is_new` unless the journal gave it.
    fn note_number(&mut self, (step, position): (usize, Position), number: usize, is_new: bool) {
        let setup = self.sender.setup;
        if setup.all.caller(step).is_none() {
            self.numbers.insert((step, position.element), number);
        }
        let is_write = !setup.step(step).1.sending.read_only;
        for place in undo::around(setup, (step, position))
            .filter(|it| is_write && setup.all[it.0].undo.is_some())
        {
            let (numbers, has_new) = self.undoable.entry(place).or_default();
            numbers.push(number);
            *has_new |= is_new;
        }
    }

    /// Saves the undo of each element that has just made a write.
    fn save_undos(&mut self) {
        for Undo { step, position, call } in self.machine.take_undos() {
            if let (Some((numbers, true)), Ok(call)) =
                (self.undoable.remove(&(step, position)), call)
                && let Err(cause) = lock(self.sender.log).reversal(&call, &numbers)
            {
                self.machine.stop(Stop::in_call(step, position)(cause));
            }
        }
    }

    /// Hands the machine an outcome, and saves it. A poll that goes on is given back.
    fn land(&mut self, outgoing: Outgoing, ended: Ended) -> Option<Outgoing> {
        let (sender, Outgoing { mut call, mut attempts }) = (self.sender, outgoing);
        let (index, position) = (call.step, call.position());
        let step = sender.setup.step(index).0;
        sender
            .setup
            .all
            .outwards(index)
            .for_each(|it| self.was_sent[it] |= attempts.has_been_sent());
        call.is_suspect = attempts.is_in_doubt;
        let outcome = match ended {
            Ended::With(outcome) => outcome,
            Ended::Failed(cause @ (Cause::Deadline { .. } | Cause::Paging { .. }))
                if attempts.number.is_some() && self.machine.would_tolerate(&call, &cause) =>
            {
                Outcome::Error(transport::Error::new(ErrorKind::TimedOut, cause.to_string()))
            }
            Ended::Failed(cause) => {
                self.machine.fail(call, cause, None);
                return None;
            }
            Ended::Halted => {
                self.machine.abandon(call);
                return None;
            }
        };
        sender.readers.note_secrets_of(index, &outcome, &[], &mut lock(sender.log));
        let (arguments, is_once) = (call.arguments.clone(), sender.setup.page_of(&call).is_once);
        let (mut invalid, mut is_taken) = (None, false);
        match self.machine.answer(call, &outcome) {
            Verdict::Taken => is_taken = true,
            Verdict::Pending(call, reply, unknown) => {
                sender.job.report(|| Event::Pending { step, reply: &reply });
                attempts.poll_again(unknown);
                return Some(Outgoing { call, attempts });
            }
            Verdict::Refused(call, refusal, cause) => {
                let reply = if let Outcome::Reply(reply) = &outcome { Some(reply) } else { None };
                // A page is saved as a failure, so that a resumed run asks for it again.
                invalid = reply.filter(|_| refusal == Refusal::Page && !is_once).map(|reply| {
                    let error =
                        transport::Error::new(ErrorKind::InvalidResponse, cause.to_string());
                    error.with_reply(reply.clone())
                });
                self.machine.fail(call, cause, reply.filter(|_| refusal == Refusal::Misfit));
            }
        }
        // Even a result that does not fit is saved: the call is done, and the schema may be wrong.
        let ending = match (&invalid, &outcome) {
            (Some(error), _) => Ending::Failed(error),
            (_, Outcome::Error(error)) if is_taken => Ending::Tolerated(error),
            (_, Outcome::Error(error)) => Ending::Failed(error),
            (_, Outcome::Reply(reply)) => Ending::Replied(reply),
            (_, Outcome::Assumed) => unreachable!("only a replay assumes"),
        };
        let saved =
            lock(sender.log).ended(&attempts.of(sender, index, position, &arguments), ending);
        // A failed call matters more to the caller than a failure to save it.
        if let (Err(cause), true) = (saved, is_taken) {
            self.machine.stop(Stop::in_call(index, position)(cause));
        }
        let has_unclaimed_writes = self.replay.as_ref().map(Replay::has_unclaimed_writes);
        if let Some((number, has_unclaimed_writes)) = attempts.number.zip(has_unclaimed_writes) {
            self.note_number((index, position), number, true);
            if has_unclaimed_writes {
                self.saved.live.insert(number, outcome);
            }
        }
        self.report_progress(false);
        None
    }

    /// Tells the observer and the journal what the machine has done. That `is_restored` if it
    /// followed from an answer of the journal.
    fn report_progress(&mut self, is_restored: bool) {
        self.save_undos();
        for progress in self.machine.take_progress() {
            if let Err(stop) = self.report(progress, is_restored) {
                self.machine.stop(stop);
            }
        }
    }

    fn report(&mut self, progress: Progress, is_restored: bool) -> Result<(), Stop> {
        let (job, steps) = (self.sender.job, self.sender.setup.all);
        match &progress {
            _ if job.is_tool => {}
            &Progress::Started { step, within, .. } => self.sender.spans.start(steps, step, within),
            &Progress::Finished { step, within, .. } => {
                self.sender.spans.finish(step, within, is_restored && !self.was_sent[step]);
            }
            Progress::Skipped { step, reason, .. } => trace::skipped(&steps[*step], reason),
            _ => {}
        }
        match progress {
            Progress::Element { step, .. } if self.is_restored(step) => {}
            // The journal may answer all of it, or stop it.
            Progress::Started { step, .. }
                if self.replay.as_ref().is_some_and(|it| it.has_calls_of(step)) =>
            {
                self.unannounced.insert(step);
            }
            Progress::Started { step, calls, .. } => {
                // An element that is restored takes no call.
                if self.replay.is_none()
                    && steps[step].each.is_some()
                    && steps[step].action == Action::Call
                {
                    job.client.guarded(|guard| guard.afford(calls)).map_err(Stop::at(step))?;
                }
                job.report(|| Event::Started { step: &steps[step] });
            }
            Progress::Tolerated { step, position, failure } => {
                if !is_restored && job.options.observer.is_some() {
                    let status =
                        if let Cause::Call(it) = &*failure.cause { it.status() } else { None };
                    let failure = &lock(self.sender.log).describe(step, position, failure.clone());
                    let (step, element) = (&steps[step], position.element);
                    job.report(|| Event::Tolerated { step, element, status, failure });
                }
                lock(self.sender.log).tolerated(step, position, failure);
            }
            Progress::Branched { step, position, branch, failure } => {
                let branch =
                    &steps[step].flow.as_ref().expect("it has branched").on_failure[branch];
                let is_retry = matches!(branch.then, Then::Retry { .. });
                if !is_restored && job.options.observer.is_some() {
                    let failure = &lock(self.sender.log).describe(step, position, failure.clone());
                    job.report(|| Event::Branched {
                        step: &steps[step],
                        action: &branch.name,
                        is_retry,
                        failure,
                    });
                }
                // A failure that was retried has lost nothing.
                if !is_retry {
                    lock(self.sender.log).tolerated(step, position, failure);
                }
            }
            Progress::Page { step, element, page } => {
                job.report(|| Event::Page { step: &steps[step], element, page, is_restored });
            }
            Progress::Element { step, element, ended, total } => {
                job.report(|| Event::Element {
                    step: &steps[step],
                    element,
                    ended,
                    total,
                    is_restored,
                });
            }
            Progress::Skipped { step, within, reason } => {
                job.report(|| Event::Skipped { step: &steps[step], reason: &reason });
                self.end_step(step, within, reason)?;
            }
            Progress::Finished { step: index, within, reply } => {
                let (step, reply) = (&steps[index], &reply);
                job.report(|| match is_restored && !self.was_sent[index] {
                    true => Event::Restored { step, reply },
                    false => Event::Finished { step, reply },
                });
                let left_out = Some(reply.left_out()).filter(|it| !it.is_empty());
                left_out.iter().for_each(|it| trace::left_out(&step.id, it));
                self.end_step(
                    index,
                    within,
                    left_out.map(|it| it.to_string()).unwrap_or_default(),
                )?;
            }
        }
        Ok(())
    }

    /// Saves what a step left out, and that the caller has had its other saved writes replaced.
    fn end_step(&mut self, step: usize, within: Within, left_out: String) -> Result<(), Stop> {
        let all = self.sender.setup.all;
        // A step of a flow, or inside another recipe, may run again.
        if all.caller(step).is_none() && all[step].flow.is_none() {
            self.supersede(all.below(step))?;
        }
        lock(self.sender.log).skipped(&within.name(&all[step].id), left_out).map_err(Stop::at(step))
    }

    /// These steps will ask for no more calls, so their other saved writes must have been replaced.
    fn supersede(&mut self, steps: impl IntoIterator<Item = usize>) -> Result<(), Stop> {
        let (Some(replay), log) = (&mut self.replay, &mut lock(self.sender.log)) else {
            return Ok(());
        };
        steps.into_iter().try_for_each(|step| {
            let superseded = replay.supersede(step, &self.saved, log.journal())?;
            log.note_calls(Kind::Superseded, superseded).map_err(Stop::at(step))
        })
    }
}
