//! Going to a step, a tool or a prompt file; finding the uses of a step; renaming one.

use std::collections::HashMap;

use agentbind_build::internal::check::Format;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::load::{Kind, Span, Syntax};
use gen_lsp_types as lsp;

use super::site::{Mention, Site, SiteKind};
use super::workspace::{Focus, Workspace};
use super::{arazzo, position};

pub fn definition(
    workspace: &Workspace,
    at: &lsp::TextDocumentPositionParams,
) -> Option<lsp::Location> {
    let focus = workspace.focus(at)?;
    if focus.kind == Kind::Arazzo {
        return Some(workspace.location(&arazzo::under_cursor(&focus)?.at?.span()));
    }
    let site = Site::of(&focus)?;
    let tool = match site.role {
        _ if site.named_step().is_some() => {
            let declaration =
                mentions(&focus)?.into_iter().find(|mention| mention.is_declaration)?;
            return Some(workspace.location(&declaration.span));
        }
        SiteKind::PromptFile => {
            let prompt = workspace.files().text(&focus.document?.folder().join(&site.text)).ok()?;
            return Some(workspace.location(&prompt.span(0..0)));
        }
        SiteKind::Tool | SiteKind::Parameter => site.tool(&focus)?,
        SiteKind::Path => site.source_tool(&focus)?,
        _ => return None,
    };
    Some(workspace.location(&tool.at.span()))
}

pub fn references(
    workspace: &Workspace,
    params: &lsp::ReferenceParams,
) -> Option<Vec<lsp::Location>> {
    let mentions = mentions(&workspace.focus(&params.text_document_position_params)?)?;
    let wanted =
        mentions.iter().filter(|m| params.context.include_declaration || !m.is_declaration);
    Some(wanted.map(|mention| workspace.location(&mention.span)).collect())
}

/// The step's id under the cursor, if there is one.
pub fn renamable(
    workspace: &Workspace,
    at: &lsp::TextDocumentPositionParams,
) -> Option<lsp::Range> {
    let focus = workspace.focus(at)?;
    let distance = |mention: &Mention| {
        let range = &mention.span.range;
        focus.offset.abs_diff(focus.offset.clamp(range.start, range.end))
    };
    Some(position::range(&mentions(&focus)?.into_iter().min_by_key(distance)?.span))
}

pub fn rename(
    workspace: &Workspace,
    params: &lsp::RenameParams,
) -> Result<lsp::WorkspaceEdit, String> {
    let (at, name) = (&params.text_document_position_params, params.new_name.as_str());
    let found =
        workspace.focus(at).and_then(|focus| Some((Site::of(&focus)?, mentions(&focus)?, focus)));
    let (site, mentions, focus) =
        found.ok_or("only a step can be renamed, in a file that parses")?;

    let (owner, key) = match focus.kind {
        Kind::Workflow => ("", "start"),
        _ => ("/recipes/0/steps/0", "id"),
    };
    if let Some(fault) = Format::of(focus.kind).and_then(|f| f.refusal(owner, key, &name.into())) {
        return Err(format!("{} cannot be a step's id: {fault}", quoted(name)));
    }
    if site.find_step(name).is_some() && site.named_step() != Some(name) {
        return Err(format!("there is already a step {}", quoted(name)));
    }
    let edits = mentions.iter().map(|m| position::edit(&m.span, spelled(name, &m.span))).collect();
    let changes = HashMap::from([(at.text_document.uri.clone(), edits)]);
    Ok(lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() })
}

/// Alone and without quotes, these three are not strings in YAML.
fn spelled(name: &str, span: &Span) -> String {
    let is_bare = Syntax::of(&span.source) == Syntax::Yaml
        && !span.source.text()[span.range.end..]
            .trim_start_matches(' ')
            .starts_with(|it| "\"'.[#?)&|=!<>".contains(it))
        && !span.source.text()[..span.range.start]
            .trim_end_matches(' ')
            .ends_with(|it| "\"'{!?(&|=<>".contains(it));
    let is_literal = matches!(name, "true" | "false" | "null");
    if is_bare && is_literal { format!("\"{name}\"") } else { name.to_owned() }
}

fn mentions(focus: &Focus<'_>) -> Option<Vec<Mention>> {
    let site = Site::of(focus)?;
    Some(site.mentions(focus.document?, site.named_step()?))
}
