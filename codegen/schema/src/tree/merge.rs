//! Makes a tree smaller: merges the equal forms and copies of a named schema, and drops the
//! definitions that nothing uses.
//!
//! Each keeps its path, as a re-export, so that code outlasts a change that parts them.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::layout::{TYPES, library};
use crate::Mode;
use crate::model::{Body, Definition, Hint, Id, Key, Origin, Struct, Type};

/// A type's place in its named schema: its module from the schema's own, and its name.
type LocalName = (Vec<Key>, String);

/// Merges, and gives for each request form that differs from its result form the id of that.
pub(super) fn merge(definitions: &mut Vec<Definition>, keeps_apart: bool) -> HashMap<Id, Id> {
    let mut by_part = BTreeMap::<LocalName, Vec<Id>>::new();
    for (id, definition) in definitions.iter().enumerate() {
        part(&definition.hint).inspect(|part| by_part.entry(part.clone()).or_default().push(id));
    }
    let mut classes = classes(definitions, &by_part);
    let mut targets = HashMap::new();
    let mut pairs = Vec::new();
    for ids in by_part.values_mut() {
        let first_copy = definitions.len();
        let [result, request] =
            [Mode::Open, Mode::Exact].map(|mode| in_types(definitions, &mut classes, ids, mode));
        pairs.extend(request.zip(result));
        // A copy in `types` is compared in its tools. Here it only counts that it exists.
        for copy in definitions.iter_mut().skip(first_copy).filter(|_| keeps_apart) {
            copy.body = Body::Struct(Struct::default());
        }
        // The one that stays is in `types` if any is, and is a result form if any is.
        ids.sort_by_cached_key(|&id| {
            let Definition { hint, mode, .. } = &definitions[id];
            (!is_in_types(hint), *mode == Mode::Exact, hint.home.clone())
        });
        let mut kept = HashMap::new();
        for &id in ids.iter().filter(|_| !keeps_apart) {
            let target = *kept.entry(classes[id]).or_insert(id);
            targets.extend((target != id).then_some((id, target)));
        }
    }
    for (&id, &target) in &targets {
        definitions[id].body = Body::Alias(Type::Named(target));
        definitions[target].is_result |= definitions[id].is_result;
        if definitions[id].mode == Mode::Exact {
            definitions[target].mode = Mode::Exact;
        }
    }
    let target = |id| targets.get(&id).copied().unwrap_or(id);
    for member in definitions.iter_mut().flat_map(|definition| definition.body.members()) {
        member.each_named(&mut |ty, id| *ty = Type::Named(target(id)));
    }
    let pairs = pairs.into_iter().map(|(request, result)| (target(request), target(result)));
    let is_nominal = |id: Id| definitions[id].body != Body::Newtype(Type::Any);
    pairs.filter(|&(it, source)| it != source && is_nominal(it) && is_nominal(source)).collect()
}

fn is_in_types(hint: &Hint) -> bool {
    hint.home[0] == Key::Fixed(TYPES.into())
}

/// `None` for what is not a part of a named schema.
fn part(hint: &Hint) -> Option<LocalName> {
    let is_named = matches!(hint.owner().last(), Some(Key::Text(_)));
    is_named.then(|| (hint.home[hint.owner_depth - 1..].to_vec(), hint.own.clone()))
}

/// The one form of a part that stands in `types`. If the tools bring their own copies and these
/// agree, it is added there.
fn in_types(
    definitions: &mut Vec<Definition>,
    classes: &mut Vec<usize>,
    ids: &mut Vec<Id>,
    mode: Mode,
) -> Option<Id> {
    let forms: Vec<_> = ids.iter().copied().filter(|&id| definitions[id].mode == mode).collect();
    if let Some(&id) = forms.iter().find(|&&id| is_in_types(&definitions[id].hint)) {
        return Some(id);
    }
    let first = *forms.first().filter(|&&it| forms.iter().all(|&id| classes[id] == classes[it]))?;
    let mut copy = definitions[first].clone();
    let (home, depth) = (library(&[TYPES], mode), copy.hint.owner_depth - 1);
    for path in [&mut copy.hint.home, &mut copy.hint.inner] {
        path.splice(..depth, home.clone());
    }
    copy.hint.owner_depth = home.len() + 1;
    classes.push(classes[first]);
    ids.push(definitions.len());
    definitions.push(copy);
    ids.last().copied()
}

/// A number for each definition, equal for those of one part that hold equal types, also in circles.
fn classes(definitions: &[Definition], by_part: &BTreeMap<LocalName, Vec<Id>>) -> Vec<usize> {
    let mut classes: Vec<_> = (0..definitions.len()).collect();
    by_part.values().for_each(|ids| ids.iter().for_each(|&id| classes[id] = ids[0]));
    let mut groups: Vec<_> = by_part.values().filter(|ids| ids.len() > 1).cloned().collect();
    loop {
        let (mut has_split, mut next) = (false, Vec::new());
        for ids in groups {
            let mut alike = HashMap::<_, Vec<_>>::new();
            for id in ids {
                alike.entry(essence(&definitions[id], &classes)).or_default().push(id);
            }
            has_split |= alike.len() > 1;
            for ids in alike.into_values() {
                ids.iter().for_each(|&id| classes[id] = ids[0]);
                next.extend((ids.len() > 1).then_some(ids));
            }
        }
        if !has_split {
            return classes;
        }
        groups = next;
    }
}

/// All that code can tell of a type, which leaves out its docs and the order of its members.
fn essence<'a>(definition: &'a Definition, classes: &[usize]) -> (Body, Option<&'a Value>) {
    let mut body = definition.body.clone();
    for member in body.members() {
        member.each_named(&mut |ty, id| *ty = Type::Named(classes[id]));
    }
    match &mut body {
        Body::Struct(body) => {
            body.fields.iter_mut().for_each(|field| field.description = None);
            body.fields.sort_by(|a, b| a.property.cmp(&b.property));
        }
        Body::Strings { values, .. } => {
            values.iter_mut().for_each(|(_, description)| *description = None);
            values.sort();
        }
        Body::Union(variants) => {
            variants.iter_mut().for_each(|variant| variant.description = None);
            variants.sort_by(|a, b| a.name.cmp(&b.name));
        }
        Body::Newtype(_) | Body::Alias(_) => {}
    }
    (body, definition.rules.as_ref().map(|rules| rules.as_value()))
}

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
