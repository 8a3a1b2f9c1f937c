//! A parsed file.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::node::{self, Node, NodeValue};
use super::{Syntax, json, kind, yaml};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::syntax;
use crate::source::{Locate, Location, Source, Span};

/// A file's value, which can say where each of its parts was written. Cheap to clone.
#[derive(Clone)]
pub struct Document {
    shared: Arc<DocumentData>,
    /// The pointer of the part of the file that counts as the document.
    root: &'static str,
}

struct DocumentData {
    source: Source,
    value: Value,
    /// Most files have no diagnostic, so spans come from a second parse, when one is asked for.
    tree: OnceLock<Node>,
    /// For each part of a revised value that the text has elsewhere, the pointer that it has there.
    moves: HashMap<String, String>,
}

impl Document {
    /// Parses a file. A file that does not parse has exactly one diagnostic.
    #[doc(hidden)]
    pub fn parse(source: Source) -> Result<Self, Diagnostic> {
        let value = match Syntax::of(&source) {
            Syntax::Json => json::value(&source),
            Syntax::Yaml => yaml::parse(&source).map(|tree| tree.to_value()),
        };
        let value = value.map_err(|error| merge_conflict(&source).unwrap_or(error))?;
        // YAML reads a file that is one big conflict as a string.
        if let Some(conflict) = value.as_str().and_then(|_| merge_conflict(&source)) {
            return Err(conflict);
        }
        Ok(Self::new(source, value, HashMap::new()))
    }

    fn new(source: Source, value: Value, moves: HashMap<String, String>) -> Self {
        let shared = Arc::new(DocumentData { source, value, tree: OnceLock::new(), moves });
        Self { shared, root: "" }
    }

    /// The same text with another value, so that a file can be checked as it will be after a change.
    /// `moves` says, by their new pointers, where the text has the parts that moved.
    pub(crate) fn revised(&self, value: Value, moves: HashMap<String, String>) -> Self {
        Self::new(self.source().clone(), value, moves)
    }

    /// The result of a saved JSON-RPC response. Any other document stays as it is.
    pub(super) fn without_envelope(self) -> Self {
        let value = self.value();
        let is_envelope = value.get("tools").is_none() && value.get("result").is_some();
        if is_envelope { Self { root: "/result", ..self } } else { self }
    }

    /// The value.
    pub fn value(&self) -> &Value {
        self.shared.value.pointer(self.root).unwrap_or(&self.shared.value)
    }

    /// The text.
    pub fn source(&self) -> &Source {
        &self.shared.source
    }

    /// The path, as it was given or found.
    pub fn path(&self) -> &Path {
        self.source().path()
    }

    /// The folder that holds the file. It is empty for a bare file name.
    pub fn folder(&self) -> &Path {
        self.path().parent().unwrap_or(Path::new(""))
    }

    /// The file's name without kind and extension: `market` for `market.tools.json`.
    pub fn stem(&self) -> String {
        kind::stem(self.path())
    }

    /// The value at a JSON Pointer.
    pub fn at(&self, pointer: &str) -> Location {
        self.locate(pointer, Part::Value)
    }

    /// The key of the value at a JSON Pointer. An item of an array stands for its own key.
    pub fn key(&self, pointer: &str) -> Location {
        self.locate(pointer, Part::Key)
    }

    /// Bytes of the string at a JSON Pointer, counted in the string's value.
    pub fn within(&self, pointer: &str, range: Range<usize>) -> Location {
        self.locate(pointer, Part::Within(range))
    }

    /// A part of the key of the value at `pointer`. It is the whole key if that is written with escapes.
    pub fn within_key(&self, pointer: &str, range: Range<usize>) -> Location {
        self.locate(pointer, Part::WithinKey(range))
    }

