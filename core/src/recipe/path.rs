//! The syntax of an `input_map` path: a step, then any of `.key`, `["key"]`, `[N]` and `[*]`.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::syntax::SyntaxError;

/// A place in the result of a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path<'a> {
    /// The step's id, which is how the text starts.
    pub step: &'a str,
    /// What follows it.
    pub parts: Vec<Part<'a>>,
}

/// One move along a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    /// Where it goes.
    pub selector: Selector<'a>,
    /// Its bytes in the text: a key without its dot, or both brackets and what they hold.
    pub range: Range<usize>,
}

/// What a part of a path picks. `Display` spells it as a path does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector<'a> {
    /// `.key`, or `["key"]` with a JSON string
    Key(Cow<'a, str>),
    /// `[N]`
    Index(usize),
    /// `[*]`
    Each,
}

impl fmt::Display for Selector<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(name) if can_follow_a_dot(name) => write!(f, ".{name}"),
            Self::Key(name) => write!(f, "[{}]", serde_json::Value::from(&**name)),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Each => f.write_str("[*]"),
        }
    }
}

fn can_follow_a_dot(name: &str) -> bool {
    let written = format!(".{name}");
    !name.contains(char::is_control)
        && key(&written, 0).is_ok_and(|part| part.range.end == written.len())
}

impl<'a> Path<'a> {
    /// Reads a path.
    pub fn parse(text: &'a str) -> Result<Self, SyntaxError> {
        // Wider than the format's ids, so that a near miss is reported as an unknown step.
        let in_id = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let mut offset = text.find(|c| !in_id(c)).unwrap_or(text.len());
        if offset == 0 {
            return Err(missing_step(text));
        }
        let mut path = Self { step: &text[..offset], parts: Vec::new() };
        while offset < text.len() {
            let part = match text.as_bytes()[offset] {
                b'.' => key(text, offset)?,
                b'[' if text[offset + 1..].starts_with('"') => quoted_key(text, offset)?,
                b'[' => brackets(text, offset)?,
                _ => return Err(SyntaxError::unexpected(text, offset, "where `.` or `[` belongs")),
            };
            offset = part.range.end;
            path.parts.push(part);
        }
        Ok(path)
    }
}

fn missing_step(text: &str) -> SyntaxError {
    match text.chars().next() {
        None => SyntaxError::new("the path is empty; it starts with the id of a step", 0..0),
        Some('$') => SyntaxError::new("a path starts with the id of a step, not with `$`", 0..1),
        Some(_) => SyntaxError::unexpected(text, 0, "where the id of a step belongs"),
    }
}

fn key(text: &str, dot: usize) -> Result<Part<'_>, SyntaxError> {
    let start = dot + 1;
    let end = text[start..].find(['.', '[', ']']).map_or(text.len(), |length| start + length);
    let key = &text[start..end];
    if key.is_empty() {
        Err(SyntaxError::new("a field name must follow `.`", dot..start))
    } else if key == "*" {
        Err(SyntaxError::new("a wildcard is written `[*]`, not `.*`", dot..end))
    } else if key.trim() != key {
        Err(SyntaxError::new("a field name cannot start or end with a space", start..end))
    } else {
        Ok(Part { selector: Selector::Key(key.into()), range: start..end })
    }
}

fn quoted_key(text: &str, open: usize) -> Result<Part<'_>, SyntaxError> {
    let quote = open + 1;
    let mut escaped = false;
    let closes = |c: char| {
        let closes = c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    };
    let Some(end) = text[quote + 1..].find(closes).map(|length| quote + length + 2) else {
        return Err(SyntaxError::new("this `\"` is never closed", quote..quote + 1));
    };
    let Ok(key) = serde_json::from_str::<String>(&text[quote..end]) else {
        let message = "a key in brackets is a JSON string; check its escapes";
        return Err(SyntaxError::new(message, quote..end));
    };
    match text.as_bytes().get(end) {
        Some(b']') => Ok(Part { selector: Selector::Key(key.into()), range: open..end + 1 }),
        Some(_) => Err(SyntaxError::unexpected(text, end, "where `]` belongs")),
        None => Err(SyntaxError::new("this `[` is never closed", open..quote)),
    }
}

fn brackets(text: &str, open: usize) -> Result<Part<'_>, SyntaxError> {
    let start = open + 1;
    let close = text[start..].find(['[', ']']).map(|length| start + length);
    let Some(close) = close.filter(|&close| text.as_bytes()[close] == b']') else {
        return Err(SyntaxError::new("this `[` is never closed", open..start));
    };
    let (inside, range) = (&text[start..close], open..close + 1);
    let refuse = |message| Err(SyntaxError::new(message, range.clone()));
    let selector = match inside.as_bytes() {
        b"*" => Selector::Each,
        [b'-', ..] => return refuse("an index counts from 0 and cannot be negative"),
        [b'\'', ..] => {
            return refuse("a field is written `.name`, or `[\"name\"]` in double quotes");
        }
        digits if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
            let Ok(index) = inside.parse() else { return refuse("this index is too large") };
            Selector::Index(index)
        }
        _ => return refuse("brackets hold an index, `*` or a key in quotes, as in `[\"name\"]`"),
    };
    Ok(Part { selector, range })
}
