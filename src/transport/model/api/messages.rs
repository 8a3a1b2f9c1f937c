//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::super::chat::{Chat, Message, Turn};
use super::super::json::{items, text, without_nulls};
use super::answer::{Answer, take_call};

const RAW: &str = "messages";
const CALL: &str = "tool_use";

pub(super) fn request(chat: &Chat<'_>) -> Value {
    let message = |message: &Message| match message {
        Message::User(text) => json!({ "role": "user", "content": [words(text)] }),
        Message::Assistant(turn) => json!({ "role": "assistant", "content": assistant(turn) }),
        Message::Results(results) => {
            let results = results.iter().map(
                |(id, text)| json!({ "type": "tool_result", "tool_use_id": id, "content": text }),
            );
            json!({ "role": "user", "content": results.collect::<Value>() })
        }
    };
    let mut messages: Vec<_> = chat.messages.iter().map(message).collect();
    let has_tools = !chat.tools.is_empty();
    // Anthropic caches only up to a mark. Writing costs extra, so only a conversation gets one.
    if let Some(last) = messages.last_mut().filter(|_| has_tools)
        && let Some(block) = last["content"].as_array_mut().and_then(|it| it.last_mut())
        && block.is_object()
    {
        block["cache_control"] = json!({ "type": "ephemeral" });
    }
    let tools = chat.tools.iter().map(
        |it| json!({ "name": it.name, "description": it.description, "input_schema": it.schema }),
    );
    let format = chat.format.as_ref();
    without_nulls(json!({
        "model": chat.model,
        "max_tokens": chat.max_tokens.unwrap_or(default_max_tokens(chat.model)),
        "system": chat.system,
        "messages": messages,
        "tools": has_tools.then(|| tools.collect::<Value>()),
        "output_config": format.map(|it| json!({ "format": { "type": "json_schema", "schema": it.sent } })),
    }))
}

/// The API needs a limit. This is what a model can write before the call times out.
fn default_max_tokens(model: &str) -> u32 {
    let is_any = |starts: &[&str]| starts.iter().any(|start| model.starts_with(start));
    if is_any(&["claude-3-haiku", "claude-3-opus"]) {
        4096
    } else if is_any(&["claude-3-5", "claude-opus-4-0", "claude-opus-4-1", "claude-opus-4-2025"]) {
        8192
    } else {
        21_000
    }
}

fn words(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn assistant(turn: &Turn) -> Vec<Value> {
    let mut parts = turn.raw[RAW].as_array().cloned().unwrap_or_else(|| {
        let calls = turn.calls.iter().map(|it| json!({ "type": CALL, "name": it.name }));
        [words(&turn.text)].into_iter().chain(calls).collect()
    });
    // A model may write an empty block, but is not sent one.
    parts.retain(|it| it["type"] != "text" || !text(&it["text"]).trim().is_empty());
    for (part, call) in parts.iter_mut().filter(|it| it["type"] == CALL).zip(&turn.calls) {
        (part["id"], part["input"]) = (json!(call.id), call.arguments.clone());
    }
    parts
}

pub(super) fn answer(body: &Value) -> Answer<'_> {
    let mut parts: Vec<_> = items(&body["content"]).cloned().map(without_nulls).collect();
    let calls = parts.iter_mut().filter(|it| it["type"] == CALL).enumerate().map(|(index, it)| {
        take_call(&it["id"].clone(), &it["name"].clone(), it.get_mut("input"), index)
    });
    let calls = calls.collect();
    let words =
        parts.iter().filter(|it| it["type"] == "text").map(|it| text(&it["text"])).collect();
    Answer {
        turn: Turn { text: words, calls, raw: json!({ RAW: parts }) },
        reason: text(&body["stop_reason"]),
        refusal: String::new(),
        error: &body["error"],
    }
}
