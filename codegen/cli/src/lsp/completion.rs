//! Completion of tools, steps, parameters and path fields, and of each format's keys and values.

use agentbind_build::internal::check::Format;
use agentbind_build::internal::load::{Kind, Syntax};
use agentbind_build::internal::model::{Kinds, Outline, Tool};
use agentbind_core::pointer;
use agentbind_core::recipe::path::{CURRENT, INDEX, INPUT, ITEM, Path, RESULT, Selector};
use agentbind_core::recipe::{DATA_TOOL, RECIPE_PREFIX};
use gen_lsp_types::{self as lsp, CompletionItemKind as ItemKind};
use serde_json::Value;

use super::arazzo::{self, Name};
use super::draft::{Quotes, RepairedFile};
use super::position;
use super::site::{Site, SiteKind};
use super::workspace::{Focus, Workspace};

const FUNCTIONS: [(&str, &str); 5] = [
    ("length", "length(PATH)"),
    ("value", "value(PATH)"),
    ("join", "join(PATH, \", \")"),
    ("match", "match(PATH, PATTERN)"),
    ("search", "search(PATH, PATTERN)"),
];

struct Suggestion {
    text: String,
    kind: ItemKind,
    detail: Option<String>,
    documentation: Option<String>,
    /// What is written in place of the dot and the word, for a key that cannot follow a dot.
    in_brackets: Option<String>,
}

impl Suggestion {
    fn new(text: &str, kind: ItemKind, detail: Option<&str>, documentation: Option<&str>) -> Self {
        let (detail, documentation) = (detail.map(str::to_owned), documentation.map(str::to_owned));
        Self { text: text.to_owned(), kind, detail, documentation, in_brackets: None }
    }
}

pub fn complete(
    workspace: &Workspace,
    at: &lsp::TextDocumentPositionParams,
) -> Option<Vec<lsp::CompletionItem>> {
    let focus = workspace.focus(at)?;
    let RepairedFile { value, mut cursor, typed } = RepairedFile::new(&focus.source, focus.offset)?;
    let format = Format::of(focus.kind)?;
    // In YAML, the first key of an object is a string until its colon is typed.
    let is_object = |outline: Outline<'_>| outline.kinds() == Kinds::OBJECT;
    if !cursor.on_key && format.outline_at(&cursor.pointer).is_some_and(is_object) {
        (cursor.pointer, cursor.on_key) = (cursor.pointer + "/", true);
    }
    let site = Site::new(focus.kind, &value, cursor);

    let is_arazzo = focus.kind == Kind::Arazzo && !site.cursor.on_key;
    let names = is_arazzo.then(|| arazzo::names(&focus, &value, &site.cursor.pointer, &typed));
    let named =
        names.flatten().map(|(start, all)| (&typed[start..], all.iter().map(name).collect()));
    let (word, offers) = match site.role {
        _ if named.is_some() => named?,
        SiteKind::Path | SiteKind::Literal => {
            let word = &typed[typed.len() - site.cursor.offset..];
            let other =
                site.compared.as_ref().and_then(|it| site.surroundings().schema(&focus, it));
            let mut listed = other.map(|it| values(&Outline::of(&it))).unwrap_or_default();
            match word.strip_prefix('"') {
                Some(word) => (word, listed),
                None if word.is_empty() && !listed.is_empty() => {
                    listed.iter_mut().for_each(|it| it.text = Value::from(&*it.text).to_string());
                    (word, listed)
                }
                None if site.role == SiteKind::Path => path_offers(&focus, &site, word)?,
                None => return None,
            }
        }
        SiteKind::Parameter => {
            let (holder, start) = site.fields_beside(&focus, &typed)?;
            let set = ["input_map", "fixed_params", "x-text"].map(|key| &site.call()[key]);
            (&typed[start..], fields(&holder, holder.fields(), if start == 0 { &set } else { &[] }))
        }
        _ => (typed.as_str(), offers(&focus, &site, format, &value)?),
    };

    let text = focus.source.text();
    let quotes = Quotes::before(&text[..focus.offset], &typed);
    let start = text[..focus.offset].strip_suffix(&quotes.escape(word))?.len();
    let rest = &text[focus.offset..];
    let end = rest.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).unwrap_or(rest.len());
    let needs_quotes = Syntax::of(&focus.source) == Syntax::Json
        && quotes == Quotes::None
        && text[..focus.offset].ends_with(&typed);
    let item = |(index, offer): (usize, Suggestion)| {
        let (start, new_text) = match &offer.in_brackets {
            Some(key) if text[..start].ends_with('.') => (start - 1, quotes.escape(key)),
            _ if needs_quotes => (start, Value::from(&*offer.text).to_string()),
            _ => (start, quotes.escape(&offer.text)),
        };
        let span = focus.source.span(start..focus.offset + end);
        lsp::CompletionItem {
            // An editor matches this against all that the edit replaces.
            filter_text: offer.in_brackets.map(|_| format!(".{}", offer.text)),
            label: offer.text,
            kind: Some(offer.kind),
            detail: offer.detail,
            documentation: offer.documentation.map(lsp::Documentation::String),
            sort_text: Some(format!("{index:05}")),
            text_edit: Some(lsp::CompletionItemTextEdit::TextEdit(position::edit(&span, new_text))),
            ..lsp::CompletionItem::default()
        }
    };
    Some(offers.into_iter().enumerate().map(item).collect())
}

