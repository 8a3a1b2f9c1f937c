//! Shapes an array as a list or a tuple.

use agentbind_core::schema::{Count, Keyword, List, Node, One};

use super::conjunction::Conjunction;
use super::rules::merge;
use super::{Shaped, Shaper};
use crate::hint::Hint;
use crate::model::Type;

/// The lengths for which the run time has tuples.
const TUPLES: std::ops::RangeInclusive<usize> = 2..=6;

impl<'a> Shaper<'a> {
    pub(super) fn array(&mut self, conjunction: &Conjunction<'a>, hint: &Hint) -> Shaped {
        let mut rules = self.own_rules(conjunction);
        rules.extend(self.value_rule(conjunction));
        let item = hint.element();
        if let Some(length) = tuple_length(conjunction) {
            let member = |index| {
                let name = format!("{} {index}", item.own);
                self.member(&element(conjunction, index), &hint.child(name))
            };
            let (types, own): (_, Vec<_>) =
                (0..length).map(member).map(|shaped| (shaped.ty, shaped.rules)).unzip();
            if own.iter().any(|rules| !rules.is_empty()) {
                rules.push(
                    Keyword::List(List::PrefixItems, own.into_iter().map(merge).collect()).into(),
                );
            }
            return Shaped { ty: Type::Tuple(types), rules };
        }
        let mut shared = Vec::new();
        for schema in conjunction.schemas() {
            let items = schema.one(One::Items);
            match schema.list(List::PrefixItems) {
                [] => shared.extend(items),
                prefix => {
                    let rest = Keyword::One(One::Items, items.cloned().unwrap_or_default());
                    let prefix = Keyword::List(List::PrefixItems, prefix.to_vec());
                    rules.extend(self.enforced(vec![Node(vec![prefix, rest])]));
                }
            }
        }
        let element = self.member(&shared, &item);
        if !element.rules.is_empty() {
            rules.push(Keyword::One(One::Items, merge(element.rules)).into());
        }
        Shaped { ty: Type::Vec(Box::new(element.ty)), rules }
    }
}

/// The one length that the array can have, if its elements are described one by one.
fn tuple_length(conjunction: &Conjunction<'_>) -> Option<usize> {
    let closed = conjunction.schemas().filter(|it| it.one(One::Items).is_some_and(Node::is_false));
    let closed = closed.map(|schema| schema.list(List::PrefixItems).len());
    let longest = conjunction.counts(Count::MaxItems).chain(closed).min()?;
    let is_fixed =
        conjunction.counts(Count::MinItems).max()? == longest && TUPLES.contains(&longest);
    let is_described =
        conjunction.keywords().any(|it| matches!(it, Keyword::List(List::PrefixItems, _)));
    (is_fixed && is_described).then_some(longest)
}

/// The schemas that apply to one element.
fn element<'a>(conjunction: &Conjunction<'a>, index: usize) -> Vec<&'a Node> {
    conjunction.schemas().filter_map(|schema| schema.element(index)).collect()
}
