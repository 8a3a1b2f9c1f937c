//! Works out the edits that add, replace and remove members, in the style in which a file is written.

use std::ops::Range;

use agentbind_core::pointer;
use serde_json::Value;

use super::{Document, Span, Syntax, yaml};

impl Document {
    /// The edit that adds entries, or with no keys items, to the collection at `at`. `None` if
    /// that has no place for them, or an alias would repeat them elsewhere.
    pub fn insertion(&self, at: &str, entries: &[(Option<&str>, Value)]) -> Option<(Span, String)> {
        if self.is_repeated(at) {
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
            let is_one_line =
                |it: &Range<usize>| text.get(it.clone()).is_some_and(|it| !it.contains('\n'));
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

    /// The edit that puts these entries in the place of the one at `at`.
    pub fn replacement(&self, at: &str, entries: &[(&str, Value)]) -> Option<(Span, String)> {
        let (source, range) = (self.source(), self.entry(at)?);
        let indent = " ".repeat(range.start - line_start(source.text(), range.start));
        let gap = if self.is_in_braces(at) { ", ".to_owned() } else { format!("\n{indent}") };
        let spell = |key, value| spelled(key, value, Syntax::of(source));
        let written = entries.iter().map(|(key, value)| match value.as_array() {
            Some(items) if !items.is_empty() && !self.is_in_braces(at) => {
                let lines = items.iter().map(|item| format!("{gap}  - {}", spell(None, item)));
                format!("{key}:{}", lines.collect::<String>())
            }
            _ => spell(Some(*key), value),
        });
        Some(self.edit(range, &written.collect::<Vec<_>>().join(&gap)))
    }

    /// The edit that removes the entry at `at`. The removals of neighbours touch, so that no two are
    /// made at once and leave an object with nothing in it.
    pub fn removal(&self, at: &str) -> Option<(Span, String)> {
        let (source, range, parent) = (self.source(), self.entry(at)?, pointer::split_last(at)?.0);
        let (text, keys) = (source.text(), self.value().pointer(parent)?.as_object()?.keys());
        let others = keys.map(|key| pointer::join(parent, key)).filter(|other| other != at);
        let others: Vec<_> = others.map(|other| self.extent(&other)).collect();
        let before = others.iter().map(|it| it.end).filter(|&end| end <= range.start).max();
        let after = others.iter().map(|it| it.start).filter(|&start| start >= range.end).min();
        Some(match (before, after, self.is_in_braces(at)) {
            (None, None, false) => {
                let key = self.key(parent).span();
                let anchor = text[key.range.end..range.start].split_whitespace().nth(1);
                let anchor = anchor.filter(|it| it.starts_with('&')).map(|it| format!("{it} "));
                let empty = format!("{}: {}{{}}", key.text(), anchor.unwrap_or_default());
                self.edit(key.range.start..range.end, &empty)
            }
            (None, None, true) => self.edit(self.at(parent).span().range, "{}"),
            (_, Some(next), true) => self.edit(range.start..next, ""),
            (Some(last), None, true) => self.edit(last..range.end, ""),
            // Whole lines go, and the lines between stay.
            (_, next, false) => {
                let start = Some(line_start(text, range.start))
                    .filter(|&it| text[it..range.start].trim().is_empty())?;
                let end = text[range.end..].find('\n').map_or(text.len(), |it| range.end + it + 1);
                let gap = end..next.map_or(end, |next| line_start(text, next).max(end));
                let indent = &text[start..range.start];
                let comments = self.comments(start..end).map(|it| format!("{indent}{it}\n"));
                (source.span(start..gap.end), comments.collect::<String>() + &text[gap])
            }
        })
    }

    /// Whether an alias repeats the collection at `at`, or one around it.
    pub fn is_repeated(&self, at: &str) -> bool {
        self.tree().is_repeated(at)
    }

    /// The edit that puts `new` in the place of `range`, after the comments that were in it.
    fn edit(&self, range: Range<usize>, new: &str) -> (Span, String) {
        let text = self.source().text();
        let kept = self.comments(range.clone()).map(|comment| {
            let before = &text[line_start(text, range.start)..range.start];
            let space = if before.is_empty() || before.ends_with(' ') { "" } else { " " };
            format!("{space}{comment}\n{}", " ".repeat(before.chars().count()))
        });
        (self.source().span(range.clone()), kept.collect::<String>() + new)
    }

    /// The comments that start in `range`.
    fn comments(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        let (text, tree) = (self.source().text(), self.tree());
        let mark = if Syntax::of(self.source()) == Syntax::Yaml { '#' } else { '/' };
        let mut done = range.start;
        std::iter::from_fn(move || {
            loop {
                let start = done + text.get(done..range.end)?.find(mark)?;
                let (pointer, is_in_key) = tree.locate(start, String::new());
                let (node, rest) = (tree.find(&pointer).node, &text[start..]);
                if node.as_str().is_some() && node.range.contains(&start) {
                    done = node.range.end;
                } else if is_in_key {
                    done = start + 1;
                } else {
                    let is_block = rest.starts_with("/*");
                    let end =
                        if is_block { rest.find("*/").map(|it| it + 2) } else { rest.find('\n') };
                    done = start + end.unwrap_or(rest.len());
                    return Some(text[start..done].trim_end());
                }
            }
        })
    }

    /// From the key to the last character of the value.
    fn extent(&self, at: &str) -> Range<usize> {
        let (text, key) = (self.source().text(), self.key(at).span().range);
        let mut end = self.at(at).span().range.end;
        // The span of an alias is that of its anchor.
        if let Some(star) = (end <= key.start).then(|| text[key.end..].find('*')).flatten() {
            let alias = &text[key.end + star..];
            let length = alias.find(|c: char| c.is_whitespace() || ",]}".contains(c));
            end = key.end + star + length.unwrap_or(alias.len());
        }
        key.start..key.start + text.get(key.start..end).unwrap_or_default().trim_end().len()
    }

    /// The text of an entry, unless it is written elsewhere or holds an anchor that is used elsewhere.
    fn entry(&self, at: &str) -> Option<Range<usize>> {
        let (text, range, (parent, key)) =
            (self.source().text(), self.extent(at), pointer::split_last(at)?);
        let whole = self.at(parent).span().range;
        let is_here = whole.contains(&range.start)
            && text[range.clone()].trim_start_matches(['"', '\'']).starts_with(&*key);
        let anchors =
            text[range.clone()].split_whitespace().filter_map(|word| word.strip_prefix('&'));
        let is_needed = anchors
            .filter(|it| !it.is_empty())
            .any(|anchor| text[range.end..].contains(&format!("*{anchor}")));
        (is_here && !is_needed).then_some(range)
    }

    fn is_in_braces(&self, at: &str) -> bool {
        pointer::split_last(at)
            .is_some_and(|(parent, _)| self.at(parent).span().text().starts_with('{'))
    }

    /// Where the file has merge keys.
    pub fn merge_keys(&self) -> Vec<Span> {
        let source = self.source();
        let is_possible = Syntax::of(source) == Syntax::Yaml && source.text().contains("<<");
        is_possible
            .then(|| yaml::merge_keys(source))
            .into_iter()
            .flatten()
            .map(|it| source.span(it))
            .collect()
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

fn spelled(key: Option<&str>, value: &Value, syntax: Syntax) -> String {
    let is_word = |text: &&str| {
        syntax == Syntax::Yaml
            && text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-/.".contains(c))
            && !matches!(*text, "true" | "false" | "null")
    };
    let spell = |value: &Value| match value {
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|it| spelled(None, it, syntax)).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(entries) if !entries.is_empty() => {
            let entries: Vec<_> =
                entries.iter().map(|(key, it)| spelled(Some(key), it, syntax)).collect();
            format!("{{ {} }}", entries.join(", "))
        }
        _ => value.as_str().filter(is_word).map_or_else(|| value.to_string(), str::to_owned),
    };
    key.map_or_else(|| spell(value), |key| format!("{}: {}", spell(&key.into()), spell(value)))
}
