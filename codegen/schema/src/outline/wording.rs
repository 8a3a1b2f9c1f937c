//! Describes an outline in a few words, for messages.

use std::fmt;

use agentbind_core::Kinds;

use super::{Case, Outline};

/// Longer lists of values are named by their type.
const MAX_VALUES: usize = 5;
/// Arrays can nest for ever.
const MAX_DEPTH: usize = 3;

impl fmt::Display for Outline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words(0).join(" or "))
    }
}

impl Outline<'_> {
    /// `array of` this outline.
    pub fn in_array(&self) -> String {
        self.in_array_at(0)
    }

    fn in_array_at(&self, depth: usize) -> String {
        match self.words(depth).as_slice() {
            _ if self.is_unknown() => "array".into(),
            [one] => format!("array of {one}"),
            several => format!("array of ({})", several.join(" or ")),
        }
    }

    /// A phrase for each thing that the value may be.
    fn words(&self, depth: usize) -> Vec<String> {
        if self.is_unknown() {
            return vec!["any value".into()];
        }
        let kinds = self.kinds();
        let lists: Option<Vec<_>> = self.cases.iter().map(Case::values).collect();
        let values = lists.unwrap_or_default().concat();
        let listable = (Kinds::SCALAR | Kinds::NULL).contains(kinds);
        if listable && (1..=MAX_VALUES).contains(&values.len()) {
            let first = |&(at, value): &(usize, _)| !values[..at].contains(value);
            return values.iter().enumerate().filter(first).map(|(_, v)| v.to_string()).collect();
        }
        let array = || match self.elements().filter(|_| depth < MAX_DEPTH) {
            Some(elements) => elements.in_array_at(depth + 1),
            None => "array".into(),
        };
        let whole = kinds & Kinds::NUMBER == Kinds::INTEGER;
        let words: Vec<_> = [
            kinds.meets(Kinds::STRING).then(|| "string".into()),
            kinds.meets(Kinds::NUMBER).then(|| if whole { "integer" } else { "number" }.into()),
            kinds.meets(Kinds::BOOLEAN).then(|| "boolean".into()),
            kinds.meets(Kinds::OBJECT).then(|| "object".into()),
            kinds.meets(Kinds::ARRAY).then(array),
            kinds.meets(Kinds::NULL).then(|| "null".into()),
        ]
        .into_iter()
        .flatten()
        .collect();
        if words.is_empty() { vec!["no value".into()] } else { words }
    }
}
