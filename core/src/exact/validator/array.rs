//! The rules that look at the elements of an array.

use std::collections::HashSet;

use super::check::{Check, Evaluated, Place};
use super::compile::{Node, Rule};
use crate::exact::error::Violation;
use crate::exact::view::Array;

impl Check<'_> {
    pub(super) fn array(
        &mut self,
        rule: &Rule,
        array: &dyn Array,
        place: &Place<'_>,
        evaluated: Evaluated<'_>,
    ) -> bool {
        match rule {
            Rule::Items { prefix, rest } => {
                self.elements(array, place, evaluated, &|index| prefix.get(index).or(rest.as_ref()))
            }
            Rule::UnevaluatedItems(node) => {
                let done: HashSet<usize> =
                    evaluated.iter().flat_map(|done| done.iter().copied()).collect();
                self.elements(array, place, evaluated, &|index| {
                    (!done.contains(&index)).then_some(node)
                })
            }
            Rule::Contains { node, min, max } => {
                let fits = |&index: &usize| {
                    self.accepts(node, &place.element(index, array.element(index)), None)
                };
                let fitting: Vec<usize> = (0..array.count()).filter(fits).collect();
                let found = fitting.len();
                if let Some(evaluated) = evaluated {
                    evaluated.extend(fitting);
                }
                self.require((*min..=*max).contains(&found), place, || {
                    let (words, limit) = if found < *min { ("least", min) } else { ("most", max) };
                    Violation::rule(
                        "contains",
                        format!(
                            "must have at {words} {limit} of the items that `contains` describes"
                        ),
                    )
                })
            }
            Rule::Unique => match first_repeat(array) {
                Some(index) => {
                    self.require(false, &place.element(index, array.element(index)), || {
                        Violation::rule("uniqueItems", "is in the list twice")
                    })
                }
                None => true,
            },
            _ => true,
        }
    }

    fn elements<'n>(
        &mut self,
        array: &dyn Array,
        place: &Place<'_>,
        mut evaluated: Evaluated<'_>,
        node_for: &dyn Fn(usize) -> Option<&'n Node>,
    ) -> bool {
        let mut valid = true;
        for (index, element) in array.elements().enumerate() {
            if let Some(node) = node_for(index).filter(|_| self.goes_on(valid)) {
                valid &= self.node(node, &place.element(index, element), None);
                if let Some(evaluated) = &mut evaluated {
                    evaluated.push(index);
                }
            }
        }
        valid
    }
}

fn first_repeat(array: &dyn Array) -> Option<usize> {
    // Hashing costs more than it saves on a short list.
    if array.count() <= 12 {
        let repeats = |&index: &usize| {
            array.elements().take(index).any(|earlier| earlier == array.element(index))
        };
        return (1..array.count()).find(repeats);
    }
    let mut seen = HashSet::new();
    array.elements().position(|element| !seen.insert(element))
}
