//! Drops the definitions that only stood in for others, and those that no root uses.

use crate::hint::Origin;
use crate::model::{Body, Definition, Id, Type};

/// The definitions that a root uses, in the order in which a reader meets them.
pub(super) fn prune(mut definitions: Vec<Definition>) -> Vec<Definition> {
    resolve_aliases(&mut definitions);
    reachable(definitions)
}

fn resolve_aliases(definitions: &mut [Definition]) {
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

fn reachable(definitions: Vec<Definition>) -> Vec<Definition> {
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
