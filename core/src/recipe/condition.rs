//! A condition of `x-when` or `x-until`: `PATH`, `!PATH` or `PATH OP LITERAL`.
//!
//! It is true, false or unknown, and only true runs a step or ends polling.

use std::cmp::Ordering;
use std::ops::Range;

use serde_json::Value;

use super::expression::Literal;
use super::path::{Path, outside_keys};
use super::query;
use super::reach::{Gap, Reach, kind};
use super::select::{Found, Gather, Lacking, Nothing, select};
use super::syntax::SyntaxError;
use crate::exact::__support::Validator;
use crate::exact::{compare, equal};

/// A test of the value at one path.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition<'a> {
    /// What it looks at.
    pub path: Path<'a>,
    /// What it asks of that.
    pub test: Test,
}

/// What a condition asks of a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// There is one, other than `false`, `0`, `""` and `[]`.
    Set,
    /// The opposite.
    Unset,
    /// It stands in a relation to a literal. Nothing is equal to `null`.
    Compare {
        /// The relation.
        operator: Operator,
        /// The literal.
        literal: Value,
        /// The literal's bytes in the text.
        range: Range<usize>,
    },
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

/// A relation between two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `==`
    Equal,
    /// `!=`
    Unequal,
    /// `<`, `<=`, `>` or `>=`: the side of the literal on which the value lies, and whether it may be equal.
    Order(Ordering, bool),
}

const OPERATORS: [(&str, Operator); 6] = [
    ("==", Operator::Equal),
    ("!=", Operator::Unequal),
    ("<", Operator::Order(Ordering::Less, false)),
    ("<=", Operator::Order(Ordering::Less, true)),
    (">", Operator::Order(Ordering::Greater, false)),
    (">=", Operator::Order(Ordering::Greater, true)),
];

const NO_LOGIC: &str = "a condition makes one test; for several that must all hold, write a list";

impl<'a> Condition<'a> {
    /// Reads a condition.
    pub fn parse(text: &'a str) -> Result<Self, SyntaxError> {
        let start = text.len() - text.trim_start().len();
        let is_negated = text[start..].starts_with('!');
        let start = start + usize::from(is_negated);
        let is_sign = |c: char| "=!<>&|".contains(c);
        let end =
            outside_keys(text, start).find(|(_, c)| is_sign(*c)).map_or(text.len(), |it| it.0);
        let path = Path::parse_within(text, start..end)?.unmarked()?;
        let after = text[end..].find(|c| !is_sign(c)).map_or(text.len(), |length| end + length);
        let test = match &text[end..after] {
            "" if is_negated => Test::Unset,
            "" => Test::Set,
            sign if sign.starts_with(['&', '|']) => {
                return Err(SyntaxError::new(NO_LOGIC, end..after));
            }
            _ if is_negated => {
                let message = "`!` goes only before a path alone; use the opposite comparison";
                return Err(SyntaxError::new(message, start - 1..start));
            }
            _ => comparison(text, end..after)?,
        };
        Ok(Self { path, test })
    }

    /// The answer, for a path that got this far. `schema` is that of what it should find, if one
    /// is known. It fails where no schema is, and the value is of the wrong type to tell.
    pub fn judge(&self, reach: Reach, schema: Option<&Validator>) -> Result<Truth, String> {
        let (path, is_bare) = (&self.path, !matches!(self.test, Test::Compare { .. }));
        // `!rows[*].error` asks whether any row has one, so rows without it are no obstacle.
        let lacking = if is_bare { Lacking::LeaveOut } else { Lacking::Fail };
        let gather = Gather { lacking, refuses_null: is_bare, limit: None };
        let unknown = |reason| Ok(Truth::Unknown(reason));
        let value = match select(path, reach, gather) {
            Ok(Found { gap, .. }) if gap > Some(Gap::Skipped) => {
                return Ok(Truth::without_an_element_of(path.step));
            }
            Ok(found) => found.value,
            Err(Nothing::Gap(gap)) => return unknown(format!("`{}` {}", path.step, gap.words())),
            Err(Nothing::Absent(reason)) => return Ok(self.of_nothing(reason)),
            Err(Nothing::Misfit(reason)) if schema.is_none() => return Err(reason),
            Err(Nothing::Incomplete(reason) | Nothing::Misfit(reason)) => return unknown(reason),
        };
        let values = match &value {
            Value::Array(items) if path.has_wildcard() => &items[..],
            one => std::slice::from_ref(one),
        };
        if schema.is_some_and(|schema| !values.iter().all(|it| schema.is_valid(it))) {
            return match value {
                // Many servers write `null` for an optional field that they do not have.
                Value::Null => Ok(self.of_nothing(format!("`{}` is null", path.text))),
                _ => unknown(format!("`{}` does not fit its schema", path.text)),
            };
        }
        if is_bare && path.has_wildcard() && values.iter().any(Value::is_boolean) {
            return Err(format!(
                "`{}` is an array of booleans, which is not one answer",
                path.text
            ));
        }
        self.of_value(&value)
    }

    fn of_nothing(&self, reason: String) -> Truth {
        match &self.test {
            Test::Compare { operator, literal: Value::Null, .. } => {
                (*operator == Operator::Equal).into()
            }
            Test::Compare { .. } => Truth::Unknown(reason),
            bare => (*bare == Test::Unset).into(),
        }
    }

    fn of_value(&self, value: &Value) -> Result<Truth, String> {
        let Test::Compare { operator, literal, .. } = &self.test else {
            return Ok((is_set(value) == (self.test == Test::Set)).into());
        };
        // `"200"` beside `200` is no other value, but the same one misread.
        let is_unlike = !value.is_null() && !literal.is_null() && kind(value) != kind(literal);
        let spelling = |it: &Value| query::text(it).filter(|_| !it.is_array());
        let reads_alike = || spelling(value).is_some_and(|it| Some(it) == spelling(literal));
        if is_unlike && (matches!(operator, Operator::Order(..)) || reads_alike()) {
            return Err(format!("`{}` is {}, not {}", self.path.text, kind(value), kind(literal)));
        }
        Ok(Truth::from(match *operator {
            Operator::Equal => equal(value, literal),
            Operator::Unequal => !equal(value, literal),
            Operator::Order(side, or_equal) => {
                compare(value, literal).is_some_and(|it| it == side || or_equal && it.is_eq())
            }
        }))
    }
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(_) => true,
    }
}

fn comparison(text: &str, sign: Range<usize>) -> Result<Test, SyntaxError> {
    let Some(&(_, operator)) = OPERATORS.iter().find(|(it, _)| *it == &text[sign.clone()]) else {
        return Err(SyntaxError::new("a comparison is `==`, `!=`, `<`, `<=`, `>` or `>=`", sign));
    };
    let written = text[sign.end..].trim();
    let start = text.len() - text[sign.end..].trim_start().len();
    let range = start..start + written.len();
    let refuse = |message| Err(SyntaxError::new(message, range.clone()));
    match written.parse::<Value>() {
        Ok(_) => {}
        Err(_) if written.is_empty() => return Err(SyntaxError::new("a value must follow", sign)),
        Err(_) if ["&&", "||", " and ", " or "].iter().any(|it| written.contains(it)) => {
            return refuse(NO_LOGIC);
        }
        Err(_) => {
            return refuse(
                "this must be a JSON value: text goes in double quotes, and a path cannot stand here",
            );
        }
    }
    let literal = Literal::read(text, start)?.value;
    if matches!(operator, Operator::Order(..)) && !literal.is_number() && !literal.is_string() {
        return refuse("only numbers and strings have an order");
    }
    Ok(Test::Compare { operator, literal, range })
}
