//! Generates the table of a struct's constructor and setters, which take each value by its name.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::constructors::TAKEN;
use super::emitter::Emitter;
use super::structs::Named;
use crate::model::{Field, Struct, Type};
use crate::names::{Scope, ident, snake_text};

/// A field that a constructor or a setter takes.
#[derive(Clone)]
pub struct Parameter {
    /// The Rust name of the field.
    pub name: String,
    /// Whether the constructor takes it.
    pub is_required: bool,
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
    for Parameter { name, is_required, form } in parameters {
        let has_setter = needs_builder || !is_required;
        let setter = has_setter.then(|| scope.take(&[name.clone(), format!("with_{name}")], "_"));
        let (field, setter) = (ident(name), setter.filter(|it| it != name).map(|it| ident(&it)));
        let setter = setter.into_iter();
        let entries = if *is_required { &mut required } else { &mut optional };
        entries.push(quote!(#field #(as #setter)* = #form));
    }
    optional.extend(extra.map(|extra| quote!(..#extra)));
    let with = (!required.is_empty()).then(|| quote!(with(#(#required),*)));
    let builder = needs_builder.then(|| quote!(as #builder));
    quote! { #exact::build!(#name(#(#optional),*) #with #builder); }
}

fn methods_of_any_struct() -> Scope {
    Scope::with(
        &[TAKEN, &["build", "builder", "clone_from", "clone_into", "to_owned", "try_from"]]
            .concat(),
    )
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

    /// The fields of a struct that is not a catalog's.
    pub(crate) fn members(&self, body: &Struct) -> Vec<Member> {
        let properties: Vec<_> = body.fields.iter().map(|field| field.property.as_str()).collect();
        let names = self.distinct(&mut Scope::default(), &properties, (snake_text, "_"));
        let member = |(name, field): (String, &Field)| Member {
            property: field.property.clone(),
            ty: self.ty(&field.ty),
            description: field.description.clone().unwrap_or_default(),
            parameter: self.by_name(&(name, field)),
        };
        names.into_iter().zip(&body.fields).map(member).collect()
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
        Parameter { name: name.clone(), is_required: field.required, form: quote!(#kind(#ty)) }
    }
}
