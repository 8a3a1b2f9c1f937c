//! The canonical form that every dialect is rewritten into.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use agentbind_core::exact::__support::Validator;
use agentbind_core::schema::{Canonical, Keyword, Named, Node, Note, One};
use serde_json::Value;

use crate::table::{Label, Table};

/// A self-contained JSON Schema 2020-12, made by a [`Resolver`](crate::Resolver).
///
/// Each reference is `#/$defs/NAME`, and no chain of references returns to where it started
/// without entering a property or an element. It has no identifiers, anchors or older spellings.
#[derive(Clone)]
pub struct Schema {
    root: Node,
    /// It may hold more than the root reaches, since a copy for each schema would cost too much.
    pub(crate) table: Arc<Table>,
    /// Whether the table is that of all tools of a catalog.
    pub(crate) is_of_catalog: bool,
    /// Whether its open types take any object, and keep what does not fit.
    pub(crate) is_lenient: bool,
    json: OnceLock<Value>,
}

impl Schema {
    /// The schema as JSON.
    pub fn as_value(&self) -> &Value {
        self.json.get_or_init(|| self.canonical().to_value())
    }

    pub(crate) fn new(root: Node, table: Arc<Table>, is_of_catalog: bool) -> Self {
        Self { root, table, is_of_catalog, is_lenient: false, json: OnceLock::new() }
    }

    /// With only the definitions that it reaches.
    pub(crate) fn canonical(&self) -> Canonical {
        Canonical::bundle(self.root.clone(), |name| self.table.definitions.get(name))
    }

    #[doc(hidden)]
    pub fn root(&self) -> &Node {
        &self.root
    }

    /// The definition that a schema refers to.
    pub(crate) fn target(&self, node: &Node) -> Option<&Node> {
        self.table.target(node)
    }

    /// The definitions of its table that have a label.
    pub(crate) fn labelled(&self) -> impl Iterator<Item = (&Label, &Node)> {
        let Table { definitions, labels, .. } = &*self.table;
        definitions.iter().filter_map(|(name, node)| Some((labels.get(name)?, &**node)))
    }

    /// A schema of its own for a part of this one.
    pub(crate) fn with_root(&self, part: Node) -> Self {
        Self {
            is_lenient: self.is_lenient,
            ..Self::new(part, self.table.clone(), self.is_of_catalog)
        }
    }

    /// The schema with only the keywords that `keep` wants, at every level.
    pub(crate) fn retain(self, keep: impl Fn(&Keyword) -> bool) -> Self {
        self.edited(|node| node.0.retain(&keep))
    }

    fn edited(self, mut edit: impl FnMut(&mut Node)) -> Self {
        let mut canonical = self.canonical();
        canonical.edit(&mut edit);
        canonical.into()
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
        Validator::of(&self.canonical())
    }

    pub fn without_descriptions(self) -> Self {
        self.retain(|it| !matches!(it, Keyword::Note(Note::Description, _)))
    }

    /// Whether any value in it has `format: password`.
    pub fn has_password(&self) -> bool {
        self.table.has_password(&self.root)
    }

    /// The names of its fields, at any depth, that have it. An empty name is the whole value.
    pub fn password_fields(&self) -> Vec<String> {
        self.table.password_fields(&self.root).into_iter().collect()
    }

    /// Whether it lists a property of this name, at any depth.
    pub fn has_field(&self, name: &str) -> bool {
        self.has_field_that(|it| it == name)
    }

    /// The same for any name that passes a test.
    pub fn has_field_that(&self, passes: impl Fn(&str) -> bool) -> bool {
        let lists = |node: &Node| {
            node.named(Named::Properties).is_some_and(|all| all.keys().any(|it| passes(it)))
        };
        self.canonical().nodes().any(lists)
    }

    /// How many schemas it is made of, with each definition that it reaches counted once.
    pub fn size(&self) -> usize {
        self.canonical().nodes().count()
    }

    /// Equal for schemas that are written alike, in the same order, in tables that are.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (
            self.root.to_value().to_string(),
            self.table.digest(),
            self.is_of_catalog,
            self.is_lenient,
        )
            .hash(&mut hasher);
        hasher.finish()
    }

    /// The schema of a result in which every field is optional, and a value that does not fit is kept.
    pub fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
    }

    pub fn is_lenient(&self) -> bool {
        self.is_lenient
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
    fn from(Canonical { root, definitions }: Canonical) -> Self {
        Self::new(root, Table::new(definitions).into(), false)
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.is_lenient == other.is_lenient && self.canonical() == other.canonical()
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(self.as_value()).finish()
    }
}
