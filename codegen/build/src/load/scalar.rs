//! Maps each offset in a decoded string to its offset in the file, across quotes and escapes.

use std::ops::Range;

/// For each byte of `decoded`, and for its end, the offset in `text` at which it was written.
///
/// Serves JSON strings and every style of YAML scalar. Those differ from their value only in
/// quotes, escapes and white space, so the two are walked side by side.
pub(super) fn offsets(text: &str, written: Range<usize>, decoded: &str) -> Vec<usize> {
    let raw = &text[written.clone()];
    // A block scalar may start with a quote that is part of its text.
    let is_text =
        |quote| decoded.starts_with(quote) && !raw.starts_with("\"\\") && !raw.starts_with("'''");
    let quote = raw.chars().next().filter(|&c| matches!(c, '"' | '\'') && !is_text(c));
    let mut rest = &raw[usize::from(quote.is_some())..];
    let mut offsets = Vec::with_capacity(decoded.len() + 1);
    for character in decoded.chars() {
        if !character.is_whitespace() {
            rest = rest.trim_start();
        }
        while let Some(joined) = rest.strip_prefix("\\\n").filter(|_| quote == Some('"')) {
            rest = joined.trim_start();
        }
        offsets.extend(std::iter::repeat_n(written.end - rest.len(), character.len_utf8()));
        let length = match (quote, rest.as_bytes()) {
            (Some('"'), [b'\\', b'u', ..]) => 6 * character.len_utf16(),
            (Some('"'), [b'\\', b'U', ..]) => 10,
            (Some('"'), [b'\\', b'x', ..]) => 4,
            (Some('"'), [b'\\', ..]) | (Some('\''), [b'\'', b'\'', ..]) => 2,
            _ => rest.chars().next().map_or(0, char::len_utf8),
        };
        rest = rest.get(length..).unwrap_or("");
    }
    offsets.push(written.end - rest.len());
    offsets
}
