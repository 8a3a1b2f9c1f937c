//! A JSON document without its secrets, and the marks of where they were.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io;
use std::mem::take;

use agentbind_core::{Kinds, pointer};
use serde_json::Value;

use super::mark::stand_ins;
use super::{Mark, Piece, Secrets, Spelling};
use crate::exact::Map;
use crate::json::{Json, Part, Shape};

/// The key under which a document keeps its marks when it is written.
const MARKS: &str = "secrets";

/// A JSON object in which stand-ins have taken the place of secrets.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hidden {
    pub fields: Map<Json>,
    pub marks: Vec<Mark>,
}

impl Hidden {
    /// A document in which nothing is hidden yet.
    pub fn new(fields: Map<Json>) -> Self {
        Self { fields, marks: Vec::new() }
    }

    /// The same from an object.
    pub fn of(object: impl Into<Json>) -> Self {
        Self::new(object.into().fields().unwrap_or_default())
    }

    /// Reads what [`Self::write_line`] wrote.
    pub fn from_line(line: &str) -> Option<Self> {
        let mut fields = Json::parse_nested(line)?.fields()?;
        let marks = match fields.shift_remove(MARKS).map(|it| it.to_value()) {
            Some(marks) => marks.as_array()?.iter().map(Mark::from_json).collect::<Option<_>>()?,
            None => Vec::new(),
        };
        Some(Self { fields, marks })
    }

    /// Writes the document and its marks as one JSON object, with no line break in it or after it.
    pub fn write_line(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let marks = self
            .marks
            .first()
            .map(|_| Json::from(Value::from_iter(self.marks.iter().map(Mark::to_json))));
        let fields = self.fields.iter().map(|(key, it)| (key.as_str(), it));
        out.write_all(b"{")?;
        for (index, (key, field)) in fields.chain(marks.iter().map(|it| (MARKS, it))).enumerate() {
            write!(out, "{}{}:{field}", if index > 0 { "," } else { "" }, Json::string(key))?;
        }
        out.write_all(b"}")
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        self.fields.get(key)
    }

    pub fn to_value(&self) -> Value {
        self.fields.iter().map(|(key, it)| (key, it.to_value())).collect()
    }

    /// The value at a pointer into one of the fields.
    pub fn pointer(&self, pointer: &str) -> Option<Json> {
        let (key, rest) = split_first(pointer)?;
        self.get(&key)?.pointer(rest)
    }

    /// Replaces the value at such a pointer, if there is one.
    pub fn replace(&mut self, pointer: &str, value: Json) {
        if let Some((key, rest)) = split_first(pointer)
            && let Some(field) = self.fields.get_mut(&*key)
        {
            *field = replaced(field, rest, value);
        }
    }

    /// Hides the whole value at `pointer`, whatever it is.
    pub fn hide_parameter(&mut self, pointer: &str, name: &str) {
        if self.pointer(pointer).is_some() {
            let pieces = vec![Piece::Secret(Mark::new(name, Spelling::Parameter))];
            let stand_in = join(pieces, pointer, false, &mut self.marks);
            self.replace(pointer, Json::string(&stand_in));
        }
    }

