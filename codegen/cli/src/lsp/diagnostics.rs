//! Converts a diagnostic to the protocol's type.

use agentbind_build::internal::load::Span;
use agentbind_build::{Diagnostic, Severity};
use gen_lsp_types as lsp;

use super::position;

pub fn convert(
    diagnostic: &Diagnostic,
    locate: impl Fn(&Span) -> lsp::Location,
) -> lsp::Diagnostic {
    let details = diagnostic.details();
    let related = details.related.iter().map(|(span, label)| lsp::DiagnosticRelatedInformation {
        location: locate(span),
        message: label.clone(),
    });
    lsp::Diagnostic {
        range: position::range(&details.span.first_line()),
        severity: Some(match diagnostic.severity() {
            Severity::Error => lsp::DiagnosticSeverity::Error,
            _ => lsp::DiagnosticSeverity::Warning,
        }),
        code: Some(lsp::Code::String(diagnostic.code().to_owned())),
        source: Some("agentbind".to_owned()),
        message: lsp::Message::String(details.full_message()),
        related_information: (related.len() > 0).then(|| related.collect()),
        ..lsp::Diagnostic::default()
    }
}
