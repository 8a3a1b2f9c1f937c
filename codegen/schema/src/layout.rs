//! Runs typify over the shapes, for the Rust type of each member and the boxes that recursion needs.
//!
//! typify is given a schema of the few forms that it turns into types without loss: objects whose
//! properties are all required, arrays, maps, tuples, options and externally tagged unions. Names in
//! it are positions, because typify would fold some distinct names into one.

use std::collections::BTreeMap;

use schemars::schema::{InstanceType, Schema, SchemaObject};
use typify::{TypeDetails, TypeEnumVariant, TypeId, TypeSpace, TypeSpaceSettings};

use crate::model::{Body, Definition, Type};

const OWN_TYPES: [(&str, Type); 2] = [("Integer", Type::Integer), ("Never", Type::Never)];

pub(crate) fn lay_out(definitions: &mut [Definition]) {
    let mut settings = TypeSpaceSettings::default();
    for (name, _) in OWN_TYPES {
        settings.with_replacement(name, name, std::iter::empty());
    }
    let mut space = TypeSpace::new(&settings);
    let own = OWN_TYPES.map(|(name, _)| (name.to_owned(), Schema::Bool(true)));
    let shapes = definitions
        .iter_mut()
        .enumerate()
        .map(|(id, found)| (format!("T{id}"), body_schema(&mut found.body)));
    space.add_ref_types(shapes.chain(own)).expect("typify takes every shape");

    for (declared, definition) in space.iter_types().zip(definitions) {
        let mut members: Vec<(&str, Type)> = Vec::new();
        let details = declared.details();
        match &details {
            TypeDetails::Struct(fields) => {
                members.extend(fields.properties().map(|(name, id)| (name, read(&space, &id))))
            }
            TypeDetails::Newtype(newtype) => members.push(("", read(&space, &newtype.inner()))),
            TypeDetails::Enum(variants) => {
                members.extend(variants.variants().map(|(name, variant)| {
                    let ty = match variant {
                        TypeEnumVariant::Tuple(ids) if ids.len() == 1 => read(&space, &ids[0]),
                        TypeEnumVariant::Tuple(ids) => {
                            Type::Tuple(ids.iter().map(|id| read(&space, id)).collect())
                        }
                        TypeEnumVariant::Simple | TypeEnumVariant::Struct(_) => Type::Null,
                    };
                    (name, ty)
                }))
            }
            _ => {}
        }
        members.sort_by_key(|(name, _)| position(name));
        for (member, (_, ty)) in definition.body.members().into_iter().zip(members) {
            *member = ty;
        }
    }
}

fn position(name: &str) -> Option<usize> {
    name.get(1..)?.parse().ok()
}

fn read(space: &TypeSpace, id: &TypeId) -> Type {
    let ty = space.get_type(id).expect("typify knows its own types");
    let inner = |id| Box::new(read(space, &id));
    match ty.details() {
        TypeDetails::Struct(_) | TypeDetails::Enum(_) | TypeDetails::Newtype(_) => {
            Type::Named(position(&ty.name()).expect("each shape is named by its position"))
        }
        TypeDetails::Option(id) => Type::Option(inner(id)),
        TypeDetails::Vec(id) | TypeDetails::Set(id) => Type::Vec(inner(id)),
        TypeDetails::Map(_, id) => Type::Map(inner(id)),
        TypeDetails::Box(id) => match read(space, &id) {
            // `null` needs no allocation.
            Type::Option(inner) if matches!(*inner, Type::Boxed(_)) => Type::Option(inner),
            Type::Option(inner) => Type::Option(Box::new(Type::Boxed(inner))),
            other => Type::Boxed(Box::new(other)),
        },
        TypeDetails::Tuple(ids) => Type::Tuple(ids.map(|id| read(space, &id)).collect()),
        TypeDetails::Array(id, length) => Type::Tuple(vec![read(space, &id); length]),
        TypeDetails::Unit => Type::Null,
        TypeDetails::String => Type::String,
        TypeDetails::Builtin("bool") => Type::Bool,
        TypeDetails::Builtin("i64") => Type::I64,
        TypeDetails::Builtin("f64") => Type::F64,
        TypeDetails::Builtin(name) => {
            OWN_TYPES.into_iter().find(|own| own.0 == name).map_or(Type::Any, |own| own.1)
        }
    }
}

fn body_schema(body: &mut Body) -> Schema {
    let members = body.members().into_iter().enumerate();
    let mut members: Vec<_> =
        members.map(|(index, ty)| (format!("m{index}"), type_schema(ty))).collect();
    match body {
        Body::Struct(_) => object(members.into_iter().collect(), Schema::Bool(false)),
        Body::Strings { .. } => of_type(InstanceType::String).into(),
        Body::Union(_) if members.len() > 1 => {
            let mut union = SchemaObject::default();
            let tagged =
                members.into_iter().map(|variant| object([variant].into(), Schema::Bool(false)));
            union.subschemas().one_of = Some(tagged.collect());
            union.into()
        }
        _ => members.swap_remove(0).1,
    }
}

fn type_schema(ty: &Type) -> Schema {
    let reference = |name: &str| Schema::new_ref(format!("#/definitions/{name}"));
    let mut schema = of_type(InstanceType::Array);
    match ty {
        Type::Any => return Schema::Bool(true),
        Type::Never => return reference("Never"),
        Type::Integer => return reference("Integer"),
        Type::Named(id) => return reference(&format!("T{id}")),
        Type::Boxed(inner) => return type_schema(inner),
        Type::Map(value) => return object(BTreeMap::new(), type_schema(value)),
        Type::Null => schema = of_type(InstanceType::Null),
        Type::Bool => schema = of_type(InstanceType::Boolean),
        Type::I64 => schema = of_type(InstanceType::Integer),
        Type::F64 => schema = of_type(InstanceType::Number),
        Type::String => schema = of_type(InstanceType::String),
        Type::Option(inner) => {
            schema = SchemaObject::default();
            schema.subschemas().one_of = Some(vec![type_schema(inner), type_schema(&Type::Null)]);
        }
        Type::Vec(element) => schema.array().items = Some(type_schema(element).into()),
        Type::Tuple(members) => {
            let array = schema.array();
            array.items = Some(members.iter().map(type_schema).collect::<Vec<_>>().into());
            array.min_items = members.len().try_into().ok();
            array.max_items = array.min_items;
        }
    }
    schema.into()
}

fn of_type(instance_type: InstanceType) -> SchemaObject {
    SchemaObject { instance_type: Some(instance_type.into()), ..SchemaObject::default() }
}

fn object(properties: BTreeMap<String, Schema>, additional: Schema) -> Schema {
    let mut schema = of_type(InstanceType::Object);
    let object = schema.object();
    object.required = properties.keys().cloned().collect();
    object.properties = properties;
    object.additional_properties = Some(Box::new(additional));
    schema.into()
}
