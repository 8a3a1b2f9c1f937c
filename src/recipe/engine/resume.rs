//! Resumes a run from its state file, with the results that are saved there.
//!
//! A saved result is used only if it comes back exactly, as far as anyone will read it. Otherwise
//! its step is called again if that is safe, and the run stops if it is not.

use std::path::Path;

use super::board::Errand;
use super::identity::Opened;
use super::past::Past;
use super::task::Task;
use super::trail::Trail;
use super::{Engine, Failure};
use crate::journal::Journal;
use crate::journal::record::{self, CallId, Position};
use crate::lock::lock;
use crate::recipe::{Cause, Event};
use crate::secret::Secrets;
use crate::transport::Reply;

impl Engine<'_, '_> {
    /// Opens the state file, and accepts the result of each step that need not be called again.
    pub(super) fn resume(&mut self, path: &Path, tasks: &[&Task<'_>]) -> Result<(), Failure> {
        let mut trail = lock(self.trail);
        let Opened { mut journal, missing } = self.open_journal(path, tasks, &mut trail)?;
        // A parameter may be secret now that was not then.
        tasks.iter().for_each(|task| self.note_saved_secrets(&journal, task, &mut trail));
        let pasts = self.pasts(&journal, tasks, trail.secrets());
        let mut outcome = Ok(());
        let mut restored = Vec::new();
        for (task, past) in tasks.iter().zip(pasts) {
            match (past.obstacle.clone(), past.result(task.step)) {
                (Some((position, cause)), _) => {
                    outcome = outcome.and(Err(Failure::in_call(task.index, position)(cause)));
                }
                (_, Some(result)) if !past.is_deferred => {
                    self.arguments.restore(task.index);
                    restored.push((task, result));
                }
                (_, result) => {
                    self.unsettled.deferred.extend(result.map(|it| (task.index, it)));
                    let kept = past.kept.into_iter().filter(|_| task.step.depth() > 0);
                    self.unsettled.kept.extend(kept.map(|(at, it)| ((task.index, at), it.reply)));
                }
            }
        }
        if outcome.is_ok() {
            let saved = journal.save(trail.secrets());
            let saved = saved
                .and_then(|()| missing.into_iter().try_for_each(|it| journal.append(it, false)));
            outcome = saved.map_err(Failure::of_run);
        }
        trail.keep_journal(journal);
        drop(trail);
        restored
            .into_iter()
            .fold(outcome, |outcome, (task, result)| outcome.and(self.restore(task, result)))
    }

    pub(super) fn restore(&mut self, task: &Task<'_>, result: Reply) -> Result<(), Failure> {
        let reply = &result;
        self.job.report(|| Event::Restored { step: task.step, result: reply.value(), reply });
        self.accept(task.index, result.into())
    }

    /// The saved reply to this very call of an element or a page, if there is one.
    pub(super) fn recall(&mut self, errand: &mut Errand<'_>) -> Result<Option<Reply>, Failure> {
        let (task, position) = (errand.task, errand.position());
        if position.page > Some(1) && !errand.is_live {
            let (trail, call) = (lock(self.trail), CallId::at(task.step.id, position));
            errand.was_lost =
                trail.journal.as_ref().is_some_and(|it| it.progress(&call).has_begun());
        }
        let Some(reply) = self.unsettled.kept.remove(&(task.index, position)) else {
            return Ok(None);
        };
        let (trail, call) = (lock(self.trail), CallId::at(task.step.id, position));
        let saved = trail.journal.as_ref().and_then(|journal| journal.result(&call));
        if !errand.is_live && saved.is_some_and(|it| it.fits("/arguments", &errand.arguments)) {
            return trail.restored_call(&call).map(|()| Some(reply)).map_err(Failure::of_run);
        }
        if task.sending.read_only || self.has_word(task.index) {
            return Ok(None);
        }
        let source = task.step.depends_on.first().unwrap_or(&task.step.id);
        Err(Failure::in_call(task.index, position)(Cause::Outdated { source }))
    }

    /// Looks at the steps that used an earlier result of this one. The outer error says that the new
    /// result is not to be saved, and the inner that the run stops once it is.
    pub(super) fn supersede(
        &mut self,
        task: &Task<'_>,
        position: Position,
        reply: &Reply,
        tasks: &[Option<Task<'_>>],
    ) -> Result<Result<(), Failure>, Failure> {
        let mut trail = lock(self.trail);
        let saved =
            trail.journal.as_ref().and_then(|it| it.result(&CallId::at(task.step.id, position)));
        let Some(saved) = saved.cloned() else { return Ok(Ok(())) };
        let saved = saved.reveal(trail.secrets());
        let earlier = record::ending(&saved.value).expect("the journal checked its records");
        let mut changed = self.readers.differing(task.index, &earlier, reply);
        changed.extend(self.needing_a_lost_secret(task, &saved));
        let journal = trail.journal.as_ref().expect("it had the result");
        let is_changed = |it: &&Task<'_>| {
            self.unsettled.unmet.contains(&task.index) || changed.contains(&it.index)
        };
        let outdated: Vec<_> =
            users(journal, task, tasks.iter().flatten()).filter(is_changed).collect();

        let is_read_again = |it: &Task<'_>| it.sending.read_only && self.waiting[it.index];
        let stop = outdated.iter().find(|it| !self.has_word(it.index) && !is_read_again(it));
        let stop = stop.map(|it| match self.unsettled.for_output.contains(&task.index) {
            true => Failure::at(task.index)(Cause::StandIn),
            false => Failure::at(it.index)(Cause::Outdated { source: task.step.id }),
        });
        match stop {
            // A read can be made once more, so the journal stays as it was.
            Some(failure) if task.sending.read_only => Err(failure),
            _ => {
                for user in outdated {
                    self.unsettled.deferred.remove(&user.index);
                    trail.outdated(user.step, task.step).map_err(Failure::of_run)?;
                }
                Ok(stop.map_or(Ok(()), Err))
            }
        }
    }

    fn note_saved_secrets(&self, journal: &Journal, task: &Task<'_>, trail: &mut Trail<'_>) {
        for saved in journal.calls_of(task.step.id).iter().filter_map(|call| journal.result(call)) {
            let saved = saved.clone().reveal(trail.secrets());
            let (lost, start) =
                (self.needing_a_lost_secret(task, &saved), (task.step.id, task.step.depth()));
            let reply = record::ending(&saved.value).expect("the journal checked its records");
            self.readers.note_secrets(start, &reply, &lost, trail);
            trail.note_reply(task.step, &reply);
        }
    }

    fn pasts(&mut self, journal: &Journal, tasks: &[&Task<'_>], secrets: &Secrets) -> Vec<Past> {
        let writes = tasks.iter().filter(|task| !task.sending.read_only);
        let writes = writes
            .flat_map(|task| journal.calls_of(task.step.id).iter().map(|call| (task.index, call)));
        let writes = writes.filter(|(_, call)| journal.progress(call).has_begun());
        let last = writes.max_by_key(|(_, call)| journal.progress(call).position);
        self.unsettled.last_write = last.map(|(index, call)| (index, call.position));
        let mut pasts: Vec<_> =
            tasks.iter().map(|task| self.past(journal, task, secrets)).collect();
        let place = |index: usize| tasks.binary_search_by_key(&index, |task| task.index).ok();
        // A step that may be called needs the secrets of its parents, and puts its children in doubt.
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for (at, task) in tasks.iter().enumerate() {
                let may_be_called = |index| {
                    place(index).is_some_and(|at| !pasts[at].is_restored() || pasts[at].is_deferred)
                };
                let mut lapsed = Vec::new();
                for (&position, kept) in &pasts[at].kept {
                    if kept.needed_by.iter().any(|&reader| may_be_called(reader)) {
                        lapsed.push((position, Cause::SecretNotSaved));
                    } else if kept.has_stand_in && !self.job.options.allows_stand_ins {
                        self.unsettled.for_output.insert(task.index);
                        lapsed.push((position, Cause::StandIn));
                    }
                }
                let mut parents =
                    task.step.depends_on.iter().filter_map(|id| self.job.index_of(id));
                let is_in_doubt = !may_be_called(task.index)
                    && self.has_word(task.index)
                    && parents.any(may_be_called);
                is_settled &= lapsed.is_empty() && !is_in_doubt;
                pasts[at].is_deferred |= is_in_doubt;
                lapsed.sort_by_key(|(position, _)| *position);
                for (position, cause) in lapsed {
                    self.again(task, &mut pasts[at], position, Some(cause));
                }
            }
        }
        // These ran too early, whatever the polling now finds.
        for source in tasks.iter().filter(|task| self.unsettled.unmet.contains(&task.index)) {
            for user in
                users(journal, source, tasks.iter().copied()).filter(|it| !self.has_word(it.index))
            {
                let past = &mut pasts[place(user.index).expect("it is one of the tasks")];
                if past.is_restored() || past.obstacle.is_some() || !user.sending.read_only {
                    past.obstacle =
                        Some((Position::ONLY, Cause::Outdated { source: source.step.id }));
                }
            }
        }
        pasts
    }
}

/// The steps that depend on `source`, and have acted on its saved result or may have.
fn users<'t, 'a>(
    journal: &Journal,
    source: &Task<'_>,
    tasks: impl Iterator<Item = &'t Task<'a>>,
) -> impl Iterator<Item = &'t Task<'a>>
where
    'a: 't,
{
    tasks.filter(|task| task.step.depends_on.contains(&source.step.id)).filter(|task| {
        let mut calls = journal.calls_of(task.step.id).iter().map(|call| journal.progress(call));
        journal.shape(task.step.id).is_some()
            || calls.any(|it| it.is_finished() || it.is_unknown() && !task.sending.read_only)
    })
}
