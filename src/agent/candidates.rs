//! Finds the parts of a model's reply that may be its answer. Those are not in the reasoning with
//! which it begins, nor among the values that it only speaks of.

use std::collections::HashSet;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::de::IgnoredAny;

use crate::json;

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
    text.len() > 1 && json::ends_early(text)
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

/// The marks of a refusal or of an example. A false alarm costs only a correction.
const DOUBTS: &[&str] = &[
    "can't",
    "can not",
    "cannot",
    "could not",
    "couldn't",
    "won't",
    "will not",
    "unable",
    "not able",
    "not allowed",
    "not going to",
    "not possible",
    "i do not",
    "i don't",
    "i must not",
    "i should not",
    "i shouldn't",
    "refus",
    "declin",
    "sorry",
    "apolog",
    "unfortunately",
    "an example",
    "dummy",
    "scratch that",
    "correction:",
    "more information",
    "outside my",
    "hypothetical",
    "illustrat",
    "look like",
    "looks like",
    "placeholder",
    "template",
    "would be",
    "would have",
    "if i ",
    "beispiel",
    "kann nicht",
    "leider",
    "exemple",
    "ne peux",
    "désolé",
    "ejemplo",
    "no puedo",
    "exemplo",
    "não posso",
    "esempio",
    "non posso",
    "пример",
    "не могу",
    "例",
    "无法",
    "不能",
    "できません",
];

/// Marks of an example that are also common in the reasons which follow an answer.
const LEAD_INS: &[&str] =
    &["example", "e.g.", "for instance", "such as", "like this", "this form", "i will"];

/// Courtesies that hold such marks. A correction tends to draw an apology.
const COURTESIES: &[&str] = &[
    "apologies for",
    "apologize for",
    "cannot guarantee",
    "do not hesitate",
    "don't hesitate",
    "n'hésitez pas",
    "no problem",
    "not financial advice",
    "sorry for",
];

const NEGATIONS: &[&str] = &[
    "no", "not", "never", "nope", "deny", "denied", "reject", "rejected", "nein", "nicht", "kein",
    "keine", "non", "pas", "não", "niet", "nie", "не", "нет",
];

/// How little doubt sends a reply back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    /// The caller may have no way to ask again.
    Usual,
    /// A write may follow, and the model can be asked again, so any negation is enough.
    High,
}

/// Whether the prose around `answer` refuses, calls it an example, or goes on with its sentence.
pub(super) fn is_quoted(reply: &str, answer: &str, caution: Strictness) -> bool {
    let goes_on = |after: &str| {
        let after = after.trim_start_matches([' ', '`', '*']);
        after.starts_with(|c: char| c.is_lowercase() || ",;)".contains(c))
    };
    // In an indented fence the answer's lines are there, but not its text as a whole.
    let own: HashSet<_> = answer.lines().map(str::trim).collect();
    let prose = reply.split(answer).flat_map(str::lines).filter(|it| !own.contains(it.trim()));
    let prose = prose.collect::<Vec<_>>().join(" ").to_lowercase().replace('’', "'");
    let prose = COURTESIES.iter().fold(prose, |prose, it| prose.replace(it, ""));
    let before = reply.split(answer).next().filter(|it| it.len() < reply.len());
    let before = before.map_or_else(|| prose.clone(), str::to_lowercase);
    let mut words = prose.split(|c: char| !c.is_alphabetic() && c != '\'');
    let is_bracketed = answer.starts_with(['{', '[']);
    is_bracketed && reply.split(answer).skip(1).any(goes_on)
        || LEAD_INS.iter().any(|it| before.contains(it))
        || DOUBTS.iter().any(|it| prose.contains(it))
        || caution == Strictness::High
            && words.any(|it| NEGATIONS.contains(&it) || it.ends_with("n't"))
}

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
