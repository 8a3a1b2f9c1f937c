//! Amends typify's struct: the order, names and docs of its fields, and its impls.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use serde_json::Value;
use syn::{DataStruct, Fields, LitStr};

use super::declarations::{attributes, description};
use super::emitter::{Amended, Emitter};
use super::lints::is_complex;
use super::shaped::property_labels;
use crate::model::{Definition, Field, Struct, Type};
use crate::names::{Scope, ident, snake_text};
use crate::{Mode, docs};

/// A struct with the Rust names of its fields.
pub(super) struct Named<'a> {
    pub name: &'a Ident,
    pub fields: Vec<(String, &'a Field)>,
    pub extra: Option<Ident>,
}

impl Emitter<'_> {
    pub(super) fn amend_struct(
        &self,
        name: &Ident,
        declared: &mut DataStruct,
        (definition, body): (&Definition, &Struct),
        clauses: TokenStream,
    ) -> Amended {
        let exact = self.exact();
        let properties: Vec<_> = body.fields.iter().map(|field| field.property.as_str()).collect();
        // In a catalog, a new property of that name must not take it from the map.
        let keeps_extra = self.is_shared && body.extra.is_some();
        let mut scope = Scope::with(if keeps_extra { &["extra"] } else { &[] });
        let names = self.distinct(&mut scope, &properties, (snake_text, "_"));
        let mut free = || scope.take(&["extra".into(), "unlisted".into()], "_");
        let extra =
            body.extra.as_ref().map(|_| ident(&if keeps_extra { "extra".into() } else { free() }));
        let named = Named { name, fields: names.into_iter().zip(&body.fields).collect(), extra };

        self.amend_fields(declared, body, &named);

        let table = named.fields.iter().map(|(name, Field { property, required, .. })| {
            let name = ident(name);
            if *required {
                quote!(#name = required(#property))
            } else if let Some(extra) = named.extra.as_ref().filter(|_| body.is_lenient) {
                quote!(#name = lenient(#property, #extra))
            } else {
                quote!(#name = optional(#property))
            }
        });
        let table = table.chain(named.extra.iter().map(|extra| quote!(..#extra)));
        let constants = body.constants.iter().map(|(property, value)| constant(property, value));
        let constants = (!body.constants.is_empty()).then(|| quote!(with(#(#constants),*)));
        let tags = body.tags.iter().map(|(property, value)| constant(property, value));
        let tags = (!body.tags.is_empty()).then(|| quote!(tagged(#(#tags),*)));

        let has_secret = body.fields.iter().any(|field| field.secret);
        let debug = (!has_secret).then(|| quote!(Debug,));
        let redacted = has_secret.then(|| redacting_debug(&named));
        let has_default = definition.is_result || body.fields.iter().all(|field| !field.required);
        let default = has_default.then(|| quote!(Default,));
        let object = quote! { #exact::object!(#name(#(#table),*) #constants #tags #clauses); };
        let impls = if self.is_shared {
            let [table, accessors] = self.named_methods(&named, definition.mode == Mode::Exact);
            quote! { #object #table #accessors #redacted }
        } else {
            let methods = self.methods(&named);
            quote! { #methods #redacted #object }
        };
        Amended {
            derives: quote!(Clone, #debug #default PartialEq),
            lints: vec![("type_complexity", body.fields.iter().any(|field| is_complex(&field.ty)))],
            impls,
        }
    }

    /// typify sorts the fields by name. They go back to the schema's order.
    fn amend_fields(&self, declared: &mut DataStruct, body: &Struct, named: &Named<'_>) {
        let Fields::Named(declared) = &mut declared.fields else { return };
        let sorted = std::mem::take(&mut declared.named).into_iter();
        let mut by_label: HashMap<_, _> = sorted.map(|field| (label(&field), field)).collect();
        let mut ordered = property_labels(body)
            .into_iter()
            .map(|label| by_label.remove(&label).expect("typify declares each property"));
        for ((name, field), mut amended) in named.fields.iter().zip(&mut ordered) {
            amended.attrs = attributes(docs(&description(&amended.attrs).unwrap_or_default()));
            amended.ident = Some(ident(name));
            // typify reads an absent property as null or empty, which would not be written back.
            let can_be_empty =
                matches!(field.ty, Type::Null | Type::Option(_) | Type::Vec(_) | Type::Map(_));
            if can_be_empty && !field.required {
                let (option, ty) = (self.standard("Option"), &amended.ty);
                amended.ty = syn::Type::Verbatim(quote!(#option<#ty>));
            }
            declared.named.push(amended);
        }
        if let Some(mut extra) = ordered.next() {
            extra.attrs = attributes(docs(match body.is_lenient {
                true => {
                    "The properties that the schema does not list, or whose values do not fit it."
                }
                false => "The properties that the schema does not list.",
            }));
            extra.ident.clone_from(&named.extra);
            declared.named.push(extra);
        }
    }
}

/// The property that typify declared a field for.
fn label(field: &syn::Field) -> String {
    let mut renamed = None;
    for serde in field.attrs.iter().filter(|attribute| attribute.path().is_ident("serde")) {
        let options = serde.parse_nested_meta(|option| {
            let value: Option<LitStr> = option.value().and_then(|value| value.parse()).ok();
            if option.path.is_ident("rename") {
                renamed = value.map(|text| text.value());
            }
            Ok(())
        });
        options.expect("typify writes options that serde reads");
    }
    renamed.or_else(|| field.ident.as_ref().map(Ident::to_string)).unwrap_or_default()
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
