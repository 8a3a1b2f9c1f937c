//! Shows a diagnostic: all its parts, and its source lines in rustc's style.

use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use super::{Code, Severity, printable};
use crate::source::Span;

/// How many bytes of a line are shown on each side. A minified file is all one line.
const REACH: usize = 400;
/// Places that lie within this many bytes of the primary one share its excerpt.
const NEAR: usize = 2000;

struct Underline<'a> {
    span: Span,
    kind: AnnotationKind,
    label: Option<&'a str>,
}

pub(super) fn snippet(details: &Details, color: bool) -> String {
    let primary = details.span.first_line();
    let label = details.label.as_deref();
    let mut excerpts =
        vec![vec![Underline { span: primary.clone(), kind: AnnotationKind::Primary, label }]];
    for (span, label) in &details.related {
        let mark = Underline {
            span: span.first_line(),
            kind: AnnotationKind::Context,
            label: Some(label),
        };
        let is_near = span.source.path() == primary.source.path()
            && span.range.start.abs_diff(primary.range.start) < NEAR;
        if is_near { excerpts[0].push(mark) } else { excerpts.push(vec![mark]) }
    }
    let level = match details.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let group = level
        .primary_title(&details.message)
        .id(details.code.id)
        .elements(excerpts.iter().flat_map(|marks| excerpt(marks, details)))
        .elements(details.help.iter().map(|help| Level::HELP.message(help)));
    let renderer = if color { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group])
}

/// The lines of some marks in one file. The renderer gets no more, as it reads all that it is given.
fn excerpt<'a>(marks: &[Underline<'a>], details: &Details) -> Vec<Element<'a>> {
    let (source, start) = (&marks[0].span.source, marks[0].span.start());
    let path = details.shown(source.path());
    if source.text().is_empty() {
        return vec![Origin::path(path).into()];
    }
    let origin = Origin::path(path.clone()).line(start.line).char_column(start.column);
    if !details.shows_source {
        return vec![origin.into()];
    }
    let around = marks.iter().map(|Underline { span, .. }| {
        let (line, at) = (source.line_range(span.start().line), span.range.start);
        at.saturating_sub(REACH).max(line.start)..(at + REACH).min(line.end)
    });
    let shown =
        source.span(around.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0));
    let annotations = marks.iter().map(|Underline { span, kind, label }| {
        let (from, to) = (shown.range.start, shown.range.end);
        kind.span(span.range.start - from..span.range.end.min(to) - from).label(*label)
    });
    // The renderer replaces the other control characters. Both of these take two bytes.
    let text = shown.text().replace(|c| ('\u{80}'..='\u{9f}').contains(&c), "¿");
    let snippet =
        Snippet::source(text + "\n").line_start(shown.start().line).annotations(annotations);
    if shown.start().column == 1 {
        vec![snippet.path(path).into()]
    } else {
        vec![origin.into(), snippet.into()]
    }
}

/// The parts of a diagnostic.
#[derive(Clone)]
pub struct Details {
    /// The kind of problem.
    pub code: &'static Code,
    /// That of its code, unless the user or the command decides otherwise.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The text at fault.
    pub span: Span,
    /// The JSON Pointer of the value at fault.
    pub pointer: String,
    /// Shown beside the text at fault.
    pub label: Option<String>,
    /// What to do.
    pub help: Option<String>,
    /// Other places that take part in the problem.
    pub related: Vec<(Span, String)>,
    /// Text that mends the problem when it is put in place of a span.
    pub fix: Option<(Span, String)>,
    /// The edits that must be made with the fix, in any file. One to a missing file creates it.
    pub other_edits: Vec<(Span, String)>,
    /// Whether the author can have meant nothing else.
    pub is_fix_certain: bool,
    /// Whether the lines at fault may be shown.
    pub shows_source: bool,
    /// What to put in front of each path that is shown.
    pub shown_from: PathBuf,
}

impl Details {
    /// The fix, if it is one edit.
    pub fn lone_edit(&self) -> Option<&(Span, String)> {
        self.fix.as_ref().filter(|_| self.other_edits.is_empty())
    }

    /// All the edits of the fix.
    pub fn edits(&self) -> impl Iterator<Item = &(Span, String)> {
        self.fix.iter().chain(&self.other_edits)
    }

    /// A path as it is shown.
    pub fn shown(&self, path: &Path) -> String {
        let is_moved = !self.shown_from.as_os_str().is_empty();
        let moved = is_moved.then(|| agentbind_schema::tidy(&self.shown_from.join(path)));
        printable(&moved.as_deref().unwrap_or(path).to_string_lossy())
    }

    /// The message, the label and the help, a line each, for where no source line is shown.
    pub fn full_message(&self) -> String {
        let lines = [Some(&self.message), self.label.as_ref(), self.help.as_ref()];
        lines.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}
