//! Proof that no value fits two branches of a `oneOf`, which saves counting them at run time.

use std::collections::{HashMap, HashSet};

use agentbind_core::Kinds;
use agentbind_core::schema::{List, Node};
use serde_json::Value;

use super::conjunction::{Conjunction, normal};
use crate::Schema;

/// What tells a branch from others.
struct Marks<'a> {
    kinds: Kinds,
    values: Option<HashSet<Value>>,
    required: Vec<&'a str>,
    /// The values of each property that lists its values.
    tags: HashMap<&'a str, HashSet<Value>>,
    /// Every property that is allowed, if the object is closed.
    allowed: Option<Vec<&'a str>>,
}

/// Whether no value fits two branches of this schema's `oneOf`.
pub(crate) fn has_disjoint_branches(source: &Schema, schema: &Node) -> bool {
    let branch = |it| Conjunction::of(source, &[it]).narrowed(schema.kinds());
    are_disjoint(source, &schema.list(List::OneOf).iter().map(branch).collect::<Vec<_>>())
}

pub(super) fn are_disjoint<'a>(source: &'a Schema, branches: &[Conjunction<'a>]) -> bool {
    let marks: Vec<_> = branches.iter().map(|branch| marks(source, branch)).collect();
    let mut all = marks.iter().enumerate();
    all.all(|(index, left)| marks[..index].iter().all(|right| left.excludes(right)))
}

fn marks<'a>(source: &'a Schema, branch: &Conjunction<'a>) -> Marks<'a> {
    let values =
        |of: &Conjunction<'a>| Some(of.values.as_ref()?.iter().copied().map(normal).collect());
    let names = branch.property_names();
    let tag =
        |&name: &&'a str| Some((name, values(&Conjunction::of(source, &branch.property(name)))?));
    Marks {
        kinds: branch.kinds,
        values: values(branch),
        required: branch.required().collect(),
        tags: names.iter().filter_map(tag).collect(),
        allowed: branch.is_closed().then_some(names),
    }
}

impl Marks<'_> {
    fn excludes(&self, other: &Self) -> bool {
        let differ = |left: Option<&HashSet<Value>>, right: Option<&HashSet<Value>>| {
            left.zip(right).is_some_and(|(left, right)| left.is_disjoint(right))
        };
        let needs_what_other_refuses = |one: &Self, other: &Self| {
            one.required.iter().any(|name| {
                differ(one.tags.get(name), other.tags.get(name))
                    || other.allowed.as_ref().is_some_and(|allowed| !allowed.contains(name))
            })
        };
        match self.kinds & other.kinds {
            Kinds::NONE => true,
            Kinds::OBJECT
                if needs_what_other_refuses(self, other)
                    || needs_what_other_refuses(other, self) =>
            {
                true
            }
            _ => differ(self.values.as_ref(), other.values.as_ref()),
        }
    }
}
