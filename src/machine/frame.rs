//! One run of one plan: the state of each of its steps, and their results.
//!
//! The machine has a frame for its own plan, and one for each run of an inner plan that is under way.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use agentbind_core::plan::Action;
use agentbind_core::recipe::path::Facet;

use super::arguments::{Draft, Skip, Stage};
use super::checks::check_input;
use super::flow::Cursor;
use super::results::Results;
use super::schedule::Schedule;
use super::setup::{
    Call, Delay, Given, InnerInput, Position, Progress, Proposal, Setup, Stop, Undo, Within,
};
use crate::cause::Cause;
use crate::checked::Checked;
use crate::json::Json;
use crate::left_out::LeftOut;
use crate::paging::{self, Pager, Reading};
use crate::transport::Reply;

/// Inner plans may make no call at all, so the limit on calls does not bound them.
const MOST_INNER_RUNS: usize = 1_000_000;

/// A step is named by its index among all [`Steps`](super::Steps) of the run.
pub(super) struct Frame<'a> {
    setup: &'a Setup<'a>,
    id: usize,
    pub caller: Option<Caller>,
    pub within: Within,
    inputs: Arc<[InnerInput]>,
    /// The index of its first step. The lists below start there.
    pub first: usize,
    schedule: Schedule,
    /// If its plan is a flow, this takes the schedule's place.
    pub cursor: Option<Cursor<'a>>,
    /// The caller's share of each step's parameters, for a flow, which makes a draft for each visit.
    parameters: Vec<Option<Json>>,
    delay: Option<Delay>,
    states: Vec<State<'a>>,
    /// For each step, those whose paths start at it.
    readers: Vec<Vec<usize>>,
    pub results: Results<'a>,
    unfinished: usize,
    /// The step that has elements left to start. No other step starts until it has none.
    fanning_out: Option<usize>,
    /// Whether a call of it, or inside it, may have had an effect.
    pub has_written: bool,
}

/// The element of a step, in a frame.
#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub frame: usize,
    pub step: usize,
    pub element: Option<usize>,
}

/// What the frames of a run share, and what they ask of the machine.
#[derive(Default)]
pub(super) struct Shared {
    /// The calls that go before any element that has not started.
    pub due: Vec<Call>,
    pub proposal: Option<Proposal>,
    pub progress: Vec<Progress>,
    pub undos: Vec<Undo>,
    pub count: Count,
    /// The wait before the retry of an inner plan, which its first call takes over.
    delay: Option<Delay>,
}

/// How many calls the run is known to need, and how many runs of inner plans.
#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    calls: usize,
    runs: usize,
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
    /// If it runs a recipe in a run that is saved, the digest of each element's input.
    inputs: Arc<HashSet<String>>,
}

/// What came of giving a frame its turn.
pub(super) enum Turn {
    /// It may have more to start.
    Moved,
    /// This element is to run its step's plan, with this input.
    Enter(Caller, Reply),
    /// It has nothing to start until one of its elements ends.
    Idle,
}

impl<'a> Frame<'a> {
    pub fn new(setup: &'a Setup<'a>, id: usize, caller: Option<Caller>, given: &Given) -> Self {
        let (recipe, first) = setup.all.run_by(caller.map(|it| it.step));
        let (plan, results) = (&recipe.plan, Results::new(setup, (recipe, first), given));
        let mut readers = vec![Vec::new(); plan.steps.len()];
        for (index, step) in plan.steps.iter().enumerate() {
            let undo = step.undo.iter().flat_map(|it| it.paths());
            let paths = step.paths().chain(undo).map(|(path, _)| path).chain(step.element_paths());
            let paths = paths.chain(step.flow.iter().flat_map(|it| it.paths()));
            // A write that is assumed done has a status in a flow, so only its result is missed there.
            let paths = paths.filter(|it| plan.start.is_none() || it.facet != Facet::Status);
            let sources = paths.filter_map(|it| results.index_of(&it.step));
            sources.for_each(|it| readers[it].push(index));
        }
        let read_only = |index: usize| Some(setup.steps[first + index]?.sending.read_only);
        let schedule = Schedule::new(plan, &read_only);
        Self {
            setup,
            id,
            caller,
            within: Within::default(),
            inputs: Arc::default(),
            first,
            schedule: if setup.is_ordered { schedule } else { schedule.by_data(&readers) },
            cursor: Cursor::new(plan),
            parameters: plan.start.map(|_| given.parameters.clone()).unwrap_or_default(),
            delay: None,
            states: plan.steps.iter().map(|_| State::Idle).collect(),
            readers,
            results,
            unfinished: given.parameters.iter().flatten().count(),
            fanning_out: None,
            has_written: false,
        }
    }

