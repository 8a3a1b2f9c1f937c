//! A diagnostic with its source lines, in rustc's style.

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use super::{Details, Severity, printable};
use crate::load::Span;

/// How many bytes of a line are shown on each side. A minified file is all one line.
const REACH: usize = 400;

pub(super) fn snippet(details: &Details, color: bool) -> String {
    let level = match details.code.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut elements = excerpt(&details.span, AnnotationKind::Primary, details.label.as_deref());
    for (span, label) in &details.related {
        elements.extend(excerpt(span, AnnotationKind::Context, Some(label)));
    }
    if let Some(help) = &details.help {
        elements.push(Level::HELP.message(help).into());
    }
    let group = level.primary_title(&details.message).id(details.code.id).elements(elements);
    let renderer = if color { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group])
}

/// The first line of the span. The renderer gets no more, as it reads all that it is given.
fn excerpt<'a>(span: &'a Span, kind: AnnotationKind, label: Option<&'a str>) -> Vec<Element<'a>> {
    let path = printable(&span.source.path().to_string_lossy());
    let text = span.source.text();
    if text.is_empty() {
        return vec![Origin::path(path).into()];
    }
    let start = span.start();
    let line = span.source.line_range(start.line);
    let boundary = |offset: usize| (0..=offset).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let from = boundary(span.range.start.saturating_sub(REACH).max(line.start));
    let to = boundary((span.range.start + REACH).min(line.end));
    let marked = span.range.start - from..span.range.end.min(to) - from;
    // The renderer replaces the other control characters. Both of these take two bytes.
    let shown = text[from..to].replace(|c| ('\u{80}'..='\u{9f}').contains(&c), "¿");
    let snippet = Snippet::source(shown + "\n")
        .line_start(start.line)
        .annotation(kind.span(marked).label(label));
    if from == line.start {
        vec![snippet.path(path).into()]
    } else {
        vec![Origin::path(path).line(start.line).char_column(start.column).into(), snippet.into()]
    }
}
