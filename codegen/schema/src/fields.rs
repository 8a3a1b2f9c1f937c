//! The properties of a plain object schema, for merging with those of other objects.

use agentbind_core::Kinds;
use agentbind_core::exact::Map;
use agentbind_core::schema::{Keyword, List, Named, Node, One, Pick};

use crate::Schema;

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
