//! What a model is told of its step, and the report that it must give.

use serde_json::{Value, json};

use crate::exact::__support::Validator;
use crate::workflow::{Context, Outcome, Report, Target};

/// The tool with which a step ends.
pub(super) const REPORT: &str = "report";

/// It names neither the run nor its folder, so that a recording can be replayed anywhere.
pub(super) fn system(cx: Context<'_>) -> String {
    let step = cx.step();
    let lines = [
        Some(format!("You do one step of a workflow: {}.", step.title)),
        step.agent.map(|agent| format!("Your role is `{agent}`.")),
        step.max_tool_calls.map(|calls| format!("You may make {calls} tool calls.")),
        Some(format!(
            "When the step is done or cannot go on, call `{REPORT}` alone. Nothing else ends it."
        )),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

pub(super) fn report_tool(cx: Context<'_>) -> Value {
    json!({ "name": REPORT, "description": "Ends the step.", "schema": schema(cx) })
}

fn schema(cx: Context<'_>) -> Value {
    let meanings: Vec<_> = cx.outcomes().map(|outcome| meaning(cx, outcome)).collect();
    let outcomes: Vec<_> = cx.outcomes().map(Outcome::as_str).collect();
    let summary = format!(
        "What the next step needs to know, in at most {} characters.",
        cx.summary_max_chars()
    );
    let mut properties = json!({
        "outcome": { "type": "string", "enum": outcomes, "description": meanings.join(" ") },
        "summary": { "type": "string", "description": summary },
    });
    if let Some(gate) = cx.gate() {
        let mut about = "With `ready`, the Markdown document to be reviewed.".to_owned();
        about.extend(gate.max_chars().map(|limit| format!(" It has at most {limit} characters.")));
        about.extend(gate.headings().first().map(|_| " It must have these headings:".to_owned()));
        about.extend(
            gate.headings().iter().map(|heading| format!("\n{heading}\n({})", heading.guidance)),
        );
        properties["artifact"] = json!({ "type": "string", "description": about });
    }
    if cx.permissions().binds_workspace() {
        let roots = cx.permissions().roots().join("`, `");
        let about = format!(
            "With `ready`, the existing folder that later steps work in, inside one of `{roots}`."
        );
        properties["workspace"] = json!({ "type": "string", "description": about });
    }
    json!({ "type": "object", "properties": properties, "required": ["outcome", "summary"], "additionalProperties": false })
}

fn meaning(cx: Context<'_>, outcome: Outcome) -> String {
    let when = match outcome {
        Outcome::Ready => "the work is done",
        Outcome::Blocked => "you need a person",
        Outcome::Handoff => "work remains",
        _ => "earlier work falls short",
    };
    let then = match cx.step().target(outcome) {
        Some(Target::Step(index)) => format!("leads to `{}`", cx.machine.workflow.steps[index].id),
        Some(Target::Pause) => "pauses the workflow".to_owned(),
        _ => "ends the workflow".to_owned(),
    };
    format!("`{outcome}` says that {when}, and {then}.")
}

/// The report in the arguments of [`REPORT`], or why they are none.
pub(super) fn report(cx: Context<'_>, arguments: &Value) -> Result<Report<Outcome>, String> {
    // Models fill in what does not apply with `null` or nothing.
    let mut arguments = arguments.clone();
    if let Some(fields) = arguments.as_object_mut() {
        fields.retain(|key, it| key == "summary" || !(it.is_null() || it == ""));
    }
    let mistakes: Vec<_> =
        Validator::new(&schema(cx)).errors(&arguments).iter().map(ToString::to_string).collect();
    let text = |key| arguments.get(key).and_then(Value::as_str);
    let outcome = text("outcome").and_then(|it| it.parse().ok()).filter(|_| mistakes.is_empty());
    let mut report = Report::new(
        outcome.ok_or_else(|| mistakes.join("; "))?,
        text("summary").unwrap_or_default(),
    );
    (report.artifact, report.workspace) =
        (text("artifact").map(str::to_owned), text("workspace").map(Into::into));
    Ok(report)
}
