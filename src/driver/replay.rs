//! Answers the machine's calls from the journal. This is all that resuming is.
//!
//! A record answers a call if that step sent the same request, and it answers once. A call without an
//! answer is sent, unless it is a write that took effect or may have, and is not safe to repeat. Such
//! a write, or one that the machine no longer asks for, stops the run before any new write.

use std::collections::{HashMap, HashSet};

use agentbind_core::pointer;
use agentbind_core::recipe::Protocol;

use super::idempotency::Key;
use super::job::{Job, covers};
use super::readers::Readers;
use super::run_log::{Request, RunLog};
use crate::cause::Cause;
use crate::file::stored::handles;
use crate::journal::history::Effect;
use crate::journal::record::without_uploads;
use crate::journal::{Journal, SavedCall};
use crate::json::Json;
use crate::machine::{Call, Machine, Next, Outcome, Position, Refusal, Setup, Stop, Verdict};
use crate::secret::Hidden;

/// What every replay of one run goes by.
pub(super) struct Saved<'a> {
    pub job: &'a Job<'a>,
    readers: &'a Readers<'a>,
    /// The calls whose result lacks a secret that is needed, each with the reason to stop if it
    /// cannot be made again.
    lapsed: HashMap<usize, Cause>,
    /// The steps that had a write in doubt when the run began, which the caller does not assume done.
    in_doubt: HashSet<String>,
    /// The outcomes of this run's own calls, for as long as it may have to look ahead.
    pub live: HashMap<usize, Outcome>,
}

/// One pass over the journal, beside one machine.
pub(super) struct Replay<'a> {
    setup: &'a Setup<'a>,
    /// For each saved call, the index of its step if that is to run, and whether it has answered.
    steps: Vec<Option<usize>>,
    claimed: Vec<bool>,
    /// The saved writes that took effect or may have, and that the machine has not asked for.
    unclaimed: HashSet<usize>,
    last_write: Option<usize>,
    has_outdated_reads: bool,
    /// The steps that have asked for a write in doubt.
    doubted: HashSet<usize>,
    by_step: Vec<Vec<usize>>,
    by_position: HashMap<(usize, Position), Vec<usize>>,
    /// Each list is in reverse.
    by_digest: HashMap<(usize, String), Vec<usize>>,
    /// The steps with calls that differ only in their secrets, which therefore cannot change.
    told_by_secrets: HashSet<usize>,
    /// For each element, the record of its latest page. Only a later record can follow it.
    pages: HashMap<(usize, Position), usize>,
    /// For a saved call, the parameter in which the call that took its place differs.
    changes: HashMap<usize, String>,
}

/// What becomes of a call.
pub(super) enum Replayed {
    /// The machine has taken the outcome of this saved call.
    Answered(usize, Outcome),
    Send(Unanswered),
    Stop(Call, Cause),
}

/// A call that is to be sent.
pub(super) struct Unanswered {
    pub call: Call,
    /// The saved call that it is another attempt at.
    pub number: Option<usize>,
    /// Whether an earlier run asked for this page, and does not have it.
    pub was_lost: bool,
    /// Whether it has a saved result that does not meet the condition for which it is now polled.
    pub is_unmet: bool,
    /// Its idempotency key, if it is a write in doubt that had one.
    pub key: Option<Key>,
}

impl Unanswered {
    /// Whether it is a write that no earlier run has sent.
    pub fn is_new_write(&self, setup: &Setup<'_>) -> bool {
        !setup.step(self.call.step).1.sending.read_only && self.number.is_none()
    }
}

/// What a replay finds if it sends nothing, and passes by each call that has no answer.
pub(super) struct Forecast<'a> {
    pub machine: Machine<'a>,
    pub replay: Replay<'a>,
    /// For each step, how many calls were answered, and how many were not.
    pub answered: Vec<usize>,
    pub unanswered: Vec<usize>,
    /// Why the run must not go on, if that is certain.
    pub stop: Option<Stop>,
    /// If its next call is a new write, a saved write that only the result of that could confirm.
    pub unconfirmed: Option<Stop>,
}

impl<'a> Saved<'a> {
    pub fn new(job: &'a Job<'a>, readers: &'a Readers<'a>) -> Self {
        let (lapsed, live) = (HashMap::new(), HashMap::new());
        Self { job, readers, lapsed, in_doubt: HashSet::new(), live }
    }

