//! The error of the path and route parsers.

use std::fmt;
use std::ops::Range;

/// Why a path or a route does not parse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// What is wrong.
    pub message: String,
    /// The bytes at fault. Empty where something is missing.
    pub range: Range<usize>,
}

impl SyntaxError {
    pub(super) fn new(message: impl Into<String>, range: Range<usize>) -> Self {
        Self { message: message.into(), range }
    }

    /// The same error, in a text that has `offset` more bytes before it.
    pub(super) fn moved(self, offset: usize) -> Self {
        Self { range: self.range.start + offset..self.range.end + offset, ..self }
    }

    /// Blames the character at `offset`.
    pub(super) fn unexpected(text: &str, offset: usize, context: &str) -> Self {
        let found = text[offset..].chars().next().unwrap_or_default();
        let message = format!("unexpected `{}` {context}", found.escape_debug());
        Self::new(message, offset..offset + found.len_utf8())
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for SyntaxError {}
