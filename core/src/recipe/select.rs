//! The value that a path finds, or why it finds nothing.
//!
//! `null` is a value. *Nothing* is what a path finds where there is no value at all.

use serde_json::Value;

use super::path::{Path, Selector};
use super::reach::{Gap, Reach};

/// Why a path finds nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Nothing {
    /// It reads a step or an element that has no result, or every element under its wildcard failed.
    Gap(Gap),
    /// A field is absent or an index is out of range, as this says.
    Absent(String),
    /// The same in one element under a wildcard.
    Incomplete(String),
    /// A value on the way is of the wrong type, as this says.
    Misfit(String),
}

/// What becomes of an element under a wildcard that lacks the value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lacking {
    /// The whole path finds nothing.
    #[default]
    Fail,
    /// It is left out.
    LeaveOut,
    /// It is `null`.
    Null,
}

/// How the wildcards of a path make their one flat array.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gather {
    /// What becomes of an element that lacks the value.
    pub lacking: Lacking,
    /// Whether an element whose value is `null` counts as one of those.
    pub refuses_null: bool,
    /// After how many elements the array is cut.
    pub limit: Option<usize>,
}

/// What a path finds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// The value, which under a wildcard is an array.
    pub value: Value,
    /// For each of those elements, the index that each wildcard took to reach it.
    pub kept: Vec<Vec<usize>>,
    /// How many elements the limit cut.
    pub cut: usize,
    /// How many were left out because they lack the value.
    pub lacking: usize,
    /// The least harmless reason for which an element with no result was left out.
    pub gap: Option<Gap>,
}

/// The value of a path that got this far.
pub fn select(path: &Path<'_>, reach: Reach, gather: Gather) -> Result<Found, Nothing> {
    let mut walk =
        Walk { path, gather, at: Vec::new(), items: Vec::new(), found: Found::default() };
    match reach {
        Reach::End(value) => Ok(Found { value, ..walk.found }),
        Reach::Gap(gap) => Err(Nothing::Gap(gap)),
        Reach::Absent(left) => Err(Nothing::Absent(walk.describe(left, "absent"))),
        Reach::Null(left) => Err(Nothing::Absent(walk.describe(left, "null"))),
        Reach::Misfit(left, found) => Err(Nothing::Misfit(walk.misfit(left, found))),
        Reach::Each(_, ref elements) => {
            let are_all_gaps = elements.iter().all(|it| matches!(it, Reach::Gap(_)));
            walk.gather(reach)?;
            match walk.found.gap {
                Some(Gap::Tolerated) if are_all_gaps => Err(Nothing::Gap(Gap::Tolerated)),
                _ => Ok(Found { value: walk.items.into(), ..walk.found }),
            }
        }
    }
}

/// Every value that a path reached, whatever is wrong with other elements. A secret is among them.
pub fn reachable(reach: Reach) -> Option<Value> {
    match reach {
        Reach::End(value) => Some(value),
        Reach::Each(_, elements) => Some(elements.into_iter().filter_map(reachable).collect()),
        _ => None,
    }
}

struct Walk<'a> {
    path: &'a Path<'a>,
    gather: Gather,
    /// The index that each wildcard so far has taken.
    at: Vec<usize>,
    items: Vec<Value>,
    found: Found,
}

impl Walk<'_> {
    fn gather(&mut self, reach: Reach) -> Result<(), Nothing> {
        match reach {
            Reach::Each(first, elements) => {
                for (element, index) in elements.into_iter().zip(first..) {
                    self.at.push(index);
                    self.gather(element)?;
                    self.at.pop();
                }
            }
            Reach::Gap(gap) => self.found.gap = self.found.gap.max(Some(gap)),
            _ if self.gather.limit == Some(self.items.len()) => self.found.cut += 1,
            Reach::End(Value::Null) if self.gather.refuses_null => {
                self.lack(|walk| walk.describe(0, "null"))?;
            }
            Reach::End(value) => self.keep(value),
            Reach::Absent(left) => self.lack(|walk| walk.describe(left, "absent"))?,
            Reach::Null(left) => self.lack(|walk| walk.describe(left, "null"))?,
            // The elements may be a union, in which only the objects have the key.
            Reach::Misfit(left, found) if self.wants_an_object(left) => {
                self.lack(|walk| walk.misfit(left, found))?;
            }
            Reach::Misfit(left, found) => return Err(Nothing::Misfit(self.misfit(left, found))),
        }
        Ok(())
    }

    fn keep(&mut self, value: Value) {
        self.items.push(value);
        self.found.kept.push(self.at.clone());
    }

    fn lack(&mut self, reason: impl FnOnce(&Self) -> String) -> Result<(), Nothing> {
        match self.gather.lacking {
            Lacking::Fail => return Err(Nothing::Incomplete(reason(self))),
            Lacking::LeaveOut => self.found.lacking += 1,
            Lacking::Null => self.keep(Value::Null),
        }
        Ok(())
    }

    fn wants_an_object(&self, left: usize) -> bool {
        matches!(self.path.parts[self.path.parts.len() - left].selector, Selector::Key(_))
    }

    fn misfit(&self, left: usize, found: &str) -> String {
        let wanted = if self.wants_an_object(left) { "an object" } else { "an array" };
        self.describe(left, &format!("{found}, not {wanted}"))
    }

    /// Says what the path is without its last `left` parts, with an index for each wildcard.
    fn describe(&self, left: usize, what: &str) -> String {
        let count = self.path.parts.len() - left;
        let mut walked = self.path.prefix(count).to_owned();
        let wildcards = self.path.parts[..count].iter().filter(|it| it.selector.is_wildcard());
        for (part, index) in wildcards.zip(&self.at).collect::<Vec<_>>().into_iter().rev() {
            walked.replace_range(part.range.clone(), &format!("[{index}]"));
        }
        format!("`{walked}` is {what}")
    }
}
