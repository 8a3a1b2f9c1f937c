//! Repairs a half-written file so that it can be completed, and tells how text must be written
//! inside the string at the cursor.
//!
//! A marker word is put at the cursor, the text is read leniently, and the marker is then looked
//! for in the value. That gives the cursor's pointer with no need for spans.

use std::iter::Peekable;
use std::str::Chars;

use agentbind_build::internal::load::{Cursor, Document, Source, Syntax};
use agentbind_core::pointer;
use serde_json::{Map, Value};

use super::site::children;

const MARKER: &str = "agentbindcursor";
/// Far below the depth at which the stack would run out, and far above that of any manifest.
const MAX_DEPTH: usize = 128;

pub struct RepairedFile {
    /// The file's value. The marker is still in it.
    pub value: Value,
    pub cursor: Cursor,
    /// The key or the string at the cursor, up to the cursor.
    pub typed: String,
}

impl RepairedFile {
    pub fn new(source: &Source, offset: usize) -> Option<Self> {
        let (before, after) = source.text().split_at(offset);
        let value = match Syntax::of(source) {
            Syntax::Json => json(&mut format!("{before}{MARKER}{after}").chars().peekable(), 0),
            Syntax::Yaml => yaml(source, before, after)?,
        };
        let (pointer, on_key, typed) = find_marker(String::new(), &value)?;
        Some(Self { value, cursor: Cursor { pointer, on_key, offset: typed.len() }, typed })
    }
}

fn find_marker(here: String, value: &Value) -> Option<(String, bool, String)> {
    let typed = |text: &str| Some(text.split_once(MARKER)?.0.to_owned());
    if let Some(typed) = pointer::split_last(&here).and_then(|(_, key)| typed(&key)) {
        return Some((here, true, typed));
    }
    match value.as_str() {
        Some(text) => Some((here, false, typed(text)?)),
        None => children(&here, value).into_iter().find_map(|(at, child)| find_marker(at, child)),
    }
}

/// Tries each way in which the cursor's line may be unfinished.
fn yaml(source: &Source, before: &str, after: &str) -> Option<Value> {
    let next_lines = after.find('\n').map_or("", |end| &after[end..]);
    let endings = ["", ":", "\"", "'", "]", "}", "\"]", "\"}", "']", "'}", ": }"];
    // If a later line is broken too, the text up to the cursor is still of use.
    [after, next_lines, ""].iter().find_map(|rest| {
        endings.iter().find_map(|ending| {
            let text = format!("{before}{MARKER}{ending}{rest}");
            Some(Document::parse(Source::new(source.path(), text)).ok()?.value().clone())
        })
    })
}

/// Reads JSON that may lack commas, colons, values, quotes and closing brackets.
fn json(text: &mut Peekable<Chars<'_>>, depth: usize) -> Value {
    skip(text, "");
    match text.next_if(|c| "{[".contains(*c) && depth < MAX_DEPTH) {
        Some('[') => {
            let mut items = Vec::new();
            while has_entry(text, ']') {
                items.push(json(text, depth + 1));
            }
            Value::Array(items)
        }
        Some(_) => {
            let mut entries = Map::new();
            while has_entry(text, '}') {
                let key = word(text);
                skip(text, "");
                let has_value = text.next_if_eq(&':').is_some() && !lacks_value(text);
                entries.insert(key, if has_value { json(text, depth + 1) } else { Value::Null });
            }
            Value::Object(entries)
        }
        None => Value::String(word(text)),
    }
}

/// The wrong kind of bracket ends the collection too, and is left for the one that it belongs to.
fn has_entry(text: &mut Peekable<Chars<'_>>, close: char) -> bool {
    skip(text, ",:");
    text.next_if_eq(&close).is_none() && text.peek().is_some_and(|c| !"]}".contains(*c))
}

/// Whether the colon is followed by the end of the entry, or by the next key.
fn lacks_value(text: &mut Peekable<Chars<'_>>) -> bool {
    skip(text, "");
    match text.peek() {
        Some('"') => {
            let mut ahead = text.clone();
            word(&mut ahead);
            ahead.peek() == Some(&':')
        }
        next => next.is_none_or(|c| ",]}".contains(*c)),
    }
}

/// A string, which its line ends if no quote does, or a bare word. Takes at least one character.
fn word(text: &mut Peekable<Chars<'_>>) -> String {
    let mut word = String::new();
    if text.next_if_eq(&'"').is_none() {
        word.extend(text.next());
        word.extend(std::iter::from_fn(|| {
            text.next_if(|c| c.is_alphanumeric() || "_-.$".contains(*c))
        }));
        return word;
    }
    let is_closed = text.clone().find(|c| "\"\n".contains(*c)) == Some('"');
    let goes_on = |word: &str, c: char| c != '\n' && (is_closed || !word.ends_with(MARKER));
    while let Some(character) = text.next_if(|&c| goes_on(&word, c)).filter(|&c| c != '"') {
        word.extend(if character == '\\' { text.next() } else { Some(character) });
    }
    word
}

/// Skips white space, comments and these characters.
fn skip(text: &mut Peekable<Chars<'_>>, also: &str) {
    while let Some(character) = text.next_if(|&c| c.is_whitespace() || c == '/' || also.contains(c))
    {
        if character == '/' && text.next_if_eq(&'*').is_some() {
            while text.any(|c| c == '*') && text.next_if_eq(&'/').is_none() {}
        } else if character == '/' {
            text.find(|&c| c == '\n');
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quotes {
    None,
    Single,
    Double,
}

impl Quotes {
    /// Those of the string whose value so far is `typed`, at the end of `text`.
    pub fn before(text: &str, typed: &str) -> Self {
        let opens = |(quotes, mark): &(Self, char)| {
            text.strip_suffix(&quotes.escape(typed)).is_some_and(|text| text.ends_with(*mark))
        };
        let marks = [(Self::Double, '"'), (Self::Single, '\'')];
        marks.into_iter().find(opens).map_or(Self::None, |(quotes, _)| quotes)
    }

    pub fn escape(self, text: &str) -> String {
        match self {
            Self::None => text.to_owned(),
            Self::Single => text.replace('\'', "''"),
            Self::Double => {
                let quoted = Value::from(text).to_string();
                quoted[1..quoted.len() - 1].to_owned()
            }
        }
    }
}
