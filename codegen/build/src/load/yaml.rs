//! YAML 1.2 with its core schema, anchors and merge keys.

use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};
use serde_json::{Number, Value};

use super::node::{self, Entries, Node, NodeValue};
use super::{MAX_BYTES, MAX_DEPTH, Source};
use crate::diagnostic::codes::{limit, syntax};
use crate::diagnostic::{Diagnostic, quoted};

/// The least that a key or a value counts for when an alias copies it: about a short, indented
/// line. By their text alone, a few lines of tiny values could expand to gigabytes of memory.
const LEAST_COPY: usize = 8;

pub(super) fn parse(source: &Source) -> Result<Node, Diagnostic> {
    let mut reader = YamlReader::new(source);
    let mut document = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) => return document.ok_or_else(|| node::empty(source)),
            (Event::DocumentStart { .. }, start) => match reader.next()? {
                // A stray `---` starts a document with nothing in it.
                (Event::Scalar { style: ScalarStyle::Plain { .. }, value, .. }, range)
                    if range.is_empty() || value.is_empty() => {}
                _ if document.is_some() => {
                    let message = "the file holds several YAML documents";
                    let error =
                        Diagnostic::new(&syntax::SEVERAL_DOCUMENTS, source.at(start), message);
                    return Err(error
                        .with_label("the second starts here")
                        .with_help("give each a file of its own"));
                }
                first => document = Some(reader.node(first, 0)?),
            },
            _ => {}
        }
    }
}

/// Where a file that parses has a merge key.
pub(super) fn merge_keys(source: &Source) -> Vec<Range<usize>> {
    let mut reader = YamlReader::new(source);
    let events = std::iter::from_fn(|| {
        reader.next().ok().filter(|(it, _)| !matches!(it, Event::StreamEnd { .. }))
    });
    let is_key = |range: &Range<usize>| source.text()[range.end..].trim_start().starts_with(':');
    events
        .filter(|(event, range)| is_merge_key(event) && is_key(range))
        .map(|(_, range)| range)
        .collect()
}

fn is_merge_key(event: &Event<'_>) -> bool {
    matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })))
}

type Spanned<'a> = (Event<'a>, Range<usize>);

struct YamlReader<'a> {
    source: &'a Source,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchor>,
    /// About how many bytes all that has been read would take with its aliases written out.
    size: usize,
    /// How many keys and values that would be.
    nodes: usize,
    /// The deepest level reached inside the node that is being read.
    deepest: usize,
}

struct Anchor {
    node: Node,
    size: usize,
    nodes: usize,
    height: usize,
}

impl<'a> YamlReader<'a> {
    fn new(source: &'a Source) -> Self {
        let events = Parser::new_from_str(source.text());
        Self { source, events, anchors: HashMap::new(), size: 0, nodes: 0, deepest: 0 }
    }

