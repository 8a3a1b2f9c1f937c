//! Derives the schema that accepts what an open type does, for a program without generated types.
//!
//! It is made from the type itself, so the two cannot disagree.

use agentbind_core::Kinds;
use agentbind_core::schema::{Bound, Canonical, Count, Keyword, List, Named, Node, Note, One};

use crate::model::{Body, Definition, Field, Struct, Type};
use crate::{Choices, Formatted, Schema, ToolSchemas, file_schema, tree};

impl Schema {
    /// What a result must fit to be read as its type in a catalog.
    #[doc(hidden)]
    pub fn open(&self, formats: &[Formatted]) -> Self {
        let tool = ToolSchemas {
            module: "tool".into(),
            input: None,
            output: Some(self),
            failure: None,
            item: None,
            secrets: &[],
        };
        of_root(tree::shaped(&[tool], &Choices { formats: formats.into(), ..Choices::default() }))
    }
}

/// The root is the first.
fn of_root(definitions: Vec<Definition>) -> Schema {
    let mut outermost = &definitions[0].body;
    while let Body::Alias(Type::Named(id)) | Body::Newtype(Type::Named(id)) = outermost {
        outermost = &definitions[*id].body;
    }
    let root = match outermost {
        Body::Struct(body) if body.is_lenient => of_type(&Type::Named(0)).or_null(),
        _ => of_type(&Type::Named(0)),
    };
    let definitions = definitions.into_iter().enumerate();
    let definitions = definitions.map(|(id, it)| (id.to_string(), of_body(&it.body).into()));
    Canonical { root, definitions: definitions.collect() }.inlined().into()
}

fn of_body(body: &Body) -> Node {
    match body {
        Body::Struct(body) if body.is_lenient => Kinds::OBJECT.into(),
        Body::Struct(body) => of_struct(body),
        Body::Strings { .. } => Kinds::STRING.into(),
        // It has a variant for whatever else comes.
        Body::Union(_) => Node::default(),
        Body::Newtype(ty) | Body::Alias(ty) => of_type(ty),
    }
}

fn of_struct(Struct { fields, constants, extra, .. }: &Struct) -> Node {
    let constant =
        constants.iter().map(|(name, it)| (name, Keyword::Const(it.clone()).into(), true));
    let field = |field: &Field| {
        let mut node =
            if field.required { of_type(&field.ty) } else { of_type(&field.ty).or_null() };
        node.0.extend(
            field.description.as_deref().map(|it| Keyword::Note(Note::Description, it.into())),
        );
        node
    };
    let members: Vec<_> =
        constant.chain(fields.iter().map(|it| (&it.property, field(it), it.required))).collect();
    let required =
        members.iter().filter(|member| member.2).map(|member| member.0.clone()).collect();
    let properties = members.into_iter().map(|(name, node, _)| (name.clone(), node));
    let mut node = extra.as_ref().map_or_else(|| Kinds::OBJECT.into(), of_type);
    node.0.retain(
        |it| !matches!(it, Keyword::One(One::AdditionalProperties, any) if any == Node::ANY),
    );
    node.0.extend([
        Keyword::Required(required),
        Keyword::Named(Named::Properties, properties.collect()),
    ]);
    node
}

fn of_type(ty: &Type) -> Node {
    let of_kind =
        |kinds: Kinds, keywords: Vec<Keyword>| [kinds.into()].into_iter().chain(keywords).collect();
    let between = |least: i64, most: u64| {
        let bounds = [(Bound::Minimum, least.into()), (Bound::Maximum, most.into())];
        of_kind(Kinds::INTEGER, bounds.map(|(it, limit)| Keyword::Bound(it, limit)).into())
    };
    match ty {
        Type::Any => Node::default(),
        Type::Never => Kinds::NONE.into(),
        Type::Null => Kinds::NULL.into(),
        Type::Bool => Kinds::BOOLEAN.into(),
        Type::Integer => Kinds::INTEGER.into(),
        Type::F64 => Kinds::NUMBER.into(),
        Type::String => Kinds::STRING.into(),
        Type::I64 => between(i64::MIN, i64::MAX as u64),
        Type::U64 => between(0, u64::MAX),
        Type::Formatted(it) => {
            of_kind(Kinds::STRING, vec![Keyword::AssertedFormat(it.format().to_owned())])
        }
        Type::File => file_schema(),
        Type::Option(inner) => of_type(inner).or_null(),
        Type::Boxed(inner) => of_type(inner),
        Type::Vec(element) => {
            of_kind(Kinds::ARRAY, vec![Keyword::One(One::Items, of_type(element))])
        }
        Type::Map(value) => {
            of_kind(Kinds::OBJECT, vec![Keyword::One(One::AdditionalProperties, of_type(value))])
        }
        Type::Tuple(members) => {
            let length = [Count::MinItems, Count::MaxItems]
                .map(|it| Keyword::Count(it, members.len() as u64));
            let members = Keyword::List(List::PrefixItems, members.iter().map(of_type).collect());
            of_kind(Kinds::ARRAY, length.into_iter().chain([members]).collect())
        }
        Type::Named(id) => Keyword::Ref(id.to_string()).into(),
    }
}
