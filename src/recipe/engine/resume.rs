//! Takes over what an earlier run left in the state file.

use std::path::Path;

use serde_json::{Map, Value};

use super::call::read;
use super::plan::Task;
use super::reply::Reply;
use super::secrets::holds_stand_in;
use super::state::{Identity, Progress, State, definition};
use super::{Engine, Failure};
use crate::recipe::{Cause, Event};
use crate::transport::json::Json;

impl Engine<'_> {
    /// Opens the state file, and accepts the result of each step that need not be called again.
    pub(super) fn resume(&mut self, path: &Path, tasks: &[&Task<'_>]) -> Result<State, Failure> {
        let state = State::open(path, self.identity(tasks)).map_err(Failure::of_run)?;
        let (mut usable, mut outcome) = (Vec::new(), Ok(()));
        for task in tasks {
            match self.saved_reply(&state, task) {
                Ok(reply) => usable.extend(reply.map(|reply| (task, reply))),
                Err(cause) => outcome = outcome.and(Err(Failure::at(task.index)(cause))),
            }
        }
        // A finished step is not held to its arguments again: they may hold hidden secrets.
        for (task, _) in &usable {
            self.arguments.take(task.index);
        }
        for (task, reply) in usable {
            self.job.report(|| Event::Restored { step: task.step, result: reply.json.value() });
            outcome = outcome.and(self.accept(task.index, reply));
        }
        outcome.map(|()| state)
    }

    fn identity(&self, tasks: &[&Task<'_>]) -> Identity {
        let (mut steps, mut inputs) = (Map::new(), Map::new());
        for Task { index, step, .. } in tasks {
            let fixed = self.secrets.hide_arguments(step, &step.fixed_params().into());
            steps.insert(step.id.to_owned(), definition(step, fixed));
            let known = self.secrets.hide_arguments(step, self.arguments.get(*index));
            inputs.insert(step.id.to_owned(), known);
        }
        let recipe = self.job.recipe.map_or(self.job.steps[0].id, |recipe| recipe.id);
        Identity { recipe, steps, inputs }
    }

    /// The saved result of a step, or `None` if the step is to be called.
    fn saved_reply(&self, state: &State, task: &Task<'_>) -> Result<Option<Reply>, Cause> {
        let obstacle = match state.progress(task.step) {
            Progress::NotSent => return Ok(None),
            Progress::Sent => Cause::UnknownOutcome,
            Progress::Finished(saved) => {
                let json = Json::from(self.secrets.reveal(&saved));
                match read(task.step, &json) {
                    _ if self.lacks_a_secret(state, task, json.value()) => Cause::SecretNotSaved,
                    Ok(typed) => return Ok(Some(Reply { json, typed })),
                    Err(cause) => cause,
                }
            }
        };
        let has_word = self.job.options.repeat.iter().any(|id| id == task.step.id);
        if task.sending.repeatable || has_word { Ok(None) } else { Err(obstacle) }
    }

    /// Whether a step that has yet to finish would be sent a stand-in from this result.
    fn lacks_a_secret(&self, state: &State, task: &Task<'_>, result: &Value) -> bool {
        self.arguments.reads(task.index, result).any(|(reader, value)| {
            holds_stand_in(&value)
                && !matches!(state.progress(&self.job.steps[reader]), Progress::Finished(_))
        })
    }
}
