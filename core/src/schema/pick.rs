//! What picks one branch of a union before any is tried: a tag in the value, or an HTTP status.

use serde_json::{Value, json};

use super::families::Note;
use super::node::{Keyword, Node};

/// The mark of a branch. A branch with no values takes what picks no other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pick {
    /// The property that holds the tag. `None` for the status of the reply.
    pub property: Option<String>,
    /// Tags as text, or statuses as OpenAPI writes them: `404`, `4XX` or `default`.
    pub values: Vec<String>,
}

impl Pick {
    /// The mark that a branch has.
    pub fn of(branch: &Node) -> Option<Self> {
        let mark = branch.note(Note::PickedBy)?;
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let values = mark["values"].as_array()?.iter().filter_map(text).collect();
        Some(Self { property: text(&mark["property"]), values })
    }

    /// The mark as JSON.
    pub fn to_value(&self) -> Value {
        json!({ "property": self.property, "values": self.values })
    }

    /// Puts the mark on a branch.
    pub fn mark(&self, mut branch: Node) -> Node {
        branch.set(Keyword::Note(Note::PickedBy, self.to_value()));
        branch
    }
}

/// The branches to try for a value, given the values that pick each, and what the value brings,
/// most exact first. With `falls_back`, those that nothing picks follow the ones that are picked.
pub(crate) fn candidates<S: AsRef<str>>(
    picks: &[impl AsRef<[S]>],
    brought: &[&str],
    falls_back: bool,
) -> Vec<Vec<usize>> {
    let those = |fits: &dyn Fn(&[S]) -> bool| -> Vec<_> {
        (0..picks.len()).filter(|&index| fits(picks[index].as_ref())).collect()
    };
    let having = |text: &&str| those(&|values| values.iter().any(|it| it.as_ref() == *text));
    let picked = brought.iter().map(having).find(|found| !found.is_empty());
    match (picked, those(&|values| values.is_empty())) {
        (Some(picked), rest) if falls_back => vec![picked, rest],
        (Some(picked), _) => vec![picked],
        (None, rest) if !rest.is_empty() && !brought.is_empty() => vec![rest],
        (None, _) => vec![those(&|_| true)],
    }
}

/// The text of a tag. A mapping has only text for keys, so a number or a boolean counts as its text.
pub(crate) fn tag(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        // A `Value` may hold a float as it was spelled.
        Value::Number(number) if number.is_f64() => Some(Value::from(number.as_f64()).to_string()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
