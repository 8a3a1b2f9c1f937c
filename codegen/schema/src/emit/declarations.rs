//! The exchange with typify: writes the definitions of a module as a schema for it, and takes the
//! structs and enums from its output.
//!
//! It has their names, properties, values and descriptions, in the forms that typify converts
//! without loss. The rules are left out, since the exact impls check them.

use std::collections::{BTreeMap, HashMap, VecDeque};

use heck::ToPascalCase;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;
use schemars::schema::{InstanceType, Schema, SchemaObject};
use syn::parse::Parser;
use syn::{Attribute, Data, DeriveInput, Expr, ExprLit, GenericArgument, Lit, PathArguments};
use typify::{TypeSpace, TypeSpacePatch, TypeSpaceSettings};

use super::emitter::{Emitter, Item};
use crate::model::{Body, Struct, Type};
use crate::names::Scope;

/// typify's types for the items of one module.
fn type_space(emitter: &Emitter<'_>, items: &[&Item<'_>]) -> TypeSpace {
    let mut shaped = TypifyInput {
        emitter,
        settings: TypeSpaceSettings::default(),
        scope: Scope::default(),
        keys: HashMap::new(),
        given: Vec::new(),
    };
    let mut keys = Vec::new();
    for Item { id, name, .. } in items {
        let is_kept = name.starts_with(char::is_alphabetic) && name.to_pascal_case() == *name;
        let key = shaped.scope.take(&[if is_kept { name } else { "Renamed" }.to_string()], "");
        if key != *name {
            shaped.settings.with_patch(&key, TypeSpacePatch::default().with_rename(name));
        }
        shaped.keys.extend(id.map(|id| (Type::Named(id), key.clone())));
        keys.push(key);
    }
    let schemas: Vec<_> = (items.iter())
        .map(|Item { definition, .. }| {
            described(shaped.body(&definition.body), &definition.description)
        })
        .collect();
    let given = shaped.given.into_iter().map(|key| (key, Schema::Bool(true)));
    let mut space = TypeSpace::new(&shaped.settings);
    space
        .add_ref_types(keys.into_iter().zip(schemas).chain(given))
        .expect("typify takes every shaped schema");
    space
}

/// What the schema calls each field of a struct, and last its map of unlisted properties.
pub(super) fn property_labels(body: &Struct) -> Vec<String> {
    let properties = body.fields.iter().map(|field| field.property.as_str());
    labels(properties.chain(body.extra.as_ref().map(|_| "extra")))
}

/// Each text itself, or a stand-in where typify might give it the name of another.
fn labels<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut scope = Scope::default();
    let label = |text: &str| {
        let mut folded = text.to_ascii_lowercase();
        folded.retain(|character| character.is_ascii_alphanumeric());
        if !folded.starts_with(char::is_alphabetic) {
            folded.insert(0, 'x');
        }
        let free = scope.take(std::slice::from_ref(&folded), "");
        // typify spells these two out.
        let is_kept = free == folded && text.is_ascii() && !matches!(text, "+1" | "-1");
        if is_kept { text.to_owned() } else { free }
    };
    texts.map(label).collect()
}

struct TypifyInput<'a> {
    emitter: &'a Emitter<'a>,
    settings: TypeSpaceSettings,
    scope: Scope,
    /// The key of each type that has one.
    keys: HashMap<Type, String>,
    /// The keys of the types that typify is given as Rust.
    given: Vec<String>,
}

