//! What a recipe writes where it needs a value: a path or a function of one, or several with `??`
//! between them, of which the last may be a JSON literal.

use super::expected::Expected;
use super::path::{CURRENT, Literal, Operand, Path};

/// Operands, of which the first that has a value other than `null` counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expression {
    /// As it is written.
    pub text: String,
    /// In order. In a recipe there is at least one.
    pub operands: Vec<Operand>,
    /// What it gives if none of them does.
    pub fallback: Option<Literal>,
    /// If it is `text(…)`, the string before each operand and the one after the last.
    pub around: Vec<String>,
}

impl Expression {
    /// Whether it is `text(…)`, which gives one string of all its operands.
    pub fn is_text(&self) -> bool {
        !self.around.is_empty()
    }

    /// The operand that has the last word, unless a literal has.
    pub fn last(&self) -> Option<&Operand> {
        self.operands.last().filter(|_| self.fallback.is_none() && !self.is_text())
    }

    /// Each path in it, in filters too, in the order written.
    pub fn all_paths(&self) -> impl Iterator<Item = &Path> {
        self.operands.iter().flat_map(|it| it.path.all_paths())
    }

    /// The same without those that start at `@`.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.all_paths().filter(|path| path.step != CURRENT)
    }

    /// Those whose step, if it has no result, may have the reader skipped.
    pub fn needed_paths(&self) -> impl Iterator<Item = &Path> {
        self.paths().filter(|it| self.fallback.is_none() && it.optional_step.is_none())
    }

    /// Whether it reads `$item` or `$index`.
    pub fn reads_the_item(&self) -> bool {
        self.operands.iter().any(|it| it.path.reads_the_item())
    }

    /// The most elements that it can give, if its slices say so.
    pub fn max_len(&self) -> Option<u64> {
        let written = self.fallback.as_ref().and_then(|it| it.value.as_array()).map_or(0, Vec::len);
        let longer = |most: u64, it: &Operand| Some(most.max(it.plain()?.max_len()?));
        self.operands.iter().try_fold(written as u64, longer)
    }

    /// Gives each of [`all_paths`](Self::all_paths), in that order, what the schemas say of it.
    /// A run asks only about those in filters.
    pub fn expect(&mut self, expected: &mut dyn FnMut(&Path) -> Expected) {
        self.operands.iter_mut().for_each(|it| it.path.expect(expected));
    }
}
