//! Takes back the writes of a saved run, latest first.
//!
//! The journal has the undo of each write, as it was when that ended. One that it lacks, or that has
//! been edited since, gets its arguments from a replay. Nothing is sent unless all are known, and the
//! first undo that fails stops the others, since they may rely on it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Mutex;

use agentbind_core::recipe::Method;
use agentbind_core::recipe::path::{INPUT, RESULT};

use super::event::Event;
use super::idempotency::Key;
use super::job::{Job, covers};
use super::readers::Readers;
use super::replay::{Replay, Replayed, Saved};
use super::run_log::{Ending, RunLog, definition};
use super::send::{Ended, Outgoing, Sender};
use super::{preflight, resume, trace};
use crate::approval::ProposedCall;
use crate::cause::Cause;
use crate::error::Error;
use crate::journal::history::{Effect, History, UndoStatus};
use crate::journal::record::Kind;
use crate::lock::lock;
use crate::machine::{Call, Machine, Next, Outcome, Position, Setup, Stop, Undo, Within};
use crate::secret::{Hidden, find_stand_in};
use crate::transport::Boxed;

/// An undo that is to be sent, and the numbers of the calls that it takes back.
type Due = (Call, Vec<usize>);

/// What is to become of each write. A number is that of a saved call.
struct Undoing {
    /// In order.
    due: Vec<Due>,
    /// Those that have no undo.
    missing: Vec<usize>,
    /// Those whose undo cannot be made, and that the caller has taken back themselves.
    by_hand: Vec<usize>,
    /// Those in doubt of which the caller says that they took effect, and that they did not.
    assumed: Vec<(usize, Outcome)>,
    dismissed: Vec<usize>,
}

/// The undos that would be sent, in order, or why none would.
pub(crate) fn rehearse_undo(job: &Job<'_>) -> Result<Vec<ProposedCall>, Error> {
    let (log, readers) = (&mut RunLog::new(job), Readers::new(job));
    let (targets, mut setup) = preflight::prepare(job, &readers, log)?;
    let saved = Saved::new(job, &readers);
    let opened = resume::reopen(job, &targets, &mut setup, &saved, log, false);
    let undoing = opened.and_then(|()| work_out(&setup.looking_ahead(), &saved, log));
    let due = undoing.map_err(|stop| log.error(stop))?.due;
    let show = |(call, _): Due| {
        ProposedCall::of(log.proposed(call.step, call.position(), &call.arguments))
    };
    Ok(due.into_iter().map(show).collect())
}

/// Gives the history of the run, once it is undone. `signal` tells it to stop.
pub(crate) async fn undo(
    job: Job<'_>,
    mut signal: Option<Boxed<'_, ()>>,
) -> Result<History, Error> {
    let (job, log) = (&job, &Mutex::new(RunLog::new(&job)));
    let run = async move {
        let readers = Readers::new(job);
        let (targets, mut setup) = preflight::prepare(job, &readers, &mut lock(log))?;
        let undone = async {
            super::files::prepare(job, &mut signal).await.map_err(Stop::of_run)?;
            let saved = Saved::new(job, &readers);
            resume::reopen(job, &targets, &mut setup, &saved, &mut lock(log), true)?;
            let undoing = work_out(&setup.looking_ahead(), &saved, &mut lock(log))?;
            undoing.save(&mut lock(log)).map_err(Stop::of_run)?;
            let has_settled = !undoing.assumed.is_empty() || !undoing.dismissed.is_empty();
            let due = undoing.due;
            let sender = Sender::new(job, &setup, &targets, &readers, log);
            let mut steps: Vec<_> = due.iter().map(|(call, _)| call.step).collect();
            steps.dedup();
            sender.watching(&mut signal, Box::pin(sender.connect(steps))).await?;
            lock(log).begin().map_err(Stop::of_run)?;
            for (index, due) in due.into_iter().enumerate() {
                // A word on a step is for one call, unless it names the undo itself.
                take_back(due, has_settled || index > 0, &sender, &mut signal).await?;
            }
            conclude(&mut lock(log))
        };
        undone.await.map_err(|stop| lock(log).error(stop))
    };
    let span = trace::run(&job.recipe.plan, "undo");
    let outcome = span.around(run).await;
    trace::end_run(span, outcome.as_ref().err());
    outcome
}

impl Undoing {
    fn save(&self, log: &mut RunLog<'_>) -> Result<(), Cause> {
        log.begin_undo(&self.missing, &self.by_hand)?;
        log.note_calls(Kind::Superseded, self.dismissed.clone())?;
        self.assumed.iter().try_for_each(|(number, outcome)| log.restored(*number, outcome))
    }
}

