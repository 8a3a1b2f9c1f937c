//! Ajv's `$data`: a rule that looks at another value is checked on the nearest type that holds both.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::Schema;
use crate::schema::{Applies, children, children_under, data_reference, levels_up, referenced};

pub(super) struct References<'a> {
    source: &'a Schema,
    /// The most levels that any reference climbs. Nearly always 0.
    reach: usize,
}

impl<'a> References<'a> {
    pub fn new(source: &'a Schema) -> Self {
        let definitions = source.as_value().get("$defs").and_then(Value::as_object);
        let mut pending: Vec<_> = definitions.into_iter().flat_map(|all| all.values()).collect();
        pending.push(source.as_value());
        let mut reach = 0;
        while let Some(schema) = pending.pop() {
            reach = reach.max(climbs(schema));
            pending.extend(children(schema).map(|(_, child)| child));
        }
        // No document is deeper.
        Self { source, reach: reach.min(129) }
    }

    /// Whether the schema looks at anything outside the value that it is applied to.
    pub fn leaves(&self, schema: &Value) -> bool {
        let mut seen = HashSet::new();
        let mut pending = Vec::from_iter((self.reach > 0).then_some((schema, 0)));
        while let Some((schema, depth)) = pending.pop() {
            if climbs(schema) > depth {
                return true;
            }
            let name = referenced(schema).filter(|name| seen.insert((*name, depth)));
            pending.extend(
                name.and_then(|name| self.source.named(name)).map(|target| (target, depth)),
            );
            let deeper = children(schema)
                .map(|(applies, child)| (child, depth + usize::from(applies == Applies::Inside)));
            pending.extend(deeper.filter(|&(_, depth)| depth < self.reach));
        }
        false
    }

    /// The rule for the properties and elements of `schema` that look outside themselves.
    pub fn joining_parts_of(&self, schema: &Value) -> Option<Value> {
        let keywords = schema.as_object().filter(|_| self.reach > 0)?;
        let leaves_part = |(applies, part)| applies == Applies::Inside && self.leaves(part);
        let mut others = keywords.iter().filter(|(keyword, _)| *keyword != "properties");
        if others
            .any(|(keyword, value)| children_under(keyword, value).into_iter().any(leaves_part))
        {
            return Some(schema.clone());
        }
        let mut properties = keywords.get("properties")?.as_object()?.clone();
        properties.retain(|_, property| self.leaves(property));
        (!properties.is_empty()).then(|| json!({ "properties": properties }))
    }

    /// With a reference that climbs out of the document, no type above takes the rules over.
    pub fn left_at_root(&self) -> Option<Value> {
        Some(self.source.as_value()).filter(|root| self.leaves(root)).cloned()
    }
}

fn climbs(schema: &Value) -> usize {
    let values = schema.as_object().into_iter().flat_map(|keywords| keywords.values());
    values.filter_map(data_reference).filter_map(levels_up).max().unwrap_or(0)
}

/// The property of the same object that `schema` must equal.
pub(super) fn equal_sibling(schema: &Value) -> Option<&str> {
    data_reference(schema.get("const")?)?
        .strip_prefix("1/")
        .filter(|name| !name.contains(['/', '~']))
}
