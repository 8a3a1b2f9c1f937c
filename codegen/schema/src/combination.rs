//! Finds the rules across properties, such as `oneOf`, that no added property can satisfy.
//!
//! A rule is judged on what is known, and may stay open. The search then tries each property that
//! an open rule names as given and as left out. Only if every try fails is the object refused.

use std::collections::{BTreeSet, HashMap};

use agentbind_core::Kinds;
use agentbind_core::exact::Map;
use agentbind_core::schema::{Count, Keyword, List, Named, Node, One};
use serde_json::Value;

use crate::Schema;

/// How many schemas are judged for one object, and how deep. Past either, a rule stays open.
const MAX_VISITS: usize = 20_000;
const MAX_DEPTH: usize = 64;
/// How many properties the search decides at once.
const MAX_CHOICES: usize = 256;

/// What is known of an object before it is whole.
pub struct Partial<'a> {
    /// The properties whose values are known.
    pub fixed: &'a Map,
    /// The others that it is sure to have.
    pub certain: &'a [&'a str],
    /// All that it may have, if that is known.
    pub possible: Option<Vec<&'a str>>,
}

impl Partial<'_> {
    /// The keywords that it breaks however it is completed, if it does. Each property alone is
    /// taken to be right.
    pub fn broken_rules(&self, schema: &Schema) -> Option<BTreeSet<&'static str>> {
        let is_across = |it: &Keyword| {
            it.is_in_place()
                && !matches!(it, Keyword::Type(..) | Keyword::Enum(_) | Keyword::Const(_))
                || matches!(
                    it,
                    Keyword::DependentRequired(_)
                        | Keyword::Count(..)
                        | Keyword::One(One::PropertyNames, _)
                )
        };
        // A `$data` rule reads another property, which may not be known.
        let has_data = || schema.table.data_reach(schema.root()).is_some();
        if !schema.root().0.iter().any(is_across) || has_data() {
            return None;
        }
        let given = self.fixed.keys().map(String::as_str).chain(self.certain.iter().copied());
        let mut search = Solver {
            schema,
            object: self,
            given: given.map(|name| (name, true)).collect(),
            undecided: None,
            blamed: None,
            broken: BTreeSet::new(),
            fixed_fit: HashMap::new(),
            visits: 0,
        };
        (!search.can_hold(0)).then_some(search.broken)
    }
}

/// These judge each member, and depend on one another.
fn judges_members(keyword: &Keyword) -> bool {
    matches!(
        keyword,
        Keyword::Named(Named::Properties | Named::PatternProperties, _)
            | Keyword::One(One::AdditionalProperties | One::PropertyNames, _)
    )
}

/// In this order, "and" is the least of two and "or" the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Satisfiability {
    Fails,
    Open,
    Holds,
}

use Satisfiability::{Fails, Holds, Open};

impl Satisfiability {
    fn not(self) -> Self {
        match self {
            Fails => Holds,
            Open => Open,
            Holds => Fails,
        }
    }
}

impl From<bool> for Satisfiability {
    fn from(holds: bool) -> Self {
        if holds { Holds } else { Fails }
    }
}

fn all(verdicts: impl Iterator<Item = Satisfiability>) -> Satisfiability {
    verdicts.min().unwrap_or(Holds)
}

struct Solver<'a> {
    schema: &'a Schema,
    object: &'a Partial<'a>,
    /// Whether each property is in the object, where that is known or chosen.
    given: HashMap<&'a str, bool>,
    /// The first property that a rule asked about in vain.
    undecided: Option<&'a str>,
    /// The outermost keyword that failed in this try, and those of all tries.
    blamed: Option<&'static str>,
    broken: BTreeSet<&'static str>,
    /// For each schema, whether the fixed values fit its rules for members.
    fixed_fit: HashMap<*const Node, bool>,
    visits: usize,
}

impl<'a> Solver<'a> {
    fn can_hold(&mut self, choices: usize) -> bool {
        (self.undecided, self.blamed) = (None, None);
        match (self.judge(self.schema.root(), 0), self.undecided) {
            (Fails, _) => {
                self.broken.extend(self.blamed);
                false
            }
            (Open, Some(name)) if choices < MAX_CHOICES => [true, false].into_iter().any(|given| {
                self.given.insert(name, given);
                let can_hold = self.can_hold(choices + 1);
                self.given.remove(name);
                can_hold
            }),
            _ => true,
        }
    }