    /// The first number in the value at `pointer` whose written digits are not all kept.
    pub fn rounded_number(&self, pointer: &str) -> Option<Location> {
        let inside = |key: &str| self.rounded_number(&agentbind_core::pointer::join(pointer, key));
        match self.value().pointer(pointer)? {
            Value::Array(items) => (0..items.len()).find_map(|index| inside(&index.to_string())),
            Value::Object(fields) => fields.keys().find_map(|key| inside(key)),
            number => {
                let float =
                    number.as_f64().filter(|it| number.is_f64() && it.abs() >= 2_f64.powi(53))?;
                let span = self.at(pointer).span();
                let whole = span.text().split('.').next().unwrap_or_default();
                (!span.text().contains(['e', 'E']) && whole != float.to_string())
                    .then(|| self.at(pointer))
            }
        }
    }

    /// What lies at a byte offset of the text.
    pub fn cursor(&self, offset: usize) -> Option<Cursor> {
        let (pointer, on_key) = self.tree().locate(offset, String::new());
        let node = self.tree().find(&pointer).node;
        let offset = node.as_str().filter(|_| !on_key).map_or(0, |text| {
            let offsets = node::offsets(self.source().text(), node.range.clone(), text);
            offsets.partition_point(|&written| written < offset).min(text.len())
        });
        Some(Cursor { pointer: pointer.strip_prefix(self.root)?.to_owned(), on_key, offset })
    }

    pub(super) fn tree(&self) -> &Node {
        self.shared.tree.get_or_init(|| {
            let tree = match Syntax::of(self.source()) {
                Syntax::Json => json::parse(self.source()),
                Syntax::Yaml => yaml::parse(self.source()),
            };
            tree.unwrap_or_else(|_| Node::new(0..0, NodeValue::Null))
        })
    }

    fn locate(&self, pointer: &str, part: Part) -> Location {
        Location::new(LazyLocation { document: self.clone(), pointer: pointer.to_owned(), part })
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source().fmt(formatter)
    }
}

/// A marker makes the parser fail, but with a message about something else.
fn merge_conflict(source: &Source) -> Option<Diagnostic> {
    let mut start = 0;
    for line in source.text().split('\n') {
        if line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>") || line == "=======" {
            let at = source.at(start..start + line.len());
            let message = "the file holds a merge conflict marker";
            let error = Diagnostic::new(&syntax::MERGE_CONFLICT, at, message);
            return Some(error.with_help("keep one side, and remove the markers"));
        }
        start += line.len() + 1;
    }
    None
}

/// A place in a document, which is a pointer until its span is needed.
#[derive(Debug)]
struct LazyLocation {
    document: Document,
    pointer: String,
    part: Part,
}

#[derive(Debug)]
enum Part {
    Value,
    Key,
    /// Bytes of a string, counted after its escapes are decoded.
    Within(Range<usize>),
    WithinKey(Range<usize>),
}

/// What lies at an offset in a document's text.
#[derive(Debug, PartialEq, Eq)]
pub struct Cursor {
    /// The innermost value or key there.
    pub pointer: String,
    /// Whether it is the key.
    pub on_key: bool,
    /// For a string value, the offset in its decoded text.
    pub offset: usize,
}

impl Locate for LazyLocation {
    fn pointer(&self) -> String {
        format!("{}{}", self.document.root, self.pointer)
    }

    fn span(&self) -> Span {
        let Self { document, part, .. } = self;
        let source = document.source();
        let pointer = self.pointer();
        let found = document.tree().find(document.shared.moves.get(&pointer).unwrap_or(&pointer));
        let written = found.node.range.clone();
        source.span(match (part, found.node.as_str()) {
            (Part::Within(range), Some(text)) if found.is_exact && !text.is_empty() => {
                let offsets = node::offsets(source.text(), written, text);
                let at = |offset: usize| offsets[offset.min(text.len())];
                at(range.start)..at(range.end)
            }
            (Part::WithinKey(range), _) => {
                let key = found.key.unwrap_or(written);
                let name = agentbind_core::pointer::split_last(&self.pointer).unwrap_or_default().1;
                let start =
                    source.text()[key.clone()].find(&*name).map(|offset| key.start + offset);
                start.map_or(key, |start| start + range.start..start + range.end)
            }
            (Part::Key, _) => found.key.unwrap_or(written),
            _ if !found.is_exact || written.is_empty() => found.key.unwrap_or(written),
            _ => written,
        })
    }
}
