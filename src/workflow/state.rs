//! All that a run remembers, in the format in which it is saved.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::info::{StepInfo, WorkflowInfo};
use super::{Error, Event, Status};
use crate::saved::Format;

const FORMAT: Format = Format { name: "agentbind workflow run", version: 1 };

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct State {
    workflow: String,
    /// What the run's course depends on, by step. Prompts, limits and permissions may change.
    #[serde(rename = "shape")]
    course: BTreeMap<String, String>,
    pub id: String,
    pub input: String,
    pub iteration: u32,
    pub status: Status,
    pub step: String,
    pub visits: BTreeMap<String, u32>,
    pub start_folder: PathBuf,
    pub workspace: Option<PathBuf>,
    pub restart_workspace: Option<PathBuf>,
    /// The summary of the step that led here.
    pub incoming_summary: String,
    /// What the current step last left for itself.
    pub own_summary: String,
    pub resume_input: String,
    /// The artifact that is in review.
    pub submitted: String,
    pub approved: Reviewed,
    pub sent_back: Reviewed,
    pub history: Vec<Record>,
}

/// An artifact, and what was said of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Reviewed {
    pub artifact: String,
    pub feedback: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Record {
    pub step: String,
    pub event: Event,
}

impl State {
    pub fn new(workflow: &WorkflowInfo, input: String) -> Self {
        let start = workflow.steps[workflow.start].id;
        Self {
            workflow: workflow.id.to_owned(),
            course: course(workflow),
            id: format!("{:016x}", RandomState::new().hash_one(SystemTime::now())),
            input,
            iteration: 1,
            status: Status::Running,
            step: start.to_owned(),
            visits: BTreeMap::from([(start.to_owned(), 1)]),
            start_folder: std::env::current_dir().unwrap_or_else(|_| ".".into()),
            workspace: None,
            restart_workspace: None,
            incoming_summary: String::new(),
            own_summary: String::new(),
            resume_input: String::new(),
            submitted: String::new(),
            approved: Reviewed::default(),
            sent_back: Reviewed::default(),
            history: Vec::new(),
        }
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let fields = serde_json::to_value(self).and_then(serde_json::from_value);
        (fields.map_err(|error| error.to_string()).and_then(|fields| FORMAT.write(path, &fields)))
            .map_err(|reason| Error::File { path: path.to_owned(), reason })
    }

    pub fn load(workflow: &WorkflowInfo, path: &Path) -> Result<Self, Error> {
        let fields = FORMAT.read(path).and_then(|found| Ok(found.ok_or("it is missing or empty")?));
        let fields = fields.map_err(|reason| Error::File { path: path.to_owned(), reason })?;
        Self::from_fields(workflow, fields)
    }

    /// The same value as in a saved file, for a caller who keeps it elsewhere.
    pub fn labelled(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Labelled<'a> {
            format: &'a str,
            version: u64,
            #[serde(flatten)]
            state: &'a State,
        }
        Labelled { format: FORMAT.name, version: FORMAT.version, state: self }
    }

    pub fn from_labelled(
        workflow: &WorkflowInfo,
        saved: Map<String, Value>,
    ) -> Result<Self, String> {
        Self::from_fields(workflow, FORMAT.open(saved)?).map_err(|error| error.to_string())
    }

    /// Every step that the result names is a step of `workflow`.
    fn from_fields(workflow: &WorkflowInfo, fields: Map<String, Value>) -> Result<Self, Error> {
        let state: Self = serde_json::from_value(fields.into()).map_err(Error::malformed)?;
        if let Some(reason) = state.difference_from(workflow) {
            return Err(Error::Changed { reason });
        }
        let mut steps = state.history.iter().map(|record| &record.step).chain(Some(&state.step));
        if let Some(step) = steps.find(|step| !state.course.contains_key(*step)) {
            return Err(Error::malformed(format!("the workflow has no step {step:?}")));
        }
        let gated = |step: &StepInfo| step.id == state.step && step.gate.is_some();
        if state.status == Status::InReview && !workflow.steps.iter().any(gated) {
            return Err(Error::malformed(format!("`{}` is in review but has no gate", state.step)));
        }
        Ok(state)
    }

    fn difference_from(&self, workflow: &WorkflowInfo) -> Option<String> {
        if self.workflow != workflow.id {
            return Some(format!("it is a run of {:?}, not of {:?}", self.workflow, workflow.id));
        }
        let (then, now) = (&self.course, course(workflow));
        let step = then.keys().chain(now.keys()).find(|step| then.get(*step) != now.get(*step))?;
        Some(match (then.get(step), now.get(step)) {
            (Some(then), Some(now)) => format!("step {step:?} had {then:?} and now has {now:?}"),
            (Some(_), None) => format!("step {step:?} has been removed"),
            (None, _) => format!("step {step:?} has been added"),
        })
    }
}

fn course(workflow: &WorkflowInfo) -> BTreeMap<String, String> {
    let of_step = |step: &StepInfo| {
        let mut parts: Vec<_> = (step.transitions.iter())
            .map(|(outcome, to)| format!("{outcome} -> {}", to.map(|to| workflow.steps[to].id)))
            .chain(step.gate.map(|_| "gate".to_owned()))
            .chain(step.permissions.roots().iter().map(|root| format!("workspace in {root}")))
            .collect();
        parts.sort();
        (step.id.to_owned(), parts.join(", "))
    };
    workflow.steps.iter().map(of_step).collect()
}
