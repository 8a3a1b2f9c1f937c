//! The machine that runs a plan. Given the input and the outcomes so far, it says what comes next.
//!
//! It has no clock, file, thread or transport: a driver makes the calls that it asks for, and tells
//! it how they ended. For the same outcomes it asks for the same calls, in whatever order those
//! outcomes arrive, which is why a run can be resumed by replaying it.

mod alignment;
mod arguments;
mod checks;
mod outcome;
pub(crate) mod remedy;
mod results;
mod schedule;
mod setting;
mod setup;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use self::arguments::{Draft, Skip, Stage};
pub(crate) use self::outcome::{Outcome, Refusal, Verdict};
pub use self::results::Outputs;
use self::results::Results;
pub(crate) use self::schedule::Schedule;
pub use self::setup::Sending;
pub(crate) use self::setup::{Call, Given, Position, Progress, Setup, StepSetup, Stop};
use crate::cause::Cause;
use crate::checked::Checked;
use crate::json::Json;
use crate::left_out::LeftOut;
use crate::paging::{self, Pager, Reading};
use crate::transport::Reply;

/// A run in progress.
pub(crate) struct Machine<'a> {
    setup: &'a Setup<'a>,
    schedule: Schedule,
    /// By the index of their step.
    steps: Vec<State<'a>>,
    results: Results<'a>,
    /// For each step, those whose paths start at it.
    readers: Vec<Vec<usize>>,
    /// The step that has elements left to start. No other step starts until it has none.
    fanning_out: Option<usize>,
    /// The calls that go before any element that has not started.
    due: Vec<Call>,
    in_flight: usize,
    /// How many calls the run is known to need.
    calls: usize,
    progress: Vec<Progress>,
    stop: Option<Stop>,
}

enum State<'a> {
    /// Its arguments are filled in as results arrive.
    Waiting(Box<Draft<'a>>),
    Running(Box<Running<'a>>),
    /// It has ended, or is not to run.
    Idle,
}

/// The calls of a step: one, or one for each element. Each may lead to further pages.
struct Running<'a> {
    draft: Draft<'a>,
    /// The result of each element. Those that are skipped count.
    results: Vec<Option<Checked>>,
    /// How many of those have started, and how many have yet to end.
    started: usize,
    open: usize,
    /// How many get a call, and how many of those have ended.
    calls: usize,
    ended: usize,
    /// The pages so far of each element that is under way.
    pages: HashMap<Option<usize>, Vec<Checked>>,
}

/// What comes next.
pub(crate) enum Next {
    Call(Call),
    /// Nothing, until a call that was asked for has its outcome.
    Wait,
    /// The run has its output, or has stopped. [`Machine::finish`] says which.
    End,
}

impl<'a> Machine<'a> {
    /// Checks all that the caller gives and all that follows from it, before any call.
    pub fn new(setup: &'a Setup<'a>) -> Self {
        let (plan, results) = (setup.plan(), Results::new(setup));
        let mut readers = vec![Vec::new(); plan.steps.len()];
        for (index, step) in plan.steps.iter().enumerate() {
            let paths = step.paths().map(|(path, _)| path).chain(step.element_paths());
            paths
                .filter_map(|it| results.index_of(&it.step))
                .for_each(|it| readers[it].push(index));
        }
        let read_only = |index: usize| Some(setup.steps[index]?.sending.read_only);
        let schedule = Schedule::new(plan, &read_only);
        let mut machine = Self {
            setup,
            schedule: if setup.is_ordered { schedule } else { schedule.by_data(&readers) },
            steps: plan.steps.iter().map(|_| State::Idle).collect(),
            results,
            readers,
            fanning_out: None,
            due: Vec::new(),
            in_flight: 0,
            calls: 0,
            progress: Vec::new(),
            stop: None,
        };
        machine.stop = machine.begin().err();
        machine
    }

    fn begin(&mut self) -> Result<(), Stop> {
        let setup = self.setup;
        checks::check_input(setup.plan(), &self.results.input.json).map_err(Stop::of_run)?;
        for (index, parameters) in setup.given.parameters.iter().enumerate() {
            if let Some(parameters) = parameters {
                let draft = Draft::new(setup, index, parameters).map_err(Stop::at(index))?;
                self.steps[index] = State::Waiting(draft.into());
            }
        }
        (0..self.steps.len()).try_for_each(|index| self.advance(index))
    }

    /// What comes next. After a stop it waits for the calls in flight, since they are paid for.
    pub fn next(&mut self) -> Next {
        if self.stop.is_none() {
            match self.next_call() {
                Ok(Some(call)) => {
                    self.in_flight += 1;
                    return Next::Call(call);
                }
                Ok(None) => {}
                Err(stop) => self.stop(stop),
            }
        }
        if self.in_flight > 0 { Next::Wait } else { Next::End }
    }

