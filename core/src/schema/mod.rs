//! The canonical form of JSON Schema, as Rust types.
//!
//! This is the only place that reads a keyword by its name. `agentbind-schema` makes the form and
//! answers questions about it, and the validator enforces it.

mod inline;
pub(crate) mod node;

use std::sync::Arc;

use serde_json::Value;

pub use self::node::{
    ASSERTED_FORMAT, Bound, Count, DEFINITIONS, Data, Keyword, List, Named, Node, Note, One, Pick,
};
use crate::types::Map;

/// A schema, and the definitions that it reaches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Canonical {
    /// The schema of the whole document.
    pub root: Node,
    /// Shared between the schemas of one document.
    pub definitions: Map<Arc<Node>>,
}

impl Canonical {
    /// Joins `root` with the definitions that it reaches, in the order in which they are met.
    pub fn bundle<'a>(root: Node, lookup: impl Fn(&str) -> Option<&'a Arc<Node>>) -> Self {
        let mut definitions = Map::new();
        let mut pending = vec![&root];
        while let Some(node) = pending.pop() {
            if let Some(name) = node.reference().filter(|name| !definitions.contains_key(*name))
                && let Some(definition) = lookup(name)
            {
                definitions.insert(name.to_owned(), Arc::clone(definition));
                pending.push(definition);
            }
            pending.extend(node.children());
        }
        Self { root, definitions }
    }

    /// Reads what [`Self::to_value`] wrote.
    pub fn read(schema: &Value) -> Self {
        let definitions = schema["$defs"].as_object().into_iter().flatten();
        let definitions = definitions.map(|(name, it)| (name.clone(), Node::read(it).into()));
        Self { root: Node::read(schema), definitions: definitions.collect() }
    }

    /// The schema as JSON Schema 2020-12.
    pub fn to_value(&self) -> Value {
        let mut schema = self.root.to_value();
        if !self.definitions.is_empty() && schema.is_object() {
            schema["$defs"] =
                self.definitions.iter().map(|(name, it)| (name, it.to_value())).collect();
        }
        schema
    }

    /// The definition that a schema refers to.
    pub fn target(&self, node: &Node) -> Option<&Node> {
        Some(self.definitions.get(node.reference()?)?)
    }

    /// Every schema in it.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        let mut pending: Vec<_> =
            self.definitions.values().map(|it| &**it).chain([&self.root]).collect();
        std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.children())))
    }

    /// Changes every schema in it.
    pub fn edit(&mut self, edit: &mut dyn FnMut(&mut Node)) {
        self.root.edit(edit);
        self.definitions.values_mut().for_each(|node| Arc::make_mut(node).edit(edit));
    }
}
