//! Prints what a workflow does as it happens, and what it would do.

use agentbind::__private::LoadedRun;
use agentbind::workflow::{Event, Progress, SavedRun, WorkflowInfo};
use agentbind_build::internal::diagnostic::printable;
use agentbind_build::internal::model::Workflow;
use serde_json::json;

use crate::inspect::standing;
use crate::output::{self, counted};
use crate::run::progress::show_call;

/// How many characters a line shows of arguments, a reason or a summary.
const LONGEST: usize = 200;

fn short(text: &str) -> String {
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn show(step: &str, progress: Progress<'_>) {
    let restored = |is_restored, verb| if is_restored { "Restored" } else { verb };
    let (verb, message, mut fields) = match progress {
        Progress::Turn { number, is_restored, .. } => {
            (restored(is_restored, "Asking"), format!("turn {number}"), json!({ "turn": number }))
        }
        Progress::Said { text, .. } => ("Said", short(text), json!({ "text": text })),
        Progress::Call { tool, arguments, is_restored, .. } => (
            restored(is_restored, "Calling"),
            short(&format!("{tool} {arguments}")),
            json!({ "tool": tool, "arguments": arguments }),
        ),
        Progress::Denied { tool, reason, .. } => (
            "Denied",
            short(&format!("{tool}: {reason}")),
            json!({ "tool": tool, "reason": reason }),
        ),
        Progress::Failed { tool, reason, .. } => (
            "Failed",
            short(&format!("{tool}: {reason}")),
            json!({ "tool": tool, "reason": reason }),
        ),
        Progress::Waiting(event) => return show_call(event),
        _ => return,
    };
    fields["step"] = step.into();
    output::event(verb, &format!("{step}: {message}"), fields);
}

/// Shows the events of the run's history from `first` on.
pub fn events(run: &LoadedRun, workflow: &WorkflowInfo, first: usize) {
    for entry in run.history().skip(first) {
        let step = workflow.steps[entry.step.0].id;
        let (verb, words) = match entry.event {
            Event::Reported { outcome, summary, .. } => {
                ("Reported", format!("{outcome}: {summary}"))
            }
            Event::Refused { reason, .. } => ("Refused", reason.clone()),
            Event::Approved { feedback, by, .. } => ("Approved", said(by, feedback)),
            Event::Rejected { feedback, by, .. } => ("Rejected", said(by, feedback)),
            Event::Resumed { input, by, .. } => ("Resumed", said(by, input)),
            other => ("Paused", other.to_string()),
        };
        let outcome = match entry.event {
            Event::Reported { outcome, .. } => Some(outcome.as_str()),
            _ => None,
        };
        let message = format!("{step}: {}", short(&run.redact(&words)));
        output::event(verb, &message, json!({ "step": step, "outcome": outcome }));
    }
}

fn said(by: &Option<String>, words: &str) -> String {
    let gap = if words.is_empty() { "" } else { ": " };
    format!("by {}{gap}{words}", by.as_deref().unwrap_or("a program"))
}

/// Each step with what it may use and where it leads, and how far a saved run has come.
pub fn plan(workflow: &Workflow, notes: &[String], saved: Option<&SavedRun>) -> String {
    let mut lines = vec![format!("{}: {}", workflow.id(), workflow.manifest.description.as_str())];
    for step in &workflow.steps {
        let grants = &step.grants;
        let commands = grants.commands.iter().flatten().map(|it| it.join(" "));
        let ways = step
            .transitions
            .iter()
            .map(|(outcome, to)| format!("{outcome} -> {}", workflow.spell(*to)));
        let gate = step.manifest.gate.iter().map(|_| "a person decides on `ready`".to_owned());
        lines.extend([String::new(), format!("{}: {}", step.id, step.title())]);
        for (label, items) in [
            ("tools", grants.tools.clone()),
            ("mcp", grants.mcp.clone()),
            ("commands", commands.collect()),
            ("workspace", grants.roots.clone()),
            ("gate", gate.collect()),
            ("then", ways.collect()),
        ] {
            lines.extend((!items.is_empty()).then(|| format!("  {label:10} {}", items.join(", "))));
        }
    }
    lines.extend(notes.iter().flat_map(|it| [String::new(), format!("Note: {it}")]));
    lines.extend(saved.iter().flat_map(|it| {
        let calls = counted(it.history.calls.len(), "saved call");
        [
            String::new(),
            format!("The saved run is {} at `{}`, with {calls}.", standing(it), it.step),
        ]
    }));
    lines.iter().map(|it| printable(it) + "\n").collect()
}
