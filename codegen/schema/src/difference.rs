//! What differs between two schemas, keyword by keyword.
//!
//! This words each change and says whether it tightens a rule. What it does to the Rust types is
//! found by comparing those.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::ptr;

use agentbind_core::Kinds;
use agentbind_core::recipe::path::Selector;
use agentbind_core::schema::{Bound, Count, Keyword, List, Named, Node, Note, One};
use serde_json::{Number, Value};

use crate::Schema;
use crate::shape::has_disjoint_branches;

/// One change to a schema.
pub struct Difference {
    /// The values that it is about, as a recipe would spell their path.
    pub path: String,
    /// What happened to them, in words that follow the path.
    pub message: String,
    /// Whether a value that fitted may no longer fit. It is true where that is not known.
    pub is_stricter: bool,
    /// Whether only a keyword changed that refuses no value, such as `description`.
    pub is_annotation: bool,
}

impl Schema {
    /// The changes that lead from this schema to `new`, the outermost first.
    #[doc(hidden)]
    pub fn differences(&self, new: &Self) -> Vec<Difference> {
        self.walk(new, false).found
    }

    /// The same, without entering the schemas that a catalog's document names, which are compared
    /// once for all tools. It also gives those, each with its old and its new version.
    #[doc(hidden)]
    pub fn differences_above_named(
        &self,
        new: &Self,
    ) -> (Vec<Difference>, Vec<(String, [Self; 2])>) {
        let Differ { found, named, .. } = self.walk(new, self.is_of_catalog && new.is_of_catalog);
        let whole = |(label, [before, after]): (&String, [&Node; 2])| {
            (label.clone(), [self.with_root(before.clone()), new.with_root(after.clone())])
        };
        (found, named.into_iter().map(whole).collect())
    }

    fn walk<'a>(&'a self, new: &'a Self, skips_named: bool) -> Differ<'a> {
        let root = Versions { nodes: [self.root(), new.root()], path: String::new(), under: None };
        let (queue, found, named) = ([root].into(), Vec::new(), BTreeMap::new());
        let mut walk = Differ { schemas: [self, new], skips_named, queue, found, named };
        // Schemas may be recursive, and chains of references long.
        let mut seen = HashSet::new();
        while let Some(pair) = walk.queue.pop_front() {
            if seen.insert((pair.nodes.map(ptr::from_ref), pair.under.is_some())) {
                walk.pair(&pair);
            }
        }
        walk
    }
}

/// The old and the new version of one subschema.
struct Versions<'a> {
    nodes: [&'a Node; 2],
    path: String,
    /// The keyword above it, such as `not` or `if`, under which looser can mean stricter.
    under: Option<&'static str>,
}

struct Differ<'a> {
    schemas: [&'a Schema; 2],
    skips_named: bool,
    queue: VecDeque<Versions<'a>>,
    found: Vec<Difference>,
    named: BTreeMap<&'a String, [&'a Node; 2]>,
}

impl<'a> Differ<'a> {
    fn report(&mut self, pair: &Versions<'_>, is_stricter: bool, mut message: String) {
        message.extend(pair.under.map(|keyword| format!(", under `{keyword}`")));
        let is_stricter = is_stricter || pair.under.is_some();
        let path = pair.path.clone();
        self.found.push(Difference { path, message, is_stricter, is_annotation: false });
    }

