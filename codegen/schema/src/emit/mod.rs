//! The model to tokens: typify's declaration of each type, amended, then a macro call for its impls.

mod constructors;
mod declarations;
mod defaults;
mod enums;
mod shaped;
mod structs;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;
use syn::{Data, DeriveInput, Visibility};

use self::declarations::{attributes, description};
use crate::Mode;
use crate::model::{Body, Definition, Type};
use crate::names::ident;
use crate::{Schema, docs};

pub(crate) struct Emitter<'a> {
    definitions: &'a [Definition],
    names: &'a [String],
    /// The path to the module of the types, if the tokens are for another.
    home: Option<&'a TokenStream>,
    /// The roots that hide a name of the prelude.
    shadowing: Vec<&'a str>,
}

/// What takes the place of typify's derives and impls.
struct Amended {
    derives: TokenStream,
    /// Lints of clippy, and whether each must be allowed.
    lints: Vec<(&'static str, bool)>,
    impls: TokenStream,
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

    pub fn module(&self, non_exhaustive: bool) -> TokenStream {
        if self.definitions.is_empty() {
            return TokenStream::new();
        }
        let names = self.names.iter().map(String::as_str);
        let items =
            self.items(&self.definitions.iter().zip(names).collect::<Vec<_>>(), non_exhaustive);
        quote! { use ::agentbind::exact; #items }
    }

    pub fn alone(&self, definition: &Definition, name: &str) -> TokenStream {
        self.items(&[(definition, name)], false)
    }

    fn items(&self, definitions: &[(&Definition, &str)], non_exhaustive: bool) -> TokenStream {
        let declared = definitions.iter().zip(self.declarations(definitions));
        declared.map(|((it, _), declared)| self.item(it, declared, non_exhaustive)).collect()
    }

    fn item(
        &self,
        definition: &Definition,
        mut declared: DeriveInput,
        non_exhaustive: bool,
    ) -> TokenStream {
        let (exact, name) = (self.exact(), &declared.ident);
        // Without a description, typify repeats the name.
        let text = description(&declared.attrs).filter(|_| definition.description.is_some());
        let docs = type_docs(definition, text);
        let rules = definition.rules.as_ref().map(schema_literal).map(|rules| quote!(where #rules));
        let mode = (definition.mode == Mode::Open).then(|| quote!(in Open));
        let Amended { derives, lints, impls } = match (&definition.body, &mut declared.data) {
            (Body::Struct(body), Data::Struct(data)) => {
                self.amend_struct(name, data, body, quote!(#rules #mode))
            }
            (Body::Strings { values, open }, Data::Enum(data)) => {
                self.amend_strings(name, data, values, *open, rules)
            }
            (Body::Union(variants), Data::Enum(data)) => {
                self.amend_union(name, data, variants, quote!(#rules #mode))
            }
            (Body::Newtype(Type::Any), _) if rules.is_none() => {
                let undocumented = docs.is_empty().then(|| quote!(#[allow(missing_docs)]));
                return quote! { #docs #undocumented pub type #name = #exact::Value; };
            }
            (Body::Newtype(inner) | Body::Alias(inner), Data::Struct(data)) => {
                self.amend_newtype(name, data, inner, rules, mode)
            }
            _ => unreachable!("typify declares the kind of type that the shaped schema asks for"),
        };
        let can_grow = non_exhaustive && !matches!(definition.body, Body::Newtype(_));
        let can_grow = can_grow.then(|| quote!(#[non_exhaustive]));
        let undocumented = (!is_documented(&docs, &declared.data)).then(|| quote!(missing_docs));
        let allow = allow_all(undocumented.into_iter().chain(clippy(&lints)));
        declared.attrs = attributes(quote! { #docs #can_grow #[derive(#derives)] #allow });
        let schema = definition.schema.as_ref().map(schema_literal);
        let schema = schema.map(|schema| quote! { #exact::json_schema!(#name, #schema); });
        quote! { #declared #impls #schema }
    }

    fn amend_newtype(
        &self,
        name: &Ident,
        declared: &mut syn::DataStruct,
        inner: &Type,
        rules: Option<TokenStream>,
        mode: Option<TokenStream>,
    ) -> Amended {
        let (exact, ty) = (self.exact(), self.ty(inner));
        let derives = match inner {
            Type::String => quote!(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord),
            Type::I64 | Type::Integer => {
                quote!(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)
            }
            Type::F64 => quote!(Clone, Copy, Debug, PartialEq, PartialOrd),
            Type::Vec(_) | Type::Map(_) | Type::Option(_) if rules.is_none() => {
                quote!(Clone, Debug, Default, PartialEq)
            }
            _ => quote!(Clone, Debug, PartialEq),
        };
        let scalar = match inner {
            Type::String => quote!(as text),
            Type::Integer => quote!(as integer),
            Type::I64 | Type::F64 => quote!(as #ty),
            _ => quote!(),
        };
        if rules.is_some() {
            declared.fields.iter_mut().for_each(|field| field.vis = Visibility::Inherited);
        }
        Amended {
            derives,
            lints: vec![("type_complexity", is_complex(inner))],
            impls: quote! { #exact::newtype!(#name(#ty) #scalar #rules #mode); },
        }
    }

    fn exact(&self) -> TokenStream {
        if self.home.is_some() { quote!(::agentbind::exact) } else { quote!(exact) }
    }

    /// A name of the prelude, with its path if a root hides it.
    fn standard(&self, name: &str) -> TokenStream {
        let item = Ident::new(name, Span::call_site());
        let Some((_, module)) =
            STANDARD.iter().find(|found| found.0 == name && self.shadowing.contains(&name))
        else {
            return quote!(#item);
        };
        let module = module.split("::").map(|part| Ident::new(part, Span::call_site()));
        quote!(::std::#(#module::)*#item)
    }

    fn ty(&self, ty: &Type) -> TokenStream {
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

    fn body(&self, ty: &Type) -> Option<&'a Body> {
        match ty {
            Type::Named(id) => Some(&self.definitions[*id].body),
            _ => None,
        }
    }
}

/// Whether the schema describes the type and all its members. Nothing is made up where it does not.
fn is_documented(docs: &TokenStream, data: &Data) -> bool {
    !docs.is_empty()
        && match data {
            Data::Struct(data) => {
                data.fields.iter().all(|it| it.ident.is_none() || !it.attrs.is_empty())
            }
            Data::Enum(data) => data.variants.iter().all(|variant| !variant.attrs.is_empty()),
            Data::Union(_) => true,
        }
}

fn type_docs(definition: &Definition, description: Option<String>) -> TokenStream {
    let mut text = description.unwrap_or_default();
    if let (Body::Newtype(_), Some(rules)) = (&definition.body, &definition.rules) {
        let rules = rules.as_value().to_string();
        if rules.len() <= 120 {
            text += &format!("\n\nIt keeps to {}.", code(&rules));
        }
    }
    docs(&text)
}

fn code(text: &str) -> String {
    if text.is_empty() {
        "`\"\"`".to_owned()
    } else {
        format!("`{}`", text.replace(['`', '\n'], "'"))
    }
}

fn schema_literal(schema: &Schema) -> Literal {
    json_literal(schema.as_value())
}

/// JSON text as a raw string where that is safe, since JSON is full of quotes.
pub fn json_literal(value: &serde_json::Value) -> Literal {
    let json = value.to_string();
    let is_plain = json.chars().all(|character| character == ' ' || character.is_ascii_graphic());
    let hashes =
        ["#", "##"].into_iter().find(|hashes| is_plain && !json.contains(&format!("\"{hashes}")));
    let raw = hashes.and_then(|hashes| format!("r{hashes}\"{json}\"{hashes}").parse().ok());
    raw.unwrap_or_else(|| Literal::string(&json))
}

/// Allows the lints that the schema, and not the generator, gives cause for.
fn allow(lints: &[(&str, bool)]) -> Option<TokenStream> {
    allow_all(clippy(lints))
}

fn allow_all(lints: impl Iterator<Item = TokenStream>) -> Option<TokenStream> {
    let lints: Vec<_> = lints.collect();
    (!lints.is_empty()).then(|| quote!(#[allow(#(#lints),*)]))
}

fn clippy(lints: &[(&str, bool)]) -> impl Iterator<Item = TokenStream> {
    lints.iter().filter(|lint| lint.1).map(|lint| ident(lint.0)).map(|lint| quote!(clippy::#lint))
}

/// Whether clippy may find the type too complex.
fn is_complex(ty: &Type) -> bool {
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
