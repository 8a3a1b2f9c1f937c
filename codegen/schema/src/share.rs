//! Merges the types that are equal and would have the same name.

use std::collections::HashMap;

use crate::Mode;
use crate::hint::Origin;
use crate::model::{Body, Definition, Id, Type};
use crate::names::pascal_text;

/// The definitions that a root uses, each once, in the order in which a reader meets them.
pub(crate) fn share(mut definitions: Vec<Definition>) -> Vec<Definition> {
    resolve_aliases(&mut definitions);
    // Each round can make the types that hold these equal.
    while merge_equal(&mut definitions) {
        resolve_aliases(&mut definitions);
    }
    reachable(definitions)
}

pub(crate) fn resolve_aliases(definitions: &mut [Definition]) {
    let target = |definition: &Definition| match &definition.body {
        Body::Alias(ty) => Some(ty.clone()),
        _ => None,
    };
    let aliases: Vec<_> = definitions.iter().map(target).collect();
    fn resolve(ty: &mut Type, aliases: &[Option<Type>]) {
        ty.each_named(&mut |ty, id| {
            if let Some(target) = &aliases[id] {
                *ty = target.clone();
                resolve(ty, aliases);
            }
        });
    }
    for member in definitions.iter_mut().flat_map(|definition| definition.body.members()) {
        resolve(member, &aliases);
    }
}

fn merge_equal(definitions: &mut [Definition]) -> bool {
    let mut first = HashMap::new();
    let mut merged = Vec::new();
    for (id, Definition { hint, body, rules, .. }) in definitions.iter().enumerate() {
        if hint.origin != Origin::Root && !matches!(body, Body::Alias(_)) {
            let rules = rules.as_ref().map(|rules| rules.as_value());
            let twin = *first.entry((pascal_text(&hint.own), body, rules)).or_insert(id);
            merged.extend((twin != id).then_some((id, twin)));
        }
    }
    for &(id, twin) in &merged {
        definitions[id].body = Body::Alias(Type::Named(twin));
        if definitions[id].mode == Mode::Exact {
            definitions[twin].mode = Mode::Exact;
        }
    }
    !merged.is_empty()
}

pub(crate) fn reachable(definitions: Vec<Definition>) -> Vec<Definition> {
    let is_root = |&id: &Id| definitions[id].hint.origin == Origin::Root;
    let mut pending: Vec<Id> = (0..definitions.len()).rev().filter(is_root).collect();
    let mut unvisited: Vec<_> = definitions.into_iter().map(Some).collect();
    let mut new_ids = vec![0; unvisited.len()];
    let mut ordered: Vec<Definition> = Vec::new();
    while let Some(id) = pending.pop() {
        let Some(mut definition) = unvisited[id].take() else { continue };
        for member in definition.body.members().into_iter().rev() {
            member.each_named(&mut |_, id| pending.push(id));
        }
        new_ids[id] = ordered.len();
        ordered.push(definition);
    }
    for member in ordered.iter_mut().flat_map(|definition| definition.body.members()) {
        member.each_named(&mut |ty, id| *ty = Type::Named(new_ids[id]));
    }
    ordered
}
