//! The value that a path finds, or why it finds nothing, and what a condition makes of that.
//!
//! `null` is a value. *Nothing* is what a path finds where there is no value at all.

use std::ops::Range;

use agentbind_core::Kinds;
use agentbind_core::recipe::condition::{Condition, Operator, Test};
use agentbind_core::recipe::path::{Part, Path, Selector, position};

use crate::exact::__support::Validator;
use crate::json::{self, Json};

/// How far the parts of a path get in a value. A number counts the parts that were left to follow.
#[derive(Debug, PartialEq)]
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

    /// In an array of anything that `walk` can go on in.
    pub fn among<T>(parts: &[Part], items: &[T], walk: impl Fn(&[Part], &T) -> Self) -> Self {
        let Some((part, rest)) = parts.split_first() else {
            return Self::End(Json::array(items.iter().map(|it| walk(&[], it).into_end())));
        };
        match part.selector {
            Selector::Key(_) => Self::Misfit(parts.len(), in_words(Kinds::ARRAY)),
            Selector::Index(index) => position(index, items.len())
                .map_or(Self::Absent(rest.len()), |at| walk(rest, &items[at])),
            Selector::Each(slice) => {
                let range = slice.range(items.len());
                Self::Each(range.start, items[range].iter().map(|it| walk(rest, it)).collect())
            }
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
    pub value: Json,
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
pub fn select(path: &Path, reach: Reach, gather: Gather) -> Result<Found, Nothing> {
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
                _ => Ok(Found { value: Json::array(walk.items), ..walk.found }),
            }
        }
    }
}

/// Every value that a path reached, whatever is wrong with other elements. A secret is among them.
pub fn reachable(reach: Reach) -> Option<Json> {
    match reach {
        Reach::End(value) => Some(value),
        Reach::Each(_, elements) => Some(Json::array(elements.into_iter().filter_map(reachable))),
        _ => None,
    }
}

struct Walk<'a> {
    path: &'a Path,
    gather: Gather,
    /// The index that each wildcard so far has taken.
    at: Vec<usize>,
    items: Vec<Json>,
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
        self.found.kept.push(self.at.clone());
    }

    fn lack(&mut self, reason: impl FnOnce(&Self) -> String) -> Result<(), Nothing> {
        match self.gather.lacking {
            Lacking::Fail => return Err(Nothing::Incomplete(reason(self))),
            Lacking::LeaveOut => self.found.lacking += 1,
            Lacking::Null => self.keep(Json::null()),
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

/// The answer to a condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Truth {
    /// It holds.
    True,
    /// It does not.
    False,
    /// What it reads is not there or not to be trusted, as this says.
    Unknown(String),
}

impl Truth {
    /// The answer about many results, where one that this step should have given is not among them.
    pub fn without_an_element_of(step: &str) -> Self {
        Self::Unknown(format!("an element of `{step}` failed or was not read"))
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

/// The answer, for a path that got this far. `schema` is that of what it should find, if one
/// is known. It fails where no schema is, and the value is of the wrong type to tell.
pub fn judge(
    condition: &Condition,
    reach: Reach,
    schema: Option<&Validator>,
) -> Result<Truth, String> {
    let (path, is_bare) = (&condition.path, !matches!(condition.test, Test::Compare { .. }));
    // `!rows[*].error` asks whether any row has one, so rows without it are no obstacle.
    let lacking = if is_bare { Lacking::LeaveOut } else { Lacking::Fail };
    let gather = Gather { lacking, refuses_null: is_bare, limit: None };
    let unknown = |reason| Ok(Truth::Unknown(reason));
    let value = match select(path, reach, gather) {
        Ok(Found { gap, .. }) if gap > Some(Gap::Skipped) => {
            return Ok(Truth::without_an_element_of(&path.step));
        }
        Ok(found) => found.value,
        Err(Nothing::Gap(gap)) => return unknown(format!("`{}` {}", path.step, gap.words())),
        Err(Nothing::Absent(reason)) => return Ok(of_nothing(condition, reason)),
        Err(Nothing::Misfit(reason)) if schema.is_none() => return Err(reason),
        Err(Nothing::Incomplete(reason) | Nothing::Misfit(reason)) => return unknown(reason),
    };
    let values = path
        .has_wildcard()
        .then(|| value.elements())
        .flatten()
        .unwrap_or_else(|| vec![value.clone()]);
    if schema.is_some_and(|schema| !values.iter().all(|it| schema.is_valid(&it.to_value()))) {
        return match value.as_str() {
            // Many servers write `null` for an optional field that they do not have.
            "null" => Ok(of_nothing(condition, format!("`{}` is null", path.text))),
            _ => unknown(format!("`{}` does not fit its schema", path.text)),
        };
    }
    if is_bare && path.has_wildcard() && values.iter().any(|it| it.kind() == Kinds::BOOLEAN) {
        return Err(format!("`{}` is an array of booleans, which is not one answer", path.text));
    }
    of_value(condition, &value)
}

fn of_nothing(condition: &Condition, reason: String) -> Truth {
    match &condition.test {
        Test::Compare { operator, literal, .. } if literal.is_null() => {
            (*operator == Operator::Equal).into()
        }
        Test::Compare { .. } => Truth::Unknown(reason),
        bare => (*bare == Test::Unset).into(),
    }
}

fn of_value(condition: &Condition, value: &Json) -> Result<Truth, String> {
    let Test::Compare { operator, literal, .. } = &condition.test else {
        return Ok((is_set(value) == (condition.test == Test::Set)).into());
    };
    let literal = &Json::from(literal);
    // `"200"` beside `200` is no other value, but the same one misread.
    let is_unlike = !value.is_null() && !literal.is_null() && kind(value) != kind(literal);
    let spelling = |it: &Json| it.joined().ok().filter(|_| !it.is_array());
    let reads_alike = || spelling(value).is_some_and(|it| Some(it) == spelling(literal));
    if is_unlike && (matches!(operator, Operator::Order(..)) || reads_alike()) {
        return Err(format!("`{}` is {}, not {}", condition.path.text, kind(value), kind(literal)));
    }
    Ok(Truth::from(match *operator {
        Operator::Equal => value == literal,
        Operator::Unequal => value != literal,
        Operator::Order(side, or_equal) => {
            value.compare(literal).is_some_and(|it| it == side || or_equal && it.is_eq())
        }
    }))
}

fn is_set(value: &Json) -> bool {
    match value.kind() {
        Kinds::NUMBER => value.canonical() != "0",
        _ => !matches!(value.as_str(), "null" | "false" | "\"\"" | "[]"),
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

    #[test]
    fn a_condition_compares_every_digit() {
        for (text, number, holds) in [
            ("s == 0.1", "0.10000000000000000001", false),
            ("s > 0.1", "0.10000000000000000001", true),
            ("s > 18446744073709551615", "18446744073709551616", true),
            ("s == 5", "0.50e1", true),
            ("s", "1e-400", true),
            ("s", "-0.0", false),
        ] {
            let reach = Reach::End(number.parse().unwrap());
            assert_eq!(
                judge(&Condition::parse(text).unwrap(), reach, None),
                Ok(holds.into()),
                "{text}"
            );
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
