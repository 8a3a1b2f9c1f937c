//! From a path in a document to the type that is there, and from each type to its paths.

use std::collections::{HashMap, VecDeque};

use agentbind_core::recipe::path::{Selector, position};

use crate::model::{Body, Definition, Id, Type};
use crate::names;

/// The type of the values at a path from `root`, which are never `null`. `None` if no one type has them.
pub(super) fn type_at(definitions: &[Definition], root: Id, path: &[Selector]) -> Option<Type> {
    let mut ty = &Type::Named(root);
    for selector in path {
        ty = child(definitions, ty, selector)?;
    }
    while let Type::Option(inner) | Type::Boxed(inner) = ty {
        ty = inner;
    }
    (*ty != Type::Any).then(|| ty.clone())
}

fn child<'a>(
    definitions: &'a [Definition],
    mut ty: &'a Type,
    selector: &Selector,
) -> Option<&'a Type> {
    // Each turn enters another type, and a name can lead back to itself.
    for _ in 0..64 {
        ty = match (ty, selector) {
            (Type::Option(inner) | Type::Boxed(inner), _) => inner,
            (Type::Vec(inner), Selector::Index(_) | Selector::Each(_) | Selector::Filter(_))
            | (Type::Map(inner), Selector::Key(_)) => {
                return Some(inner);
            }
            (Type::Tuple(members), Selector::Index(index)) => {
                return members.get(position(*index, members.len())?);
            }
            (Type::Named(id), _) => match (&definitions[*id].body, selector) {
                (Body::Newtype(inner) | Body::Alias(inner), _) => inner,
                // A lenient field may hold a value of any type.
                (Body::Struct(body), Selector::Key(key)) if !body.is_lenient => {
                    return body
                        .fields
                        .iter()
                        .find(|field| field.property == *key)
                        .map(|field| &field.ty);
                }
                _ => return None,
            },
            _ => return None,
        };
    }
    None
}

/// The paths of each `Type` and `Type.field` that `start` holds. The parts of a type that is held
/// twice have only the paths of the first. A type that has no `name` is not entered.
pub(super) fn places(
    definitions: &[Definition],
    name: &dyn Fn(Id) -> Option<String>,
    start: &Type,
) -> HashMap<String, Vec<String>> {
    let mut pending = VecDeque::from([(start, String::new())]);
    let mut places: HashMap<_, Vec<_>> = HashMap::new();
    while let Some((ty, path)) = pending.pop_front() {
        let id = match ty {
            Type::Named(id) => *id,
            _ => {
                pending.extend(parts(ty).into_iter().map(|(ty, step)| (ty, path.clone() + &step)));
                continue;
            }
        };
        let Some(name) = name(id) else { continue };
        let paths = places.entry(name.clone()).or_default();
        paths.push(path.clone());
        match &definitions[id].body {
            _ if paths.len() > 1 => {}
            Body::Struct(body) => {
                for field in &body.fields {
                    let path = format!("{path}{}", Selector::Key(field.property.as_str().into()));
                    let key = format!("{name}.{}", names::snake(&field.property));
                    places.entry(key).or_default().push(path.clone());
                    pending.push_back((&field.ty, path));
                }
                pending.extend(body.extra.iter().map(|ty| (ty, path.clone())));
            }
            Body::Strings { .. } => {}
            Body::Union(variants) => {
                pending.extend(variants.iter().map(|it| (&it.ty, path.clone())))
            }
            Body::Newtype(ty) | Body::Alias(ty) => pending.push_back((ty, path)),
        }
    }
    places
}

/// The types in a type that has no name, each with the step of a path that leads to it.
fn parts(ty: &Type) -> Vec<(&Type, String)> {
    match ty {
        Type::Option(inner) | Type::Boxed(inner) => vec![(inner, String::new())],
        Type::Vec(element) => vec![(element, "[*]".into())],
        Type::Map(value) => vec![(value, ".*".into())],
        Type::Tuple(all) => {
            all.iter().enumerate().map(|(at, ty)| (ty, format!("[{at}]"))).collect()
        }
        _ => Vec::new(),
    }
}