    /// Notes the writes in doubt, before this run settles or adds any.
    pub fn note_doubts(&mut self, journal: &Journal) {
        let is_assumed = |step: &str| self.job.options.assumes(step).is_some();
        let open = journal.calls.iter().filter(|it| it.is_unknown() && !it.is_superseded);
        let open = open.filter(|it| it.is_write() && !is_assumed(&it.step));
        self.in_doubt = open.map(|it| it.step.clone()).collect();
    }

    /// Replays the run as far as the journal goes. `setup` is not ordered.
    pub fn forecast<'s>(&self, setup: &'s Setup<'s>, log: &mut RunLog<'_>) -> Forecast<'s> {
        let count = setup.steps.len();
        let (mut machine, mut replay) = (Machine::new(setup), Replay::new(setup, log.journal()));
        let (mut answered, mut unanswered, mut stop) = (vec![0; count], vec![0; count], None);
        let (mut too_early, mut next_write, mut has_written) = (HashSet::new(), None, false);
        while let Next::Call(call) = machine.next() {
            let step = call.step;
            match replay.answer(self, &mut machine, call, log) {
                // It will be made again, and until then its saved result is the best guess.
                Replayed::Answered(..) if has_written && replay.is_read(step) => {
                    unanswered[step] += 1
                }
                Replayed::Answered(..) => answered[step] += 1,
                Replayed::Send(it) => {
                    if it.is_new_write(setup) && !std::mem::replace(&mut has_written, true) {
                        next_write = Some(step).filter(|_| unanswered.iter().all(|&it| it == 0));
                    }
                    unanswered[step] += 1;
                    too_early.extend(
                        it.is_unmet.then(|| replay.outdate_below(step)).into_iter().flatten(),
                    );
                }
                Replayed::Stop(call, cause) => {
                    unanswered[step] += 1;
                    stop = stop.or(Some(call.stop(cause)));
                }
            }
            machine.take_progress();
        }
        let has_asked_all = machine.has_asked_all();
        let is_settled = |number: usize| {
            replay.steps[number].is_none_or(|step| has_asked_all[step])
                || too_early.contains(&number)
        };
        let stop = stop.or_else(|| replay.unclaimed_write(self, log.journal(), &is_settled));
        let unconfirmed = next_write.and_then(|step| {
            let mut stop = replay.unclaimed_write(self, log.journal(), &|_| true)?;
            // In a flow the new write may be the saved one's own changed self.
            let is_itself = stop.step == Some(step) && setup.all[step].flow.is_some();
            if let (Cause::Outdated { after, .. }, false) = (&mut *stop.cause, is_itself) {
                *after = Some(setup.all[step].id.clone());
            }
            Some(stop)
        });
        Forecast { machine, replay, answered, unanswered, stop, unconfirmed }
    }

    /// The saved results that lack a secret: each call's number, the steps that read such a part, and
    /// whether the output would show one.
    pub fn with_stand_ins(
        &self,
        setup: &Setup<'_>,
        log: &mut RunLog<'_>,
    ) -> Vec<(usize, Vec<usize>, bool)> {
        let shown: &[_] =
            match self.job.options.wants_replies || self.job.outputs_more_than_values() {
                true => &["/result", "/headers", "/content", "/meta"],
                false => &["/result"],
            };
        let (journal, secrets) = log.journal_and_secrets();
        let mut found = Vec::new();
        for (number, call) in journal.calls.iter().enumerate() {
            let step = self.job.index_of(&call.step).filter(|&it| setup.steps[it].is_some());
            let (Some(step), Some(result)) = (step, call.result) else { continue };
            let saved = journal.record(result).reveal(secrets);
            if !saved.marks.is_empty() {
                let is_shown = shown.iter().any(|it| saved.marks_under(it).next().is_some());
                found.push((number, self.readers.needing_a_lost_secret(step, &saved), is_shown));
            }
        }
        found
    }

    /// Decides which of those results are no answers: those whose secret a call that may be sent
    /// needs, or the output. Returns the steps whose arguments then still hold a stand-in.
    pub fn let_lapse(
        &mut self,
        mut results: Vec<(usize, Vec<usize>, bool)>,
        Forecast { machine, replay, answered, unanswered, .. }: &Forecast<'_>,
    ) -> Vec<usize> {
        results.retain(|(number, ..)| replay.claimed[*number]);
        // A step that was called before and is skipped now may have been misled by a stand-in.
        let is_misled = |step: usize| answered[step] == 0 && !replay.by_step[step].is_empty();
        let (all, has_asked_all) = (&self.job.steps, machine.has_asked_all());
        let is_open = |step: usize| !has_asked_all[step] || unanswered[step] > 0 || is_misled(step);
        let may_send = (0..answered.len())
            .map(|it| !all.is_undo(it) && all.below(it).into_iter().any(is_open));
        let mut may_send: Vec<_> = may_send.collect();
        loop {
            let before = results.len();
            results.retain(|(number, readers, is_shown)| {
                let cause = match readers.iter().any(|&reader| may_send[reader]) {
                    true => Cause::SecretNotSaved,
                    false if *is_shown && !self.job.options.allows_stand_ins => Cause::StandIn,
                    false => return true,
                };
                replay.steps[*number].into_iter().for_each(|step| may_send[step] = true);
                self.lapsed.insert(*number, cause);
                false
            });
            if results.len() == before {
                return results.into_iter().flat_map(|(_, readers, _)| readers).collect();
            }
        }
    }

    pub fn has_lapsed(&self) -> bool {
        !self.lapsed.is_empty()
    }

    /// Whether it is a finished write of a step that has another in doubt. To repeat that step is
    /// the answer to the doubt, and says nothing of this write.
    fn is_beside_doubt(&self, write: &SavedCall) -> bool {
        let named = self.job.options.repeat.iter().filter(|it| covers(it, &write.step));
        let has_doubt = |named: &String| self.in_doubt.iter().any(|it| covers(named, it));
        !write.is_unknown() && named.chain([&write.step]).any(has_doubt)
    }

    /// Whether the caller lets the run go on although this saved write no longer holds.
    fn may_replace(&self, write: &SavedCall) -> bool {
        self.job.options.repeats(&write.step) && !self.is_beside_doubt(write)
    }

    fn outdated(&self, write: &SavedCall, parameter: Option<String>) -> Cause {
        Cause::Outdated { parameter, after: None, is_beside_doubt: self.is_beside_doubt(write) }
    }
}

