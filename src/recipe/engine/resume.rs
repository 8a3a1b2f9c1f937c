//! Resumes a run from its state file, with the results that are saved there.
//!
//! A saved result is used only if it comes back exactly, as far as anyone will read it. Otherwise
//! its step is called again if that is safe, and the run stops if it is not.

use std::path::Path;

use serde_json::Value;

use super::call::read;
use super::identity::Opened;
use super::task::Task;
use super::trail::Trail;
use super::{Engine, Failure};
use crate::journal::Journal;
use crate::journal::record::{self, CallId};
use crate::lock::lock;
use crate::recipe::checked::Checked;
use crate::recipe::{Cause, Event};
use crate::secret::{Hidden, Secrets};
use crate::transport::Reply;

/// What becomes of a step.
enum Fate {
    Restore(Box<Saved>),
    Call,
    Stop(Cause),
}

struct Saved {
    result: Checked,
    /// The steps that would be sent a stand-in from it.
    needed_by: Vec<usize>,
    has_stand_in: bool,
    is_deferred: bool,
}

impl Engine<'_, '_> {
    /// Opens the state file, and accepts the result of each step that need not be called again.
    pub(super) fn resume(&mut self, path: &Path, tasks: &[&Task<'_>]) -> Result<(), Failure> {
        let mut trail = lock(self.trail);
        let Opened { mut journal, missing } = self.open_journal(path, tasks, &mut trail)?;
        // A parameter may be secret now that was not then.
        tasks.iter().for_each(|task| self.note_saved_secrets(&journal, task, &mut trail));
        let fates = self.fates(&journal, tasks, trail.secrets());
        let mut outcome = Ok(());
        let mut restored = Vec::new();
        for (task, fate) in tasks.iter().zip(fates) {
            match fate {
                Fate::Restore(saved) if saved.is_deferred => {
                    self.unsettled.deferred.insert(task.index, saved.result);
                }
                Fate::Restore(saved) => {
                    // A finished step is not held to its arguments again: they may hold stand-ins.
                    self.arguments.take(task.index);
                    restored.push((task, saved.result));
                }
                Fate::Call => {}
                Fate::Stop(cause) => outcome = outcome.and(Err(Failure::at(task.index)(cause))),
            }
        }
        if outcome.is_ok() {
            let saved = journal.save(trail.secrets());
            let saved = saved
                .and_then(|()| missing.into_iter().try_for_each(|it| journal.append(it, false)));
            outcome = saved.map_err(Failure::of_run);
        }
        trail.journal = Some(journal);
        drop(trail);
        restored
            .into_iter()
            .fold(outcome, |outcome, (task, result)| outcome.and(self.restore(task, result)))
    }

    pub(super) fn restore(&mut self, task: &Task<'_>, result: Checked) -> Result<(), Failure> {
        let reply = &result.reply;
        self.job.report(|| Event::Restored { step: task.step, result: reply.value(), reply });
        self.accept(task.index, result)
    }

    /// Looks at the steps that used an earlier result of this one. The outer error says that the new
    /// result is not to be saved, and the inner that the run stops once it is.
    pub(super) fn supersede(
        &mut self,
        task: &Task<'_>,
        reply: &Reply,
        tasks: &[Option<Task<'_>>],
    ) -> Result<Result<(), Failure>, Failure> {
        let mut trail = lock(self.trail);
        let saved = trail.journal.as_ref().and_then(|it| it.result(&CallId::step(task.step.id)));
        let Some(saved) = saved.cloned() else { return Ok(Ok(())) };
        let saved = saved.reveal(trail.secrets());
        let mut changed =
            self.arguments.differing(task.index, &saved.value["result"], reply.value());
        changed.extend(self.needing_a_lost_secret(task, &saved));
        let journal = trail.journal.as_ref().expect("it had the result");
        let is_changed = |it: &&Task<'_>| {
            self.unsettled.unmet.contains(&task.index) || changed.contains(&it.index)
        };
        let outdated: Vec<_> =
            users(journal, task, tasks.iter().flatten()).filter(is_changed).collect();

        let is_read_again = |it: &Task<'_>| it.sending.read_only && self.waiting[it.index];
        let stop = outdated.iter().find(|it| !self.has_word(it) && !is_read_again(it));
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
        if let Some(saved) = journal.result(&CallId::step(task.step.id)) {
            let saved = saved.clone().reveal(trail.secrets());
            let lost = self.needing_a_lost_secret(task, &saved);
            self.arguments.note_secrets(
                task.index,
                &saved.value["result"].clone().into(),
                &lost,
                trail,
            );
        }
    }

    fn fates(&mut self, journal: &Journal, tasks: &[&Task<'_>], secrets: &Secrets) -> Vec<Fate> {
        let writes = tasks.iter().filter(|task| !task.sending.read_only);
        let writes = writes.map(|task| (task.index, journal.progress(&CallId::step(task.step.id))));
        let writes = writes.filter(|(_, progress)| progress.is_finished() || progress.is_unknown());
        self.unsettled.last_write =
            writes.max_by_key(|(_, it)| it.position).map(|(index, _)| index);
        let mut fates: Vec<_> =
            tasks.iter().map(|task| self.fate(journal, task, secrets)).collect();
        let position = |index: usize| tasks.binary_search_by_key(&index, |task| task.index).ok();
        // A step that may be called needs the secrets of its parents, and puts its children in doubt.
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for (at, task) in tasks.iter().enumerate() {
                let Fate::Restore(saved) = &fates[at] else { continue };
                let may_be_called = |index| {
                    let fate = position(index).map(|at| &fates[at]);
                    fate.is_some_and(|it| !matches!(it, Fate::Restore(saved) if !saved.is_deferred))
                };
                let mut parents =
                    task.step.depends_on.iter().filter_map(|id| self.job.index_of(id));
                if saved.needed_by.iter().any(|&reader| may_be_called(reader)) {
                    fates[at] = self.again(task, Cause::SecretNotSaved);
                } else if saved.has_stand_in && !self.job.options.allows_stand_ins {
                    self.unsettled.for_output.insert(task.index);
                    fates[at] = self.again(task, Cause::StandIn);
                } else if !saved.is_deferred && self.has_word(task) && parents.any(may_be_called) {
                    let Fate::Restore(saved) = &mut fates[at] else { continue };
                    saved.is_deferred = true;
                } else {
                    continue;
                }
                is_settled = false;
            }
        }
        // These ran too early, whatever the polling now finds.
        for source in tasks.iter().filter(|task| self.unsettled.unmet.contains(&task.index)) {
            for user in
                users(journal, source, tasks.iter().copied()).filter(|it| !self.has_word(it))
            {
                let at = position(user.index).expect("it is one of the tasks");
                if !matches!(fates[at], Fate::Call) || !user.sending.read_only {
                    fates[at] = Fate::Stop(Cause::Outdated { source: source.step.id });
                }
            }
        }
        fates
    }

    /// What becomes of a step, as far as its own records say.
    fn fate(&mut self, journal: &Journal, task: &Task<'_>, secrets: &Secrets) -> Fate {
        let call = CallId::step(task.step.id);
        let progress = journal.progress(&call);
        let source = progress.outdated_by.as_deref().and_then(|id| self.job.index_of(id));
        match source.map(|index| self.job.steps[index].id) {
            Some(_) if task.sending.read_only || self.has_word(task) => return Fate::Call,
            Some(source) => return Fate::Stop(Cause::Outdated { source }),
            None if progress.is_polled
                && !progress.is_finished()
                && task.until.is_none()
                && !self.has_word(task) =>
            {
                let message = "an earlier run was polling it, and this one has no condition for it; \
                               give the condition again, or have the step repeated once";
                return Fate::Stop(Cause::Options { message: message.to_owned() });
            }
            None if progress.is_unknown() && !task.sending.read_only => {
                return self.again(task, Cause::UnknownOutcome);
            }
            None => {}
        }
        let Some(saved) = journal.result(&call) else { return Fate::Call };
        let saved = saved.clone().reveal(secrets);
        let reply = record::reply(&saved.value).expect("the journal checked its records");
        let parts: &[_] = match self.job.options.wants_replies {
            true => &["/result", "/headers", "/content", "/meta"],
            false => &["/result"],
        };
        let has_stand_in = parts.iter().any(|part| saved.marks_under(part).next().is_some());
        let result = match read(task.step, &reply) {
            Ok(typed) => Checked { reply, typed },
            Err(_) if saved.marks_under("/result").next().is_some() => {
                return self.again(task, Cause::SecretNotSaved);
            }
            Err(mut cause) => {
                if let Cause::Result { message, .. } = &mut cause {
                    *message +=
                        "; the result is saved, so mend the schema, or have the step repeated";
                }
                return self.again(task, cause);
            }
        };
        if task.until.is_some_and(|until| !(until.done)(&result)) {
            self.unsettled.unmet.insert(task.index);
            return Fate::Call;
        }
        let needed_by = self.needing_a_lost_secret(task, &saved);
        Fate::Restore(Box::new(Saved { result, needed_by, has_stand_in, is_deferred: false }))
    }

    fn again(&self, task: &Task<'_>, obstacle: Cause) -> Fate {
        // An idempotent write that is sent again would undo any that came after it.
        let is_last_write = self.unsettled.last_write == Some(task.index);
        if task.sending.read_only || task.sending.repeatable && is_last_write || self.has_word(task)
        {
            Fate::Call
        } else {
            Fate::Stop(obstacle)
        }
    }

    fn has_word(&self, task: &Task<'_>) -> bool {
        self.job.options.repeat.iter().any(|id| id == task.step.id)
    }

    /// The steps that read a part of a saved result where a secret could not be put back.
    fn needing_a_lost_secret(&self, task: &Task<'_>, saved: &Hidden) -> Vec<usize> {
        if saved.marks_under("/result").next().is_none() {
            Vec::new()
        } else if saved.marks_under("/result").any(|mark| mark.is_key) {
            // Any path may have gone through that key.
            self.arguments.readers_of(task.index).collect()
        } else {
            let contrast: Value = saved.contrast();
            self.arguments.differing(task.index, &saved.value["result"], &contrast["result"])
        }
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
        let progress = journal.progress(&CallId::step(task.step.id));
        progress.is_finished() || progress.is_unknown() && !task.sending.read_only
    })
}
