//! Takes one call of a tool to its result, through any rounds of input and any task.

use std::time::Duration;

use rmcp::model::{CallToolRequestParams, InputResponses};
use serde_json::{Map, Value, json};

use super::input::{self, needs_input};
use super::link::Link;
use super::outcome::{self, Answered, invalid};
use crate::transport::{Error, ErrorKind};

/// How often one call may come back with questions.
const MAX_ROUNDS: usize = 10;

/// The pause before a server is asked again, unless it names one, and the shortest that it may name.
const USUAL_PAUSE: Duration = Duration::from_millis(250);
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);

/// `needs_task` is what the server's list says of the tool. With `has_many_callers`, the calls in
/// flight may be of people who must not see each other's questions.
pub(super) async fn call(
    link: &Link,
    request: CallToolRequestParams,
    needs_task: bool,
    has_many_callers: bool,
) -> Result<Answered, Error> {
    let unanswered = link.responder.unanswered.subscribe();
    let answered = match needs_task && link.has_initialize() {
        true => as_requested_task(link, request).await,
        false => in_rounds(link, request).await,
    };
    // Whatever the tool made of the missing answer must not pass for its result.
    let question = unanswered.borrow();
    match (question.as_ref().filter(|_| question.has_changed()), answered) {
        (Some((error, calls)), _) if *calls == 1 || !has_many_callers => Err(error.clone()),
        // A tool may pass on the code with which its question was refused, from halfway through its work.
        (Some(_), Err(error)) if error.code().is_some() && !error.may_have_taken_effect() => {
            Err(needs_input(format!("a question went unanswered, and then {error}")))
        }
        (_, answered) => answered,
    }
}

async fn in_rounds(link: &Link, mut request: CallToolRequestParams) -> Result<Answered, Error> {
    let mut rounds = 0;
    loop {
        let (result, head) = link.call(request.clone()).await?;
        match result.get("resultType").and_then(Value::as_str) {
            Some("task") => return follow(Task::new(link, &result)?, result).await,
            Some("input_required") => {}
            _ => return Ok((result, head)),
        }
        let questions = result.get("inputRequests").and_then(Value::as_object);
        let state = result.get("requestState").and_then(Value::as_str);
        request.request_state = state.map(str::to_owned);
        request.input_responses = match questions.filter(|it| !it.is_empty()) {
            Some(_) if rounds == MAX_ROUNDS => {
                return Err(needs_input(format!("it still asks after {MAX_ROUNDS} rounds")));
            }
            Some(questions) => Some(answers(link, questions).await?),
            None if state.is_some() => None,
            None => return Err(invalid("it says `input_required`, and asks for nothing")),
        };
        match request.input_responses {
            Some(_) => rounds += 1,
            // The server only wants to be called again, which the call's time-out bounds.
            None => tokio::time::sleep(USUAL_PAUSE).await,
        }
    }
}

async fn answers(link: &Link, questions: &Map<String, Value>) -> Result<InputResponses, Error> {
    let mut answers = InputResponses::new();
    for (key, question) in questions {
        answers
            .insert(key.clone(), input::answer(link.responder.callback.as_ref(), question).await?);
    }
    Ok(answers)
}

/// In revision 2025-11-25 the client asks for a task, and one request waits for its result.
async fn as_requested_task(link: &Link, request: CallToolRequestParams) -> Result<Answered, Error> {
    let mut parameters = json!(request);
    parameters["task"] = json!({});
    let (result, head) = link.request("tools/call", parameters).await?;
    let Some(Value::Object(started)) = result.get("task") else { return Ok((result, head)) };
    let mut task = Task::new(link, started)?;
    let answered = task.request("tasks/result", json!({})).await?;
    task.has_ended = true;
    Ok(answered)
}

/// In the tasks extension the server starts a task, and is polled.
async fn follow(mut task: Task<'_>, mut state: Map<String, Value>) -> Result<Answered, Error> {
    let mut answered = Vec::new();
    loop {
        if state.get("status").is_none_or(|it| it == "working" || it == "input_required") {
            let pause = state.get("pollIntervalMs").and_then(Value::as_u64);
            let pause = pause.map_or(USUAL_PAUSE, Duration::from_millis);
            tokio::time::sleep(pause.max(SHORTEST_PAUSE)).await;
        }
        let mut head;
        (state, head) = task.request("tasks/get", json!({})).await?;
        let status = state.get("status").and_then(Value::as_str).unwrap_or_default().to_owned();
        task.has_ended = matches!(&*status, "completed" | "failed" | "cancelled");
        let remark = state.get("statusMessage").and_then(Value::as_str);
        let remark = remark.map(|text| format!(": {text}")).unwrap_or_default();
        let mut part = |key| state.remove(key).unwrap_or_default();
        match (&*status, part("result"), part("error"), part("inputRequests")) {
            ("working", ..) => {}
            ("completed", Value::Object(result), ..) => {
                head.json = head.json.get("result").unwrap_or_default();
                return Ok((result, head));
            }
            ("failed", _, Value::Object(_), _) => {
                let error = head.json.get("error").unwrap_or_default();
                return Err(after_start(outcome::reported(&error, head)));
            }
            ("failed" | "cancelled", ..) => {
                let message = format!("its task ended as `{status}`{remark}");
                return Err(Error::new(ErrorKind::Server, message));
            }
            ("input_required", .., Value::Object(mut questions)) => {
                // A question stays listed until the server has dealt with its answer.
                questions.retain(|key, _| !answered.contains(key));
                answered.extend(questions.keys().cloned());
                if !questions.is_empty() {
                    let answers = answers(task.link, &questions).await?;
                    task.request("tasks/update", json!({ "inputResponses": answers })).await?;
                }
            }
            _ => {
                return Err(invalid(&format!(
                    "its task is `{status}`, without what goes with that"
                )));
            }
        }
    }
}

/// Work on the server, which is cancelled if nobody waits for it any longer.
struct Task<'a> {
    link: &'a Link,
    id: Value,
    has_ended: bool,
}

impl<'a> Task<'a> {
    fn new(link: &'a Link, started: &Map<String, Value>) -> Result<Self, Error> {
        let id = started.get("taskId").ok_or_else(|| invalid("its task has no `taskId`"))?;
        Ok(Self { link, id: id.clone(), has_ended: false })
    }

    async fn request(&self, method: &str, mut parameters: Value) -> Result<Answered, Error> {
        parameters["taskId"] = self.id.clone();
        self.link.request(method, parameters).await.map_err(after_start)
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        if !self.has_ended {
            self.link.request_and_forget("tasks/cancel", json!({ "taskId": self.id }));
        }
    }
}

/// The tool has started, so no failure may say that the call had no effect.
fn after_start(error: Error) -> Error {
    match error.kind().may_have_taken_effect() {
        true => error,
        false => Error::new(ErrorKind::Server, format!("after its task had started, {error}")),
    }
}
