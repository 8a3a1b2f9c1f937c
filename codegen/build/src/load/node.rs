//! A value together with the span of each of its parts, and of each character of its strings.

use std::ops::Range;
use std::sync::Arc;

use agentbind_core::pointer;
use indexmap::IndexMap;
use serde_json::{Number, Value};

use super::{MAX_DEPTH, Source};
use crate::diagnostic::codes::{limit, syntax};
use crate::diagnostic::{Diagnostic, quoted};

/// Cloning shares lists and maps, which is how a YAML alias costs little until it is measured.
#[derive(Clone)]
pub(super) struct Node {
    pub range: Range<usize>,
    pub content: NodeValue,
}

/// It holds no `Value`, which is three times its size: a dense file has millions of nodes.
#[derive(Clone)]
pub(super) enum NodeValue {
    Null,
    Bool(bool),
    Number(Number),
    Text(Arc<str>),
    List(Arc<Vec<Node>>),
    Map(Arc<Entries>),
}

/// For each key, its span and its value.
pub(super) type Entries = IndexMap<String, (Range<usize>, Node)>;

/// The node at a pointer, or the last one on the way there.
pub(super) struct Lookup<'a> {
    pub node: &'a Node,
    pub key: Option<Range<usize>>,
    pub is_exact: bool,
}

impl Node {
    pub fn new(range: Range<usize>, content: NodeValue) -> Self {
        Self { range, content }
    }

    pub fn scalar(range: Range<usize>, value: Value) -> Self {
        let content = match value {
            Value::Bool(value) => NodeValue::Bool(value),
            Value::Number(number) => NodeValue::Number(number),
            Value::String(text) => NodeValue::Text(text.into()),
            _ => NodeValue::Null,
        };
        Self { range, content }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.content {
            NodeValue::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            NodeValue::Null => Value::Null,
            NodeValue::Bool(value) => Value::Bool(*value),
            NodeValue::Number(number) => Value::Number(number.clone()),
            NodeValue::Text(text) => Value::from(&**text),
            NodeValue::List(items) => items.iter().map(Self::to_value).collect(),
            NodeValue::Map(entries) => {
                entries.iter().map(|(key, (_, node))| (key.clone(), node.to_value())).collect()
            }
        }
    }

    /// Whether an alias or a merge key repeats the collection at `pointer`, or one around it.
    pub fn is_repeated(&self, pointer: &str) -> bool {
        let mut ends = pointer.match_indices('/').map(|(end, _)| end).chain([pointer.len()]);
        ends.any(|end| match &self.find(&pointer[..end]).node.content {
            NodeValue::List(items) => Arc::strong_count(items) > 1,
            NodeValue::Map(entries) => Arc::strong_count(entries) > 1,
            _ => false,
        })
    }

    pub fn find(&self, pointer: &str) -> Lookup<'_> {
        let mut found = Lookup { node: self, key: None, is_exact: true };
        for segment in pointer::segments(pointer) {
            let next = match &found.node.content {
                NodeValue::List(items) => {
                    segment.parse().ok().and_then(|i: usize| items.get(i)).map(|node| (None, node))
                }
                NodeValue::Map(entries) => {
                    entries.get(&*segment).map(|(key, node)| (Some(key.clone()), node))
                }
                _ => None,
            };
            match next {
                Some((key, node)) => (found.key, found.node) = (key, node),
                None => return Lookup { is_exact: false, ..found },
            }
        }
        found
    }

    /// The pointer of the innermost value or key that touches an offset, and whether it is a key.
    pub fn locate(&self, offset: usize, here: String) -> (String, bool) {
        let touches = |range: &Range<usize>| (range.start..=range.end).contains(&offset);
        match &self.content {
            NodeValue::List(items) => {
                if let Some(index) = items.iter().rposition(|item| touches(&item.range)) {
                    return items[index].locate(offset, format!("{here}/{index}"));
                }
            }
            NodeValue::Map(entries) => {
                for (key, (key_range, node)) in entries.iter().rev() {
                    if touches(key_range) {
                        return (pointer::join(&here, key), true);
                    } else if touches(&node.range) {
                        return node.locate(offset, pointer::join(&here, key));
                    }
                }
            }
            _ => {}
        }
        (here, false)
    }
}

pub(super) fn duplicate_key(
    source: &Source,
    key: &str,
    first: Range<usize>,
    second: Range<usize>,
) -> Diagnostic {
    let message = format!("the key {} appears twice in one object", quoted(key));
    Diagnostic::new(&syntax::DUPLICATE_KEY, source.at(second), message)
        .with_related(source.at(first), "first here")
        .with_help("remove one of the duplicates, or merge them")
}

pub(super) fn too_deep(source: &Source, at: Range<usize>) -> Diagnostic {
    let message = format!("nesting goes past the limit of {MAX_DEPTH} levels");
    Diagnostic::new(&limit::NESTING, source.at(at), message)
}

pub(super) fn empty(source: &Source) -> Diagnostic {
    Diagnostic::new(&syntax::EMPTY, source.at(0..0), "the file is empty")
        .with_help("write the manifest, or remove the file")
}

/// For each byte of `decoded`, and for its end, the offset in `text` at which it was written.
///
/// Serves JSON strings and every style of YAML scalar. Those differ from their value only in
/// quotes, escapes and white space, so the two are walked side by side.
pub(super) fn offsets(text: &str, written: Range<usize>, decoded: &str) -> Vec<usize> {
    let raw = &text[written.clone()];
    // A block scalar may start with a quote that is part of its text.
    let is_text =
        |quote| decoded.starts_with(quote) && !raw.starts_with("\"\\") && !raw.starts_with("'''");
    let quote = raw.chars().next().filter(|&c| matches!(c, '"' | '\'') && !is_text(c));
    let mut rest = &raw[usize::from(quote.is_some())..];
    let mut offsets = Vec::with_capacity(decoded.len() + 1);
    for character in decoded.chars() {
        if !character.is_whitespace() {
            rest = rest.trim_start();
        }
        while let Some(joined) = rest.strip_prefix("\\\n").filter(|_| quote == Some('"')) {
            rest = joined.trim_start();
        }
        offsets.extend(std::iter::repeat_n(written.end - rest.len(), character.len_utf8()));
        let length = match (quote, rest.as_bytes()) {
            (Some('"'), [b'\\', b'u', ..]) => 6 * character.len_utf16(),
            (Some('"'), [b'\\', b'U', ..]) => 10,
            (Some('"'), [b'\\', b'x', ..]) => 4,
            (Some('"'), [b'\\', ..]) | (Some('\''), [b'\'', b'\'', ..]) => 2,
            _ => rest.chars().next().map_or(0, char::len_utf8),
        };
        rest = rest.get(length..).unwrap_or("");
    }
    offsets.push(written.end - rest.len());
    offsets
}