    fn descend(
        &mut self,
        from: &Versions<'_>,
        step: &str,
        nodes: [&'a Node; 2],
        under: Option<&'static str>,
    ) {
        let (path, under) = (format!("{}{step}", from.path), from.under.or(under));
        self.queue.push_back(Versions { nodes, path, under });
    }

    fn pair(&mut self, pair: &Versions<'a>) {
        let [old, new] = pair.nodes;
        let only_refers =
            |node: &Node| node.0.iter().all(|it| matches!(it, Keyword::Ref(_) | Keyword::Note(..)));
        let labels = [0, 1].map(|side| {
            Some(&self.schemas[side].table.labels.get(pair.nodes[side].reference()?)?.name)
        });
        // Under `not` or an overlapping `oneOf`, a change means more than it does by itself.
        let named = labels[0]
            .filter(|_| self.skips_named && labels[0] == labels[1] && pair.under.is_none());
        match (self.schemas[0].target(old), self.schemas[1].target(new)) {
            (Some(old), Some(new)) if named.is_some() => {
                self.named.extend(named.map(|it| (it, [old, new])))
            }
            (Some(old), Some(new)) => self.descend(pair, "", [old, new], None),
            (Some(target), None) if only_refers(old) => {
                return self.descend(pair, "", [target, new], None);
            }
            (None, Some(target)) if only_refers(new) => {
                return self.descend(pair, "", [old, target], None);
            }
            _ => {}
        }
        if old.kinds() != new.kinds() {
            let [before, after] = pair.nodes.map(|node| describe(node.kinds()));
            return self.report(pair, true, format!("was {before} and is now {after}"));
        }
        self.properties(pair);
        let names: BTreeSet<_> = old.0.iter().chain(&new.0).map(Keyword::name).collect();
        for name in names {
            self.keyword(
                pair,
                name,
                pair.nodes.map(|node| node.0.iter().find(|it| it.name() == name)),
            );
        }
    }

    fn properties(&mut self, pair: &Versions<'a>) {
        let listed = pair.nodes.map(|node| node.named(Named::Properties));
        let [was_required, is_required] =
            pair.nodes.map(|node| BTreeSet::from_iter(node.required()));
        let mut names: BTreeSet<_> = listed.iter().flatten().flat_map(|all| all.keys()).collect();
        names.extend(was_required.iter().chain(&is_required));
        for name in names {
            let field =
                Versions { path: format!("{}{}", pair.path, Selector::Key(name.into())), ..*pair };
            let required = is_required.contains(name);
            let word = if required { "required" } else { "optional" };
            match listed.map(|all| all?.get(name)) {
                [Some(_), None] => self.report(&field, true, "is removed".into()),
                [None, Some(_)] => self.report(&field, required, format!("is added, and {word}")),
                [old, new] => {
                    if was_required.contains(name) != required {
                        self.report(&field, required, format!("is now {word}"));
                    }
                    if let Some(nodes) = old.zip(new) {
                        self.deprecation(&field, nodes.into());
                        self.descend(&field, "", nodes.into(), None);
                    }
                }
            }
        }
    }

    fn deprecation(&mut self, field: &Versions<'_>, nodes: [&Node; 2]) {
        let [was, is] = [0, 1].map(|side| self.schemas[side].table.is_deprecated(nodes[side]));
        self.found.extend((was != is).then(|| Difference {
            path: field.path.clone(),
            message: format!("is {} deprecated", if is { "now" } else { "no longer" }),
            is_stricter: false,
            is_annotation: true,
        }));
    }

    fn keyword(&mut self, pair: &Versions<'a>, name: &'static str, both: [Option<&'a Keyword>; 2]) {
        use Keyword as K;
        match both {
            [Some(K::Ref(_)), Some(_)] => {}
            [Some(it), _] | [_, Some(it)]
                if matches!(it, K::Type(..) | K::Required(_) | K::Named(Named::Properties, _)) => {}
            [Some(K::Enum(old)), Some(K::Enum(new))] => self.values(pair, old, new),
            [Some(K::One(one, old)), Some(K::One(_, new))]
                if !old.is_false() && !new.is_false() =>
            {
                match one {
                    One::Items => self.descend(pair, "[*]", [old, new], None),
                    One::AdditionalProperties => self.descend(pair, ".*", [old, new], None),
                    _ => self.descend(pair, "", [old, new], Some(name)),
                }
            }
            [Some(K::List(list @ (List::AnyOf | List::OneOf), _)), Some(_)] => {
                self.branches(pair, *list);
            }
            [Some(K::List(List::AllOf, old)), Some(K::List(_, new))] if old.len() == new.len() => {
                for nodes in paired(old, new) {
                    self.descend(pair, "", nodes, None);
                }
            }
            [Some(K::List(_, old)), Some(K::List(_, new))] if old.len() == new.len() => {
                for (index, nodes) in old.iter().zip(new).enumerate() {
                    self.descend(pair, &format!("[{index}]"), nodes.into(), None);
                }
            }
            [Some(K::Named(_, old)), Some(K::Named(_, new))]
                if old.len() == new.len() && old.keys().all(|key| new.contains_key(key)) =>
            {
                for (key, old) in old {
                    self.descend(pair, "", [old, &new[key]], Some(name));
                }
            }
            [Some(old), Some(new)]
                if agentbind_core::exact::equal(&old.to_value(), &new.to_value()) => {}
            [Some(K::DependentRequired(_)), _] | [_, Some(K::DependentRequired(_))] => {
                self.dependencies(pair, both)
            }
            // That of a field is compared with it, through its references.
            _ if name == Note::Deprecated.name()
                && !pair.path.is_empty()
                && !pair.path.ends_with(['*', ']']) => {}
            [Some(K::Note(..)), _] | [_, Some(K::Note(..))] => {
                let [before, after] = shown(both);
                // An example may be a secret.
                let values =
                    (name != "examples").then(|| format!(": {after} in place of {before}"));
                self.found.push(Difference {
                    path: pair.path.clone(),
                    message: format!("has another `{name}`{}", values.unwrap_or_default()),
                    is_stricter: false,
                    is_annotation: true,
                });
            }
            _ => {
                let [before, after] = shown(both);
                self.report(
                    pair,
                    !is_looser(pair.nodes[0], both),
                    format!("had {before} for `{name}` and now has {after}"),
                );
            }
        }
    }

    /// What each field needs beside it. No old value has a field that is new, whatever that needs.
    fn dependencies(&mut self, pair: &Versions<'a>, both: [Option<&'a Keyword>; 2]) {
        let [old, new] = both.map(|keyword| match keyword {
            Some(Keyword::DependentRequired(all)) => {
                all.iter().flat_map(|(name, all)| all.iter().map(move |it| (name, it))).collect()
            }
            _ => BTreeSet::new(),
        });
        let listed = pair.nodes.map(|node| node.named(Named::Properties));
        for entry @ (name, needed) in old.symmetric_difference(&new) {
            let [was_listed, is_listed] =
                listed.map(|all| all.is_some_and(|it| it.contains_key(*name)));
            if was_listed == is_listed {
                let path = format!("{}{}", pair.path, Selector::Key((*name).into()));
                let is_new = new.contains(entry);
                let verb = if is_new { "now needs" } else { "no longer needs" };
                self.report(
                    &Versions { path, ..*pair },
                    is_new,
                    format!("{verb} {} beside it", code(needed)),
                );
            }
        }
    }

    /// Branches that are equal are the same branch. The others are paired in order.
    fn branches(&mut self, pair: &Versions<'a>, list: List) {
        // A value that comes to fit two branches of a `oneOf` is refused.
        let may_overlap =
            list == List::OneOf && !has_disjoint_branches(self.schemas[1], pair.nodes[1]);
        let under = may_overlap.then_some(list.name());
        let [mut old, mut new] = pair.nodes.map(|node| Vec::from_iter(node.list(list)));
        old.retain(|&branch| {
            let twin = new.iter().position(|it| *it == branch).map(|at| new.remove(at));
            twin.inspect(|twin| self.descend(pair, "", [branch, twin], under)).is_none()
        });
        for (old, new) in old.iter().zip(&new) {
            self.descend(pair, "", [old, new], under);
        }
        let name = list.name();
        for branch in old.iter().skip(new.len()) {
            self.report(pair, true, format!("has lost {} from its `{name}`", summary(branch)));
        }
        for branch in new.iter().skip(old.len()) {
            self.report(
                pair,
                may_overlap,
                format!("has gained {} in its `{name}`", summary(branch)),
            );
        }
    }

    fn values(&mut self, pair: &Versions<'_>, old: &[Value], new: &[Value]) {
        let is_reordered = old != new;
        let [old, new] =
            [old, new].map(|all| all.iter().map(Value::to_string).collect::<BTreeSet<_>>());
        if is_reordered && old == new {
            self.report(pair, false, "lists its values in another order".into());
        }
        for value in old.difference(&new) {
            self.report(pair, true, format!("can no longer be {}", code(value)));
        }
        for value in new.difference(&old) {
            self.report(pair, false, format!("can now be {}", code(value)));
        }
    }
}

/// Each part of an `allOf` with the part that is most like it in another of the same length.
fn paired<'a>(old: &'a [Node], new: &'a [Node]) -> Vec<[&'a Node; 2]> {
    let likeness = |old: &Node, new: &Node| {
        let listed = new.named(Named::Properties);
        let names = old.named(Named::Properties).into_iter().flatten();
        let common = names.filter(|(name, _)| listed.is_some_and(|it| it.contains_key(*name)));
        usize::from(old == new)
            + common.count()
            + old.0.iter().filter(|it| new.0.contains(it)).count()
    };
    let mut candidates = Vec::new();
    for (from, old) in old.iter().enumerate() {
        for (to, new) in new.iter().enumerate() {
            candidates.push((usize::MAX - likeness(old, new), from, to));
        }
    }
    candidates.sort_unstable();
    let (mut partners, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
    for (_, from, to) in candidates {
        if partners[from].is_none() && !is_taken[to] {
            (partners[from], is_taken[to]) = (Some([&old[from], &new[to]]), true);
        }
    }
    partners.into_iter().flatten().collect()
}

/// Whether a rule of the schema `before` is gone, or asks for no more than it did.
fn is_looser(before: &Node, both: [Option<&Keyword>; 2]) -> bool {
    use Keyword as K;
    match both {
        [_, Some(K::Bound(bound, limit))] => before.0.iter().any(|it| implies(it, *bound, limit)),
        [Some(K::Count(count, old)), Some(K::Count(_, new))] => count.is_lower() == (new < old),
        [Some(K::MultipleOf(old)), Some(K::MultipleOf(new))] => {
            old.as_u64().zip(new.as_u64()).is_some_and(|(old, new)| old.is_multiple_of(new))
        }
        [Some(K::Count(count, _)), None] => *count != Count::MinContains,
        [Some(K::One(One::AdditionalProperties, old)), _] => old.is_false(),
        [Some(K::One(one, _)), None] => matches!(one, One::Not | One::PropertyNames),
        [Some(it), None] => it.children().next().is_none() && !matches!(it, K::Ref(_)),
        _ => false,
    }
}

/// Whether every number that keeps to `old` keeps to this bound.
fn implies(old: &Keyword, bound: Bound, limit: &Number) -> bool {
    let Keyword::Bound(old, old_limit) = old else { return false };
    let is_inclusive = matches!(bound, Bound::Minimum | Bound::Maximum);
    old.is_lower() == bound.is_lower()
        && match limit.as_f64() == old_limit.as_f64() {
            true => is_inclusive && limit == old_limit,
            false => bound.is_lower() == (limit.as_f64() < old_limit.as_f64()),
        }
}

/// A few words that tell a branch from the others.
fn summary(branch: &Node) -> String {
    let title = branch.note(Note::Title).and_then(Value::as_str);
    let listed = branch.named(Named::Properties).and_then(|all| all.keys().next());
    match (branch.reference().or(title), listed) {
        (Some(name), _) => format!("the branch {}", code(&name)),
        (None, Some(first)) => format!("a branch with the property {}", code(first)),
        (None, None) => format!("the branch {}", code(&branch.to_value())),
    }
}

fn describe(kinds: Kinds) -> String {
    match kinds {
        Kinds::NONE => "forbidden".to_owned(),
        Kinds::ALL => "of no one type".to_owned(),
        _ => kinds.each().map(|(_, name)| code(&name)).collect::<Vec<_>>().join(" or "),
    }
}

/// The old and the new value of a keyword.
fn shown(both: [Option<&Keyword>; 2]) -> [String; 2] {
    let texts = both.map(|it| it.map(|it| it.to_value().to_string()).unwrap_or_default());
    let excerpts = excerpts([&texts[0], &texts[1]]);
    excerpts.map(|it| if it.is_empty() { "none".to_owned() } else { format!("`{it}`") })
}

/// Two texts, each cut down to where it differs from the other if one is long.
pub fn excerpts(texts: [&str; 2]) -> [String; 2] {
    const LONGEST_WHOLE: usize = 80;
    const CONTEXT: usize = 20;
    const LONGEST_DIFFERENCE: usize = 400;
    let [old, new] = texts.map(|text| text.chars().collect::<Vec<_>>());
    if old.len().max(new.len()) <= LONGEST_WHOLE {
        return texts.map(str::to_owned);
    }
    let before = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let ends = old[before..].iter().rev().zip(new[before..].iter().rev());
    let after = ends.take_while(|(a, b)| a == b).count();
    [old, new].map(|text| {
        let start = before.saturating_sub(CONTEXT);
        let end = (text.len() - after.saturating_sub(CONTEXT)).min(before + LONGEST_DIFFERENCE);
        let mark = |is_cut: bool| is_cut.then_some(&'…');
        mark(start > 0).into_iter().chain(&text[start..end]).chain(mark(end < text.len())).collect()
    })
}

/// A value in backticks, cut short if it is long.
fn code(value: &impl std::fmt::Display) -> String {
    let text = value.to_string();
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}
