//! `*.tools.*`: a saved result of MCP's `tools/list`.

use super::broken::ToolFault;
use super::draft::{ToolList, missing, unread};
use super::located::Located;
use crate::check::Context;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::catalog;
use crate::load::Document;
use crate::model::Tool;

pub fn read<'a>(cx: &mut Context<'_>, document: &'a Document) -> ToolList<'a> {
    let mut listing = ToolList::new(document);
    let root = Located::root(document);
    if let (None, Some(error)) = (root.get("tools"), root.get("error")) {
        let message = "the file holds a server's error, not its list of tools";
        let help = "save the list again, with `agentbind catalog pull`";
        cx.report(Diagnostic::new(&catalog::INVALID, error.at_key(), message).with_help(help));
        listing.complete = false;
        return listing;
    }
    // Some clients print the list without the object around it.
    let list = if root.value.is_array() { Some(root.clone()) } else { root.need(cx, "tools") };
    let entries = list.and_then(|list| list.items(cx));
    listing.complete = entries.is_some();
    for entry in entries.into_iter().flatten() {
        listing.complete &= tool(cx, &mut listing, &entry).is_some();
    }
    if let Some(cursor) = root.get("nextCursor").filter(|cursor| *cursor.value != "") {
        let message = "this is only the first page of the server's tools";
        let help = "`agentbind catalog pull` saves every page";
        cx.report(Diagnostic::new(&catalog::FIRST_PAGE, cursor.at_key(), message).with_help(help));
    }
    listing
}

fn tool<'a>(cx: &mut Context<'_>, listing: &mut ToolList<'a>, entry: &Located<'a>) -> Option<()> {
    let name = entry.need(cx, "name")?;
    let draft = listing.add(name.string(cx)?, name.at());
    let (input, errors) = cx.capture(|cx| entry.need(cx, "inputSchema"));
    draft.input = Some(input.map_or_else(|| missing(errors), unread));
    draft.output = entry.get("outputSchema").map(unread);
    let ((), found) = cx.capture(|cx| describe(cx, &mut draft.tool, entry));
    draft.faults = ToolFault::among(cx, found, None);
    Some(())
}

fn describe(cx: &mut Context<'_>, tool: &mut Tool, entry: &Located<'_>) {
    tool.title = entry.text(cx, "title");
    tool.description = entry.text(cx, "description");
    if let Some(hints) = entry.get("annotations") {
        tool.title = tool.title.take().or_else(|| hints.text(cx, "title"));
        tool.read_only = hints.flag(cx, "readOnlyHint").unwrap_or(false);
        tool.idempotent = hints.flag(cx, "idempotentHint").unwrap_or(false);
        // These only pass on to a served recipe, so a wrong one is no fault of the tool.
        let is_denied = |hint| hints.get(hint).is_some_and(|it| *it.value == false);
        tool.destructive = tool.read_only || !is_denied("destructiveHint");
        tool.open_world = !is_denied("openWorldHint");
    }
}
