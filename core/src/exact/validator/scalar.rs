//! The rules that look at one value as a whole.

use super::check::{Check, Instance};
use super::compile::{Limit, Rule};
use super::format;
use crate::Kinds;
use crate::exact::error::{Quoted, Violation};
use crate::exact::number::Number;
use crate::exact::view::{AsView, View};
use crate::schema::{Bound, Count};

impl Check<'_> {
    pub(super) fn any_value(&mut self, rule: &Rule, place: &Instance<'_>) -> bool {
        let value = place.value;
        match rule {
            Rule::Type(kinds) => self.require(kinds.contains(value.kind()), place, || {
                Violation::wrong_type(*kinds, value.kind())
            }),
            Rule::Enum(allowed) => {
                let listed = allowed.iter().any(|allowed| allowed.view() == value);
                self.require(listed, place, || Violation::NotAllowed {
                    found: value.to_value(),
                    allowed: allowed.clone(),
                })
            }
            // As in Ajv, a rule whose `$data` is absent holds.
            Rule::EqualsData(data) => {
                let equal = place.find(data).is_none_or(|other| other == value);
                self.require(equal, place, || Violation::Unequal { other: data.keys.join("/") })
            }
            Rule::Count(count, limit) if count.kind() == value.kind() => {
                let found = match value {
                    View::String(text) => text.chars().count(),
                    View::Array(array) => array.count(),
                    View::Object(object) => object.count(),
                    _ => 0,
                };
                let holds = if count.is_lower() { found >= *limit } else { found <= *limit };
                self.require(holds, place, || {
                    Violation::rule(count.name(), miscount(*count, *limit, found))
                })
            }
            _ => true,
        }
    }

    pub(super) fn number(&mut self, rule: &Rule, number: Number, place: &Instance<'_>) -> bool {
        match rule {
            Rule::Bound(bound, limit) => {
                let (words, compare): (_, fn(&Number, &Number) -> bool) = match bound {
                    Bound::Minimum => ("at least", Number::ge),
                    Bound::Maximum => ("at most", Number::le),
                    Bound::ExclusiveMinimum => ("greater than", Number::gt),
                    Bound::ExclusiveMaximum => ("less than", Number::lt),
                };
                let holds = match limit {
                    Limit::Fixed(limit) => compare(&number, limit),
                    Limit::Data(data) => place.find(data).is_none_or(
                        |limit| matches!(limit, View::Number(limit, _) if compare(&number, &limit)),
                    ),
                };
                self.require(holds, place, || {
                    let limit = match limit {
                        Limit::Fixed(limit) => limit.to_string(),
                        Limit::Data(data) => Quoted(&data.keys.join("/")).to_string(),
                    };
                    Violation::rule(bound.name(), format!("must be {words} {limit}"))
                })
            }
            Rule::MultipleOf(divisor) => {
                self.require(number.is_multiple_of(*divisor), place, || {
                    Violation::rule("multipleOf", format!("must be a multiple of {divisor}"))
                })
            }
            _ => true,
        }
    }

    pub(super) fn string(&mut self, rule: &Rule, text: &str, place: &Instance<'_>) -> bool {
        match rule {
            Rule::Pattern(pattern) => self.require(pattern.matches(text), place, || {
                Violation::rule("pattern", format!("must match {}", Quoted(pattern.source())))
            }),
            Rule::Format(name) => {
                self.require(format::accepts(name, text), place, || format::violation(name))
            }
            _ => true,
        }
    }
}

fn miscount(count: Count, limit: usize, found: usize) -> String {
    let unit = match (count.kind(), limit) {
        (Kinds::STRING, 1) => "character",
        (Kinds::STRING, _) => "characters",
        (Kinds::ARRAY, 1) => "item",
        (Kinds::ARRAY, _) => "items",
        (_, 1) => "property",
        _ => "properties",
    };
    match (count.is_lower(), limit) {
        (true, 1) => "must not be empty".to_owned(),
        (false, 0) => "must be empty".to_owned(),
        (true, _) => format!("must have at least {limit} {unit}, not {found}"),
        (false, _) => format!("must have at most {limit} {unit}, not {found}"),
    }
}