fn work_out(setup: &Setup<'_>, saved: &Saved<'_>, log: &mut RunLog<'_>) -> Result<Undoing, Stop> {
    let (mut machine, mut replay) = (Machine::new(setup), Replay::new(setup, log.journal()));
    // For each write that the replay reaches, where it does.
    let (mut reached, mut assumed) = (HashMap::new(), Vec::new());
    while let Next::Call(call) = machine.next() {
        let place = (call.step, call.position());
        if let Replayed::Answered(number, outcome) = replay.answer(saved, &mut machine, call, log) {
            reached.insert(number, place);
            assumed.extend(log.journal().calls[number].is_unknown().then_some((number, outcome)));
        }
        machine.take_progress();
    }
    let mut undos: HashMap<_, _> = machine
        .take_undos()
        .into_iter()
        .map(|Undo { step, position, call }| ((step, position), Some(call)))
        .collect();

    let ((journal, secrets), all) = (log.journal_and_secrets(), setup.all);
    let (statuses, mut missing) = (journal.undo_statuses(), Vec::new());
    let first_outdated = journal.calls.iter().position(|it| it.is_outdated).unwrap_or(usize::MAX);
    // By the record of each, or else by its place: its step and its call, and the writes that it covers.
    let mut covered = HashMap::new();
    for (number, write) in journal.calls.iter().enumerate().filter(|it| it.1.is_write()) {
        let is_done = write.effect() == Effect::Done || assumed.iter().any(|it| it.0 == number);
        if !is_done || statuses.get(&number) == Some(&UndoStatus::Done) {
            continue;
        }
        let steps = saved.job.index_of(&write.step).into_iter().flat_map(|it| all.outwards(it));
        let nearest = steps.into_iter().find(|&it| all[it].undo.is_some());
        let kept = write
            .reversal
            .and_then(|at| Some((at, kept(saved.job, journal.record(at).reveal(secrets))?)));
        let place =
            reached.get(&number).map(|it| around(setup, *it).find(|it| undos.contains_key(it)));
        let (key, make): (_, Box<dyn FnOnce() -> _>) = match (kept, place, nearest) {
            (Some((at, call)), ..) => {
                (Ok(at), Box::new(|| (all.undone_by(call.step), call.position(), Ok(call))))
            }
            (None, Some(Some(place)), _) => {
                let call = undos.get_mut(&place).and_then(Option::take);
                (
                    Err(place),
                    Box::new(move || {
                        let call = call.expect("only its first write makes it");
                        (Some(place.0), place.1, replayed(setup, call, first_outdated < number))
                    }),
                )
            }
            (None, None, Some(_)) if write.is_superseded => continue,
            (None, None, Some(step)) => {
                let why =
                    machine.stopped().map(|it| format!(" ({})", it.cause)).unwrap_or_default();
                let reason = format!("this input and this recipe no longer lead to it{why}");
                (Ok(write.request), Box::new(move || (Some(step), write.position, Err(reason))))
            }
            _ => {
                missing.push(number);
                continue;
            }
        };
        covered.entry(key).or_insert_with(|| (make(), Vec::new())).1.push(number);
    }

    let mut covered = Vec::from_iter(covered.into_values());
    covered.sort_by_key(|(_, numbers)| Reverse(numbers.last().copied()));
    let (mut due, mut by_hand) = (Vec::new(), Vec::new());
    for ((step, position, call), numbers) in covered {
        let undo = step.and_then(|it| all.undo_of(it)).map(|it| &all[it].id);
        match call {
            Ok(call) => due.push((call, numbers)),
            Err(_) if saved.job.options.assumed.iter().any(|it| Some(&it.0) == undo) => {
                by_hand.extend(numbers)
            }
            Err(reason) => {
                return Err(Stop { step, position, cause: Cause::NoUndo { reason }.into() });
            }
        }
    }
    // To say that a write may be repeated is to say that it had no effect.
    let dismissed = journal.writes_in_doubt().filter(|it| saved.job.options.repeats(&it.1.step));
    let dismissed = dismissed.map(|it| it.0).filter(|it| assumed.iter().all(|done| done.0 != *it));
    Ok(Undoing { due, missing, by_hand, dismissed: dismissed.collect(), assumed })
}

/// The undo in a record, unless the recipe now has another or the record lacks a secret.
fn kept(job: &Job<'_>, record: Hidden) -> Option<Call> {
    let step = job.index_of(&record.text("step")?)?;
    let is_current =
        record.marks.is_empty() && record.text("definition") == Some(definition(&job.steps[step]));
    Some(Call::new(step, record.position(), record.get("arguments")?.clone()))
        .filter(|_| is_current)
}

/// The undo that a replay has made, or why it must not be sent.
fn replayed(
    setup: &Setup<'_>,
    call: Result<Call, Cause>,
    follows_an_outdated_read: bool,
) -> Result<Call, String> {
    let call = call.map_err(|cause| cause.to_string())?;
    let (step, own) = setup.step(call.step);
    let reads_a_step = step.paths().any(|(path, _)| ![INPUT, RESULT].contains(&&*path.step));
    if find_stand_in(&call.arguments.to_value(), &|_| own.has_stand_ins).is_some() {
        Err("its undo needs a secret from a result, and secrets are not saved".to_owned())
    } else if follows_an_outdated_read && reads_a_step {
        Err("what its undo reads may have been read again since, after the write".to_owned())
    } else {
        Ok(call)
    }
}

