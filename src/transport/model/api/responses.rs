//! OpenAI's Responses API. Nothing is stored there, so each request holds the whole conversation.

use serde_json::{Value, json};

use super::super::chat::{Chat, Message, Turn};
use super::super::json::{items, text, without_nulls};
use super::answer::{Answer, take_call};
use super::gpt::reasons;

const RAW: &str = "responses";
const CALL: &str = "function_call";

pub(super) fn request(chat: &Chat<'_>) -> Value {
    let mut input = Vec::new();
    for message in &chat.messages {
        match message {
            Message::User(text) => input.push(json!({ "role": "user", "content": text })),
            Message::Assistant(turn) => input.extend(assistant(turn)),
            Message::Results(results) => input.extend(results.iter().map(
                |(id, text)| json!({ "type": "function_call_output", "call_id": id, "output": text }),
            )),
        }
    }
    // Tools are strict here by default, which makes every optional field required.
    let tools = chat.tools.iter().map(|it| {
        json!({
            "type": "function", "name": it.name, "description": it.description,
            "parameters": it.schema, "strict": false,
        })
    });
    let format = chat.format.as_ref().map(|it| {
        json!({ "format": { "type": "json_schema", "name": "response", "strict": true, "schema": it.sent } })
    });
    let has_tools = !chat.tools.is_empty();
    without_nulls(json!({
        "model": chat.model,
        "instructions": chat.system,
        "input": input,
        "tools": has_tools.then(|| tools.collect::<Value>()),
        "text": format,
        "max_output_tokens": chat.max_tokens,
        "store": false,
        "include": (has_tools && reasons(chat.model)).then_some(["reasoning.encrypted_content"]),
    }))
}

fn assistant(turn: &Turn) -> Vec<Value> {
    let mut parts = turn.raw[RAW].as_array().cloned().unwrap_or_else(|| {
        let words = json!({ "role": "assistant", "content": turn.text });
        let calls = turn.calls.iter().map(|it| json!({ "type": CALL, "name": it.name }));
        (!turn.text.is_empty()).then_some(words).into_iter().chain(calls).collect()
    });
    for (part, call) in parts.iter_mut().filter(|it| it["type"] == CALL).zip(&turn.calls) {
        (part["call_id"], part["arguments"]) = (json!(call.id), call.arguments.to_string().into());
    }
    parts
}

pub(super) fn answer(body: &Value) -> Answer<'_> {
    let mut parts: Vec<_> = items(&body["output"]).cloned().map(without_nulls).collect();
    let calls = parts.iter_mut().filter(|it| it["type"] == CALL).enumerate().map(|(index, it)| {
        take_call(&it["call_id"].clone(), &it["name"].clone(), it.get_mut("arguments"), index)
    });
    let calls = calls.collect();
    // Commentary is what the model says on its way to the answer.
    let messages =
        || parts.iter().filter(|it| it["type"] == "message" && it["phase"] != "commentary");
    let said =
        |key| messages().flat_map(|it| items(&it["content"])).map(|it| text(&it[key])).collect();
    let (words, refusal) = (said("text"), said("refusal"));
    let reason = body["incomplete_details"].get("reason").filter(|it| it.is_string());
    Answer {
        turn: Turn { text: words, calls, raw: json!({ RAW: parts }) },
        reason: text(reason.unwrap_or(&body["status"])),
        refusal,
        error: &body["error"],
    }
}
