//! A reply that ends too soon. It may end within a secret, and half of one would not be recognized.

use crate::json::ends_early;

/// Text that is known to be cut off, with `…` for the JSON value or the word in which it ends.
pub(super) fn without_unfinished_end(text: &str) -> String {
    let end = match starts_like_json(text) {
        true => text.rmatch_indices('"').find(|(at, _)| !text[..*at].ends_with('\\')),
        false => text.rmatch_indices(char::is_whitespace).next(),
    };
    [&text[..end.map_or(0, |(at, last)| at + last.len())], "…"].concat()
}

/// Whether it is the start of some JSON, perhaps with the line break that ends a message.
pub(super) fn is_unfinished_json(text: &str) -> bool {
    starts_like_json(text) && ends_early(text.trim_end())
}

fn starts_like_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[', '"'])
}
