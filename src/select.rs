//! The value that a path finds, or why it finds nothing. Filters are left to `evaluate`.
//!
//! `null` is a value. *Nothing* is what a path finds where there is no value at all.

use std::ops::Range;
use std::sync::Arc;

use agentbind_core::Kinds;
use agentbind_core::recipe::path::{Part, Path, Selector, position};

use crate::json::{self, Json};

/// How far the parts of a path get in a value. A number counts the parts that were left to follow.
#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    /// To their end, where this is.
    End(Json),
    /// To a key or an index that is not there.
    Absent(usize),
    /// To `null`.
    Null(usize),
    /// To a value of this [`kind`], which the next part does not fit.
    Misfit(usize, &'static str),
    /// To a step, or an element of a fan-out, that has no result.
    Gap(Gap),
    /// To an array that a wildcard takes apart, and from there on in each element that it takes.
    /// The number is the index of the first of those.
    Each(usize, Vec<Reach>),
}

/// Why a step or an element has no result, from the most harmless reason to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// Its condition was false.
    Skipped,
    /// Its condition was unknown.
    Undecided,
    /// Its reply is empty, or is not what its schema describes. Only a condition asks.
    Unreadable,
    /// Its call failed and that was tolerated, or it needed such a call.
    Tolerated,
}

impl Gap {
    /// The reason, in words that follow the step's name.
    pub fn words(self) -> &'static str {
        match self {
            Self::Skipped | Self::Undecided => "was skipped",
            Self::Unreadable => "is empty, or has none of the fields that its schema lists",
            Self::Tolerated => "has no result, as a failure was tolerated",
        }
    }
}

impl Reach {
    /// In a text, of which only what is at the end is copied.
    pub fn of(parts: &[Part], json: &Json) -> Self {
        Self::within(parts, json, json.whole())
    }

    fn within(parts: &[Part], json: &Json, at: Range<usize>) -> Self {
        let Some((part, rest)) = parts.split_first() else { return Self::End(json.at(at)) };
        let go_on = |rest: &[Part], it: &Range<usize>| Self::within(rest, json, it.clone());
        match (&part.selector, json::kind(&json.as_str()[at.clone()])) {
            (Selector::Key(key), Kinds::OBJECT) => {
                json.field(at, key).map_or(Self::Absent(rest.len()), |it| go_on(rest, &it))
            }
            (_, Kinds::ARRAY) => Self::among(parts, &json.members(at).elements, go_on),
            (_, Kinds::NULL) => Self::Null(parts.len()),
            (_, other) => Self::Misfit(parts.len(), in_words(other)),
        }
    }

    /// In an array of anything that `walk` can go on in. A filter and `[$index]` take every element,
    /// which is all that they might.
    pub fn among<T>(parts: &[Part], items: &[T], walk: impl Fn(&[Part], &T) -> Self) -> Self {
        let Some((part, rest)) = parts.split_first() else {
            return Self::End(Json::array(items.iter().map(|it| walk(&[], it).into_end())));
        };
        match part.selector {
            Selector::Key(_) => Self::Misfit(parts.len(), in_words(Kinds::ARRAY)),
            Selector::Index(index) => position(index, items.len())
                .map_or(Self::Absent(rest.len()), |at| walk(rest, &items[at])),
            Selector::Filter(_) | Selector::Position => {
                Self::Each(0, items.iter().map(|it| walk(rest, it)).collect())
            }
            Selector::Each(slice) => {
                let range = slice.range(items.len());
                Self::Each(range.start, items[range].iter().map(|it| walk(rest, it)).collect())
            }
        }
    }

    /// The same, as the start of a walk that had `more` parts after these.
    pub fn before(self, more: usize) -> Self {
        match self {
            Self::Absent(left) => Self::Absent(left + more),
            Self::Null(left) => Self::Null(left + more),
            Self::Misfit(left, found) => Self::Misfit(left + more, found),
            other => other,
        }
    }

    /// The value at the end, or else `null`.
    pub fn into_end(self) -> Json {
        if let Self::End(value) = self { value } else { Json::null() }
    }
}

/// The type of a value, in words: `a string`.
pub fn kind(value: &Json) -> &'static str {
    in_words(value.kind())
}

fn in_words(kind: Kinds) -> &'static str {
    match kind {
        Kinds::NULL => "null",
        Kinds::BOOLEAN => "a boolean",
        Kinds::STRING => "a string",
        Kinds::ARRAY => "an array",
        Kinds::OBJECT => "an object",
        _ => "a number",
    }
}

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
    pub value: Json,
    /// For each of those elements, the index that each wildcard took to reach it.
    pub kept: Arc<Vec<Vec<usize>>>,
    /// Those of them, in order, that are `null` only because they lack the value.
    pub absent: Vec<usize>,
    /// How many elements the limit cut.
    pub cut: usize,
    /// How many were left out because they lack the value.
    pub lacking: usize,
    /// How many a filter left out because their test was unknown. A lookup stops counting at one.
    pub undecided: usize,
    /// The least harmless reason for which an element was left out with no result or no answer.
    pub gap: Option<Gap>,
}

