//! The text of `x-text`: `{path}` stands for a value, and `{{` and `}}` for braces.

use super::expected::Expected;
use super::expression::Expression;
use super::path::Path;

/// Text with expressions in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    /// As it is written.
    pub text: String,
    /// Each expression, with the text before it.
    pub holes: Vec<(String, Expression)>,
    /// How the value of each is written.
    pub embeddings: Vec<Embedding>,
    /// The text after the last.
    pub end: String,
}

/// How a value is written in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Embedding {
    /// `{a.b}`: a string as it is, or a number or a boolean. A recipe has no other.
    Scalar,
    /// `{json:a.b}`: the same, and an object or an array as JSON.
    Json,
    /// `{xml:a.b}`: that, escaped for the text of an element or a quoted attribute. The hole must
    /// not be in a tag otherwise, a comment or a CDATA section.
    Xml,
}

impl Template {
    /// The expressions, in order.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.holes.iter().map(|(_, expression)| expression)
    }

    /// Each path in it, in filters too, in the order written.
    pub fn all_paths(&self) -> impl Iterator<Item = &Path> {
        self.expressions().flat_map(Expression::all_paths)
    }

    /// The same without those that start at `@`.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.expressions().flat_map(Expression::paths)
    }

    /// Gives each of [`all_paths`](Self::all_paths), in that order, what the schemas say of it.
    pub fn expect(&mut self, expected: &mut dyn FnMut(&Path) -> Expected) {
        self.holes.iter_mut().for_each(|(_, expression)| expression.expect(expected));
    }

    /// The text, with one of `texts` in the place of each expression.
    pub fn fill(&self, texts: impl IntoIterator<Item = String>) -> String {
        let filled = self.holes.iter().zip(texts);
        filled.flat_map(|((before, _), text)| [before.clone(), text]).collect::<String>()
            + &self.end
    }
}
