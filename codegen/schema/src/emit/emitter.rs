//! The definitions of a module, and how generated code spells their types, literals and
//! `#[allow]`s.

use std::collections::HashSet;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

use crate::Derives;
use crate::model::{Body, Definition, Id, Type};
use crate::names::ident;

/// Generates the types of one Rust module.
pub(crate) struct Emitter<'a> {
    /// Those of any module that its types may name.
    pub(super) definitions: &'a [Definition],
    pub(super) items: &'a [Item<'a>],
    names: HashSet<&'a str>,
    /// The path of a definition from this module.
    spell: &'a dyn Fn(Id) -> TokenStream,
    /// The path of `agentbind::exact`.
    pub exact: TokenStream,
    pub non_exhaustive: bool,
    pub omits_builders: bool,
    /// With the path of the module.
    pub derives: Option<(&'a Derives, &'a str)>,
    /// Whether no module around the types allows the lints that their descriptions may cause.
    pub stands_alone: bool,
}

/// A type of the module.
pub(crate) struct Item<'a> {
    /// `None` for one that no other type holds.
    pub id: Option<Id>,
    pub definition: &'a Definition,
    pub name: &'a str,
    /// The type that it can be converted from.
    pub source: Option<Id>,
    /// Whether it re-exports a type that has another name.
    pub is_renamed: bool,
}

/// What takes the place of typify's derives and impls.
pub(super) struct Amended {
    pub derives: TokenStream,
    /// Lints of clippy, and whether each must be allowed.
    pub lints: Vec<(&'static str, bool)>,
    pub impls: TokenStream,
}

/// What generated code takes from the prelude.
const STANDARD: [(&str, &str); 5] = [
    ("Box", "boxed"),
    ("Option", "option"),
    ("Result", "result"),
    ("String", "string"),
    ("Vec", "vec"),
];

impl<'a> Emitter<'a> {
    pub fn new(
        definitions: &'a [Definition],
        items: &'a [Item<'a>],
        spell: &'a dyn Fn(Id) -> TokenStream,
    ) -> Self {
        Self {
            definitions,
            items,
            names: items.iter().map(|item| item.name).collect(),
            spell,
            exact: quote!(exact),
            non_exhaustive: false,
            omits_builders: false,
            derives: None,
            stands_alone: false,
        }
    }

    pub(super) fn exact(&self) -> TokenStream {
        self.exact.clone()
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub(super) fn derive(&self, name: &Ident, own: TokenStream) -> TokenStream {
        let Some((derives, path)) = self.derives else { return quote!(#[derive(#own)]) };
        let all = derives.of(&format!("{path}::{name}"), own);
        // In a nested module a long list would be printed with a line for each.
        let lines = all.chunks(if all.len() > 5 { 4 } else { all.len() });
        lines.map(|line| quote!(#[derive(#(#line),*)])).collect()
    }

    /// A name of the prelude, with its path if a root hides it.
    pub(super) fn standard(&self, name: &str) -> TokenStream {
        let item = Ident::new(name, Span::call_site());
        let Some((_, module)) =
            STANDARD.iter().find(|found| found.0 == name && self.declares(name))
        else {
            return quote!(#item);
        };
        let module = Ident::new(module, Span::call_site());
        quote!(::std::#module::#item)
    }

    pub(crate) fn ty(&self, ty: &Type) -> TokenStream {
        let exact = self.exact();
        let generic = |outer: TokenStream, inner: &Type| {
            let inner = self.ty(inner);
            quote!(#outer<#inner>)
        };
        match ty {
            Type::Any => quote!(#exact::Value),
            Type::Never => quote!(#exact::Never),
            Type::Null => quote!(()),
            Type::Bool => quote!(bool),
            Type::I64 => quote!(i64),
            Type::U64 => quote!(u64),
            Type::Formatted(it) => it.path(&exact),
            Type::File => quote!(#exact::File),
            Type::Integer => quote!(#exact::Integer),
            Type::F64 => quote!(f64),
            Type::String => self.standard("String"),
            Type::Option(inner) => generic(self.standard("Option"), inner),
            Type::Vec(inner) => generic(self.standard("Vec"), inner),
            Type::Boxed(inner) => generic(self.standard("Box"), inner),
            Type::Map(inner) if **inner == Type::Any => quote!(#exact::Map),
            Type::Map(inner) => generic(quote!(#exact::Map), inner),
            Type::Tuple(members) => {
                let members = members.iter().map(|member| self.ty(member));
                quote!((#(#members),*))
            }
            Type::Named(id) => (self.spell)(*id),
        }
    }

    pub(super) fn body(&self, ty: &Type) -> Option<&'a Body> {
        match ty {
            Type::Named(id) => Some(&self.definitions[*id].body),
            _ => None,
        }
    }
}

/// Text as a code span of Markdown.
pub(crate) fn code(text: &str) -> String {
    if text.is_empty() {
        "`\"\"`".to_owned()
    } else {
        format!("`{}`", text.replace(['`', '\n'], "'"))
    }
}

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

/// JSON text as a raw string where that is safe, since JSON is full of quotes.
pub fn json_literal(value: &serde_json::Value) -> Literal {
    let json = value.to_string();
    let is_plain = json.chars().all(|character| character == ' ' || character.is_ascii_graphic());
    let hashes = ["", "#", "##"]
        .into_iter()
        .find(|hashes| is_plain && !json.contains(&format!("\"{hashes}")));
    let raw = hashes.and_then(|hashes| format!("r{hashes}\"{json}\"{hashes}").parse().ok());
    raw.unwrap_or_else(|| Literal::string(&json))
}

/// An integer, with its digits in threes if it is long.
pub fn number(value: i128) -> TokenStream {
    suffixed(value, "")
}

pub(super) fn suffixed(value: i128, suffix: &str) -> TokenStream {
    let mut digits = value.unsigned_abs().to_string();
    if digits.len() > 5 {
        (1..=digits.len() - 3).rev().step_by(3).for_each(|at| digits.insert(at, '_'));
    }
    let sign = if value < 0 { "-" } else { "" };
    format!("{sign}{digits}{suffix}").parse().expect("that is an integer")
}
