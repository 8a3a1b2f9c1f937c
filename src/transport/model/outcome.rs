//! Turns what genai gives into a reply or an error of ours.

use genai::chat::{ChatResponse, ContentPart, StopReason};
use genai::webc;
use serde_json::{Value, json};

use super::format::Format;
use super::restore;
use crate::transport::{Error, ErrorKind, Reply, endpoint};

/// How gateways and local servers say that they gave a reply up halfway.
const ABORTS: [&str; 4] = ["abort", "cancel", "error", "insufficient"];

/// An agent's reply is its text. Any other is a turn of a conversation.
pub(super) fn reply(
    response: ChatResponse,
    is_for_agent: bool,
    format: Option<&Format>,
) -> Result<Reply, Error> {
    let ChatResponse {
        content, stop_reason, usage, captured_raw_body, provider_model_iden, ..
    } = response;
    let (body, text) = (captured_raw_body.unwrap_or_default(), content.texts().concat());
    let reply_of = |value: Value, text: &str| {
        let mut reply = Reply::new(value).with_status(200);
        reply.content.extend(is_for_agent.then(|| json!({ "type": "text", "text": text })));
        reply.meta = Some(json!({ "model": &*provider_model_iden.model_name }).into());
        match [usage.prompt_tokens, usage.completion_tokens].map(|it| u64::try_from(it?).ok()) {
            [None, None] => reply,
            [input, output] => reply.with_usage(input.unwrap_or(0), output.unwrap_or(0)),
        }
    };
    let fail = |kind, message: &str| {
        Err(Error::new(kind, message).with_reply(reply_of(text.as_str().into(), &text)))
    };
    let refusal = body["choices"][0]["message"]["refusal"].as_str().filter(|it| !it.is_empty());
    let calls = content.tool_calls();
    match (refusal, &stop_reason) {
        (Some(words), _) => return fail(ErrorKind::Declined, words),
        (_, Some(StopReason::ContentFilter(reason))) => {
            return fail(ErrorKind::Declined, format!("`{reason}` {text}").trim());
        }
        (_, Some(StopReason::MaxTokens(reason))) => {
            return fail(
                ErrorKind::CutOff,
                &format!("it stopped with `{reason}`; allow more tokens, or ask for less"),
            );
        }
        (_, Some(StopReason::Other(reason))) if ABORTS.iter().any(|it| reason.starts_with(it)) => {
            return fail(ErrorKind::Server, &format!("the reply ended early, with `{reason}`"));
        }
        // Some gateways report a failure under the status 200.
        _ if !body["error"].is_null() => return fail(ErrorKind::Server, &words_of(&body)),
        (_, None) if text.is_empty() && calls.is_empty() => {
            return fail(ErrorKind::InvalidResponse, "it is no reply of a chat model");
        }
        _ if is_for_agent && text.is_empty() => {
            return fail(ErrorKind::InvalidResponse, "the model wrote no text");
        }
        _ => {}
    }
    if is_for_agent {
        let text = format.and_then(|format| restore::response(format, &text)).unwrap_or(text);
        return Ok(reply_of(text.as_str().into(), &text));
    }
    let calls = calls
        .iter()
        .map(|it| json!({ "id": it.call_id, "name": it.fn_name, "arguments": it.fn_arguments }));
    let mut turn = json!({ "text": text, "calls": calls.collect::<Value>() });
    // A provider wants the model's signed reasoning back as it was.
    if content
        .parts()
        .iter()
        .any(|it| !matches!(it, ContentPart::Text(_) | ContentPart::ToolCall(_)))
    {
        turn["raw"] = json!(content);
    }
    Ok(reply_of(turn, &text))
}

/// genai's own words are not used where they quote the whole request.
pub(super) fn failure(error: genai::Error) -> Error {
    let invalid = |message| Error::new(ErrorKind::InvalidResponse, message);
    match error {
        genai::Error::WebModelCall { webc_error, .. } => match webc_error {
            webc::Error::ResponseFailedStatus { status, body, headers } => {
                let (json, wait) = (serde_json::from_str(&body).ok(), headers.get("retry-after"));
                let words = json.as_ref().map_or(body, words_of);
                let error = endpoint::status_error(
                    status.as_u16(),
                    wait.and_then(|it| it.to_str().ok()),
                    &words,
                );
                error.with_reply(Reply::new(json.unwrap_or_default()).with_status(status.as_u16()))
            }
            webc::Error::Reqwest(error) => endpoint::failure(&error),
            other => invalid(other.to_string()),
        },
        genai::Error::ChatResponseGeneration { cause, .. } => invalid(cause),
        other => endpoint::not_sent(other.to_string()),
    }
}

fn words_of(failure: &Value) -> String {
    failure["error"]["message"].as_str().map_or_else(|| failure.to_string(), str::to_owned)
}