    /// Stops the run. Of several reasons, that of the earliest step and element counts, so that
    /// the order in which calls failed does not.
    pub fn stop(&mut self, stop: Stop) {
        let place = |it: &Stop| (it.step.map(|step| self.schedule.rank(step)), it.position);
        if self.stop.as_ref().is_none_or(|first| stop.step.is_some() && place(&stop) < place(first))
        {
            self.stop = Some(stop);
        }
    }

    /// Stops the run for a reason that goes before any other.
    pub fn stop_first(&mut self, stop: Stop) {
        self.stop = Some(stop);
    }

    /// Takes back a call that gets no outcome, because the run has stopped.
    pub fn abandon(&mut self, _: Call) {
        self.in_flight -= 1;
    }

    pub fn stopped(&self) -> Option<&Stop> {
        self.stop.as_ref()
    }

    /// What has happened since this was last asked.
    pub fn take_progress(&mut self) -> Vec<Progress> {
        std::mem::take(&mut self.progress)
    }

    pub fn result(&self, step: usize) -> Option<&Reply> {
        Some(&self.results.steps[step].as_ref()?.reply)
    }

    /// Whether it has asked for every call that this step will make.
    pub fn has_asked_all(&self, step: usize) -> bool {
        match &self.steps[step] {
            State::Waiting(_) => false,
            State::Running(running) => {
                running.started == running.results.len()
                    && self.setup.plan().steps[step].max_pages.is_none()
                    && self.stop.is_none()
            }
            State::Idle => self.stop.is_none() || self.result(step).is_some(),
        }
    }

    /// The results so far, with the output if the run has not stopped. `edit` sees each reply first.
    pub fn finish(mut self, edit: &mut dyn FnMut(&mut Reply)) -> (Outputs, Result<(), Stop>) {
        let replies = self.results.steps.iter_mut().flatten().map(|it| &mut it.reply);
        replies.chain([&mut self.results.input]).for_each(edit);
        self.results.finish(self.stop)
    }

    fn next_call(&mut self) -> Result<Option<Call>, Stop> {
        // The schedule has a write run alone, and this keeps its elements in order.
        let has_room = |machine: &Self, step: usize| {
            let overlaps =
                machine.setup.step(step).1.sending.read_only || !machine.setup.is_ordered;
            machine.in_flight < if overlaps { machine.setup.overlap } else { 1 }
        };
        loop {
            match self.due.last().map(|call| call.step).or(self.fanning_out) {
                Some(step) if !has_room(self, step) => return Ok(None),
                Some(_) if !self.due.is_empty() => return Ok(self.due.pop()),
                Some(step) => self.start_element(step)?,
                None if self.in_flight >= self.setup.overlap => return Ok(None),
                None => match self.schedule.next() {
                    Some(step) => self.start(step)?,
                    None => return Ok(None),
                },
            }
        }
    }

    /// Hands a step the results that are known. One that can no longer run stops the run now, before
    /// any other is paid for, and so does a fan-out with any element that could not be sent.
    fn advance(&mut self, step: usize) -> Result<(), Stop> {
        let State::Waiting(draft) = &mut self.steps[step] else { return Ok(()) };
        let room = self.setup.max_calls.saturating_sub(self.calls);
        let calls = draft.advance(&self.results, room)?;
        self.count_calls(calls).map_err(Stop::at(step))
    }

    fn count_calls(&mut self, more: usize) -> Result<(), Cause> {
        self.calls += more;
        let (count, limit) = (self.calls, self.setup.max_calls);
        if count > limit { Err(Cause::TooManyCalls { count, limit }) } else { Ok(()) }
    }

    fn start(&mut self, step: usize) -> Result<(), Stop> {
        let State::Waiting(draft) = std::mem::replace(&mut self.steps[step], State::Idle) else {
            unreachable!("the schedule starts each step once")
        };
        let (count, started, calls) = match &draft.stage {
            Stage::Skipped(Skip { gap, reason }) if self.setup.step(step).0.has_gaps => {
                self.progress.push(Progress::Skipped { step, reason: reason.clone() });
                return self.accept(step, Reply::skipped(*gap).into(), draft.left_out());
            }
            // Only a step that runs alone can be given a reply that its types rule out.
            Stage::Waiting | Stage::Skipped(_) => {
                let message = "it was given the reply of a step that has no value".to_owned();
                return Err(Stop::at(step)(Cause::Options { message }));
            }
            Stage::Whole => {
                self.ask(step, None, draft.arguments());
                (1, 1, 1)
            }
            Stage::Elements(items) => {
                self.fanning_out = Some(step).filter(|_| !items.is_empty());
                (items.len(), 0, items.iter().filter(|item| item.has_value()).count())
            }
        };
        self.progress.push(Progress::Started { step, calls });
        let (results, pages) = ((0..count).map(|_| None).collect(), HashMap::new());
        let running =
            Running { draft: *draft, results, started, open: count, calls, ended: 0, pages };
        self.steps[step] = State::Running(running.into());
        if count == 0 { self.end_step(step) } else { Ok(()) }
    }

