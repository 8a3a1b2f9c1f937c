//! The one engine behind generated functions and `agentbind run`.
//!
//! All that can be checked is checked before the first call. After that, steps start as
//! [`schedule`] allows, and each result is checked, saved and handed on before another starts.

mod admission;
mod alarm;
mod arguments;
mod call;
mod failure;
mod identity;
mod job;
mod resume;
mod schedule;
mod state;
pub(crate) mod task;
mod trace;
mod trail;

use std::future::poll_fn;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::task::Poll;

use serde_json::Value;

use self::alarm::Alarm;
use self::arguments::Arguments;
use self::call::{Caller, Outcome};
use self::failure::Failure;
pub use self::job::Outputs;
pub(crate) use self::job::{Job, Options};
use self::schedule::Schedule;
use self::state::{Engine, Unsettled};
use self::task::Task;
use self::trail::Trail;
use super::checked::Checked;
use super::error::Report;
use super::{Error, Event};
use crate::lock::lock;
use crate::transport::Boxed;

pub(super) async fn run(mut job: Job<'_>) -> Result<Outputs, Error> {
    let (inputs, given) = (std::mem::take(&mut job.inputs), std::mem::take(&mut job.given));
    let trail = Mutex::new(Trail::new(job.client, &job.options.headers));
    let mut engine = Engine {
        job: &job,
        arguments: Arguments::new(&job),
        trail: &trail,
        results: job.steps.iter().map(|step| (step.id, None)).collect(),
        waiting: inputs.iter().map(Option::is_some).collect(),
        unsettled: Unsettled::default(),
    };
    let run = async move {
        let outcome = engine.drive(inputs, given).await;
        engine.conclude(outcome)
    };
    trace::in_run_span(job.recipe, run).await
}

/// A step that has ended, with the arguments that it was sent.
type Landing<'a> = (&'a Task<'a>, Value, Outcome);

impl Engine<'_, '_> {
    async fn drive(
        &mut self,
        inputs: Vec<Option<Value>>,
        given: Vec<(usize, Value)>,
    ) -> Result<(), Failure> {
        let job = self.job;
        let by_index = task::tasks(job, &self.waiting)?;
        let mut tasks: Vec<_> = by_index.iter().flatten().collect();
        for (task, input) in tasks.iter().zip(inputs.into_iter().flatten()) {
            self.arguments
                .begin(task, input, &mut lock(self.trail))
                .map_err(Failure::at(task.index))?;
        }
        for (source, result) in given {
            let result = result.into();
            self.arguments.note_secrets(source, &result, &[], &mut lock(self.trail));
            self.arguments.fill(source, &result)?;
        }
        if let Some(path) = &job.options.state_file {
            self.resume(path, &tasks)?;
        }
        let restored: Vec<_> = tasks.extract_if(.., |task| !self.waiting[task.index]).collect();

        let caller =
            Caller { job, trail: self.trail, alarm: Alarm::default(), halted: false.into() };
        // Each server is reached now, so that the last cannot be found missing after paid calls.
        for (position, task) in tasks.iter().enumerate() {
            if !tasks[..position].iter().any(|it| ptr::addr_eq(it.transport, task.transport)) {
                caller.connect(task).await.map_err(Failure::at(task.index))?;
            }
        }
        let restored = restored.iter().map(|task| task.step);
        lock(self.trail).begin_recording(restored).map_err(Failure::of_run)?;
        self.call_all(&caller, &by_index).await
    }