    fn next(&mut self) -> Result<Spanned<'a>, Diagnostic> {
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, span.byte_range().unwrap_or(0..0))),
            Some(Err(error)) => Err(self.scan_error(&error)),
            None => Err(self.error(usize::MAX..usize::MAX, "the file ends too soon")),
        }
    }

    fn node(&mut self, (event, range): Spanned<'a>, depth: usize) -> Result<Node, Diagnostic> {
        let (size_before, nodes_before, deepest_before) = (self.size, self.nodes, self.deepest);
        (self.nodes, self.deepest) = (self.nodes + 1, depth);
        let anchor = event.anchor_id();
        let tag = event.tag().map(|tag| self.core_tag(tag, &range)).transpose()?;
        let node = match event {
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, range, depth)?,
            Event::Scalar { value, style, .. } => {
                self.size += value.len() + 1;
                let value = match (tag, style) {
                    (Some(Core::Text), _) => Value::String(value.into_owned()),
                    (Some(Core::Other), _) => match self.plain(&value, &range)? {
                        Value::String(_) => {
                            let message = format!("{} does not fit its tag", quoted(&value));
                            return Err(self.error(range, &message).with_help("remove the tag"));
                        }
                        value => value,
                    },
                    (None, ScalarStyle::Plain { .. }) => self.plain(&value, &range)?,
                    (None, _) => Value::String(value.into_owned()),
                };
                Node::scalar(range, value)
            }
            _ if depth == MAX_DEPTH => return Err(node::too_deep(self.source, range)),
            Event::SequenceStart { .. } => self.list(range, depth + 1)?,
            Event::MappingStart { .. } => self.map(range, depth + 1)?,
            _ => return Err(self.error(range, "expected a value")),
        };
        if let Some(id) = anchor {
            let (size, height) = (self.size - size_before, self.deepest - depth);
            let nodes = self.nodes - nodes_before;
            self.anchors.insert(id, Anchor { node: node.clone(), size, nodes, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn alias(&mut self, id: usize, range: Range<usize>, depth: usize) -> Result<Node, Diagnostic> {
        let Some(anchor) = self.anchors.get(&id) else {
            return Err(self.error(range, "this alias lies inside its own anchor"));
        };
        self.size += anchor.size.max(anchor.nodes * LEAST_COPY);
        // The alias itself has been counted.
        self.nodes += anchor.nodes - 1;
        self.deepest = depth + anchor.height;
        if self.size > MAX_BYTES {
            let message = format!("aliases expand past the limit of {} MiB", MAX_BYTES >> 20);
            Err(Diagnostic::new(&limit::ALIAS_EXPANSION, self.source.at(range), message))
        } else if self.deepest > MAX_DEPTH {
            Err(node::too_deep(self.source, range))
        } else {
            Ok(anchor.node.clone())
        }
    }

    fn list(&mut self, mut range: Range<usize>, depth: usize) -> Result<Node, Diagnostic> {
        (self.size, self.deepest) = (self.size + 2, depth);
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, end) => {
                    return Ok(Node::new(self.closed(range, &end), NodeValue::List(items.into())));
                }
                item => {
                    range.end = item.1.end;
                    let item = self.node(item, depth)?;
                    range.end = range.end.max(item.range.end);
                    items.push(item);
                }
            }
        }
    }

    fn map(&mut self, mut range: Range<usize>, depth: usize) -> Result<Node, Diagnostic> {
        (self.size, self.deepest) = (self.size + 2, depth);
        let mut entries = Entries::new();
        let mut merges = Vec::new();
        loop {
            let (event, at) = self.next()?;
            if matches!(event, Event::MappingEnd { .. }) {
                let entries =
                    if merges.is_empty() { entries } else { self.merge(entries, merges)? };
                return Ok(Node::new(self.closed(range, &at), NodeValue::Map(entries.into())));
            }
            let is_merge = is_merge_key(&event);
            let key = self.key((event, at.clone()), depth)?;
            let value = self.next()?;
            range.end = value.1.end.max(at.end);
            let value = self.node(value, depth)?;
            range.end = range.end.max(value.range.end);
            if is_merge {
                merges.push((entries.len(), at, value));
            } else if let Some((first, _)) = entries.insert(key.clone(), (at.clone(), value)) {
                return Err(node::duplicate_key(self.source, &key, first, at));
            }
        }
    }

    /// A key is its text, whatever that looks like: OpenAPI files have `200:`.
    fn key(&mut self, key: Spanned<'a>, depth: usize) -> Result<String, Diagnostic> {
        let range = key.1.clone();
        let text = key.0.scalar().map(|(text, _)| text.to_owned());
        let node = self.node(key, depth)?;
        text.or_else(|| node.as_str().map(str::to_owned)).ok_or_else(|| {
            self.error(range, "a key must be text, not a list or a map")
                .with_help("put quotes around a value that starts with `{` or `[`")
        })
    }

    /// Puts merged entries where their `<<` stands. A map's own keys win, then the earlier merge.
    fn merge(
        &self,
        own: Entries,
        merges: Vec<(usize, Range<usize>, Node)>,
    ) -> Result<Entries, Diagnostic> {
        let mut all = Entries::new();
        let mut own = own.into_iter();
        let mut taken = 0;
        for (position, at, merged) in merges {
            all.extend(own.by_ref().take(position - taken));
            taken = position;
            let maps = match &merged.content {
                NodeValue::List(maps) => &maps[..],
                _ => std::slice::from_ref(&merged),
            };
            for map in maps {
                let NodeValue::Map(entries) = &map.content else {
                    return Err(self.error(at, "`<<` merges a map or a list of maps"));
                };
                for (key, entry) in entries.iter() {
                    all.entry(key.clone()).or_insert_with(|| entry.clone());
                }
            }
        }
        all.extend(own);
        Ok(all)
    }

    /// A block ends with its last entry, and a flow collection with its bracket.
    fn closed(&self, range: Range<usize>, end: &Range<usize>) -> Range<usize> {
        let is_flow = matches!(self.source.text().as_bytes().get(range.start), Some(b'[' | b'{'));
        range.start..if is_flow { end.end } else { range.end }
    }

    fn plain(&self, text: &str, range: &Range<usize>) -> Result<Value, Diagnostic> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let number = match text {
            "" | "~" | "null" | "Null" | "NULL" => return Ok(Value::Null),
            "true" | "True" | "TRUE" => return Ok(Value::Bool(true)),
            "false" | "False" | "FALSE" => return Ok(Value::Bool(false)),
            ".nan" | ".NaN" | ".NAN" => None,
            _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") => None,
            _ if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') => {
                return Ok(text.into());
            }
            _ => match (integer(text), text.parse()) {
                (Some(integer), _) => Some(integer),
                (None, Ok(float)) => Number::from_f64(float),
                (None, Err(_)) => return Ok(text.into()),
            },
        };
        number.map(Value::Number).ok_or_else(|| {
            self.error(range.clone(), &format!("{} is not a number that JSON has", quoted(text)))
                .with_help("put it in quotes if it is text")
        })
    }

    fn core_tag(&self, tag: &Tag, range: &Range<usize>) -> Result<Core, Diagnostic> {
        let written = tag.original();
        match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
            Some("str" | "timestamp" | "merge") => Ok(Core::Text),
            Some("int" | "float" | "bool" | "null" | "seq" | "map") => Ok(Core::Other),
            _ if written == "!" => Ok(Core::Text),
            _ => Err(self
                .error(range.clone(), &format!("the tag {} has no meaning here", quoted(&written)))
                .with_help("remove it, or put quotes around text that starts with `!`")),
        }
    }

    fn error(&self, range: Range<usize>, message: &str) -> Diagnostic {
        Diagnostic::new(&syntax::YAML_ERROR, self.source.at(range), message)
    }

    fn scan_error(&self, error: &ScanError) -> Diagnostic {
        let text = self.source.text();
        let marker = error.marker();
        let by_character = || text.char_indices().nth(marker.index()).map(|(offset, _)| offset);
        let start = marker.byte_offset().or_else(by_character).unwrap_or(text.len());
        let range = start.min(text.trim_end().len())..start + 1;
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return node::too_deep(self.source, range);
        }
        let diagnostic = self.error(range, &error.info());
        let line = &text[self.source.line_range(diagnostic.line())];
        if line.trim_start_matches(' ').starts_with('\t') {
            diagnostic.with_help("indent with spaces, not tabs")
        } else if line.starts_with("```") {
            diagnostic.with_help("remove the Markdown code fence")
        } else if line.contains('\u{a0}') {
            diagnostic.with_help("this line has a no-break space, which YAML reads as text")
        } else if let Some(before) =
            text.lines().take(diagnostic.line()).position(|it| it.contains(":\u{a0}"))
        {
            let help =
                format!("line {} has a no-break space, which YAML reads as text", before + 1);
            diagnostic.with_help(help)
        } else if line.matches(": ").count() > 1 && !line.contains('{') {
            diagnostic.with_help("put quotes around a value that holds `: `")
        } else {
            diagnostic
        }
    }
}

/// What a tag of the core schema says about a scalar.
enum Core {
    Text,
    Other,
}

fn integer(text: &str) -> Option<Number> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) if !digits.starts_with(['+', '-']) => (digits, 16),
        Some(("0o", digits)) if !digits.starts_with(['+', '-']) => (digits, 8),
        _ => (text, 10),
    };
    let integer = i128::from_str_radix(digits, radix).ok()?;
    u64::try_from(integer).map(Number::from).or(i64::try_from(integer).map(Number::from)).ok()
}
