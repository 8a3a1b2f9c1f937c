//! The canonical form that every dialect is rewritten into.

use std::fmt;
use std::sync::OnceLock;

use agentbind_core::exact::__support::Validator;
use agentbind_core::schema::{Canonical, Keyword, Named, Node, Note, One};
use serde_json::Value;

/// A self-contained JSON Schema 2020-12, made by a [`Resolver`](crate::Resolver).
///
/// Each reference is `#/$defs/NAME`, and no chain of references returns to where it started
/// without entering a property or an element. It has no identifiers, anchors or older spellings.
#[derive(Clone)]
pub struct Schema {
    pub(crate) canonical: Canonical,
    json: OnceLock<Value>,
}

impl Schema {
    /// The schema as JSON.
    pub fn as_value(&self) -> &Value {
        self.json.get_or_init(|| self.canonical.to_value())
    }

    pub(crate) fn root(&self) -> &Node {
        &self.canonical.root
    }

    /// The definition that a schema refers to.
    pub(crate) fn target(&self, node: &Node) -> Option<&Node> {
        self.canonical.target(node)
    }

    /// A schema of its own for a part of this one.
    pub(crate) fn with_root(&self, part: Node) -> Self {
        Canonical::bundle(part, |name| self.canonical.definitions.get(name)).into()
    }

    /// The schema with only the keywords that `keep` wants, at every level.
    pub(crate) fn retain(self, keep: impl Fn(&Keyword) -> bool) -> Self {
        self.edited(|node| node.0.retain(&keep))
    }

    fn edited(mut self, mut edit: impl FnMut(&mut Node)) -> Self {
        self.canonical.edit(&mut edit);
        self.canonical.into()
    }
}

/// A property that another rule depends on.
#[doc(hidden)]
pub struct Condition {
    pub key: String,
    /// Whether the rule is that the two are equal.
    pub is_copied: bool,
}

// For the other agentbind crates.
#[doc(hidden)]
impl Schema {
    pub fn validator(&self) -> Validator {
        Validator::of(&self.canonical)
    }

    /// Whether any value in it has `format: password`.
    pub fn has_password(&self) -> bool {
        self.canonical
            .nodes()
            .any(|node| node.note(Note::Format).is_some_and(|it| it == "password"))
    }

    /// The schema with each property made optional that is marked, as by `readOnly`.
    pub fn without_requiring(self, mark: Note) -> Self {
        let has_mark = |node: &Node| node.note(mark).is_some_and(|it| it == true);
        if !self.canonical.nodes().any(has_mark) {
            return self;
        }
        self.clone().edited(|node| {
            let property = |name: &String| node.named(Named::Properties)?.get(name);
            let is_marked = |it: &Node| has_mark(it) || self.target(it).is_some_and(has_mark);
            let kept = node.required().iter().filter(|name| !property(name).is_some_and(is_marked));
            let kept: Vec<_> = kept.cloned().collect();
            if kept.len() < node.required().len() {
                node.set(Keyword::Required(kept));
            }
        })
    }

    /// The schema without its `if` and `$data` rules, and the properties that those read.
    pub fn without_conditions(self) -> (Self, Vec<Condition>) {
        let mut conditions = Vec::new();
        let rest = self.edited(|node| {
            let tested = node.one(One::If).and_then(|test| test.named(Named::Properties));
            let tested = tested.into_iter().flat_map(|all| all.keys()).map(|key| (key, false));
            let copied = node.0.iter().filter_map(|it| Some((it.data()?.keys.last()?, true)));
            conditions.extend(
                tested
                    .chain(copied)
                    .map(|(key, is_copied)| Condition { key: key.clone(), is_copied }),
            );
            let is_branch =
                |it: &Keyword| matches!(it, Keyword::One(One::If | One::Then | One::Else, _));
            node.0.retain(|keyword| !is_branch(keyword) && keyword.data().is_none());
        });
        (rest, conditions)
    }
}

#[doc(hidden)]
impl From<Canonical> for Schema {
    fn from(canonical: Canonical) -> Self {
        Self { canonical, json: OnceLock::new() }
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.canonical == other.canonical
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(self.as_value()).finish()
    }
}
