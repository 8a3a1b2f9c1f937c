//! The declaration of a struct.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::{Emitter, allow, code, is_complex};
use crate::docs;
use crate::model::{Field, Struct};
use crate::names::{Scope, ident, snake_text};

/// A struct with the Rust names of its fields.
pub(super) struct Named<'a> {
    pub name: &'a Ident,
    pub fields: Vec<(String, &'a Field)>,
    pub extra: Option<Ident>,
}

impl Emitter<'_> {
    pub(super) fn struct_item(
        &self,
        name: &Ident,
        body: &Struct,
        clauses: TokenStream,
    ) -> TokenStream {
        let exact = self.exact();
        let properties: Vec<_> = body.fields.iter().map(|field| field.property.as_str()).collect();
        let mut scope = Scope::default();
        let names = scope.distinct(&properties, snake_text, "_");
        let extra = body
            .extra
            .as_ref()
            .map(|_| ident(&scope.take(&["extra".into(), "unlisted".into()], "_")));
        let named = Named { name, fields: names.into_iter().zip(&body.fields).collect(), extra };

        let fields = named.fields.iter().map(|(name, field)| self.field(name, field));
        let extra_field = named.extra.iter().zip(&body.extra).map(|(name, ty)| {
            let ty = self.ty(ty);
            quote! { #[doc = " The properties that the schema does not list."] pub #name: #ty, }
        });
        let table = named.fields.iter().map(|(name, Field { property, required, .. })| {
            let name = ident(name);
            if *required {
                quote!(#name = required(#property))
            } else {
                quote!(#name = optional(#property))
            }
        });
        let table = table.chain(named.extra.iter().map(|extra| quote!(..#extra)));
        let constants = body.constants.iter().map(|(property, value)| constant(property, value));
        let constants = (!body.constants.is_empty()).then(|| quote!(with(#(#constants),*)));

        let has_secret = body.fields.iter().any(|field| field.secret);
        let debug = (!has_secret).then(|| quote!(Debug,));
        let redacted = has_secret.then(|| redacting_debug(&named));
        let default = body.fields.iter().all(|field| !field.required).then(|| quote!(Default,));
        let allow =
            allow(&[("type_complexity", body.fields.iter().any(|field| is_complex(&field.ty)))]);
        let methods = self.methods(&named);
        quote! {
            #[derive(Clone, #debug #default PartialEq)]
            #allow
            pub struct #name { #(#fields)* #(#extra_field)* }
            #methods
            #redacted
            #exact::object!(#name(#(#table),*) #constants #clauses);
        }
    }

    fn field(&self, name: &str, field: &Field) -> TokenStream {
        let text = field
            .description
            .clone()
            .unwrap_or_else(|| format!("The {} property.", code(&field.property)));
        let (docs, name, mut ty) = (docs(&text), ident(name), self.ty(&field.ty));
        if !field.required {
            let option = self.standard("Option");
            ty = quote!(#option<#ty>);
        }
        quote! { #docs pub #name: #ty, }
    }
}

fn constant(property: &str, value: &Value) -> TokenStream {
    match value {
        Value::String(text) => quote!(#property = String(#text)),
        Value::Bool(flag) => quote!(#property = Bool(#flag)),
        _ => {
            let integer = Literal::i64_unsuffixed(value.as_i64().unwrap_or_default());
            quote!(#property = Integer(#integer))
        }
    }
}

fn redacting_debug(Named { name, fields, extra }: &Named<'_>) -> TokenStream {
    let label = name.to_string();
    let fields = fields.iter().map(|(label, field)| {
        let name = ident(label);
        if field.secret {
            quote!(.field(#label, &"***"))
        } else {
            quote!(.field(#label, &self.#name))
        }
    });
    let extra = extra.iter().map(|name| {
        let label = name.to_string();
        quote!(.field(#label, &self.#name))
    });
    quote! {
        impl ::std::fmt::Debug for #name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_struct(#label) #(#fields)* #(#extra)* .finish()
            }
        }
    }
}