impl<'a> Replay<'a> {
    pub fn new(setup: &'a Setup<'a>, journal: &Journal) -> Self {
        let runs = setup.all.iter().enumerate().filter(|(index, _)| setup.steps[*index].is_some());
        let indices: HashMap<_, _> = runs.map(|(index, step)| (&*step.id, index)).collect();
        let mut replay = Self {
            setup,
            steps: journal.calls.iter().map(|it| indices.get(&*it.step).copied()).collect(),
            claimed: vec![false; journal.calls.len()],
            unclaimed: HashSet::new(),
            last_write: None,
            has_outdated_reads: false,
            doubted: HashSet::new(),
            by_step: vec![Vec::new(); setup.all.len()],
            by_position: HashMap::new(),
            by_digest: HashMap::new(),
            told_by_secrets: HashSet::new(),
            pages: HashMap::new(),
            changes: HashMap::new(),
        };
        let mut digests = HashMap::new();
        for (number, call) in journal.calls.iter().enumerate().rev() {
            let (step, request) = (replay.steps[number], journal.record(call.request));
            // A tool may have been marked read-only since.
            let read_only = step.map(|it| setup.step(it)).is_some_and(|(step, setup)| {
                setup.sending.read_only && request.text("tool").as_ref() == Some(&step.tool.name)
            });
            let is_effective = !(call.read_only || read_only) && call.effect() != Effect::None;
            if call.is_superseded || !call.undoes.is_empty() || call.is_outdated && !is_effective {
                continue;
            } else if is_effective {
                replay.unclaimed.insert(number);
                replay.last_write = replay.last_write.or(Some(number));
            }
            let Some(step) = step else { continue };
            replay.by_step[step].push(number);
            replay.by_position.entry((step, call.position)).or_default().push(number);
            let Some(digest) = request.text("digest").filter(|_| call.has_begun()) else {
                continue;
            };
            let shown =
                request.get("arguments").filter(|_| !request.marks.is_empty()).map(Json::to_string);
            let first = shown
                .map(|it| digests.entry((step, it)).or_insert((digest.clone(), call.position)));
            if first.is_some_and(|first| first.0 != digest && first.1 != call.position) {
                replay.told_by_secrets.insert(step);
            }
            replay.by_digest.entry((step, digest)).or_default().push(number);
        }
        replay
    }

