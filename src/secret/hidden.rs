//! A JSON document without its secrets, and the marks of where they were.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use agentbind_core::{pointer, remove_key};
use serde_json::{Map, Value};

use super::{Mark, Piece, Secrets, Spelling};
use crate::exact;

/// The key under which a document keeps its marks when it is written.
const MARKS: &str = "secrets";

/// A JSON object in which stand-ins have taken the place of secrets.
#[derive(Clone, Debug)]
pub(crate) struct Hidden {
    pub value: Value,
    pub marks: Vec<Mark>,
}

impl Hidden {
    /// A document in which nothing is hidden yet.
    pub fn new(value: Value) -> Self {
        Self { value, marks: Vec::new() }
    }

    pub fn from_json(mut value: Value) -> Option<Self> {
        let marks = match remove_key(value.as_object_mut()?, MARKS) {
            Some(marks) => marks.as_array()?.iter().map(Mark::from_json).collect::<Option<_>>()?,
            None => Vec::new(),
        };
        Some(Self { value, marks })
    }

    /// The document and its marks, as one line of JSON.
    pub fn to_line(&self) -> String {
        let mut line = self.value.to_string();
        if !self.marks.is_empty() {
            let marks: Value = self.marks.iter().map(Mark::to_json).collect();
            line.replace_range(line.len() - 1.., &format!(",\"{MARKS}\":{marks}}}"));
        }
        line
    }

    /// Hides the whole value at `pointer`, whatever it is.
    pub fn hide_parameter(&mut self, pointer: &str, name: &str) {
        let Some(value) = self.value.pointer_mut(pointer) else { return };
        let pieces = vec![Piece::Secret(Mark::new(name, Spelling::Parameter))];
        *value = join(pieces, pointer, false, &mut self.marks).into();
    }

    /// Hides the secrets in the values at `parts`, and says whether there were any.
    pub fn hide(&mut self, parts: &[&str], secrets: &Secrets) -> bool {
        let before = self.marks.len();
        if secrets.len() > 0 {
            self.edit(parts, &mut |piece| secrets.hide(piece));
        }
        self.marks.len() > before
    }

    /// Puts back the secrets that are known. The marks that remain are of those that are lost.
    pub fn reveal(mut self, secrets: &Secrets) -> Self {
        if !self.marks.is_empty() {
            self.edit(&[""], &mut |piece| vec![secrets.reveal(piece)]);
        }
        self
    }

    /// A copy with other text for each stand-in. What differs between the two depends on a secret.
    pub fn contrast(&self) -> Value {
        let mut copy = self.clone();
        copy.edit(&[""], &mut |piece| match piece {
            Piece::Secret(_) => vec![Piece::Text(format!("?{}", piece.shown()))],
            piece => vec![piece],
        });
        copy.value
    }

    pub fn marks_under<'a>(&'a self, pointer: &'a str) -> impl Iterator<Item = &'a Mark> {
        self.marks.iter().filter(move |mark| mark.is_under(pointer))
    }

    /// Whether hiding could have made the value at `pointer` of `plain`.
    pub fn fits(&self, pointer: &str, plain: &Value) -> bool {
        let marks: Vec<_> = self.marks_under(pointer).collect();
        self.value.pointer(pointer).is_some_and(|hidden| fits(hidden, plain, pointer, &marks))
    }

    /// Replaces each piece of each string, key and number in the values at `parts`.
    pub fn edit(&mut self, parts: &[&str], edit: &mut dyn FnMut(Piece) -> Vec<Piece>) {
        let mut walk = Walk { edit, old: HashMap::new(), new: Vec::new() };
        for mark in take(&mut self.marks) {
            walk.old.entry((mark.at.clone(), mark.is_key)).or_default().push(mark);
        }
        for part in parts {
            if let Some(value) = self.value.pointer_mut(part) {
                walk.value(value, part, part);
            }
        }
        self.marks = walk.new;
        self.marks.extend(walk.old.into_values().flatten());
        self.marks.sort_by(|a, b| (&a.at, a.range.start).cmp(&(&b.at, b.range.start)));
    }
}

struct Walk<'a> {
    edit: &'a mut dyn FnMut(Piece) -> Vec<Piece>,
    old: HashMap<(String, bool), Vec<Mark>>,
    new: Vec<Mark>,
}

