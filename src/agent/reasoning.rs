//! Drops the reasoning with which some models begin, since it may hold drafts of the answer.

use serde::de::IgnoredAny;

const OPENING: [&str; 2] = ["<think>", "<thinking>"];
const CLOSING: [&str; 2] = ["</think>", "</thinking>"];

/// What follows the last closing tag. The opening one is often part of the prompt, not the reply.
pub(super) fn without_reasoning(mut reply: &str) -> &str {
    while !is_json(reply)
        && let Some(rest) = after_closing_tag(reply)
    {
        reply = rest.trim();
    }
    // Reasoning that is never closed runs to the end.
    if OPENING.iter().any(|tag| reply.starts_with(tag)) { "" } else { reply }
}

/// What follows the first closing tag that is not inside a JSON string.
fn after_closing_tag(text: &str) -> Option<&str> {
    let mut rest = text;
    loop {
        rest = &rest[rest.find(['<', '"'])?..];
        if let Some(after) = CLOSING.iter().find_map(|tag| rest.strip_prefix(tag)) {
            return Some(after);
        }
        let before = text[..text.len() - rest.len()].trim_end();
        let opens_member = rest.starts_with('"') && before.ends_with(['{', '[', ',', ':']);
        rest = &rest[opens_member.then(|| member_length(rest)).flatten().unwrap_or(1)..];
    }
}

/// The length of the string that starts `text`, if it ends as one in an object or an array does.
///
/// Reasoning is prose, in which a quote may never be closed, so quotes cannot simply be paired.
fn member_length(text: &str) -> Option<usize> {
    let mut escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            b'\n' => return None,
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => {
                let next = text[index + 1..].trim_start().chars().next();
                return next.is_none_or(|next| ",:]}".contains(next)).then_some(index + 1);
            }
            _ => {}
        }
    }
    None
}

pub(super) fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}