    /// Gives the machine the saved outcome of a call, if there is one that it takes.
    pub fn answer(
        &mut self,
        saved: &Saved<'_>,
        machine: &mut Machine<'_>,
        mut call: Call,
        log: &mut RunLog<'_>,
    ) -> Replayed {
        let ((step, setup), position) = (self.setup.step(call.step), call.position());
        // Until a saved page is taken, no later one can be.
        let page_before = position
            .page
            .and_then(|_| self.pages.insert((call.step, position.of_all_pages()), usize::MAX));
        let page_before = page_before.filter(|_| position.is_later_page());
        let follows = |record: usize| page_before.is_none_or(|before| record > before);
        let Some(number) = self.claim(&call, log) else {
            return match self.rival(&call, saved, log.journal()) {
                Some(stop) => Replayed::Stop(call, *stop.cause),
                None => self.send(call, None, None),
            };
        };
        let is_effective = self.unclaimed.remove(&number);
        let (journal, secrets) = log.journal_and_secrets();
        let past = &journal.calls[number];
        let key = |is_repeated| {
            Key::resumed((saved.job, self.setup), &call, (past, journal), is_repeated)
        };
        // The caller's word is for the write that they were told of, which is the step's first in
        // doubt. A forecast passes by any other, so that the run gets to settle that one.
        if is_effective && past.is_unknown() && !self.doubted.insert(call.step) {
            let key = key(false).filter(|it| it.prevents_a_duplicate() && !past.is_outdated);
            return match self.setup.is_ordered && key.is_none() {
                true => Replayed::Stop(call, Cause::UnknownOutcome),
                false => self.send(call, Some(number), key),
            };
        }
        let was_lost = page_before.is_some_and(|it| it != usize::MAX) && past.has_begun();
        let may_repeat = saved.job.options.repeats(&step.id);
        let key = key(may_repeat);
        // An idempotent write that is sent again would undo any that came after it.
        let is_safe = setup.sending.repeatable && self.last_write == Some(number)
            || key.as_ref().is_some_and(Key::prevents_a_duplicate);
        let again = |replay: &Self, call: Call, cause: Cause| match is_effective {
            true if !is_safe && !may_repeat => Replayed::Stop(call, cause),
            _ => match replay.send(
                call,
                Some(number).filter(|_| is_effective || setup.sending.read_only),
                key.clone(),
            ) {
                Replayed::Send(it) => Replayed::Send(Unanswered { was_lost, ..it }),
                other => other,
            },
        };
        let assumed = saved.job.options.assumes(&step.id);
        let (outcome, record) = match (saved.live.get(&number), past.result) {
            (Some(outcome), _) => (outcome.clone(), None),
            _ if past.is_outdated || past.result.is_some_and(|it| !follows(it)) => {
                if is_effective && !saved.may_replace(past) {
                    return Replayed::Stop(call, saved.outdated(past, None));
                }
                self.unclaimed.extend(is_effective.then_some(number));
                return self.send(call, None, None);
            }
            _ if is_effective && past.is_unknown() && assumed.is_some() => {
                let result = assumed.flatten().cloned();
                (result.map_or(Outcome::Assumed, |it| Outcome::Reply(it.into())), None)
            }
            (_, None) if past.is_polled && !self.setup.is_polled(call.step) && !may_repeat => {
                let message = "an earlier run was polling it, and this one has no condition for it; \
                               give the condition again, or have the step repeated once";
                return Replayed::Stop(call, Cause::Options { message: message.to_owned() });
            }
            (_, Some(result)) if !(is_effective && past.is_unknown()) => {
                if let Some(cause) = saved.lapsed.get(&number) {
                    return again(self, call, cause.clone());
                }
                let record = journal.record(result).reveal(secrets);
                (record.outcome().expect("the journal checked its records"), Some(record))
            }
            _ => return again(self, call, Cause::UnknownOutcome),
        };
        let is_marked = |part| record.iter().any(|it| it.marks_under(part).next().is_some());
        // The way to the next page may lie in what was hidden.
        if position.page.is_some()
            && ["/result", "/headers/link", "/url_path"].into_iter().any(is_marked)
        {
            return again(self, call, Cause::SecretNotSaved);
        }
        if let Outcome::Reply(reply) = &outcome
            && step.tool.returns.may_be_file()
            && handles(reply.json.as_str()).count() > reply.json.files().len()
        {
            let reason = "the download of an earlier run is no longer in the folder beside the state \
                          file; put it back, or have the step repeated";
            return again(self, call, Cause::transfer(reason));
        }
        let (index, result) = (call.step, past.result);
        let may_replace = saved.may_replace(past);
        call.is_suspect = is_effective
            || is_marked("/result") && saved.job.steps.hooks(index).read_result.is_some();
        let lost = record.as_ref().map(|it| saved.readers.needing_a_lost_secret(index, it));
        saved.readers.note_secrets_of(index, &outcome, &lost.unwrap_or_default(), log);
        match machine.answer(call, &outcome) {
            Verdict::Taken => {
                if position.page.is_some() {
                    self.pages
                        .insert((index, position.of_all_pages()), result.unwrap_or(usize::MAX));
                }
                Replayed::Answered(number, outcome)
            }
            Verdict::Pending(call, ..) if is_effective && !is_safe && !may_replace => {
                Replayed::Stop(call, saved.outdated(&log.journal().calls[number], None))
            }
            Verdict::Pending(call, ..) => match self.send(call, Some(number), None) {
                Replayed::Send(it) => Replayed::Send(Unanswered { is_unmet: true, ..it }),
                other => other,
            },
            Verdict::Refused(call, Refusal::Failed, _) => again(self, call, Cause::UnknownOutcome),
            Verdict::Refused(call, Refusal::Misfit, _) if is_marked("/result") => {
                again(self, call, Cause::SecretNotSaved)
            }
            Verdict::Refused(call, Refusal::Misfit, mut cause) if record.is_some() => {
                if let Cause::Result { message, .. } = &mut cause {
                    *message +=
                        "; the result is saved, so mend the schema, or have the step repeated";
                }
                again(self, call, cause)
            }
            Verdict::Refused(call, _, cause) => Replayed::Stop(call, cause),
        }
    }

