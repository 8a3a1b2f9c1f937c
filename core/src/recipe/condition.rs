//! A condition of `x-when` or `x-until`: `PATH`, `!PATH` or `PATH OP LITERAL`.
//!
//! It is true, false or unknown, and only true runs a step or ends polling.

use std::cmp::Ordering;
use std::ops::Range;

use serde_json::Value;

use super::expression::Literal;
use super::path::{Path, outside_keys};
use super::syntax::SyntaxError;

/// A test of the value at one path.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// As it is written.
    pub text: String,
    /// What it looks at.
    pub path: Path,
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

impl Condition {
    /// Reads a condition.
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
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
        Ok(Self { text: text.to_owned(), path, test })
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
