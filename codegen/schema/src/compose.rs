//! Schemas that are made of others, as those of a recipe are of its tools', and objects that are
//! made of the properties of several.

use std::collections::HashMap;
use std::sync::Arc;

use agentbind_core::Kinds;
use agentbind_core::exact::Map;
use agentbind_core::schema::{Canonical, Keyword, List, Named, Node, Note, One, Pick};
use serde_json::Value;

use crate::Schema;
use crate::table::Table;

/// A property of an object: its name, its schema, and whether it is required.
pub type Property = (String, Schema, bool);

#[doc(hidden)]
impl Schema {
    /// The schema that accepts everything.
    pub fn any() -> Self {
        Canonical::default().into()
    }

    /// A schema that is written in the canonical form.
    pub fn of_canonical(schema: &Value) -> Self {
        Canonical::read(schema).into()
    }

    /// An array of such values.
    pub fn in_array(&self) -> Self {
        self.with_root(Node(vec![
            Kinds::ARRAY.into(),
            Keyword::One(One::Items, self.root().clone()),
        ]))
    }

    /// The reverse of [`Self::in_array`].
    pub fn element(&self) -> Option<Self> {
        Some(self.with_root(self.root().one(One::Items)?.clone()))
    }

    /// Such a value, or `null`.
    pub fn or_null(&self) -> Self {
        self.with_root(
            Keyword::List(List::AnyOf, vec![self.root().clone(), Kinds::NULL.into()]).into(),
        )
    }

    /// Such a value, but never `null`.
    pub fn without_null(&self) -> Self {
        match crate::Outline::of(self).kinds().meets(Kinds::NULL) {
            true => {
                let both = vec![self.root().clone(), (Kinds::ALL - Kinds::NULL).into()];
                self.with_root(Keyword::List(List::AllOf, both).into())
            }
            false => self.clone(),
        }
    }

    /// A value of any of these schemas.
    pub fn any_of(schemas: Vec<Self>) -> Self {
        let names = (0..).map(|index: usize| index.to_string());
        let object = Self::object(names.zip(schemas).map(|(a, b)| (a, b, false)).collect(), true);
        let branches = object.root().named(Named::Properties).into_iter().flatten();
        let branches = branches.map(|(_, node)| node.clone()).collect();
        object.with_root(Keyword::List(List::AnyOf, branches).into())
    }

    /// Each branch that a status picks, with the statuses as OpenAPI writes them.
    pub fn by_status(&self) -> Vec<(Vec<String>, Self)> {
        let branch = |node: &Node| {
            let pick = Pick::of(node).filter(|it| it.property.is_none())?;
            Some((pick.values, self.with_root(node.clone())))
        };
        self.root().list(List::AnyOf).iter().filter_map(branch).collect()
    }

    /// The same, with this description in place of any other.
    pub fn described(&self, text: &str) -> Self {
        let mut root = self.root().clone();
        if !text.trim().is_empty() {
            root.set(Keyword::Note(Note::Description, text.into()));
        }
        self.with_root(root)
    }

    /// An object of these properties. Unless it `is_open`, it has no others.
    pub fn object(properties: Vec<Property>, is_open: bool) -> Self {
        let required: Vec<_> = properties.iter().filter(|it| it.2).map(|it| it.0.clone()).collect();
        let (mut tables, mut definitions) = (Vec::<Arc<Table>>::new(), Map::new());
        let (mut nodes, mut labels) = (Map::new(), HashMap::new());
        for (name, schema, _) in properties {
            let mut part = schema.canonical();
            if !part.definitions.is_empty() {
                let known = tables.iter().position(|it| Arc::ptr_eq(it, &schema.table));
                let index = known.unwrap_or(tables.len());
                tables.extend(known.is_none().then(|| schema.table.clone()));
                // Two documents may use one name for different things.
                let renamed = |name: &str| {
                    if index == 0 { name.to_owned() } else { format!("{name}.{index}") }
                };
                if index > 0 {
                    part.edit(&mut |node| {
                        node.reference()
                            .map(renamed)
                            .into_iter()
                            .for_each(|it| node.set(Keyword::Ref(it)));
                    });
                }
                for (name, definition) in part.definitions {
                    if let Some(label) = schema.table.labels.get(&name) {
                        labels.insert(renamed(&name), label.clone());
                    }
                    definitions.insert(renamed(&name), definition);
                }
            }
            nodes.insert(name, part.root);
        }
        let mut root = Node(vec![Kinds::OBJECT.into(), Keyword::Named(Named::Properties, nodes)]);
        root.0.extend((!required.is_empty()).then_some(Keyword::Required(required)));
        root.0.extend(
            (!is_open).then(|| Keyword::One(One::AdditionalProperties, Kinds::NONE.into())),
        );
        let mut table = Table::new(definitions);
        table.labels = labels;
        Self::new(root, table.into(), false)
    }