    fn send(&self, call: Call, number: Option<usize>, key: Option<Key>) -> Replayed {
        match self.setup.step(call.step).1.has_stand_ins {
            true => Replayed::Stop(call, Cause::SecretNotSaved),
            false => {
                Replayed::Send(Unanswered { call, number, was_lost: false, is_unmet: false, key })
            }
        }
    }

    /// The saved call that is this one. That at its own position comes first, so that equal calls
    /// keep their own results. Only there may a secret differ.
    fn claim(&mut self, call: &Call, log: &mut RunLog<'_>) -> Option<usize> {
        if self.by_step[call.step].is_empty() {
            return None;
        }
        let ((step, setup), position) = (self.setup.step(call.step), call.position());
        let request = log.request(step, position, &call.arguments);
        let (journal, secrets) = log.journal_and_secrets();
        let record = |number: usize| journal.record(journal.calls[number].request);
        let is_free =
            |number: usize| !self.claimed[number] && is_of_same_run(&journal.calls[number], call);
        let own = self.by_position.get(&(call.step, position)).into_iter().flatten().copied();
        let own: Vec<_> = own.filter(|&number| is_free(number)).collect();
        let is_exact = |number: usize| record(number).text("digest") == request.digest;
        let may_differ = setup.has_stand_ins || !self.told_by_secrets.contains(&call.step);
        let difference = |number| request.difference(&record(number).reveal(secrets));
        let is_alike = |number: usize| may_differ && difference(number).is_none();
        let has_begun = |number: &usize| journal.calls[*number].has_begun();
        let moved = |all: &mut Vec<usize>| {
            while all.pop_if(|number| self.claimed[*number]).is_some() {}
            all.iter().rev().copied().find(|&number| is_free(number))
        };
        // A write in doubt waits its turn, or it would be repeated beside an equal one that is done.
        let has_ended = |it: &usize| has_begun(it) && !journal.calls[*it].is_unknown();
        let exact = own
            .iter()
            .copied()
            .find(|it| is_exact(*it) && (setup.sending.read_only || has_ended(it)));
        let key = (call.step, request.digest.clone().unwrap_or_default());
        let found = exact
            .or_else(|| self.by_digest.get_mut(&key).and_then(moved))
            .or_else(|| own.iter().copied().filter(has_begun).find(|it| is_alike(*it)))
            .or_else(|| own.iter().copied().find(|it| is_alike(*it)));
        match found {
            Some(number) => self.claimed[number] = true,
            None => self.changes.extend(own.iter().filter_map(|&it| Some((it, difference(it)?)))),
        }
        found
    }

