//! `Run`, the typed interface to the state machine of a workflow. An attempt at a step that ends
//! without a report after a write pauses the run.

use std::fmt;
use std::marker::PhantomData;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::Map;

use super::allowance::StepLimits;
use super::dispatch::{Dispatch, Steps};
use super::lock::RunLock;
use super::machine::{Approver, Machine};
use super::state::RunState;
use super::{Context, Entry, Error, Outcome, Report, Review, Status, Verdict, trace};
use crate::lock::lock;
use crate::saved::check_regular;

/// One run of a workflow. The bindings name it `workflows::<id>::Run`.
///
/// `D` is a value of your own that its steps read and change, and that is saved with it.
///
/// It serializes to a versioned format. It deserializes as long as each step that it has reached still
/// has the transitions, the gate and the workspace roots that it had when the run was saved.
pub struct Run<S, D = ()> {
    machine: Machine,
    data: Mutex<D>,
    steps: PhantomData<S>,
}

impl<S: Steps> Run<S> {
    /// A run at the workflow's first step, with a random id, in the current folder. `input` is the
    /// request that prompts get as `{{workflow.input}}`.
    pub fn new(input: impl Into<String>) -> Self {
        Self::from_saved((RunState::new(S::WORKFLOW, input.into()), ()))
    }

    /// Gives the run a value of your own.
    pub fn with_data<D>(self, data: D) -> Run<S, D> {
        Run { machine: self.machine, data: data.into(), steps: PhantomData }
    }
}

