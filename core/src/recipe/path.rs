//! The syntax of a path: a step, `$input` or `$item`, then any of `.key`, `["key"]`, `[N]` and `[*]`.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::syntax::SyntaxError;

/// The start of a path into the recipe's own input.
pub const INPUT: &str = "$input";
/// The start of a path into the current element of a fan-out.
pub const ITEM: &str = "$item";

/// A place in the reply of a step, in the input or in an element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path<'a> {
    /// As it is written.
    pub text: &'a str,
    /// Where that starts, in a condition or a template.
    pub offset: usize,
    /// How the text starts: a step's id, [`INPUT`] or [`ITEM`].
    pub step: &'a str,
    /// The part of the reply that it reads.
    pub facet: Facet,
    /// The bytes that name that part, with their `#`.
    pub facet_range: Range<usize>,
    /// The moves from there.
    pub parts: Vec<Part<'a>>,
}

/// A part of a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facet {
    /// The result.
    Value,
    /// `#status`
    Status,
    /// `#headers`
    Headers,
    /// `#content`
    Content,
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
        let sigil = usize::from(text.starts_with('$'));
        let mut offset = word_end(text, sigil);
        let (step, facet_range, parts) = (&text[..offset], offset..offset, Vec::new());
        if offset == sigil || sigil == 1 && step != INPUT && step != ITEM {
            return Err(missing_step(text, offset));
        }
        let mut path = Self { text, offset: 0, step, facet: Facet::Value, facet_range, parts };
        while offset < text.len() {
            let part = match text.as_bytes()[offset] {
                b'#' if path.may_take_a_facet() => {
                    path.facet_range = offset..word_end(text, offset + 1);
                    (path.facet, offset) =
                        (facet(text, path.facet_range.clone())?, path.facet_range.end);
                    continue;
                }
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

    /// Reads a path that stands among other text, where a space may surround it and never joins a key.
    pub(super) fn parse_within(whole: &'a str, range: Range<usize>) -> Result<Self, SyntaxError> {
        let offset = range.end - whole[range.clone()].trim_start().len();
        let text = whole[range].trim();
        let moved = |error: SyntaxError| SyntaxError {
            range: error.range.start + offset..error.range.end + offset,
            ..error
        };
        if let Some((at, space)) = outside_keys(text, 0).find(|(_, c)| c.is_whitespace()) {
            let message = "a path ends at a space; a key that holds one is written `[\"a key\"]`";
            return Err(moved(SyntaxError::new(message, at..at + space.len_utf8())));
        }
        Ok(Self { offset, ..Self::parse(text).map_err(moved)? })
    }

    /// A path that starts inside a result, as `meta.next` does, written as one that starts at a step.
    pub fn from_inside(text: &str) -> String {
        let start = if text.is_empty() || text.starts_with(['[', '#']) { "_" } else { "_." };
        format!("{start}{text}")
    }

    /// The text before its first part.
    pub fn head(&self) -> &'a str {
        let is_first = self.facet_range.start == self.step.len();
        if is_first { &self.text[..self.facet_range.end] } else { self.step }
    }

    /// Whether it has a `[*]`.
    pub fn has_wildcard(&self) -> bool {
        self.parts.iter().any(|part| part.selector == Selector::Each)
    }

    /// Whether it is `other`, or goes on from there.
    pub fn starts_with(&self, other: &Path<'_>) -> bool {
        (self.step, self.facet) == (other.step, other.facet)
            && self.parts.len() >= other.parts.len()
            && self.parts.iter().zip(&other.parts).all(|(a, b)| a.selector == b.selector)
    }

    /// `step[0]#status` and `step#status[0]` both pick one call of a step that makes several.
    fn may_take_a_facet(&self) -> bool {
        self.facet == Facet::Value
            && !self.step.starts_with('$')
            && !self.parts.iter().any(|part| matches!(part.selector, Selector::Key(_)))
    }
}

/// The characters from `start` on and their offsets, but for those of each `["key"]`.
pub fn outside_keys(text: &str, mut start: usize) -> impl Iterator<Item = (usize, char)> {
    std::iter::from_fn(move || {
        while text[start..].starts_with("[\"")
            && let Ok(part) = quoted_key(text, start)
        {
            start = part.range.end;
        }
        let next = text[start..].chars().next()?;
        start += next.len_utf8();
        Some((start - next.len_utf8(), next))
    })
}

/// Wider than the format's ids, so that a near miss is reported as an unknown step.
fn word_end(text: &str, start: usize) -> usize {
    let in_id = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    text[start..].find(|c| !in_id(c)).map_or(text.len(), |length| start + length)
}

fn missing_step(text: &str, end: usize) -> SyntaxError {
    match text.chars().next() {
        None => SyntaxError::new("the path is empty; it starts with the id of a step", 0..0),
        Some('$') => {
            SyntaxError::new("a path starts with the id of a step, `$input` or `$item`", 0..end)
        }
        Some(_) => SyntaxError::unexpected(text, 0, "where the id of a step belongs"),
    }
}

fn facet(text: &str, range: Range<usize>) -> Result<Facet, SyntaxError> {
    match &text[range.clone()] {
        "#status" => Ok(Facet::Status),
        "#headers" => Ok(Facet::Headers),
        "#content" => Ok(Facet::Content),
        _ => Err(SyntaxError::new("a reply has `#status`, `#headers` and `#content`", range)),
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
