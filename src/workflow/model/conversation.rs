//! The turns of a model in one visit of a step.

use agentbind_core::plan::{Plan, ToolInfo};
use agentbind_core::recipe::Protocol;
use agentbind_core::workflow::prompt::placeholders;
use serde_json::{Value, json};

use super::briefing::{self, REPORT};
use super::error::ModelError;
use super::progress::{Progress, Watch};
use super::tools::{Toolbox, denial};
use super::transcript::{Saved, Told, Transcript};
use crate::cause::Cause;
use crate::client::Guard;
use crate::journal::recording::TURN;
use crate::json::repeated_key;
use crate::lock::lock;
use crate::secret::Hidden;
use crate::workflow::command::failed_ending;
use crate::workflow::{Context, Outcome, Report, local};
use crate::{Client, Entry, recipe};

/// How many turns in a row may bring nothing but a refused report, broken arguments, or no call.
const MAX_IDLE_TURNS: u32 = 4;

/// How much of one result the model is sent. It is sent, and paid for, again in each later turn.
const MAX_RESULT_BYTES: usize = 100_000;

struct Conversation<'a> {
    client: &'a Client,
    toolbox: &'a Toolbox,
    watch: &'a Watch,
    cx: Context<'a>,
    transcript: Transcript<'a>,
}

