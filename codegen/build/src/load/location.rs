//! Places in files. A place in a document is a pointer until its span is needed.

use std::ops::Range;
use std::path::Path;

use super::{Document, Source, Span, scalar};

/// A place in a file. Making one is cheap, so a model may keep them.
#[derive(Clone, Debug)]
pub struct Location(Place);

#[derive(Clone, Debug)]
enum Place {
    Text(Span),
    Value { document: Document, pointer: String, part: Part },
}

#[derive(Clone, Debug)]
pub(super) enum Part {
    Value,
    Key,
    /// Bytes of a string, counted after its escapes are decoded.
    Within(Range<usize>),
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

impl Location {
    /// A whole file or folder, whose text is not at hand.
    pub fn path(path: &Path) -> Self {
        Source::new(path, "").at(0..0)
    }

    pub(super) fn new(document: &Document, pointer: &str, part: Part) -> Self {
        Self(Place::Value { document: document.clone(), pointer: pointer.to_owned(), part })
    }

    /// The JSON Pointer from the top of the file. It is empty in a file of plain text.
    pub fn pointer(&self) -> String {
        match &self.0 {
            Place::Text(_) => String::new(),
            Place::Value { document, pointer, .. } => format!("{}{pointer}", document.root()),
        }
    }

    /// The text there. A value that does not exist is shown at the nearest one that does.
    pub fn span(&self) -> Span {
        let (document, part) = match &self.0 {
            Place::Text(span) => return span.clone(),
            Place::Value { document, part, .. } => (document, part),
        };
        let source = document.source();
        let found = document.tree().find(&self.pointer());
        let written = found.node.range.clone();
        source.span(match (part, found.node.as_str()) {
            (Part::Within(range), Some(text)) if found.is_exact && !text.is_empty() => {
                let offsets = scalar::offsets(source.text(), written, text);
                let at = |offset: usize| offsets[offset.min(text.len())];
                at(range.start)..at(range.end)
            }
            (Part::Key, _) => found.key.unwrap_or(written),
            _ if !found.is_exact || written.is_empty() => found.key.unwrap_or(written),
            _ => written,
        })
    }
}

impl From<Span> for Location {
    fn from(span: Span) -> Self {
        Self(Place::Text(span))
    }
}