    /// The definitions of all tools of its catalog, if it has no others, and what tells them from another set.
    pub fn catalog_definitions(&self) -> Option<(usize, impl Fn() -> Value)> {
        let definitions =
            || Canonical { root: Node::default(), definitions: self.table.definitions.clone() };
        self.is_of_catalog
            .then(|| (Arc::as_ptr(&self.table).addr(), move || definitions().to_value()))
    }
}

/// How many `$ref` and `allOf` it may be made of.
const MAX_PIECES: usize = 64;

/// An object with listed fields, and with no rule that ties them together.
#[derive(Default)]
pub struct Fields<'a> {
    /// The schema of each.
    pub properties: Map<Node>,
    /// Those that it must have.
    pub required: Vec<&'a String>,
    /// Its `additionalProperties`.
    pub others: Option<&'a Node>,
    /// If it is a parent, all fields of each child, and the tags that pick the child.
    pub children: Vec<(Pick, Fields<'a>)>,
}

impl<'a> Fields<'a> {
    /// `None` if the schema is of anything else.
    pub fn of(schema: &'a Schema) -> Option<Self> {
        Self::within(schema, schema.root())
    }

    fn within(schema: &'a Schema, root: &'a Node) -> Option<Self> {
        let mut fields = Self::default();
        let mut pieces = vec![root];
        for _ in 0..MAX_PIECES {
            let Some(piece) = pieces.pop() else {
                for name in &fields.required {
                    fields.properties.entry((*name).clone()).or_default();
                }
                let is_closed = fields.others.is_some_and(Node::is_false);
                return (is_closed || !fields.properties.is_empty()).then_some(fields);
            };
            for keyword in &piece.0 {
                match keyword {
                    Keyword::Ref(_) => pieces.extend(schema.target(piece)),
                    Keyword::List(List::AllOf, all) => pieces.extend(all.iter().rev()),
                    Keyword::Named(Named::Properties, all) => {
                        all.iter().for_each(|it| fields.add(it))
                    }
                    Keyword::Required(names) => fields.required.extend(names),
                    Keyword::One(One::AdditionalProperties, others) => fields.others = Some(others),
                    Keyword::Type(kinds, _) if *kinds - Kinds::NULL == Kinds::OBJECT => {}
                    Keyword::Note(..) => {}
                    Keyword::List(List::AnyOf, all) => {
                        pieces.push(fields.add_branches(schema, all)?)
                    }
                    _ => return None,
                }
            }
        }
        None
    }

    /// Takes in the children of a family, and gives its base. Of an object or `null` it gives the object.
    fn add_branches(&mut self, schema: &'a Schema, branches: &'a [Node]) -> Option<&'a Node> {
        let (last, others) = branches.split_last()?;
        if let [object] = others
            && last.kinds() == Kinds::NULL
        {
            return Some(object);
        }
        Pick::of(last).filter(|base| base.values.is_empty())?;
        for child in others {
            self.children.push((Pick::of(child)?, Self::within(schema, child)?));
        }
        Some(last)
    }

    fn add(&mut self, (name, node): (&String, &Node)) {
        let merged = match self.properties.get(name) {
            Some(earlier) => Keyword::List(List::AllOf, vec![earlier.clone(), node.clone()]).into(),
            None => node.clone(),
        };
        self.properties.insert(name.clone(), merged);
    }
}
