//! The one engine behind generated functions and `agentbind run`.
//!
//! All that can be checked is checked before the first call. After that, steps start as
//! [`schedule`] allows, and each result is checked, saved and handed on before another starts.

mod alarm;
mod arguments;
mod call;
mod job;
pub(crate) mod plan;
pub(crate) mod reply;
mod resume;
mod schedule;
pub(crate) mod secrets;
mod state;
mod trace;

use std::future::poll_fn;
use std::ptr;
use std::sync::atomic::Ordering;
use std::task::Poll;

use serde_json::Value;

use self::alarm::Alarm;
use self::arguments::Arguments;
use self::call::{Caller, Outcome};
pub use self::job::Outputs;
pub(crate) use self::job::{Job, Options};
use self::plan::Task;
use self::reply::Reply;
use self::schedule::Schedule;
use self::secrets::Secrets;
use self::state::State;
use super::error::Report;
use super::{Cause, Error, Event};
use crate::recording::RecordedCall;
use crate::transport::json::Json;
use crate::transport::{self, Boxed};

/// How much of a server's words an error keeps.
const LONGEST_QUOTE: usize = 2000;

pub(super) async fn run(mut job: Job<'_>) -> Result<Outputs, Error> {
    let (inputs, given) = (std::mem::take(&mut job.inputs), std::mem::take(&mut job.given));
    let mut engine = Engine {
        job: &job,
        arguments: Arguments::new(&job),
        secrets: Secrets::new(job.client),
        replies: job.steps.iter().map(|step| (step.id, None)).collect(),
        waiting: inputs.iter().map(Option::is_some).collect(),
    };
    let run = async move {
        let outcome = engine.drive(inputs, given).await;
        engine.conclude(outcome)
    };
    trace::in_run_span(job.recipe, run).await
}

struct Engine<'a> {
    job: &'a Job<'a>,
    arguments: Arguments<'a>,
    secrets: Secrets<'a>,
    replies: Vec<(&'static str, Option<Reply>)>,
    /// The steps that are to run and have not started.
    waiting: Vec<bool>,
}

struct Failure {
    step: Option<usize>,
    cause: Cause,
}

impl Failure {
    fn of_run(cause: Cause) -> Self {
        Self { step: None, cause }
    }

    fn at(step: usize) -> impl Fn(Cause) -> Self {
        move |cause| Self { step: Some(step), cause }
    }
}

/// A step that has ended, with the arguments that it was sent.
type Landing<'a> = (&'a Task<'a>, Value, Outcome);

