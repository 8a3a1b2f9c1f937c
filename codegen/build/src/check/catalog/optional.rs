//! The override `optional`: result fields that a catalog calls required, and its server omits.

use agentbind_core::recipe::path::{Path, Selector};

use super::entry::Entry;
use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Outline, Tool};

/// Makes the field at each path of the list optional.
pub fn apply(cx: &mut Context<'_>, tool: &mut Tool, list: &Entry<'_>) {
    for entry in list.items(cx).into_iter().flatten() {
        let Some(text) = entry.string(cx) else { continue };
        // A path here starts inside the result, where a recipe's has a step.
        let start = if text.starts_with('[') { "_" } else { "_." };
        let whole = format!("{start}{text}");
        let within = |range: std::ops::Range<usize>| {
            let [start, end] = [range.start, range.end].map(|it| it.saturating_sub(start.len()));
            entry.document.within(&entry.pointer, start..end)
        };
        let invalid = |at, message: String| Diagnostic::new(&catalog::INVALID, at, message);
        let path = match Path::parse(&whole) {
            Ok(path) => path,
            Err(error) => {
                cx.report(invalid(within(error.range), error.message));
                continue;
            }
        };
        let Some(schema) = &tool.output else {
            return cx.report(invalid(
                list.at_key(),
                format!("{} has no output schema", quoted(&tool.name)),
            ));
        };
        let found = path.parts.iter().try_fold(Outline::of(schema), |outline, part| {
            outline.select(&part.selector).ok_or_else(|| {
                let (name, tool) = (&whole[part.range.clone()], quoted(&tool.name));
                let message = format!("the result of {tool} has no {} there", quoted(name));
                let error =
                    Diagnostic::new(&catalog::UNKNOWN_FIELD, within(part.range.clone()), message);
                error.with_suggestion(name, outline.fields())
            })
        });
        let selectors: Vec<_> = path.parts.iter().map(|part| part.selector.clone()).collect();
        match (found, selectors.last()) {
            (Err(error), _) => cx.report(error),
            (_, Some(Selector::Key(_))) => tool.output = Some(schema.with_optional(&selectors)),
            _ => cx.report(invalid(entry.at(), "this path must end at a field".into())),
        }
    }
}
