//! The schema of `exact::File`, and where it stands for OpenAPI's strings of bytes.

use agentbind_core::Kinds;
use agentbind_core::schema::{Keyword, List, Named, Node, Note, One};
use serde_json::json;

use crate::Schema;

/// A list of files in a property of a branch that may be `null`, behind references.
const MAX_DEPTH: usize = 8;

/// A file as JSON. A string is none, since it may as well be the name of one.
pub fn file_schema() -> Node {
    let text = |about: &str| json!({ "type": "string", "description": about });
    Node::read(&json!({
        "type": "object",
        "properties": {
            "text": text("Its bytes, if they are UTF-8."),
            "base64": text("Its bytes in Base64, if they are not."),
            "handle": text("What stands for its bytes within one process, if they are not in memory."),
            "name": text("Its name."),
            "media_type": text("Its media type."),
        },
        "additionalProperties": false,
        "if": { "required": ["base64"] },
        "then": { "not": { "type": "object", "required": ["text"] } },
        "else": { "if": { "required": ["handle"] }, "else": { "required": ["text"] } },
        "x-file": true,
    }))
}

#[doc(hidden)]
impl Schema {
    /// Whether it is a string of bytes: `format: binary`.
    pub fn is_binary(&self) -> bool {
        self.table.pieces(self.root()).into_iter().any(is_binary)
    }

    /// Whether it is a string of bytes, or has one as an element, a branch or a property.
    pub fn has_file(&self) -> bool {
        [false, true].into_iter().any(|it| self.with_files(self.root(), it).is_some())
    }

    /// `node` with a file for each string of bytes that it is, or that is an element or a branch of
    /// it, and with `in_properties` a property. `None` if it has none.
    pub fn with_files(&self, node: &Node, in_properties: bool) -> Option<Node> {
        self.files_within(node, in_properties, MAX_DEPTH)
    }

    fn files_within(&self, node: &Node, in_properties: bool, depth: usize) -> Option<Node> {
        let depth = depth.checked_sub(1)?;
        if is_binary(node) {
            let file = file_schema();
            let mut file = match node.kinds().meets(Kinds::NULL) && node.kinds() != Kinds::ALL {
                true => Keyword::List(List::AnyOf, vec![file, Kinds::NULL.into()]).into(),
                false => file,
            };
            let about = node.note(Note::Description).cloned();
            file.0.extend(about.map(|about| Keyword::Note(Note::Description, about)));
            return Some(file);
        }
        self.table.rewritten(node, &mut |keyword, _, inner| match keyword {
            Keyword::Named(Named::Properties, _) if in_properties => {
                self.files_within(inner, false, depth)
            }
            Keyword::One(One::Items, _) if !in_properties => self.files_within(inner, false, depth),
            _ if keyword.is_in_place() => self.files_within(inner, in_properties, depth),
            _ => None,
        })
    }
}

fn is_binary(node: &Node) -> bool {
    node.note(Note::Format).is_some_and(|format| format == "binary")
        && node.kinds().meets(Kinds::STRING)
}
