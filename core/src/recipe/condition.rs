//! A condition of `x-when` or `x-until`: `PATH`, `!PATH` or `PATH OP LITERAL`.

use std::cmp::Ordering;
use std::ops::Range;

use serde_json::Value;

use super::path::{Path, outside_keys};
use super::query;
use super::reach::kind;
use super::select::Miss;
use super::syntax::SyntaxError;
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
    /// It stands in a relation to a literal. No value counts as `null`.
    Compare {
        /// The relation.
        operator: Operator,
        /// The literal.
        literal: Value,
        /// The literal's bytes in the text.
        range: Range<usize>,
    },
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
        let path = Path::parse_within(text, start..end)?;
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

    /// Whether it holds of what its path found. It fails where the value is of the wrong type to tell.
    pub fn holds(&self, found: Result<Value, Miss>) -> Result<bool, String> {
        let value = match found {
            Ok(value) => value,
            Err(miss) if miss.is_misfit => return Err(miss.reason),
            Err(_) => Value::Null,
        };
        let Test::Compare { operator, literal, .. } = &self.test else {
            return Ok(is_set(&value) == (self.test == Test::Set));
        };
        // `"200"` beside `200` is no other value, but the same one misread.
        let is_unlike = !value.is_null() && !literal.is_null() && kind(&value) != kind(literal);
        let spelling = |it: &Value| query::text(it).filter(|_| !it.is_array());
        let reads_alike = || spelling(&value).is_some_and(|it| Some(it) == spelling(literal));
        if is_unlike && (matches!(operator, Operator::Order(..)) || reads_alike()) {
            return Err(format!("`{}` is {}, not {}", self.path.text, kind(&value), kind(literal)));
        }
        Ok(match *operator {
            Operator::Equal => equal(&value, literal),
            Operator::Unequal => !equal(&value, literal),
            Operator::Order(side, or_equal) => {
                compare(&value, literal).is_some_and(|it| it == side || or_equal && it.is_eq())
            }
        })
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
    let literal: Value = match written.parse() {
        Ok(literal) => literal,
        Err(_) if written.is_empty() => return Err(SyntaxError::new("a value must follow", sign)),
        Err(_) if ["&&", "||", " and ", " or "].iter().any(|it| written.contains(it)) => {
            return refuse(NO_LOGIC);
        }
        Err(_) => {
            return refuse(
                "this must be a JSON value: text goes in double quotes, and a path cannot stand here",
            );
        }
    };
    let is_integer = written.bytes().all(|it| it == b'-' || it.is_ascii_digit());
    match (operator, &literal) {
        (_, Value::Number(it)) if is_integer && it.is_f64() && written != "-0" => {
            refuse("this integer does not fit in 64 bits")
        }
        (Operator::Order(..), it) if !it.is_number() && !it.is_string() => {
            refuse("only numbers and strings have an order")
        }
        _ => Ok(Test::Compare { operator, literal, range }),
    }
}
