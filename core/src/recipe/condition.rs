//! A condition of `x-when` or `x-until`.
//!
//! It is true, false or unknown, and only true runs a step or ends polling.

use super::expected::Expected;
use super::path::{CURRENT, Path, Test};

/// A test that is all of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// As it is written.
    pub text: String,
    /// What it asks.
    pub test: Test,
}

impl Condition {
    /// Each path in it, in filters too, in the order written.
    pub fn all_paths(&self) -> impl Iterator<Item = &Path> {
        self.test.operands().into_iter().flat_map(|it| it.path.all_paths())
    }

    /// The same without those that start at `@`.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.all_paths().filter(|path| path.step != CURRENT)
    }

    /// Whether it reads `$item` or `$index`.
    pub fn reads_the_item(&self) -> bool {
        self.test.operands().iter().any(|it| it.path.reads_the_item())
    }

    /// Gives each of [`all_paths`](Self::all_paths), in that order, what the schemas say of it.
    pub fn expect(&mut self, expected: &mut dyn FnMut(&Path) -> Expected) {
        self.test.expect(expected);
    }
}
