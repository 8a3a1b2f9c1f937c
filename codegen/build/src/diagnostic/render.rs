//! A diagnostic with its source lines, in rustc's style.

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use super::{Details, Severity};
use crate::source::Span;

/// How many bytes of a line are shown on each side. A minified file is all one line.
const REACH: usize = 400;
/// Places that lie within this many bytes of the primary one share its excerpt.
const NEAR: usize = 2000;

struct Mark<'a> {
    span: Span,
    kind: AnnotationKind,
    label: Option<&'a str>,
}

pub(super) fn snippet(details: &Details, color: bool) -> String {
    let primary = details.span.first_line();
    let label = details.label.as_deref();
    let mut excerpts =
        vec![vec![Mark { span: primary.clone(), kind: AnnotationKind::Primary, label }]];
    for (span, label) in &details.related {
        let mark =
            Mark { span: span.first_line(), kind: AnnotationKind::Context, label: Some(label) };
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
fn excerpt<'a>(marks: &[Mark<'a>], details: &Details) -> Vec<Element<'a>> {
    let (source, start) = (&marks[0].span.source, marks[0].span.start());
    let path = details.shown(source.path());
    if source.text().is_empty() {
        return vec![Origin::path(path).into()];
    }
    let origin = Origin::path(path.clone()).line(start.line).char_column(start.column);
    if !details.shows_source {
        return vec![origin.into()];
    }
    let around = marks.iter().map(|Mark { span, .. }| {
        let (line, at) = (source.line_range(span.start().line), span.range.start);
        at.saturating_sub(REACH).max(line.start)..(at + REACH).min(line.end)
    });
    let shown =
        source.span(around.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0));
    let annotations = marks.iter().map(|Mark { span, kind, label }| {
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
