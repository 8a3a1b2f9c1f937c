//! Takes the structs and enums from typify's output, and shortens the paths of their types.

use std::collections::{BTreeMap, VecDeque};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;
use syn::parse::Parser;
use syn::{Attribute, Data, DeriveInput, Expr, ExprLit, GenericArgument, Lit, PathArguments};

use super::emitter::{Emitter, Item};
use super::shaped;

impl Emitter<'_> {
    /// typify's declaration of each definition, with its types spelled as generated code does.
    pub(super) fn declarations(&self, items: &[&Item<'_>]) -> Vec<DeriveInput> {
        if items.is_empty() {
            return Vec::new();
        }
        let mut by_name = BTreeMap::<_, VecDeque<_>>::new();
        for mut declared in declared(shaped::type_space(self, items).to_stream()) {
            let fields: Vec<_> = match &mut declared.data {
                Data::Struct(data) => data.fields.iter_mut().collect(),
                Data::Enum(data) => {
                    data.variants.iter_mut().flat_map(|it| &mut it.fields).collect()
                }
                Data::Union(_) => Vec::new(),
            };
            fields.into_iter().for_each(|field| self.respell(&mut field.ty));
            by_name.entry(declared.ident.to_string()).or_default().push_back(declared);
        }
        let take = |item: &&Item<'_>| by_name.get_mut(item.name)?.pop_front();
        items.iter().map(take).collect::<Option<_>>().expect("typify declares each definition")
    }

    /// Shortens the paths of the prelude, and puts the exact map and value in place of typify's.
    fn respell(&self, ty: &mut syn::Type) {
        let path = match ty {
            syn::Type::Tuple(tuple) => {
                return tuple.elems.iter_mut().for_each(|it| self.respell(it));
            }
            syn::Type::Path(ty) if ty.path.leading_colon.is_some() => &mut ty.path,
            _ => return,
        };
        let Some(last) = path.segments.last_mut() else { return };
        let mut argument = None;
        if let PathArguments::AngleBracketed(arguments) = &mut last.arguments
            && let Some(GenericArgument::Type(inner)) = arguments.args.last_mut()
        {
            self.respell(inner);
            argument = Some(quote!(<#inner>));
        }
        let (exact, name) = (self.exact(), last.ident.to_string());
        let tokens = match (path.segments[0].ident.to_string().as_str(), name.as_str()) {
            ("serde_json", "Value") => quote!(#exact::Value),
            ("serde_json", "Map") => quote!(#exact::Map),
            ("std", "HashMap") => quote!(#exact::Map #argument),
            ("std", name) => {
                self.standard(name).into_iter().chain(argument.into_iter().flatten()).collect()
            }
            _ => return,
        };
        *ty = syn::Type::Verbatim(tokens);
    }
}

/// The structs and enums among `items`. The impls, which are most of the tokens, are not parsed.
fn declared(items: TokenStream) -> Vec<DeriveInput> {
    let (mut declared, mut item, mut is_declaration) = (Vec::new(), Vec::new(), false);
    for token in items {
        let is_last = match &token {
            TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
            TokenTree::Punct(punct) => punct.as_char() == ';',
            TokenTree::Ident(word) => {
                is_declaration |= word == "struct" || word == "enum";
                false
            }
            TokenTree::Literal(_) => false,
        };
        item.push(token);
        if is_last && std::mem::take(&mut is_declaration) {
            declared.push(syn::parse2(item.drain(..).collect()).expect("typify writes Rust"));
        } else if is_last {
            item.clear();
        }
    }
    declared
}

/// The description that typify wrote as a doc attribute.
pub(super) fn description(attributes: &[Attribute]) -> Option<String> {
    let doc = attributes.iter().find(|attribute| attribute.path().is_ident("doc"))?;
    match &doc.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

pub(super) fn attributes(tokens: TokenStream) -> Vec<Attribute> {
    Attribute::parse_outer.parse2(tokens).expect("these are attributes")
}
