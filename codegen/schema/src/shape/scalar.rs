//! Shapes strings, numbers, booleans and null.

use agentbind_core::Kinds;
use agentbind_core::schema::{Bound, Keyword, Node, Note};
use serde_json::Value;

use super::conjunction::{Conjunction, normal};
use super::{Shaped, Shaper};
use crate::Mode;
use crate::hint::Hint;
use crate::model::{Body, Type};

/// zod bounds every integer by this. It is no limit that a caller thinks about.
const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

impl<'a> Shaper<'a> {
    pub(super) fn scalar(&mut self, conjunction: &Conjunction<'a>, hint: &Hint) -> Shaped {
        let mut rules = self.own_rules(conjunction);
        let count = conjunction.values.as_ref().map(Vec::len);
        let ty = match (conjunction.kinds, &conjunction.values) {
            (Kinds::NULL, _) => return Shaped { ty: Type::Null, rules },
            (Kinds::BOOLEAN, _) => {
                rules.extend(self.value_rule(conjunction).into_iter().filter(|_| count == Some(1)));
                return Shaped { ty: Type::Bool, rules };
            }
            (Kinds::STRING, Some(values)) => {
                let values =
                    values.iter().filter_map(|value| Some((value.as_str()?.to_owned(), None)));
                let body =
                    Body::Strings { values: values.collect(), open: self.mode == Mode::Open };
                return Type::Named(self.define(conjunction, hint, body, rules)).into();
            }
            (Kinds::STRING, None) => self.string(conjunction),
            (Kinds::INTEGER, _) if !self.has_newtypes => plain_integer(conjunction),
            (Kinds::INTEGER, _) if fits_i64(conjunction) => Type::I64,
            (Kinds::INTEGER, _) => Type::Integer,
            _ => Type::F64,
        };
        rules.extend(self.value_rule(conjunction));
        let safe = [(Bound::Minimum, -MAX_SAFE_INTEGER), (Bound::Maximum, MAX_SAFE_INTEGER)];
        let safe = Node(safe.map(|(bound, limit)| Keyword::Bound(bound, limit.into())).into());
        if !self.has_newtypes || rules == [safe] {
            return Shaped { ty, rules };
        }
        self.self_checking(conjunction, hint, Shaped { ty, rules }).into()
    }

    fn string(&self, conjunction: &Conjunction<'a>) -> Type {
        let mut formats = self.formats.iter();
        let format = conjunction.note(Note::Format).and_then(Value::as_str);
        formats
            .find(|it| Some(it.format()) == format)
            .map_or(Type::String, |&it| Type::Formatted(it))
    }
}

fn fits_i64(conjunction: &Conjunction<'_>) -> bool {
    let fits = |limit: &Value| {
        normal(limit).is_i64() || limit.as_f64().is_some_and(|limit| limit.abs() < 9e18)
    };
    let bounded = |is_lower| {
        conjunction.keywords().any(|it| {
                matches!(it, Keyword::Bound(bound, _) if bound.is_lower() == is_lower && fits(&it.to_value()))
            })
    };
    conjunction.values.as_ref().is_some_and(|values| values.iter().copied().all(fits))
        || (bounded(true) && bounded(false))
}

/// `i64`, unless a bound, a listed value or the format is past it.
fn plain_integer(conjunction: &Conjunction<'_>) -> Type {
    let bounds = conjunction.keywords().filter_map(|keyword| match keyword {
        Keyword::Bound(bound, limit) => Some((bound.is_lower(), limit.as_f64()?)),
        _ => None,
    });
    let values = conjunction.values.iter().flatten().filter_map(|value| value.as_f64());
    let limits: Vec<_> = bounds.chain(values.map(|value| (value < 0.0, value))).collect();
    // As floats, since JavaScript writes the ends of 64 bits rounded.
    let least = limits.iter().filter(|it| it.0).map(|it| it.1).reduce(f64::min);
    let most = limits.iter().map(|it| it.1).fold(0.0, f64::max);
    let is_uint64 = conjunction.note(Note::Format).is_some_and(|name| name == "uint64");
    let is_signed = least.map_or(!is_uint64, |least| least < 0.0);
    match (least.unwrap_or(0.0) < i64::MIN as f64, is_uint64 || most > i64::MAX as f64) {
        (false, false) => Type::I64,
        (false, true) if !is_signed && most <= u64::MAX as f64 => Type::U64,
        _ => Type::Integer,
    }
}
