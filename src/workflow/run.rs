//! `Run`, the typed interface to the state machine of a workflow. An attempt at a step that ends
//! without a report after a write pauses the run.

use std::fmt;
use std::marker::PhantomData;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::Map;

use super::allowance::StepLimits;
use super::dispatch::{Dispatch, Steps};
use super::machine::{Approver, Machine};
use super::state::RunState;
use super::store::{RunFile, Settlement, SharedFile, Store, is_read_only};
use super::{Context, Entry, Error, Outcome, Report, Review, Status, Verdict, WorkflowInfo, trace};
use crate::approval::Decision;
use crate::cause::Cause;
use crate::json::Json;
use crate::lock::lock;
use crate::secret::Secrets;

/// One run of a workflow. The bindings name it `workflows::<id>::Run`.
///
/// `D` is a value of your own that its steps read and change, and that is saved with it.
///
/// It serializes to a versioned format. It deserializes as long as each step that it has reached still
/// has the transitions, the gate and the workspace roots that it had when the run was saved.
pub struct Run<S, D = ()> {
    pub(super) machine: Machine,
    data: Mutex<D>,
    steps: PhantomData<S>,
}

impl<S: Steps> Run<S> {
    /// A run at the workflow's first step, with a random id, in the current folder. `input` is the
    /// request that prompts get as `{{workflow.input}}`.
    pub fn new(input: impl Into<String>) -> Self {
        Self::of(S::WORKFLOW, (RunState::new(S::WORKFLOW, input.into()), ()))
    }

    /// Gives the run a value of your own.
    pub fn with_data<D>(self, data: D) -> Run<S, D> {
        Run { machine: self.machine, data: data.into(), steps: PhantomData }
    }
}