pub(super) async fn run(
    client: &Client,
    (toolbox, watch): (&Toolbox, &Watch),
    cx: Context<'_>,
    max_turns: u32,
) -> Result<Report<Outcome>, ModelError> {
    // A write would make the folder again, without the work that earlier steps left in it.
    if let Some(gone) =
        cx.machine.confinement().filter(|it| client.replay().is_none() && !it.is_dir())
    {
        let reason =
            "it is the run's workspace, and is gone; put it back, or start a new run".to_owned();
        return Err(ModelError::of(Cause::File { path: gone.to_owned(), reason }));
    }
    let transcript = Transcript::begin(cx, client).map_err(ModelError::of)?;
    let this = Conversation { client, toolbox, watch, cx, transcript };
    let mut tools = toolbox.offered(cx);
    tools.push(briefing::report_tool(cx));
    let mut request = json!({ "system": briefing::system(cx), "tools": tools });
    let mut messages = vec![json!({ "role": "user", "text": cx.prompt() })];
    let mut idle_turns = 0;
    let no_report = |reason: String, is_out_of_turns| {
        let reason = lock(&cx.allowance.secrets).hide_text(&reason);
        ModelError::NoReport { step: cx.step().id, reason, is_out_of_turns }
    };
    for number in 1..=max_turns {
        let turn = this.turn(number, &mut request, &mut messages).await?;
        let calls = turn["calls"].as_array().cloned().unwrap_or_default();
        let mut fault = calls.is_empty().then(|| "it called no tool".to_owned());
        let mut results = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let text = match call["name"].as_str().unwrap_or_default() {
                _ if !call["arguments"].is_object() && !call["arguments"].is_null() => {
                    format!("Error: {}", fault.insert(broken(&call["arguments"])))
                }
                REPORT if calls.len() > 1 => {
                    let reason =
                        format!("`{REPORT}` must be called alone, after the other results");
                    format!("Refused: {}", fault.insert(reason))
                }
                REPORT => match this.report(&call["arguments"]).await? {
                    Ok(report) => return Ok(report),
                    Err(reason) => format!("Refused: {}", fault.insert(reason)),
                },
                name => this.call((number, index), name, &call["arguments"]).await?,
            };
            results.push(json!({ "id": call["id"], "text": text }));
        }
        idle_turns = if fault.is_some() { idle_turns + 1 } else { 0 };
        if let Some(reason) = fault.filter(|_| idle_turns == MAX_IDLE_TURNS) {
            this.transcript.give_up();
            let reason = format!("{idle_turns} turns in a row failed, the last because {reason}");
            return Err(no_report(reason, false));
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
    // The turns stay in the journal, so that a higher limit pays only for new ones.
    Err(no_report(format!("it used all {max_turns} turns"), true))
}

impl Conversation<'_> {
    /// What the model says next.
    async fn turn(
        &self,
        number: u32,
        request: &mut Value,
        messages: &mut [Value],
    ) -> Result<Value, ModelError> {
        let (cx, name) = (self.cx, TURN);
        let arguments = match number {
            1 => json!({ "prompt": messages[0]["text"] }),
            _ => json!({ "turn": number }),
        };
        self.toolbox.learn(self.client, cx, name, &arguments);
        if let Saved::Answer(Ok(turn)) = self.transcript.next(name, Some(&arguments))? {
            self.tell(Progress::Turn { number, is_restored: true });
            return Ok(turn);
        }
        self.go_on()?;
        self.tell(Progress::Turn { number, is_restored: false });
        if number == 1 {
            messages[0]["text"] = self.prompt().await?.into();
        }
        request["messages"] = (&*messages).into();
        let pending = self.transcript.start(name, &arguments, None);
        let call = model(cx.step().id).call(self.client, request.clone());
        let turn = self.watch.over(cx.step().id, call).await.map_err(ModelError::Call)?;
        self.toolbox.learn(self.client, cx, name, &turn["text"]);
        for call in turn["calls"].as_array().into_iter().flatten() {
            let name = call["name"].as_str().unwrap_or_default();
            self.toolbox.learn(self.client, cx, name, &call["arguments"]);
        }
        pending.finish(&Ok(turn.clone()), false).map_err(ModelError::of)?;
        if let Some(text) = turn["text"].as_str().map(str::trim).filter(|it| !it.is_empty()) {
            let text = &lock(&cx.allowance.secrets).hide_text(text);
            self.tell(Progress::Said { text });
        }
        Ok(turn)
    }

    /// The step's prompt. A replay gets the id of the run that was recorded, since that is random.
    async fn prompt(&self) -> Result<String, ModelError> {
        let (prompt, mut variables) = (self.cx.step().prompt, self.cx.variables());
        if placeholders(prompt.template()).any(|it| it.name == "run.id") {
            let id =
                local::fact(self.client, ("run", json!({})), || variables.run_id.clone().into());
            let id = id.await.map_err(ModelError::Call)?;
            variables.run_id = id.as_str().unwrap_or_default().to_owned();
        }
        Ok(prompt.render(&variables))
    }

    /// What the model is told of its call. `place` is that of the turn, and of the call in it.
    async fn call(
        &self,
        place: (u32, usize),
        tool: &str,
        arguments: &Value,
    ) -> Result<String, ModelError> {
        let saved = self.transcript.next(tool, None)?;
        let is_restored = !matches!(saved, Saved::Send(_));
        if !is_restored {
            self.go_on()?;
        }
        if self.watch.observer.is_some() {
            self.tell(Progress::Call { tool, arguments: &self.shown(arguments), is_restored });
        }
        let told = match saved {
            Saved::Answer(told) => told,
            Saved::Send(number) => self.send(place, tool, arguments, number).await?,
            Saved::Assumed(number, result) => {
                let lost = || "The call was made, and its result is lost.".into();
                let result = result.map_or_else(lost, |it| it.to_value());
                let text = result.as_str().map_or_else(|| result.to_string(), str::to_owned);
                self.cx.allowance.learn_text(tool, &text);
                let (pending, text) =
                    (self.transcript.start(tool, arguments, Some(number)), self.cut(text));
                let _ = pending.spend();
                if let Some(info) = self.toolbox.recorded_as(tool) {
                    let recorded = local::remember(self.client, info, arguments.clone(), result);
                    recorded.await.map_err(ModelError::Call)?;
                }
                pending.finish(&Ok(text.as_str().into()), true).map_err(ModelError::of)?;
                Ok(text.into())
            }
        };
        Ok(told.map_or_else(|words| words, |it| it.as_str().unwrap_or_default().to_owned()))
    }

    /// Denies a call that would send a stand-in. A replay has met no secret, and has a stand-in for
    /// each that was really sent, so it goes by the recording.
    async fn check_stand_ins(
        &self,
        (turn, index): (u32, usize),
        arguments: &Value,
    ) -> Result<Told<()>, recipe::Error> {
        let events = self.cx.machine.state.history.len();
        let tool = local::tool(&format!("denial {events}.{turn}.{index}"), true);
        if let Some(words) = local::recall(self.client, tool.clone(), json!({})).await? {
            return Ok(Err(words.as_str().unwrap_or_default().to_owned()));
        }
        let Err(words) = self.cx.allowance.check_arguments(arguments).map_err(denial) else {
            return Ok(Ok(()));
        };
        local::remember(self.client, tool, json!({}), words.as_str().into())
            .await
            .map(|()| Err(words))
    }

    async fn send(
        &self,
        place: (u32, usize),
        tool: &str,
        arguments: &Value,
        number: Option<usize>,
    ) -> Result<Told<Value>, ModelError> {
        let pending = self.transcript.start(tool, arguments, number);
        let call = async {
            if let Err(words) = self.check_stand_ins(place, arguments).await? {
                return Ok(Err(words));
            }
            self.toolbox
                .call((self.client, self.watch), (self.cx, &pending), (tool, arguments))
                .await
        };
        let told = match call.await {
            Ok(told) => told.map(|it| self.cut(it).into()).map_err(|it| self.cut(it)),
            Err(error) => {
                pending.fail(&error.cause().to_string());
                return Err(match pending.has_journalled_a_write() {
                    true => {
                        let (step, arguments) = (self.cx.step().id, self.shown(arguments).into());
                        ModelError::UnknownOutcome { step, tool: tool.to_owned(), arguments }
                    }
                    false => ModelError::Call(error),
                });
            }
        };
        pending.finish(&told, false).map_err(ModelError::of)?;
        if let Err(words) = &told {
            let words = lock(&self.cx.allowance.secrets).hide_text(words);
            self.tell(match words.strip_prefix(&denial("")) {
                Some(reason) => Progress::Denied { tool, reason },
                None => Progress::Failed { tool, reason: words.trim_start_matches("Error: ") },
            });
        } else if let Some(reason) = told.iter().find_map(|it| failed_ending(tool, it.as_str()?)) {
            self.tell(Progress::Failed { tool, reason });
        }
        Ok(told)
    }

    /// The report in these arguments, or why the run would refuse it. That may depend on the disk,
    /// so it is saved as the outcome of a call.
    async fn report(&self, arguments: &Value) -> Result<Told<Report<Outcome>>, ModelError> {
        let (cx, parsed) = (self.cx, briefing::report(self.cx, arguments));
        if let Saved::Answer(told) = self.transcript.next(REPORT, None)? {
            return Ok(told.and(parsed));
        }
        let named = parsed.iter().find_map(|it| it.workspace.clone());
        if let Some(workspace) = named.filter(|_| cx.permissions().binds_workspace()) {
            let asked = ("workspace", json!({ "path": workspace.to_string_lossy() }));
            let find = || json!(cx.machine.locate(&workspace).map(|it| it.display().to_string()));
            let found = local::fact(self.client, asked, find).await.map_err(ModelError::Call)?;
            if let (Some(_), Ok(located)) = (self.client.replay(), serde_json::from_value(found)) {
                cx.allowance.locate(workspace, located);
            }
        }
        let checked = parsed.and_then(|it| cx.check(&it).map(|()| it).map_err(|no| no.to_string()));
        let told = checked.as_ref().map(|it| it.outcome.as_str().into()).map_err(String::clone);
        let pending = self.transcript.start(REPORT, &json!({}), None);
        pending.finish(&told, false).map_err(ModelError::of)?;
        if let Err(reason) = &checked {
            let reason = &lock(&cx.allowance.secrets).hide_text(reason);
            self.tell(Progress::Failed { tool: REPORT, reason });
        }
        Ok(checked)
    }

    /// The arguments without the run's secrets.
    fn shown(&self, arguments: &Value) -> Value {
        let mut shown = Hidden::of(json!({ "arguments": arguments }));
        shown.hide(&["/arguments"], &lock(&self.cx.allowance.secrets));
        shown.to_value()["arguments"].take()
    }

    fn go_on(&self) -> Result<(), ModelError> {
        match self.watch.is_stopped() {
            true => Err(ModelError::of(Cause::Interrupted { is_unknown: false })),
            false => Ok(()),
        }
    }

    fn tell(&self, progress: Progress<'_>) {
        self.watch.tell(self.cx.step().id, progress);
    }

    fn cut(&self, mut text: String) -> String {
        if text.len() > MAX_RESULT_BYTES {
            // Half of a secret would no longer be recognized.
            text = lock(&self.cx.allowance.secrets).hide_text(&text);
        }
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
}

/// A turn takes `system`, `tools` and `messages`, and gives `text` and `calls`. It has the id of its
/// step, so that a replay can tell one step's turns from another's.
fn model(step: &str) -> Entry {
    let (name, protocol) = (TURN.to_owned(), Protocol::Model);
    let tool = ToolInfo { name, protocol, read_only: true, ..ToolInfo::default() };
    let mut plan = Plan::of_tool(tool.into());
    plan.steps[0].id = step.to_owned();
    local::entry_of(plan)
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
