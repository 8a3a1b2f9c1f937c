//! The override `optional`: result fields that a catalog calls required, and its server omits.

use agentbind_core::recipe::path::{Facet, Selector};

use super::entry::Entry;
use super::result_path;
use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::Tool;

/// Makes the field at each path of the list optional.
pub fn apply(cx: &mut Context<'_>, tool: &mut Tool, list: &Entry<'_>) {
    for entry in list.items(cx).into_iter().flatten() {
        let Some(schema) = &tool.output else {
            let message = format!("{} has no output schema", quoted(&tool.name));
            return cx.report(Diagnostic::new(&catalog::INVALID, list.at_key(), message));
        };
        let relaxed = result_path::follow(cx, tool, &entry, |path, _| {
            let selectors: Vec<_> = path.parts.iter().map(|part| part.selector.clone()).collect();
            let is_field =
                path.facet == Facet::Value && matches!(selectors.last(), Some(Selector::Key(_)));
            is_field.then(|| schema.with_optional(&selectors))
        });
        match relaxed {
            Some(None) => cx.report(Diagnostic::new(
                &catalog::INVALID,
                entry.at(),
                "this path must end at a field",
            )),
            relaxed => tool.output = relaxed.flatten().or(tool.output.take()),
        }
    }
}
