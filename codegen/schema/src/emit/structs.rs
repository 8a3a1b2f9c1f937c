//! Amends typify's struct: the order, names and docs of its fields, and its impls.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use serde_json::Value;
use syn::{DataStruct, Fields, LitStr};

use super::builders::{Named, named_fields};
use super::declarations::{attributes, description};
use super::emitter::{Amended, Emitter};
use super::lints::{is_complex, repeats_a_word};
use super::literals::number;
use super::shaped::property_labels;
use crate::model::{Definition, Field, Struct, Type};
use crate::names::ident;
use crate::{Mode, docs};

impl Emitter<'_> {
    pub(super) fn amend_struct(
        &self,
        name: &Ident,
        declared: &mut DataStruct,
        (definition, body): (&Definition, &Struct),
        clauses: TokenStream,
    ) -> Amended {
        let exact = self.exact();
        let extra = body.extra.as_ref().map(|_| ident("extra"));
        let named = Named { name, fields: named_fields(body), extra };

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
        let is_built = definition.mode == Mode::Exact && !self.omits_builders;
        let [table, accessors] = self.named_methods(&named, is_built);
        let impls = quote! { #object #table #accessors #redacted };
        let fields = || body.fields.iter();
        let is_flag = |field: &&Field| field.required && field.ty == Type::Bool;
        let is_twice_optional = |it: &Field| !it.required && matches!(it.ty, Type::Option(_));
        let mut names: Vec<_> = named.fields.iter().map(|(name, _)| name.as_str()).collect();
        names.extend(body.extra.as_ref().map(|_| "extra"));
        Amended {
            derives: quote!(Clone, #debug #default PartialEq),
            lints: vec![
                ("type_complexity", fields().any(|field| is_complex(&field.ty))),
                ("struct_excessive_bools", fields().filter(is_flag).count() > 3),
                ("option_option", fields().any(is_twice_optional)),
                ("struct_field_names", repeats_a_word(&name.to_string(), &names)),
                ("pub_underscore_fields", names.iter().any(|name| name.starts_with('_'))),
            ],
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
            let integer = number(value.as_i64().unwrap_or_default().into());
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
