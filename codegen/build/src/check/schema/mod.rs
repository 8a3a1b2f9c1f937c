//! Holding a manifest against the JSON Schema of its format.
//!
//! A valid manifest costs one typed parse. For any other, each mistake is reported once, and a
//! mended copy is parsed in its place, so that the format's rules still see the rest of the file.

#[cfg(feature = "arazzo")]
pub mod arazzo;
mod fault;
mod format;
mod message;
mod misspelling;

use std::collections::HashMap;

use agentbind_core::exact::{self, Exact};
use serde_json::Value;

use self::fault::{Fault, FaultKind};
pub use self::format::Format;
use super::Context;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::schema;
use crate::load::{Document, Kind};
use crate::manifest::Keys;

/// The manifest, with a stand-in for each value that the schema refuses.
///
/// [`Context::is_sound`] tells the stand-ins from what the author wrote.
pub fn parse<T: Exact>(cx: &mut Context<'_>, document: &Document, kind: Kind) -> Option<T> {
    parse_with(cx, document, kind, |_, diagnostic| diagnostic)
}

/// As [`parse`]. `advise` may add to each diagnostic, given the pointer of the value at fault.
pub fn parse_with<T: Exact>(
    cx: &mut Context<'_>,
    document: &Document,
    kind: Kind,
    advise: impl Fn(&str, Diagnostic) -> Diagnostic,
) -> Option<T> {
    let manifest = read(cx, document, &|| Format::of(kind), &advise);
    if kind == Kind::Recipes {
        misspelling::report_unread(cx, document);
    }
    manifest
}

/// The keys that agentbind adds to a recipes file, if it has any.
pub fn parse_keys(cx: &mut Context<'_>, document: &Document) -> Option<Keys> {
    let has_key =
        |it: &Value| it.as_object().is_some_and(|it| it.keys().any(|key| key.starts_with("x-")));
    let mut recipes = document.value()["recipes"].as_array()?.iter();
    recipes.find(|it| {
        has_key(it) || it["steps"].as_array().is_some_and(|it| it.iter().any(has_key))
    })?;
    read(cx, document, &|| Some(Format::of_keys()), &|_, diagnostic| diagnostic)
}

/// A format is compiled only for a file that has a mistake.
fn read<T: Exact>(
    cx: &mut Context<'_>,
    document: &Document,
    format: &dyn Fn() -> Option<&'static Format>,
    advise: &dyn Fn(&str, Diagnostic) -> Diagnostic,
) -> Option<T> {
    match exact::from_value(document.value()) {
        Ok(manifest) => Some(manifest),
        Err(first) => exact::from_value(&diagnose(cx, document, format()?, &first, advise)?).ok(),
    }
}

fn diagnose(
    cx: &mut Context<'_>,
    document: &Document,
    format: &Format,
    first: &exact::Error,
    advise: &dyn Fn(&str, Diagnostic) -> Diagnostic,
) -> Option<Value> {
    let faults = fault::distinct(format, document.value());
    if faults.is_empty() {
        // The type and the validator should agree. If they do not, the file must still not pass.
        let at = document.at(first.pointer());
        cx.report(Diagnostic::new(&schema::INVALID_VALUE, at, first.message()));
    }
    let mut missing = HashMap::<_, Vec<_>>::new();
    let is_plainly_missing =
        |fault: &&Fault| fault.flaw == FaultKind::Missing && !fault.is_conditional;
    faults
        .iter()
        .filter(is_plainly_missing)
        .for_each(|it| missing.entry(it.owner()).or_default().push(it));
    missing.retain(|_, all| all.len() > 1);
    for (owner, all) in &missing {
        cx.report(advise(owner, message::all_missing(document, all)));
    }
    for fault in
        faults.iter().filter(|it| !is_plainly_missing(it) || !missing.contains_key(it.owner()))
    {
        let pointer = fault.meant_pointer().unwrap_or_else(|| fault.pointer.clone());
        cx.report(advise(&pointer, message::diagnostic(format, document, fault)));
    }
    fault::mend(format, document.value(), faults, &mut |pointer| cx.mark_fault(document, pointer))
}
