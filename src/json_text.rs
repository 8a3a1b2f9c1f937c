//! Questions about text that may or may not be JSON.

use serde::de::IgnoredAny;

/// Whether it starts as an object or an array does.
pub(crate) fn starts_like_container(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// Whether all that keeps it from being JSON is that it stops too soon.
pub(crate) fn ends_early(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
}
