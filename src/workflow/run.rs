//! `Run`, the typed interface to the state machine of a workflow.

use std::fmt;
use std::marker::PhantomData;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::AtomicU32;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Map;

use super::dispatch::{Dispatch, Steps};
use super::machine::{Judge, Machine};
use super::state::State;
use super::{Context, Entry, Error, Review, Status, Verdict};

/// One run of a workflow. The bindings name it `workflows::<id>::Run`.
///
/// It serializes to a versioned format, and deserializes only if the workflow still has the steps,
/// transitions, gates and workspace roots that it had when the run was saved.
#[derive(Clone)]
pub struct Run<S> {
    machine: Machine,
    steps: PhantomData<S>,
}

impl<S: Steps> Run<S> {
    /// A run at the workflow's first step, with a random id, in the current folder. `input` is the
    /// request that prompts get as `{{workflow.input}}`.
    pub fn new(input: impl Into<String>) -> Self {
        Self::from_state(State::new(S::WORKFLOW, input.into()))
    }

    fn from_state(state: State) -> Self {
        Self { machine: Machine { workflow: S::WORKFLOW, state }, steps: PhantomData }
    }

    /// Sets the id that prompts get as `{{run.id}}`.
    #[must_use]
    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        self.machine.state.id = id.into();
        self
    }

    /// Sets the folder that the run begins in, and that relative `allowedRoots` start at.
    #[must_use]
    pub fn in_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        self.machine.state.start_folder = path::absolute(&folder).unwrap_or(folder);
        self
    }

    /// Runs steps and gates until the run is done, pauses, or waits for a deferred verdict.
    ///
    /// If the handler fails, or the future is dropped, the run stays where it was before that step,
    /// and can be driven again.
    pub async fn drive<H>(&mut self, handler: &mut H) -> Result<Status, S::Error>
    where
        S: Dispatch<H>,
    {
        while self.advance(handler).await? {}
        Ok(self.status())
    }

    /// Runs one step or one gate, so that the caller can save or report in between. Returns whether
    /// the run moved.
    pub async fn advance<H>(&mut self, handler: &mut H) -> Result<bool, S::Error>
    where
        S: Dispatch<H>,
    {
        let step = self.step();
        if let Some(review) = self.machine.review() {
            let verdict = step.review(handler, review).await?;
            return Ok(
                verdict != Verdict::Defer && self.machine.decide(verdict, Judge::Handler).is_ok()
            );
        }
        if self.status() != Status::Running {
            return Ok(false);
        }
        let tool_calls = AtomicU32::new(0);
        let cx = Context { machine: &self.machine, tool_calls: &tool_calls };
        let report = step.work(handler, cx).await?;
        self.machine.report(report, tool_calls.into_inner());
        Ok(true)
    }

    /// Lets a paused run go on at the step where it stopped, which gets `input` as
    /// `{{resume.input}}`.
    pub fn resume(&mut self, input: impl Into<String>) -> Result<(), Error> {
        self.machine.resume(input.into())
    }

    /// Gives the verdict that a gate's method deferred. A rejection from here that goes back to the
    /// same step is not held to `maxStepVisits`.
    pub fn decide(&mut self, verdict: Verdict) -> Result<(), Error> {
        self.machine.decide(verdict, Judge::Person)
    }

    /// Starts the next iteration of a run that is done. It keeps its id and history, and must bind
    /// the same workspace again.
    pub fn restart(&mut self, input: impl Into<String>) -> Result<(), Error> {
        self.machine.restart(input.into())
    }

    /// The run's id.
    pub fn id(&self) -> &str {
        &self.machine.state.id
    }

    /// Where the run stands.
    pub fn status(&self) -> Status {
        self.machine.state.status
    }

    /// The step that the run is at, or ended with.
    pub fn step(&self) -> S {
        S::at(self.machine.position(&self.machine.state.step))
    }

    /// The summary of the latest accepted report: a paused step's question, or the run's result.
    pub fn summary(&self) -> &str {
        self.machine.summary()
    }

    /// The artifact that waits for a verdict, while the run is [`Status::InReview`].
    pub fn review(&self) -> Option<Review<'_>> {
        self.machine.review()
    }

    /// The workspace, once a step has bound one.
    pub fn workspace(&self) -> Option<&Path> {
        self.machine.state.workspace.as_deref()
    }

    /// All that has happened, oldest first.
    pub fn history(&self) -> impl DoubleEndedIterator<Item = Entry<'_, S>> + ExactSizeIterator {
        self.machine.state.history.iter().map(|record| Entry {
            step: S::at(self.machine.position(&record.step)),
            event: &record.event,
        })
    }

    /// Writes the run as JSON. The file is for its owner alone, and a crash never leaves a part.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.machine.state.save(path.as_ref())
    }

    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        State::load(S::WORKFLOW, path.as_ref()).map(Self::from_state)
    }
}

impl<S> Serialize for Run<S> {
    fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
        self.machine.state.labelled().serialize(serializer)
    }
}

impl<'de, S: Steps> Deserialize<'de> for Run<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = Map::deserialize(deserializer)?;
        State::from_labelled(S::WORKFLOW, saved).map(Self::from_state).map_err(de::Error::custom)
    }
}

impl<S> PartialEq for Run<S> {
    fn eq(&self, other: &Self) -> bool {
        self.machine.state == other.machine.state
    }
}

impl<S> fmt::Debug for Run<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Run").field(&self.machine.state).finish()
    }
}
