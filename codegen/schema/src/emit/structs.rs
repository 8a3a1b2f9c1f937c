//! Amends typify's struct: the order, names and docs of its fields, its constructor and setters,
//! and an accessor for each `default`. A field with a default stays `None`, so nothing unwritten is
//! sent.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use serde_json::Value;
use syn::{DataStruct, Fields, LitStr};

use super::declarations::{attributes, description, property_labels};
use super::emitter::{Amended, Emitter, code, is_complex, number, repeats_a_word, suffixed};
use crate::model::{Body, Definition, Field, Struct, Type};
use crate::names::{Scope, ident, snake_text};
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
            } else if body.is_lenient && named.extra.is_some() {
                quote!(#name = lenient(#property))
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
            let docs = docs(&description(&amended.attrs).unwrap_or_default());
            let deprecated = field.deprecated.then(|| quote!(#[deprecated]));
            amended.attrs = attributes(quote!(#docs #deprecated));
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
    let allow = fields.iter().any(|it| it.1.deprecated).then(|| quote!(#[allow(deprecated)]));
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
        #allow
        impl ::std::fmt::Debug for #name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_struct(#label) #(#fields)* #(#extra)* .finish()
            }
        }
    }
}

/// Methods that a struct has anyway, which a setter must not hide.
const TAKEN: &str = "build builder clone clone_from clone_into default deserialize eq into ne new \
    serialize to_owned try_from try_into validate";

/// A struct with the Rust names of its fields.
pub(super) struct Named<'a> {
    pub name: &'a proc_macro2::Ident,
    pub fields: Vec<(String, &'a Field)>,
    pub extra: Option<proc_macro2::Ident>,
}

fn named_fields(body: &Struct) -> Vec<(String, &Field)> {
    let properties: Vec<_> = body.fields.iter().map(|field| field.property.as_str()).collect();
    // A new property of that name must not take it from the map.
    let mut scope = Scope::with(if body.extra.is_some() { &["extra"] } else { &[] });
    scope.distinct(&properties, snake_text, "_").into_iter().zip(&body.fields).collect()
}

/// A field that a constructor or a setter takes.
#[derive(Clone)]
pub struct Parameter {
    /// The Rust name of the field.
    pub name: String,
    /// Whether the constructor takes it.
    pub is_required: bool,
    /// Whether the field is deprecated.
    pub is_deprecated: bool,
    /// How it is taken, as `exact::build!` spells it: `into(String)`.
    pub form: TokenStream,
}

/// A field of a struct.
pub struct Member {
    /// The property that it stands for.
    pub property: String,
    /// Its type, less the `Option` of a field that is not required.
    pub ty: TokenStream,
    /// What its schema says of it.
    pub description: String,
    /// Its name, and how a constructor takes it.
    pub parameter: Parameter,
}

/// The call of `exact::build!` for the struct `name`, with the names of its setters in `scope`.
pub(super) fn table(
    exact: &TokenStream,
    [name, builder]: [&proc_macro2::Ident; 2],
    parameters: &[Parameter],
    extra: Option<&proc_macro2::Ident>,
    scope: &mut Scope,
) -> TokenStream {
    let needs_builder = parameters.iter().filter(|it| it.is_required).count() > 1;
    let (mut required, mut optional) = (Vec::new(), Vec::new());
    // A setter that can have the name of its field does, wherever that field is written.
    let lacks_setter = |it: &Parameter| it.is_required && !needs_builder;
    let is_plain: Vec<_> =
        parameters.iter().map(|it| lacks_setter(it) || scope.claim(&it.name)).collect();
    for (Parameter { name, is_required, is_deprecated, form }, is_plain) in
        parameters.iter().zip(is_plain)
    {
        let setter = (!is_plain).then(|| ident(&scope.take(&[format!("with_{name}")], "_")));
        let field = ident(name);
        let setter = setter.into_iter();
        let entries = if *is_required { &mut required } else { &mut optional };
        // No caller could heed a warning for what is required.
        let deprecated = (*is_deprecated && !is_required).then(|| quote!(#[deprecated]));
        entries.push(quote!(#deprecated #field #(as #setter)* = #form));
    }
    optional.extend(extra.map(|extra| quote!(..#extra)));
    let with = (!required.is_empty()).then(|| quote!(with(#(#required),*)));
    let builder = needs_builder.then(|| quote!(as #builder));
    quote! { #exact::build!(#name(#(#optional),*) #with #builder); }
}

fn methods_of_any_struct() -> Scope {
    Scope::with(&TAKEN.split(' ').collect::<Vec<_>>())
}

/// The constructor and the setters of a struct whose optional fields have `Default`.
pub fn builder(name: &str, parameters: &[Parameter]) -> TokenStream {
    let names = [&ident(name), &format_ident!("{name}Builder")];
    table(&quote!(::agentbind::exact), names, parameters, None, &mut methods_of_any_struct())
}

impl Emitter<'_> {
    /// The accessors of a struct's defaults, and if callers build it, its constructor and setters.
    pub(super) fn named_methods(&self, named: &Named<'_>, is_built: bool) -> [TokenStream; 2] {
        let (name, mut scope) = (named.name, methods_of_any_struct());
        let table = is_built.then(|| {
            let parameters: Vec<_> = named.fields.iter().map(|it| self.by_name(it)).collect();
            let mut builder = format!("{}Builder", name.to_string().trim_end_matches('_'));
            while self.declares(&builder) {
                builder.push('_');
            }
            let names = [name, &ident(&builder)];
            table(&self.exact(), names, &parameters, named.extra.as_ref(), &mut scope)
        });
        let optional = named.fields.iter().filter(|(_, field)| !field.required);
        let accessors: Vec<_> = optional
            .filter_map(|(it, field)| self.default_accessor(it, field, &mut scope))
            .collect();
        let accessors = (!accessors.is_empty()).then(|| quote!(impl #name { #(#accessors)* }));
        [table, accessors].map(Option::unwrap_or_default)
    }

    /// The fields of a struct.
    pub(crate) fn members(&self, body: &Struct) -> Vec<Member> {
        let member = |(name, field): (String, &Field)| Member {
            property: field.property.clone(),
            ty: self.ty(&field.ty),
            description: field.description.clone().unwrap_or_default(),
            parameter: self.by_name(&(name, field)),
        };
        named_fields(body).into_iter().map(member).collect()
    }

    /// Whether a parameter takes whatever turns into this type. A type with rules is taken as it is,
    /// so that `"text".parse()?` and `5.try_into()?` infer it.
    fn converts(&self, ty: &Type) -> bool {
        matches!(ty, Type::String | Type::Integer | Type::Any | Type::File)
            || matches!(self.body(ty), Some(Body::Union(_)))
    }

    fn by_name(&self, (name, field): &(String, &Field)) -> Parameter {
        let ty = match &field.ty {
            Type::Option(inner) if !field.required => inner,
            other => other,
        };
        let (kind, ty) = match ty.unboxed() {
            Type::Vec(element) if self.converts(element) => (quote!(each), &**element),
            Type::Vec(element) => (quote!(all), &**element),
            ty if self.converts(ty) => (quote!(into), ty),
            ty => (quote!(value), ty),
        };
        let ty = self.ty(ty);
        Parameter {
            name: name.clone(),
            is_required: field.required,
            is_deprecated: field.deprecated,
            form: quote!(#kind(#ty)),
        }
    }
}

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
        let deprecated = field.deprecated.then(|| quote!(#[deprecated] #[allow(deprecated)]));
        Some(quote! { #docs #note #deprecated pub fn #accessor(&self) -> #ty { self.#name.#body } })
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
