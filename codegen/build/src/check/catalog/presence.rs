//! The overrides `optional` and `required`: which fields of a result its server really sends.

use agentbind_core::recipe::path::{Facet, Path, Selector};

use super::located::Located;
use super::result_path;
use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::Tool;

/// Makes the field at the path of `entry` required, or else optional. `None` if it has an error.
pub fn apply(
    cx: &mut Context<'_>,
    tool: &mut Tool,
    entry: &Located<'_>,
    is_required: bool,
) -> Option<()> {
    let refuse = |cx: &mut Context<'_>, message: &str| {
        cx.report(Diagnostic::new(&catalog::INVALID, entry.at(), message));
        None
    };
    let Some(schema) = &tool.output else {
        return refuse(cx, &format!("{} has no output schema", quoted(&tool.name)));
    };
    let edited = result_path::follow(cx, tool, entry, |path, _| {
        let selectors: Vec<_> = path.selectors().cloned().collect();
        let is_field =
            path.facet == Facet::Value && matches!(selectors.last(), Some(Selector::Key(_)));
        is_field.then(|| match is_required {
            true => (schema.with_required(&selectors), Path::inside(&selectors)),
            false => (schema.with_optional(&selectors), Path::inside(&selectors)),
        })
    })?;
    let Some((schema, field)) = edited else { return refuse(cx, "this path must end at a field") };
    tool.output = Some(schema);
    tool.always_sent.retain(|it| *it != field);
    tool.always_sent.extend(is_required.then_some(field));
    Some(())
}
