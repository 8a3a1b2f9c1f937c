//! A quick way to see that a value is well inside the bounds of its schema.
//!
//! Most rules of a generated type only bound a number or a length, and are checked for each element
//! of a long result. This never refuses a value: what it is not sure of goes to the full check.

use std::ops::RangeInclusive;

use super::compile::{Limit, Node, Properties, Rule};
use crate::Kinds;
use crate::exact::read::fields::is_same;
use crate::exact::view::{Object, View};
use crate::schema::Bound;

/// All the rules of a schema that has only bounds, on a value and on its properties.
pub(super) struct Bounds {
    /// Rounding keeps the order of numbers, so one that is strictly between these is within the
    /// exact limits too.
    above: f64,
    below: f64,
    characters: RangeInclusive<usize>,
    items: RangeInclusive<usize>,
    properties: Vec<(String, Self)>,
}

impl Bounds {
    pub fn of(node: &Node) -> Option<Self> {
        let mut bounds = Self {
            above: f64::NEG_INFINITY,
            below: f64::INFINITY,
            characters: 0..=usize::MAX,
            items: 0..=usize::MAX,
            properties: Vec::new(),
        };
        for rule in &node.rules {
            match rule {
                Rule::Bound(Bound::Minimum | Bound::ExclusiveMinimum, Limit::Fixed(limit)) => {
                    bounds.above = bounds.above.max(limit.to_f64());
                }
                Rule::Bound(Bound::Maximum | Bound::ExclusiveMaximum, Limit::Fixed(limit)) => {
                    bounds.below = bounds.below.min(limit.to_f64());
                }
                Rule::Count(count, limit) => {
                    let range = match count.kind() {
                        Kinds::STRING => &mut bounds.characters,
                        Kinds::ARRAY => &mut bounds.items,
                        _ => return None,
                    };
                    *range = match count.is_lower() {
                        true => *limit..=*range.end(),
                        false => *range.start()..=*limit,
                    };
                }
                // Each property of a value is compared with each of these.
                Rule::Properties(Properties { named, patterns, additional: None, .. })
                    if patterns.is_empty() && named.len() <= 16 =>
                {
                    let of = |(name, node): &(String, Node)| Some((name.clone(), Self::of(node)?));
                    bounds.properties = named.iter().map(of).collect::<Option<_>>()?;
                }
                _ => return None,
            }
        }
        Some(bounds)
    }

    #[inline]
    pub fn surely_hold(&self, value: View<'_>) -> bool {
        match value {
            View::Null | View::Bool(_) => true,
            View::Number(number, _) => self.above < number.to_f64() && number.to_f64() < self.below,
            // A character takes one to four bytes.
            View::String(text) => {
                text.len().div_ceil(4) >= *self.characters.start()
                    && text.len() <= *self.characters.end()
            }
            View::Text(_) => false,
            View::Array(array) => self.items.contains(&array.count()),
            View::Object(object) => self.surely_hold_in(object),
        }
    }

    fn surely_hold_in(&self, object: &dyn Object) -> bool {
        let mut hold = true;
        object.each(&mut |name, value| {
            if let Some((_, bounds)) = self.properties.iter().find(|it| is_same(&it.0, name)) {
                hold &= bounds.surely_hold(value.view());
            }
        });
        hold
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::exact::__support::{AsView, Validator};

    #[test]
    fn nothing_that_the_full_check_refuses_is_sure() {
        let big = 1_u64 << 53;
        let numbers = [json!(-1), json!(0), json!(0.5), json!(2), json!(big), json!(big + 1)];
        let others =
            [json!(""), json!("é"), json!("ab"), json!("𝄞"), json!("abcde"), json!([1, 2])];
        let bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
        let bounds =
            bounds.iter().flat_map(|key| numbers.iter().map(move |it| json!({ *key: it })));
        let counts = ["minLength", "maxLength", "minItems", "maxItems"];
        let counts = counts.iter().flat_map(|key| (0..4).map(move |it| json!({ *key: it })));
        let mut sure = 0;
        for schema in bounds.chain(counts) {
            let validator = Validator::new(&json!({ "properties": { "a": schema } }));
            for value in numbers.iter().chain(&others) {
                let value: Value = json!({ "b": 0, "a": value });
                let is_sure = validator.bounds.as_ref().unwrap().surely_hold(value.view());
                assert!(!is_sure || validator.errors(&value).is_empty(), "{schema} {value}");
                sure += usize::from(is_sure);
            }
        }
        assert!(sure > 300, "{sure}");
    }
}
