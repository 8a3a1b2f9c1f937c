//! The `#[allow]` attributes of generated code.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::{Body, Definition, Type};
use crate::names::ident;

/// Allows the lints that the schema, and not the generator, gives cause for.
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

/// Whether clippy may take a word in the descriptions of a type for code that lacks backticks.
pub(super) fn names_code(definition: &Definition) -> bool {
    let mut texts = vec![&definition.description];
    match &definition.body {
        Body::Struct(body) => body.fields.iter().for_each(|it| texts.push(&it.description)),
        Body::Strings { values, .. } => values.iter().for_each(|it| texts.push(&it.1)),
        Body::Union(variants) => variants.iter().for_each(|it| texts.push(&it.description)),
        Body::Newtype(_) | Body::Alias(_) => {}
    }
    let is_mark = |pair: &[u8]| {
        matches!(pair, [b'_', _] | b"::" | b":/" | b"()")
            || pair[0].is_ascii_alphanumeric() && pair[1].is_ascii_uppercase()
    };
    texts.into_iter().flatten().any(|text| text.as_bytes().windows(2).any(is_mark))
}

/// Whether clippy may find that the fields of a struct repeat a word, or the struct's name.
pub(super) fn repeats_a_word(name: &str, fields: &[&str]) -> bool {
    let letters = |text: &str| text.replace('_', "").to_ascii_lowercase();
    let name = letters(name);
    let all_share = |word: fn(&str) -> Option<&str>| {
        fields.windows(2).all(|pair| word(pair[0]) == word(pair[1]))
    };
    fields.len() > 2
        && (fields
            .iter()
            .map(|it| letters(it))
            .any(|it| it.starts_with(&name) || it.ends_with(&name))
            || all_share(|field| field.split('_').next())
            || all_share(|field| field.rsplit('_').next()))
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
