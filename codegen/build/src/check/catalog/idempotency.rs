//! The header that holds a tool's idempotency key: by the override `idempotencyKey`, or by default.

use agentbind_core::exact::Value;
use agentbind_core::recipe::path::Selector;
use agentbind_core::recipe::wire::can_be_added;

use super::located::Located;
use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Outline, RequestPart, Tool};

const USUAL: &str = "Idempotency-Key";

/// The client sets these headers to other ends.
const TAKEN: [&str; 4] = ["accept", "authorization", "content-type", "cookie"];

/// A key such as a run makes.
const SAMPLE: &str = "8e03978e-40d5-43e8-8c93-6894a57f9324";

/// Gives a tool the key that its override names. `None` if that has an error.
pub fn apply(cx: &mut Context<'_>, tool: &mut Tool, entry: &Located<'_>) -> Option<()> {
    let is_free = |name: &str| can_be_added(name) && !TAKEN.contains(&&*name.to_ascii_lowercase());
    let message = match entry.value {
        Value::Bool(false) => return Some(()),
        Value::String(header) if is_free(header) => match take_keys(tool, header) {
            true => return Some(()),
            false => format!(
                "{} refuses a UUID in {}, and the keys that a run makes are UUIDs",
                quoted(&tool.name),
                quoted(header)
            ),
        },
        _ => {
            "`idempotencyKey` must be `false`, or the name of a header that has no other use".into()
        }
    };
    cx.report(Diagnostic::new(&catalog::INVALID, entry.at(), message));
    None
}

/// Gives a tool a key if it declares the usual header.
pub fn apply_default(tool: &mut Tool) {
    if parameter(tool, USUAL).is_some() {
        take_keys(tool, USUAL);
    }
}

/// The parameter that is sent as this header.
fn parameter(tool: &Tool, header: &str) -> Option<String> {
    let mut headers = tool.wire.placements.iter().filter(|it| it.part == RequestPart::Header);
    Some(headers.find(|it| it.wire_name.eq_ignore_ascii_case(header))?.parameter.clone())
}

/// False if the header's schema refuses the keys that a run makes.
fn take_keys(tool: &mut Tool, header: &str) -> bool {
    let declared = parameter(tool, header).zip(tool.input.as_ref());
    let is_required = declared.as_ref().is_some_and(|(name, all)| Outline::of(all).requires(name));
    // A key adds nothing to a GET, and a pattern in an overrides file often covers one.
    if !is_required && tool.parsed_route().is_some_and(|it| it.method.is_read_only()) {
        return true;
    }
    if let Some((name, all)) = declared {
        if !Outline::of(all).field_schema(&name).validator().is_valid(&SAMPLE.into()) {
            return false;
        }
        tool.input = Some(all.with_optional(&[Selector::Key(name)]));
    }
    tool.wire.idempotency_key = Some(header.to_owned());
    true
}
