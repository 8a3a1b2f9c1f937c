//! Ajv's `$data`: a rule that looks at another value is checked on the nearest type that holds both.

use std::collections::HashSet;

use agentbind_core::schema::{Keyword, Named, Node};

use crate::Schema;
use crate::table::climbs;

pub(super) struct References<'a> {
    source: &'a Schema,
    /// The most levels that any reference climbs. Nearly always 0.
    reach: usize,
}

impl<'a> References<'a> {
    pub fn new(source: &'a Schema) -> Self {
        let reach = source.table.data_reach(source.root()).unwrap_or(0);
        // No document is deeper.
        Self { source, reach: reach.min(129) }
    }

    /// Whether the schema looks at anything outside the value that it is applied to.
    pub fn leaves(&self, schema: &Node) -> bool {
        let mut seen = HashSet::new();
        let mut pending = Vec::from_iter((self.reach > 0).then_some((schema, 0)));
        while let Some((schema, depth)) = pending.pop() {
            if climbs(schema) > Some(depth) {
                return true;
            }
            let is_new = schema.reference().is_some_and(|name| seen.insert((name, depth)));
            pending.extend(self.source.target(schema).filter(|_| is_new).map(|it| (it, depth)));
            let deeper = schema.0.iter().flat_map(|keyword| {
                keyword
                    .children()
                    .map(move |child| (child, depth + usize::from(!keyword.is_in_place())))
            });
            pending.extend(deeper.filter(|&(_, depth)| depth < self.reach));
        }
        false
    }

    /// The rule for the properties and elements of `schema` that look outside themselves.
    pub fn joining_parts_of(&self, schema: &Node) -> Option<Node> {
        if self.reach == 0 {
            return None;
        }
        let is_other = |it: &&Keyword| {
            !it.is_in_place() && !matches!(it, Keyword::Named(Named::Properties, _))
        };
        if schema
            .0
            .iter()
            .filter(is_other)
            .flat_map(Keyword::children)
            .any(|part| self.leaves(part))
        {
            return Some(schema.clone());
        }
        let mut properties = schema.named(Named::Properties)?.clone();
        properties.retain(|_, property| self.leaves(property));
        (!properties.is_empty()).then(|| Keyword::Named(Named::Properties, properties).into())
    }

    /// With a reference that climbs out of the document, no type above takes the rules over.
    pub fn left_at_root(&self) -> Option<Node> {
        Some(self.source.root()).filter(|root| self.leaves(root)).cloned()
    }
}

/// The property of the same object that `schema` must equal.
pub(super) fn equal_sibling(schema: &Node) -> Option<&str> {
    schema.0.iter().find_map(|keyword| match keyword {
        Keyword::EqualsData(data) if data.levels_up == 1 && data.keys.len() == 1 => {
            Some(&*data.keys[0])
        }
        _ => None,
    })
}