impl Walk<'_> {
    /// The value was at `from`, and is at `to` now that the keys above it are edited.
    fn value(&mut self, value: &mut Value, from: &str, to: &str) {
        let pieces = match value {
            Value::String(text) => self.edited(text, from, false),
            Value::Number(number) => (self.edit)(Piece::Number(number.clone())),
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.value(item, &format!("{from}/{index}"), &format!("{to}/{index}"));
                }
                return;
            }
            Value::Object(fields) => return self.object(fields, from, to),
            Value::Null | Value::Bool(_) => return,
        };
        *value = match pieces.as_slice() {
            [Piece::Number(number)] => number.clone().into(),
            _ => join(pieces, to, false, &mut self.new).into(),
        };
    }

    fn object(&mut self, fields: &mut Map<String, Value>, from: &str, to: &str) {
        let mut taken: HashSet<String> = fields.keys().cloned().collect();
        for (key, mut field) in take(fields) {
            let from = pointer::join(from, &key);
            let mut pieces = self.edited(&key, &from, true);
            taken.remove(&key);
            // Two spellings of one secret have one stand-in, and neither field may be lost.
            while !taken.insert(pieces.iter().map(Piece::shown).collect())
                && let Some(Piece::Secret(mark)) =
                    pieces.iter_mut().find(|piece| matches!(piece, Piece::Secret(_)))
            {
                mark.name.push('\'');
            }
            let key: String = pieces.iter().map(Piece::shown).collect();
            let to = pointer::join(to, &key);
            join(pieces, &to, true, &mut self.new);
            self.value(&mut field, &from, &to);
            fields.insert(key, field);
        }
    }

    fn edited(&mut self, text: &str, at: &str, is_key: bool) -> Vec<Piece> {
        let marks = self.old.remove(&(at.to_owned(), is_key)).unwrap_or_default();
        Piece::split(text, marks).into_iter().flat_map(&mut self.edit).collect()
    }
}

/// The text of the pieces. Each secret among them is marked as being at `at`.
fn join(pieces: Vec<Piece>, at: &str, is_key: bool, marks: &mut Vec<Mark>) -> String {
    let mut text = String::new();
    for piece in pieces {
        let start = text.len();
        text += &piece.shown();
        if let Piece::Secret(mark) = piece {
            marks.push(Mark { at: at.to_owned(), is_key, range: start..text.len(), ..mark });
        }
    }
    text
}

/// `marks` are those in `hidden`, which is at `at`.
fn fits(hidden: &Value, plain: &Value, at: &str, marks: &[&Mark]) -> bool {
    let child = |key: &str, hidden: &Value, plain: &Value| {
        let at = pointer::join(at, key);
        let marks: Vec<_> = marks.iter().copied().filter(|mark| mark.is_under(&at)).collect();
        fits(hidden, plain, &at, &marks)
    };
    match (hidden, plain) {
        _ if marks.is_empty() => exact::equal(hidden, plain),
        (Value::String(hidden), _) => {
            text_fits(&Piece::split(hidden, marks.iter().copied().cloned().collect()), plain)
        }
        (Value::Array(hidden), Value::Array(plain)) => {
            let mut pairs = hidden.iter().zip(plain).enumerate();
            hidden.len() == plain.len() && pairs.all(|(at, (a, b))| child(&at.to_string(), a, b))
        }
        (Value::Object(hidden), Value::Object(plain)) => {
            let is_secret = |key: &str| {
                let at = pointer::join(at, key);
                marks.iter().any(|mark| mark.is_key && mark.at == at)
            };
            hidden.len() == plain.len()
                && hidden.iter().all(|(key, a)| match plain.get(key) {
                    Some(b) => child(key, a, b),
                    None => is_secret(key),
                })
        }
        _ => false,
    }
}

/// A secret stands for any text, and one that is a whole value for any value.
fn text_fits(pieces: &[Piece], plain: &Value) -> bool {
    let (Some(mut rest), mut is_anchored) = (plain.as_str(), true) else {
        return matches!(pieces, [Piece::Secret(_)]);
    };
    for (index, piece) in pieces.iter().enumerate() {
        let Piece::Text(text) = piece else {
            is_anchored = false;
            continue;
        };
        let after = match is_anchored {
            true => rest.strip_prefix(text.as_str()),
            false if index + 1 == pieces.len() => rest.ends_with(text).then_some(""),
            false => rest.split_once(text.as_str()).map(|(_, after)| after),
        };
        let Some(after) = after else { return false };
        rest = after;
    }
    !is_anchored || rest.is_empty()
}
