//! The syntax of a path: a step, `$input` or `$item`, then any of `.key`, `["key"]`, `[N]`, `[A:B]`
//! and `[*]`. A `?` may follow the step, and another may end the path.

use std::fmt;
use std::ops::Range;

use super::syntax::SyntaxError;

/// The start of a path into the recipe's own input.
pub const INPUT: &str = "$input";
/// The start of a path into the current element of a fan-out.
pub const ITEM: &str = "$item";

/// A place in the reply of a step, in the input or in an element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    /// As it is written.
    pub text: String,
    /// Where that starts, in a condition or a template.
    pub offset: usize,
    /// How the text starts: a step's id, [`INPUT`] or [`ITEM`].
    pub step: String,
    /// The part of the reply that it reads.
    pub facet: Facet,
    /// The bytes that name that part, with their `#`.
    pub facet_range: Range<usize>,
    /// The moves from there.
    pub parts: Vec<Part>,
    /// Where the `?` of `user?.team` is, which does without a step that has no result.
    pub optional_step: Option<usize>,
    /// Where the `?` of `user.team?` is, which does without a value that is missing.
    pub optional_value: Option<usize>,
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
pub struct Part {
    /// Where it goes.
    pub selector: Selector,
    /// Its bytes in the text: a key without its dot, or both brackets and what they hold.
    pub range: Range<usize>,
}

/// What a part of a path picks. `Display` spells it as a path does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    /// `.key`, or `["key"]` with a JSON string
    Key(String),
    /// `[N]`, which counts from the end if it is negative
    Index(i64),
    /// `[*]`, or a slice such as `[:10]`
    Each(Slice),
}

/// The elements that a wildcard takes. A negative bound counts from the end, and `end` is excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The first, or else the array's.
    pub start: Option<i64>,
    /// The one after the last, or else the array's end.
    pub end: Option<i64>,
}

impl Selector {
    /// `[*]`
    pub const ALL: Self = Self::Each(Slice::ALL);

    /// Whether it is `[*]` or a slice.
    pub fn is_wildcard(&self) -> bool {
        matches!(self, Self::Each(_))
    }
}

/// The position that an index has in an array of this length, if it has one.
pub fn position(index: i64, length: usize) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).ok()?;
    if index < 0 { length.checked_sub(distance) } else { (distance < length).then_some(distance) }
}

impl Slice {
    /// `[*]`
    pub const ALL: Self = Self { start: None, end: None };

    /// The positions that it takes in an array of this length.
    pub fn range(self, length: usize) -> Range<usize> {
        let clamp = |bound| position(bound, length).unwrap_or(if bound < 0 { 0 } else { length });
        let start = self.start.map_or(0, clamp);
        start..self.end.map_or(length, clamp).max(start)
    }

