//! A response in no provider's form.

use serde_json::{Value, json};

use super::super::chat::{ToolCall, Turn};
use super::super::json::text;
use crate::json::repeated_key;

/// What a response says, whether or not it is whole.
pub(crate) struct Answer<'a> {
    pub turn: Turn,
    /// Why the model stopped, in the server's word, or empty.
    pub reason: String,
    pub refusal: String,
    /// A failure that is reported under the status 200.
    pub error: &'a Value,
}

/// Takes a call's arguments out of `place`. Text that is no sound JSON object stays text.
pub(super) fn take_call(
    id: &Value,
    name: &Value,
    place: Option<&mut Value>,
    index: usize,
) -> ToolCall {
    let arguments = match place.map(Value::take).unwrap_or_default() {
        Value::Null => json!({}),
        Value::String(written) if written.trim().is_empty() => json!({}),
        Value::String(written) => match agentbind_core::exact::parse(&written) {
            Ok(object @ Value::Object(_)) if repeated_key(&written).is_none() => object,
            _ => written.into(),
        },
        other => other,
    };
    let id = Some(text(id)).filter(|it| !it.is_empty()).unwrap_or(format!("call_{index}"));
    ToolCall { id, name: text(name), arguments }
}
