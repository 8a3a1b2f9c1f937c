//! Shapes an object as a struct or a map.

use std::collections::HashSet;

use agentbind_core::credential::names_secret;
use agentbind_core::exact::Map;
use agentbind_core::schema::{Keyword, Named, Node, Note, One};

use super::conjunction::{Conjunction, UNIONS, normal, patterns};
use super::data::equal_sibling;
use super::rules::merge;
use super::{Shaped, Shaper};
use crate::Mode;
use crate::hint::{Hint, Origin};
use crate::model::{Body, Field, Id, Struct, Type};

/// The run time marks the constants that it has read in 64 bits.
const MAX_CONSTANTS: usize = 63;

impl<'a> Shaper<'a> {
    pub(super) fn object(&mut self, conjunction: &Conjunction<'a>, hint: &Hint) -> Shaped {
        if hint.origin == Origin::Root
            || !conjunction.property_names().is_empty()
            || conjunction.is_closed()
        {
            let id = self.define(conjunction, hint, Body::Struct(Struct::default()), Vec::new());
            self.structs.push_back((id, conjunction.clone()));
            return Type::Named(id).into();
        }
        let mut map = self.unlisted(conjunction, &[], &hint.element());
        map.rules.extend(self.own_rules(conjunction));
        map.rules.extend(self.value_rule(conjunction));
        map
    }

    pub(super) fn fill_struct(&mut self, id: Id, conjunction: &Conjunction<'a>) {
        let hint = self.definitions[id].hint.clone();
        let required: HashSet<&str> = conjunction.required().collect();
        let names = conjunction.property_names();
        let is_lenient = self.mode == Mode::Open && self.source.is_lenient;
        let mut body = Struct { is_lenient, ..Struct::default() };
        let mut field_rules = Map::new();
        for &name in &names {
            let is_required = required.contains(name);
            let mut schemas = conjunction.property(name);
            if self.mode == Mode::Open {
                schemas.retain(|schema| !schema.is_false());
            }
            let property = self.conjunction(&schemas);
            let constant = property
                .constant()
                .map(normal)
                .filter(|value| value.is_string() || value.is_boolean() || value.is_i64());
            match constant.filter(|_| is_required) {
                Some(value) if self.mode == Mode::Open => body.tags.push((name.into(), value)),
                Some(value) if body.constants.len() < MAX_CONSTANTS => {
                    body.constants.push((name.to_owned(), value));
                    continue;
                }
                _ => {}
            }
            // What must equal a required property has that property's type.
            if let [only] = schemas[..]
                && let Some(sibling) =
                    equal_sibling(only).filter(|sibling| required.contains(sibling))
            {
                schemas = conjunction.property(sibling);
            }
            let shaped = self.member(&schemas, &hint.child(name));
            if !shaped.rules.is_empty() {
                field_rules.insert(name.to_owned(), merge(shaped.rules));
            }
            let is_text = [Type::String, Type::Option(Type::String.into())].contains(&shaped.ty);
            body.fields.push(Field {
                property: name.to_owned(),
                ty: shaped.ty,
                required: is_required && !is_lenient,
                description: property.description(),
                default: property
                    .note(Note::Default)
                    .filter(|value| !is_required && !value.is_null())
                    .map(normal),
                secret: self.is_password(&property, 0) || is_text && names_secret(name),
            });
        }
        let mut rules = Vec::from_iter(
            (!field_rules.is_empty())
                .then(|| Keyword::Named(Named::Properties, field_rules).into()),
        );
        if is_lenient {
            body.extra = Some(Type::Map(Box::new(Type::Any)));
        } else if self.mode == Mode::Open || !conjunction.is_closed() {
            let hint = hint.child("extra property");
            let extra = self.unlisted(conjunction, &names, &hint);
            body.extra = Some(extra.ty);
            rules.extend(extra.rules);
        } else {
            // A closed struct refuses a property that it has no field for.
            body.fields.retain(|field| field.required || field.ty != Type::Never);
        }
        body.tags.sort_by(|a, b| a.0.cmp(&b.0));
        rules.extend(self.own_rules(conjunction));
        rules.extend(self.value_rule(conjunction));
        self.definitions[id].body = Body::Struct(body);
        self.definitions[id].rules = self.bundle(rules);
    }

    /// Also through unions and lists, which have no struct of their own to hide it.
    fn is_password(&self, value: &Conjunction<'a>, depth: usize) -> bool {
        let branches =
            UNIONS.iter().flat_map(|&union| value.schemas().flat_map(move |it| it.list(union)));
        let inside =
            |it: &'a Node| [One::Items, One::AdditionalProperties].map(|keyword| it.one(keyword));
        let mut parts = branches.chain(value.schemas().flat_map(inside).flatten());
        value.note(Note::Format).is_some_and(|format| format == "password")
            || (depth < 2
                && parts.any(|part| self.is_password(&self.conjunction(&[part]), depth + 1)))
    }

    /// The map of the properties that are not among `names`.
    fn unlisted(&mut self, conjunction: &Conjunction<'a>, names: &[&str], hint: &Hint) -> Shaped {
        // What is left once the listed properties are let through.
        let rule = |patterns: Option<Map<Node>>, additional: Node| -> Node {
            let listed = names.iter().map(|&name| (name.to_owned(), Node::default())).collect();
            let patterns = patterns.map(|it| Keyword::Named(Named::PatternProperties, it));
            let keywords = [Keyword::Named(Named::Properties, listed)].into_iter().chain(patterns);
            keywords.chain([Keyword::One(One::AdditionalProperties, additional)]).collect()
        };
        let (mut schemas, mut rules) = (Vec::new(), Vec::new());
        for schema in conjunction.schemas() {
            let additional = schema.one(One::AdditionalProperties);
            let Some(patterns) = patterns(schema) else {
                schemas.extend(additional.filter(|it| self.mode == Mode::Exact || !it.is_false()));
                continue;
            };
            let mut checked = patterns.clone();
            if patterns.len() == 1
                && additional.is_some_and(Node::is_false)
                && self.mode == Mode::Exact
            {
                schemas.extend(patterns.values());
                checked[0] = Node::default();
            }
            rules.push(rule(Some(checked), additional.cloned().unwrap_or_default()));
        }
        let mut rules = self.enforced(rules);
        let value = self.member(&schemas, hint);
        rules.extend((!value.rules.is_empty()).then(|| rule(None, merge(value.rules))));
        Shaped { ty: Type::Map(Box::new(value.ty)), rules }
    }
}
