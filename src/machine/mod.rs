//! The machine that runs a plan. Given the input and the outcomes so far, it says what comes next.
//!
//! It has no clock, file, thread or transport: a driver makes the calls that it asks for, and tells
//! it how they ended. For the same outcomes it asks for the same calls, in whatever order those
//! outcomes arrive, which is why a run can be resumed by replaying it.

mod alignment;
mod arguments;
mod body;
mod checks;
mod flow;
mod frame;
mod outcome;
pub(crate) mod remedy;
mod results;
mod schedule;
mod setting;
mod setup;
mod steps;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub(crate) use self::flow::expects;
use self::frame::{Frame, Shared, Turn};
pub(crate) use self::outcome::{Outcome, Refusal, Verdict};
pub use self::results::Outputs;
pub(crate) use self::schedule::Schedule;
pub use self::setup::Sending;
pub(crate) use self::setup::{
    Call, Delay, Given, InnerInput, Position, Progress, Proposal, Setup, StepSetup, Stop, Undo,
    Within,
};
pub(crate) use self::steps::{Steps, UNDO};
use crate::transport::Reply;

/// The id of the frame of the machine's own plan.
const OUTERMOST: usize = 0;

/// A run in progress.
pub(crate) struct Machine<'a> {
    setup: &'a Setup<'a>,
    /// Those that are under way, by an id that counts up.
    frames: BTreeMap<usize, Frame<'a>>,
    last_frame: usize,
    /// Those that may have something to start. The latest goes first, so that few are open at once.
    ready: BTreeSet<usize>,
    shared: Shared,
    in_flight: usize,
    stop: Option<Stop>,
    /// By id and input, the output of each plan that [shared](agentbind_core::plan::Flow::is_shared) steps have run.
    outputs: HashMap<(&'a str, String), Reply>,
    /// The key there of each frame that such a step has opened.
    sharing: HashMap<usize, (&'a str, String)>,
}

/// What comes next.
pub(crate) enum Next {
    Call(Call),
    /// Nothing, until the driver gives this to [`Machine::approve`] or stops the run. No call is in flight.
    Approval(Proposal),
    /// Nothing, until a call that was asked for has its outcome.
    Wait,
    /// The run has its output, or has stopped. [`Machine::finish`] says which.
    End,
}

impl<'a> Machine<'a> {
    /// Checks all that the caller gives and all that follows from it, before any call.
    pub fn new(setup: &'a Setup<'a>) -> Self {
        let mut frame = Frame::new(setup, OUTERMOST, None, setup.given);
        let mut shared = Shared::default();
        let stop = frame.begin(setup.given, &mut shared.count).err();
        let (frames, ready) = ([(OUTERMOST, frame)].into(), [OUTERMOST].into());
        let (outputs, sharing) = Default::default();
        Self {
            setup,
            frames,
            last_frame: OUTERMOST,
            ready,
            shared,
            in_flight: 0,
            stop,
            outputs,
            sharing,
        }
    }

    /// What comes next. After a stop it waits for the calls in flight, since they are paid for.
    pub fn next(&mut self) -> Next {
        while self.stop.is_none() {
            if let Some(call) = self.shared.due.last() {
                // The schedule has a write run alone, and this keeps its pages in order.
                let is_alone =
                    self.setup.is_ordered && !self.setup.step(call.step).1.sending.read_only;
                if self.in_flight >= if is_alone { 1 } else { self.setup.overlap } {
                    break;
                }
                self.in_flight += 1;
                return Next::Call(self.shared.due.pop().expect("it was just seen"));
            } else if let Some(proposal) = self.shared.proposal.take_if(|_| self.in_flight == 0) {
                return Next::Approval(proposal);
            }
            let has_room = self.in_flight < self.setup.overlap && self.shared.proposal.is_none();
            let Some(&frame) = self.ready.last().filter(|_| has_room) else { break };
            self.give_turn(frame);
        }
        if self.in_flight > 0 { Next::Wait } else { Next::End }
    }

    /// Lets the calls that it proposed be made.
    pub fn approve(&mut self, Proposal { frame, step, .. }: Proposal) {
        self.change(frame, |frame, shared| frame.go_ahead(step, shared));
    }

    /// Stops the run. Of several reasons, that of the earliest step and element counts, so that
    /// the order in which calls failed does not.
    pub fn stop(&mut self, stop: Stop) {
        let is_earlier =
            |first: &Stop| stop.step.is_some() && self.place(&stop) < self.place(first);
        if self.stop.as_ref().is_none_or(is_earlier) {
            self.stop = Some(stop);
        }
    }

    /// The rank and the element of each step that a stop is in, from the outermost, and its page.
    fn place(&self, stop: &Stop) -> (Vec<(usize, Option<usize>)>, Option<usize>) {
        let (all, Position { within, element, page, .. }) = (self.setup.all, stop.position);
        let steps: Vec<_> = stop.step.into_iter().flat_map(|it| all.outwards(it)).collect();
        let place = |(level, &step): (usize, &usize)| {
            let (recipe, first) = all.run_by(all.caller(step));
            let runs = |index: usize| self.setup.steps[first + index].map(|_| true);
            let rank = Schedule::new(&recipe.plan, &runs).rank(step - first);
            (rank, if Some(step) == stop.step { element } else { within.element(level) })
        };
        (steps.iter().rev().enumerate().map(place).collect(), page)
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
        std::mem::take(&mut self.shared.progress)
    }

    /// The undo of each call that has ended, if it [works them out](Setup::is_undoing).
    pub fn take_undos(&mut self) -> Vec<Undo> {
        std::mem::take(&mut self.shared.undos)
    }

    /// The result of one of the plan's own steps.
    pub fn result(&self, step: usize) -> Option<&Reply> {
        self.frames[&OUTERMOST].result(step)
    }

    /// For each step, whether it has asked for every call that the step will make.
    pub fn has_asked_all(&self) -> Vec<bool> {
        let (all, mut is_done) = (self.setup.all, vec![true; self.setup.steps.len()]);
        let asking = self.frames.values().flat_map(|it| it.still_asking(self.stop.is_some()));
        asking.for_each(|step| is_done[step] = false);
        // A step comes after the one that runs it.
        for step in 0..is_done.len() {
            is_done[step] &= all.caller(step).is_none_or(|caller| is_done[caller]);
        }
        is_done
    }

    /// The results so far, with the output if the run has not stopped. `edit` sees each reply first.
    pub fn finish(mut self, edit: &mut dyn FnMut(&mut Reply)) -> (Outputs, Result<(), Stop>) {
        let mut results = self.frames.remove(&OUTERMOST).expect("it never ends").results;
        let replies = results.steps.iter_mut().flatten().map(|it| &mut it.reply);
        replies.chain([&mut results.input]).for_each(edit);
        results.finish(self.stop)
    }

    fn give_turn(&mut self, id: usize) {
        let frame = self.frames.get_mut(&id).expect("only a frame that is under way is ready");
        match frame.take_turn(&mut self.shared) {
            Ok(Turn::Idle) => _ = self.ready.remove(&id),
            Ok(Turn::Moved) => self.settle(id, Ok(())),
            Ok(Turn::Enter(caller, input)) => {
                self.last_frame += 1;
                if let Some(plan) = self.setup.all[caller.step].shared_plan() {
                    let given = Given::whole(plan, input.json());
                    let key = (&*plan.id, given.input_with_defaults(plan).canonical());
                    match self.outputs.get(&key).filter(|_| frame.position(None).visit == 0) {
                        Some(output) => return self.end_inner(caller, output.clone()),
                        None => _ = self.sharing.insert(self.last_frame, key),
                    }
                }
                match frame.enter((self.last_frame, caller), input, &mut self.shared.count) {
                    Ok(inner) => {
                        self.frames.insert(self.last_frame, inner);
                        self.settle(self.last_frame, Ok(()));
                    }
                    Err(stop) => self.settle(id, Err(stop)),
                }
            }
            Err(stop) => self.settle(id, Err(stop)),
        }
    }

    fn change(
        &mut self,
        id: usize,
        change: impl FnOnce(&mut Frame<'a>, &mut Shared) -> Result<(), Stop>,
    ) {
        let frame = self.frames.get_mut(&id).expect("it is under way");
        let outcome = change(frame, &mut self.shared);
        self.settle(id, outcome);
    }

    /// Goes on after a frame has changed. One that has finished gives its caller its output.
    fn settle(&mut self, id: usize, outcome: Result<(), Stop>) {
        let frame = &self.frames[&id];
        let output = outcome.and_then(|()| {
            let caller = frame.caller.filter(|_| frame.has_finished());
            caller.map(|caller| Ok((caller, frame.results.as_result()?))).transpose()
        });
        match output {
            Ok(None) => _ = self.ready.insert(id),
            Ok(Some((caller, output))) => {
                self.outputs.extend(self.sharing.remove(&id).map(|key| (key, output.clone())));
                self.close(id);
                self.end_inner(caller, output);
            }
            Err(stop) => {
                let stop = stop.within(frame.within);
                self.give_up(id, stop);
            }
        }
    }

    fn close(&mut self, id: usize) {
        self.frames.remove(&id);
        self.ready.remove(&id);
    }

    /// The id of a frame, and then of each around it.
    fn outwards(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(id), |id| Some(self.frames.get(id)?.caller?.frame))
    }
}
