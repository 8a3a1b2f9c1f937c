//! Holding a manifest against the JSON Schema of its format.
//!
//! A valid manifest costs one typed parse. For any other, each mistake is reported once, and a
//! mended copy is parsed in its place, so that the format's rules still see the rest of the file.

mod fault;
mod format;
mod message;
mod misspelling;
mod repair;
mod rule;

use agentbind_core::exact::{self, Exact};
use serde_json::Value;

pub use self::format::Format;
use super::Context;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::schema;
use crate::load::{Document, Kind};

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
    let manifest = match exact::from_value(document.value()) {
        Ok(manifest) => Some(manifest),
        Err(first) => {
            let mended = diagnose(cx, document, Format::of(kind)?, &first, &advise);
            exact::from_value(&mended?).ok()
        }
    };
    if kind == Kind::Recipes {
        misspelling::warn(cx, document);
    }
    manifest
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
    for fault in &faults {
        let pointer = fault.meant_pointer().unwrap_or_else(|| fault.pointer.clone());
        cx.report(advise(&pointer, message::diagnostic(format, document, fault)));
    }
    repair::mend(format, document.value(), faults, &mut |pointer| cx.mark_fault(document, pointer))
}
