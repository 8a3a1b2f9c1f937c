//! Generates the table of a struct's constructor and setters, which take each value by its name.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::emitter::Emitter;
use crate::model::{Body, Field, Struct, Type};
use crate::names::{Scope, ident, snake_text};

/// Methods that a struct has anyway, which a setter must not hide.
const TAKEN: &str = "build builder clone clone_from clone_into default deserialize eq into ne new \
    serialize to_owned try_from try_into validate";

/// A struct with the Rust names of its fields.
pub(super) struct Named<'a> {
    pub name: &'a proc_macro2::Ident,
    pub fields: Vec<(String, &'a Field)>,
    pub extra: Option<proc_macro2::Ident>,
}

pub(super) fn named_fields(body: &Struct) -> Vec<(String, &Field)> {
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
    for (Parameter { name, is_required, form }, is_plain) in parameters.iter().zip(is_plain) {
        let setter = (!is_plain).then(|| ident(&scope.take(&[format!("with_{name}")], "_")));
        let field = ident(name);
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
        Parameter { name: name.clone(), is_required: field.required, form: quote!(#kind(#ty)) }
    }
}
