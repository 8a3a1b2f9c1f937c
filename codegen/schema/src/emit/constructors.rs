//! Generates `new` from the required fields, and a chained setter for each of the others.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::emitter::{Emitter, code};
use super::lints::{allow, is_complex};
use super::structs::Named;
use crate::docs;
use crate::model::{Body, Field, Type};
use crate::names::{Scope, ident};

/// Methods that the struct has anyway, which a setter must not hide.
pub(super) const TAKEN: &[&str] = &[
    "new",
    "validate",
    "clone",
    "default",
    "eq",
    "ne",
    "into",
    "try_into",
    "serialize",
    "deserialize",
];
/// Setters that clippy takes for the methods of a trait.
const OPERATORS: &[&str] =
    &["add", "bitand", "bitor", "bitxor", "div", "mul", "rem", "shl", "shr", "sub"];
const CONVERSIONS: &[&str] = &["as_", "from_", "into_", "is_", "to_"];

impl Emitter<'_> {
    pub(super) fn methods(&self, named: &Named<'_>) -> TokenStream {
        let name = named.name;
        let mut scope = Scope::with(TAKEN);
        let optional = || named.fields.iter().filter(|(_, field)| !field.required);
        let mut setter_name =
            |field: &String| scope.take(&[field.clone(), format!("with_{field}")], "_");
        let setter_names: Vec<_> = optional().map(|(field, _)| setter_name(field)).collect();
        let setters = optional()
            .zip(&setter_names)
            .map(|((name, field), setter)| self.setter(setter, name, field));
        let accessors =
            optional().filter_map(|(name, field)| self.default_accessor(name, field, &mut scope));
        let accessors: Vec<_> = accessors.collect();
        let allow = allow(&[
            ("too_many_arguments", named.fields.len() - setter_names.len() > 7),
            (
                "should_implement_trait",
                setter_names.iter().any(|name| OPERATORS.contains(&name.as_str())),
            ),
            (
                "wrong_self_convention",
                optional()
                    .any(|(name, _)| CONVERSIONS.iter().any(|prefix| name.starts_with(prefix))),
            ),
            ("self_named_constructors", name == "New"),
            ("type_complexity", named.fields.iter().any(|(_, field)| is_complex(&field.ty))),
            (
                "disallowed_names",
                named
                    .fields
                    .iter()
                    .any(|(name, _)| ["foo", "baz", "quux"].contains(&name.as_str())),
            ),
        ]);
        let constructor = self.constructor(named);
        quote! { #allow impl #name { #constructor #(#setters)* #(#accessors)* } }
    }

    fn constructor(&self, Named { fields, extra, .. }: &Named<'_>) -> TokenStream {
        if fields.iter().all(|(_, field)| !field.required) {
            return quote! { #[doc = " A value with no property set."] pub fn new() -> Self { Self::default() } };
        }
        let (exact, none) = (self.exact(), self.standard("None"));
        let mut parameters = Vec::new();
        let mut values = Vec::new();
        for (name, field) in fields {
            // A name like `_1` or `_1x` means "unused" on a parameter.
            let parameter =
                if name.starts_with('_') { ident(&format!("value{name}_")) } else { ident(name) };
            let name = ident(name);
            if !field.required {
                values.push(quote!(#name: #none));
                continue;
            }
            let (ty, value) = self.parameter(&field.ty, &parameter);
            parameters.push(quote!(#parameter: #ty));
            values.push(if name == value.to_string() {
                quote!(#name)
            } else {
                quote!(#name: #value)
            });
        }
        values.extend(extra.iter().map(|extra| quote!(#extra: #exact::Map::new())));
        quote! {
            #[doc = " A value with the required properties."]
            pub fn new(#(#parameters),*) -> Self { Self { #(#values),* } }
        }
    }

    fn setter(&self, setter: &str, name: &str, field: &Field) -> TokenStream {
        let docs = docs(&format!("Sets {}.", code(&field.property)));
        let (setter, name, some) = (ident(setter), ident(name), self.standard("Some"));
        let (inner, nullable) =
            if let Type::Option(inner) = &field.ty { (&**inner, true) } else { (&field.ty, false) };
        let (ty, value) = self.parameter(inner, &ident("value"));
        let value = if nullable { quote!(#some(#value)) } else { value };
        quote! { #docs pub fn #setter(mut self, value: #ty) -> Self { self.#name = #some(#value); self } }
    }

    /// Whether a parameter takes whatever turns into this type.
    pub(super) fn converts(&self, ty: &Type) -> bool {
        matches!(ty, Type::String | Type::Integer | Type::Any | Type::File)
            || matches!(self.body(ty), Some(Body::Union(_)))
    }

    /// The most convenient type for a parameter, and the field's value from it.
    ///
    /// A type with rules is taken as it is, so that `"text".parse()?` and `5.try_into()?` infer it.
    fn parameter(&self, ty: &Type, name: &Ident) -> (TokenStream, TokenStream) {
        let (into, iterator) = (self.standard("Into"), self.standard("IntoIterator"));
        match ty {
            Type::Boxed(inner) => {
                let ((ty, value), boxed) = (self.parameter(inner, name), self.standard("Box"));
                (ty, quote!(#boxed::new(#value)))
            }
            Type::Vec(element) if self.converts(element) => {
                let element = self.ty(element);
                (
                    quote!(impl #iterator<Item = impl #into<#element>>),
                    quote!(#name.into_iter().map(#into::into).collect()),
                )
            }
            Type::Vec(element) => {
                let element = self.ty(element);
                (quote!(impl #iterator<Item = #element>), quote!(#name.into_iter().collect()))
            }
            _ if self.converts(ty) => {
                let ty = self.ty(ty);
                (quote!(impl #into<#ty>), quote!(#name.into()))
            }
            _ => (self.ty(ty), quote!(#name)),
        }
    }
}
