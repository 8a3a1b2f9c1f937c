//! The state machine of a run: transitions, gates and limits. None of it is generic or asynchronous.

use std::mem;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::info::{StepInfo, WorkflowInfo};
use super::state::{Record, Reviewed, RunState};
use super::store::Store;
use super::{
    Denied, DeniedKind, Error, Event, Outcome, Pause, Permissions, Refusal, Report, Review, Status,
    Target, Variables, Verdict,
};
use crate::approval::Decision;
use crate::lock::lock;
use crate::secret::Secrets;

#[derive(Clone)]
pub(super) struct Machine {
    pub workflow: &'static WorkflowInfo,
    pub state: RunState,
    pub store: Arc<Mutex<Store>>,
    /// Those that its steps have met in this process.
    pub secrets: Arc<Mutex<Secrets>>,
}

/// Where a step works, and which paths it may use.
#[derive(Clone, Debug)]
pub(super) struct Workdir {
    pub folder: PathBuf,
    permissions: &'static Permissions,
    is_workspace: bool,
    /// The files that steer the run, by their real paths.
    pub protected: Vec<PathBuf>,
}

/// The real path of the workspace that a report names, or why it cannot be one.
pub(super) type Located = Result<PathBuf, String>;

impl Workdir {
    pub fn check_path(&self, path: &Path) -> Result<PathBuf, Denied> {
        let real = self.permissions.check_path(&self.folder, path)?;
        if self.is_workspace && !real.starts_with(&self.folder) {
            let reason = format!("the workspace {:?} has been replaced by a link", self.folder);
            return Err(Denied::new(DeniedKind::OutsideRoots, reason));
        } else if self.protected.contains(&real) {
            let reason = format!("{path:?} belongs to the run itself, so no step may use it");
            return Err(Denied::new(DeniedKind::OutsideRoots, reason));
        }
        Ok(real)
    }
}

/// Who gives a verdict.
pub(super) enum Approver {
    /// The gate's method, which could reject for ever.
    Handler,
    /// A caller of `Run::decide`. The run stops for each of their verdicts, so it needs no limit.
    Person { by: Option<String>, at: SystemTime },
}

impl Machine {
    pub fn position(&self, step: &str) -> usize {
        self.workflow.position(step).expect("state names only steps of its workflow")
    }