fn offers(
    focus: &Focus<'_>,
    site: &Site<'_>,
    format: &Format,
    value: &Value,
) -> Option<Vec<Suggestion>> {
    let (parent, _) = pointer::split_last(&site.cursor.pointer)?;
    let siblings = value.pointer(parent).unwrap_or(&Value::Null);
    Some(match &site.role {
        SiteKind::Tool => {
            let own = format!("{RECIPE_PREFIX}{}", site.recipe["id"].as_str().unwrap_or_default());
            let fits =
                |tool: &&&Tool| tool.name != own && !(site.is_undo && tool.catalog.is_empty());
            let tools = focus.tools.iter().filter(fits).map(|tool| {
                let description = tool.description.as_deref();
                Suggestion::new(&tool.name, ItemKind::Function, Some(&tool.catalog), description)
            });
            let about = Some("Makes no call. Its result is its arguments.");
            let data = Suggestion::new(DATA_TOOL, ItemKind::Function, None, about);
            tools.chain((!site.is_undo).then_some(data)).collect()
        }
        SiteKind::Step => {
            let listed = siblings.as_array().map_or(&[][..], Vec::as_slice);
            other_steps(site).filter(|offer| !listed.iter().any(|id| *id == offer.text)).collect()
        }
        SiteKind::Target => {
            let ends =
                ["$done", "$pause"].map(|end| Suggestion::new(end, ItemKind::Keyword, None, None));
            site.steps().into_iter().map(step).chain(ends).collect()
        }
        SiteKind::FixedValue(name) => values(&site.parameter(focus, name)?),
        _ if site.cursor.on_key => {
            let owner = format.outline_at(parent)?;
            let free = format.keys(parent).into_iter().filter(|key| siblings.get(key).is_none());
            free.filter_map(|key| {
                Some(field(key, &owner, format.outline_at(&pointer::join(parent, key))?))
            })
            .collect()
        }
        _ => values(&format.outline_at(&site.cursor.pointer)?),
    })
}