    /// Checks all that is given and all that follows from it, before any call.
    pub fn begin(&mut self, given: &Given, count: &mut Count) -> Result<(), Stop> {
        if !self.caller.is_some_and(|it| self.setup.step(it.step).1.has_stand_ins) {
            check_input(self.results.plan(), &self.results.input.json).map_err(Stop::of_run)?;
        }
        if let Some(cursor) = &self.cursor {
            // These drafts only find what is wrong with the input.
            let (certain, mut ahead) = (Vec::from_iter(cursor.certain()), *count);
            for index in certain {
                self.draft(index, &given.parameters[index])?;
                self.advance(index, &mut ahead)?;
            }
            self.results.begin_flow();
            return Ok(());
        }
        given.parameters.iter().enumerate().try_for_each(|(index, it)| self.draft(index, it))?;
        (0..self.states.len()).try_for_each(|index| self.advance(index, count))
    }

    fn draft(&mut self, index: usize, parameters: &Option<Json>) -> Result<(), Stop> {
        if let Some(parameters) = parameters {
            let step = self.first + index;
            let draft = Draft::new(self.setup, step, parameters).map_err(Stop::at(step))?;
            self.states[index] = State::Waiting(draft.into());
        }
        Ok(())
    }

    /// That of an element of the step that is under way.
    pub fn position(&self, element: Option<usize>) -> Position {
        let visit = self.cursor.as_ref().map_or(0, Cursor::earlier_visits) as u32;
        Position { within: self.within, visit, element, page: None }
    }

    /// The frame in which an element of this one runs its step's plan.
    pub fn enter(
        &self,
        (id, caller): (usize, Caller),
        input: Reply,
        count: &mut Count,
    ) -> Result<Self, Stop> {
        let Caller { step, element, .. } = caller;
        let position = self.position(element);
        let at = Stop::in_call(step, position);
        count.runs += 1;
        if count.runs > MOST_INNER_RUNS {
            let message = format!("the run would start more than {MOST_INNER_RUNS} inner recipes");
            return Err(at(Cause::Options { message }));
        }
        let (plan, losses) = (&self.setup.all.run_by(Some(step)).0.plan, input.losses().to_vec());
        let given = Given { losses, ..Given::whole(plan, input.json()) };
        let mut inner = Self::new(self.setup, id, Some(caller), &given);
        if let State::Running(running) = &self.states[step - self.first] {
            let own = self
                .setup
                .digest(&input.json)
                .map(|digest| InnerInput { digest, all: running.inputs.clone() });
            inner.inputs = self.inputs.iter().cloned().chain(own).collect();
        }
        inner.within =
            self.within.with(self.setup.all.outwards(step).count() - 1, position.index());
        inner.begin(&given, count).map_err(|stop| match stop.step {
            Some(_) => stop.within(inner.within),
            None => at(*stop.cause),
        })?;
        Ok(inner)
    }

    pub fn has_finished(&self) -> bool {
        self.cursor.as_ref().map_or(self.unfinished == 0, Cursor::has_ended)
    }

    pub fn result(&self, step: usize) -> Option<&Reply> {
        Some(&self.results.steps.get(step - self.first)?.as_ref()?.reply)
    }

    /// Keeps a result that does not fit its schema, for the error.
    pub fn keep_misfit(&mut self, step: usize, reply: &Reply) {
        self.results.steps[step - self.first] = Some(reply.clone().into());
    }

    /// Whether a later step, or the output, reads the step's result.
    pub fn is_read(&self, step: usize) -> bool {
        let id = &self.results.plan().steps[step - self.first].id;
        !self.readers[step - self.first].is_empty() || self.results.outputs_read(id)
    }

    /// Its steps that may still ask for a call. Once the run `has_stopped`, all without a result might have.
    pub fn still_asking(&self, has_stopped: bool) -> impl Iterator<Item = usize> {
        let steps = (self.first..).zip(&self.states);
        let is_asking = move |(step, state): &(usize, &State<'_>)| match state {
            _ if self.cursor.is_some() => has_stopped || !self.has_finished(),
            State::Waiting(_) => true,
            State::Running(running) => {
                running.started < running.results.len()
                    || self.setup.all[*step].max_pages.is_some()
                    || has_stopped
            }
            State::Idle => has_stopped && self.result(*step).is_none(),
        };
        steps.filter(is_asking).map(|(step, _)| step)
    }

