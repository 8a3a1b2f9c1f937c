//! The Rust types of the parts of a generated type, for code that stands in another module.

use agentbind_core::recipe::path::{Selector, position};
use proc_macro2::TokenStream;
use quote::quote;

use crate::emit::Emitter;
use crate::model::{Body, Definition, Id, Type};

/// The type of the values at a path from `root`, which are never `null`. `None` if no one type has them.
pub(crate) fn type_at(
    definitions: &[Definition],
    root: Id,
    path: &[Selector<'_>],
    spell: &dyn Fn(Id) -> TokenStream,
) -> Option<TokenStream> {
    let mut ty = &Type::Named(root);
    for selector in path {
        ty = child(definitions, ty, selector)?;
    }
    while let Type::Option(inner) | Type::Boxed(inner) = ty {
        ty = inner;
    }
    (*ty != Type::Any).then(|| elsewhere(definitions, spell).ty(ty))
}

pub(crate) fn elsewhere<'a>(
    definitions: &'a [Definition],
    spell: &'a dyn Fn(Id) -> TokenStream,
) -> Emitter<'a> {
    let mut emitter = Emitter::new(definitions, &[], spell);
    emitter.exact = quote!(::agentbind::exact);
    emitter
}

fn child<'a>(
    definitions: &'a [Definition],
    mut ty: &'a Type,
    selector: &Selector<'_>,
) -> Option<&'a Type> {
    // Each turn enters another type, and a name can lead back to itself.
    for _ in 0..64 {
        ty = match (ty, selector) {
            (Type::Option(inner) | Type::Boxed(inner), _) => inner,
            (Type::Vec(inner), Selector::Index(_) | Selector::Each(_))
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
