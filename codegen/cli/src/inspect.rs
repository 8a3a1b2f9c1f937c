//! `agentbind inspect`: tells what a saved run did.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use agentbind::__private::timestamp;
use agentbind::Json;
use agentbind::history::{Effect, History, PastCall, RunStatus, UndoStatus};
use agentbind::recipe::Approval;
use agentbind::workflow::{Event, SavedRun, Status};
use agentbind_build::internal::diagnostic::printable;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::{approve, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The run's state file
    state: PathBuf,

    /// How to tell it
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// How much of a call's arguments a line of text shows.
const LONGEST_ARGUMENTS: usize = 120;

pub fn run(Arguments { state, format }: Arguments) -> Outcome {
    let history = History::open(&state).map_err(Failure::input)?;
    let run = approve::is_of_workflow(&history).then(|| SavedRun::open(&state)).transpose()?;
    let history = run.as_ref().map_or(&history, |it| &it.history);
    match format {
        Format::Json => {
            let own = run.as_ref().map(|it| ("workflow".to_owned(), workflow_as_json(it)));
            output::print_pretty(&Json::object(
                history.to_json().fields().into_iter().flatten().chain(own),
            ))
        }
        Format::Text => {
            let of_workflow = run.as_ref().map(|it| workflow_as_text(it, &state));
            output::print(&of_workflow.unwrap_or_else(|| as_text(history)))?;
            history.output.as_ref().map_or(Ok(()), output::print_pretty)
        }
    }
}

fn as_text(history: &History) -> String {
    let is_decided = history.approvals.last().is_some_and(|it| it.decision.is_some());
    let ending = match (history.status, history.ended) {
        (RunStatus::Waiting, _) => "waits for an approval".to_owned(),
        (status, Some(at)) => format!("{status} at {}", timestamp(at)),
        (RunStatus::Failed, None) => "failed".to_owned(),
        _ if is_decided => "has not ended since it was approved".to_owned(),
        _ => "has no end on record: it was killed, is under way, or is of an earlier version"
            .to_owned(),
    };
    let error = history.error.iter().map(|error| format!("  {error}"));
    let head = [format!("`{}` {ending}", history.recipe)].into_iter().chain(error);
    let others = history.calls.iter().filter(|it| it.effect == Effect::None).map(line);
    let skipped = history.skipped.iter().map(|(id, why)| format!("  {id}: {why}"));
    let tolerated = history.tolerated.iter().map(|it| format!("  {}: {}", it.place, it.cause));
    let sections = [
        head.map(|line| printable(&line) + "\n").collect(),
        writes(history),
        section("Read, or had no effect:", others),
        section("Skipped:", skipped),
        section("Tolerated:", tolerated),
        section("Approvals:", history.approvals.iter().flat_map(approval)),
        history.output.as_ref().map(|_| "Output:\n".to_owned()).unwrap_or_default(),
    ];
    joined(sections)
}

/// The text of an event, and who caused it when, if a person did.
fn details(event: &Event) -> (String, Option<&str>, Option<String>) {
    match event {
        Event::Reported { summary: text, .. } | Event::Refused { reason: text, .. } => {
            (text.clone(), None, None)
        }
        Event::Approved { feedback: text, by, at, .. }
        | Event::Rejected { feedback: text, by, at, .. }
        | Event::Resumed { input: text, by, at, .. } => {
            (text.clone(), by.as_deref(), at.map(timestamp))
        }
        Event::Interrupted { writes, .. } => (writes.join(", "), None, None),
        _ => Default::default(),
    }
}

fn workflow_as_json(run: &SavedRun) -> Json {
    let event = |(step, event): &(String, Event)| {
        let (text, by, at) = details(event);
        json!({ "step": step, "event": event.to_string(), "text": text, "by": by, "at": at })
    };
    Json::from(json!({
        "id": run.workflow,
        "run": run.id,
        "status": run.status.to_string(),
        "step": run.step,
        "workspace": run.workspace.as_deref().map(|it| it.to_string_lossy()),
        "events": Vec::from_iter(run.events.iter().map(event)),
    }))
}

/// Where a run stands that nothing is driving. Its status says only that a step is due.
pub fn standing(run: &SavedRun) -> String {
    if run.status == Status::Running { "stopped".to_owned() } else { run.status.to_string() }
}

/// A run locks its file, and loses the lock when it is killed.
fn is_in_use(state: &Path) -> bool {
    File::open(state).is_ok_and(|it| matches!(it.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn workflow_as_text(run: &SavedRun, state: &Path) -> String {
    let history = &run.history;
    let standing = if is_in_use(state) { run.status.to_string() } else { standing(run) };
    let head =
        format!("`{}` is {standing} at step `{}`, in the run {}", run.workflow, run.step, run.id);
    let folder = format!("  folder {}", run.workspace.as_ref().unwrap_or(&run.folder).display());
    let ended = history.ended.map(|at| format!("  {} at {}", history.status, timestamp(at)));
    let error = history.error.iter().flat_map(|it| it.lines()).map(|it| format!("  {it}"));
    let event = |(step, event): &(String, Event)| {
        let (text, by, at) = details(event);
        let mut line = format!("  {step}: {event}");
        line.extend(by.map(|it| format!(" by {it}")));
        line.extend(at.map(|it| format!(" at {it}")));
        line.extend((!text.is_empty()).then(|| format!(": {text}")));
        line
    };
    let open =
        history.approvals.last().filter(|_| history.waiting().is_some() || run.decision.is_some());
    let with_prose = |call: &PastCall| {
        let turn = call.result.as_ref().filter(|_| call.tool == "model").map(Json::to_value);
        let text = turn.as_ref().and_then(|it| it["text"].as_str()).unwrap_or_default();
        Vec::from_iter([line(call)].into_iter().chain(text.lines().map(|it| format!("    > {it}"))))
    };
    let others = history.calls.iter().filter(|it| it.effect == Effect::None).flat_map(with_prose);
    joined([
        [head, folder]
            .into_iter()
            .chain(ended)
            .chain(error)
            .map(|it| printable(&it) + "\n")
            .collect(),
        section("History:", run.events.iter().map(event)),
        writes(history),
        section("Turns, reads, and calls that had no effect:", others),
        section("Asked:", open.into_iter().flat_map(approval)),
        history.output.as_ref().map(|_| "Output:\n".to_owned()).unwrap_or_default(),
    ])
}

/// The writes that took effect or may have, by what has become of them.
pub fn writes(history: &History) -> String {
    let groups = [
        ("Took effect:", Effect::Done, None),
        ("Taken back:", Effect::Done, Some(UndoStatus::Done)),
        ("May have been taken back:", Effect::Done, Some(UndoStatus::Unknown)),
        ("Not taken back yet:", Effect::Done, Some(UndoStatus::Due)),
        ("Took effect, and has no undo:", Effect::Done, Some(UndoStatus::Missing)),
        ("May have taken effect:", Effect::Unknown, None),
    ];
    joined(groups.map(|(heading, effect, undo)| {
        let calls = history.calls.iter().filter(|it| !it.is_undo);
        section(heading, calls.filter(|it| (it.effect, it.undo) == (effect, undo)).map(line))
    }))
}

/// The approval that a run waits for or was refused, after an empty line.
pub fn approvals(history: &History) -> String {
    let open =
        history.approvals.last().filter(|it| it.decision.as_ref().is_none_or(|it| !it.is_approved));
    open.map(|it| format!("\n{}", section("Not approved:", approval(it).into_iter())))
        .unwrap_or_default()
}

/// Empty if it has no lines.
fn section(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|line| printable(&line) + "\n").collect();
    if lines.is_empty() { lines } else { format!("{heading}\n{lines}") }
}

fn joined(sections: impl IntoIterator<Item = String>) -> String {
    sections.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n")
}

fn approval(approval: &Approval) -> Vec<String> {
    let decision = approval.decision.as_ref().map_or("not decided".to_owned(), |it| {
        let verb = if it.is_approved { "approved" } else { "rejected" };
        let comment = it.comment.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
        format!("{verb} by {} at {}{comment}", it.by, timestamp(it.at))
    });
    let head = format!(
        "  {}  {}, asked at {}, {decision}",
        approval.place,
        approval.id,
        timestamp(approval.asked)
    );
    [head]
        .into_iter()
        .chain(approve::lines(approval).iter().map(|line| format!("    {line}")))
        .collect()
}

fn line(call: &PastCall) -> String {
    let mut line = format!("  {}", call.place());
    line.extend(call.page.map(|page| format!(", page {page}")));
    line.extend(call.started.map(|at| format!("  {}", timestamp(at))));
    line.extend(call.duration.map(|took| format!("  {took:?}")));
    let arguments = call.arguments.as_str();
    let end = arguments.char_indices().nth(LONGEST_ARGUMENTS).map(|(end, _)| end);
    line += &format!("  {} {}", call.tool, &arguments[..end.unwrap_or(arguments.len())]);
    line.extend(end.map(|_| '…'));
    line.extend(call.idempotency_key.as_ref().map(|key| format!("  key {key}")));
    line.extend(
        call.is_repeated.then_some("  (repeated; an earlier attempt may have taken effect too)"),
    );
    line.extend(call.error.as_ref().map(|error| format!("  ({error})")));
    line
}