impl Engine<'_> {
    async fn drive(
        &mut self,
        inputs: Vec<Option<Value>>,
        given: Vec<(usize, Value)>,
    ) -> Result<(), Failure> {
        let job = self.job;
        let by_index = plan::tasks(job, &self.waiting)?;
        let mut tasks: Vec<_> = by_index.iter().flatten().collect();
        for (task, input) in tasks.iter().zip(inputs.into_iter().flatten()) {
            self.arguments
                .begin(task, input, &mut self.secrets)
                .map_err(Failure::at(task.index))?;
        }
        for (source, result) in given {
            let result = result.into();
            self.arguments.note_secrets(source, &result, &mut self.secrets);
            self.arguments.fill(source, &result)?;
        }
        let state_file = job.options.state_file.as_ref();
        let state = state_file.map(|path| self.resume(path, &tasks)).transpose()?;
        tasks.retain(|task| self.waiting[task.index]);

        let (state, alarm) = (state.as_ref(), Alarm::default());
        let caller = Caller { job, state, alarm, halted: false.into() };
        // Each server is reached now, so that the last cannot be found missing after paid calls.
        for (position, task) in tasks.iter().enumerate() {
            if !tasks[..position].iter().any(|it| ptr::addr_eq(it.transport, task.transport)) {
                caller.connect(task).await.map_err(Failure::at(task.index))?;
            }
        }
        if let Some(recorder) = &job.client.recorder {
            let is_resumed = self.replies.iter().any(|(_, reply)| reply.is_some());
            recorder.open(is_resumed).map_err(Failure::of_run)?;
        }
        self.call_all(&caller, &by_index).await
    }

    async fn call_all(
        &mut self,
        caller: &Caller<'_>,
        tasks: &[Option<Task<'_>>],
    ) -> Result<(), Failure> {
        let waiting = |index: usize| tasks[index].as_ref().filter(|_| self.waiting[index]);
        let mut schedule = Schedule::new(self.job, |index| Some(waiting(index)?.sending.read_only));
        let mut in_flight: Vec<Boxed<'_, Landing<'_>>> = Vec::new();
        let mut outcome = Ok(());
        loop {
            while outcome.is_ok()
                && let Some(task) = schedule.start_next().and_then(|index| tasks[index].as_ref())
            {
                self.waiting[task.index] = false;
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
            outcome = outcome.and(self.land(task, &arguments, ended, caller.state));
            caller.halted.store(outcome.is_err(), Ordering::Relaxed);
        }
    }

    fn land(
        &mut self,
        task: &Task<'_>,
        arguments: &Value,
        outcome: Outcome,
        state: Option<&State>,
    ) -> Result<(), Failure> {
        let failure = Failure::at(task.index);
        let (reply, misfit) = match outcome {
            Outcome::Replied(reply) => (reply, None),
            Outcome::Misfit(json, cause) => (Reply { json, typed: None }, Some(cause)),
            Outcome::Halted => return Ok(()),
            Outcome::Unsent => {
                self.waiting[task.index] = true;
                return Ok(());
            }
            Outcome::Failed(cause) => {
                if let Cause::Call(error) = &cause {
                    // The failed call matters more to the caller than a failure to record it.
                    let _ = self.record(task, arguments, Err(error));
                }
                return Err(failure(cause));
            }
        };
        self.arguments.note_secrets(task.index, &reply.json, &mut self.secrets);
        // Even a misfit is saved: the call is finished, and the schema may be what is wrong.
        let save =
            |state: &State| state.mark_finished(task.step, self.secrets.hide(reply.json.value()));
        let saved = state.map_or(Ok(()), save).and(self.record(task, arguments, Ok(&reply.json)));
        if let Some(cause) = misfit {
            self.replies[task.index].1 = Some(reply);
            return Err(failure(cause));
        }
        self.job.report(|| Event::Finished { step: task.step, result: reply.json.value() });
        let accepted = self.accept(task.index, reply);
        saved.map_err(failure).and(accepted)
    }

    fn accept(&mut self, index: usize, reply: Reply) -> Result<(), Failure> {
        self.waiting[index] = false;
        let reply = self.replies[index].1.insert(reply);
        self.arguments.fill(index, &reply.json)
    }

    fn record(
        &self,
        task: &Task<'_>,
        arguments: &Value,
        outcome: Result<&Json, &transport::Error>,
    ) -> Result<(), Cause> {
        let Some(recorder) = &self.job.client.recorder else { return Ok(()) };
        recorder.add(&RecordedCall {
            catalog: task.step.tool.catalog.map(str::to_owned),
            tool: task.step.tool.name.to_owned(),
            arguments: self.secrets.hide_arguments(task.step, arguments),
            outcome: outcome.map(|result| self.secrets.hide(result.value())).map_err(|error| {
                let mut error = error.clone();
                self.quote(&mut error.message);
                error
            }),
        })
    }

    /// Makes text from elsewhere fit for an error. It is cut last, so that no secret is cut in two.
    fn quote(&self, text: &mut String) {
        *text = self.secrets.hide_text(text);
        if let Some((end, _)) = text.char_indices().nth(LONGEST_QUOTE) {
            text.replace_range(end.., "…");
        }
    }

    fn conclude(mut self, outcome: Result<(), Failure>) -> Result<Outputs, Error> {
        if self.job.options.hide_secrets_in_results {
            for reply in self.replies.iter_mut().filter_map(|(_, reply)| reply.as_mut()) {
                reply.json = self.secrets.hide(reply.json.value()).into();
            }
        }
        let Err(Failure { step, mut cause }) = outcome else { return Ok(Outputs(self.replies)) };
        cause.quoted_text().into_iter().for_each(|text| self.quote(text));
        let id = |index: usize| self.job.steps[index].id;
        let not_run = (0..self.waiting.len()).filter(|&it| self.waiting[it] && Some(it) != step);
        trace::failure(step.map(id));
        Err(Error(Box::new(Report {
            recipe: self.job.recipe,
            step: step.map(id),
            cause,
            not_run: not_run.map(id).collect(),
            results: Outputs(self.replies).take_all(),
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
