//! Generates each type: typify's declaration of it, amended, then a macro call for its impls.

mod declarations;
mod emitter;
mod enums;
mod structs;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use syn::{Data, DeriveInput, Visibility};

use self::declarations::{attributes, description};
use self::emitter::{Amended, allow_all, clippy, is_complex, names_code, shouts};
pub(crate) use self::emitter::{Emitter, Item, code};
pub use self::emitter::{json_literal, number};
pub use self::structs::{Member, Parameter, builder};
use crate::model::{Body, Definition, Origin, Type};
use crate::names::ident;
use crate::{Mode, Schema, docs};

impl Emitter<'_> {
    /// The types, without the imports that they need.
    pub fn items(&self) -> TokenStream {
        let is_declared = |item: &&Item<'_>| !matches!(item.definition.body, Body::Alias(_));
        let mut declared = self
            .declarations(&self.items.iter().filter(is_declared).collect::<Vec<_>>())
            .into_iter();
        let tokens = |item: &Item<'_>| match &item.definition.body {
            Body::Alias(ty) => self.alias(item, ty),
            _ => self.item(item, declared.next().expect("each of the others is declared")),
        };
        self.items.iter().map(tokens).collect()
    }

    fn alias(
        &self,
        Item { definition, name, is_renamed, .. }: &Item<'_>,
        ty: &Type,
    ) -> TokenStream {
        let (name, path) = (ident(name), self.ty(ty));
        if definition.hint.origin != Origin::Root {
            let rename = is_renamed.then(|| quote!(as #name));
            return quote! { pub use #path #rename; };
        }
        let docs = docs(definition.description.as_deref().unwrap_or_default());
        let undocumented = docs.is_empty().then(|| quote!(missing_docs));
        let lints = [("type_complexity", is_complex(ty))];
        let allow = allow_all(undocumented.into_iter().chain(clippy(&lints)));
        quote! { #docs #allow pub type #name = #path; }
    }

    fn item(
        &self,
        &Item { definition, source, .. }: &Item<'_>,
        mut declared: DeriveInput,
    ) -> TokenStream {
        let (exact, name) = (self.exact(), &declared.ident);
        // Without a description, typify repeats the name.
        let text = description(&declared.attrs).filter(|_| definition.description.is_some());
        let docs = type_docs(definition, text);
        let rules = definition.rules.as_ref().map(schema_literal).map(|rules| quote!(where #rules));
        let mode = match &definition.body {
            Body::Struct(body) if body.is_lenient => Some(quote!(in Lenient)),
            _ => (definition.mode == Mode::Open).then(|| quote!(in Open)),
        };
        let Amended { derives, mut lints, impls } = match (&definition.body, &mut declared.data) {
            (Body::Struct(body), Data::Struct(data)) => {
                self.amend_struct(name, data, (definition, body), quote!(#rules #mode))
            }
            (Body::Strings { values, open }, Data::Enum(data)) => {
                self.amend_strings(name, data, values, (*open, definition.is_result), rules)
            }
            (Body::Union(variants), Data::Enum(data)) => {
                self.amend_union(name, data, (variants, definition.is_result), quote!(#rules #mode))
            }
            (Body::Newtype(Type::Any), _) if rules.is_none() => {
                let undocumented = docs.is_empty().then(|| quote!(#[allow(missing_docs)]));
                return quote! { #docs #undocumented pub type #name = #exact::Value; };
            }
            (Body::Newtype(inner), Data::Struct(data)) => {
                self.amend_newtype(name, data, (inner, definition.is_result), rules, mode)
            }
            _ => unreachable!("typify declares the kind of type that the shaped schema asks for"),
        };
        lints.push(("upper_case_acronyms", shouts(&name.to_string())));
        lints.push(("doc_markdown", self.stands_alone && names_code(definition)));
        let can_grow = self.non_exhaustive && !matches!(definition.body, Body::Newtype(_));
        let can_grow = can_grow.then(|| quote!(#[non_exhaustive]));
        let undocumented = (!is_documented(&docs, &declared.data)).then(|| quote!(missing_docs));
        let allow = allow_all(undocumented.into_iter().chain(clippy(&lints)));
        let derive = self.derive(name, derives);
        declared.attrs = attributes(quote! { #docs #can_grow #derive #allow });
        let source = source.map(|id| self.ty(&Type::Named(id)));
        let conversion = source.map(|source| quote! { #exact::try_from!(#name(#source)); });
        let schema = definition.schema.as_ref().map(schema_literal);
        let schema = schema.map(|schema| quote! { #exact::json_schema!(#name, #schema); });
        quote! { #declared #impls #conversion #schema }
    }

    fn amend_newtype(
        &self,
        name: &Ident,
        declared: &mut syn::DataStruct,
        (inner, is_result): (&Type, bool),
        rules: Option<TokenStream>,
        mode: Option<TokenStream>,
    ) -> Amended {
        let (exact, ty) = (self.exact(), self.ty(inner));
        let derives = match inner {
            _ if is_result => quote!(Clone, Debug, Default, PartialEq),
            Type::String => quote!(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord),
            Type::I64 | Type::U64 | Type::Integer => {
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
            Type::I64 | Type::U64 | Type::F64 => quote!(as #ty),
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
}

/// Whether the schema describes the type and all its members. Nothing is made up where it does not.
fn is_documented(docs: &TokenStream, data: &Data) -> bool {
    !docs.is_empty()
        && match data {
            Data::Struct(data) => data.fields.iter().all(|it| {
                it.ident.is_none() || it.attrs.iter().any(|it| it.path().is_ident("doc"))
            }),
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

fn schema_literal(schema: &Schema) -> Literal {
    json_literal(schema.as_value())
}
