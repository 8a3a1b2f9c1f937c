//! The turns of a model in one visit of a step.

use serde_json::{Value, json};

use super::ModelError;
use super::briefing::{self, REPORT};
use super::tools::Toolbox;
use crate::Client;
use crate::json::repeated_key;
use crate::tool::Tool;
use crate::workflow::{Context, Outcome, Report};

/// A turn takes `system`, `tools` and `messages`, and gives `text` and `calls`.
static MODEL: Tool<Value, Value> =
    Tool::new(r#"{"name": "model", "protocol": "model", "read_only": true}"#);

/// How many turns in a row may bring nothing but a refused report, broken arguments, or no call.
const MAX_IDLE_TURNS: u32 = 4;

/// How much of one result the model is sent. It is sent, and paid for, again in each later turn.
const MAX_RESULT_BYTES: usize = 100_000;

pub(super) async fn run(
    client: &Client,
    toolbox: &Toolbox,
    cx: Context<'_>,
    max_turns: u32,
) -> Result<Report<Outcome>, ModelError> {
    let mut tools = toolbox.offered(cx);
    tools.push(briefing::report_tool(cx));
    let mut request = json!({ "system": briefing::system(cx), "tools": tools });
    let mut messages = vec![json!({ "role": "user", "text": cx.prompt() })];
    let (mut idle_turns, no_report) =
        (0, |reason| ModelError::NoReport { step: cx.step().id, reason });
    for _ in 0..max_turns {
        request["messages"] = messages.clone().into();
        let turn = MODEL.call(client, &request).await.map_err(ModelError::Call)?;
        let calls = turn["calls"].as_array().cloned().unwrap_or_default();
        let mut fault = calls.is_empty().then(|| "it called no tool".to_owned());
        let mut results = Vec::new();
        for call in &calls {
            let text = match call["name"].as_str().unwrap_or_default() {
                _ if !call["arguments"].is_object() && !call["arguments"].is_null() => {
                    format!("Error: {}", fault.insert(broken(&call["arguments"])))
                }
                REPORT if calls.len() > 1 => {
                    let reason =
                        format!("`{REPORT}` must be called alone, after the other results");
                    format!("Refused: {}", fault.insert(reason))
                }
                REPORT => match briefing::report(cx, &call["arguments"]) {
                    Ok(report) => return Ok(report),
                    Err(reason) => format!("Refused: {}", fault.insert(reason)),
                },
                name => toolbox
                    .call(client, cx, name, &call["arguments"])
                    .await
                    .map_err(ModelError::Call)?,
            };
            results.push(json!({ "id": call["id"], "text": cut(text) }));
        }
        idle_turns = if fault.is_some() { idle_turns + 1 } else { 0 };
        if let Some(reason) = fault.filter(|_| idle_turns == MAX_IDLE_TURNS) {
            return Err(no_report(format!(
                "{idle_turns} turns in a row failed, the last because {reason}"
            )));
        }
        // Providers refuse a message with nothing in it.
        if let Some(fields) = turn
            .as_object()
            .filter(|_| !calls.is_empty() || turn["text"].as_str().is_some_and(|it| !it.is_empty()))
        {
            messages.push(
                [("role".to_owned(), json!("assistant"))]
                    .into_iter()
                    .chain(fields.clone())
                    .collect(),
            );
        }
        messages.push(match calls.is_empty() {
            true => json!({ "role": "user", "text": format!("Go on with the step, or end it by calling `{REPORT}`.") }),
            false => json!({ "role": "tool", "results": results }),
        });
    }
    Err(no_report(format!("it used all {max_turns} turns")))
}

fn broken(arguments: &Value) -> String {
    let written = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
    let why = match (serde_json::from_str::<Value>(&written), repeated_key(&written)) {
        (Err(error), _) => format!("are not JSON ({error})"),
        (_, Some(key)) => format!("have the key {key:?} twice"),
        _ => "are not a JSON object".to_owned(),
    };
    format!("the arguments {why}, so the call was not made")
}

fn cut(mut text: String) -> String {
    let whole = text.len();
    if whole > MAX_RESULT_BYTES {
        let end = (0..=MAX_RESULT_BYTES).rfind(|it| text.is_char_boundary(*it)).unwrap_or(0);
        text.truncate(end);
        text += &format!(
            "\n\n[This result is cut: you see the first {end} of its {whole} bytes. The call was made. To read the rest, ask for a smaller part.]"
        );
    }
    text
}
