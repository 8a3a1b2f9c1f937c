//! Shapes strings, numbers, booleans and null.

use agentbind_core::Kinds;
use agentbind_core::schema::{Bound, Keyword, Node, Note};
use serde_json::Value;

use super::conjunction::{Conjunction, normal};
use super::{Shaped, Shaper};
use crate::Mode;
use crate::model::{Body, Hint, Type};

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
            (Kinds::STRING, None) => Type::String,
            (Kinds::INTEGER, _) if self.fits_i64(conjunction) => Type::I64,
            (Kinds::INTEGER, _) => Type::Integer,
            _ => Type::F64,
        };
        rules.extend(self.value_rule(conjunction));
        let safe = [(Bound::Minimum, -MAX_SAFE_INTEGER), (Bound::Maximum, MAX_SAFE_INTEGER)];
        if rules == [Node(safe.map(|(bound, limit)| Keyword::Bound(bound, limit.into())).into())] {
            return Shaped { ty, rules };
        }
        self.self_checking(conjunction, hint, Shaped { ty, rules }).into()
    }

    fn fits_i64(&self, conjunction: &Conjunction<'a>) -> bool {
        let fits = |limit: &Value| {
            normal(limit).is_i64() || limit.as_f64().is_some_and(|limit| limit.abs() < 9e18)
        };
        let bounded = |is_lower| {
            conjunction.keywords().any(|it| {
                matches!(it, Keyword::Bound(bound, _) if bound.is_lower() == is_lower && fits(&it.to_value()))
            })
        };
        // `format` refuses nothing, so only a type that need not be exact can go by it.
        let promised =
            conjunction.note(Note::Format).is_some_and(|name| name == "int32" || name == "int64");
        conjunction.values.as_ref().is_some_and(|values| values.iter().copied().all(fits))
            || (bounded(true) && bounded(false))
            || (promised && self.mode == Mode::Open)
    }
}
