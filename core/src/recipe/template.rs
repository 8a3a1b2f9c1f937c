//! The text of `x-text`: `{path}` stands for a value, and `{{` and `}}` for braces.

use super::expression::Expression;
use super::path::outside_keys;
use super::syntax::SyntaxError;

/// Text with expressions in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    /// As it is written.
    pub text: String,
    /// Each expression, with the text before it.
    pub holes: Vec<(String, Expression)>,
    /// The text after the last.
    pub end: String,
}

impl Template {
    /// Reads a template.
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let (mut holes, mut plain, mut done) = (Vec::new(), String::new(), 0);
        while let Some(at) = text[done..].find(['{', '}']).map(|length| done + length) {
            plain += &text[done..at];
            let brace = &text[at..=at];
            if text[at + 1..].starts_with(brace) {
                plain += brace;
                done = at + 2;
                continue;
            }
            let stray = || {
                let fault = if brace == "{" { "is never closed" } else { "closes nothing" };
                let message =
                    format!("this `{brace}` {fault}; a brace is written `{brace}{brace}`");
                SyntaxError::new(message, at..at + 1)
            };
            if brace == "}" || outside_keys(text, at).all(|(_, character)| character != '}') {
                return Err(stray());
            }
            let (expression, close) = Expression::parse_hole(text, at + 1)?;
            if !text[close..].starts_with('}') {
                return Err(stray());
            }
            holes.push((std::mem::take(&mut plain), expression));
            done = close + 1;
        }
        Ok(Self { text: text.to_owned(), holes, end: plain + &text[done..] })
    }

    /// The expressions, in order.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.holes.iter().map(|(_, expression)| expression)
    }

    /// The text, with one of `texts` in the place of each expression.
    pub fn fill(&self, texts: impl IntoIterator<Item = String>) -> String {
        let filled = self.holes.iter().zip(texts);
        filled.flat_map(|((before, _), text)| [before.clone(), text]).collect::<String>()
            + &self.end
    }
}
