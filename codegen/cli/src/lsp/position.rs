//! Converts between spans, which count bytes, and the protocol's lines and UTF-16 columns.

use agentbind_build::internal::load::{Source, Span};
use gen_lsp_types as lsp;

/// The byte offset of a position. One past the end of its line is that end.
pub fn offset(source: &Source, position: lsp::Position) -> usize {
    let line = source.line_range(position.line as usize + 1);
    let mut units = 0;
    let found = source.text()[line.clone()].char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > position.character as usize
    });
    found.map_or(line.end, |(offset, _)| line.start + offset)
}

pub fn range(span: &Span) -> lsp::Range {
    let position = |line: usize, offset: usize| {
        let before = &span.source.text()[span.source.line_range(line).start..offset];
        lsp::Position { line: line as u32 - 1, character: before.encode_utf16().count() as u32 }
    };
    lsp::Range {
        start: position(span.start().line, span.range.start),
        end: position(span.end().line, span.range.end),
    }
}

pub fn edit(span: &Span, new_text: impl Into<String>) -> lsp::TextEdit {
    lsp::TextEdit { range: range(span), new_text: new_text.into() }
}
