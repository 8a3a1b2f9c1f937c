//! Bytes to text: UTF-8 or UTF-16, with or without a byte-order mark.

use std::path::Path;

use super::{Location, Source};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::syntax;

pub(super) fn decode(path: &Path, bytes: Vec<u8>) -> Result<Source, Diagnostic> {
    let text = match bytes[..] {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err(refusal(Location::path(path), "the file is in the UTF-32 encoding"));
        }
        // Without a mark, UTF-16 shows in the zero half of its first character, which is ASCII.
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(&bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(&bytes, u16::from_be_bytes),
        _ => String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            ("UTF-8", String::from_utf8_lossy(valid).into_owned())
        }),
    };
    let source = text.map(|text| Source::new(path, text)).map_err(|(encoding, valid)| {
        let source = Source::new(path, valid + "\u{fffd}");
        let end = source.text().len();
        let at = source.at(end - '\u{fffd}'.len_utf8()..end);
        refusal(at, &format!("the file's encoding is not valid {encoding}"))
    })?;
    match source.text().find('\0') {
        Some(at) => {
            Err(refusal(source.at(at..at + 1), "the file holds a NUL byte, so it is not text"))
        }
        None => Ok(source),
    }
}

/// Fails with the name of the encoding and the text before the fault.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, (&'static str, String)> {
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match character {
            Ok(character) => text.push(character),
            Err(_) => return Err(("UTF-16", text)),
        }
    }
    if odd.is_empty() { Ok(text) } else { Err(("UTF-16", text)) }
}

fn refusal(at: Location, message: &str) -> Diagnostic {
    Diagnostic::new(&syntax::ENCODING, at, message).with_help("save the file as UTF-8")
}