    async fn call_all(
        &mut self,
        caller: &Caller<'_, '_>,
        tasks: &[Option<Task<'_>>],
    ) -> Result<(), Failure> {
        // A restored step keeps its place, so that its children wait for a parent that is called again.
        let read_only =
            |index: usize| Some(tasks[index].as_ref()?.sending.read_only || !self.waiting[index]);
        let mut schedule = Schedule::new(self.job, read_only);
        let mut in_flight: Vec<Boxed<'_, Landing<'_>>> = Vec::new();
        let mut outcome = Ok(());
        loop {
            while outcome.is_ok()
                && let Some(task) = schedule.start_next().and_then(|index| tasks[index].as_ref())
            {
                if let Some(result) = self.unsettled.deferred.remove(&task.index) {
                    let recorded = lock(self.trail).restored(task.step).map_err(Failure::of_run);
                    outcome = self.restore(task, result).and(recorded);
                    caller.halted.store(outcome.is_err(), Ordering::Relaxed);
                }
                if !std::mem::take(&mut self.waiting[task.index]) {
                    schedule.finish(task.index);
                    continue;
                }
                self.job.report(|| Event::Started { step: task.step });
                let arguments = self.arguments.take(task.index);
                in_flight.push(Box::pin(trace::in_call_span(task, async move {
                    let ended = caller.perform(task, &arguments).await;
                    (task, arguments, ended)
                })));
            }
            // After a failure the calls in flight still land: they are paid for already.
            let Some((task, arguments, ended)) = next_landing(&mut in_flight).await else {
                return outcome;
            };
            schedule.finish(task.index);
            outcome = outcome.and(self.land(task, &arguments, ended, tasks));
            caller.halted.store(outcome.is_err(), Ordering::Relaxed);
        }
    }

    fn land(
        &mut self,
        task: &Task<'_>,
        arguments: &Value,
        outcome: Outcome,
        tasks: &[Option<Task<'_>>],
    ) -> Result<(), Failure> {
        let failure = Failure::at(task.index);
        let (result, invalid) = match outcome {
            Outcome::Replied(result) => (result, None),
            Outcome::Invalid(reply, cause) => (Checked { reply, typed: None }, Some(cause)),
            Outcome::Halted => return Ok(()),
            Outcome::Unsent => {
                self.waiting[task.index] = true;
                return Ok(());
            }
            Outcome::Failed(cause) => return Err(failure(cause)),
        };
        let reply = &result.reply;
        self.arguments.note_secrets(task.index, &reply.json, &[], &mut lock(self.trail));
        lock(self.trail).recognize(reply);
        let goes_on = self.supersede(task, reply, tasks)?;
        // Even an invalid result is saved: the call is finished, and the schema may be what is wrong.
        let saved = lock(self.trail).ended(task.entry(arguments), Ok(reply), true);
        if let Some(cause) = invalid {
            self.results[task.index].1 = Some(result);
            return Err(failure(cause));
        }
        self.job.report(|| Event::Finished { step: task.step, result: reply.value(), reply });
        let accepted = self.accept(task.index, result);
        saved.map_err(failure).and(goes_on).and(accepted)
    }

    fn conclude(mut self, outcome: Result<(), Failure>) -> Result<Outputs, Error> {
        let mut trail = lock(self.trail);
        if self.job.options.hide_secrets_in_results {
            for result in self.results.iter_mut().filter_map(|(_, result)| result.as_mut()) {
                result.reply = trail.hide_reply(&result.reply);
            }
        }
        let mut outputs = Outputs(self.results);
        let Err(Failure { step, mut cause }) = outcome else { return Ok(outputs) };
        trail.hide_cause(&mut cause);
        let id = |index: usize| self.job.steps[index].id;
        let not_run = (0..self.waiting.len()).filter(|&it| self.waiting[it] && Some(it) != step);
        trace::failure(step.map(id));
        Err(Error(Box::new(Report {
            recipe: self.job.recipe,
            step: step.map(id),
            tool: step.map(|index| self.job.steps[index].tool),
            cause,
            not_run: not_run.map(id).collect(),
            replies: outputs.replies(),
            results: outputs.take_all(),
        })))
    }
}

async fn next_landing<T>(in_flight: &mut Vec<Boxed<'_, T>>) -> Option<T> {
    poll_fn(|context| {
        for position in 0..in_flight.len() {
            if let Poll::Ready(landing) = in_flight[position].as_mut().poll(context) {
                drop(in_flight.remove(position));
                return Poll::Ready(Some(landing));
            }
        }
        if in_flight.is_empty() { Poll::Ready(None) } else { Poll::Pending }
    })
    .await
}