/// The word of the path that is being typed, and what may stand there.
fn path_offers<'t>(
    focus: &Focus<'_>,
    site: &Site<'_>,
    typed: &'t str,
) -> Option<(&'t str, Vec<Suggestion>)> {
    let keyword = |word: &str| Suggestion::new(word, ItemKind::Keyword, None, None);
    if let Some((_, word)) = typed
        .split_once('#')
        .filter(|(step, word)| !step.contains('.') && !word.contains(['.', '[']))
    {
        return Some((word, ["status", "headers", "content"].map(keyword).into()));
    }
    let scope = site.surroundings();
    let is_for_all =
        ["/x-for-each", "/x-approve"].iter().any(|it| site.cursor.pointer.ends_with(it));
    let has_item = site.step.get("x-for-each").is_some() && !is_for_all;
    if !typed.contains(['.', '[']) {
        let mut offers = Vec::from_iter(scope.tested.map(|_| keyword(CURRENT)));
        if site.cursor.pointer.contains("/x-until") {
            offers.push(step((site.step["id"].as_str()?, site.step)));
        } else {
            let others = [
                (INPUT, site.recipe.get("x-input").is_some()),
                (ITEM, has_item),
                (RESULT, site.is_undo),
            ];
            let others = others.into_iter().filter(|it| it.1).map(|(word, _)| keyword(word));
            offers.extend(other_steps(site).chain(others));
        }
        // Functions would crowd out the steps, so they wait for their first letter.
        let begun = FUNCTIONS.iter().filter(|it| !typed.is_empty() && it.0.starts_with(typed));
        offers.extend(
            begun.map(|(name, it)| Suggestion::new(name, ItemKind::Function, Some(it), None)),
        );
        return Some((typed, offers));
    }
    // A dot or a bracket inside a quoted key starts no part.
    let mut cuts = typed.rmatch_indices(['.', '[']).map(|(cut, _)| typed.split_at(cut));
    let (before, part) = cuts.find(|(before, _)| Path::parse(&scope.absolute(before)).is_ok())?;
    let schema = scope.schema(focus, before)?;
    let outline = Outline::of(&schema);
    let mut offers = fields(&outline, outline.fields(), &[]);
    if let Some(word) = part.strip_prefix('.') {
        for offer in &mut offers {
            let spelled = Selector::Key(offer.text.as_str().into()).to_string();
            offer.in_brackets = spelled.starts_with('[').then_some(spelled);
        }
        return Some((word, offers));
    }
    if part.ends_with(']') {
        return None;
    }
    if let Some(word) = part.strip_prefix("[\"") {
        offers.iter_mut().for_each(|offer| offer.text = Quotes::Double.escape(&offer.text));
        return Some((word, offers));
    }
    offers.iter_mut().for_each(|offer| offer.text = Value::from(&*offer.text).to_string());
    if let Some(element) = outline.elements().map(|element| element.to_string()) {
        let selector = |text| Suggestion::new(text, ItemKind::Operator, Some(&element), None);
        let fans_out = site.find_step(before).is_some_and(|it| it.get("x-for-each").is_some());
        let index = (has_item && fans_out).then_some(INDEX);
        offers.splice(..0, index.into_iter().chain(["*", "0"]).map(selector));
    }
    Some((&part[1..], offers))
}

fn name(name: &Name<'_>) -> Suggestion {
    let kind = if name.tool.is_some() { ItemKind::Function } else { ItemKind::Reference };
    Suggestion::new(&name.text, kind, Some(&name.detail), name.about.as_deref())
}

fn other_steps(site: &Site<'_>) -> impl Iterator<Item = Suggestion> {
    site.steps().into_iter().filter(|(_, step)| !std::ptr::eq(*step, site.step)).map(step)
}

fn step((id, step): (&str, &Value)) -> Suggestion {
    let detail = step["tool"].as_str().or(step["title"].as_str());
    Suggestion::new(id, ItemKind::Reference, detail, step["description"].as_str())
}

/// The fields that none of these objects has yet.
fn fields(outline: &Outline<'_>, names: Vec<&str>, taken: &[&Value]) -> Vec<Suggestion> {
    let free = names.into_iter().filter(|name| taken.iter().all(|set| set.get(name).is_none()));
    free.filter_map(|name| Some(field(name, outline, outline.field(name)?))).collect()
}

fn field(name: &str, owner: &Outline<'_>, field: Outline<'_>) -> Suggestion {
    let detail = format!("{field}{}", if owner.requires(name) { "" } else { ", optional" });
    Suggestion::new(name, ItemKind::Field, Some(&detail), field.description())
}

fn values(outline: &Outline<'_>) -> Vec<Suggestion> {
    outline
        .values()
        .into_iter()
        .filter_map(Value::as_str)
        .map(|v| Suggestion::new(v, ItemKind::EnumMember, None, None))
        .collect()
}