impl<S: Steps, D> Run<S, D> {
    pub(super) fn of(workflow: &'static WorkflowInfo, (state, data): (RunState, D)) -> Self {
        let machine = Machine { workflow, state, store: Arc::default(), secrets: Arc::default() };
        Self { machine, data: data.into(), steps: PhantomData }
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
    /// and can be driven again. If the step had made a write that the run's file cannot replay, the
    /// run is paused there.
    ///
    /// # Errors
    ///
    /// The handler's own error, unchanged.
    pub async fn drive<H, Kind>(&mut self, handler: &mut H) -> Result<Status, S::Error>
    where
        S: Dispatch<H, D, Kind>,
    {
        let span = trace::workflow(self.machine.workflow.id);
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
        let span = trace::step(visit.machine.workflow.id, &visit.machine.state.step);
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
        self.machine.resume(input.into(), None)
    }

    /// Gives the verdict that a gate's method deferred. A rejection from here that goes back to the
    /// same step is not held to `maxStepVisits`.
    ///
    /// # Errors
    ///
    /// [`Error::WrongStatus`] if the run is not in review.
    pub fn decide(&mut self, verdict: Verdict) -> Result<(), Error> {
        self.machine.decide(verdict, Approver::Person { by: None, at: SystemTime::now() })
    }

    /// Takes a named person's decision, as `agentbind approve` does, so that the history says who,
    /// when and why. Its comment is the feedback at a gate. At a pause, an approval resumes the run
    /// with its comment.
    ///
    /// # Errors
    ///
    /// [`Error::WrongStatus`] if the run waits for nobody, or if a pause is rejected.
    pub fn answer(&mut self, decision: Decision) -> Result<(), Error> {
        self.machine.answer(decision)
    }

    /// Gives your word that this step's [write in doubt](super::ModelError::UnknownOutcome) may be
    /// sent again, or that the step may [start afresh](super::ModelError::Outdated). It counts once.
    pub fn repeat(&mut self, step: S) {
        self.settle(step, Settlement::Repeat);
    }

    /// Gives your word that this step's write in doubt took effect. The model is told its `result`,
    /// or else that the result is lost.
    pub fn assume_done(&mut self, step: S, result: Option<Json>) {
        self.settle(step, Settlement::AssumeDone(result));
    }

    fn settle(&mut self, step: S, settlement: Settlement) {
        let mut ids = self.machine.workflow.steps.iter().enumerate();
        let id = ids.find(|it| S::at(it.0) == step).map(|it| it.1.id.to_owned());
        lock(&self.machine.store).settlements.extend(id.map(|id| (id, settlement)));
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
        self.machine.state.summary()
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

    /// Writes the run to a state file, which is for its owner alone. A crash never leaves a part.
    ///
    /// From then on that file also journals the run's writes, and each turn and call of a
    /// [`ModelHandler`](super::ModelHandler). A stand-in takes the place of each secret.
    ///
    /// # Errors
    ///
    /// If the data cannot be serialized, the file cannot be written or is no workflow's, or another
    /// run holds its lock or has gone on from what this one saved there.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error>
    where
        D: Serialize,
    {
        let (path, machine) = (path.as_ref(), &self.machine);
        let fields = |writes: &[String]| {
            let saved = self.after(writes).saved(&*lock(&self.data), &mut lock(&machine.secrets));
            saved.map_err(|reason| Cause::File { path: path.to_owned(), reason })
        };
        lock(&machine.store).save(path, &machine.secrets, &fields).map_err(Error::of_file)
    }

    /// Reads a file that [`save`](Self::save) wrote, with its data. Where nothing else says what the
    /// data is, name the type: `let run: Run = Run::load(path)?` for a run that has none.
    ///
    /// The file is locked until the run and its clones are dropped, so that nothing else loads or
    /// replaces it meanwhile. A decision of `agentbind approve` takes effect here. If the last holder
    /// made a write that the file cannot replay, and did not save, the run is paused.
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
        let (path, secrets) = (path.as_ref(), Arc::default());
        // Opening would make a file that is missing.
        let is_kept = path.exists() && !is_read_only(path);
        let open = if is_kept { RunFile::open } else { RunFile::peek };
        let file = open(path, &secrets).map_err(Error::of_file)?;
        Self::from_file(S::WORKFLOW, (file, secrets), is_kept.then_some(path))
    }

    /// The run in a file, which it holds if it is given the path.
    pub(super) fn from_file(
        workflow: &'static WorkflowInfo,
        (file, secrets): (RunFile, Arc<Mutex<Secrets>>),
        path: Option<&Path>,
    ) -> Result<Self, Error>
    where
        D: DeserializeOwned,
    {
        if file.journal.states.is_empty() {
            return Err(Error::of_file(file.journal.refusal("it is missing or empty".to_owned())));
        }
        let (decision, fields) = (file.decision(&file.journal.state()), file.revealed_state());
        let mut run = Self::of(workflow, RunState::with_data(workflow, fields)?);
        let machine = &mut run.machine;
        machine.secrets = secrets;
        machine.state.stand_ins.extend(file.stand_ins());
        // A pause that was rejected is asked again.
        let _ = decision.map(|it| machine.answer(it));
        let (mut settled, notes) = (file.settled(), file.unsaved_notes());
        if !notes.is_empty() || path.is_none() {
            machine.interrupt([notes, file.writes_from(settled)].concat());
            settled = file.journal.calls.len();
        }
        if let Some(path) = path {
            *lock(&machine.store) = Store::holding(path, file, settled);
        }
        Ok(run)
    }
}

impl<S, D> Run<S, D> {
    /// The state for a copy that has no journal of these writes, and so must not make them again.
    fn after(&self, writes: &[String]) -> RunState {
        let mut machine = self.machine.clone();
        machine.interrupt(writes.to_vec());
        machine.state
    }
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
        let writes = lock(&self.machine.store).open_writes.clone();
        self.after(&writes)
            .labelled(&*lock(&self.data), &mut lock(&self.machine.secrets))
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de, S: Steps, D: DeserializeOwned> Deserialize<'de> for Run<S, D> {
    fn deserialize<T: Deserializer<'de>>(deserializer: T) -> Result<Self, T::Error> {
        let saved = Map::deserialize(deserializer)?;
        RunState::from_labelled(S::WORKFLOW, saved)
            .map(|it| Self::of(S::WORKFLOW, it))
            .map_err(de::Error::custom)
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
    file: Option<SharedFile>,
    report: Option<Report<Outcome>>,
}

impl<'a> Visit<'a> {
    /// Begins the step which is due to run, if one is.
    pub fn begin(machine: &'a mut Machine) -> Option<Self> {
        (machine.state.status == Status::Running).then_some(())?;
        let file = lock(&machine.store).open(&machine.secrets);
        let allowance = StepLimits::of(machine, &file).into();
        Some(Self { machine, allowance, file: file.ok().flatten(), report: None })
    }

    pub fn context<'c, D>(&'c self, data: &'c Mutex<D>) -> Context<'c, D> {
        Context { machine: self.machine, allowance: &self.allowance, data }
    }

    pub fn end(mut self, report: Report<Outcome>) {
        self.report = Some(report);
    }
}

/// Without a report, the handler failed or panicked, or its future was dropped.
impl Drop for Visit<'_> {
    fn drop(&mut self) {
        let (limits, mut writes) = (&self.allowance, self.allowance.writes());
        let is_lost = !writes.is_empty() || limits.is_given_up.load(Ordering::Relaxed);
        if let Some(file) = &self.file {
            let (mut store, file) = (lock(&self.machine.store), lock(file));
            let end = match self.report {
                Some(_) => limits.cursor.load(Ordering::Relaxed),
                None if is_lost => file.journal.calls.len(),
                // The next visit replays the calls of this one.
                None => store.settled,
            };
            let calls = file.calls_from(store.settled);
            let made = calls.take_while(|&it| it < end).filter(|&it| file.has_written(it));
            writes.extend(made.map(|it| file.tool(it)));
            store.update(&file, end);
        }
        match self.report.take() {
            Some(report) => {
                let located = limits.located(&report);
                self.machine.report((report, located), limits.used(), writes);
            }
            None => self.machine.interrupt(writes),
        }
    }
}
