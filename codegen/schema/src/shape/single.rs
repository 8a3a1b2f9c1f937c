//! Shapes a schema of one JSON type: an object as a struct or a map, an array as a list or a tuple,
//! and the scalars.

use std::collections::HashSet;

use agentbind_core::Kinds;
use agentbind_core::credential::names_secret;
use agentbind_core::exact::Map;
use agentbind_core::schema::{Bound, Count, Keyword, List, Named, Node, Note, One};
use serde_json::Value;

use super::conjunction::{Conjunction, UNIONS, normal, patterns};
use super::data::equal_sibling;
use super::rules::merge;
use super::{Shaped, Shaper};
use crate::Mode;
use crate::model::{Body, Field, Hint, Id, Origin, Struct, Type};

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
            let deprecated = schemas.iter().any(|it| self.source.table.is_deprecated(it));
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
                deprecated,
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

/// The lengths for which the run time has tuples.
const TUPLES: std::ops::RangeInclusive<usize> = 2..=6;

impl<'a> Shaper<'a> {
    pub(super) fn array(&mut self, conjunction: &Conjunction<'a>, hint: &Hint) -> Shaped {
        let mut rules = self.own_rules(conjunction);
        rules.extend(self.value_rule(conjunction));
        let item = hint.element();
        if let Some(length) = tuple_length(conjunction) {
            let member = |index| {
                let name = format!("{} {index}", item.own);
                self.member(&element(conjunction, index), &hint.child(name))
            };
            let (types, own): (_, Vec<_>) =
                (0..length).map(member).map(|shaped| (shaped.ty, shaped.rules)).unzip();
            if own.iter().any(|rules| !rules.is_empty()) {
                rules.push(
                    Keyword::List(List::PrefixItems, own.into_iter().map(merge).collect()).into(),
                );
            }
            return Shaped { ty: Type::Tuple(types), rules };
        }
        let mut shared = Vec::new();
        for schema in conjunction.schemas() {
            let items = schema.one(One::Items);
            match schema.list(List::PrefixItems) {
                [] => shared.extend(items),
                prefix => {
                    let rest = Keyword::One(One::Items, items.cloned().unwrap_or_default());
                    let prefix = Keyword::List(List::PrefixItems, prefix.to_vec());
                    rules.extend(self.enforced(vec![Node(vec![prefix, rest])]));
                }
            }
        }
        let element = self.member(&shared, &item);
        if !element.rules.is_empty() {
            rules.push(Keyword::One(One::Items, merge(element.rules)).into());
        }
        Shaped { ty: Type::Vec(Box::new(element.ty)), rules }
    }
}

/// The one length that the array can have, if its elements are described one by one.
fn tuple_length(conjunction: &Conjunction<'_>) -> Option<usize> {
    let closed = conjunction.schemas().filter(|it| it.one(One::Items).is_some_and(Node::is_false));
    let closed = closed.map(|schema| schema.list(List::PrefixItems).len());
    let longest = conjunction.counts(Count::MaxItems).chain(closed).min()?;
    let is_fixed =
        conjunction.counts(Count::MinItems).max()? == longest && TUPLES.contains(&longest);
    let is_described =
        conjunction.keywords().any(|it| matches!(it, Keyword::List(List::PrefixItems, _)));
    (is_fixed && is_described).then_some(longest)
}

/// The schemas that apply to one element.
fn element<'a>(conjunction: &Conjunction<'a>, index: usize) -> Vec<&'a Node> {
    conjunction.schemas().filter_map(|schema| schema.element(index)).collect()
}

/// zod bounds every integer by this. It is no limit that a caller thinks about.
const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

impl<'a> Shaper<'a> {
    pub(super) fn scalar(&mut self, conjunction: &Conjunction<'a>, hint: &Hint) -> Shaped {
        let mut rules = self.own_rules(conjunction);
        let count = conjunction.values.as_ref().map(Vec::len);
        let ty = match (conjunction.kinds, &conjunction.values) {
            (Kinds::NULL, _) => return Shaped { ty: Type::Null, rules },
            (Kinds::BOOLEAN, _) => {
                rules.extend(self.value_rule(conjunction).into_iter().filter(|_| count == Some(1)));
                return Shaped { ty: Type::Bool, rules };
            }
            (Kinds::STRING, Some(values)) => {
                let values =
                    values.iter().filter_map(|value| Some((value.as_str()?.to_owned(), None)));
                let body =
                    Body::Strings { values: values.collect(), open: self.mode == Mode::Open };
                return Type::Named(self.define(conjunction, hint, body, rules)).into();
            }
            (Kinds::STRING, None) => self.string(conjunction),
            (Kinds::INTEGER, _) if !self.has_newtypes => plain_integer(conjunction),
            (Kinds::INTEGER, _) if fits_i64(conjunction) => Type::I64,
            (Kinds::INTEGER, _) => Type::Integer,
            _ => Type::F64,
        };
        rules.extend(self.value_rule(conjunction));
        let safe = [(Bound::Minimum, -MAX_SAFE_INTEGER), (Bound::Maximum, MAX_SAFE_INTEGER)];
        let safe = Node(safe.map(|(bound, limit)| Keyword::Bound(bound, limit.into())).into());
        if !self.has_newtypes || rules == [safe] {
            return Shaped { ty, rules };
        }
        self.self_checking(conjunction, hint, Shaped { ty, rules }).into()
    }

    fn string(&self, conjunction: &Conjunction<'a>) -> Type {
        let mut formats = self.formats.iter();
        let format = conjunction.note(Note::Format).and_then(Value::as_str);
        formats
            .find(|it| Some(it.format()) == format)
            .map_or(Type::String, |&it| Type::Formatted(it))
    }
}

fn fits_i64(conjunction: &Conjunction<'_>) -> bool {
    let fits = |limit: &Value| {
        normal(limit).is_i64() || limit.as_f64().is_some_and(|limit| limit.abs() < 9e18)
    };
    let bounded = |is_lower| {
        conjunction.keywords().any(|it| {
                matches!(it, Keyword::Bound(bound, _) if bound.is_lower() == is_lower && fits(&it.to_value()))
            })
    };
    conjunction.values.as_ref().is_some_and(|values| values.iter().copied().all(fits))
        || (bounded(true) && bounded(false))
}

/// `i64`, unless a bound, a listed value or the format is past it.
fn plain_integer(conjunction: &Conjunction<'_>) -> Type {
    let bounds = conjunction.keywords().filter_map(|keyword| match keyword {
        Keyword::Bound(bound, limit) => Some((bound.is_lower(), limit.as_f64()?)),
        _ => None,
    });
    let values = conjunction.values.iter().flatten().filter_map(|value| value.as_f64());
    let limits: Vec<_> = bounds.chain(values.map(|value| (value < 0.0, value))).collect();
    // As floats, since JavaScript writes the ends of 64 bits rounded.
    let least = limits.iter().filter(|it| it.0).map(|it| it.1).reduce(f64::min);
    let most = limits.iter().map(|it| it.1).fold(0.0, f64::max);
    let is_uint64 = conjunction.note(Note::Format).is_some_and(|name| name == "uint64");
    let is_signed = least.map_or(!is_uint64, |least| least < 0.0);
    match (least.unwrap_or(0.0) < i64::MIN as f64, is_uint64 || most > i64::MAX as f64) {
        (false, false) => Type::I64,
        (false, true) if !is_signed && most <= u64::MAX as f64 => Type::U64,
        _ => Type::Integer,
    }
}