    /// Starts its next element, or else its next step.
    pub fn take_turn(&mut self, shared: &mut Shared) -> Result<Turn, Stop> {
        if let Some(step) = self.fanning_out {
            return self.start_element(step, shared);
        }
        let Some(cursor) = &mut self.cursor else {
            return self
                .schedule
                .next()
                .map_or(Ok(Turn::Idle), |it| self.start(self.first + it, shared));
        };
        let Some((index, delay)) = cursor.begin_visit() else { return Ok(Turn::Idle) };
        let step = self.first + index;
        self.delay = delay.map_err(Stop::in_call(step, self.position(None)))?;
        self.draft(index, &self.parameters[index].clone())?;
        self.advance(index, &mut shared.count)?;
        self.start(step, shared)
    }

    /// Hands a step the results that are known. One that can no longer run stops the run now, before
    /// any other is paid for, and so does a fan-out with any element that could not be sent.
    fn advance(&mut self, index: usize, count: &mut Count) -> Result<(), Stop> {
        let (step, limit) = (self.first + index, self.setup.max_calls);
        let State::Waiting(draft) = &mut self.states[index] else { return Ok(()) };
        let action = &self.setup.all[step].action;
        let room = if *action == Action::Call { limit } else { usize::MAX };
        let calls = draft.advance(&self.results, room.saturating_sub(count.calls))?;
        match (action, &self.states[index]) {
            (Action::Call, _) => count.add_calls(calls, limit).map_err(Stop::at(step)),
            // Each is begun and dropped, which finds all that its input decides.
            (Action::Run(_), State::Waiting(draft)) if calls > 0 => {
                let mut ahead = *count;
                for call in self.calls_of(step, draft) {
                    let (Position { element, .. }, input) = call?;
                    self.enter(
                        (self.id, Caller { frame: self.id, step, element }),
                        input,
                        &mut ahead,
                    )?;
                }
                count.runs = ahead.runs - calls;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The arguments of each call of a step whose draft is complete.
    fn calls_of(
        &self,
        step: usize,
        draft: &Draft<'_>,
    ) -> impl Iterator<Item = Result<(Position, Reply), Stop>> {
        (0..draft.stage.len()).filter_map(move |index| {
            let element = self.setup.all[step].each.as_ref().map(|_| index);
            let position = self.position(element);
            match draft.arguments_of(index, &self.results) {
                Ok(arguments) => Some(Ok((position, arguments.ok()?))),
                Err(cause) => Some(Err(Stop::in_call(step, position)(cause))),
            }
        })
    }

    fn start(&mut self, step: usize, shared: &mut Shared) -> Result<Turn, Stop> {
        let state = std::mem::replace(&mut self.states[step - self.first], State::Idle);
        let State::Waiting(draft) = state else {
            unreachable!("the schedule starts each step once")
        };
        let calls = match &draft.stage {
            Stage::Skipped(Skip { reason, .. }) if self.cursor.is_some() => {
                let message = format!("{reason} or has not succeeded");
                return Err(Stop::at(step)(Cause::Arguments { pointer: String::new(), message }));
            }
            Stage::Skipped(Skip { gap, reason }) if self.setup.all[step].has_gaps => {
                let (within, reason) = (self.within, reason.clone());
                shared.progress.push(Progress::Skipped { step, within, reason });
                let result = Reply::skipped(*gap).into();
                return self.accept(step, result, shared).map(|()| Turn::Moved);
            }
            // Only a step that runs alone can be given a reply that its types rule out.
            Stage::Waiting | Stage::Skipped(_) => {
                let message = "it was given the reply of a step that has no value".to_owned();
                return Err(Stop::at(step)(Cause::Options { message }));
            }
            Stage::Whole => 1,
            Stage::Elements(items) => items.iter().filter(|item| item.has_value()).count(),
        };
        // A machine that only looks ahead takes approval for granted.
        let text = draft.approval.clone().filter(|_| calls > 0 && self.setup.is_ordered);
        if let Some(text) = text {
            let text = text.map_err(Stop::at(step))?;
            let calls = self.calls_of(step, &draft).map(|it| it.map(|(at, it)| (at, it.json)));
            let calls = calls.collect::<Result<_, _>>()?;
            shared.proposal =
                Some(Proposal { step, within: self.within, text, calls, frame: self.id });
        }
        let count = draft.stage.len();
        let (results, pages) = ((0..count).map(|_| None).collect(), HashMap::new());
        let has_inputs = self.setup.salt.is_some() && self.setup.all[step].inner().is_some();
        let inputs = self.calls_of(step, &draft).take(if has_inputs { count } else { 0 });
        let inputs =
            Arc::new(inputs.filter_map(|it| self.setup.digest(&it.ok()?.1.json)).collect());
        let running = Running {
            draft: *draft,
            results,
            started: 0,
            open: count,
            calls,
            ended: 0,
            pages,
            inputs,
        };
        self.states[step - self.first] = State::Running(running.into());
        match shared.proposal {
            Some(_) => Ok(Turn::Idle),
            None => self.go_ahead(step, shared).map(|()| Turn::Moved),
        }
    }

    /// Lets the elements of a step start, once it has any approval that it needs.
    pub fn go_ahead(&mut self, step: usize, shared: &mut Shared) -> Result<(), Stop> {
        let Running { calls, open, .. } = *self.running(step);
        shared.progress.push(Progress::Started { step, within: self.within, calls });
        self.fanning_out = Some(step).filter(|_| open > 0);
        if open == 0 { self.end_step(step, shared) } else { Ok(()) }
    }

    fn running(&mut self, step: usize) -> &mut Running<'a> {
        let State::Running(running) = &mut self.states[step - self.first] else {
            unreachable!("it has started, and has not ended")
        };
        running
    }

    /// The arguments of an element are made only now, so that those of all are never held at once.
    fn start_element(&mut self, step: usize, shared: &mut Shared) -> Result<Turn, Stop> {
        let (info, setup) = self.setup.step(step);
        let State::Running(running) = &mut self.states[step - self.first] else {
            unreachable!("it fans out")
        };
        let (index, left) = (running.started, running.results.len() - running.started);
        // Recipes that write run one after the other.
        if running.open > left && self.setup.is_ordered && !setup.sending.read_only {
            return Ok(Turn::Idle);
        }
        running.started += 1;
        self.fanning_out = Some(step).filter(|_| left > 1);
        let element = info.each.as_ref().map(|_| index);
        let at = Stop::in_call(step, Position { element, ..Position::default() });
        let result =
            match (running.draft.arguments_of(index, &self.results).map_err(&at)?, &info.action) {
                (Err(gap), _) => Reply::skipped(gap).into(),
                (Ok(arguments), Action::Data) => self.setup.read(step, &arguments).map_err(at)?,
                (Ok(input), Action::Run(_)) => {
                    shared.delay = self.delay.take().or(shared.delay);
                    return Ok(Turn::Enter(Caller { frame: self.id, step, element }, input));
                }
                (Ok(Reply { json: mut arguments, .. }), Action::Call) => {
                    let pager =
                        info.paging().map(|it| Pager::new(it.clone(), &mut arguments).into());
                    shared.due.push(Call {
                        pager,
                        delay: self.delay.take().or(shared.delay.take()),
                        ..self.call(step, element, arguments)
                    });
                    return Ok(Turn::Moved);
                }
            };
        self.end_element(step, element, result, shared).map(|()| Turn::Moved)
    }

    fn call(&self, step: usize, element: Option<usize>, arguments: Json) -> Call {
        let position = self.position(element);
        Call { frame: self.id, inputs: self.inputs.clone(), ..Call::new(step, position, arguments) }
    }

    /// Goes on from a call that has its result: to the next page, or to the end of its element.
    pub fn proceed(
        &mut self,
        mut call: Call,
        (mut result, reading): (Checked, Option<Reading>),
        shared: &mut Shared,
    ) -> Result<(), Stop> {
        let (index, element, position) = (call.step, call.element, call.position());
        let (step, max_calls) = (&self.setup.all[index], self.setup.max_calls);
        let (Some(pager), Some(paging), Some(reading)) = (&mut call.pager, step.paging(), reading)
        else {
            return self.end_element(index, element, result, shared);
        };
        let (is_kept, goes_on) = (reading.is_kept, reading.goes_on());
        let has_another = reading.leads_further() && !paging::looks_past_the_end(paging);
        let read = self.setup.all.hooks(index).read_result.as_ref();
        let turned = pager.turn(reading, &mut result, read, &mut call.arguments);
        turned.map_err(Stop::in_call(index, position))?;
        let running = self.running(index);
        let pages = running.pages.entry(element).or_default();
        if is_kept {
            pages.push(result);
            shared.progress.push(Progress::Page { step: index, element, page: pages.len() });
        }
        let limit = step.max_pages.unwrap_or_default();
        if pages.len() + usize::from(has_another) > limit {
            let at = Stop::in_call(index, position.of_all_pages());
            return Err(at(Cause::TooManyPages { limit }));
        }
        if !goes_on {
            let result = Checked::of_parts(std::mem::take(pages));
            return self.end_element(index, element, result, shared);
        }
        let checked = running.draft.checks.check(&call.arguments, &[]);
        shared.count.add_calls(1, max_calls).and(checked).map_err(|cause| call.stop(cause))?;
        shared.due.push(call);
        Ok(())
    }

    pub fn end_element(
        &mut self,
        step: usize,
        element: Option<usize>,
        mut result: Checked,
        shared: &mut Shared,
    ) -> Result<(), Stop> {
        let (info, index) = (&self.setup.all[step], element.unwrap_or_default());
        result.reply = result.reply.for_step(info.max_pages.is_some());
        let is_wanted = self.setup.is_undoing || self.setup.is_ordered && self.setup.salt.is_some();
        if is_wanted && result.reply.has_value() {
            self.work_out_undo(step, element, &result.reply, shared);
        }
        let running = self.running(step);
        running.pages.remove(&element);
        if element.is_some() && result.reply.skipped_for().is_none() && info.action != Action::Data
        {
            running.ended += 1;
            let (ended, total) = (running.ended, running.calls);
            shared.progress.push(Progress::Element { step, element: index, ended, total });
        }
        running.results[index] = Some(result);
        running.open -= 1;
        if running.open == 0 { self.end_step(step, shared) } else { Ok(()) }
    }

    fn work_out_undo(
        &self,
        step: usize,
        element: Option<usize>,
        result: &Reply,
        shared: &mut Shared,
    ) {
        let (Some(undo), State::Running(running)) =
            (self.setup.all.undo_of(step), &self.states[step - self.first])
        else {
            return;
        };
        let arguments = running.draft.undo(element, result, &self.results);
        let call = arguments.map(|arguments| self.call(undo, element, arguments));
        let position = self.position(element);
        shared.undos.push(Undo { step, position, call });
    }

    fn end_step(&mut self, step: usize, shared: &mut Shared) -> Result<(), Stop> {
        let state = std::mem::replace(&mut self.states[step - self.first], State::Idle);
        let State::Running(running) = state else { unreachable!("it has started") };
        let left_out: LeftOut = running.draft.left_out();
        let mut results = running.results.into_iter().flatten();
        let mut result = match self.setup.all[step].each {
            Some(_) => Checked::of_parts(results.collect()),
            None => results.next().expect("its one call has ended"),
        };
        result.reply.add_left_out(left_out);
        let (within, reply) = (self.within, result.reply.clone());
        shared.progress.push(Progress::Finished { step, within, reply });
        self.accept(step, result, shared)
    }

    /// Ends a visit that has failed with this reply, and goes on by this branch.
    pub fn fail_visit(&mut self, step: usize, branch: usize, reply: Reply, wait: Option<Duration>) {
        let index = step - self.first;
        self.cursor.iter_mut().for_each(|it| it.fail(index, branch, &reply, wait));
        self.states[index] = State::Idle;
        self.results.keep_visit(index, reply.into_tolerated().into());
    }

    /// Keeps the result of a step, and hands it to the steps that read it.
    fn accept(&mut self, step: usize, result: Checked, shared: &mut Shared) -> Result<(), Stop> {
        let index = step - self.first;
        if let Some(cursor) = &mut self.cursor {
            cursor.succeed(index, &result.reply, &self.results);
            self.results.keep_visit(index, result);
            return Ok(());
        }
        self.results.steps[index] = Some(result);
        self.schedule.finish(index);
        self.unfinished -= 1;
        self.readers[index]
            .clone()
            .into_iter()
            .try_for_each(|it| self.advance(it, &mut shared.count))
    }
}

impl Count {
    fn add_calls(&mut self, more: usize, limit: usize) -> Result<(), Cause> {
        self.calls += more;
        let count = self.calls;
        if count > limit { Err(Cause::TooManyCalls { count, limit }) } else { Ok(()) }
    }
}
