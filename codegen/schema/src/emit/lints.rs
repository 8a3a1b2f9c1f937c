//! The `#[allow]` attributes of generated code.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::Type;
use crate::names::ident;

/// Allows the lints that the schema, and not the generator, gives cause for.
pub(super) fn allow(lints: &[(&str, bool)]) -> Option<TokenStream> {
    allow_all(clippy(lints))
}

pub(super) fn allow_all(lints: impl Iterator<Item = TokenStream>) -> Option<TokenStream> {
    let lints: Vec<_> = lints.collect();
    (!lints.is_empty()).then(|| quote!(#[allow(#(#lints),*)]))
}

pub(super) fn clippy(lints: &[(&str, bool)]) -> impl Iterator<Item = TokenStream> {
    lints.iter().filter(|lint| lint.1).map(|lint| ident(lint.0)).map(|lint| quote!(clippy::#lint))
}

/// Whether clippy takes the name for an acronym in capitals.
pub(super) fn shouts(name: &str) -> bool {
    name.len() > 2 && name.chars().all(|letter| letter.is_ascii_uppercase())
}

/// Whether clippy may find the type too complex.
pub(super) fn is_complex(ty: &Type) -> bool {
    fn weight(ty: &Type) -> usize {
        match ty {
            Type::Option(inner) | Type::Vec(inner) | Type::Map(inner) | Type::Boxed(inner) => {
                1 + weight(inner)
            }
            Type::Tuple(members) => 1 + members.iter().map(weight).sum::<usize>(),
            _ => 1,
        }
    }
    weight(ty) > 4
}
