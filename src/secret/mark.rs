//! The record of where a secret was taken out of saved data, and which secret it was.

use std::borrow::Cow;
use std::ops::Range;

use agentbind_core::Kinds;
use serde_json::{Value, json};

use super::Spelling;
use crate::json::{Json, Part};

/// The place of one stand-in in a JSON document.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    /// The JSON Pointer of the string.
    pub at: String,
    /// Whether the string is the key of that value.
    pub is_key: bool,
    /// The bytes of the string that are the stand-in.
    pub range: Range<usize>,
    /// What people know the secret by.
    pub name: String,
    pub spelling: Spelling,
    /// What a program knows it by. A secret that has changed has another.
    pub digest: Option<String>,
}

/// A part of a string, or a number.
#[derive(Clone)]
pub(crate) enum Piece {
    Text(String),
    Number(Json),
    Secret(Mark),
}

impl Mark {
    /// A mark that has no place yet.
    pub fn new(name: &str, spelling: Spelling) -> Self {
        let (at, name) = (String::new(), name.to_owned());
        Self { at, is_key: false, range: 0..0, name, spelling, digest: None }
    }

    /// Whether it is in the value at `pointer`.
    pub fn is_under(&self, pointer: &str) -> bool {
        let rest = self.at.strip_prefix(pointer);
        rest.is_some_and(|rest| rest.starts_with('/') || rest.is_empty() && !self.is_key)
    }

    pub(super) fn to_json(&self) -> Value {
        let mut json = json!({
            if self.is_key { "key" } else { "value" }: self.at,
            "bytes": [self.range.start, self.range.end],
            "name": self.name,
            "spelling": self.spelling.as_str(),
        });
        if let Some(digest) = &self.digest {
            json["digest"] = digest.as_str().into();
        }
        json
    }

    pub(super) fn from_json(json: &Value) -> Option<Self> {
        let offset = |index: usize| usize::try_from(json["bytes"][index].as_u64()?).ok();
        Some(Self {
            at: json.get("key").or(json.get("value"))?.as_str()?.to_owned(),
            is_key: json.get("key").is_some(),
            range: offset(0)?..offset(1)?,
            name: json["name"].as_str()?.to_owned(),
            spelling: json["spelling"].as_str()?.parse().ok()?,
            digest: json["digest"].as_str().map(str::to_owned),
        })
    }
}

impl Piece {
    /// That of a string or a number.
    pub(super) fn of(scalar: Part<'_>) -> Option<Self> {
        let number = || (scalar.kind() == Kinds::NUMBER).then(|| Self::Number(scalar.to_json()));
        scalar.text().map(|it| Self::Text(it.into_owned())).or_else(number)
    }

    /// Its text, which for a secret is the stand-in.
    pub fn shown(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Number(number) => number.as_str().into(),
            Self::Secret(mark) => format!("[secret {}]", mark.name).into(),
        }
    }

    /// Cuts text at its marks, which are in order. One that is not on its stand-in, as after an
    /// edit by hand, is dropped.
    pub(super) fn split(text: &str, marks: Vec<Mark>) -> Vec<Self> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for mark in marks {
            let (range, secret) = (mark.range.clone(), Self::Secret(mark));
            if range.start >= done && text.get(range.clone()) == Some(&secret.shown()) {
                pieces.extend([Self::Text(text[done..range.start].to_owned()), secret]);
                done = range.end;
            }
        }
        pieces.push(Self::Text(text[done..].to_owned()));
        pieces.retain(|piece| !matches!(piece, Self::Text(text) if text.is_empty()));
        pieces
    }
}

/// Where a text has something that is written like a stand-in, and the name in that.
pub(super) fn stand_ins(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices("[secret ").filter_map(|(at, start)| {
        let end = at + text[at..].bytes().take(200).position(|it| it == b']')?;
        Some((at..end + 1, &text[at + start.len()..end]))
    })
}

/// The first text in a value that is written like a stand-in, and that `is_one` confirms.
pub(crate) fn find_stand_in<'a>(
    value: &'a Value,
    is_one: &dyn Fn(&str) -> bool,
) -> Option<&'a str> {
    match value {
        Value::String(text) => stand_ins(text).map(|it| &text[it.0]).find(|it| is_one(it)),
        Value::Array(items) => items.iter().find_map(|it| find_stand_in(it, is_one)),
        Value::Object(fields) => fields.values().find_map(|it| find_stand_in(it, is_one)),
        _ => None,
    }
}
