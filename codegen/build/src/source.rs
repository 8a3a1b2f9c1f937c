//! The text of a file, and positions and places in it.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The text of a file, with `\n` for every line end and no byte-order mark. Cheap to clone.
#[derive(Clone)]
pub struct Source(Arc<SourceData>);

struct SourceData {
    path: PathBuf,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters come before each block. A minified file is all one line.
    block_starts: OnceLock<Vec<usize>>,
}

const BLOCK_BYTES: usize = 256;

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl Source {
    /// Evens out the line ends, so that a checkout with CRLF gives the same bindings.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let (line_starts, block_starts) = Default::default();
        Self(Arc::new(SourceData { path: path.into(), text, line_starts, block_starts }))
    }

    /// The path, as it was given or found.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The location of these bytes of the text.
    pub fn at(&self, range: Range<usize>) -> Location {
        self.span(range).into()
    }

    /// These bytes of the text, moved to the nearest that exist and split no character.
    pub fn span(&self, range: Range<usize>) -> Span {
        let text = self.text();
        let boundary = |offset: usize| {
            (offset..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
        };
        let range = boundary(range.start)..boundary(range.end.max(range.start));
        Span { source: self.clone(), range }
    }

    /// The bytes of a line, without its line end. A line past the last is empty.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let (starts, end) = (self.line_starts(), self.text().len());
        let start = starts.get(line.saturating_sub(1)).map_or(end, |&start| start);
        start..starts.get(line.max(1)).map_or(end, |next| next - 1)
    }

    fn position(&self, offset: usize) -> Position {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset);
        Position { line, column: self.characters(offset) - self.characters(starts[line - 1]) + 1 }
    }

    /// How many characters come before a byte.
    fn characters(&self, offset: usize) -> usize {
        let (bytes, block) = (self.text().as_bytes(), offset / BLOCK_BYTES);
        let count =
            |bytes: &[u8]| bytes.iter().filter(|byte| !(0x80..0xC0).contains(*byte)).count();
        let starts = self.0.block_starts.get_or_init(|| {
            let ends = bytes.chunks(BLOCK_BYTES).scan(0, |sum, block| {
                *sum += count(block);
                Some(*sum)
            });
            std::iter::once(0).chain(ends).collect()
        });
        starts[block] + count(&bytes[block * BLOCK_BYTES..offset])
    }

    fn line_starts(&self) -> &[usize] {
        self.0.line_starts.get_or_init(|| {
            let after_breaks = self.text().match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(formatter)
    }
}

/// A stretch of a file's text.
#[derive(Clone, Debug)]
pub struct Span {
    /// The file.
    pub source: Source,
    /// The bytes.
    pub range: Range<usize>,
}

impl Span {
    /// The text, as it is written.
    pub fn text(&self) -> &str {
        &self.source.text()[self.range.clone()]
    }

    /// Where it starts.
    pub fn start(&self) -> Position {
        self.source.position(self.range.start)
    }

    /// The position just after it.
    pub fn end(&self) -> Position {
        self.source.position(self.range.end)
    }

    /// As much of it as lies on the line where it starts.
    pub fn first_line(&self) -> Self {
        let length = self.text().find('\n').unwrap_or(self.range.len());
        self.source.span(self.range.start..self.range.start + length)
    }

    /// The first part of it that is this text.
    pub fn find(&self, text: &str) -> Option<Self> {
        let start = self.range.start + self.text().find(text).filter(|_| !text.is_empty())?;
        Some(self.source.span(start..start + text.len()))
    }
}

/// A place in a file. Making one is cheap, so a model may keep them.
#[derive(Clone, Debug)]
pub struct Location(Arc<dyn Locate>);

/// What a [`Location`] stands for. Its span is worked out only if it is shown.
pub trait Locate: fmt::Debug + Send + Sync {
    fn pointer(&self) -> String;
    fn span(&self) -> Span;
}

impl Location {
    pub(crate) fn new(place: impl Locate + 'static) -> Self {
        Self(Arc::new(place))
    }

    /// A whole file or folder, whose text is not at hand.
    pub fn path(path: &Path) -> Self {
        Source::new(path, "").at(0..0)
    }

    /// The JSON Pointer from the top of the file. It is empty in a file of plain text.
    pub fn pointer(&self) -> String {
        self.0.pointer()
    }

    /// The text there. A value that does not exist is shown at the nearest one that does.
    pub fn span(&self) -> Span {
        self.0.span()
    }
}

impl Locate for Span {
    fn pointer(&self) -> String {
        String::new()
    }

    fn span(&self) -> Span {
        self.clone()
    }
}

impl From<Span> for Location {
    fn from(span: Span) -> Self {
        Self::new(span)
    }
}
