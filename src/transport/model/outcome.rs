//! Turns a provider's response into a reply or an error of ours.

use std::time::Duration;

use serde_json::{Value, json};

use super::api::{self, Answer, Api};
use super::chat::{Chat, ToolCall, Turn};
use super::restore;
use crate::transport::{Error, ErrorKind, Reply};

/// How servers say that a reply is whole. Any reason that is not listed is a failure.
const FINISHED: [&str; 11] = [
    "",
    "complete",
    "completed",
    "end",
    "end_turn",
    "eos",
    "eos_token",
    "stop",
    "stop_sequence",
    "tool_calls",
    "tool_use",
];

const OUT_OF_TOKENS: [&str; 5] =
    ["length", "max_output_tokens", "max_tokens", "model_context_window_exceeded", "model_length"];

const BLOCKED: [&str; 6] =
    ["content_filter", "prohibited_content", "recitation", "refusal", "safety", "sensitive"];

/// How providers say, under the status of a rate limit, that waiting will not help.
const NO_CREDIT: [&str; 5] = [
    "insufficient_quota",
    "insufficient balance",
    "available credits",
    "spend_limit",
    "spending limit",
];

const NO_SUCH_MODEL: [&str; 7] = [
    "not_found",
    "not found",
    "not exist",
    "deprecated",
    "retired",
    "decommissioned",
    "invalid model",
];

/// An agent's reply is its text. Any other is a turn of a conversation.
pub(super) fn reply(
    api: Api,
    chat: &Chat<'_>,
    body: &Value,
    is_for_agent: bool,
) -> Result<Reply, Error> {
    let answer = api.answer(body);
    let reply_of = |value: Value, text: &str| {
        let mut reply = Reply::new(value).with_status(200);
        reply.content.extend(is_for_agent.then(|| json!({ "type": "text", "text": text })));
        reply.meta = Some(json!({ "model": body["model"].as_str().unwrap_or(chat.model) }).into());
        with_usage(reply, body)
    };
    let fault = fault(&answer, is_for_agent);
    let Turn { text, calls, raw } = answer.turn;
    if let Some(error) = fault {
        return Err(error.with_reply(reply_of(text.as_str().into(), &text)));
    } else if is_for_agent {
        let text = chat.format.as_ref().and_then(|it| restore::response(it, &text)).unwrap_or(text);
        return Ok(reply_of(text.as_str().into(), &text));
    }
    let calls = calls.into_iter().map(|ToolCall { id, name, mut arguments }| {
        chat.tool(&name).inspect(|tool| tool.to_own_keys(&mut arguments));
        json!({ "id": id, "name": name, "arguments": arguments })
    });
    let mut turn = json!({ "text": text, "calls": calls.collect::<Value>() });
    if !raw.is_null() {
        turn["raw"] = raw;
    }
    Ok(reply_of(turn, &text))
}

/// Why an answer is not the model's whole reply.
fn fault(answer: &Answer<'_>, is_for_agent: bool) -> Option<Error> {
    let Answer { turn: Turn { text, calls, .. }, reason, refusal, error } = answer;
    let is_among = |reasons: &[&str]| reasons.iter().any(|it| it.eq_ignore_ascii_case(reason));
    let (kind, message) = if !refusal.is_empty() {
        (ErrorKind::Declined, refusal.clone())
    } else if is_among(&BLOCKED) {
        (ErrorKind::Declined, format!("`{reason}` {text}").trim().to_owned())
    } else if is_among(&OUT_OF_TOKENS) {
        let advice = "allow more tokens, or ask for less";
        (ErrorKind::CutOff, format!("it stopped with `{reason}`; {advice}"))
    } else if !error.is_null() {
        let is_final = mentions(&error.to_string(), &NO_CREDIT);
        let kind = if is_final { ErrorKind::Refused } else { ErrorKind::Server };
        (kind, words_of(error).map_or_else(|| error.to_string(), str::to_owned))
    } else if !is_among(&FINISHED) {
        (ErrorKind::Server, format!("the reply ended early, with `{reason}`"))
    } else if reason.is_empty() && text.is_empty() && calls.is_empty() {
        (ErrorKind::InvalidResponse, "it is no reply of a chat model".to_owned())
    } else if is_for_agent && text.trim().is_empty() {
        (ErrorKind::InvalidResponse, "the model wrote no text".to_owned())
    } else if is_for_agent && !calls.is_empty() {
        (ErrorKind::InvalidResponse, "the model called a tool, and an agent has none".to_owned())
    } else {
        return None;
    };
    Some(Error::new(kind, message))
}

/// Reads what providers mean by a status that is not a success.
pub(super) fn failure(mut error: Error, model: &str, is_for_agent: bool) -> Error {
    let Some(reply) = error.reply.take() else { return error };
    let (body, status) = (reply.json().to_value(), error.status);
    let is_unknown = matches!(status, Some(400 | 404 | 410))
        && mentions(&error.message, &["model"])
        && mentions(&error.message, &NO_SUCH_MODEL);
    let milliseconds = reply.header("retry-after-ms").and_then(|it| it.trim().parse::<f64>().ok());
    if status == Some(429) && mentions(&error.message, &NO_CREDIT) {
        error = Error::refused(error.message);
        error.status = status;
    } else if let Some(wait) =
        milliseconds.and_then(|it| Duration::try_from_secs_f64(it / 1e3).ok())
    {
        error = error.with_retry_after(wait);
    }
    error.message = words_of(&body["error"]).map_or(error.message, str::to_owned);
    if is_unknown {
        let place = match is_for_agent {
            true => "under `models` in agentbind.yaml, or with `--model` or `Model::name`",
            false => "with `--model` or `Model::name`",
        };
        error.message += &format!("; if `{model}` is retired or misspelled, name another {place}");
    }
    error.with_reply(with_usage(*reply, &body))
}

fn with_usage(reply: Reply, body: &Value) -> Reply {
    api::usage(body).into_iter().fold(reply, |it, (input, output)| it.with_usage(input, output))
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase();
    phrases.iter().any(|it| text.contains(it))
}

fn words_of(error: &Value) -> Option<&str> {
    error["message"].as_str().or(error.as_str())
}
