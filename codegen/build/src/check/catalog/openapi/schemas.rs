//! Resolves the schemas of one OpenAPI document.

use std::cell::RefCell;

use agentbind_core::schema::Node;
use agentbind_schema::{Problem, Resolver, Schema};

use crate::check::catalog::entry::Entry;
use crate::check::{Context, types};
use crate::load::Document;

/// The schemas of one document.
pub struct Schemas<'a> {
    pub document: &'a Document,
    pub resolver: RefCell<Resolver<'a>>,
}

impl Schemas<'_> {
    /// Reports the warnings of the schemas that were read since the last call.
    pub fn warn(&self, cx: &mut Context<'_>) {
        types::report(cx, self.document, "", self.resolver.borrow_mut().take_warnings());
    }

    /// The schema at `entry`, to be bundled with others.
    pub fn fragment(&self, entry: &Entry) -> Result<Node, Vec<Problem>> {
        self.resolver.borrow_mut().fragment(&entry.pointer)
    }

    pub fn bundle(&self, root: Node) -> Schema {
        self.resolver.borrow().bundle(root)
    }
}
