//! `agentbind inspect`: tells what a saved run did.

use std::path::PathBuf;

use agentbind::__private::timestamp;
use agentbind::Json;
use agentbind::history::{Effect, History, PastCall};
use agentbind_build::internal::diagnostic::printable;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::output;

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
    let history = History::open(state).map_err(Failure::input)?;
    match format {
        Format::Json => output::print_pretty(&as_json(&history)),
        Format::Text => {
            output::print(&as_text(&history))?;
            history.output.as_ref().map_or(Ok(()), output::print_pretty)
        }
    }
}

fn as_json(history: &History) -> Json {
    let call = |call: &PastCall| {
        let plain = Json::from(json!({
            "step": call.step,
            "element": call.element,
            "page": call.page,
            "tool": call.tool,
            "started": call.started.map(timestamp),
            "duration_ms": call.duration.map(|it| it.as_millis() as u64),
            "effect": call.effect.as_str(),
            "repeated": call.is_repeated,
            "error": call.error,
        }));
        let exact = [("arguments", Some(&call.arguments)), ("result", call.result.as_ref())];
        let exact = exact.map(|(key, it)| (key.to_owned(), it.cloned().unwrap_or_default()));
        Json::object(plain.fields().into_iter().flatten().chain(exact))
    };
    Json::object([
        ("recipe", Json::string(&history.recipe)),
        ("status", Json::string(history.status.as_str())),
        ("ended", json!(history.ended.map(timestamp)).into()),
        ("error", json!(history.error).into()),
        ("calls", Json::array(history.calls.iter().map(call))),
        ("skipped", json!(history.skipped).into()),
        ("output", history.output.clone().unwrap_or_default()),
    ])
}

fn as_text(history: &History) -> String {
    let ending = match history.ended {
        Some(at) => format!("{} at {}", history.status, timestamp(at)),
        None => "has no end on record: it was killed, is under way, or is of an earlier version"
            .to_owned(),
    };
    let mut lines = vec![format!("`{}` {ending}", history.recipe)];
    lines.extend(history.error.iter().map(|error| format!("  {error}")));
    let mut section = |heading: &str, entries: Vec<String>| {
        if !entries.is_empty() {
            lines.extend([String::new(), heading.to_owned()].into_iter().chain(entries));
        }
    };
    for (heading, effect) in [
        ("Took effect:", Effect::Done),
        ("May have taken effect:", Effect::Unknown),
        ("Read, or had no effect:", Effect::None),
    ] {
        section(heading, history.calls.iter().filter(|it| it.effect == effect).map(line).collect());
    }
    section("Skipped:", history.skipped.iter().map(|(id, why)| format!("  {id}: {why}")).collect());
    if history.output.is_some() {
        lines.extend([String::new(), "Output:".to_owned()]);
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn line(call: &PastCall) -> String {
    let mut line = format!("  {}", call.step);
    line.extend(call.element.map(|index| format!("[{index}]")));
    line.extend(call.page.map(|page| format!(", page {page}")));
    line.extend(call.started.map(|at| format!("  {}", timestamp(at))));
    line.extend(call.duration.map(|took| format!("  {took:?}")));
    let arguments = call.arguments.as_str();
    let end = arguments.char_indices().nth(LONGEST_ARGUMENTS).map(|(end, _)| end);
    line += &format!("  {} {}", call.tool, &arguments[..end.unwrap_or(arguments.len())]);
    line.extend(end.map(|_| '…'));
    line.extend(
        call.is_repeated.then_some("  (repeated; an earlier attempt may have taken effect too)"),
    );
    line.extend(call.error.as_ref().map(|error| format!("  ({error})")));
    line
}
