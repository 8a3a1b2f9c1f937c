//! What differs between two schemas, keyword by keyword.
//!
//! This words each change and says whether it tightens a rule. What it does to the Rust types is
//! found by comparing those.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::ptr;

use agentbind_core::Kinds;
use agentbind_core::recipe::path::Selector;
use agentbind_core::schema::{Keyword, List, Named, Node, One};
use serde_json::Value;

use crate::Schema;

/// One change to a schema.
pub struct Difference {
    /// The values that it is about, as a recipe would spell their path.
    pub path: String,
    /// What happened to them, in words that follow the path.
    pub message: String,
    /// Whether a value that fitted may no longer fit. It is true where that is not known.
    pub is_stricter: bool,
}

impl Schema {
    /// The changes that lead from this schema to `new`, the outermost first.
    #[doc(hidden)]
    pub fn differences(&self, new: &Self) -> Vec<Difference> {
        let root = Pair { nodes: [self.root(), new.root()], path: String::new(), is_rule: false };
        let mut walk = Walk { schemas: [self, new], queue: [root].into(), found: Vec::new() };
        // Schemas may be recursive, and chains of references long.
        let mut seen = HashSet::new();
        while let Some(pair) = walk.queue.pop_front() {
            if seen.insert((pair.nodes.map(ptr::from_ref), pair.is_rule)) {
                walk.pair(&pair);
            }
        }
        walk.found
    }
}

/// The old and the new version of one subschema.
struct Pair<'a> {
    nodes: [&'a Node; 2],
    path: String,
    /// It lies under `not`, `if` or the like, where looser can mean stricter.
    is_rule: bool,
}

struct Walk<'a> {
    schemas: [&'a Schema; 2],
    queue: VecDeque<Pair<'a>>,
    found: Vec<Difference>,
}

impl<'a> Walk<'a> {
    fn report(&mut self, pair: &Pair<'_>, is_stricter: bool, message: String) {
        let is_stricter = is_stricter || pair.is_rule;
        self.found.push(Difference { path: pair.path.clone(), message, is_stricter });
    }

    fn descend(&mut self, from: &Pair<'_>, step: &str, nodes: [&'a Node; 2], is_rule: bool) {
        let (path, is_rule) = (format!("{}{step}", from.path), from.is_rule || is_rule);
        self.queue.push_back(Pair { nodes, path, is_rule });
    }

    fn pair(&mut self, pair: &Pair<'a>) {
        let [old, new] = pair.nodes;
        let only_refers =
            |node: &Node| node.0.iter().all(|it| matches!(it, Keyword::Ref(_) | Keyword::Note(..)));
        match (self.schemas[0].target(old), self.schemas[1].target(new)) {
            (Some(old), Some(new)) => self.descend(pair, "", [old, new], false),
            (Some(target), None) if only_refers(old) => {
                return self.descend(pair, "", [target, new], false);
            }
            (None, Some(target)) if only_refers(new) => {
                return self.descend(pair, "", [old, target], false);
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

    fn properties(&mut self, pair: &Pair<'a>) {
        let listed = pair.nodes.map(|node| node.named(Named::Properties));
        let [was_required, is_required] =
            pair.nodes.map(|node| BTreeSet::from_iter(node.required()));
        let mut names: BTreeSet<_> = listed.iter().flatten().flat_map(|all| all.keys()).collect();
        names.extend(was_required.iter().chain(&is_required));
        for name in names {
            let field =
                Pair { path: format!("{}{}", pair.path, Selector::Key(name.into())), ..*pair };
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
                        self.descend(&field, "", nodes.into(), false);
                    }
                }
            }
        }
    }

    fn keyword(&mut self, pair: &Pair<'a>, name: &str, both: [Option<&'a Keyword>; 2]) {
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
                    One::Items => self.descend(pair, "[*]", [old, new], false),
                    One::AdditionalProperties => self.descend(pair, ".*", [old, new], false),
                    _ => self.descend(pair, "", [old, new], true),
                }
            }
            [Some(K::List(list, old)), Some(K::List(_, new))] if old.len() == new.len() => {
                for (index, nodes) in old.iter().zip(new).enumerate() {
                    let step = (*list == List::PrefixItems).then(|| format!("[{index}]"));
                    self.descend(pair, &step.unwrap_or_default(), nodes.into(), false);
                }
            }
            [Some(K::Named(_, old)), Some(K::Named(_, new))] if old.keys().eq(new.keys()) => {
                old.values()
                    .zip(new.values())
                    .for_each(|nodes| self.descend(pair, "", nodes.into(), true));
            }
            [Some(old), Some(new)]
                if agentbind_core::exact::equal(&old.to_value(), &new.to_value()) => {}
            [Some(K::Note(..)), _] | [_, Some(K::Note(..))] => {
                let pair = Pair { path: pair.path.clone(), is_rule: false, ..*pair };
                self.report(&pair, false, format!("has another `{name}`"));
            }
            _ => {
                let [before, after] =
                    both.map(|it| it.map_or("none".into(), |it| code(&it.to_value())));
                self.report(
                    pair,
                    !is_looser(both),
                    format!("had {before} for `{name}` and now has {after}"),
                );
            }
        }
    }

    fn values(&mut self, pair: &Pair<'_>, old: &[Value], new: &[Value]) {
        let [old, new] =
            [old, new].map(|all| all.iter().map(Value::to_string).collect::<BTreeSet<_>>());
        for value in old.difference(&new) {
            self.report(pair, true, format!("can no longer be {}", code(value)));
        }
        for value in new.difference(&old) {
            self.report(pair, false, format!("can now be {}", code(value)));
        }
    }
}

/// Whether a bound is gone, or has moved outwards.
fn is_looser(both: [Option<&Keyword>; 2]) -> bool {
    use Keyword as K;
    match both {
        [Some(K::Bound(bound, old)), Some(K::Bound(_, new))] if old.as_f64() != new.as_f64() => {
            bound.is_lower() == (new.as_f64() < old.as_f64())
        }
        [Some(K::Count(count, old)), Some(K::Count(_, new))] => count.is_lower() == (new < old),
        [Some(K::Count(count, _)), None] => *count != agentbind_core::schema::Count::MinContains,
        [Some(K::Bound(..) | K::MultipleOf(_) | K::Pattern(_) | K::UniqueItems(_)), None] => true,
        _ => false,
    }
}

fn describe(kinds: Kinds) -> String {
    match kinds {
        Kinds::NONE => "forbidden".to_owned(),
        Kinds::ALL => "of no one type".to_owned(),
        _ => kinds.each().map(|(_, name)| code(&name)).collect::<Vec<_>>().join(" or "),
    }
}

/// A value in backticks, cut short if it is long.
fn code(value: &impl std::fmt::Display) -> String {
    let text = value.to_string();
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}
