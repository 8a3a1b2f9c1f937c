//! The properties of a plain object schema, for merging with those of other objects.

use agentbind_core::exact::Map;
use agentbind_core::schema::{Keyword, List, Named, Node, Note, One};
use serde_json::json;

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
}

impl<'a> Fields<'a> {
    /// `None` if the schema is of anything else.
    pub fn of(schema: &'a Schema) -> Option<Self> {
        let mut fields = Self::default();
        let mut pieces = vec![schema.root()];
        for _ in 0..MAX_PIECES {
            let Some(piece) = pieces.pop() else {
                for name in &fields.required {
                    fields.properties.entry((*name).clone()).or_default();
                }
                return (!fields.properties.is_empty()).then_some(fields);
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
                    // Released bindings keep a body with any other spelling in one argument.
                    Keyword::Type(_, it) if *it == "object" || *it == json!(["object", "null"]) => {
                    }
                    Keyword::Note(
                        Note::Title | Note::Description | Note::Default | Note::Deprecated,
                        _,
                    ) => {}
                    _ => return None,
                }
            }
        }
        None
    }

    fn add(&mut self, (name, node): (&String, &Node)) {
        let merged = match self.properties.get(name) {
            Some(earlier) => Keyword::List(List::AllOf, vec![earlier.clone(), node.clone()]).into(),
            None => node.clone(),
        };
        self.properties.insert(name.clone(), merged);
    }
}
