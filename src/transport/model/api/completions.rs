//! OpenAI's Chat Completions.

use serde_json::{Value, json};

use super::super::chat::{Chat, Message, Turn};
use super::super::json::{items, text, without_nulls};
use super::super::provider::Provider;
use super::answer::{Answer, take_call};
use super::gpt::{gpt_version, reasons};

const RAW: &str = "completions";

/// What compatible servers add to a message or a call, and want back.
const HANDED_BACK: [&str; 5] =
    ["extra_content", "reasoning", "reasoning_content", "reasoning_details", "thinking_blocks"];

pub(super) fn request(chat: &Chat<'_>) -> Value {
    let mut messages = vec![json!({ "role": "system", "content": chat.system })];
    for message in &chat.messages {
        match message {
            Message::User(text) => messages.push(json!({ "role": "user", "content": text })),
            Message::Assistant(turn) => messages.push(assistant(turn)),
            Message::Results(results) => {
                messages.extend(results.iter().map(
                    |(id, text)| json!({ "role": "tool", "tool_call_id": id, "content": text }),
                ))
            }
        }
    }
    let tools = chat.tools.iter().map(|it| {
        let tool =
            json!({ "name": it.name, "description": it.description, "parameters": it.schema });
        json!({ "type": "function", "function": tool })
    });
    let format = chat.format.as_ref().map(|it| {
        let format = json!({ "name": "response", "strict": true, "schema": it.sent });
        json!({ "type": "json_schema", "json_schema": format })
    });
    let has_tools = !chat.tools.is_empty();
    // These models refuse tools here at any other effort.
    let effort = (has_tools && gpt_version(chat.model) >= Some((5, 6))).then_some("none");
    let limit = match chat.provider == Some(Provider::OpenAi) || reasons(chat.model) {
        true => "max_completion_tokens",
        false => "max_tokens",
    };
    without_nulls(json!({
        "model": chat.model,
        "messages": messages,
        "tools": has_tools.then(|| tools.collect::<Value>()),
        "response_format": format,
        "reasoning_effort": effort,
        limit: chat.max_tokens,
    }))
}

fn assistant(turn: &Turn) -> Value {
    let raw = &turn.raw[RAW];
    let mut message = handed_back(raw);
    (message["role"], message["content"]) = ("assistant".into(), json!(turn.text));
    let calls = turn.calls.iter().enumerate().map(|(index, it)| {
        let mut call = handed_back(&raw["tool_calls"][index]);
        (call["id"], call["type"]) = (json!(it.id), "function".into());
        call["function"] = json!({ "name": it.name, "arguments": it.arguments.to_string() });
        call
    });
    if !turn.calls.is_empty() {
        message["tool_calls"] = calls.collect();
    }
    message
}

fn handed_back(from: &Value) -> Value {
    without_nulls(HANDED_BACK.into_iter().map(|key| (key, from[key].clone())).collect())
}

pub(super) fn answer(body: &Value) -> Answer<'_> {
    let choice = &body["choices"][0];
    let message = &choice["message"];
    let text_of_parts =
        || items(&message["content"]).filter(|it| it["type"] == "text").map(|it| text(&it["text"]));
    let calls = items(&message["tool_calls"]).enumerate().map(|(index, it)| {
        let mut arguments = it["function"]["arguments"].clone();
        take_call(&it["id"], &it["function"]["name"], Some(&mut arguments), index)
    });
    let mut raw = handed_back(message);
    if items(&message["tool_calls"]).any(|it| handed_back(it) != json!({})) {
        raw["tool_calls"] = items(&message["tool_calls"]).map(handed_back).collect();
    }
    let turn = Turn {
        text: message["content"].as_str().map_or_else(|| text_of_parts().collect(), str::to_owned),
        calls: calls.collect(),
        raw: if raw == json!({}) { Value::Null } else { json!({ RAW: raw }) },
    };
    // `null` is what a stream has until it ends. Some servers leave it beside whole calls.
    let is_unfinished =
        choice.get("finish_reason").is_some_and(Value::is_null) && turn.calls.is_empty();
    let reason = if is_unfinished { "null".to_owned() } else { text(&choice["finish_reason"]) };
    Answer {
        turn,
        reason,
        refusal: text(&message["refusal"]),
        error: if body["error"].is_null() { &choice["error"] } else { &body["error"] },
    }
}
