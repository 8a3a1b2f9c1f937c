//! Builds the arguments of each step, and checks them as early as they are known.

use agentbind_core::recipe::reach::kind;
use serde_json::{Map, Value};

use super::admission::{Admission, wrong};
use super::draft::{Draft, Stage};
use super::program::Program;
use super::results::Results;
use super::task::Task;
use super::trail::Trail;
use super::{Failure, Job};
use crate::journal::record::Position;
use crate::recipe::Cause;

/// The arguments of every step, filled in as results arrive.
pub(super) struct Arguments<'a> {
    job: &'a Job<'a>,
    programs: &'a [Program],
    /// `None` for a step that is not to run, or has started.
    drafts: Vec<Option<Draft<'a>>>,
    /// How many calls the run is known to need.
    calls: usize,
}

impl<'a> Arguments<'a> {
    pub fn new(job: &'a Job<'a>, programs: &'a [Program]) -> Self {
        Self { job, programs, drafts: job.steps.iter().map(|_| None).collect(), calls: 0 }
    }

    /// Takes the caller's share and the fixed share of a step's parameters.
    pub fn begin(
        &mut self,
        task: &Task<'a>,
        input: Value,
        trail: &mut Trail<'_>,
    ) -> Result<(), Cause> {
        let step = task.step;
        let admission = Admission { job: self.job, step, route: task.sending.route };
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
        draft.advance(results).map_err(Failure::at(step))?;
        let (mut count, limit) =
            (usize::from(matches!(draft.stage, Stage::Whole)), self.job.client.max_calls);
        if let Stage::Elements(items) = &draft.stage {
            for (index, item) in items.iter().enumerate() {
                let fail = Failure::in_call(step, Position::element(index));
                let Some(arguments) = draft.of_element(item, results).map_err(&fail)? else {
                    continue;
                };
                count += 1;
                if self.calls + count <= limit {
                    draft.admission.check(&arguments, &[]).map_err(fail)?;
                }
            }
        }
        self.count_calls(count).map_err(Failure::at(step))
    }

    /// Fails if the run would make more calls than its client allows.
    pub fn count_calls(&mut self, more: usize) -> Result<(), Cause> {
        self.calls += more;
        let (count, limit) = (self.calls, self.job.client.max_calls);
        if count > limit { Err(Cause::TooManyCalls { count, limit }) } else { Ok(()) }
    }

    /// The arguments of a step as far as they are known.
    pub fn get(&self, step: usize) -> &Value {
        self.drafts[step].as_ref().map_or(&Value::Null, |draft| &draft.value)
    }

    pub fn take(&mut self, step: usize) -> Option<Draft<'a>> {
        self.drafts[step].take()
    }
}