    /// The most elements that it takes of any array, if there is a most.
    pub fn max_len(self) -> Option<u64> {
        match (self.start.unwrap_or(0), self.end) {
            (0.., None | Some(..0)) => None,
            (start, None) => Some(start.unsigned_abs()),
            (start @ ..0, Some(end @ 0..)) => Some(start.unsigned_abs().min(end.unsigned_abs())),
            (start, Some(end)) => Some(end.saturating_sub(start).max(0).unsigned_abs()),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = |it: Option<i64>| it.map(|it| it.to_string()).unwrap_or_default();
        match self {
            Self::Key(name) if can_follow_a_dot(name) => write!(f, ".{name}"),
            Self::Key(name) => write!(f, "[{}]", serde_json::Value::from(&**name)),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Each(Slice::ALL) => f.write_str("[*]"),
            Self::Each(Slice { start, end }) => write!(f, "[{}:{}]", bound(*start), bound(*end)),
        }
    }
}

fn can_follow_a_dot(name: &str) -> bool {
    let written = format!(".{name}");
    !name.contains(char::is_control)
        && key(&written, 0).is_ok_and(|part| part.range.end == written.len())
}

impl Path {
    /// Reads a path.
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let sigil = usize::from(text.starts_with('$'));
        let mut offset = word_end(text, sigil);
        let (step, facet_range, parts) = (&text[..offset], offset..offset, Vec::new());
        if offset == sigil || sigil == 1 && step != INPUT && step != ITEM {
            return Err(missing_step(text, offset));
        }
        let mut path = Self {
            text: text.to_owned(),
            offset: 0,
            step: step.to_owned(),
            facet: Facet::Value,
            facet_range,
            parts,
            optional_step: None,
            optional_value: None,
        };
        while offset < text.len() {
            let part = match text.as_bytes()[offset] {
                b'#' if path.may_take_a_facet() => {
                    path.facet_range = offset..word_end(text, offset + 1);
                    (path.facet, offset) =
                        (facet(text, path.facet_range.clone())?, path.facet_range.end);
                    continue;
                }
                b'?' => {
                    path.take_mark(offset)?;
                    offset += 1;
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

    /// Takes in the `?` at this offset. That of `user?` both follows the step and ends the path.
    fn take_mark(&mut self, at: usize) -> Result<(), SyntaxError> {
        let is_last = at + 1 == self.text.len();
        let picks_a_call = self.parts.iter().all(|it| matches!(it.selector, Selector::Index(_)));
        let follows_step = at == self.step.len() || picks_a_call && !is_last;
        if follows_step && self.optional_step.is_none() {
            self.optional_step = Some(at);
        } else if !is_last || self.text[..at].ends_with('?') {
            let message = "`?` goes after the step or at the end of the path; a key that holds one \
                           is written `[\"key?\"]`";
            return Err(SyntaxError::new(message, at..at + 1));
        }
        self.optional_value = is_last.then_some(at);
        Ok(())
    }

    /// Reads the path in a range of other text, where spaces may surround it.
    pub(super) fn parse_at(whole: &str, range: Range<usize>) -> Result<Self, SyntaxError> {
        let offset = range.end - whole[range.clone()].trim_start().len();
        let path = Self::parse(whole[range].trim()).map_err(|error| error.moved(offset))?;
        Ok(Self { offset, ..path })
    }

    /// The same where a space never joins a key.
    pub(super) fn parse_within(whole: &str, range: Range<usize>) -> Result<Self, SyntaxError> {
        let offset = range.end - whole[range.clone()].trim_start().len();
        let text = whole[range.clone()].trim();
        if let Some((at, space)) = outside_keys(text, 0).find(|(_, c)| c.is_whitespace()) {
            let message = "a path ends at a space; a key that holds one is written `[\"a key\"]`";
            return Err(SyntaxError::new(message, at..at + space.len_utf8()).moved(offset));
        }
        Self::parse_at(whole, range)
    }

    /// Refuses a `?`, for a path that feeds nothing which could be left out.
    pub fn unmarked(self) -> Result<Self, SyntaxError> {
        let message = "`?` leaves out a parameter or an element, and has no meaning here";
        match self.optional_step.or(self.optional_value) {
            Some(at) => Err(SyntaxError::new(message, at..at + 1).moved(self.offset)),
            None => Ok(self),
        }
    }

    /// A path that starts inside a result, as `meta.next` does, written as one that starts at a step.
    pub fn from_inside(text: &str) -> String {
        let start = if text.is_empty() || text.starts_with(['[', '#']) { "_" } else { "_." };
        format!("{start}{text}")
    }

    /// The text of a path that starts inside a result and means every element of each array.
    pub fn inside<'s>(selectors: impl IntoIterator<Item = &'s Selector>) -> String {
        let spell = |selector: &Selector| match selector {
            Selector::Key(_) => selector.to_string(),
            _ => Selector::ALL.to_string(),
        };
        let text: String = selectors.into_iter().map(spell).collect();
        text.strip_prefix('.').unwrap_or(&text).to_owned()
    }

    /// The text before its first part.
    pub fn head(&self) -> &str {
        let is_first = self.facet != Facet::Value
            && self.parts.first().is_none_or(|part| part.range.start >= self.facet_range.end);
        if is_first { &self.text[..self.facet_range.end] } else { &self.step }
    }

    /// The text of its start and its first `count` parts.
    pub fn prefix(&self, count: usize) -> &str {
        self.parts[..count].last().map_or(self.head(), |part| &self.text[..part.range.end])
    }

    /// What each part picks.
    pub fn selectors(&self) -> impl DoubleEndedIterator<Item = &Selector> {
        self.parts.iter().map(|part| &part.selector)
    }

    /// Whether it has a `[*]` or a slice.
    pub fn has_wildcard(&self) -> bool {
        self.selectors().any(Selector::is_wildcard)
    }

    /// The most elements that its wildcards can give, if each is a slice that has a most.
    pub fn max_len(&self) -> Option<u64> {
        let most = self.selectors().try_fold(1_u64, |most, selector| match selector {
            Selector::Each(slice) => most.checked_mul(slice.max_len()?),
            _ => Some(most),
        });
        most.filter(|_| self.has_wildcard())
    }

    /// The input that it reads, if it starts at one.
    pub fn input(&self) -> Option<&str> {
        match self.selectors().next() {
            Some(Selector::Key(name)) if self.step == INPUT => Some(name),
            _ => None,
        }
    }

    /// Whether it is `other`, or goes on from there.
    pub fn starts_with(&self, other: &Path) -> bool {
        (&self.step, self.facet) == (&other.step, other.facet)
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

fn key(text: &str, dot: usize) -> Result<Part, SyntaxError> {
    let start = dot + 1;
    let end = text[start..].find(['.', '[', ']', '?']).map_or(text.len(), |length| start + length);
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

fn quoted_key(text: &str, open: usize) -> Result<Part, SyntaxError> {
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
        Some(b']') => Ok(Part { selector: Selector::Key(key), range: open..end + 1 }),
        Some(_) => Err(SyntaxError::unexpected(text, end, "where `]` belongs")),
        None => Err(SyntaxError::new("this `[` is never closed", open..quote)),
    }
}

fn brackets(text: &str, open: usize) -> Result<Part, SyntaxError> {
    let start = open + 1;
    let close = text[start..].find(['[', ']']).map(|length| start + length);
    let Some(close) = close.filter(|&close| text.as_bytes()[close] == b']') else {
        return Err(SyntaxError::new("this `[` is never closed", open..start));
    };
    let (inside, range) = (&text[start..close], open..close + 1);
    let number = |text: &str| {
        let digits = text.strip_prefix('-').unwrap_or(text);
        if digits.is_empty() || !digits.bytes().all(|it| it.is_ascii_digit()) {
            Err(
                "brackets hold an index, `*`, a slice such as `:10`, or a key in quotes, as in `[\"name\"]`",
            )
        } else if text.starts_with("-0") {
            Err("the last element is `-1`, and a negative index has no leading zero")
        } else {
            text.parse::<i64>().map_err(|_| "this index is too large")
        }
    };
    let bound = |text: &str| (!text.is_empty()).then(|| number(text)).transpose();
    let selector = match inside.split_once(':') {
        _ if inside == "*" => Ok(Selector::ALL),
        _ if inside.starts_with('\'') => {
            Err("a field is written `.name`, or `[\"name\"]` in double quotes")
        }
        Some((_, end)) if end.contains(':') => Err("a slice has a start and an end, and no step"),
        Some((start, end)) => {
            bound(start).and_then(|start| Ok(Selector::Each(Slice { start, end: bound(end)? })))
        }
        None => number(inside).map(Selector::Index),
    };
    match selector {
        Ok(Selector::Each(slice)) if slice.max_len() == Some(0) => {
            Err(SyntaxError::new("this slice takes no element of any array", range))
        }
        Ok(selector) => Ok(Part { selector, range }),
        Err(message) => Err(SyntaxError::new(message, range)),
    }
}
