//! Compiles a canonical schema to the rules that the validator checks.

use serde_json::Value;

use crate::Kinds;
use crate::exact::number::Number;
use crate::pattern::Pattern;
use crate::schema::{self, Bound, Canonical, Count, Data, Keyword, List, Named, One, Pick};

/// One schema. The rules that need the others to have run come last.
#[derive(Default)]
pub(super) struct Node {
    pub rules: Vec<Rule>,
    pub tracks_evaluated: bool,
}

pub(super) enum Rule {
    Type(Kinds),
    Enum(Vec<Value>),
    EqualsData(Data),
    Bound(Bound, Limit),
    MultipleOf(Number),
    Count(Count, usize),
    Pattern(Pattern),
    Format(String),
    Items {
        prefix: Vec<Node>,
        rest: Option<Node>,
    },
    Contains {
        node: Node,
        min: usize,
        max: usize,
    },
    Unique,
    /// With a trigger, only if that property is present.
    Required {
        names: Vec<String>,
        trigger: Option<String>,
    },
    Properties(Properties),
    PropertyNames(Node),
    Dependent(String, Node),
    Ref(usize),
    All(Node),
    Branches {
        nodes: Vec<Node>,
        only_one: bool,
    },
    /// The branches of a discriminator, each with the tags that pick it.
    Tagged {
        property: String,
        nodes: Vec<Node>,
        tags: Vec<Vec<String>>,
    },
    Not(Node),
    If {
        condition: Node,
        then: Node,
        otherwise: Node,
    },
    UnevaluatedItems(Node),
    UnevaluatedProperties(Node),
}

pub(super) struct Properties {
    /// In the schema's order.
    pub names: Vec<String>,
    /// Sorted by name.
    pub named: Vec<(String, Node)>,
    pub patterns: Vec<(Pattern, Node)>,
    pub additional: Option<Node>,
}

pub(super) enum Limit {
    Fixed(Number),
    Data(Data),
}

pub(super) fn node(canonical: &Canonical, schema: &schema::Node) -> Node {
    let compile = |schema| node(canonical, schema);
    let one = |keyword| schema.one(keyword).map(compile);
    let list = |keyword| schema.list(keyword).iter().map(compile).collect::<Vec<_>>();
    let entries = |keyword| {
        schema.named(keyword).into_iter().flatten().map(|(key, it)| (key.clone(), compile(it)))
    };

    let mut rules: Vec<_> =
        schema.0.iter().filter(|it| it.children().next().is_none()).flat_map(value_rules).collect();
    rules.sort_by_key(rank);
    let (prefix, rest) = (list(List::PrefixItems), one(One::Items));
    if !prefix.is_empty() || rest.is_some() {
        rules.push(Rule::Items { prefix, rest });
    }
    rules.extend(one(One::Contains).map(|node| {
        let (min, max) = (schema.count(Count::MinContains), schema.count(Count::MaxContains));
        Rule::Contains { node, min: min.unwrap_or(1), max: max.unwrap_or(usize::MAX) }
    }));

    let mut named: Vec<_> = entries(Named::Properties).collect();
    let names = named.iter().map(|(name, _)| name.clone()).collect();
    named.sort_by(|left, right| left.0.cmp(&right.0));
    let patterns = entries(Named::PatternProperties);
    let patterns: Vec<_> =
        patterns.filter_map(|(it, node)| Some((Pattern::new(&it).ok()?, node))).collect();
    let additional = one(One::AdditionalProperties);
    if !named.is_empty() || !patterns.is_empty() || additional.is_some() {
        rules.push(Rule::Properties(Properties { names, named, patterns, additional }));
    }
    rules.extend(one(One::PropertyNames).map(Rule::PropertyNames));

    rules.extend(
        schema.reference().and_then(|it| canonical.definitions.get_index_of(it)).map(Rule::Ref),
    );
    rules.extend(list(List::AllOf).into_iter().map(Rule::All));
    for union in [List::AnyOf, List::OneOf].into_iter().filter(|&it| !schema.list(it).is_empty()) {
        let picks: Vec<_> = schema.list(union).iter().map(Pick::of).collect();
        rules.push(match picks.iter().flatten().find_map(|pick| pick.property.clone()) {
            Some(property) => {
                let tags = picks.into_iter().map(|it| it.map_or(Vec::new(), |it| it.values));
                Rule::Tagged { property, nodes: list(union), tags: tags.collect() }
            }
            None => Rule::Branches { nodes: list(union), only_one: union == List::OneOf },
        });
    }
    rules.extend(one(One::Not).map(Rule::Not));
    rules.extend(one(One::If).map(|condition| {
        let [then, otherwise] = [One::Then, One::Else].map(|it| one(it).unwrap_or_default());
        Rule::If { condition, then, otherwise }
    }));
    rules.extend(entries(Named::DependentSchemas).map(|(name, node)| Rule::Dependent(name, node)));

    let before = rules.len();
    rules.extend(one(One::UnevaluatedItems).map(Rule::UnevaluatedItems));
    rules.extend(one(One::UnevaluatedProperties).map(Rule::UnevaluatedProperties));
    Node { tracks_evaluated: rules.len() > before, rules }
}

/// The rules of a keyword that holds no schema.
fn value_rules(keyword: &Keyword) -> Vec<Rule> {
    vec![match keyword.clone() {
        Keyword::Type(kinds, _) => Rule::Type(kinds),
        Keyword::Enum(values) => Rule::Enum(values),
        Keyword::Const(value) => Rule::Enum(vec![value]),
        Keyword::EqualsData(data) => Rule::EqualsData(data),
        Keyword::Bound(bound, limit) => Rule::Bound(bound, Limit::Fixed((&limit).into())),
        Keyword::DataBound(bound, data) => Rule::Bound(bound, Limit::Data(data)),
        Keyword::MultipleOf(divisor) => Rule::MultipleOf((&divisor).into()),
        Keyword::Count(Count::MinContains | Count::MaxContains, _)
        | Keyword::UniqueItems(false) => return Vec::new(),
        Keyword::Count(count, limit) => Rule::Count(count, limit.try_into().unwrap_or(usize::MAX)),
        Keyword::Pattern(it) => Pattern::new(&it).map_or(Rule::Type(Kinds::NONE), Rule::Pattern),
        Keyword::AssertedFormat(name) => Rule::Format(name),
        Keyword::UniqueItems(true) => Rule::Unique,
        Keyword::Required(names) => Rule::Required { names, trigger: None },
        Keyword::DependentRequired(lists) => {
            return lists
                .into_iter()
                .map(|(it, names)| Rule::Required { names, trigger: Some(it) })
                .collect();
        }
        Keyword::Ref(_)
        | Keyword::One(..)
        | Keyword::List(..)
        | Keyword::Named(..)
        | Keyword::Note(..) => return Vec::new(),
    }]
}

/// A wrong value is told of its plainest mistake, however the author ordered the keywords.
fn rank(rule: &Rule) -> u8 {
    match rule {
        Rule::Type(_) => 0,
        Rule::Enum(_) | Rule::EqualsData(_) => 1,
        Rule::Bound(..) | Rule::Count(..) => 2,
        Rule::MultipleOf(_) | Rule::Pattern(_) | Rule::Unique => 3,
        Rule::Format(_) | Rule::Required { trigger: None, .. } => 4,
        _ => 5,
    }
}