/// The value of a path that got this far.
pub fn select(path: &Path, reach: Reach, gather: Gather) -> Result<Found, Nothing> {
    let mut walk = Walk::new(path, gather, Found::default());
    match reach {
        Reach::End(value) => Ok(Found { value, ..walk.found }),
        Reach::Gap(gap) => Err(Nothing::Gap(gap)),
        Reach::Absent(left) => Err(Nothing::Absent(walk.describe(left, "absent"))),
        Reach::Null(left) => Err(Nothing::Absent(walk.describe(left, "null"))),
        Reach::Misfit(left, found) => Err(Nothing::Misfit(walk.misfit(left, found))),
        Reach::Each(..) if has_only_failures(&reach) => Err(Nothing::Gap(Gap::Tolerated)),
        Reach::Each(..) => walk.gather(reach).map(|()| walk.finish()),
    }
}

/// Whether no element under a wildcard has a result, and one of them failed.
pub fn has_only_failures(reach: &Reach) -> bool {
    matches!(reach, Reach::Each(_, elements)
        if elements.iter().all(|it| matches!(it, Reach::Gap(_)))
            && elements.contains(&Reach::Gap(Gap::Tolerated)))
}

/// Every value that a path reached, whatever is wrong with other elements. A secret is among them.
pub fn reachable(reach: Reach) -> Option<Json> {
    match reach {
        Reach::End(value) => Some(value),
        Reach::Each(_, elements) => Some(Json::array(elements.into_iter().filter_map(reachable))),
        _ => None,
    }
}

/// Makes the one flat array of a path that has wildcards.
pub struct Walk<'a> {
    path: &'a Path,
    gather: Gather,
    /// The index that each wildcard so far has taken.
    at: Vec<usize>,
    items: Vec<Json>,
    found: Found,
}

impl<'a> Walk<'a> {
    /// `found` says what has been left out already.
    pub fn new(path: &'a Path, gather: Gather, found: Found) -> Self {
        Self { path, gather, at: Vec::new(), items: Vec::new(), found }
    }

    /// Takes in how far the path got from the element that its first wildcards took `at` these indices.
    pub fn add(&mut self, at: &[usize], reach: Reach) -> Result<(), Nothing> {
        at.clone_into(&mut self.at);
        self.gather(reach)
    }

    pub fn finish(self) -> Found {
        Found { value: Json::array(self.items), ..self.found }
    }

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
            Reach::End(value) if value.is_null() && self.gather.refuses_null => {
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

    fn keep(&mut self, value: Json) {
        self.items.push(value);
        Arc::make_mut(&mut self.found.kept).push(self.at.clone());
    }

    fn lack(&mut self, reason: impl FnOnce(&Self) -> String) -> Result<(), Nothing> {
        match self.gather.lacking {
            Lacking::Fail => return Err(Nothing::Incomplete(reason(self))),
            Lacking::LeaveOut => self.found.lacking += 1,
            Lacking::Null => {
                self.found.absent.push(self.items.len());
                self.keep(Json::null());
            }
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn find(path: &str, json: &Json) -> Result<Found, Nothing> {
        let path = Path::parse(path).unwrap();
        select(&path, Reach::of(&path.parts, json), Gather::default())
    }

    #[test]
    fn a_path_finds_the_same_in_a_text_that_is_indexed() {
        let rows =
            Json::array((0..2000).map(|id| format!(r#"{{"\u0069d":{id}.10}}"#).parse().unwrap()));
        let json = Json::object([("rows", rows)]);
        for (path, found) in [
            ("s.rows[7].id", "7.10"),
            ("s.rows[-1].id", "1999.10"),
            ("s.rows[1:3].id", "[1.10,2.10]"),
        ] {
            assert_eq!(find(path, &json).unwrap().value.as_str(), found);
        }
    }

    proptest! {
        #[test]
        fn a_wildcard_says_where_each_element_was(text in r"a(\.a|\[\*\]|\[-?1\]|\[1:\]){0,5}") {
            let json = r#"{"a":[{"a":[1,null]},[]]}"#.parse().unwrap();
            if let Ok(found) = find(&text, &json) && Path::parse(&text).unwrap().has_wildcard() {
                prop_assert_eq!(found.value.elements().unwrap().len(), found.kept.len());
            }
        }
    }
}
