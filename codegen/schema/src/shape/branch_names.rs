//! What to call the variants of a union, and their types.

use agentbind_core::Kinds;
use agentbind_core::schema::{Node, Note};
use serde_json::Value;

use super::Shaper;
use super::conjunction::author_name;
use crate::model::{Hint, Origin};
use crate::names::snake_text;

/// What a branch must be told apart from.
#[derive(Clone, Copy)]
pub(super) struct Company {
    /// Whether the only other branch is `null`.
    pub is_alone: bool,
    /// How many branches allow an object.
    pub objects: usize,
}

impl<'a> Shaper<'a> {
    /// The name of a branch's variant, and of its type.
    pub(super) fn name_branch(
        &self,
        schema: &'a Node,
        union: &Hint,
        company: Company,
    ) -> (String, Hint) {
        let branch = self.conjunction(&[schema]);
        let mut properties = branch.property_names();
        if company.objects < 2 {
            properties.clear();
        }
        let listed = |name: &&str| {
            self.conjunction(&branch.property(name)).values.filter(|values| values.len() <= 2)
        };
        let tag = properties
            .iter()
            .filter_map(listed)
            .min_by_key(Vec::len)
            .and_then(|values| values.first()?.as_str());
        let author = author_name(schema);
        let kind = Some(branch.kinds - Kinds::NULL).filter(|kinds| kinds.each().count() == 1);
        let name = tag
            .map(str::to_owned)
            .or(author.map(|author| without_suffix(author, &union.own)))
            .or(branch.note(Note::Title).and_then(Value::as_str).map(str::to_owned))
            .or(properties
                .first()
                .map(|first| branch.required().next().unwrap_or(first).to_owned()))
            .unwrap_or(kind.map_or("other", kind_name).to_owned());
        let hint = match author {
            Some(author) => Hint { origin: Origin::Author, ..union.child(author) },
            None if company.is_alone => union.clone(),
            None if properties.is_empty() => part_hint(union, &name),
            None => union.renamed(format!("{name} {}", union.own)),
        };
        (name, hint)
    }
}

/// `Parent::Page` reads better than `Parent::PageParent`.
fn without_suffix(name: &str, union: &str) -> String {
    let suffix = format!("_{}", snake_text(union));
    snake_text(name)
        .strip_suffix(&suffix)
        .filter(|rest| !rest.is_empty())
        .unwrap_or(name)
        .to_owned()
}

pub(super) fn part_hint(union: &Hint, part: &str) -> Hint {
    // The elements of `tags: string | string[]` are still named after `tags`.
    let is_plural = part == "list" && union.own.ends_with('s');
    union.renamed(if is_plural { union.own.clone() } else { format!("{} {part}", union.own) })
}

pub(super) fn kind_name(kinds: Kinds) -> &'static str {
    match kinds {
        Kinds::BOOLEAN => "bool",
        Kinds::ARRAY => "list",
        _ => kinds.each().find(|(kind, _)| *kind == kinds).map_or("other", |(_, name)| name),
    }
}
