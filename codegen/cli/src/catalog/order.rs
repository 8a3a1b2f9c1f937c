//! Puts the schemas that a server sent into the order of the saved ones.
//!
//! Order means nothing in JSON Schema, so a server may change it at any time. But the arguments of a
//! generated `new` follow it, and two strings that change places still compile.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use agentbind::exact::equal;
use serde_json::{Map, Value};

/// Keywords that hold a schema, or a list of names, under each of their keys.
const NAMED: [&str; 7] = [
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
];
const BRANCHES: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// Keywords whose value is a set.
const SETS: [&str; 3] = ["required", "enum", "type"];
/// Keywords whose value is no schema, whatever keys it has.
const DATA: [&str; 4] = ["const", "default", "example", "examples"];

/// Reorders each of the `live` tools that is among the `saved`. No schema's meaning changes.
pub fn keep(saved: &[Value], live: &mut [Value]) {
    let saved: HashMap<_, _> = saved.iter().map(|tool| (tool["name"].as_str(), tool)).collect();
    for tool in live {
        let Some(&saved) = saved.get(&tool["name"].as_str()) else { continue };
        for part in ["inputSchema", "outputSchema"] {
            let Some(schema) = tool.get_mut(part) else { continue };
            KeyOrder::new(&saved[part], schema).schema(&saved[part], schema);
        }
    }
}

struct KeyOrder<'a> {
    /// Each saved `properties` by its names, for an object that has moved, as into `$defs`.
    objects: HashMap<BTreeSet<String>, &'a Value>,
    /// Whether a `$ref` names a branch by its position, so that no branch may move.
    counts_branches: bool,
}

impl<'a> KeyOrder<'a> {
    fn new(saved: &'a Value, live: &Value) -> Self {
        let properties = descendants(saved).filter_map(|it| it.get("properties"));
        let references = || descendants(live).filter_map(|it| it.get("$ref")?.as_str());
        Self {
            objects: properties.map(|it| (names(it), it)).collect(),
            counts_branches: references()
                .flat_map(|it| it.split('/'))
                .any(|it| BRANCHES.contains(&it)),
        }
    }

    fn schema(&self, saved: &Value, live: &mut Value) {
        let keywords = match live {
            Value::Object(keywords) => keywords,
            Value::Array(all) => {
                return all.iter_mut().enumerate().for_each(|(at, it)| self.schema(&saved[at], it));
            }
            _ => return,
        };
        arrange_keys(saved, keywords);
        for (keyword, value) in keywords {
            let (keyword, saved) = (keyword.as_str(), &saved[keyword]);
            match value {
                _ if DATA.contains(&keyword) || keyword.starts_with("x-") => {}
                Value::Object(_) if NAMED.contains(&keyword) => self.named(saved, value),
                Value::Array(values) if SETS.contains(&keyword) => {
                    let find = |value| items(saved).iter().position(|it| equal(it, value));
                    let ranks = values.iter().map(find).collect();
                    *values = arranged(std::mem::take(values), ranks, items(saved).len());
                }
                Value::Array(all) if BRANCHES.contains(&keyword) => {
                    self.branches(items(saved), all)
                }
                _ => self.schema(saved, value),
            }
        }
    }

    fn named(&self, saved: &Value, live: &mut Value) {
        let moved = self.objects.get(&names(live)).filter(|_| saved.is_null());
        let saved = moved.copied().unwrap_or(saved);
        let Value::Object(schemas) = live else { return };
        arrange_keys(saved, schemas);
        schemas.iter_mut().for_each(|(name, schema)| self.schema(&saved[name], schema));
    }

    fn branches(&self, saved: &[Value], live: &mut Vec<Value>) {
        let ranks = pair(saved, live);
        for (branch, rank) in live.iter_mut().zip(&ranks) {
            self.schema(rank.map_or(&Value::Null, |rank| &saved[rank]), branch);
        }
        if !self.counts_branches {
            *live = arranged(std::mem::take(live), ranks, saved.len());
        }
    }
}

/// For each live branch, the position of the saved one that is most like it.
fn pair(saved: &[Value], live: &[Value]) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    for (from, old) in saved.iter().enumerate() {
        let likenesses = live.iter().map(|new| (equal(old, new), likeness(old, new)));
        pairs.extend(likenesses.enumerate().map(|(to, it)| (Reverse(it), from, to)));
    }
    pairs.sort_unstable();
    let (mut ranks, mut taken) = (vec![None; live.len()], vec![false; saved.len()]);
    for (_, from, to) in pairs {
        if ranks[to].is_none() && !taken[from] {
            (ranks[to], taken[from]) = (Some(from), true);
        }
    }
    ranks
}

/// How many keys and values two schemas share.
fn likeness(old: &Value, new: &Value) -> usize {
    let Value::Object(old) = old else { return equal(old, new).into() };
    old.iter().filter_map(|(key, old)| Some(1 + likeness(old, new.get(key)?))).sum()
}

fn arrange_keys(saved: &Value, live: &mut Map<String, Value>) {
    let Value::Object(saved) = saved else { return };
    let positions: HashMap<_, _> = saved.keys().zip(0..).collect();
    let ranks = live.keys().map(|key| positions.get(key).copied()).collect();
    let entries = std::mem::take(live).into_iter().collect();
    *live = arranged(entries, ranks, saved.len()).into_iter().collect();
}

/// The items by their `ranks` among `count` saved ones. A new item takes the place of one that is
/// gone, since it may be that one renamed. The other new ones come last.
fn arranged<T>(items: Vec<T>, ranks: Vec<Option<usize>>, count: usize) -> Vec<T> {
    let kept: BTreeSet<_> = ranks.iter().flatten().copied().collect();
    let mut free = (0..count).filter(|rank| !kept.contains(rank));
    let ranks = ranks.into_iter().map(|rank| rank.or_else(|| free.next()).unwrap_or(count));
    let mut ranked: Vec<_> = ranks.zip(items).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn names(object: &Value) -> BTreeSet<String> {
    object.as_object().into_iter().flat_map(Map::keys).cloned().collect()
}

/// A value and all that is inside it.
fn descendants(value: &Value) -> impl Iterator<Item = &Value> {
    let mut pending = vec![value];
    std::iter::from_fn(move || {
        let value = pending.pop()?;
        pending.extend(items(value));
        pending.extend(value.as_object().into_iter().flat_map(Map::values));
        Some(value)
    })
}