    pub fn step(&self) -> &'static StepInfo {
        &self.workflow.steps[self.position(&self.state.step)]
    }

    pub fn visits(&self, step: &str) -> u32 {
        self.state.visits.get(step).copied().unwrap_or(0)
    }

    /// The workspace, for any step but the one that binds it: that one's roots start where the run
    /// began, also when it comes round again.
    pub fn confinement(&self) -> Option<&Path> {
        self.state.workspace.as_deref().filter(|_| !self.step().permissions.binds_workspace())
    }

    /// The folder that the current step's paths start at.
    pub fn folder(&self) -> &Path {
        self.confinement().unwrap_or(&self.state.start_folder)
    }

    pub fn place(&self) -> Workdir {
        let (permissions, is_workspace) = (&self.step().permissions, self.confinement().is_some());
        let protected = lock(&self.store).path.iter().cloned().collect();
        Workdir { folder: self.folder().to_owned(), permissions, is_workspace, protected }
    }

    pub fn variables(&self) -> Variables {
        let state = &self.state;
        let mut summaries = vec![state.incoming_summary.as_str(), &state.own_summary];
        // The work that was lost may have been that of a step after the one that was saved.
        let since = state.history.iter().rev().map(|it| &it.event);
        let mut since = since.take_while(|it| !matches!(it, Event::Reported { .. }));
        let lost = since.find_map(|event| match event {
            Event::Interrupted { writes } => Some(interruption(writes)),
            _ => None,
        });
        summaries.extend(lost.as_deref().filter(|it| !state.own_summary.contains(it)));
        summaries.retain(|summary| !summary.is_empty());
        let mut all = Variables::default();
        all.workflow_input = state.input.clone();
        all.workflow_id = self.workflow.id.to_owned();
        all.workflow_iteration = state.iteration;
        all.run_id = state.id.clone();
        all.step_id = state.step.clone();
        all.step_title = self.step().title.to_owned();
        all.last_summary = summaries.join("\n\n");
        all.reviewed_artifact = state.approved.artifact.clone();
        all.reviewed_feedback = state.approved.feedback.clone();
        all.gate_artifact = state.sent_back.artifact.clone();
        all.gate_feedback = state.sent_back.feedback.clone();
        all.resume_input = state.resume_input.clone();
        all.restart_workspace = state.restart_workspace.clone();
        all
    }

    pub fn review(&self) -> Option<Review<'_>> {
        let gate = self.step().gate.as_ref().filter(|_| self.state.status == Status::InReview)?;
        Some(Review { artifact: &self.state.submitted, summary: self.state.summary(), gate })
    }

    /// Whether the current step's report would be taken, and the workspace that it would bind. That is
    /// looked for on the disk, unless it is `located` already.
    pub fn check(
        &self,
        report: &Report<Outcome>,
        located: Option<Located>,
    ) -> Result<Option<PathBuf>, Refusal> {
        let checked = self.check_outcome(report.outcome).and_then(|()| self.check_summary(report));
        let workspace = checked.and_then(|()| self.binding(report, located));
        let workspace = workspace.map_err(|reason| Refusal { reason, is_of_artifact: false })?;
        let gate = self.step().gate.filter(|_| report.outcome == Outcome::Ready);
        match gate.map(|gate| gate.check(report.artifact.as_deref().unwrap_or_default())) {
            Some(Err(error)) => Err(Refusal { reason: error.to_string(), is_of_artifact: true }),
            _ => Ok(workspace),
        }
    }

    /// Takes the current step's report. `writes` are the tools with which the step has written.
    pub fn report(
        &mut self,
        (report, located): (Report<Outcome>, Option<Located>),
        tool_calls: u32,
        writes: Vec<String>,
    ) {
        let checked = self.check(&report, located);
        let Report { outcome, summary, artifact, .. } = report;
        let artifact = artifact.unwrap_or_default();
        let workspace = match checked {
            Ok(workspace) => workspace,
            Err(Refusal { reason, is_of_artifact: true }) => {
                self.state.sent_back = Reviewed { artifact, feedback: reason.clone() };
                return self.refuse(reason, writes);
            }
            Err(Refusal { reason, .. }) => {
                self.state.own_summary = format!("The last report was refused: {reason}");
                return self.refuse(reason, writes);
            }
        };
        let gate = self.step().gate.filter(|_| outcome == Outcome::Ready);
        self.record(Event::Reported { outcome, summary: summary.clone(), tool_calls });
        self.state.resume_input.clear();
        if workspace.is_some() {
            self.state.workspace = workspace;
            self.state.restart_workspace = None;
        }
        if gate.is_some() {
            self.state.submitted = artifact;
            self.state.status = Status::InReview;
        } else {
            self.follow(outcome, summary);
        }
    }

    fn check_outcome(&self, outcome: Outcome) -> Result<(), String> {
        // An edit may have taken the workspace out of the workflow.
        let can_bind = || self.workflow.steps.iter().any(|step| step.permissions.binds_workspace());
        match (self.step().target(outcome), &self.state.restart_workspace) {
            (None, _) => Err(format!("step `{}` has no outcome `{outcome}`", self.state.step)),
            (Some(Target::Done), Some(before)) if can_bind() => Err(format!(
                "a restarted run cannot end before it binds its workspace again, {before:?}"
            )),
            _ => Ok(()),
        }
    }

    fn check_summary(&self, report: &Report<Outcome>) -> Result<(), String> {
        let (length, limit) = (report.summary.chars().count(), self.workflow.summary_max_chars);
        if length > limit {
            return Err(format!("the summary has {length} characters, and the limit is {limit}"));
        }
        Ok(())
    }

    /// The workspace that a report binds, if it should bind one.
    fn binding(
        &self,
        report: &Report<Outcome>,
        located: Option<Located>,
    ) -> Result<Option<PathBuf>, String> {
        let permissions = &self.step().permissions;
        let binds = permissions.binds_workspace() && report.outcome == Outcome::Ready;
        let folder = match (&report.workspace, binds) {
            (None, false) => return Ok(None),
            (None, true) => return Err("`ready` must name the workspace to bind".to_owned()),
            (Some(_), false) => {
                return Err("only `ready` of the step with a `workspace` may bind one".to_owned());
            }
            (Some(folder), true) => folder,
        };
        let folder = located.unwrap_or_else(|| self.locate(folder))?;
        match &self.state.restart_workspace {
            Some(before) if *before != folder => {
                Err(format!("a restarted run must bind its earlier workspace, {before:?}"))
            }
            _ => Ok(Some(folder)),
        }
    }

    pub fn locate(&self, workspace: &Path) -> Located {
        let checked = self.step().permissions.check_path(self.folder(), workspace);
        match checked.map_err(|denied| denied.to_string())? {
            folder if folder.is_dir() => Ok(folder),
            folder => Err(format!("the workspace {folder:?} is not a folder")),
        }
    }

    /// Runs the step again. This is a visit, so a step that never complies ends in a pause.
    fn refuse(&mut self, reason: String, writes: Vec<String>) {
        self.record(Event::Refused { reason });
        self.enter(self.step().id);
        if writes.is_empty() { self.keep_visit_limit() } else { self.interrupt(writes) }
    }

    /// Pauses the run if work that is lost has made writes, so that they are not made again unasked.
    pub fn interrupt(&mut self, mut writes: Vec<String>) {
        writes.sort();
        writes.dedup();
        if writes.is_empty() || self.state.status == Status::Done {
            return;
        }
        let note = interruption(&writes);
        if !self.state.own_summary.ends_with(&note) {
            append(&mut self.state.own_summary, &note);
        }
        self.record(Event::Interrupted { writes });
        self.state.status = Status::Paused(Pause::AfterWrite);
    }

    pub fn decide(&mut self, verdict: Verdict, judge: Approver) -> Result<(), Error> {
        self.require(self.state.status == Status::InReview, "decide on")?;
        let (by, at) = match judge {
            Approver::Handler => (None, None),
            Approver::Person { by, at } => (by, Some(at)),
        };
        match verdict {
            Verdict::Approve(feedback) => {
                self.record(Event::Approved { feedback: feedback.clone(), by, at });
                let artifact = mem::take(&mut self.state.submitted);
                self.state.approved = Reviewed { artifact, feedback };
                self.state.sent_back = Reviewed::default();
                self.follow(Outcome::Ready, self.state.summary().to_owned());
            }
            Verdict::Reject(feedback) => {
                self.record(Event::Rejected { feedback: feedback.clone(), by, at });
                let artifact = mem::take(&mut self.state.submitted);
                let rejection = match feedback.trim() {
                    "" => "Gate rejected".to_owned(),
                    words => format!("Gate rejected: {words}"),
                };
                match self.step().target(Outcome::Handoff) {
                    Some(to) if to != Target::Step(self.position(&self.state.step)) => {
                        self.follow(Outcome::Handoff, rejection);
                    }
                    _ => {
                        self.state.own_summary = rejection;
                        self.enter(self.step().id);
                        if at.is_none() {
                            self.keep_visit_limit();
                        }
                    }
                }
                self.state.sent_back = Reviewed { artifact, feedback };
            }
            Verdict::Defer => {}
        }
        Ok(())
    }

    /// Takes a person's verdict at a gate, or their answer at a pause.
    pub fn answer(&mut self, decision: Decision) -> Result<(), Error> {
        let Decision { is_approved, by, comment, at } = decision;
        let words = comment.unwrap_or_default();
        if is_approved && matches!(self.state.status, Status::Paused(_)) {
            return self.resume(words, Some((by, at)));
        }
        let verdict = if is_approved { Verdict::Approve(words) } else { Verdict::Reject(words) };
        self.decide(verdict, Approver::Person { by: Some(by), at })
    }

    pub fn resume(
        &mut self,
        input: String,
        person: Option<(String, SystemTime)>,
    ) -> Result<(), Error> {
        let (by, at) = person.unzip();
        self.require(matches!(self.state.status, Status::Paused(_)), "resume")?;
        self.record(Event::Resumed { input: input.clone(), by, at });
        self.state.resume_input = input;
        // A run that was interrupted at a gate still needs its verdict.
        let is_at_gate = !self.state.submitted.is_empty() && self.step().gate.is_some();
        self.state.status = if is_at_gate { Status::InReview } else { Status::Running };
        Ok(())
    }

    pub fn restart(&mut self, input: String) -> Result<(), Error> {
        self.require(self.state.status == Status::Done, "restart")?;
        self.record(Event::Restarted);
        let summary = self.state.summary().to_owned();
        let before = mem::replace(&mut self.state, RunState::new(self.workflow, input));
        self.state.id = before.id;
        self.state.iteration = before.iteration.saturating_add(1);
        self.state.start_folder = before.start_folder;
        self.state.restart_workspace = before.workspace.or(before.restart_workspace);
        self.state.incoming_summary = summary;
        self.state.history = before.history;
        self.state.stand_ins = before.stand_ins;
        Ok(())
    }

    fn follow(&mut self, outcome: Outcome, summary: String) {
        let target = self.step().target(outcome).expect("a step has only its declared outcomes");
        match target.map(|index| self.workflow.steps[index].id) {
            Target::Done => self.state.status = Status::Done,
            Target::Pause => {
                self.state.own_summary = summary;
                self.state.status = Status::Paused(Pause::Requested);
            }
            Target::Step(next) => {
                if next == self.state.step && outcome == Outcome::Handoff {
                    append(&mut self.state.incoming_summary, &summary);
                    self.state.own_summary.clear();
                } else if next == self.state.step {
                    self.state.own_summary = summary;
                } else {
                    self.state.incoming_summary = summary;
                    self.state.own_summary.clear();
                    self.state.sent_back = Reviewed::default();
                }
                self.enter(next);
                self.keep_visit_limit();
            }
        }
    }

    fn enter(&mut self, step: &str) {
        self.state.visits.insert(step.to_owned(), self.visits(step).saturating_add(1));
        self.state.step = step.to_owned();
        self.state.status = Status::Running;
    }

    fn keep_visit_limit(&mut self) {
        if self.visits(&self.state.step) > self.workflow.max_step_visits {
            self.record(Event::VisitLimit);
            self.state.status = Status::Paused(Pause::VisitLimit);
        }
    }

    fn record(&mut self, event: Event) {
        self.state.history.push(Record { step: self.state.step.clone(), event });
    }

    fn require(&self, applies: bool, action: &'static str) -> Result<(), Error> {
        applies.then_some(()).ok_or(Error::WrongStatus { action, status: self.state.status })
    }
}

/// Adds a paragraph.
fn append(text: &mut String, paragraph: &str) {
    if !text.is_empty() && !paragraph.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(paragraph);
}

fn interruption(writes: &[String]) -> String {
    let tools = writes.join("`, `");
    format!(
        "An earlier attempt was cut short after it had called `{tools}`. Check what it did before you repeat it."
    )
}
