//! The text of `x-text`: `{path}` stands for a value, and `{{` and `}}` for braces.

use super::path::{Path, outside_keys};
use super::syntax::SyntaxError;

/// Text with paths in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template<'a> {
    /// Each path, with the text before it.
    pub holes: Vec<(String, Path<'a>)>,
    /// The text after the last.
    pub end: String,
}

impl<'a> Template<'a> {
    /// Reads a template.
    pub fn parse(text: &'a str) -> Result<Self, SyntaxError> {
        let (mut holes, mut plain, mut done) = (Vec::new(), String::new(), 0);
        while let Some(at) = text[done..].find(['{', '}']).map(|length| done + length) {
            plain += &text[done..at];
            let brace = &text[at..=at];
            if text[at + 1..].starts_with(brace) {
                plain += brace;
                done = at + 2;
                continue;
            }
            let close = outside_keys(text, at + 1).find(|(_, c)| matches!(c, '{' | '}'));
            let (Some((close, '}')), "{") = (close, brace) else {
                let fault = if brace == "{" { "is never closed" } else { "closes nothing" };
                let message =
                    format!("this `{brace}` {fault}; a brace is written `{brace}{brace}`");
                return Err(SyntaxError::new(message, at..at + 1));
            };
            holes.push((std::mem::take(&mut plain), Path::parse_within(text, at + 1..close)?));
            done = close + 1;
        }
        Ok(Self { holes, end: plain + &text[done..] })
    }

    /// The paths, in order.
    pub fn paths(&self) -> impl Iterator<Item = &Path<'a>> {
        self.holes.iter().map(|(_, path)| path)
    }

    /// The text, with that of each path in its place.
    pub fn fill<E>(
        &self,
        mut text_of: impl FnMut(&Path<'a>) -> Result<String, E>,
    ) -> Result<String, E> {
        let mut text = String::new();
        for (before, path) in &self.holes {
            text.extend([before, &text_of(path)?].map(String::as_str));
        }
        Ok(text + &self.end)
    }
}