    /// The arguments of an element are made only now, so that those of all are never held at once.
    fn start_element(&mut self, step: usize) -> Result<(), Stop> {
        let State::Running(running) = &mut self.steps[step] else { unreachable!("it fans out") };
        let element = running.started;
        running.started += 1;
        self.fanning_out = Some(step).filter(|_| running.started < running.results.len());
        match running.draft.arguments_of(element, &self.results).map_err(Stop::at(step))? {
            Ok(arguments) => self.ask(step, Some(element), arguments),
            Err(gap) => self.end_element(step, element, Reply::skipped(gap).into())?,
        }
        Ok(())
    }

    fn ask(&mut self, step: usize, element: Option<usize>, mut arguments: Json) {
        let paging = self.setup.step(step).0.paging();
        let pager = paging.map(|paging| Pager::new(paging.clone(), &mut arguments).into());
        self.due.push(Call { step, element, arguments, pager });
    }

    /// Goes on from a call that has its result: to the next page, or to the end of its element.
    fn proceed(
        &mut self,
        mut call: Call,
        mut result: Checked,
        reading: Option<Reading>,
    ) -> Result<(), Stop> {
        let (index, element, position) = (call.step, call.element, call.position());
        let step = self.setup.step(index).0;
        let (Some(pager), Some(paging), Some(reading)) = (&mut call.pager, step.paging(), reading)
        else {
            result.reply = result.reply.for_step(position.page.is_some());
            return self.end_element(index, element.unwrap_or_default(), result);
        };
        let (is_kept, goes_on) = (reading.is_kept, reading.goes_on());
        let has_another = reading.leads_further() && !paging::looks_past_the_end(paging);
        let read = self.setup.recipe.hooks[index].read_result.as_ref();
        let turned = pager.turn(reading, &mut result, read, &mut call.arguments);
        turned.map_err(Stop::in_call(index, position))?;
        let State::Running(running) = &mut self.steps[index] else {
            unreachable!("it made a call")
        };
        let pages = running.pages.entry(element).or_default();
        if is_kept {
            pages.push(result);
            self.progress.push(Progress::Page { step: index, element, page: pages.len() });
        }
        let limit = step.max_pages.unwrap_or_default();
        if pages.len() + usize::from(has_another) > limit {
            let at = Stop::in_call(index, Position { element, page: None });
            return Err(at(Cause::TooManyPages { limit }));
        }
        if !goes_on {
            let result = Checked::of_parts(running.pages.remove(&element).unwrap_or_default());
            return self.end_element(index, element.unwrap_or_default(), result);
        }
        let checked = running.draft.checks.check(&call.arguments, &[]);
        self.count_calls(1).and(checked).map_err(|cause| call.stop(cause))?;
        self.due.push(call);
        Ok(())
    }

    fn end_element(&mut self, step: usize, element: usize, result: Checked) -> Result<(), Stop> {
        let State::Running(running) = &mut self.steps[step] else { unreachable!("it has started") };
        if self.setup.step(step).0.each.is_some() && result.reply.skipped_for().is_none() {
            running.ended += 1;
            let (ended, total) = (running.ended, running.calls);
            self.progress.push(Progress::Element { step, element, ended, total });
        }
        running.results[element] = Some(result);
        running.open -= 1;
        if running.open == 0 { self.end_step(step) } else { Ok(()) }
    }

    fn end_step(&mut self, step: usize) -> Result<(), Stop> {
        let State::Running(running) = std::mem::replace(&mut self.steps[step], State::Idle) else {
            unreachable!("it has started")
        };
        let mut results = running.results.into_iter().flatten();
        let result = match self.setup.step(step).0.each {
            Some(_) => Checked::of_parts(results.collect()),
            None => results.next().expect("its one call has ended"),
        };
        self.progress.push(Progress::Finished { step });
        self.accept(step, result, running.draft.left_out())
    }

    /// Keeps the result of a step, and hands it to the steps that read it.
    fn accept(&mut self, step: usize, mut result: Checked, left_out: LeftOut) -> Result<(), Stop> {
        result.reply.set_left_out(left_out);
        self.results.steps[step] = Some(result);
        self.schedule.finish(step);
        self.readers[step].clone().into_iter().try_for_each(|reader| self.advance(reader))
    }
}
