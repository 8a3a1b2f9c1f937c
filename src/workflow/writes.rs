//! The writes that have taken effect, or may have.

use std::collections::BTreeMap;

/// How many calls of each tool.
#[derive(Default)]
pub(super) struct Writes(BTreeMap<String, usize>);

impl Writes {
    /// Counts a call, and says whether it is the first of its tool.
    pub fn add(&mut self, tool: &str) -> bool {
        let count = self.0.entry(tool.to_owned()).or_default();
        *count += 1;
        *count == 1
    }

    /// Takes back a call that had no effect, and says whether it was the only one of its tool.
    pub fn remove(&mut self, tool: &str) -> bool {
        let Some(count) = self.0.get_mut(tool) else { return false };
        *count -= 1;
        *count == 0 && self.0.remove(tool).is_some()
    }

    pub fn tools(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }
}
