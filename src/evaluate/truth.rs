//! The three answers to a test, and how two values compare.

use agentbind_core::Kinds;
use agentbind_core::recipe::path::{Operator, Side};

use crate::json::Json;
use crate::select::{Gap, kind};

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

/// The error says why a test cannot be judged, which stops the run.
pub(super) type Answer = Result<Truth, String>;

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

impl Truth {
    pub(super) fn negated(self) -> Self {
        match self {
            Self::True => Self::False,
            Self::False => Self::True,
            unknown => unknown,
        }
    }
}

/// `&&`, for which `false` is `decisive`, or `||`. The order of the tests never changes the answer,
/// so a decisive or an unknown one goes before one that cannot be judged, which may rely on it.
pub(super) fn combine(answers: impl Iterator<Item = Answer>, decisive: bool) -> Answer {
    let mut so_far = Ok(Truth::from(!decisive));
    for answer in answers {
        match (&answer, &so_far) {
            (Ok(truth), _) if *truth == decisive.into() => return answer,
            (_, Ok(Truth::Unknown(_))) | (Err(_), Err(_)) => {}
            (Ok(Truth::Unknown(_)) | Err(_), _) => so_far = answer,
            _ => {}
        }
    }
    so_far
}

/// What a test finds at one of its operands. Each text is a reason.
#[derive(Clone)]
pub(super) enum Reading {
    Value(Json),
    Nothing(String),
    /// What is there is not to be trusted. With a gap, that is because there is no result.
    Unknown(String, Option<Gap>),
}

impl Reading {
    /// Whether it has a value other than `null`, `false`, `0`, `""` and `[]`.
    pub fn is_set(&self) -> Truth {
        match self {
            Self::Value(value) if value.kind() == Kinds::NUMBER => {
                (value.canonical() != "0").into()
            }
            Self::Value(value) => {
                (!matches!(value.as_str(), "null" | "false" | "\"\"" | "[]")).into()
            }
            Self::Nothing(_) => Truth::False,
            Self::Unknown(reason, _) => Truth::Unknown(reason.clone()),
        }
    }

    /// For a comparison with another path: a text that two values share if they are equal, or are
    /// mistaken for each other. There is none if that comparison is unknown.
    pub fn key(&self) -> Option<String> {
        let Self::Value(value) = self else { return None };
        let is_numeric = |text: &str| text.starts_with(|it: char| it == '-' || it.is_ascii_digit());
        match value.text() {
            Some(text) => Some(match is_numeric(&text).then(|| text.parse::<Json>()) {
                Some(Ok(number)) => number.canonical(),
                _ => text.into_owned(),
            }),
            None => (!value.is_null()).then(|| value.canonical()),
        }
    }
}

/// The values of two sides, with `null` for nothing, or else why a test of them is unknown.
pub(super) fn values(sides: &[Side; 2], readings: [Reading; 2]) -> Result<[Json; 2], String> {
    let [left, right] = readings;
    let value = |reading, own: &Side, other: &Side| match (reading, other.literal()) {
        (Reading::Value(value), None) if value.is_null() && own.literal().is_none() => {
            Err(format!("`{own}` is null"))
        }
        (Reading::Value(value), _) => Ok(value),
        (Reading::Nothing(_), Some(literal)) if literal.is_null() => Ok(Json::null()),
        (Reading::Nothing(reason) | Reading::Unknown(reason, _), _) => Err(reason),
    };
    Ok([value(left, &sides[0], &sides[1])?, value(right, &sides[1], &sides[0])?])
}

pub(super) fn compare(sides: &[Side; 2], [left, right]: &[Json; 2], operator: Operator) -> Answer {
    let (is_ordered, order) = (matches!(operator, Operator::Order(..)), || left.compare(right));
    if !left.is_null() && !right.is_null() {
        // `"200"` beside `200` is no other value, but the same one misread.
        let spelling = |it: &Json| (!it.is_array()).then(|| it.joined().ok()).flatten();
        let reads_alike = || spelling(left).is_some_and(|it| Some(it) == spelling(right));
        let (side, own, other) = match sides[0] {
            Side::Operand(_) => (&sides[0], kind(left), kind(right)),
            Side::Literal(_) => (&sides[1], kind(right), kind(left)),
        };
        if own != other && (is_ordered || reads_alike()) {
            return Err(format!("`{side}` is {own}, not {other}"));
        } else if is_ordered && order().is_none() {
            return Err(format!("`{side}` is {own}, and only numbers and strings have an order"));
        }
    }
    Ok(Truth::from(match operator {
        Operator::Equal => left == right,
        Operator::Unequal => left != right,
        Operator::Order(side, or_equal) => {
            order().is_some_and(|it| it == side || or_equal && it.is_eq())
        }
    }))
}
