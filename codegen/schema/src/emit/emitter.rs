//! The definitions of a module, and how generated code spells their types.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::Derives;
use crate::model::{Body, Definition, Id, Type};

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
