//! All that a run remembers, and the format in which it is saved, without its secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::SystemTime;

use agentbind_core::{pointer, remove_key};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::info::{StepInfo, WorkflowInfo};
use super::{Error, Event, Status};
use crate::journal::workflow::{DATA, Fields, SNAPSHOT};
use crate::saved::Format;
use crate::secret::{Hidden, Piece, Secrets};

/// Version 3 of a snapshot adds this field, and the pause after a write.
const STAND_INS: &str = "stand_ins";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RunState {
    pub workflow: String,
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
    /// The summary of the step that led here, and then each handoff of this step to itself.
    pub incoming_summary: String,
    /// What came after that: its question, a rejection or a refusal.
    pub own_summary: String,
    pub resume_input: String,
    /// The artifact that is in review.
    pub submitted: String,
    pub approved: Reviewed,
    pub sent_back: Reviewed,
    pub history: Vec<Record>,
    /// The texts that took the place of secrets when it was saved.
    #[serde(default, skip_serializing)]
    pub stand_ins: BTreeSet<String>,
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

/// A run as it is saved.
pub(super) struct Saved {
    /// The earliest that holds it.
    format: Format,
    /// Its fields without its secrets, and with them.
    pub fields: Fields,
    pub plain: Fields,
}

impl RunState {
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
            stand_ins: BTreeSet::new(),
        }
    }

    /// The summary of the latest accepted report.
    pub fn summary(&self) -> &str {
        let summary = self.history.iter().rev().find_map(|record| match &record.event {
            Event::Reported { summary, .. } => Some(summary.as_str()),
            _ => None,
        });
        summary.unwrap_or_default()
    }

    /// Reads the fields of a run without its workflow, and so without checking it against that.
    pub fn unchecked(mut fields: Fields) -> Result<Self, Error> {
        remove_key(&mut fields, DATA);
        serde_json::from_value(fields.into()).map_err(Error::malformed)
    }

    /// Its saved form with this data. The secrets in its texts are added to `secrets`.
    pub fn saved(&self, data: &impl Serialize, secrets: &mut Secrets) -> Result<Saved, String> {
        let mut saved = serde_json::to_value(self).map_err(|error| error.to_string())?;
        let data =
            serde_json::to_value(data).map_err(|error| format!("its data is not JSON: {error}"))?;
        let mut version = 1;
        if !data.is_null() {
            (saved[DATA], version) = (data, 2);
        }
        let plain = saved.as_object().cloned().unwrap_or_default();
        let (mut saved, mut stand_ins) = hide(saved, secrets);
        stand_ins.extend(self.stand_ins.iter().cloned());
        if !stand_ins.is_empty() {
            (saved[STAND_INS], version) = (stand_ins.into_iter().collect(), 3);
        }
        if self.history.iter().any(|it| matches!(it.event, Event::Interrupted { .. })) {
            version = 3;
        }
        let Value::Object(fields) = saved else { unreachable!("a struct is an object") };
        Ok(Saved { format: Format { version, ..SNAPSHOT }, fields, plain })
    }

    /// A snapshot, for a caller who keeps the run elsewhere.
    pub fn labelled(
        &self,
        data: &impl Serialize,
        secrets: &mut Secrets,
    ) -> Result<Map<String, Value>, String> {
        let Saved { format: Format { name, version }, fields, .. } = self.saved(data, secrets)?;
        Ok([("format".to_owned(), name.into()), ("version".to_owned(), version.into())]
            .into_iter()
            .chain(fields)
            .collect())
    }

    pub fn from_labelled<D: DeserializeOwned>(
        workflow: &WorkflowInfo,
        saved: Map<String, Value>,
    ) -> Result<(Self, D), String> {
        Self::with_data(workflow, SNAPSHOT.open(saved)?).map_err(|error| error.to_string())
    }

    pub fn with_data<D: DeserializeOwned>(
        workflow: &WorkflowInfo,
        mut fields: Map<String, Value>,
    ) -> Result<(Self, D), Error> {
        let data = remove_key(&mut fields, DATA).unwrap_or_default();
        let (state, name) = (Self::from_fields(workflow, fields)?, std::any::type_name::<D>());
        let data = D::deserialize(&data).map_err(|error| Error::Changed {
            reason: match data {
                Value::Null => format!("it has no data; load it with an `Option` of `{name}`"),
                _ if name == "()" => {
                    "it has data, which would be lost; name its type, as in `Run::<Data>::load`"
                        .to_owned()
                }
                _ => format!("its data is no `{name}`: {error}"),
            },
        })?;
        Ok((state, data))
    }

    /// Every step that the result names is a step of `workflow`.
    fn from_fields(workflow: &WorkflowInfo, fields: Map<String, Value>) -> Result<Self, Error> {
        let mut state = Self::unchecked(fields)?;
        if let Some(reason) = state.difference_from(workflow) {
            return Err(Error::Changed { reason });
        }
        state.course = course(workflow);
        if let Some(step) = state.reached().find(|step| !state.course.contains_key(*step)) {
            return Err(Error::malformed(format!("the workflow has no step {step:?}")));
        }
        let gated = |step: &StepInfo| step.id == state.step && step.gate.is_some();
        if state.status == Status::InReview && !workflow.steps.iter().any(gated) {
            return Err(Error::malformed(format!("`{}` is in review but has no gate", state.step)));
        }
        Ok(state)
    }

    /// The steps that the run has been at.
    fn reached(&self) -> impl Iterator<Item = &String> {
        self.history.iter().map(|record| &record.step).chain([&self.step])
    }

    /// A step that the run has not reached may have changed in any way.
    fn difference_from(&self, workflow: &WorkflowInfo) -> Option<String> {
        if self.workflow != workflow.id {
            return Some(format!("it is a run of {:?}, not of {:?}", self.workflow, workflow.id));
        }
        let (then, now) = (&self.course, course(workflow));
        let step = self.reached().find(|step| then.get(*step) != now.get(*step))?;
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

/// The fields that hold what people, models and servers wrote. The others steer the run.
const TEXTS: [&str; 8] = [
    "/input",
    "/incoming_summary",
    "/own_summary",
    "/resume_input",
    "/submitted",
    "/approved",
    "/sent_back",
    "/data",
];

/// The same in an event of the history.
const EVENT_TEXTS: [&str; 4] = ["summary", "reason", "feedback", "input"];

/// The saved form of a run without the secrets that its steps met, and the stand-ins that it now has.
///
/// Only strings change. With another key, or text for a number, the data would no longer load.
fn hide(saved: Value, secrets: &mut Secrets) -> (Value, BTreeSet<String>) {
    for (at, value) in TEXTS.iter().filter_map(|at| Some((at, saved.pointer(at)?))) {
        secrets.add_named(&at[1..], value);
    }
    let (places, mut hidden) = (texts(&saved), Hidden::of(saved));
    hidden.hide(&places.iter().map(String::as_str).collect::<Vec<_>>(), secrets);
    let saved = hidden.to_value();
    let stand_ins = hidden.marks.into_iter().map(|mark| Piece::Secret(mark).shown().into_owned());
    (saved, stand_ins.collect())
}

/// The pointer of each string that may hold a secret.
pub(super) fn texts(saved: &Value) -> Vec<String> {
    let mut all = Vec::new();
    add_strings(&saved["history"], "/history".to_owned(), &mut all);
    all.retain(|at| at.rsplit('/').next().is_some_and(|key| EVENT_TEXTS.contains(&key)));
    for (at, value) in TEXTS.iter().filter_map(|at| Some((*at, saved.pointer(at)?))) {
        add_strings(value, at.to_owned(), &mut all);
    }
    all
}

fn add_strings(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::String(_) => all.push(at),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                add_strings(item, format!("{at}/{index}"), all);
            }
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| add_strings(it, pointer::join(&at, key), all));
        }
        _ => {}
    }
}
