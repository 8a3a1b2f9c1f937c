//! The limits on one call.

use std::time::Duration;

use serde_json::Value;

use super::cut_off::{is_unfinished_json, without_unfinished_end};
use super::{Error, ErrorKind, Reply};
use crate::json::{BrokenJson, Json, is_too_deep};

const MAX_DEPTH: usize = 128;

/// The client's limits on one call. It enforces both, but a transport that knows the size limit can
/// stop reading early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How long one attempt may take.
    pub timeout: Duration,
    /// The size of the largest response.
    pub max_response_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(60), max_response_bytes: 64 << 20 }
    }
}

impl Limits {
    /// Holds every transport to the limits, also one that never sees bytes.
    pub(crate) fn check_response(&self, json: &Json) -> Result<(), Error> {
        if json.is_deeper_than(MAX_DEPTH) {
            return Err(Error::too_deep());
        } else if json.as_str().len() <= self.max_response_bytes {
            return Ok(());
        }
        // The text may be longer than what arrived, as for a file.
        match least_size(&json.to_value()) <= self.max_response_bytes {
            true => Ok(()),
            false => Err(Error::too_large(self.max_response_bytes)),
        }
    }
}

impl Error {
    pub(crate) fn broken(BrokenJson { text, error }: BrokenJson) -> Self {
        if is_too_deep(&error) {
            return Self::too_deep();
        }
        let text = if is_unfinished_json(&text) { without_unfinished_end(&text) } else { text };
        Self::new(ErrorKind::InvalidResponse, format!("its JSON is broken: {error}"))
            .with_reply(Reply::new(text.into()))
    }

    pub(crate) fn too_deep() -> Self {
        Self::new(ErrorKind::TooLarge, format!("the limit is {MAX_DEPTH} levels of nesting"))
    }
}

/// The fewest bytes in which the value can have arrived.
fn least_size(value: &Value) -> usize {
    match value {
        Value::Null | Value::Bool(_) => 4,
        Value::Number(number) => {
            let whole = number.as_i64().and_then(|it| it.unsigned_abs().checked_ilog10());
            whole.unwrap_or(0) as usize + 1
        }
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().fold(1, |size, it| size + 1 + least_size(it)),
        Value::Object(fields) => match fields.get("base64").and_then(Value::as_str) {
            // A file arrived as its bytes alone.
            Some(encoded) => (encoded.len() / 4 * 3).saturating_sub(2),
            None => fields.iter().fold(1, |size, (key, it)| size + key.len() + 4 + least_size(it)),
        },
    }
}
