//! The value that a path yields, or why there is none.

use serde_json::Value;

use super::path::{Path, Selector};
use super::reach::Reach;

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

/// The value of a path that got this far.
pub fn select(path: &Path<'_>, reach: Reach, max_items: Option<usize>) -> Result<Value, Miss> {
    let mut each = Each::new(path, max_items);
    let outcome = each.follow(reach);
    each.misfit.map_or(outcome, Err)
}

/// All that a path reached, even if another element has the wrong type. A secret is among it.
pub fn reachable(path: &Path<'_>, reach: Reach) -> Option<Value> {
    Each::new(path, None).follow(reach).ok()
}

/// The one flat array that the wildcards of a path make.
struct Each<'a> {
    path: &'a Path<'a>,
    found: Vec<Value>,
    limit: usize,
    /// An empty array is a value, so its element does not count as left out.
    met_empty_array: bool,
    /// For the first value that had to be an array and is not.
    misfit: Option<Miss>,
}

impl<'a> Each<'a> {
    fn new(path: &'a Path<'a>, limit: Option<usize>) -> Self {
        let limit = limit.unwrap_or(usize::MAX);
        Self { path, found: Vec::new(), limit, met_empty_array: false, misfit: None }
    }

    fn follow(&mut self, reach: Reach) -> Result<Value, Miss> {
        match reach {
            Reach::End(Value::Null) => Err(self.absent(0, "null")),
            Reach::End(value) => Ok(value),
            Reach::Absent(left) => Err(self.absent(left, "absent")),
            Reach::Null(left) => Err(self.absent(left, "null")),
            Reach::Misfit(left, found) => Err(self.wrong_kind(left, found)),
            Reach::Each(left, _) => {
                self.gather(reach);
                if self.found.is_empty() && !self.met_empty_array {
                    let reason = format!("no element of `{}` has a value there", self.walked(left));
                    return Err(Miss { is_absent: false, is_misfit: false, reason });
                }
                Ok(Value::Array(std::mem::take(&mut self.found)))
            }
        }
    }

    fn gather(&mut self, reach: Reach) {
        match reach {
            Reach::End(Value::Null) | Reach::Absent(_) | Reach::Null(_) => {}
            Reach::End(value) => self.found.push(value),
            // The elements may be a union, in which only the objects have the key.
            Reach::Misfit(left, _) if self.misfit.is_some() || self.wants_an_object(left) => {}
            Reach::Misfit(left, found) => self.misfit = Some(self.wrong_kind(left, found)),
            Reach::Each(_, elements) => {
                self.met_empty_array |= elements.is_empty();
                self.found.reserve(elements.len().min(self.limit));
                for element in elements {
                    if self.found.len() >= self.limit {
                        break;
                    }
                    self.gather(element);
                }
            }
        }
    }

    /// The path without its last `left` parts.
    fn walked(&self, left: usize) -> &str {
        let last = self.path.parts.iter().nth_back(left);
        last.map_or(self.path.head(), |part| &self.path.text[..part.range.end])
    }

    fn wants_an_object(&self, left: usize) -> bool {
        matches!(self.path.parts[self.path.parts.len() - left].selector, Selector::Key(_))
    }

    fn wrong_kind(&self, left: usize, found: &str) -> Miss {
        let wanted = if self.wants_an_object(left) { "an object" } else { "an array" };
        let reason = format!("`{}` is {found}, not {wanted}", self.walked(left));
        Miss { is_absent: false, is_misfit: true, reason }
    }

    fn absent(&self, left: usize, how: &str) -> Miss {
        let reason = format!("`{}` is {how}", self.walked(left));
        Miss { is_absent: true, is_misfit: false, reason }
    }
}
