//! The definitions of a module, and how generated code spells their types.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::model::{Body, Definition, Type};
use crate::names::ident;

pub(crate) struct Emitter<'a> {
    pub definitions: &'a [Definition],
    pub names: &'a [String],
    /// The path to the module of the types, if the tokens are for another.
    pub home: Option<&'a TokenStream>,
    /// The roots that hide a name of the prelude.
    shadowing: Vec<&'a str>,
}

/// What takes the place of typify's derives and impls.
pub(super) struct Amended {
    pub derives: TokenStream,
    /// Lints of clippy, and whether each must be allowed.
    pub lints: Vec<(&'static str, bool)>,
    pub impls: TokenStream,
}

/// What generated code takes from the prelude.
const STANDARD: [(&str, &str); 9] = [
    ("Box", "boxed"),
    ("Into", "convert"),
    ("IntoIterator", "iter"),
    ("None", "option::Option"),
    ("Option", "option"),
    ("Result", "result"),
    ("Some", "option::Option"),
    ("String", "string"),
    ("Vec", "vec"),
];

impl<'a> Emitter<'a> {
    pub fn new(
        definitions: &'a [Definition],
        names: &'a [String],
        home: Option<&'a TokenStream>,
    ) -> Self {
        let is_standard = |name: &&str| STANDARD.iter().any(|standard| standard.0 == *name);
        let shadowing = names.iter().map(String::as_str).filter(is_standard).collect();
        Self { definitions, names, home, shadowing }
    }

    pub(super) fn exact(&self) -> TokenStream {
        if self.home.is_some() { quote!(::agentbind::exact) } else { quote!(exact) }
    }

    /// A name of the prelude, with its path if a root hides it.
    pub(super) fn standard(&self, name: &str) -> TokenStream {
        let item = Ident::new(name, Span::call_site());
        let Some((_, module)) =
            STANDARD.iter().find(|found| found.0 == name && self.shadowing.contains(&name))
        else {
            return quote!(#item);
        };
        let module = module.split("::").map(|part| Ident::new(part, Span::call_site()));
        quote!(::std::#(#module::)*#item)
    }

    pub(super) fn ty(&self, ty: &Type) -> TokenStream {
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
            Type::Named(id) => {
                let (home, name) = (self.home.into_iter(), ident(&self.names[*id]));
                quote!(#(#home::)*#name)
            }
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
pub(super) fn code(text: &str) -> String {
    if text.is_empty() {
        "`\"\"`".to_owned()
    } else {
        format!("`{}`", text.replace(['`', '\n'], "'"))
    }
}