/// The element of each step that a call is part of, from the outermost to its own. The undo of a
/// recipe that has finished stands for all inside it.
pub(super) fn around(
    setup: &Setup<'_>,
    (step, position): (usize, Position),
) -> impl Iterator<Item = (usize, Position)> {
    let steps: Vec<_> = setup.all.outwards(step).collect();
    steps.into_iter().rev().enumerate().map(move |(level, outer)| {
        let within = Within::of((0..level).map(|it| position.within.element(it)));
        let index = if outer == step { position.index() } else { position.within.element(level) };
        (
            outer,
            match setup.all[outer].flow {
                Some(_) => Position {
                    within,
                    visit: index.unwrap_or_default() as u32,
                    ..Position::default()
                },
                None => Position { within, element: index, ..Position::default() },
            },
        )
    })
}

async fn take_back(
    (call, numbers): Due,
    must_be_named: bool,
    sender: &Sender<'_, '_>,
    signal: &mut Option<Boxed<'_, ()>>,
) -> Result<(), Stop> {
    let (index, position, options) = (call.step, call.position(), &sender.job.options);
    let ((step, setup), at) = (sender.setup.step(index), Stop::in_call(index, position));
    let mut outgoing = Outgoing::new(call);
    {
        let log = &mut lock(sender.log);
        let digest = log.request(step, position, &outgoing.call.arguments).digest;
        let journal = log.journal();
        let earlier = journal.last_undo_of(numbers[0]).map(|it| (it, &journal.calls[it]));
        if let Some((number, earlier)) = earlier {
            let is_meant =
                |named: &String| *named == step.id || !must_be_named && covers(named, &step.id);
            let is_same = journal.record(earlier.request).text("digest") == digest;
            let (run, is_repeated) =
                ((sender.job, sender.setup), options.repeat.iter().any(is_meant));
            let key = Key::resumed(run, &outgoing.call, (earlier, journal), is_repeated)
                .filter(|_| is_same);
            if options.assumed.iter().any(|it| is_meant(&it.0)) {
                return log.assume(number, None).map_err(at);
            } else if earlier.is_unknown()
                && !setup.sending.repeatable
                && !is_repeated
                && !key.as_ref().is_some_and(Key::prevents_a_duplicate)
            {
                return Err(at(Cause::UnknownOutcome));
            } else if is_same {
                outgoing.attempts.key = key;
                outgoing.attempts.number = Some(number);
                outgoing.attempts.is_in_doubt = earlier.is_unknown();
            }
        }
        log.undoing = numbers;
    }
    sender.job.report(|| Event::Started { step });
    let (Outgoing { call, attempts }, ended) =
        sender.watching(signal, Box::pin(sender.perform(outgoing))).await;
    let outcome = match ended {
        Ended::With(outcome) => outcome,
        Ended::Failed(cause) => return Err(at(cause)),
        Ended::Halted => return Err(Stop::of_run(Cause::Interrupted { is_unknown: false })),
    };
    let (log, attempt) =
        (&mut lock(sender.log), attempts.of(sender, index, position, &call.arguments));
    sender.readers.note_secrets_of(index, &outcome, &[], log);
    match &outcome {
        Outcome::Reply(reply) => {
            log.ended(&attempt, Ending::Replied(reply)).map_err(at)?;
            sender.job.report(|| Event::Finished { step, reply });
            Ok(())
        }
        Outcome::Error(error) => {
            let saved = log.ended(&attempt, Ending::Failed(error));
            // That is what a server says to a second `DELETE`, so the one in doubt did arrive.
            let is_gone = attempts.is_in_doubt
                && setup.sending.route.is_some_and(|it| it.method == Method::Delete)
                && matches!(error.own_status(), Some(404 | 410));
            match attempts.number.filter(|_| is_gone) {
                Some(number) => saved.and_then(|()| log.assume(number, None)).map_err(at),
                None => Err(at(Cause::Call(error.clone()))),
            }
        }
        Outcome::Assumed => unreachable!("only a replay assumes"),
    }
}

fn conclude(log: &mut RunLog<'_>) -> Result<History, Stop> {
    log.clear_files().map_err(Stop::of_run)?;
    let history = History::of(log.journal());
    let count = |status| history.calls.iter().filter(|it| it.undo == Some(status)).count();
    let unknown = log.journal().writes_in_doubt().count() + count(UndoStatus::Unknown);
    match (unknown, count(UndoStatus::Due)) {
        (0, 0) => Ok(history),
        (unknown, replaced) => Err(Stop::of_run(Cause::NotAllUndone { unknown, replaced })),
    }
}
