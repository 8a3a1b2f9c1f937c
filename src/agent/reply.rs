//! Reads a model's reply as the exact type of an agent's response.

use std::fmt;

use serde_json::Value;

use super::candidates::{Strictness, candidates, is_quoted, without_reasoning};
use crate::exact::__support::Validator;
use crate::exact::{self, Exact};
use crate::json::{Json, repeated_key};

/// A reply can break one rule thousands of times, and the error goes into a prompt.
const MAX_PROBLEMS: usize = 20;

/// Why a reply is not a response. Its text is meant to be sent to the model for another try.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReplyError {
    kind: ReplyErrorKind,
    problems: Vec<String>,
}

/// What is wrong with a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReplyErrorKind {
    /// It holds no JSON.
    NoJson,
    /// Its JSON is never closed, as when a model runs out of tokens.
    CutOff,
    /// Its JSON does not parse, or has a key twice in one object.
    Syntax,
    /// Its JSON is refused by the response schema.
    Schema,
    /// It holds several different values that the response schema accepts.
    Ambiguous,
    /// Its JSON may be only quoted, as an example or in a refusal.
    Quoted,
}

impl ReplyError {
    fn new(kind: ReplyErrorKind) -> Self {
        Self { kind, problems: Vec::new() }
    }

    /// What is wrong with the reply.
    pub fn kind(&self) -> ReplyErrorKind {
        self.kind
    }
}

impl ReplyError {
    /// What is wrong, without the request to try again.
    pub(crate) fn summary(&self) -> String {
        let mut text = String::from(match self.kind {
            ReplyErrorKind::NoJson => "The reply holds no JSON.",
            ReplyErrorKind::CutOff => "The JSON in the reply ends before it is closed.",
            ReplyErrorKind::Syntax => "The JSON in the reply does not parse:",
            ReplyErrorKind::Schema => "The JSON in the reply does not match the response schema:",
            ReplyErrorKind::Ambiguous => "The reply holds more than one answer.",
            ReplyErrorKind::Quoted => {
                "The words around the JSON leave it in doubt that it is the answer."
            }
        });
        text.extend(
            self.problems.iter().take(MAX_PROBLEMS).map(|problem| format!("\n- {problem}")),
        );
        if self.problems.len() > MAX_PROBLEMS {
            text += &format!("\n- and {} more", self.problems.len() - MAX_PROBLEMS);
        }
        text
    }
}

impl fmt::Display for ReplyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\nReply with one JSON value that matches the schema, and nothing else.",
            self.summary()
        )
    }
}

impl std::error::Error for ReplyError {}

/// The one value in `reply` that `T` accepts. `schema` is the canonical schema of `T`.
#[doc(hidden)]
pub fn parse_reply<T: Exact>(reply: &str, schema: &str) -> Result<T, ReplyError> {
    let mut response = None;
    find_answer(reply, schema, Strictness::Usual, &mut |json| {
        response = Some(exact::from_str(json)?);
        Ok(())
    })?;
    response.ok_or(ReplyError::new(ReplyErrorKind::NoJson))
}

/// The same for the engine, which has the schema and no type.
pub(crate) fn parse_reply_exactly(reply: &str, schema: &str) -> Result<Json, ReplyError> {
    let (validator, mut response) = (validator(schema), None);
    find_answer(reply, schema, Strictness::High, &mut |json| {
        let value = exact::from_str(json)?;
        validator.errors(&value).into_iter().next().map_or(Ok(()), Err)?;
        response = json.parse().ok();
        Ok(())
    })?;
    response.ok_or(ReplyError::new(ReplyErrorKind::NoJson))
}

pub(crate) fn validator(schema: &str) -> Validator {
    Validator::new(&json_constant(schema))
}

/// Offers each candidate to `accept`, and fails unless it takes exactly one value.
fn find_answer(
    reply: &str,
    schema: &str,
    caution: Strictness,
    accept: &mut dyn FnMut(&str) -> Result<(), exact::Error>,
) -> Result<(), ReplyError> {
    let reply = without_reasoning(reply.trim_start_matches('\u{feff}').trim());
    let (mut answer, mut written) = (None::<Json>, None);
    // Of the refused candidates, the longest is the likeliest to be meant as the answer.
    let mut longest: Option<(String, exact::Error)> = None;
    for candidate in candidates(reply) {
        // What came before may be only an example.
        if candidate.cut_off {
            return Err(ReplyError::new(ReplyErrorKind::CutOff));
        }
        if let Some(key) = repeated_key(&candidate.text) {
            let problems = vec![format!("the key {key:?} is there twice")];
            return Err(ReplyError { kind: ReplyErrorKind::Syntax, problems });
        }
        if let Err(error) = accept(&candidate.text) {
            if longest.as_ref().is_none_or(|(text, _)| text.len() <= candidate.text.len()) {
                longest = Some((candidate.text, error));
            }
            continue;
        }
        let value: Json = candidate.text.parse().unwrap_or_default();
        if answer.is_some_and(|earlier| earlier != value) {
            return Err(ReplyError::new(ReplyErrorKind::Ambiguous));
        }
        (answer, written) = (Some(value), Some(candidate.text));
    }
    match longest {
        // A stray `{}` or `[1]` in the prose does not stand in for a faulty answer.
        Some((text, error)) if answer.as_ref().is_none_or(is_incidental) => {
            Err(explain(&text, &error, schema))
        }
        _ if written.is_some_and(|it| is_quoted(reply, &it, caution)) => {
            Err(ReplyError::new(ReplyErrorKind::Quoted))
        }
        _ => Ok(()),
    }
}

fn is_incidental(value: &Json) -> bool {
    match value.to_value() {
        Value::Object(members) => members.is_empty(),
        Value::Array(items) => items.len() <= 1 && items.iter().all(Value::is_number),
        _ => false,
    }
}

/// Every mistake in `json`, so that one more try can mend them all.
fn explain(json: &str, first: &exact::Error, schema: &str) -> ReplyError {
    let value = match agentbind_core::exact::parse(json) {
        Ok(value) => value,
        Err(error) => {
            return ReplyError { kind: ReplyErrorKind::Syntax, problems: vec![error.to_string()] };
        }
    };
    let errors = validator(schema).errors(&value);
    let errors = if errors.is_empty() { std::slice::from_ref(first) } else { &errors };
    ReplyError {
        kind: ReplyErrorKind::Schema,
        problems: errors.iter().map(ToString::to_string).collect(),
    }
}

/// Parses JSON text that the generator wrote.
#[doc(hidden)]
pub fn json_constant(json: &str) -> Value {
    serde_json::from_str(json).expect("the generator writes valid JSON")
}
