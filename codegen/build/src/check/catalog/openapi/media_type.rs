//! Compares media types, and picks the JSON one of a request or a response.

use crate::check::Context;
use crate::check::catalog::entry::Entry;

/// The entry of `content` that is JSON, and its media type.
pub fn json_content<'a>(cx: &mut Context<'_>, holder: &Entry<'a>) -> Option<(&'a str, Entry<'a>)> {
    let rank = |media_type: &str| {
        let essence = essence(media_type);
        let matches = [essence == "application/json", essence.ends_with("+json"), essence == "*/*"];
        matches.iter().position(|&found| found)
    };
    let content = holder.get("content")?.properties(cx)?.into_iter();
    let ranked = content.filter_map(|entry| Some((rank(entry.0)?, entry)));
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, entry)| entry)
}

/// A media type in lower case, without its parameters.
pub fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// Whether a header can name this media type, which is then not a range such as `*/*`.
pub fn is_concrete(media_type: &str) -> bool {
    !media_type.contains('*') && media_type.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}
