//! The warning for a recipe or a workflow that uses what its catalog has deprecated.

use agentbind_core::exact::Value;
use agentbind_core::pointer;

use super::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::{Document, Location};
use crate::model::Outline;

/// Warns of the tool, parameter or field of this name, which is written `at`.
pub fn warn(cx: &mut Context<'_>, name: &str, at: Location) {
    cx.report(Diagnostic::new(&recipe::DEPRECATED, at, format!("{} is deprecated", quoted(name))));
}

/// Warns of each deprecated field inside the value that is written `at` a pointer.
pub fn warn_inside(
    cx: &mut Context<'_>,
    (document, at): (&Document, &str),
    value: &Value,
    outline: &Outline<'_>,
) {
    for (name, value) in value.as_object().into_iter().flatten() {
        let at = pointer::join(at, name);
        if outline.deprecates(name) {
            warn(cx, name, document.key(&at));
        }
        outline.field(name).inspect(|it| warn_inside(cx, (document, &at), value, it));
    }
    for (index, value) in value.as_array().into_iter().flatten().enumerate() {
        if value.is_object() || value.is_array() {
            let at = format!("{at}/{index}");
            outline.element(index).inspect(|it| warn_inside(cx, (document, &at), value, it));
        }
    }
}
