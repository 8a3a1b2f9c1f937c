//! The rules that look at the properties of an object.

use std::collections::HashSet;

use super::check::{Check, Evaluated, Place};
use super::compile::{Node, Properties, Rule};
use crate::Kinds;
use crate::exact::error::{Quoted, Violation};
use crate::exact::view::{Object, View};

/// Checks one property, given its position, name and place. `None` if no schema applies to it.
type PropertyCheck<'a, 'v> = &'a dyn Fn(&mut Check<'v>, usize, &str, &Place<'_>) -> Option<bool>;

impl<'v> Check<'v> {
    pub(super) fn object(
        &mut self,
        rule: &Rule,
        object: &dyn Object,
        place: &Place<'_>,
        evaluated: Evaluated<'_>,
    ) -> bool {
        let has = |name: &str| object.property(name).is_some();
        match rule {
            Rule::Required { names, trigger } if trigger.as_deref().is_none_or(has) => {
                names.iter().fold(true, |valid, name| {
                    let missing = || match trigger {
                        None => Violation::MissingProperty { name: name.clone() },
                        Some(trigger) => {
                            let message = format!(
                                "has {}, so it must have {}",
                                Quoted(trigger),
                                Quoted(name)
                            );
                            Violation::rule("dependentRequired", message)
                        }
                    };
                    self.goes_on(valid) && self.require(has(name), place, missing) && valid
                })
            }
            Rule::Dependent(name, node) if has(name) => self.node(node, place, evaluated),
            // Most rules of a struct are about a field or two, and need not walk all of them.
            Rule::Properties(Properties { named, patterns, additional: None, .. })
                if named.len() <= 2
                    && patterns.is_empty()
                    && evaluated.is_none()
                    && !self.explains() =>
            {
                named.iter().all(|(name, node)| {
                    object
                        .property(name)
                        .is_none_or(|value| self.node(node, &place.property(name, value), None))
                })
            }
            Rule::Properties(properties) => {
                self.properties(object, place, evaluated, &|check, _, name, place| {
                    check.property(properties, name, place)
                })
            }
            Rule::PropertyNames(node) => {
                self.properties(object, place, None, &|check, _, name, place| {
                    Some(check.name(node, name, place))
                })
            }
            Rule::UnevaluatedProperties(node) => {
                let done: HashSet<usize> =
                    evaluated.iter().flat_map(|done| done.iter().copied()).collect();
                self.properties(object, place, evaluated, &|check, index, name, place| {
                    (!done.contains(&index)).then(|| check.unlisted(node, name, &[], place))
                })
            }
            _ => true,
        }
    }

    fn properties(
        &mut self,
        object: &dyn Object,
        place: &Place<'_>,
        mut evaluated: Evaluated<'_>,
        check: PropertyCheck<'_, 'v>,
    ) -> bool {
        let (mut valid, mut index) = (true, 0);
        object.each(&mut |name, value| {
            if self.goes_on(valid)
                && let Some(verdict) = check(self, index, name, &place.property(name, value.view()))
            {
                valid &= verdict;
                if let Some(evaluated) = &mut evaluated {
                    evaluated.push(index);
                }
            }
            index += 1;
        });
        valid
    }

    fn property(&mut self, properties: &Properties, name: &str, place: &Place<'_>) -> Option<bool> {
        let listed = properties.named.binary_search_by(|(listed, _)| listed.as_str().cmp(name));
        let mut verdict =
            listed.ok().map(|index| self.node(&properties.named[index].1, place, None));
        for (_, node) in properties.patterns.iter().filter(|(pattern, _)| pattern.matches(name)) {
            verdict = Some(verdict.unwrap_or(true) && self.node(node, place, None));
        }
        verdict.or_else(|| {
            Some(self.unlisted(properties.additional.as_ref()?, name, &properties.names, place))
        })
    }

    fn unlisted(&mut self, node: &Node, name: &str, known: &[String], place: &Place<'_>) -> bool {
        let forbidden = matches!(node.rules.as_slice(), [Rule::Type(Kinds::NONE)]);
        let unknown =
            || Violation::UnknownProperty { name: name.to_owned(), known: known.to_vec() };
        self.require(!forbidden, place, unknown) && self.node(node, place, None)
    }

    fn name(&mut self, node: &Node, name: &str, place: &Place<'_>) -> bool {
        let text = Place { value: View::String(name), ..*place };
        if self.accepts(node, &text, None) {
            return true;
        }
        let cause = self.explain(node, &text).pop().map(|error| error.violation().clone());
        let cause =
            Box::new(cause.unwrap_or_else(|| Violation::rule("propertyNames", "is not allowed")));
        self.require(false, place, || Violation::PropertyName { name: name.to_owned(), cause })
    }
}
