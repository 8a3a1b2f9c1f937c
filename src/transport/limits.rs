//! The limits on one call.

use std::time::Duration;

use serde_json::Value;

use super::cut_off::{is_unfinished_json, without_unfinished_end};
use super::{Error, ErrorKind, Reply};
use crate::lazy_json::{BrokenJson, is_too_deep};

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
    pub(crate) fn check_response(&self, value: &Value) -> Result<(), Error> {
        match least_size(value, MAX_DEPTH) {
            Some(size) if size <= self.max_response_bytes => Ok(()),
            Some(_) => Err(Error::too_large(self.max_response_bytes)),
            None => Err(Error::too_deep()),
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

/// The fewest bytes in which the value can have arrived. `None` if it nests past `levels`.
fn least_size(value: &Value, levels: usize) -> Option<usize> {
    let sum = |size: usize, (key, child): (usize, &Value)| {
        Some(size + key + 1 + least_size(child, levels.checked_sub(1)?)?)
    };
    match value {
        Value::Null | Value::Bool(_) => Some(4),
        Value::Number(number) => {
            let whole = number.as_i64().and_then(|it| it.unsigned_abs().checked_ilog10());
            Some(whole.unwrap_or(0) as usize + 1)
        }
        Value::String(text) => Some(text.len()),
        Value::Array(items) => items.iter().map(|item| (0, item)).try_fold(1, sum),
        Value::Object(fields) => {
            let size = fields.iter().map(|(key, it)| (key.len() + 3, it)).try_fold(1, sum)?;
            // A file arrived as its bytes alone.
            let encoded = fields.get("base64").and_then(Value::as_str);
            Some(encoded.map_or(size, |encoded| (encoded.len() / 4 * 3).saturating_sub(2)))
        }
    }
}
