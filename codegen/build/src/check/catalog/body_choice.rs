//! What overrides say of a request's body: the key `body`, and what an `inputSchema` implies.

use agentbind_core::recipe::Payload;
use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::wire::essence;

use super::located::Located;
use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::model::{Outline, RequestPart, Tool, Wire};

/// The keys of `body`.
pub const KEYS: &[&str] = &["required", "type"];

/// How an operation's body is to be read.
#[derive(Clone, Default, PartialEq)]
pub struct BodyChoice {
    pub required: Option<bool>,
    /// One of those that the operation declares.
    pub media_type: Option<String>,
    /// The arguments that an `inputSchema` lists.
    pub arguments: Option<Vec<String>>,
}

impl BodyChoice {
    /// Reads the `body` of a tool that declares these media types. `None` if it has an error.
    pub fn read(
        cx: &mut Context<'_>,
        entry: &Located<'_>,
        tool: &Tool,
        declared: &[String],
    ) -> Option<Self> {
        let mut choice = Self::default();
        if let Some(required) = entry.get("required") {
            choice.required = Some(required.boolean(cx)?);
        }
        let route = tool.route.as_deref().and_then(|it| Route::parse(it).ok());
        let has_fields =
            tool.wire.media_type.is_some() && route.is_some_and(|it| it.method.has_body());
        if declared.is_empty() && (!has_fields || entry.get("type").is_some()) {
            let message = format!("{} declares no body", quoted(&tool.name));
            cx.report(Diagnostic::new(&catalog::INVALID, entry.at_key(), message));
            return None;
        }
        let Some(wanted) = entry.get("type") else { return Some(choice) };
        let text = wanted.string(cx)?;
        let alike = || declared.iter().find(|it| essence(it) == text.to_ascii_lowercase());
        choice.media_type = declared.iter().find(|it| *it == text).or_else(alike).cloned();
        if choice.media_type.is_none() {
            let message = format!("{} declares no body of this type", quoted(&tool.name));
            cx.report(
                Diagnostic::new(&catalog::INVALID, wanted.at(), message)
                    .with_label(format!("expected one of {}", listed(declared)))
                    .with_suggestion(text, declared),
            );
            return None;
        }
        Some(choice)
    }
}

/// Makes the arguments of an `inputSchema` the fields of the body, if it leaves out the one that was
/// the whole body. They would otherwise go in the query.
pub fn spread(tool: &mut Tool) {
    let Some(outline) = tool.input.as_ref().map(Outline::of) else { return };
    let (names, wire) = (outline.fields(), &mut tool.wire);
    let route = tool.route.as_deref().and_then(|it| Route::parse(it).ok());
    let is_field = |name: &&str| {
        route.is_some_and(|it| RequestPart::by_default(&it, name) == RequestPart::Field)
            && wire.placements.iter().all(|it| it.parameter != *name)
    };
    let whole = (wire.placements.iter())
        .position(|it| it.part == RequestPart::Body && !names.contains(&it.parameter.as_str()));
    if let Some(whole) = whole.filter(|_| names.iter().any(is_field)) {
        wire.placements.remove(whole);
        if wire.payload == Payload::Raw {
            (wire.payload, wire.media_type) = (Payload::Json, Some(Wire::JSON.to_owned()));
        }
    }
}
