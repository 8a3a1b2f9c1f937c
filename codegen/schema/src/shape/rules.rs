//! The keywords that no type carries, gathered into one small schema.

use agentbind_core::Kinds;
use agentbind_core::schema::{Count, Keyword, List, Named, Node, Note, One};

use super::Shaper;
use super::conjunction::{Conjunction, describes_parts};
use crate::{Mode, Schema};

/// The first of the keywords that change this one's meaning when they stand beside it.
fn group(keyword: &Keyword) -> &'static str {
    match keyword {
        Keyword::Named(Named::PatternProperties, _)
        | Keyword::One(One::AdditionalProperties, _) => Named::Properties.name(),
        Keyword::One(One::Items, _) => List::PrefixItems.name(),
        Keyword::Count(Count::MinContains | Count::MaxContains, _) => One::Contains.name(),
        Keyword::One(One::Then | One::Else, _) => One::If.name(),
        _ => keyword.name(),
    }
}

fn always_holds(keyword: &Keyword) -> bool {
    match keyword {
        Keyword::Count(Count::MinLength | Count::MinItems | Count::MinProperties, 0)
        | Keyword::UniqueItems(false) => true,
        Keyword::One(One::PropertyNames, names) => *names == Kinds::STRING.into(),
        _ => false,
    }
}

/// Whether `null` passes a rule because the rule is about other kinds.
pub(super) fn ignores_null(rule: &Node) -> bool {
    rule.0.iter().all(|keyword| !keyword.judges().meets(Kinds::NULL))
}

impl<'a> Shaper<'a> {
    /// The rules for values of the conjunction's kinds, apart from their properties and elements.
    pub(super) fn own_rules(&self, conjunction: &Conjunction<'a>) -> Vec<Node> {
        let is_rule = |keyword: &&Keyword| {
            let is_carried = describes_parts(keyword) || matches!(keyword, Keyword::Required(_));
            keyword.judges().meets(conjunction.kinds) && !is_carried && !always_holds(keyword)
        };
        let mut rules = Vec::new();
        for conjunct in &conjunction.conjuncts {
            if conjunct.is_indivisible() {
                rules.push(conjunct.schema.clone());
                continue;
            }
            rules.push(conjunct.remaining().filter(is_rule).cloned().collect());
            rules.extend(self.data.joining_parts_of(conjunct.schema));
        }
        self.enforced(rules)
    }

    /// The rule for `enum` and `const`, where the type does not carry them.
    pub(super) fn value_rule(&self, conjunction: &Conjunction<'a>) -> Vec<Node> {
        self.enforced(Vec::from_iter(conjunction.values_rule()))
    }

    /// The rules that are checked here: none for an open type, and not those that look at a parent.
    pub(super) fn enforced(&self, mut rules: Vec<Node>) -> Vec<Node> {
        rules.retain(|it| self.mode == Mode::Exact && !it.0.is_empty() && !self.data.leaves(it));
        rules
    }

    pub(super) fn bundle(&self, rules: Vec<Node>) -> Option<Schema> {
        let rules = (!rules.is_empty()).then(|| self.source.with_root(merge(rules)))?;
        Some(rules.retain(|it| !matches!(it, Keyword::Note(note, _) if *note != Note::PickedBy)))
    }

    /// The conjunction as a schema for others to read, who know neither `$data` nor asserted formats.
    pub(super) fn described(&self, conjunction: &Conjunction<'a>) -> Schema {
        let mut parts = conjunction.to_schemas();
        parts.extend(
            conjunction.description().map(|it| Keyword::Note(Note::Description, it.into()).into()),
        );
        let is_standard =
            |it: &Keyword| !matches!(it, Keyword::AssertedFormat(_)) && it.data().is_none();
        self.source.with_root(merge(parts)).retain(is_standard)
    }
}

/// One schema that accepts what all of `schemas` do.
pub(super) fn merge(schemas: Vec<Node>) -> Node {
    let (mut merged, mut apart) = (Node::default(), Vec::new());
    for schema in schemas {
        let clashes = |keyword: &Keyword| match keyword {
            Keyword::List(List::AllOf, _)
            | Keyword::One(One::UnevaluatedItems | One::UnevaluatedProperties, _) => true,
            _ => merged.0.iter().any(|earlier| group(earlier) == group(keyword)),
        };
        if schema.0.iter().any(clashes) { apart.push(schema) } else { merged.0.extend(schema.0) }
    }
    merged.0.extend((!apart.is_empty()).then_some(Keyword::List(List::AllOf, apart)));
    merged
}
