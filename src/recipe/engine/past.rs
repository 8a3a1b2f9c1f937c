//! What a state file holds of one step, and which of its calls need not be made again.

use std::collections::HashMap;

use agentbind_core::recipe::condition::Truth;
use agentbind_core::recipe::reach::Gap;
use serde_json::Value;

use super::Engine;
use super::call::read;
use super::task::Task;
use crate::journal::Journal;
use crate::journal::record::{self, CallId, Position};
use crate::recipe::checked::Checked;
use crate::recipe::{Cause, StepInfo};
use crate::secret::{Hidden, Secrets};
use crate::transport::Reply;

/// What becomes of a step.
#[derive(Default)]
pub(super) struct Past {
    /// The calls that are not made again.
    pub kept: HashMap<Position, Kept>,
    /// Which calls its result is made of, if all are kept.
    pub shape: Option<Value>,
    /// Why the run cannot go on.
    pub obstacle: Option<(Position, Cause)>,
    pub is_deferred: bool,
}

pub(super) struct Kept {
    pub reply: Reply,
    /// The steps that would be sent a stand-in from it.
    pub needed_by: Vec<usize>,
    pub has_stand_in: bool,
}

/// Why a saved call is not kept: nothing stands in the way of making it, or this does unless it is safe to repeat.
type Lapse = Option<Cause>;

impl Past {
    pub fn is_restored(&self) -> bool {
        self.shape.is_some() && self.obstacle.is_none()
    }

    pub fn stop(&mut self, position: Position, cause: Cause) {
        self.obstacle.get_or_insert((position, cause));
    }

    /// The step's result. `None` if the file lacks a call that it says the result has.
    pub fn result(&self, step: &StepInfo) -> Option<Reply> {
        self.assemble(step, self.shape.as_ref()?, Position::ONLY)
    }

    fn assemble(&self, step: &StepInfo, shape: &Value, at: Position) -> Option<Reply> {
        let Some(parts) = shape.as_array() else {
            let page = at.page.or(step.max_pages.map(|_| 1));
            let kept = || {
                Some(
                    self.kept.get(&Position { page, ..at })?.reply.clone().for_step(page.is_some()),
                )
            };
            return match shape.as_str() {
                Some("tolerated") => Some(Reply::skipped(Gap::Tolerated)),
                Some(_) => Some(Reply::skipped(Gap::Undecided)),
                None if shape.is_null() => Some(Reply::skipped(Gap::Skipped)),
                None => kept(),
            };
        };
        let are_elements = step.for_each.is_some() && at.element.is_none();
        let inside = |index| match are_elements {
            true => Position::element(index),
            false => Position { page: Some(index + 1), ..at },
        };
        let parts =
            parts.iter().enumerate().map(|(index, it)| self.assemble(step, it, inside(index)));
        let mut parts: Vec<_> = parts.collect::<Option<_>>()?;
        if let Some(paging) = step.paging().filter(|_| !are_elements) {
            paging.remove_repeats(&mut parts);
        }
        Some(Reply::of_parts(parts))
    }
}

impl Engine<'_, '_> {
    /// What becomes of a step, as far as its own records say.
    pub(super) fn past(&mut self, journal: &Journal, task: &Task<'_>, secrets: &Secrets) -> Past {
        let (step, is_one_call) = (task.step, task.step.depth() == 0);
        let mut past = Past { shape: journal.shape(step.id).cloned(), ..Past::default() };
        let outdated_by = journal.progress(&CallId::step(step.id)).outdated_by;
        if let Some(source) = outdated_by.and_then(|id| self.job.index_of(&id)) {
            if !task.sending.read_only && !self.has_word(task.index) {
                past.stop(Position::ONLY, Cause::Outdated { source: self.job.steps[source].id });
            }
            if is_one_call {
                return past;
            }
        }
        for call in journal.calls_of(step.id) {
            let (position, progress) = (call.position, journal.progress(call));
            if progress.is_polled
                && !progress.is_finished()
                && !task.is_polled()
                && !self.has_word(task.index)
            {
                let message = "an earlier run was polling it, and this one has no condition for it; \
                               give the condition again, or have the step repeated once";
                past.stop(position, Cause::Options { message: message.to_owned() });
            } else if progress.is_unknown() && !task.sending.read_only {
                self.again(task, &mut past, position, Some(Cause::UnknownOutcome));
            } else if let Some(saved) = journal.result(call) {
                match self.keep(task, &saved.clone().reveal(secrets)) {
                    Ok(kept) => drop(past.kept.insert(position, kept)),
                    Err(lapse) => self.again(task, &mut past, position, lapse),
                }
            }
        }
        if is_one_call && !past.kept.is_empty() {
            past.shape = Some(true.into());
        }
        past
    }

