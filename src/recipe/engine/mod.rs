//! The one engine behind generated functions and `agentbind run`.
//!
//! All that can be checked is checked before the first call. After that, steps start as
//! [`schedule`] allows, and each result is checked, saved and handed on before another starts.

mod admission;
mod alignment;
mod arguments;
mod board;
mod call;
mod dialogue;
mod dispatch;
mod draft;
mod failure;
mod identity;
mod input;
mod job;
mod outputs;
mod past;
mod program;
mod readers;
mod results;
mod resume;
mod schedule;
mod setting;
mod state;
pub(crate) mod task;
pub(super) mod trace;
mod trail;

use std::future::poll_fn;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::task::Poll;

use agentbind_core::recipe::path::INPUT;
use serde_json::Value;

#[cfg(feature = "serve")]
pub(crate) use self::admission::check_digits;
use self::arguments::Arguments;
use self::board::{Board, Errand};
use self::call::{Caller, Outcome};
use self::failure::Failure;
use self::job::Given;
pub(crate) use self::job::Job;
pub use self::outputs::Outputs;
use self::program::Program;
use self::readers::Readers;
use self::results::Results;
use self::schedule::Schedule;
use self::state::{Engine, Unsettled};
use self::task::Task;
use self::trail::Trail;
use super::error::Report;
use super::{Error, RecipeInfo};
use crate::Client;
use crate::lock::lock;
use crate::transport::{Boxed, Reply};

pub(super) async fn run(mut job: Job<'_>) -> Result<Outputs, Error> {
    let given = std::mem::take(&mut job.given);
    let trail = Mutex::new(Trail::new(job.client, &job.options.headers));
    let programs: Vec<_> = job.steps.iter().map(Program::of).collect();
    let runs: Vec<_> = given.inputs.iter().map(Option::is_some).collect();
    let readers = Readers::new(&job, &programs);
    let mut engine = Engine::new(&job, (&programs, &readers), &trail, &runs);
    let run = async move {
        let outcome = engine.drive(given).await;
        engine.conclude(outcome, &runs)
    };
    trace::in_run_span(job.recipe, run).await
}

/// Why a run of the recipe with this input would stop before its first call.
pub fn rehearse(client: &Client, recipe: &'static RecipeInfo, input: Value) -> Option<Error> {
    let mut job = Job::from_json(client, recipe, input);
    let (given, trail) = (std::mem::take(&mut job.given), Mutex::new(Trail::new(client, &[])));
    let programs: Vec<_> = job.steps.iter().map(Program::of).collect();
    let (readers, runs) = (Readers::new(&job, &programs), vec![true; programs.len()]);
    let mut engine = Engine::new(&job, (&programs, &readers), &trail, &runs);
    let begun = task::tasks(&job, &runs)
        .and_then(|tasks| engine.begin(given, &tasks.iter().flatten().collect::<Vec<_>>()));
    engine.conclude(Err(begun.err()?), &runs).err()
}

/// A call that has ended.
type Landing<'a> = (Errand<'a>, Outcome);