    fn judge(&mut self, schema: &'a Node, depth: usize) -> Satisfiability {
        self.visits += 1;
        if self.visits > MAX_VISITS || depth > MAX_DEPTH {
            return Open;
        }
        let mut verdict = Holds;
        for keyword in &schema.0 {
            verdict = verdict.min(self.keyword(schema, keyword, depth + 1));
            if verdict == Fails {
                if !matches!(keyword, Keyword::Ref(_) | Keyword::List(List::AllOf, _)) {
                    self.blamed = Some(keyword.name());
                }
                break;
            }
        }
        verdict
    }

    fn keyword(&mut self, schema: &'a Node, keyword: &'a Keyword, depth: usize) -> Satisfiability {
        let mut judge = |node: Option<&'a Node>| self.judge(node.unwrap_or(Node::ANY), depth);
        match keyword {
            Keyword::Ref(_) => {
                let source = self.schema;
                self.judge(source.target(schema).unwrap_or(Node::ANY), depth)
            }
            Keyword::List(List::AllOf, nodes) => all(nodes.iter().map(Some).map(judge)),
            Keyword::List(List::AnyOf, nodes) => {
                nodes.iter().map(Some).map(judge).max().unwrap_or(Fails)
            }
            Keyword::List(List::OneOf, nodes) => {
                let verdicts: Vec<_> = nodes.iter().map(Some).map(judge).collect();
                match [Holds, Open].map(|it| verdicts.iter().filter(|&&v| v == it).count()) {
                    [1, 0] => Holds,
                    [0, 0] | [(2..), _] => Fails,
                    _ => Open,
                }
            }
            Keyword::One(One::Not, node) => judge(Some(node)).not(),
            Keyword::One(One::If, _) => {
                match [One::If, One::Then, One::Else].map(|it| judge(schema.one(it))) {
                    [Holds, verdict, _] | [Fails, _, verdict] => verdict,
                    [Open, then, otherwise] => {
                        if then == otherwise {
                            then
                        } else {
                            Open
                        }
                    }
                }
            }
            Keyword::Required(names) => self.has_all(names),
            Keyword::DependentRequired(lists) => {
                all(lists.iter().map(|(name, it)| self.has(name).not().max(self.has_all(it))))
            }
            Keyword::Named(Named::DependentSchemas, nodes) => {
                all(nodes.iter().map(|(name, it)| self.has(name).not().max(self.judge(it, depth))))
            }
            Keyword::Count(Count::MinProperties, count) => self.has_at_least(*count),
            Keyword::Count(Count::MaxProperties, count) => {
                self.has_at_least(count.saturating_add(1)).not()
            }
            Keyword::Type(kinds, _) => kinds.contains(Kinds::OBJECT).into(),
            Keyword::Const(_) | Keyword::Enum(_) | Keyword::One(One::UnevaluatedProperties, _) => {
                Open
            }
            _ if judges_members(keyword) => self.members(schema),
            _ => Holds,
        }
    }

    fn has(&mut self, name: &'a str) -> Satisfiability {
        if let Some(&given) = self.given.get(name) {
            return given.into();
        }
        if self.object.possible.as_ref().is_some_and(|all| !all.contains(&name)) {
            return Fails;
        }
        self.undecided.get_or_insert(name);
        Open
    }

    fn has_all(&mut self, names: &'a [String]) -> Satisfiability {
        all(names.iter().map(|name| self.has(name)))
    }

    fn has_at_least(&self, count: u64) -> Satisfiability {
        match &self.object.possible {
            _ if self.given.values().filter(|&&given| given).count() as u64 >= count => Holds,
            Some(possible) if (possible.len() as u64) < count => Fails,
            _ => Open,
        }
    }

    fn members(&mut self, schema: &'a Node) -> Satisfiability {
        let (fixed, rules) =
            (self.object.fixed, || schema.0.iter().filter(|it| judges_members(it)));
        let fixed_fit = *self.fixed_fit.entry(schema).or_insert_with(|| {
            let validator = self.schema.with_root(rules().cloned().collect()).validator();
            validator.is_valid(&Value::from_iter(fixed.clone()))
        });
        let is_sealed = schema.one(One::AdditionalProperties).is_some_and(Node::is_false)
            && schema.named(Named::PatternProperties).is_none();
        let properties = schema.named(Named::Properties);
        let is_refused =
            |name: &str| properties.and_then(|all| all.get(name)).map_or(is_sealed, Node::is_false);
        if !fixed_fit || self.given.iter().any(|(name, &given)| given && is_refused(name)) {
            return Fails;
        }
        let judges_others = rules().count() > usize::from(properties.is_some());
        let is_settled =
            |name: &str| fixed.contains_key(name) || self.given.get(name) == Some(&false);
        let has_open_member = properties.into_iter().flatten().any(|(name, _)| !is_settled(name));
        if judges_others || has_open_member { Open } else { Holds }
    }
}
