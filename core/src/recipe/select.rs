//! Follows a path through a result.

use serde_json::Value;

use super::path::{Part, Path, Selector};

/// Why a path yields nothing.
#[derive(Debug, PartialEq, Eq)]
pub struct Miss {
    /// Whether the result merely has no value there, which an optional parameter can do without.
    pub is_absent: bool,
    /// Whether a value on the way is of the wrong type.
    pub is_misfit: bool,
    /// What was found instead.
    pub reason: String,
}

/// The value at `path`, in what it starts at.
pub fn select(path: &Path<'_>, result: &Value, max_items: Option<usize>) -> Result<Value, Miss> {
    let text = path.text;
    let mut each = Each { limit: max_items.unwrap_or(usize::MAX), ..Each::default() };
    let outcome = follow(path, result, &mut each);
    each.misfit.map_or(outcome, |(end, found)| Err(wrong_kind(&text[..end], found, "an array")))
}

/// All that `path` reaches, even if another element has the wrong type. A secret is among it.
pub fn reachable(path: &Path<'_>, result: &Value) -> Option<Value> {
    follow(path, result, &mut Each { limit: usize::MAX, ..Each::default() }).ok()
}

fn follow(path: &Path<'_>, result: &Value, each: &mut Each) -> Result<Value, Miss> {
    let mut value = result;
    let (text, mut walked) = (path.text, path.head());
    for (position, part) in path.parts.iter().enumerate() {
        let next = match (&part.selector, value) {
            (_, Value::Null) => break,
            (Selector::Key(key), Value::Object(fields)) => fields.get(&**key),
            (Selector::Index(index), Value::Array(items)) => items.get(*index),
            (Selector::Each, Value::Array(_)) => {
                each.gather(value, walked.len(), &path.parts[position..]);
                if each.found.is_empty() && !each.met_empty_array {
                    let reason = format!("no element of `{walked}` has a value there");
                    return Err(Miss { is_absent: false, is_misfit: false, reason });
                }
                return Ok(Value::Array(std::mem::take(&mut each.found)));
            }
            (selector, _) => {
                let wanted = if let Selector::Key(_) = selector { "an object" } else { "an array" };
                return Err(wrong_kind(walked, kind(value), wanted));
            }
        };
        walked = &text[..part.range.end];
        value = next.ok_or_else(|| absent(walked, "absent"))?;
    }
    if value.is_null() { Err(absent(walked, "null")) } else { Ok(value.clone()) }
}

fn wrong_kind(walked: &str, found: &str, wanted: &str) -> Miss {
    Miss {
        is_absent: false,
        is_misfit: true,
        reason: format!("`{walked}` is {found}, not {wanted}"),
    }
}

fn absent(walked: &str, how: &str) -> Miss {
    Miss { is_absent: true, is_misfit: false, reason: format!("`{walked}` is {how}") }
}

/// The type of a value, in words: `a string`.
pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

/// The one flat array that the wildcards of a path make.
#[derive(Default)]
struct Each {
    found: Vec<Value>,
    limit: usize,
    /// An empty array is a value, so its element does not count as left out.
    met_empty_array: bool,
    /// The first value that had to be an array and is not: where its path ends, and its kind.
    misfit: Option<(usize, &'static str)>,
}

impl Each {
    /// `walked` is the length of the text of the path to `value`.
    fn gather(&mut self, value: &Value, walked: usize, parts: &[Part<'_>]) {
        let Some((part, rest)) = parts.split_first() else {
            if !value.is_null() {
                self.found.push(value.clone());
            }
            return;
        };
        let next = match (&part.selector, value) {
            (_, Value::Null) => None,
            // The elements may be a union, in which only the objects have the key.
            (Selector::Key(key), _) => value.get(&**key),
            (Selector::Index(index), Value::Array(items)) => items.get(*index),
            (Selector::Each, Value::Array(items)) => {
                self.met_empty_array |= items.is_empty();
                for item in items {
                    if self.found.len() >= self.limit {
                        break;
                    }
                    self.gather(item, part.range.end, rest);
                }
                None
            }
            (Selector::Index(_) | Selector::Each, _) => {
                self.misfit.get_or_insert((walked, kind(value)));
                None
            }
        };
        if let Some(next) = next {
            self.gather(next, part.range.end, rest);
        }
    }
}