    /// Hides the secrets in the values at `parts`, and says whether there were any.
    pub fn hide(&mut self, parts: &[&str], secrets: &Secrets) -> bool {
        let before = self.marks.len();
        // Most values hold no secret, and one pass over their text shows that.
        let is_secret = |scalar: Part<'_>| {
            let pieces = Piece::of(scalar).into_iter().flat_map(|it| secrets.hide(it));
            pieces.into_iter().any(|it| matches!(it, Piece::Secret(_)))
        };
        let has_secret =
            |at: &&str| self.pointer(at).is_some_and(|it| it.part().scalars().any(is_secret));
        let parts: Vec<_> =
            parts.iter().copied().filter(|_| secrets.len() > 0).filter(has_secret).collect();
        if !parts.is_empty() {
            self.edit(&parts, &mut |piece| secrets.hide(piece));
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

    /// Takes all text under `part` that is written like a stand-in for one.
    pub fn mark_stand_ins(&mut self, part: &str) {
        if !self.pointer(part).is_some_and(|it| it.as_str().contains("[secret ")) {
            return;
        }
        self.edit(&[part], &mut |piece| {
            let Piece::Text(text) = &piece else { return vec![piece] };
            let mark = |(range, name)| Mark { range, ..Mark::new(name, Spelling::Other) };
            Piece::split(text, stand_ins(text).map(mark).collect())
        });
    }

    /// A copy with other text for each stand-in. What differs between the two depends on a secret.
    pub fn contrast(&self) -> Self {
        let mut copy = self.clone();
        copy.edit(&[""], &mut |piece| match piece {
            Piece::Secret(_) => vec![Piece::Text(format!("?{}", piece.shown()))],
            piece => vec![piece],
        });
        copy
    }

    pub fn marks_under<'a>(&'a self, pointer: &'a str) -> impl Iterator<Item = &'a Mark> {
        self.marks.iter().filter(move |mark| mark.is_under(pointer))
    }

    /// Whether hiding could have made the value at `pointer` of `plain`.
    pub fn fits(&self, pointer: &str, plain: &Json) -> bool {
        let marks: Vec<_> = self.marks_under(pointer).collect();
        self.pointer(pointer).is_some_and(|hidden| fits(&hidden, plain, pointer, &marks))
    }

    /// Replaces each piece of each string, key and number in the values at `parts`.
    pub fn edit(&mut self, parts: &[&str], edit: &mut dyn FnMut(Piece) -> Vec<Piece>) {
        let mut walk = Walk { edit, old: HashMap::new(), new: Vec::new() };
        for mark in take(&mut self.marks) {
            walk.old.entry((mark.at.clone(), mark.is_key)).or_default().push(mark);
        }
        for part in parts {
            match self.pointer(part) {
                _ if part.is_empty() => walk.object(&mut self.fields, "", ""),
                Some(value) => self.replace(part, walk.value(&value, part, part)),
                None => {}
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
    /// One in which nothing changes keeps its text, and shares it.
    fn value(&mut self, value: &Json, from: &str, to: &str) -> Json {
        let edited = match (value.shape(), value.text()) {
            (Shape::Array(items), _) => {
                Json::array(items.iter().enumerate().map(|(index, item)| {
                    self.value(item, &format!("{from}/{index}"), &format!("{to}/{index}"))
                }))
            }
            (Shape::Object(mut fields), _) => {
                self.object(&mut fields, from, to);
                Json::object(fields)
            }
            (_, Some(text)) => match &self.edited(&text, from, false)[..] {
                [Piece::Text(same)] if *same == text => value.clone(),
                pieces => self.scalar(pieces, to),
            },
            _ if value.kind() == Kinds::NUMBER => {
                let pieces = (self.edit)(Piece::Number(value.clone()));
                self.scalar(&pieces, to)
            }
            _ => value.clone(),
        };
        if edited.as_str() == value.as_str() { value.clone() } else { edited }
    }

    fn scalar(&mut self, pieces: &[Piece], at: &str) -> Json {
        match pieces {
            [Piece::Number(number)] => number.clone(),
            _ => Json::string(&join(pieces.to_vec(), at, false, &mut self.new)),
        }
    }

    fn object(&mut self, fields: &mut Map<Json>, from: &str, to: &str) {
        let mut taken: HashSet<String> = fields.keys().cloned().collect();
        for (key, field) in take(fields) {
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
            fields.insert(key, self.value(&field, &from, &to));
        }
    }

    fn edited(&mut self, text: &str, at: &str, is_key: bool) -> Vec<Piece> {
        let marks = self.old.remove(&(at.to_owned(), is_key)).unwrap_or_default();
        Piece::split(text, marks).into_iter().flat_map(&mut self.edit).collect()
    }
}

/// The first key of a pointer, and the pointer from there on.
fn split_first(pointer: &str) -> Option<(Cow<'_, str>, &str)> {
    let inside = pointer.strip_prefix('/')?;
    let (key, rest) = inside.split_at(inside.find('/').unwrap_or(inside.len()));
    Some((pointer::unescape(key), rest))
}

fn replaced(whole: &Json, pointer: &str, value: Json) -> Json {
    let Some((key, rest)) = split_first(pointer) else { return value };
    let replace = |old: &mut Json| *old = replaced(old, rest, value);
    match whole.shape() {
        Shape::Object(mut fields) => {
            fields.get_mut(&*key).map(replace);
            Json::object(fields)
        }
        Shape::Array(mut items) => {
            key.parse().ok().and_then(|index: usize| items.get_mut(index)).map(replace);
            Json::array(items)
        }
        _ => whole.clone(),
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
fn fits(hidden: &Json, plain: &Json, at: &str, marks: &[&Mark]) -> bool {
    let child = |key: &str, hidden: &Json, plain: &Json| {
        let at = pointer::join(at, key);
        let marks: Vec<_> = marks.iter().copied().filter(|mark| mark.is_under(&at)).collect();
        fits(hidden, plain, &at, &marks)
    };
    if marks.is_empty() {
        return hidden == plain;
    } else if let Some(hidden) = hidden.text() {
        return text_fits(&Piece::split(&hidden, marks.iter().copied().cloned().collect()), plain);
    }
    match (&hidden.shape(), &plain.shape()) {
        (Shape::Array(hidden), Shape::Array(plain)) => {
            let mut pairs = hidden.iter().zip(plain).enumerate();
            hidden.len() == plain.len() && pairs.all(|(at, (a, b))| child(&at.to_string(), a, b))
        }
        (Shape::Object(hidden), Shape::Object(plain)) => {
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
fn text_fits(pieces: &[Piece], plain: &Json) -> bool {
    let plain = plain.text();
    let (Some(mut rest), mut is_anchored) = (plain.as_deref(), true) else {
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
