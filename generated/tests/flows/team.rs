//! A handler for the `work` workflow that follows a script.

use std::collections::VecDeque;
use std::fs;

use agentbind::workflow::Variables;
use agentbind_demo::workflows::work::{
    self, Context, Outcome, Report, Review, Run, Status, Verdict, build, plan, set_up,
};
use tempfile::TempDir;

pub const PLAN: &str = "## Goal\nIt works.";

/// Gives the scripted reports and verdicts in order, and fails when it has no more reports.
#[derive(Default)]
pub struct Team {
    pub reports: VecDeque<Report<Outcome>>,
    pub verdicts: VecDeque<Verdict>,
    /// What the latest step was given.
    pub variables: Variables,
    pub prompt: String,
    pub refusal: Option<String>,
    /// Called with the context of each step.
    pub probe: Option<fn(Context<'_>)>,
}

#[derive(Debug, PartialEq)]
pub struct OutOfScript;

impl Team {
    pub fn new(reports: impl IntoIterator<Item = Report<Outcome>>) -> Self {
        Self { reports: reports.into_iter().collect(), ..Self::default() }
    }

    pub fn deciding(self, verdicts: impl IntoIterator<Item = Verdict>) -> Self {
        Self { verdicts: verdicts.into_iter().collect(), ..self }
    }

    fn next<O: std::str::FromStr<Err: std::fmt::Debug>>(
        &mut self,
        cx: Context<'_>,
    ) -> Result<Report<O>, OutOfScript> {
        (self.variables, self.prompt) = (cx.variables(), cx.prompt());
        self.refusal = cx.refusal().map(str::to_owned);
        self.probe.inspect(|probe| probe(cx));
        let report = self.reports.pop_front().ok_or(OutOfScript)?;
        Ok(report.map(|outcome| outcome.as_str().parse().unwrap()))
    }
}

impl work::Handler for Team {
    type Error = OutOfScript;

    async fn plan(&mut self, cx: Context<'_>) -> Result<Report<plan::Outcome>, OutOfScript> {
        self.next(cx)
    }

    async fn plan_gate(&mut self, _review: Review<'_>) -> Result<Verdict, OutOfScript> {
        Ok(self.verdicts.pop_front().unwrap_or(Verdict::Defer))
    }

    async fn set_up(&mut self, cx: Context<'_>) -> Result<Report<set_up::Outcome>, OutOfScript> {
        self.next(cx)
    }

    async fn build(&mut self, cx: Context<'_>) -> Result<Report<build::Outcome>, OutOfScript> {
        self.next(cx)
    }
}

pub fn ready(summary: &str) -> Report<Outcome> {
    Report::new(Outcome::Ready, summary)
}

/// A new run, in a folder that has `trees/a`, `trees/b` and `other`.
pub fn new_run() -> (Run, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    for name in ["trees/a", "trees/b", "other"] {
        fs::create_dir_all(folder.path().join(name)).unwrap();
    }
    (Run::new("fix it").with_id("r1").in_folder(folder.path()), folder)
}

/// A run whose plan is approved, so that `set-up` is due.
pub async fn planned_run() -> (Run, TempDir) {
    let (mut run, folder) = new_run();
    let mut team = Team::new([ready("planned").artifact(PLAN)]).deciding([Verdict::approve()]);
    assert_eq!(run.drive(&mut team).await, Err(OutOfScript));
    (run, folder)
}

/// A run that has bound `trees/a`, so that `build` is due.
pub async fn bound_run() -> (Run, TempDir) {
    let (mut run, folder) = planned_run().await;
    run.advance(&mut Team::new([ready("bound").workspace("trees/a")])).await.unwrap();
    assert_eq!((run.step(), run.status()), (work::Step::Build, Status::Running));
    (run, folder)
}

/// The history as one line, from the entry at `skip`.
pub fn story(run: &Run, skip: usize) -> String {
    run.history().skip(skip).map(|entry| entry.to_string()).collect::<Vec<_>>().join(", ")
}
