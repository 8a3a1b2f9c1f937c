//! Hover: the type at a path, a tool's signature, a step, a parameter, or a key of the format.
//!
//! It is plain text, so that no description can bring a link or an image into the editor.

use agentbind_build::internal::check::Format;
use agentbind_build::internal::load::Kind;
use agentbind_build::internal::model::{Outline, Tool};
use agentbind_core::recipe::path::{CURRENT, Path};
use gen_lsp_types as lsp;

use super::arazzo::{self, Name};
use super::site::{Site, SiteKind};
use super::workspace::{Focus, Workspace};

pub fn hover(workspace: &Workspace, at: &lsp::TextDocumentPositionParams) -> Option<lsp::Hover> {
    let focus = workspace.focus(at)?;
    let site = Site::of(&focus)?;
    let value = match (site.named_step(), &site.role) {
        _ if focus.kind == Kind::Arazzo && !site.cursor.on_key => {
            let Name { text, detail, about, tool: of, .. } = arazzo::under_cursor(&focus)?;
            of.map_or_else(
                || paragraphs([Some(&format!("{text}: {detail}")), about.as_deref()]),
                tool,
            )
        }
        (Some(id), _) => step(&focus, &site, id)?,
        (_, SiteKind::Path) => path(&focus, &site)?,
        (_, SiteKind::Tool) => tool(site.tool(&focus)?),
        (_, SiteKind::Parameter) => typed(&site.text, "", &site.parameter(&focus, &site.text)?),
        _ if site.cursor.on_key => {
            typed(&site.text, "", &Format::of(focus.kind)?.outline_at(&site.cursor.pointer)?)
        }
        _ => return None,
    };
    let content = lsp::MarkupContent { kind: lsp::MarkupKind::PlainText, value };
    Some(lsp::Hover { contents: lsp::Contents::MarkupContent(content), range: None })
}

/// The type of the path up to the part under the cursor.
fn path(focus: &Focus<'_>, site: &Site<'_>) -> Option<String> {
    // Alone, `@` does not parse. Any other start of one byte leaves each part in its place.
    let parse = |text: &str| {
        Path::parse(&text.strip_prefix(CURRENT).map_or(text.into(), |it| format!("_{it}")))
    };
    let parsed = parse(&site.text).ok()?;
    let mut ranges: Vec<_> =
        parsed.parts.iter().map(|part| &part.range).chain([&parsed.facet_range]).collect();
    ranges.retain(|range| range.start <= site.cursor.offset);
    let path = &site.text[..ranges.iter().map(|it| it.end).max().unwrap_or(parsed.step.len())];
    let is_mapped = parse(path).ok()?.has_wildcard();
    let schema = site.surroundings().schema(focus, path)?;
    let outline = Outline::of(&schema);
    Some(
        match outline.is_unknown() && site.source_tool(focus).is_some_and(|it| it.output.is_none())
        {
            true => format!("{path}: unchecked, as the tool has no output schema"),
            false => typed(path, if is_mapped { "array of " } else { "" }, &outline),
        },
    )
}

fn typed(name: &str, prefix: &str, outline: &Outline<'_>) -> String {
    paragraphs([
        Some(&format!("{name}: {prefix}{outline}{}", fields(outline))),
        outline.description(),
    ])
}

fn step(focus: &Focus<'_>, site: &Site<'_>, id: &str) -> Option<String> {
    let step = site.find_step(id)?;
    let name = step["tool"].as_str();
    let heading = name.map_or(format!("step {id}"), |name| format!("step {id} calls {name}"));
    let result = focus.tool_of(site.recipe, step).and_then(returns);
    let about = step["description"].as_str().or(step["title"].as_str());
    Some(paragraphs([Some(&heading), about, result.as_deref()]))
}

fn tool(tool: &Tool) -> String {
    let heading = match &tool.agent {
        Some(agent) => format!("agent {}", agent.name()),
        None if tool.catalog.is_empty() => tool.name.clone(),
        None => format!("tool {}, of the catalog {}", tool.name, tool.catalog),
    };
    let takes = tool.input.as_ref().map(|input| fields(&Outline::of(input)));
    let takes = takes.filter(|fields| !fields.is_empty()).map(|fields| format!("takes{fields}"));
    let (route, about) = (tool.route.as_deref(), tool.description.as_deref());
    paragraphs([Some(&heading), route, about, takes.as_deref(), returns(tool).as_deref()])
}

fn returns(tool: &Tool) -> Option<String> {
    let outline = Outline::of(tool.output.as_ref()?);
    Some(format!("returns {outline}{}", fields(&outline)))
}

/// A line for each field. An optional one has a question mark.
fn fields(outline: &Outline<'_>) -> String {
    let line = |name| {
        let mark = if outline.requires(name) { "" } else { "?" };
        Some(format!("\n  {name}{mark}: {}", outline.field(name)?))
    };
    outline.fields().into_iter().filter_map(line).collect()
}

fn paragraphs<const N: usize>(all: [Option<&str>; N]) -> String {
    all.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}
