//! Finds the parts of a model's reply that may be its answer.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::reasoning::is_json;
use crate::json_text;

/// A piece of a reply that is JSON, or is meant to be.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Candidate {
    pub text: String,
    /// Its opening bracket is never closed.
    pub cut_off: bool,
}

impl Candidate {
    fn whole(text: &str) -> Self {
        Self { text: text.to_owned(), cut_off: false }
    }
}

/// The whole reply if it is JSON, else what is in its code fences, else what is in its prose.
///
/// A part of a larger value is never a candidate, even if that value is broken.
pub(super) fn candidates(reply: &str) -> Vec<Candidate> {
    if is_json(reply) {
        return vec![Candidate::whole(reply)];
    }
    let mut fenced = Vec::new();
    for block in json_fences(reply) {
        match block.trim() {
            block if is_json(block) => fenced.push(Candidate::whole(block)),
            block => fenced.extend(bracketed(block)),
        }
    }
    if fenced.is_empty() {
        return bracketed(reply);
    }
    // A correction of what is fenced may have been broken off.
    let after = reply.rsplit_once("\n```\n").map(|it| bracketed(it.1)).unwrap_or_default();
    fenced.extend(after.into_iter().filter(|it| it.cut_off));
    fenced
}

fn ends_early(text: &str) -> bool {
    text.len() > 1 && json_text::ends_early(text)
}

/// The contents of each code fence that is marked as JSON or not at all.
fn json_fences(reply: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut block: Option<String> = None;
    for event in Parser::new(reply) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                let language = language.to_ascii_lowercase();
                let json = ["", "json", "jsonc", "json5"].contains(&language.trim());
                block = json.then(String::new);
            }
            Event::Text(text) => block = block.map(|block| block + &text),
            Event::End(_) => blocks.extend(block.take()),
            _ => {}
        }
    }
    blocks
}

/// Each outermost `{...}` or `[...]` that is JSON or starts like it.
fn bracketed(mut text: &str) -> Vec<Candidate> {
    // Each bracket that is never closed costs a scan to the end.
    const MAX_STRAY_BRACKETS: usize = 64;

    let mut found = Vec::new();
    let mut strays = 0;
    while let Some(start) = text.find(['{', '[']) {
        text = &text[start..];
        match extent(text) {
            Some(length) => {
                let (part, rest) = text.split_at(length);
                if starts_like_json(part) || is_json(part) {
                    found.push(Candidate::whole(part));
                }
                text = rest;
            }
            None if starts_like_json(text) || ends_early(text) || strays == MAX_STRAY_BRACKETS => {
                found.push(Candidate { text: text.to_owned(), cut_off: true });
                break;
            }
            None => {
                strays += 1;
                text = &text[1..];
            }
        }
    }
    found
}

/// The length of `text` up to the bracket that closes its first character.
fn extent(text: &str) -> Option<usize> {
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = quoted,
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(index + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Tells an attempt at JSON, such as `{name: 1}`, from prose, such as `{name}` or `[see above]`.
fn starts_like_json(text: &str) -> bool {
    let inside = text[1..].trim_start();
    let after_word = inside.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    inside.starts_with(['"', '\'', '/'])
        || match text.starts_with('{') {
            true => after_word.starts_with(':'),
            false => inside.starts_with(['{', '[']),
        }
}
