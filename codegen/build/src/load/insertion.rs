//! Works out the edit that adds to a list or an object, in the style in which it is written.

use agentbind_core::pointer;
use serde_json::Value;

use super::{Document, Span, Syntax};

impl Document {
    /// The edit that adds entries, or with no keys items, to the collection at `at`. `None` if
    /// that has no place for them, or an alias would repeat them elsewhere.
    pub fn insertion(&self, at: &str, entries: &[(Option<&str>, Value)]) -> Option<(Span, String)> {
        if self.tree().is_repeated(at) {
            return None;
        }
        let (source, whole) = (self.source(), self.at(at).span());
        let text = source.text();
        let members: Vec<_> = match self.value().pointer(at)? {
            Value::Array(items) => (0..items.len()).map(|index| format!("{at}/{index}")).collect(),
            other => other.as_object()?.keys().map(|key| pointer::join(at, key)).collect(),
        };
        let extent =
            |member: &String| self.key(member).span().range.start..self.at(member).span().range.end;
        let before = |offset: usize| text[..offset].rsplit('\n').next().unwrap_or_default();
        let written = entries.iter().map(|(key, value)| spelled(*key, value, Syntax::of(source)));
        let (offset, addition) = if whole.text().starts_with(['[', '{']) {
            match members.iter().map(extent).max_by_key(|it| it.end) {
                None => (whole.range.start + 1, written.collect::<Vec<_>>().join(", ")),
                Some(last) => {
                    let indent = Some(before(last.start)).filter(|it| it.trim().is_empty());
                    let gap = indent.map_or(" ".to_owned(), |indent| format!("\n{indent}"));
                    (last.end, written.map(|it| format!(",{gap}{it}")).collect())
                }
            }
        } else {
            let is_one_line = |it: &std::ops::Range<usize>| {
                text.get(it.clone()).is_some_and(|it| !it.contains('\n'))
            };
            let inside = members.iter().map(extent).filter(|it| whole.range.contains(&it.start));
            let last = inside.filter(is_one_line).max_by_key(|it| it.end)?;
            let start = match entries.first()?.0 {
                Some(_) => " ".repeat(before(last.start).len()),
                None => before(last.start).to_owned(),
            };
            let line_end =
                text[last.end..].find('\n').map_or(text.len(), |length| last.end + length);
            (line_end, written.map(|it| format!("\n{start}{it}")).collect())
        };
        Some((source.span(offset..offset), addition))
    }
}

fn spelled(key: Option<&str>, value: &Value, syntax: Syntax) -> String {
    let is_word = |text: &&str| {
        syntax == Syntax::Yaml
            && text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !matches!(*text, "true" | "false" | "null")
    };
    let spell = |value: &Value| {
        value.as_str().filter(is_word).map_or_else(|| value.to_string(), str::to_owned)
    };
    key.map_or_else(|| spell(value), |key| format!("{}: {}", spell(&key.into()), spell(value)))
}