impl TypifyInput<'_> {
    fn body(&mut self, body: &Body) -> SchemaObject {
        match body {
            Body::Struct(body) => {
                let mut schema = closed_object();
                let fields = body.fields.iter().map(|it| (&it.ty, it.required, &it.description));
                let members = fields.chain(body.extra.iter().map(|map| (map, true, &None)));
                for (label, (ty, required, text)) in property_labels(body).into_iter().zip(members)
                {
                    schema.object().required.extend(required.then(|| label.clone()));
                    schema.object().properties.insert(label, described(self.ty(ty), text));
                }
                schema
            }
            Body::Strings { values, open } => {
                let texts = values.iter().map(|(text, _)| text.as_str());
                let mut labels = labels(texts.chain(open.then_some("Other")));
                let other = labels.split_off(values.len()).pop();
                let listed = labels.into_iter().zip(values).map(|(label, (_, description))| {
                    let value = SchemaObject { const_value: Some(label.into()), ..any() };
                    described(value, description)
                });
                one_of(listed.chain(other.map(|label| self.variant(label, &Type::String).into())))
            }
            Body::Union(variants) => {
                let labels = labels(variants.iter().map(|variant| variant.name.as_str()));
                one_of(labels.into_iter().zip(variants).map(|(label, variant)| {
                    described(self.variant(label, &variant.ty), &variant.description)
                }))
            }
            Body::Newtype(ty) | Body::Alias(ty) => self.ty(ty),
        }
    }

    /// A branch under its name, which is the one form in which typify keeps every branch apart.
    fn variant(&mut self, label: String, ty: &Type) -> SchemaObject {
        let mut schema = closed_object();
        schema.object().required.insert(label.clone());
        schema.object().properties.insert(label, self.ty(ty).into());
        schema
    }

    fn ty(&mut self, ty: &Type) -> SchemaObject {
        match ty {
            Type::Any => any(),
            Type::Null => of_type(InstanceType::Null),
            Type::Bool => of_type(InstanceType::Boolean),
            Type::I64 => of_type(InstanceType::Integer),
            Type::F64 => of_type(InstanceType::Number),
            Type::String => of_type(InstanceType::String),
            Type::Named(_)
            | Type::Never
            | Type::U64
            | Type::Integer
            | Type::Formatted(_)
            | Type::File
            | Type::Boxed(_) => self.given(ty),
            Type::Option(inner) => {
                // typify would fold two ways to be null into one.
                let is_nullable = matches!(**inner, Type::Option(_));
                let inner = if is_nullable { self.given(inner) } else { self.ty(inner) };
                one_of([inner.into(), of_type(InstanceType::Null).into()].into_iter())
            }
            Type::Map(value) => {
                let mut schema = of_type(InstanceType::Object);
                schema.object().additional_properties = Some(Box::new(self.ty(value).into()));
                schema
            }
            Type::Vec(element) => {
                let mut schema = of_type(InstanceType::Array);
                schema.array().items = Some(Schema::from(self.ty(element)).into());
                schema
            }
            Type::Tuple(members) => {
                let items: Vec<Schema> = members.iter().map(|it| self.ty(it).into()).collect();
                let mut schema = of_type(InstanceType::Array);
                let array = schema.array();
                array.min_items = items.len().try_into().ok();
                array.max_items = array.min_items;
                array.items = Some(items.into());
                schema
            }
        }
    }

    /// A type of the module, or else one that no schema leads typify to, as a replacement.
    fn given(&mut self, ty: &Type) -> SchemaObject {
        if let Some(key) = self.keys.get(ty) {
            return reference(key);
        }
        let key = self.scope.take(&["Given".to_owned()], "");
        self.settings.with_replacement(&key, self.emitter.ty(ty), std::iter::empty());
        self.keys.insert(ty.clone(), key.clone());
        self.given.push(key.clone());
        reference(&key)
    }
}

fn described(mut schema: SchemaObject, description: &Option<String>) -> Schema {
    if description.is_some() {
        schema.metadata().description.clone_from(description);
    }
    schema.into()
}

fn any() -> SchemaObject {
    SchemaObject::default()
}

fn of_type(instance_type: InstanceType) -> SchemaObject {
    SchemaObject { instance_type: Some(instance_type.into()), ..any() }
}

fn reference(key: &str) -> SchemaObject {
    SchemaObject::new_ref(format!("#/definitions/{key}"))
}

fn one_of(branches: impl Iterator<Item = Schema>) -> SchemaObject {
    let mut schema = any();
    schema.subschemas().one_of = Some(branches.collect());
    schema
}

fn closed_object() -> SchemaObject {
    let mut schema = of_type(InstanceType::Object);
    schema.object().additional_properties = Some(Box::new(Schema::Bool(false)));
    schema
}

impl Emitter<'_> {
    /// typify's declaration of each definition, with its types spelled as generated code does.
    pub(super) fn declarations(&self, items: &[&Item<'_>]) -> Vec<DeriveInput> {
        if items.is_empty() {
            return Vec::new();
        }
        let mut by_name = BTreeMap::<_, VecDeque<_>>::new();
        for mut declared in declared(type_space(self, items).to_stream()) {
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
