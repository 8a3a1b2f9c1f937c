//! The quick fixes that diagnostics offer.

use std::collections::HashMap;

use agentbind_build::Diagnostic;
use gen_lsp_types as lsp;

use super::diagnostics::convert;
use super::position;
use super::workspace::Workspace;
use crate::uri;

/// The fixes of the diagnostics on the lines asked about.
pub fn on_lines(workspace: &Workspace, params: &lsp::CodeActionParams) -> Vec<lsp::CodeAction> {
    let uri = &params.text_document.uri;
    let path = uri::to_path(&uri.0);
    let lines = params.range.start.line as usize + 1..=params.range.end.line as usize + 1;
    let here = |d: &&Diagnostic| Some(d.file()) == path.as_deref() && lines.contains(&d.line());
    let action = |diagnostic: &Diagnostic| {
        let (span, text) = diagnostic.details().lone_edit()?;
        let changes = HashMap::from([(uri.clone(), vec![position::edit(span, text)])]);
        Some(lsp::CodeAction {
            title: if span.range.is_empty() {
                "Add what is missing".to_owned()
            } else {
                format!("Change to `{text}`")
            },
            kind: Some(lsp::CodeActionKind::QuickFix),
            diagnostics: Some(vec![convert(diagnostic, |span| workspace.location(span))]),
            // An editor applies a preferred fix without showing it.
            is_preferred: Some(diagnostic.details().is_fix_certain),
            edit: Some(lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() }),
            ..lsp::CodeAction::default()
        })
    };
    workspace.diagnostics().filter(here).filter_map(action).collect()
}
