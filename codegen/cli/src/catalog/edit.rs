//! Sets one value in a JSON or YAML file, and leaves the rest of its text as the user wrote it.

use std::ops::Range;

use agentbind::__private::to_yaml;
use agentbind_build::internal::load::{Document, Source, Syntax};
use agentbind_core::pointer;
use serde_json::{Value, json};

/// The document with `value` under `keys`. `None` if its text is written in a way, such as with an
/// alias, that this cannot be done in place.
pub fn set(document: &Document, keys: &[&str], value: Value) -> Option<Document> {
    let mut expected = document.value().clone();
    let mut place = &mut expected;
    for key in keys {
        if !place.is_object() && !place.is_null() {
            return None;
        }
        place = &mut place[key];
    }
    *place = value;
    if expected == *document.value() {
        return Some(document.clone());
    }

    // The edit goes in the deepest object that has an entry to line up with.
    let (mut parent, mut rest) = (String::new(), keys);
    let entries = |at: &str| document.value().pointer(at)?.as_object().filter(|it| !it.is_empty());
    while let [key, deeper @ ..] = rest
        && !deeper.is_empty()
        && entries(&pointer::join(&parent, key)).is_some()
    {
        (parent, rest) = (pointer::join(&parent, key), deeper);
    }
    let entry = KeyValue { key: rest[0], value: &expected.pointer(&parent)?[rest[0]] };
    let (range, replacement) = match entries(&parent) {
        None => (document.at("").span().range, format!("{expected:#}")),
        Some(entries) => {
            let replaces = entries.contains_key(entry.key);
            let beside = if replaces { entry.key } else { entries.keys().next_back()? };
            let is_flow = document.at(&parent).span().text().starts_with('{');
            let write = if is_flow { KeyValue::in_braces } else { KeyValue::in_block };
            write(&entry, document, &pointer::join(&parent, beside), replaces)
        }
    };
    let mut text = document.source().text().to_owned();
    text.get(range.clone())?;
    text.replace_range(range, &replacement);
    Document::parse(Source::new(document.path(), text)).ok().filter(|it| *it.value() == expected)
}

struct KeyValue<'a> {
    key: &'a str,
    value: &'a Value,
}

/// Bytes of the text, and what takes their place.
type Splice = (Range<usize>, String);

impl KeyValue<'_> {
    /// Writes the entry in place of the one at `beside`, or after it.
    fn in_braces(&self, document: &Document, beside: &str, replaces: bool) -> Splice {
        let old = document.at(beside).span().range;
        let (value, gap) = match indentation(document, beside) {
            Some(indent) if Syntax::of(document.source()) == Syntax::Json => {
                let gap = format!("\n{indent}");
                (format!("{:#}", self.value).replace('\n', &gap), gap)
            }
            _ => (self.value.to_string(), " ".to_owned()),
        };
        match replaces {
            true => (old, value),
            false => (old.end..old.end, format!(",{gap}{}: {value}", json!(self.key))),
        }
    }

    fn in_block(&self, document: &Document, beside: &str, replaces: bool) -> Splice {
        let text = document.source().text();
        let indent = indentation(document, beside).unwrap_or_default();
        let start = document.key(beside).span().range.start - indent.len();
        let end = start + block_length(&text[start..], indent.len());
        let yaml = to_yaml(&json!({ self.key: self.value }));
        let lines: String = yaml.lines().map(|line| format!("{indent}{line}\n")).collect();
        match replaces {
            true => (start..end, lines),
            false if text[..end].ends_with('\n') => (end..end, lines),
            false => (end..end, format!("\n{lines}")),
        }
    }
}

/// The blanks before a key that starts its line.
fn indentation<'a>(document: &'a Document, pointer: &str) -> Option<&'a str> {
    let before = &document.source().text()[..document.key(pointer).span().range.start];
    before.rsplit('\n').next().filter(|indent| indent.trim().is_empty())
}

/// The length of the block entry that `text` starts with, without the comments that follow it.
fn block_length(text: &str, indent: usize) -> usize {
    let (mut length, mut read) = (0, 0);
    for line in text.split_inclusive('\n') {
        let content = line.trim_start();
        let depth = line.len() - content.len();
        let is_inside = read == 0 || depth > indent || depth == indent && content.starts_with("- ");
        read += line.len();
        match content.chars().next() {
            None | Some('#') => {}
            Some(_) if is_inside => length = read,
            Some(_) => break,
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(name: &str, text: &str) -> Option<String> {
        let document = Document::parse(Source::new(name, text)).unwrap();
        let document = set(&document, &["tools", "b", "out"], json!({ "type": "string" }))?;
        Some(document.source().text().to_owned())
    }

    #[test]
    fn yaml_keeps_its_comments_and_its_style() {
        let added = "    out:\n      type: string\n";
        for (before, after) in [
            (
                "tools:\n  b:\n    x: 1 # one\n  # next\n  c: {}\n",
                format!("tools:\n  b:\n    x: 1 # one\n{added}  # next\n  c: {{}}\n"),
            ),
            ("tools:\n  b:\n    x:\n    - 1", format!("tools:\n  b:\n    x:\n    - 1\n{added}")),
            (
                "tools:\n  b:\n    out:\n      old: 1\n    x: 1\n",
                format!("tools:\n  b:\n{added}    x: 1\n"),
            ),
            ("# top\ntools:\n  a: {}\n", format!("# top\ntools:\n  a: {{}}\n  b:\n{added}")),
            ("tools: {}\n", format!("tools:\n  b:\n{added}")),
            (
                "tools:\n  b: { x: 1 } # one\n",
                "tools:\n  b: { x: 1, \"out\": {\"type\":\"string\"} } # one\n".into(),
            ),
        ] {
            assert_eq!(edited("a.yaml", before), Some(after));
        }
    }

    #[test]
    fn json_keeps_its_comments() {
        let before = "{\n  // mine\n  \"tools\": {\n    \"b\": {\n      \"x\": 1,\n    }\n  }\n}\n";
        let after =
            before.replace("1,", "1,\n      \"out\": {\n        \"type\": \"string\"\n      },");
        assert_eq!(edited("a.json", before), Some(after));
    }

    #[test]
    fn an_edit_that_would_change_another_value_is_not_made() {
        assert_eq!(edited("a.yaml", "tools:\n  b: &shared\n    x: 1\n  c: *shared\n"), None);
    }
}
