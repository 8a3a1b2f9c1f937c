//! Generates an accessor for each `default`. The field stays `None`, so nothing unwritten is sent.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::emitter::{Emitter, code};
use super::literals::{number, suffixed};
use crate::docs;
use crate::model::{Body, Field, Type};
use crate::names::{Scope, ident};

impl Emitter<'_> {
    pub(super) fn default_accessor(
        &self,
        name: &str,
        field: &Field,
        scope: &mut Scope,
    ) -> Option<TokenStream> {
        let default = field.default.as_ref().filter(|_| !field.secret)?;
        let plain = self.plain_default(&field.ty, default);
        let is_plain = plain.is_some();
        let (ty, body) = plain.or_else(|| self.parsed_default(&field.ty, default))?;
        let accessor =
            ident(&scope.take(&[format!("{}_or_default", name.trim_end_matches('_'))], "_"));
        let (docs, name) = (
            docs(&format!("{}, or else {}.", code(&field.property), code(&default.to_string()))),
            ident(name),
        );
        let note = match is_plain {
            true => quote!(#[must_use]),
            false => quote! {
                ///
                /// # Errors
                ///
                /// If the field is absent and its schema refuses that default.
            },
        };
        Some(quote! { #docs #note pub fn #accessor(&self) -> #ty { self.#name.#body } })
    }

    /// The plain value, which needs no check: `i64` for a bounded integer, `&str` for any string.
    fn plain_default(&self, ty: &Type, default: &Value) -> Option<(TokenStream, TokenStream)> {
        let (plain, is_wrapped) = match self.body(ty) {
            Some(Body::Newtype(inner)) => (inner, true),
            _ => (ty, false),
        };
        let literal = match (plain, default, self.body(ty)) {
            (Type::String, Value::String(text), _) => {
                let body = if is_wrapped {
                    let ty = self.ty(ty);
                    let as_str = quote!(#ty::as_str);
                    quote!(as_ref().map_or(#text, #as_str))
                } else {
                    quote!(as_deref().unwrap_or(#text))
                };
                return Some((quote!(&str), body));
            }
            (Type::Vec(element), Value::Array(elements), None) if elements.is_empty() => {
                let element = self.ty(element);
                return Some((quote!(&[#element]), quote!(as_deref().unwrap_or_default())));
            }
            (_, Value::String(text), Some(Body::Strings { values, open })) => {
                let variant = self
                    .string_variants(values, *open)
                    .swap_remove(values.iter().position(|value| value.0 == *text)?);
                let (ty, copy) = (self.ty(ty), open.then(|| quote!(clone().)));
                return Some((ty.clone(), quote!(#copy unwrap_or(#ty::#variant))));
            }
            (Type::Bool, Value::Bool(flag), None) => quote!(#flag),
            (Type::U64, _, _) => number(default.as_u64()?.into()),
            (Type::I64 | Type::Integer, _, _) => {
                if *plain == Type::I64 {
                    number(default.as_i64()?.into())
                } else {
                    let ty = self.ty(plain);
                    let integer = suffixed(default.as_i64()?.into(), "_i64");
                    quote!(#ty::from(#integer))
                }
            }
            // clippy takes a number near a constant of mathematics for a slip.
            (Type::F64, _, _)
                if default.to_string().len() <= if default.is_i64() { 5 } else { 3 } =>
            {
                let float = Literal::f64_unsuffixed(default.as_f64()?);
                quote!(#float)
            }
            (Type::F64, Value::Number(number), _) => {
                let text = number.to_string();
                quote!(#text.parse().unwrap_or(0.0))
            }
            _ => return None,
        };
        let body = if is_wrapped {
            quote!(map_or(#literal, |number| *number))
        } else {
            quote!(unwrap_or(#literal))
        };
        Some((self.ty(plain), body))
    }

    /// Any other default is read when it is asked for, since its own schema may refuse it.
    fn parsed_default(&self, ty: &Type, default: &Value) -> Option<(TokenStream, TokenStream)> {
        let is_scalar = |ty: &Type| {
            matches!(
                ty,
                Type::Never
                    | Type::Null
                    | Type::Bool
                    | Type::I64
                    | Type::U64
                    | Type::Integer
                    | Type::F64
                    | Type::String
            )
        };
        let named_scalar = match self.body(ty) {
            Some(Body::Newtype(inner)) => is_scalar(inner),
            body => matches!(body, Some(Body::Strings { .. })),
        };
        // A scalar's default that is not plain is one that its type refuses.
        if is_scalar(ty) || named_scalar {
            return None;
        }
        let (exact, result, ty, json) =
            (self.exact(), self.standard("Result"), self.ty(ty), default.to_string());
        Some((
            quote!(#result<#ty, #exact::Error>),
            quote!(as_ref().map_or_else(|| #exact::from_str(#json), |value| #result::Ok(Clone::clone(value)))),
        ))
    }
}
