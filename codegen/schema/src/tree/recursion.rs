//! Types that nest: puts a `Box` wherever one would hold itself, and tells which rustc can prove to
//! be `Send` within its recursion limit.
//!
//! A box is part of the generated API, so this search goes by the paths of the types, and not by any
//! order in the schema. In typify's own search a newly optional property would move a box.

use std::collections::HashSet;

use crate::model::{Body, Definition, Id, Origin, Type};

/// Each holder, with a type that it holds in a box.
type Cuts = HashSet<(Type, Type)>;

/// Boxes each struct of a named schema that is optional or a variant. A circle nearly always passes
/// through one, so a new circle moves no box, and a type does not grow with all that it may hold.
pub(super) fn box_optional_references(definitions: &mut [Definition]) {
    let is_named_struct =
        |it: &Definition| it.hint.origin == Origin::Author && matches!(it.body, Body::Struct(_));
    let is_named_struct: Vec<_> = definitions.iter().map(is_named_struct).collect();
    let put_in_box = |ty: &mut Type, is_optional: bool| {
        let (ty, is_optional) = match ty {
            Type::Option(inner) => (&mut **inner, true),
            other => (other, is_optional),
        };
        if is_optional && matches!(*ty, Type::Named(id) if is_named_struct[id]) {
            *ty = Type::Boxed(Box::new(ty.clone()));
        }
    };
    for definition in definitions {
        match &mut definition.body {
            Body::Struct(body) => {
                body.fields.iter_mut().for_each(|it| put_in_box(&mut it.ty, !it.required));
            }
            Body::Union(variants) => {
                variants.iter_mut().for_each(|it| put_in_box(&mut it.ty, true))
            }
            _ => {}
        }
    }
}

pub(super) fn box_cycles(definitions: &mut [Definition]) {
    let cuts = cuts(definitions);
    if cuts.is_empty() {
        return;
    }
    for (id, definition) in definitions.iter_mut().enumerate() {
        for member in held(&mut definition.body) {
            *member = boxed(&Type::Named(id), member, &cuts);
        }
    }
}

/// The steps of a depth-first search that lead back to a type on its path.
fn cuts(definitions: &mut [Definition]) -> Cuts {
    enum Step {
        Enter(Type),
        Leave(Type),
    }
    let (mut cuts, mut visited, mut path) = (Cuts::new(), HashSet::new(), HashSet::new());
    let mut order: Vec<_> = (0..definitions.len()).collect();
    order.sort_by_key(|&id| {
        let hint = &definitions[id].hint;
        (hint.origin != Origin::Root, &hint.inner, &hint.own)
    });
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, &id)| ranks[id] = rank);
    let mut steps: Vec<_> = order.iter().rev().map(|&id| Step::Enter(Type::Named(id))).collect();
    while let Some(step) = steps.pop() {
        let holder = match step {
            Step::Enter(ty) => ty,
            Step::Leave(ty) => {
                path.remove(&ty);
                continue;
            }
        };
        let mut members: Vec<_> = match &holder {
            _ if visited.contains(&holder) => continue,
            Type::Named(id) => {
                held(&mut definitions[*id].body).into_iter().map(|ty| ty.clone()).collect()
            }
            Type::Option(inner) => vec![(**inner).clone()],
            Type::Tuple(members) => members.clone(),
            _ => continue,
        };
        members.sort_by_cached_key(|member| {
            let mut key = vec![usize::from(matches!(member, Type::Option(_)))];
            member.clone().each_named(&mut |_, id| key.push(ranks[id]));
            key
        });
        visited.insert(holder.clone());
        path.insert(holder.clone());
        steps.push(Step::Leave(holder.clone()));
        for member in members {
            if path.contains(&member) {
                cuts.insert((holder.clone(), member));
            } else {
                steps.push(Step::Enter(member));
            }
        }
    }
    cuts
}

/// The types that a definition holds.
fn held(body: &mut Body) -> Vec<&mut Type> {
    let is_struct = matches!(body, Body::Struct(_));
    let members = body.members();
    if is_struct || members.len() == 1 {
        return members;
    }
    // A union holds the members of a variant's tuple itself.
    let spread = members.into_iter().flat_map(|member| match member {
        Type::Tuple(members) => members.iter_mut().collect(),
        other => vec![other],
    });
    spread.collect()
}

fn boxed(holder: &Type, member: &Type, cuts: &Cuts) -> Type {
    let within = |inner: &Type| boxed(member, inner, cuts);
    let ty = match member {
        Type::Option(inner) => Type::Option(Box::new(within(inner))),
        Type::Vec(inner) => Type::Vec(Box::new(within(inner))),
        Type::Map(inner) => Type::Map(Box::new(within(inner))),
        Type::Tuple(members) => Type::Tuple(members.iter().map(within).collect()),
        other => other.clone(),
    };
    match ty {
        _ if !cuts.contains(&(holder.clone(), member.clone())) => ty,
        // `null` needs no allocation.
        Type::Option(inner) if matches!(*inner, Type::Boxed(_)) => Type::Option(inner),
        Type::Option(inner) => Type::Option(Box::new(Type::Boxed(inner))),
        other => Type::Boxed(Box::new(other)),
    }
}

/// rustc allows 128 steps, and takes up to eight to get from a type through a map or a box to the next.
const MAX_DEPTH: usize = 15;
/// Past this many steps of the search, a type counts as deep.
const MAX_STEPS: usize = 5_000;

/// The types that each definition holds.
pub(super) struct Graph(Vec<Vec<Id>>);

impl Graph {
    pub fn new(definitions: &mut [Definition]) -> Self {
        let held = |definition: &mut Definition| {
            let mut held = Vec::new();
            for member in definition.body.members() {
                member.each_named(&mut |_, id| held.push(id));
            }
            held.sort_unstable();
            held.dedup();
            held
        };
        Self(definitions.iter_mut().map(held).collect())
    }

    pub fn is_deep(&self, root: Id) -> bool {
        self.goes_deep(&mut vec![root], &mut 0)
    }

    fn goes_deep(&self, path: &mut Vec<Id>, steps: &mut usize) -> bool {
        *steps += 1;
        let mut held = self.0[path[path.len() - 1]].iter();
        path.len() > MAX_DEPTH
            || *steps > MAX_STEPS
            || held.any(|id| {
                if path.contains(id) {
                    return false;
                }
                path.push(*id);
                let is_deep = self.goes_deep(path, steps);
                path.pop();
                is_deep
            })
    }
}