    fn keep(&mut self, task: &Task<'_>, saved: &Hidden) -> Result<Kept, Lapse> {
        let reply = record::ending(&saved.value).expect("the journal checked its records");
        let is_marked = |part| saved.marks_under(part).next().is_some();
        let parts: &[_] =
            match self.job.options.wants_replies || self.job.outputs_more_than_values() {
                true => &["/result", "/headers", "/content", "/meta"],
                false => &["/result"],
            };
        let has_stand_in = parts.iter().copied().any(is_marked);
        let needed_by = self.needing_a_lost_secret(task, saved);
        let end_statuses = task.step.paging().map_or(&[][..], |paging| paging.end_statuses);
        if !reply.has_value() || reply.status.is_some_and(|it| end_statuses.contains(&it)) {
            if task.until.is_some() || !matches!(task.judge(&reply), Ok(Truth::True)) {
                self.unsettled.unmet.insert(task.index);
                return Err(None);
            }
            return Ok(Kept { reply, needed_by, has_stand_in });
        }
        let result = match read(task.step, &reply) {
            Ok(typed) => Checked { reply, typed },
            Err(_) if is_marked("/result") => return Err(Some(Cause::SecretNotSaved)),
            Err(mut cause) => {
                if let Cause::Result { message, .. } = &mut cause {
                    *message +=
                        "; the result is saved, so mend the schema, or have the step repeated";
                }
                return Err(Some(cause));
            }
        };
        // The way to the next page may lie in what was hidden.
        if task.step.paging().is_some()
            && ["/result", "/headers/link", "/url_path"].into_iter().any(is_marked)
        {
            return Err(Some(Cause::SecretNotSaved));
        }
        if !matches!(task.is_done(&result), Ok(Truth::True)) {
            self.unsettled.unmet.insert(task.index);
            return Err(None);
        }
        Ok(Kept { reply: result.reply, needed_by, has_stand_in })
    }

    /// Has a call made again if that is safe, and otherwise stops the run.
    pub(super) fn again(&self, task: &Task<'_>, past: &mut Past, position: Position, lapse: Lapse) {
        past.kept.remove(&position);
        past.shape = None;
        // An idempotent write that is sent again would undo any that came after it.
        let is_last_write = self.unsettled.last_write == Some((task.index, position));
        let is_safe = task.sending.read_only || task.sending.repeatable && is_last_write;
        if let Some(obstacle) = lapse.filter(|_| !is_safe && !self.has_word(task.index)) {
            past.stop(position, obstacle);
        }
    }

    /// The steps that read a part of a saved reply where a secret could not be put back.
    pub(super) fn needing_a_lost_secret(&self, task: &Task<'_>, saved: &Hidden) -> Vec<usize> {
        let marks = || saved.marks.iter().filter(|mark| !mark.is_under("/arguments"));
        if marks().next().is_none() {
            return Vec::new();
        }
        if saved.marks_under("/result").any(|mark| mark.is_key) {
            // Any path may have gone through that key.
            return self.readers.steps(task.step.id).collect();
        }
        match (record::ending(&saved.value), record::ending(&saved.contrast())) {
            (Some(reply), Some(contrast)) => self.readers.differing(task.index, &reply, &contrast),
            _ => self.readers.steps(task.step.id).collect(),
        }
    }
}
