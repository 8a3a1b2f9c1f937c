//! Schema errors in a person's words.

use agentbind_core::exact::__support::Violation;
use agentbind_core::pointer;
use serde_json::Value;

use super::fault::{Fault, FaultKind};
use super::format::{rule, worded};
use super::{Format, misspelling};
use crate::diagnostic::codes::schema;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::load::{Document, Syntax};
use crate::model::Kinds;

pub(super) fn diagnostic(format: &Format, document: &Document, fault: &Fault) -> Diagnostic {
    let diagnostic = match fault.flaw {
        FaultKind::Missing => missing(format, document, fault),
        FaultKind::Key => key(format, document, fault),
        FaultKind::Value => value(format, document, fault),
    };
    match format.condition(fault.owner()).filter(|_| fault.is_conditional) {
        Some(condition) => {
            let cause = document.at(&pointer::join(fault.owner(), &condition.key));
            let label = if condition.is_copied { "it must equal this" } else { "because of this" };
            diagnostic.with_related(cause, label)
        }
        None => diagnostic,
    }
}

fn missing(format: &Format, document: &Document, fault: &Fault) -> Diagnostic {
    let (owner, key) = (subject(fault.owner()), quoted(&fault.key()));
    let message = format!("{owner} lacks the required property {key}");
    let diagnostic =
        Diagnostic::new(&schema::MISSING_PROPERTY, document.key(fault.owner()), message);
    let Some(outline) = format.outline_at(&fault.pointer) else { return diagnostic };
    diagnostic.with_help(match outline.values() {
        values if values.is_empty() => format!("add {key}, of type {outline}"),
        values if values.len() == 1 => format!("add {key}, with the value {}", shown(values[0])),
        values => format!("add {key}, as one of {}", listed(values.into_iter().map(text))),
    })
}

/// One diagnostic for the keys that an object lacks, where those are several.
pub(super) fn all_missing(document: &Document, faults: &[&Fault]) -> Diagnostic {
    let (owner, keys) =
        (faults[0].owner(), faults.iter().map(|it| quoted(&it.key())).collect::<Vec<_>>());
    let message = format!("{} lacks the required properties {}", subject(owner), keys.join(", "));
    Diagnostic::new(&schema::MISSING_PROPERTY, document.key(owner), message)
}

fn key(format: &Format, document: &Document, fault: &Fault) -> Diagnostic {
    let (at, key, owner) = (document.key(&fault.pointer), fault.key(), subject(fault.owner()));
    let known = format.keys(fault.owner());
    if let Violation::PropertyName { cause, .. } = fault.error.violation()
        && known.is_empty()
    {
        let message = format!("the key {} in {owner} {}", quoted(&key), worded(cause));
        return Diagnostic::new(&schema::INVALID_VALUE, at, message);
    }
    let message = format!("unknown property {} in {owner}", quoted(&key));
    let diagnostic = Diagnostic::new(&schema::UNKNOWN_PROPERTY, at, message);
    match &fault.meant {
        Some(meant) => diagnostic.with_replacement(&key, meant).certain_among(&key, &known),
        None => diagnostic.with_help(format!("remove it; the format has {}", listed(known))),
    }
}

fn value(format: &Format, document: &Document, fault: &Fault) -> Diagnostic {
    let (at, subject) = (document.at(&fault.pointer), subject(&fault.pointer));
    let found = document.value().pointer(&fault.pointer).unwrap_or(&Value::Null);
    let message = format!("{subject} {}", rule(&fault.error));
    match fault.error.violation() {
        Violation::Type { .. } => {
            let diagnostic = Diagnostic::new(&schema::WRONG_TYPE, at, message);
            let Some(outline) = format.outline_at(&fault.pointer) else { return diagnostic };
            match type_help(found, outline.kinds(), Syntax::of(document.source())) {
                _ if !outline.values().is_empty() => {
                    diagnostic.with_help(choices(outline.values().into_iter()))
                }
                Some(help) => diagnostic.with_help(help),
                None => diagnostic,
            }
        }
        Violation::NotAllowed { allowed, .. } => {
            let message = format!("{subject} cannot be {}", shown(found));
            let diagnostic = Diagnostic::new(&schema::UNKNOWN_VALUE, at, message);
            let words = allowed.iter().filter_map(Value::as_str);
            match found
                .as_str()
                .and_then(|typed| Some((typed, misspelling::likeliest(typed, words)?)))
            {
                Some((typed, meant)) => diagnostic.with_replacement(typed, meant),
                None if found.is_string()
                    && allowed.iter().any(|value| text(value) == text(found)) =>
                {
                    diagnostic.with_help("remove the quotes")
                }
                None => diagnostic.with_help(choices(allowed.iter())),
            }
        }
        Violation::Rule { keyword: "not", .. } => {
            let message =
                forbidden(&fault.key(), found).map_or(message, |why| format!("{subject} {why}"));
            Diagnostic::new(&schema::INVALID_VALUE, at, message)
        }
        _ => Diagnostic::new(&schema::INVALID_VALUE, at, message),
    }
}

fn choices<'a>(allowed: impl ExactSizeIterator<Item = &'a Value>) -> String {
    let expected = if allowed.len() == 1 { "it must be" } else { "it must be one of" };
    format!("{expected} {}", listed(allowed.map(text)))
}

/// What the formats mean by `not`, which by itself says nothing.
fn forbidden(key: &str, found: &Value) -> Option<String> {
    Some(match (key, found) {
        (_, Value::String(text)) if text.contains('\0') => "cannot hold a NUL character".to_owned(),
        ("command", _) => format!("cannot be {}, which is one of Pi's own commands", shown(found)),
        ("file", _) => "must be a relative path".to_owned(),
        (_, Value::Object(_)) => "cannot have both `argsPrefix` and `argsPrefixes`".to_owned(),
        _ => return None,
    })
}

fn type_help(found: &Value, wanted: Kinds, syntax: Syntax) -> Option<&'static str> {
    let unquoted = found.as_str().and_then(|text| text.parse::<Value>().ok());
    Some(match found {
        Value::Number(_) | Value::Bool(_) if wanted.meets(Kinds::STRING) => "put it in quotes",
        _ if unquoted.is_some_and(|value| wanted.meets(Kinds::of(&value))) => "remove the quotes",
        Value::String(_) if wanted == Kinds::BOOLEAN => "write `true` or `false`",
        Value::Null if wanted == Kinds::ARRAY => "write `[]` for none",
        Value::Null if wanted == Kinds::OBJECT => "write `{}` for none",
        Value::String(_) if wanted == Kinds::ARRAY => "put it in a list, with `[` and `]`",
        Value::Object(_) if wanted.meets(Kinds::STRING) && syntax == Syntax::Yaml => {
            "put quotes around text that holds `: `"
        }
        _ => return None,
    })
}

/// How a person would name the value at a pointer.
fn subject(at: &str) -> String {
    let Some((owner, key)) = pointer::split_last(at) else { return "the manifest".to_owned() };
    match (key.parse::<usize>(), pointer::split_last(owner)) {
        (Ok(_), Some((_, list))) if ["recipes", "steps", "workflows"].contains(&&*list) => {
            format!("this {}", list.trim_end_matches('s'))
        }
        (Ok(_), Some(_)) => format!("an item of {}", subject(owner)),
        _ if owner == "/steps" => format!("step {}", quoted(&key)),
        _ => quoted(&key),
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) if text.is_empty() => "empty".to_owned(),
        Value::String(text) if text.parse::<Value>().is_ok() => {
            format!("the string {}", quoted(text))
        }
        _ => quoted(&text(value)),
    }
}
