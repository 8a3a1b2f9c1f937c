//! What a recipe writes where it needs a value: a path, or several with `??` between them, of
//! which the last may be a JSON literal.

use std::ops::Range;

use serde_json::Value;

use super::path::{ITEM, Path, outside_keys};
use super::syntax::SyntaxError;
use crate::exact::rounded;

/// Paths, of which the first that finds a value other than `null` counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expression {
    /// As it is written.
    pub text: String,
    /// In order. There is at least one.
    pub paths: Vec<Path>,
    /// What it gives if none of them does.
    pub fallback: Option<Literal>,
}

/// A JSON value that is written out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    /// The value.
    pub value: Value,
    /// Its bytes in the whole text.
    pub range: Range<usize>,
}

impl Expression {
    /// Reads an expression that is all of `text`.
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        if path_end(text, 0, false) == text.len() {
            let paths = vec![Path::parse(text)?];
            return Ok(Self { text: text.to_owned(), paths, fallback: None });
        }
        // The offsets of its paths count any spaces before the first.
        Self::read(text, 0, false)
            .map(|(expression, _)| Self { text: text.to_owned(), ..expression })
    }

    /// Reads one that starts in a template and ends before a brace, and says where that is.
    pub(super) fn parse_hole(text: &str, start: usize) -> Result<(Self, usize), SyntaxError> {
        Self::read(text, start, true)
    }

    fn read(text: &str, first: usize, is_hole: bool) -> Result<(Self, usize), SyntaxError> {
        let (mut paths, mut start) = (Vec::new(), first);
        let (fallback, end) = loop {
            let end = path_end(text, start, is_hole);
            if !paths.is_empty() && text[start..end].trim().is_empty() && !starts_object(text, end)
            {
                return Err(SyntaxError::new("a path or a value must follow", start - 2..start));
            }
            if !paths.is_empty() && is_literal(text[start..end].trim()) {
                let literal = Literal::read(text, start)?;
                let end = text.len() - text[literal.range.end..].trim_start().len();
                if end < text.len() && !(is_hole && text[end..].starts_with('}')) {
                    return Err(SyntaxError::unexpected(
                        text,
                        end,
                        "after a value, which comes last",
                    ));
                }
                break (Some(literal), end);
            }
            let parse = if is_hole { Path::parse_within } else { Path::parse_at };
            paths.push(parse(text, start..end)?);
            if !text[end..].starts_with("??") {
                break (None, end);
            }
            start = end + 2;
        };
        Ok((Self { text: text[first..end].trim().to_owned(), paths, fallback }, end))
    }

    /// The path that has the last word, unless a literal has.
    pub fn last(&self) -> Option<&Path> {
        self.paths.last().filter(|_| self.fallback.is_none())
    }

    /// Whether any of its paths starts at `$item`.
    pub fn reads_the_item(&self) -> bool {
        self.paths.iter().any(|path| path.step == ITEM)
    }

    /// The paths whose step, if it has no result, may have the reader skipped.
    pub fn needed_paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().filter(|it| self.fallback.is_none() && it.optional_step.is_none())
    }

    /// The most elements that it can give, if its slices say so.
    pub fn max_len(&self) -> Option<u64> {
        let written = self.fallback.as_ref().and_then(|it| it.value.as_array()).map_or(0, Vec::len);
        self.paths.iter().try_fold(written as u64, |most, path| Some(most.max(path.max_len()?)))
    }
}

impl Literal {
    /// Reads the value that starts at or after `start`, whatever follows it.
    pub(super) fn read(text: &str, start: usize) -> Result<Self, SyntaxError> {
        let start = text.len() - text[start..].trim_start().len();
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let Some(value) = values.next().and_then(|it| Some(rounded(&it.ok()?)?.into_owned()))
        else {
            let message = "this must be a JSON value: text goes in double quotes";
            return Err(SyntaxError::new(message, start..text.trim_end().len().max(start)));
        };
        let range = start..start + values.byte_offset();
        let written = &text[range.clone()];
        let is_integer = written.bytes().all(|it| it == b'-' || it.is_ascii_digit());
        if is_integer && value.is_f64() && written != "-0" {
            return Err(SyntaxError::new("this integer does not fit in 64 bits", range));
        }
        Ok(Self { value, range })
    }
}

/// Where the path that begins at `start` ends: at `??`, at the end, or in a template at a brace.
fn path_end(text: &str, start: usize, is_hole: bool) -> usize {
    let ends = |&(at, character): &(usize, char)| {
        text[at..].starts_with("??") || is_hole && matches!(character, '{' | '}')
    };
    outside_keys(text, start).find(ends).map_or(text.len(), |(at, _)| at)
}

fn starts_object(text: &str, at: usize) -> bool {
    text[at..].starts_with('{')
}

/// No id of a step starts as a JSON value does, and the three words are taken as JSON.
fn is_literal(text: &str) -> bool {
    matches!(text, "" | "true" | "false" | "null")
        || text.starts_with(|c: char| c.is_ascii_digit() || "\"'[{-".contains(c))
}
