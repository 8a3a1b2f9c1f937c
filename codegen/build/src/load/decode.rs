//! Bytes to text: UTF-8, or what a byte-order mark says.

use std::path::Path;

use super::Source;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::syntax;

pub(super) fn decode(path: &Path, bytes: &[u8]) -> Result<Source, Diagnostic> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let source = Source::new(path, text);
    let (at, message) = if let Some(at) = source.text().find('\0') {
        let causes = "it is binary, or its encoding is UTF-32 or UTF-16 with no byte-order mark";
        (at, format!("the file holds a NUL byte: {causes}"))
    } else if is_malformed {
        let at = source.text().find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        (at, format!("the file's encoding is not valid {}", encoding.name()))
    } else {
        return Ok(source);
    };
    let refusal = Diagnostic::new(&syntax::ENCODING, source.at(at..at + 1), message);
    Err(refusal.with_help("save the file as UTF-8"))
}
