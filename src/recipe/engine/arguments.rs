//! Builds the arguments of each step, and checks them as early as they are known.

use agentbind_core::recipe::reach::kind;
use serde_json::{Map, Value};

use super::admission::{Admission, wrong};
use super::draft::{Draft, Stage};
use super::program::Program;
use super::results::Results;
use super::task::{Sending, Task};
use super::trail::Trail;
use super::{Failure, Job};
use crate::journal::record::Position;
use crate::recipe::{Cause, LeftOut};
use crate::transport::Reply;

/// The arguments of every step, filled in as results arrive.
pub(super) struct Arguments<'a> {
    job: &'a Job<'a>,
    programs: &'a [Program],
    /// `None` for a step that is not to run, or has started.
    drafts: Vec<Option<Draft<'a>>>,
    /// The steps whose results were saved. Their arguments only show what they left out.
    restored: Vec<bool>,
    /// What each step has left out of its arguments.
    pub left_out: Vec<LeftOut>,
    /// How many calls the run is known to need.
    calls: usize,
}

impl<'a> Arguments<'a> {
    pub fn new(job: &'a Job<'a>, programs: &'a [Program]) -> Self {
        let count = job.steps.len();
        Self {
            job,
            programs,
            drafts: job.steps.iter().map(|_| None).collect(),
            restored: vec![false; count],
            left_out: vec![LeftOut::default(); count],
            calls: 0,
        }
    }

    /// Takes the caller's share and the fixed share of a step's parameters.
    pub fn begin(
        &mut self,
        task: &Task<'a>,
        input: Value,
        trail: &mut Trail<'_>,
    ) -> Result<(), Cause> {
        let step = task.step;
        let Sending { route, read_only, .. } = task.sending;
        let admission = Admission { job: self.job, step, route, read_only };
        let input = if input.is_null() { Value::Object(Map::new()) } else { input };
        let fixed = step.fixed_params();
        for (name, value) in input.as_object().into_iter().flatten().chain(&fixed) {
            trail.note_parameter(step, name, value);
        }
        admission.check_input(&input, &fixed)?;
        let Value::Object(parameters) = input else {
            return Err(wrong("", format!("they must be an object, not {}", kind(&input))));
        };
        self.drafts[task.index] =
            Some(Draft::new(admission, &self.programs[task.index], parameters, fixed)?);
        Ok(())
    }

    /// Hands a step the results that are known. One that can no longer run fails now, before any
    /// other is paid for, and so does a fan-out with any element that could not be sent.
    pub fn advance(&mut self, step: usize, results: &Results<'_>) -> Result<(), Failure> {
        let draft = self.drafts[step].as_mut().filter(|it| matches!(it.stage, Stage::Waiting));
        let Some(draft) = draft else { return Ok(()) };
        let room = self.job.client.max_calls.saturating_sub(self.calls);
        let count = draft
            .advance(results)
            .map_err(Failure::at(step))
            .and_then(|()| plan_calls(step, draft, results, room));
        self.left_out[step] = draft.arguments.left_out;
        if !self.restored[step] {
            return self.count_calls(count?).map_err(Failure::at(step));
        }
        // A finished step is not held to its arguments again: they may hold stand-ins.
        self.drafts[step].take_if(|_| count.is_err());
        Ok(())
    }

    /// Notes that the step is not called, as its result was saved.
    pub fn restore(&mut self, step: usize) {
        self.restored[step] = true;
    }

    /// Fails if the run would make more calls than its client allows.
    pub fn count_calls(&mut self, more: usize) -> Result<(), Cause> {
        self.calls += more;
        let (count, limit) = (self.calls, self.job.client.max_calls);
        if count > limit { Err(Cause::TooManyCalls { count, limit }) } else { Ok(()) }
    }

    /// The arguments of a step as far as they are known.
    pub fn get(&self, step: usize) -> &Value {
        self.drafts[step].as_ref().map_or(&Value::Null, |draft| &draft.arguments.value)
    }

    pub fn take(&mut self, step: usize) -> Option<Draft<'a>> {
        self.drafts[step].take()
    }
}

/// How many calls a step makes. It marks the elements that get none, and checks the arguments of
/// the others, as far as the run has `room` for them.
fn plan_calls(
    step: usize,
    draft: &mut Draft<'_>,
    results: &Results<'_>,
    room: usize,
) -> Result<usize, Failure> {
    let mut items = match &mut draft.stage {
        Stage::Elements(items) => std::mem::take(items),
        other => return Ok(usize::from(matches!(other, Stage::Whole))),
    };
    let at = |index| Failure::in_call(step, Position::element(index));
    for (index, item) in items.iter_mut().enumerate() {
        if let Some(gap) = draft.passes_over(item).map_err(at(index))? {
            *item = Reply::skipped(gap);
        }
    }
    let count = items.iter().filter(|it| it.has_value()).count();
    if let Some(limit) = draft.admission.step.max_items.filter(|&limit| count > limit) {
        return Err(Failure::at(step)(Cause::TooManyItems { count, limit }));
    }
    let mut calls = 0;
    for (index, item) in items.iter_mut().enumerate().filter(|(_, it)| it.has_value()) {
        match draft.of_element(item, results).map_err(at(index))? {
            Err(gap) => *item = Reply::skipped(gap),
            Ok(arguments) => {
                calls += 1;
                draft.arguments.left_out += arguments.left_out;
                if calls <= room {
                    draft.admission.check(&arguments.value, &[]).map_err(at(index))?;
                }
            }
        }
    }
    draft.stage = Stage::Elements(items);
    Ok(calls)
}