impl<'a, 't> Engine<'a, 't> {
    fn new(
        job: &'a Job<'a>,
        (programs, readers): (&'a [Program], &'a Readers<'a>),
        trail: &'a Mutex<Trail<'t>>,
        runs: &[bool],
    ) -> Self {
        let steps = job.steps.iter().map(|_| None).collect();
        Self {
            job,
            arguments: Arguments::new(job, programs),
            readers,
            trail,
            results: Results { job, programs, input: Reply::new(Value::Null), steps },
            waiting: runs.to_vec(),
            unsettled: Unsettled::default(),
        }
    }

    /// Takes in all that the caller gives, and checks all that follows from it.
    fn begin(&mut self, given: Given, tasks: &[&Task<'a>]) -> Result<(), Failure> {
        let trail = &mut *lock(self.trail);
        self.results.input = Reply::new(input::complete(self.job, given.input, trail));
        self.readers.note_secrets((INPUT, 0), &self.results.input, &[], trail);
        input::check(self.job, self.results.input.value()).map_err(Failure::of_run)?;
        for (task, input) in tasks.iter().zip(given.inputs.into_iter().flatten()) {
            self.arguments.begin(task, input, trail).map_err(Failure::at(task.index))?;
        }
        for (source, reply) in given.parents {
            self.readers.note_secrets((self.job.steps[source].id, 0), &reply, &[], trail);
            self.results.steps[source] = Some(reply.into());
        }
        tasks.iter().try_for_each(|task| self.arguments.advance(task.index, &self.results))
    }

    async fn drive(&mut self, given: Given) -> Result<(), Failure> {
        let job = self.job;
        job.refusal.clone().map_or(Ok(()), |cause| Err(Failure::of_run(cause)))?;
        let by_index = task::tasks(job, &self.waiting)?;
        let mut tasks: Vec<_> = by_index.iter().flatten().collect();
        self.begin(given, &tasks)?;
        if let Some(path) = &job.options.state_file {
            self.resume(path, &tasks)?;
        }
        let restored: Vec<_> = tasks.extract_if(.., |task| !self.waiting[task.index]).collect();

        let certain =
            tasks.iter().filter(|it| !it.step.has_gaps && it.step.for_each.is_none()).count();
        job.client.guarded(|guard| guard.afford(certain)).map_err(Failure::of_run)?;

        let (readers, trail) = (self.readers, self.trail);
        let caller =
            Caller { job, readers, trail, alarm: job.client.alarm(), halted: false.into() };
        // Each server is reached now, so that the last cannot be found missing after paid calls.
        for (position, task) in tasks.iter().enumerate() {
            if !tasks[..position].iter().any(|it| ptr::addr_eq(it.transport, task.transport)) {
                let child = task.transport.server.backend.shared_secrets();
                child.into_iter().for_each(|it| lock(trail).share_with(it));
                caller.connect(task).await.map_err(Failure::at(task.index))?;
            }
            caller.find_tool(task).await.map_err(Failure::at(task.index))?;
        }
        let restored = restored.iter().map(|task| task.step);
        lock(self.trail).begin_recording(restored).map_err(Failure::of_run)?;
        self.call_all(&caller, &by_index).await
    }

    async fn call_all<'b>(
        &mut self,
        caller: &'b Caller<'b, '_>,
        tasks: &'b [Option<Task<'b>>],
    ) -> Result<(), Failure>
    where
        'a: 'b,
    {
        // A restored step keeps its place, so that its children wait for a parent that is called again.
        let read_only =
            |index: usize| Some(tasks[index].as_ref()?.sending.read_only || !self.waiting[index]);
        let mut board = Board::new(tasks, Schedule::new(self.job, read_only));
        let mut in_flight: Vec<Boxed<'_, Landing<'_>>> = Vec::new();
        let mut outcome = Ok(());
        loop {
            while outcome.is_ok() {
                match self.next_errand(&mut board, in_flight.len()) {
                    Ok(Some(errand)) => {
                        in_flight.push(Box::pin(trace::in_call_span(errand.task, async move {
                            let ended = caller.perform(&errand).await;
                            (errand, ended)
                        })))
                    }
                    Ok(None) => break,
                    Err(failure) => outcome = Err(failure),
                }
            }
            caller.halted.store(outcome.is_err(), Ordering::Relaxed);
            // After a failure the calls in flight still land: they are paid for already.
            let Some((errand, ended)) = next_landing(&mut in_flight).await else { return outcome };
            outcome = outcome.and(self.land(&mut board, errand, ended));
        }
    }

    /// `runs` says which steps were to run.
    fn conclude(
        mut self,
        mut outcome: Result<(), Failure>,
        runs: &[bool],
    ) -> Result<Outputs, Error> {
        let mut trail = lock(self.trail);
        outcome = outcome.and(trail.clear_files().map_err(Failure::of_run));
        for (index, result) in self.results.steps.iter_mut().enumerate().filter(|it| runs[it.0]) {
            if let Some(result) = result {
                result.reply.set_left_out(self.arguments.left_out[index]);
                trace::left_out(self.job.steps[index].id, result.reply.left_out());
            }
        }
        if !trail.is_watched() && (outcome.is_err() || self.job.options.hide_secrets_in_results) {
            for (step, result) in self.job.steps.iter().zip(&self.results.steps) {
                result.iter().for_each(|it| trail.note_reply(step, &it.reply));
            }
        }
        if self.job.options.hide_secrets_in_results {
            let results = self.results.steps.iter_mut().flatten().map(|it| &mut it.reply);
            for reply in results.chain([&mut self.results.input]) {
                trail.hide_reply(reply);
            }
        }
        let mut named = Vec::new();
        if outcome.is_ok() {
            let output =
                |it: &'static super::OutputInfo| Ok((it.name, Some(self.results.output(it)?)));
            outcome = self
                .job
                .outputs
                .iter()
                .map(output)
                .collect::<Result<_, _>>()
                .map(|all| named = all);
        }
        let steps = self.job.steps.iter().zip(self.results.steps).zip(runs);
        let steps = steps.map(|((step, result), &ran)| (step.id, result.filter(|_| ran))).collect();
        let mut outputs = Outputs { steps, named };
        let Err(Failure { step, position, mut cause }) = outcome else { return Ok(outputs) };
        trail.hide_cause(&mut cause);
        let id = |index: usize| self.job.steps[index].id;
        let not_run = (0..self.waiting.len()).filter(|&it| self.waiting[it] && Some(it) != step);
        trace::failure(step.map(id));
        Err(Error(Box::new(Report {
            recipe: self.job.recipe,
            step: step.map(id),
            position,
            tool: step.map(|index| self.job.steps[index].tool),
            cause: *cause,
            not_run: not_run.map(id).collect(),
            replies: outputs.replies(),
            results: outputs.take_output(),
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