    /// A step inside another recipe that makes one call has no later one that could be its saved write.
    fn rival(&self, call: &Call, saved: &Saved<'_>, journal: &Journal) -> Option<Stop> {
        let (step, setup) = self.setup.step(call.step);
        let is_single = step.each.is_none() && step.flow.is_none();
        if call.inputs.is_empty() || setup.sending.read_only || !is_single {
            return None;
        }
        let is_its = |&&number: &&usize| {
            self.steps[number] == Some(call.step) && is_of_same_run(&journal.calls[number], call)
        };
        self.unclaimed.iter().filter(is_its).min().and_then(|&it| self.refusal(it, saved, journal))
    }

    pub fn has_calls_of(&self, step: usize) -> bool {
        !self.by_step[step].is_empty()
    }

    /// Whether a saved write has yet to be asked for.
    pub fn has_unclaimed_writes(&self) -> bool {
        !self.unclaimed.is_empty()
    }

    /// Replays the whole run again, before `step` makes a new write. Gives the saved writes of that
    /// step whose place the caller lets new ones take, or the reason to stop.
    pub fn look_ahead(
        &mut self,
        (step, is_first): (usize, bool),
        saved: &Saved<'_>,
        log: &mut RunLog<'_>,
    ) -> Result<Vec<usize>, Stop> {
        let setup = self.setup.looking_ahead();
        let Forecast { machine, mut replay, stop, unconfirmed, .. } = saved.forecast(&setup, log);
        stop.or(unconfirmed.filter(|_| is_first)).map_or(Ok(()), Err)?;
        let (mut left, has_asked_all) =
            (replay.supersede(step, saved, log.journal())?, machine.has_asked_all()[step]);
        left.retain(|number| has_asked_all && self.unclaimed.remove(number));
        Ok(left)
    }

    /// The first unclaimed write that `counts`, and that the caller has not given their word for.
    fn unclaimed_write(
        &self,
        saved: &Saved<'_>,
        journal: &Journal,
        counts: &dyn Fn(usize) -> bool,
    ) -> Option<Stop> {
        let mut open: Vec<_> = self.unclaimed.iter().copied().filter(|&it| counts(it)).collect();
        open.sort_unstable();
        open.into_iter().find_map(|number| self.refusal(number, saved, journal))
    }

    /// Why the run stops at a saved write that it does not make.
    fn refusal(&self, number: usize, saved: &Saved<'_>, journal: &Journal) -> Option<Stop> {
        let call = Some(&journal.calls[number]).filter(|it| !saved.may_replace(it))?;
        let parameter = self.changes.get(&number).filter(|it| !it.is_empty()).cloned();
        Some(match self.steps[number] {
            Some(step) => Stop::in_call(step, call.position)(saved.outdated(call, parameter)),
            None => Stop::of_run(journal.refusal(format!(
                "its step `{}` has written, or may have, and is no step of this run; undo that change, \
                 or name another file to make every call afresh",
                call.step.escape_debug()
            ))),
        })
    }

    /// Gives up the saved writes of a step that has ended without them, if the caller allows that.
    pub fn supersede(
        &mut self,
        step: usize,
        saved: &Saved<'_>,
        journal: &Journal,
    ) -> Result<Vec<usize>, Stop> {
        let mut left = self.by_step[step].clone();
        left.retain(|number| self.unclaimed.contains(number));
        if let Some(stop) = left.last().and_then(|&first| self.refusal(first, saved, journal)) {
            return Err(stop);
        }
        left.iter().for_each(|number| _ = self.unclaimed.remove(number));
        Ok(left)
    }

    /// Whether a write could change what a step finds. A model reads only its request.
    fn is_read(&self, step: usize) -> bool {
        let sending = self.setup.step(step).1.sending;
        sending.read_only && sending.protocol != Protocol::Model
    }

