//! What to call the variants of a union, and their types.

use agentbind_core::Kinds;
use agentbind_core::schema::{Node, Note, One, Pick};

use super::Shaper;
use super::conjunction::{Conjunction, author_name};
use crate::model::Hint;
use crate::names::{Scope, pascal_text};
use crate::statuses;

/// What a branch must be told apart from.
#[derive(Clone, Copy)]
pub(super) struct Siblings {
    /// Whether the only other branch is `null`.
    pub is_alone: bool,
    /// How many branches allow an object.
    pub objects: usize,
}

impl<'a> Shaper<'a> {
    /// The name of each branch's variant, and of its type.
    pub(super) fn name_branches(
        &self,
        schemas: &'a [Node],
        union: &Hint,
        company: Siblings,
    ) -> Vec<(String, Hint)> {
        let branches: Vec<_> = schemas.iter().map(|schema| self.conjunction(&[schema])).collect();
        let name = |index| self.steady_name(&schemas[index], &branches, index, company);
        let wanted: Vec<_> = (0..schemas.len()).map(name).collect();
        // Branches that want one name take turns in an order that is not the schema's.
        let mut order: Vec<_> = (0..schemas.len()).collect();
        order.sort_by_cached_key(|&index| {
            let rivals = branches.iter().zip(&wanted).filter(|it| *it.1 == wanted[index]);
            self.traits(&branches[index], &rivals.map(|it| it.0).collect::<Vec<_>>())
        });
        let (mut scope, mut named) = (Scope::default(), vec![Default::default(); schemas.len()]);
        for index in order {
            let wanted = wanted[index].clone();
            let name = scope.take(&[pascal_text(&wanted)], "");
            let text = if name == pascal_text(&wanted) { wanted } else { name };
            let hint = if company.is_alone { union.clone() } else { union.child(&text) };
            named[index] = (text, hint);
        }
        named
    }

    /// A name that depends on no order, and on no optional property.
    fn steady_name(
        &self,
        schema: &'a Node,
        branches: &[Conjunction<'a>],
        index: usize,
        company: Siblings,
    ) -> String {
        let branch = &branches[index];
        let label = |schema| Some(self.source.table.labels.get(author_name(schema)?)?.name.clone());
        let mut required: Vec<_> = branch.required().filter(|_| company.objects > 1).collect();
        required.sort_by_key(|name| (!["type", "kind", "object"].contains(name), *name));
        let tag = || {
            let value = |name: &&str| self.conjunction(&branch.property(name)).constant()?.as_str();
            required.iter().find_map(value)
        };
        let own_property = || {
            let has = |other: &Conjunction<'_>, name| other.required().any(|it| it == name);
            required.iter().copied().find(|&it| branches.iter().filter(|b| has(b, it)).count() == 1)
        };
        let list = || Some(label(branch.schemas().find_map(|it| it.one(One::Items))?)? + " list");
        let title = || branch.note(Note::Title)?.as_str();
        let kinds =
            if branch.kinds == Kinds::ALL { branch.described_kinds() } else { branch.kinds };
        let status = || {
            let pick = Pick::of(schema).filter(|pick| pick.property.is_none())?;
            Some(statuses::name(pick.values.first()?))
        };
        label(schema)
            .or_else(status)
            .or_else(|| tag().or_else(title).or_else(own_property).map(str::to_owned))
            .or_else(list)
            .unwrap_or_else(|| kind_name(kinds - Kinds::NULL).to_owned())
    }

    /// What tells a branch from its rivals for a name, starting with what a vendor seldom adds to.
    fn traits(&self, branch: &Conjunction<'a>, rivals: &[&Conjunction<'a>]) -> [Vec<String>; 4] {
        let names = branch.property_names();
        let lists = |it: &Conjunction<'_>, name| it.schemas().any(|it| !it.naming(name).is_empty());
        let is_common = |name: &&&'a str| rivals.iter().all(|it| lists(it, name));
        let common = names.iter().filter(is_common);
        let sketch = |name: &&str| {
            format!("{name}{}", self.sketch(&self.conjunction(&branch.property(name)), 3))
        };
        let rules = branch.keywords().filter(|it| it.children().next().is_none());
        let mut traits: [Vec<_>; 4] = [
            branch.required().map(str::to_owned).chain([self.sketch(branch, 3)]).collect(),
            common.map(sketch).collect(),
            names.iter().map(|&name| name.to_owned()).collect(),
            rules.map(|it| format!("{}{}", it.name(), it.to_value())).collect(),
        ];
        traits.iter_mut().for_each(|texts| texts.sort());
        traits
    }

    /// The kinds and the values of something and of its elements, in no order of the schema's.
    fn sketch(&self, value: &Conjunction<'a>, depth: usize) -> String {
        let mut values: Vec<_> = value.values.iter().flatten().map(ToString::to_string).collect();
        values.sort();
        let items: Vec<_> = value.schemas().filter_map(|it| it.one(One::Items)).collect();
        let inside = (depth > 0 && !items.is_empty())
            .then(|| self.sketch(&self.conjunction(&items), depth - 1));
        format!("[{} {values:?} {}]", value.kinds, inside.unwrap_or_default())
    }
}

pub(super) fn kind_name(kinds: Kinds) -> &'static str {
    match kinds {
        Kinds::BOOLEAN => "bool",
        Kinds::ARRAY => "list",
        _ => kinds.each().find(|(kind, _)| *kind == kinds).map_or("other", |(_, name)| name),
    }
}
