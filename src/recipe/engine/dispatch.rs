//! Turns steps into calls, and the replies to those into the results of steps.

use agentbind_core::recipe::reach::Gap;
use serde_json::Value;

use super::admission::check_digits;
use super::board::{Batch, Board, Errand};
use super::call::Outcome;
use super::draft::{Skip, Stage};
use super::task::Task;
use super::trail::Ending;
use super::{Engine, Failure};
use crate::lock::lock;
use crate::recipe::checked::Checked;
use crate::recipe::paging::Reading;
use crate::recipe::{Cause, Event};
use crate::transport::{self, ErrorKind, Reply};

impl<'a> Engine<'a, '_> {
    /// The next call that may be sent beside those in flight.
    pub(super) fn next_errand<'b>(
        &mut self,
        board: &mut Board<'b>,
        in_flight: usize,
    ) -> Result<Option<Errand<'b>>, Failure>
    where
        'a: 'b,
    {
        loop {
            let Some(task) = board.due.last().map(|errand| errand.task).or(board.feeding) else {
                let next =
                    board.schedule.start_next().and_then(|index| board.tasks[index].as_ref());
                let Some(task) = next else { return Ok(None) };
                self.start(board, task)?;
                continue;
            };
            if in_flight >= if task.sending.read_only { self.job.client.overlap } else { 1 } {
                return Ok(None);
            }
            let Some(mut errand) = board.due.pop() else {
                self.feed(board, task)?;
                continue;
            };
            let Some(reply) = self.recall(&mut errand)? else { return Ok(Some(errand)) };
            let reading = errand.read_page(&reply).transpose();
            let reading = reading.map_err(Failure::in_call(task.index, errand.position()))?;
            self.proceed(board, errand, (reply.into(), reading), true)?;
        }
    }

    fn start<'b>(&mut self, board: &mut Board<'b>, task: &'b Task<'b>) -> Result<(), Failure>
    where
        'a: 'b,
    {
        let (index, step) = (task.index, task.step);
        if let Some(result) = self.unsettled.deferred.remove(&index) {
            let recorded = lock(self.trail).restored(step).map_err(Failure::of_run);
            self.restore(task, result).and(recorded)?;
        }
        let draft = self.arguments.take(index).filter(|_| std::mem::take(&mut self.waiting[index]));
        let Some(mut draft) = draft else {
            board.schedule.finish(index);
            return Ok(());
        };
        let (count, calls) = match &draft.stage {
            Stage::Skipped(Skip { gap, reason }) if step.has_gaps => {
                self.job.report(|| Event::Skipped { step, reason });
                board.schedule.finish(index);
                return self.accept(index, Reply::skipped(*gap).into());
            }
            // Only a step that runs alone can be given a reply that its types rule out.
            Stage::Waiting | Stage::Skipped(_) => {
                let message = "it was given the reply of a step that has no value".to_owned();
                return Err(Failure::at(index)(Cause::Options { message }));
            }
            Stage::Whole => {
                board.due.push(Errand::new(task, None, draft.arguments.value.take()));
                (1, 1)
            }
            Stage::Elements(items) => {
                let calls = items.iter().filter(|item| item.has_value()).count();
                // An element that is restored takes no call.
                if self.job.options.state_file.is_none() {
                    self.job.client.guarded(|it| it.afford(calls)).map_err(Failure::at(index))?;
                }
                board.feeding = Some(task).filter(|_| !items.is_empty());
                (items.len(), calls)
            }
        };
        self.job.report(|| Event::Started { step });
        let (results, pages) = ((0..count).map(|_| None).collect(), Default::default());
        board.batches[index] =
            Some(Batch { draft, started: 0, open: count, calls, ended: 0, results, pages });
        if count == 0 { self.finish(board, task) } else { Ok(()) }
    }

    /// Starts the next element. Its arguments are made only now, so that those of all are never held at once.
    fn feed<'b>(&mut self, board: &mut Board<'b>, task: &'b Task<'b>) -> Result<(), Failure> {
        let batch = board.batches[task.index].as_mut().expect("it is under way");
        let Stage::Elements(items) = &batch.draft.stage else {
            unreachable!("only a fan-out is fed")
        };
        let element = batch.started;
        batch.started += 1;
        board.feeding = Some(task).filter(|_| batch.started < items.len());
        let arguments = match items[element].skipped_for() {
            Some(gap) => Ok(Err(gap)),
            None => batch.draft.of_element(&items[element], &self.results),
        };
        match arguments.map_err(Failure::at(task.index))? {
            Ok(arguments) => board.due.push(Errand::new(task, Some(element), arguments.value)),
            Err(gap) => self.end_element(board, task, element, Reply::skipped(gap).into())?,
        }
        Ok(())
    }

    /// Saves how a call ended, and goes on from there.
    pub(super) fn land<'b>(
        &mut self,
        board: &mut Board<'b>,
        mut errand: Errand<'b>,
        outcome: Outcome,
    ) -> Result<(), Failure> {
        let (task, position) = (errand.task, errand.position());
        let failure = Failure::in_call(task.index, position);
        let (result, tolerated, invalid) = match outcome {
            Outcome::Replied(result) => (result, None, None),
            Outcome::Tolerated(error) => (Reply::tolerated(&error).into(), Some(error), None),
            Outcome::Invalid(reply, cause) => (reply.into(), None, Some(*cause)),
            Outcome::Halted => return Ok(()),
            Outcome::Unsent => {
                self.waiting[task.index] |= position.is_first();
                return Ok(());
            }
            Outcome::Failed(cause) => return Err(failure(cause)),
        };
        let (reply, start) = (&result.reply, (task.step.id, task.step.depth()));
        let mut trail = lock(self.trail);
        self.readers.note_secrets(start, reply, &[], &mut trail);
        if trail.is_watched() {
            trail.note_reply(task.step, reply);
        }
        trail.recognize(reply);
        drop(trail);
        let reading = errand.read_page(reply).filter(|_| invalid.is_none()).transpose();
        if let Err(cause) = &reading
            && errand.pager.as_ref().is_some_and(|pager| !pager.request.is_once)
        {
            // It is saved as a failure, so that a resumed run asks for the page again.
            let error = transport::Error::new(ErrorKind::InvalidResponse, cause.to_string());
            let error = error.with_reply(result.reply);
            let _ = lock(self.trail).ended(errand.entry(), Ending::Failed(&error));
            return Err(failure(cause.clone()));
        }
        let goes_on = self.supersede(task, position, reply, board.tasks)?;
        // Even an invalid result is saved: the call is finished, and the schema may be what is wrong.
        let ending = tolerated.as_ref().map_or(Ending::Replied(reply), Ending::Tolerated);
        let saved = lock(self.trail).ended(errand.entry(), ending).map_err(&failure);
        if let Some(cause) = invalid {
            self.results.steps[task.index] = Some(result).filter(|_| task.step.depth() == 0);
            return Err(failure(cause));
        }
        let reading = reading.map_err(&failure)?;
        if let Some(error) = tolerated.as_ref().filter(|_| reading.is_none()) {
            let (step, element, status) = (task.step, position.element, error.status());
            self.job.report(|| Event::Tolerated { step, element, status });
        }
        (errand.is_live, errand.was_lost) = (true, false);
        let proceeded = self.proceed(board, errand, (result, reading), false);
        saved.and(goes_on).and(proceeded)
    }

    /// Goes on to the next page, or ends the element.
    fn proceed<'b>(
        &mut self,
        board: &mut Board<'b>,
        mut errand: Errand<'b>,
        (mut result, reading): (Checked, Option<Reading>),
        is_restored: bool,
    ) -> Result<(), Failure> {
        let (task, element, position) = (errand.task, errand.element, errand.position());
        let (step, failure) = (task.step, Failure::in_call(task.index, position));
        let (Some(pager), Some(paging), Some(reading)) =
            (&mut errand.pager, step.paging(), reading)
        else {
            let result =
                Checked { reply: result.reply.for_step(position.page.is_some()), ..result };
            return self.end_element(board, task, element.unwrap_or_default(), result);
        };
        let (is_kept, goes_on) = (reading.is_kept, reading.goes_on());
        let has_another = reading.leads_further() && !paging.looks_past_the_end();
        pager.turn(reading, &mut result, step.reader(), &mut errand.arguments).map_err(&failure)?;
        let batch = board.batches[task.index].as_mut().expect("it is under way");
        let pages = batch.pages.entry(element).or_default();
        let (page, limit) = (pages.len() + 1, step.max_pages.unwrap_or_default());
        if is_kept {
            self.job.report(|| Event::Page { step, element, page, is_restored });
            pages.push(result);
        }
        if pages.len() + usize::from(has_another) > limit {
            return Err(Failure::in_call(task.index, position.without_page())(
                Cause::TooManyPages { limit },
            ));
        }
        if !goes_on {
            let result = Checked::of_parts(batch.pages.remove(&element).unwrap_or_default());
            return self.end_element(board, task, element.unwrap_or_default(), result);
        }
        let failure = Failure::in_call(task.index, errand.position());
        self.arguments.count_calls(1).map_err(&failure)?;
        if let Some(name) = paging.parameter.first() {
            check_digits(name, paging.place(&errand.arguments)).map_err(&failure)?;
        }
        batch.draft.admission.check(&errand.arguments, &[]).map_err(failure)?;
        board.due.push(errand);
        Ok(())
    }

    fn end_element(
        &mut self,
        board: &mut Board<'_>,
        task: &Task<'_>,
        element: usize,
        result: Checked,
    ) -> Result<(), Failure> {
        let batch = board.batches[task.index].as_mut().expect("it is under way");
        if task.step.for_each.is_some() && result.reply.skipped_for().is_none() {
            batch.ended += 1;
            let (step, ended, total) = (task.step, batch.ended, batch.calls);
            self.job.report(|| Event::Element { step, element, ended, total });
        }
        batch.results[element] = Some(result);
        batch.open -= 1;
        if batch.open == 0 { self.finish(board, task) } else { Ok(()) }
    }

    fn finish(&mut self, board: &mut Board<'_>, task: &Task<'_>) -> Result<(), Failure> {
        let batch = board.batches[task.index].take().expect("it is under way");
        let mut results = batch.results.into_iter().flatten();
        let mut result = match task.step.for_each {
            Some(_) => Checked::of_parts(results.collect()),
            None => results.next().expect("its one call has ended"),
        };
        board.schedule.finish(task.index);
        result.reply.set_left_out(self.arguments.left_out[task.index]);
        let reply = &result.reply;
        let saved = match task.step.depth() {
            0 => Ok(()),
            _ => {
                lock(self.trail).whole(task.step, || shape(reply)).map_err(Failure::at(task.index))
            }
        };
        self.job.report(|| Event::Finished { step: task.step, result: reply.value(), reply });
        saved.and(self.accept(task.index, result))
    }
}

/// Which calls a result is made of: an array for its parts, `true` for a call, and for none `null`
/// or a word for the reason.
fn shape(reply: &Reply) -> Value {
    match reply.skipped_for() {
        Some(Gap::Tolerated) => "tolerated".into(),
        Some(Gap::Undecided) => "undecided".into(),
        Some(_) => Value::Null,
        None if reply.has_parts() => reply.parts().iter().map(shape).collect(),
        None => true.into(),
    }
}