impl<S: Steps, D> Run<S, D> {
    fn from_saved((state, data): (RunState, D)) -> Self {
        Self {
            machine: Machine {
                workflow: S::WORKFLOW,
                state,
                claim: None,
                last_save: Default::default(),
                secrets: Default::default(),
            },
            data: data.into(),
            steps: PhantomData,
        }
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
    /// `handler` implements either the workflow's own `Handler` or [`AnyHandler`](super::AnyHandler).
    /// The compiler infers `Kind` from that.
    ///
    /// If the handler fails, or the future is dropped, the run stays where it was before that step,
    /// and can be driven again. If the step had made a write, the run is paused there.
    ///
    /// # Errors
    ///
    /// The handler's own error, unchanged.
    pub async fn drive<H, Kind>(&mut self, handler: &mut H) -> Result<Status, S::Error>
    where
        S: Dispatch<H, D, Kind>,
    {
        let span = trace::workflow(S::WORKFLOW.id);
        let steps = async {
            while self.advance(handler).await? {}
            Ok(self.status())
        };
        let status = span.around(steps).await;
        span.end_as(status.is_err().then(trace::of_handler));
        status
    }

    /// Runs one step or one gate, so that the caller can save or report in between. Returns whether
    /// the run moved.
    ///
    /// # Errors
    ///
    /// The handler's own error, unchanged.
    pub async fn advance<H, Kind>(&mut self, handler: &mut H) -> Result<bool, S::Error>
    where
        S: Dispatch<H, D, Kind>,
    {
        let step = self.step();
        if let Some(review) = self.machine.review() {
            let verdict = step.review(handler, review).await?;
            return Ok(verdict != Verdict::Defer
                && self.machine.decide(verdict, Approver::Handler).is_ok());
        }
        let Some(visit) = Visit::begin(&mut self.machine) else { return Ok(false) };
        let span = trace::step(S::WORKFLOW.id, &visit.machine.state.step);
        let report = span.around(step.work(handler, visit.context(&self.data))).await;
        trace::end_step(span, report.as_ref().ok().map(|it| it.outcome));
        visit.end(report?);
        Ok(true)
    }

    /// A copy of the run's data.
    pub fn data(&self) -> D
    where
        D: Clone,
    {
        lock(&self.data).clone()
    }

    /// The run's data, to read or to change between steps.
    pub fn data_mut(&mut self) -> &mut D {
        self.data.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets a paused run go on at the step where it stopped, which gets `input` as
    /// `{{resume.input}}`.
    ///
    /// # Errors
    ///
    /// [`Error::WrongStatus`] if the run is not paused.
    pub fn resume(&mut self, input: impl Into<String>) -> Result<(), Error> {
        self.machine.resume(input.into())
    }

    /// Gives the verdict that a gate's method deferred. A rejection from here that goes back to the
    /// same step is not held to `maxStepVisits`.
    ///
    /// # Errors
    ///
    /// [`Error::WrongStatus`] if the run is not in review.
    pub fn decide(&mut self, verdict: Verdict) -> Result<(), Error> {
        self.machine.decide(verdict, Approver::Person)
    }

    /// Starts the next iteration of a run that is done. It keeps its id and history, and must bind
    /// the same workspace again.
    ///
    /// # Errors
    ///
    /// [`Error::WrongStatus`] if the run is not done.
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
    ///
    /// A stand-in takes the place of each secret.
    ///
    /// # Errors
    ///
    /// If the data cannot be serialized or the file cannot be written, or if another run holds the
    /// file's lock or has replaced what this one saved there.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error>
    where
        D: Serialize,
    {
        let path = path.as_ref();
        let held = self.machine.claim.as_deref().filter(|it| it.is_for(path));
        // A device or a pipe is never loaded.
        let needs_lock = held.is_none() && check_regular(path).is_ok();
        let taken = needs_lock.then(|| claim(path)).transpose()?;
        let refusal = |reason| Error::File { path: path.to_owned(), reason };
        taken.iter().try_for_each(|it| self.machine.last_save.check(it)).map_err(refusal)?;
        self.machine.state.save(&*lock(&self.data), &lock(&self.machine.secrets), path)?;
        held.or(taken.as_ref()).inspect(|it| it.saved());
        taken.inspect(|it| self.machine.last_save.set(it));
        Ok(())
    }

    /// Reads a file that [`save`](Self::save) wrote, with its data. Where nothing else says what the
    /// data is, name the type: `let run: Run = Run::load(path)?` for a run that has none.
    ///
    /// The file is locked until the run and its clones are dropped, so that nothing else loads or
    /// replaces it meanwhile. If its last holder made a write and did not save, the run is paused.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if the file cannot be read, is locked or is no saved run, [`Error::Changed`]
    /// if the run does not fit the workflow or its data is no `D`, and [`Error::Malformed`] if it
    /// is damaged.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error>
    where
        D: DeserializeOwned,
    {
        let claim = claim(path.as_ref())?;
        let mut run = RunState::load(S::WORKFLOW, path.as_ref()).map(Self::from_saved)?;
        run.machine.interrupt(claim.unsaved());
        run.machine.claim = Some(claim.into());
        Ok(run)
    }
}

fn claim(path: &Path) -> Result<RunLock, Error> {
    RunLock::take(path).map_err(|reason| Error::File { path: path.to_owned(), reason })
}

impl<S, D: Clone> Clone for Run<S, D> {
    fn clone(&self) -> Self {
        Self {
            machine: self.machine.clone(),
            data: lock(&self.data).clone().into(),
            steps: PhantomData,
        }
    }
}

impl<S, D: Serialize> Serialize for Run<S, D> {
    fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
        self.machine
            .state
            .labelled(&*lock(&self.data), &lock(&self.machine.secrets))
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de, S: Steps, D: DeserializeOwned> Deserialize<'de> for Run<S, D> {
    fn deserialize<T: Deserializer<'de>>(deserializer: T) -> Result<Self, T::Error> {
        let saved = Map::deserialize(deserializer)?;
        RunState::from_labelled(S::WORKFLOW, saved).map(Self::from_saved).map_err(de::Error::custom)
    }
}

impl<S, D: Clone + PartialEq> PartialEq for Run<S, D> {
    fn eq(&self, other: &Self) -> bool {
        // The two may be one run, which cannot be locked twice.
        let data = lock(&self.data).clone();
        self.machine.state == other.machine.state && data == *lock(&other.data)
    }
}

impl<S, D> fmt::Debug for Run<S, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Run").field(&self.machine.state).finish()
    }
}

pub(super) struct Visit<'a> {
    machine: &'a mut Machine,
    allowance: Arc<StepLimits>,
    /// A run that was saved and not loaded locks its file only while a step works.
    _claim: Option<Arc<RunLock>>,
    has_report: bool,
}

impl<'a> Visit<'a> {
    /// Begins the step which is due to run, if one is.
    pub fn begin(machine: &'a mut Machine) -> Option<Self> {
        (machine.state.status == Status::Running).then_some(())?;
        let claim = match &machine.claim {
            Some(held) => Ok(Some(Arc::clone(held))),
            None => machine.last_save.claim().map(|it| it.map(Arc::new)),
        };
        let allowance = StepLimits::of(machine, &claim).into();
        Some(Self { machine, allowance, _claim: claim.ok().flatten(), has_report: false })
    }

    pub fn context<'c, D>(&'c self, data: &'c Mutex<D>) -> Context<'c, D> {
        Context { machine: self.machine, allowance: &self.allowance, data }
    }

    pub fn end(mut self, report: Report<Outcome>) {
        self.has_report = true;
        self.machine.report(report, self.allowance.used(), self.allowance.writes());
    }
}

/// The handler failed or panicked, or its future was dropped.
impl Drop for Visit<'_> {
    fn drop(&mut self) {
        if !self.has_report {
            self.machine.interrupt(self.allowance.writes());
        }
    }
}
