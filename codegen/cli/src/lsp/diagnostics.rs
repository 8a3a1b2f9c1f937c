//! Diagnostics in the protocol's terms, and the quick fixes that "did you mean" gives.

use std::collections::HashMap;

use agentbind_build::{Diagnostic, Severity};
use gen_lsp_types as lsp;

use super::position;
use super::workspace::Workspace;
use crate::uri;

pub fn convert(workspace: &Workspace, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let details = diagnostic.details();
    let related = details.related.iter().map(|(span, label)| lsp::DiagnosticRelatedInformation {
        location: workspace.location(span),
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

/// The fixes of the diagnostics on the lines asked about.
pub fn quick_fixes(workspace: &Workspace, params: &lsp::CodeActionParams) -> Vec<lsp::CodeAction> {
    let uri = &params.text_document.uri;
    let path = uri::to_path(&uri.0);
    let lines = params.range.start.line as usize + 1..=params.range.end.line as usize + 1;
    let here = |d: &&Diagnostic| Some(d.file()) == path.as_deref() && lines.contains(&d.line());
    let action = |diagnostic: &Diagnostic| {
        let (span, text) = diagnostic.details().fix.as_ref()?;
        let changes = HashMap::from([(uri.clone(), vec![position::edit(span, text)])]);
        Some(lsp::CodeAction {
            title: format!("Change to `{text}`"),
            kind: Some(lsp::CodeActionKind::QuickFix),
            diagnostics: Some(vec![convert(workspace, diagnostic)]),
            is_preferred: Some(true),
            edit: Some(lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() }),
            ..lsp::CodeAction::default()
        })
    };
    workspace.diagnostics().filter(here).filter_map(action).collect()
}