    /// Gives up the saved reads that have not answered, since a new write of `step` may change what
    /// they find. Another run of a recipe around that step keeps those on which its own writes followed.
    pub fn outdate_reads(&mut self, step: usize, journal: &Journal) -> Vec<usize> {
        if std::mem::replace(&mut self.has_outdated_reads, true) {
            return Vec::new();
        }
        let all = self.setup.all;
        let outermost =
            all.outwards(step).last().filter(|&it| it != step && all[it].each.is_some());
        let run_of = |number: usize| {
            let is_inside = self.steps[number].and_then(|it| all.outwards(it).last()) == outermost;
            journal.calls[number].inputs.first().filter(|_| is_inside)
        };
        let mut last_writes = HashMap::new();
        for (run, number) in self.unclaimed.iter().filter_map(|&it| Some((run_of(it)?, it))) {
            let last: &mut usize = last_writes.entry(run).or_default();
            *last = number.max(*last);
        }
        let steps =
            (0..self.by_step.len()).filter(|&it| !self.by_step[it].is_empty() && self.is_read(it));
        let mut reads: Vec<_> = steps.flat_map(|it| self.by_step[it].clone()).collect();
        reads.retain(|&read| {
            run_of(read).and_then(|it| last_writes.get(it)).is_none_or(|&last| last < read)
        });
        self.outdate(reads)
    }

    /// Gives up the saved calls that came after a step which turns out not to have been ready.
    pub fn outdate_below(&mut self, step: usize) -> Vec<usize> {
        self.outdate(self.calls_below(step))
    }

    fn outdate(&mut self, mut numbers: Vec<usize>) -> Vec<usize> {
        numbers.retain(|&number| !std::mem::replace(&mut self.claimed[number], true));
        numbers.sort_unstable();
        numbers
    }

    /// The saved calls of all that depends on this step.
    fn calls_below(&self, step: usize) -> Vec<usize> {
        let (all, mut below) = (self.setup.all, HashSet::new());
        let mut pending: Vec<_> = all.outwards(step).collect();
        while let Some(parent) = pending.pop() {
            let children = (0..all.len()).filter(|&it| all[it].depends_on.contains(&parent));
            pending.extend(children.flat_map(|it| all.below(it)).filter(|&it| below.insert(it)));
        }
        below.into_iter().flat_map(|step| self.by_step[step].iter().copied()).collect()
    }
}

/// Whether a saved call is of the same run of each recipe around this one: that had the same input,
/// or it stood in the same place and no element has its input any more.
fn is_of_same_run(saved: &SavedCall, call: &Call) -> bool {
    let within = call.position().within;
    saved.inputs.iter().zip(call.inputs.iter()).enumerate().all(|(level, (old, new))| {
        *old == new.digest
            || saved.position.within.element(level) == within.element(level)
                && !new.all.contains(old)
    })
}

impl Request {
    /// The parameter in which a saved request differs from this one, or an empty name if something
    /// else does. A secret that this run does not have stands for any value.
    pub fn difference(&self, saved: &Hidden) -> Option<String> {
        if saved.text("tool").as_ref() != Some(&self.tool) || saved.text("prompt") != self.prompt {
            return Some(String::new());
        }
        // Earlier versions kept a file's bytes, and wrote some values in other ways.
        let is_older = saved.get("digest").is_none();
        let [old, new] =
            [saved.get("arguments")?, &self.arguments].map(|it| it.fields().unwrap_or_default());
        let rests = saved.read::<HashMap<String, String>>("rest").unwrap_or_default();
        let is_same = |name: &str| {
            let fits =
                new.get(name).is_some_and(|it| saved.fits(&pointer::join("/arguments", name), it));
            let is_rest_same = rests.get(name).is_none_or(|rest| self.rest.get(name) == Some(rest));
            fits && is_rest_same || is_older && were_sent_alike(old.get(name), new.get(name))
        };
        new.keys().chain(old.keys()).find(|name| !is_same(name)).cloned()
    }
}

/// Whether a value that an earlier version saved stands for the one that is sent today.
fn were_sent_alike(old: Option<&Json>, new: Option<&Json>) -> bool {
    let is_blank = |it: Option<&Json>| it.is_none_or(|it| ["null", "[]"].contains(&it.as_str()));
    let text = |it: Option<&Json>| agentbind_core::recipe::query::text(&it?.to_value());
    is_blank(old) && is_blank(new)
        || new.is_some_and(|it| it.text().is_some()) && text(old) == text(new)
        || old.map(without_uploads).as_ref() == new
}
