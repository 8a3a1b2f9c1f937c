//! A path in an overrides file, which starts inside a tool's result.

use std::ops::Range;

use agentbind_core::recipe::path::{Facet, Path};

use super::located::Located;
use crate::check::Context;
use crate::check::follow::self_contained;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Outline, Tool};

/// Gives `read` the path at `entry` and what it finds, or else reports why it finds nothing.
pub fn follow<T>(
    cx: &mut Context<'_>,
    tool: &Tool,
    entry: &Located<'_>,
    read: impl FnOnce(&Path, Outline<'_>) -> T,
) -> Option<T> {
    let text = entry.string(cx)?;
    let whole = Path::from_inside(text);
    let within = |range: Range<usize>| {
        let [start, end] =
            [range.start, range.end].map(|it| it.saturating_sub(whole.len() - text.len()));
        entry.document.within(&entry.pointer, start..end)
    };
    let found = Path::parse(&whole)
        .and_then(Path::unmarked)
        .and_then(self_contained)
        .map_err(|error| Diagnostic::new(&catalog::INVALID, within(error.range), error.message))
        .and_then(|path| {
            let result = tool.output.as_ref().filter(|_| path.facet == Facet::Value);
            let mut outline = result.map_or_else(Outline::any, Outline::of);
            for part in &path.parts {
                outline = outline.select(&part.selector).ok_or_else(|| {
                    let (name, tool) = (&whole[part.range.clone()], quoted(&tool.name));
                    let message = format!("the result of {tool} has no {} there", quoted(name));
                    let error = Diagnostic::new(
                        &catalog::UNKNOWN_FIELD,
                        within(part.range.clone()),
                        message,
                    );
                    error.with_suggestion(name, outline.fields())
                })?;
            }
            Ok(read(&path, outline))
        });
    found.map_err(|error| cx.report(error)).ok()
}
