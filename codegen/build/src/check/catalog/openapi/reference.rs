//! `$ref` in place of a path item, a parameter, a body or a response. Schemas have a resolver.

use super::Lost;
use crate::check::Context;
use crate::check::catalog::entry::Entry;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};

/// A longer chain of references is taken for a cycle.
const MAX_HOPS: usize = 32;

/// The object that `entry` is, or refers to.
pub fn follow<'a>(cx: &mut Context<'_>, start: Entry<'a>) -> Result<Entry<'a>, Lost> {
    let mut entry = start.clone();
    for _ in 0..MAX_HOPS {
        let Some(reference) = entry.get("$ref") else { return Ok(entry) };
        let text = reference.string(cx).ok_or(Lost::Faulty)?;
        let Some(pointer) = text.strip_prefix('#').map(agentbind_schema::percent_decode) else {
            let message = "only a schema can be in another file; bundle the document into one";
            return Err(Lost::Unsupported(reference.at(), message.into()));
        };
        let Some(value) = entry.document.value().pointer(&pointer) else {
            let message = format!("the document has nothing at {}", quoted(text));
            let (parent, last) = pointer.rsplit_once('/').unwrap_or_default();
            let siblings = entry.document.value().pointer(parent).and_then(|v| v.as_object());
            cx.report(
                Diagnostic::new(&catalog::INVALID, reference.at(), message)
                    .with_suggestion(last, siblings.into_iter().flat_map(|all| all.keys())),
            );
            return Err(Lost::Faulty);
        };
        entry = Entry { pointer, value, ..entry };
    }
    cx.report(Diagnostic::new(
        &catalog::INVALID,
        start.at(),
        "this `$ref` leads round in a circle",
    ));
    Err(Lost::Faulty)
}
