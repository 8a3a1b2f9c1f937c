//! `*.overrides.*`: what a catalog lacks.

use std::collections::HashMap;

use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::{Payload, Style, Writing};
use agentbind_core::schema::Canonical;
use agentbind_schema::{Schema, file_schema};

use super::body_choice::{self, BodyChoice};
use super::broken::ToolFault;
use super::draft::{ToolDraft, Unread, unread};
use super::located::Located;
use super::patterns::{OverrideValue, PatternErrors};
use super::{idempotency, paging, parameters, presence, streaming};
use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::load::Document;
use crate::model::{Kinds, Outline, Returns, Tool};

const VERSION: u64 = 1;
const FILE_KEYS: &[&str] = &["version", "tools", "$schema"];
const TOOL_KEYS: &[&str] = &[
    "route",
    "readOnly",
    "idempotent",
    "idempotencyKey",
    "secret",
    "inputSchema",
    "outputSchema",
    "inferred",
    "rename",
    "arrays",
    "optional",
    "required",
    "pages",
    "body",
    "stream",
];
/// The keys whose lists add up.
const LISTS: [&str; 3] = ["required", "optional", "secret"];

/// The tools that a file names, each with what it says of them.
pub fn read<'a>(
    cx: &mut Context<'_>,
    document: &'a Document,
) -> Option<Vec<(&'a str, Located<'a>)>> {
    let root = Located::root(document);
    let is_ours = |version: &Located| *version.value == VERSION || *version.value == "1";
    if let Some(version) = root.get("version").filter(|version| !is_ours(version)) {
        let message = format!("this overrides file is not of version {VERSION}");
        let help = "a later version needs a later agentbind";
        cx.report(Diagnostic::new(&catalog::VERSION, version.at(), message).with_help(help));
        return None;
    }
    if !has_only(cx, &root, FILE_KEYS) {
        return None;
    }
    root.get("tools").map_or(Some(Vec::new()), |tools| tools.properties(cx))
}

fn has_only(cx: &mut Context<'_>, entry: &Located, keys: &[&str]) -> bool {
    let Some(properties) = entry.properties(cx) else { return false };
    let unknown: Vec<_> = properties.iter().filter(|(key, _)| !keys.contains(key)).collect();
    for (key, property) in &unknown {
        let message = format!("overrides have no key {}", quoted(key));
        cx.report(
            Diagnostic::new(&catalog::UNKNOWN_KEY, property.at_key(), message)
                .with_label(format!("expected one of {}", listed(keys)))
                .with_suggestion(key.trim_end_matches("Hint"), keys)
                .with_suggestion(key, keys),
        );
    }
    unknown.is_empty()
}

/// All that the overrides of a folder say of one tool, by key.
#[derive(Default)]
pub struct Override<'a> {
    /// Each value that is given for a key, under the tool's name or under a pattern.
    keys: HashMap<&'static str, Vec<OverrideValue<'a>>>,
    /// An `outputSchema` marked `inferred`. Any that a person or a server wrote is preferred.
    inferred: Option<Located<'a>>,
    /// Part of it could not be read, so what the tool seems to lack may be there.
    pub faulty: bool,
}

impl<'a> Override<'a> {
    /// Takes in what one file says under the tool's name, or under a pattern if it `is_for_many`.
    pub fn add(
        &mut self,
        cx: &mut Context<'_>,
        name: &str,
        entry: &Located<'a>,
        is_for_many: bool,
    ) {
        self.faulty |= !entry.value.is_null() && !has_only(cx, entry, TOOL_KEYS);
        let inferred = entry.flag(cx, "inferred").unwrap_or(false);
        for &key in TOOL_KEYS.iter().filter(|&&key| key != "inferred") {
            let Some(entry) = entry.get(key) else { continue };
            if inferred && key == "outputSchema" {
                self.inferred = Some(entry);
                continue;
            }
            let all = self.keys.entry(key).or_default();
            let rival = all.iter().find(|it| !it.is_for_many && it.entry.value != entry.value);
            match rival.filter(|_| !is_for_many && !LISTS.contains(&key)) {
                Some(first) => conflict(cx, "files", (key, name), &first.entry, &entry),
                None => all.push(OverrideValue { entry, is_for_many }),
            }
        }
    }

    /// The values for a key that takes only one: that under the tool's name, or else those under patterns.
    fn candidates(&self, key: &str) -> &[OverrideValue<'a>] {
        let all = self.keys.get(key).map_or(&[][..], Vec::as_slice);
        all.iter().find(|it| !it.is_for_many).map_or(all, std::slice::from_ref)
    }

    /// The entries of all lists that are given for a key.
    fn items(&self, cx: &mut Context<'_>, key: &str) -> Vec<OverrideValue<'a>> {
        let mut all = Vec::new();
        for &OverrideValue { ref entry, is_for_many } in self.keys.get(key).into_iter().flatten() {
            let items = entry.items(cx).into_iter().flatten();
            all.extend(items.map(|entry| OverrideValue { entry, is_for_many }));
        }
        all
    }

    pub fn rename(&self) -> Option<&'a str> {
        self.candidates("rename").first()?.entry.value.as_str()
    }

    /// What it says of the body of an operation. Its mistakes are reported when it is applied.
    pub fn body(&self, cx: &mut Context<'_>, draft: &ToolDraft<'_>) -> BodyChoice {
        let get = |key| Some(self.candidates(key).first()?.entry.clone());
        let (choice, _) = cx.capture(|cx| {
            let choice = get("body").filter(|_| !draft.body_types.is_empty());
            let choice =
                choice.and_then(|it| BodyChoice::read(cx, &it, &draft.tool, &draft.body_types));
            let input =
                get("inputSchema").filter(|_| draft.tool.wire.payload == Payload::Multipart);
            let arguments = input.and_then(|it| unread(it)(cx)).map(|schema| {
                Outline::of(&schema).fields().into_iter().map(str::to_owned).collect()
            });
            BodyChoice { arguments, ..choice.unwrap_or_default() }
        });
        choice
    }

    /// Merges it into a tool, and reads the schemas that remain. Its own errors are reported, and
    /// the catalog's are handed back.
    pub fn apply(
        &mut self,
        cx: &mut Context<'_>,
        draft: ToolDraft<'a>,
        misfits: &mut PatternErrors,
    ) -> (Tool, Vec<ToolFault>) {
        let ToolDraft { mut tool, input, output, failure, stream, body_types, mut faults, .. } =
            draft;
        for key in TOOL_KEYS.iter().filter(|key| !LISTS.contains(key) && **key != "pages") {
            agree(cx, (key, &tool.name), self.candidates(key).iter());
        }
        let get = |key| Some(self.candidates(key).first()?.entry.clone());
        let mut is_faulty = false;
        let inferred = self.inferred.clone().filter(|_| output.is_none());
        tool.inferred = inferred.is_some() && get("outputSchema").is_none();
        let mut read = |key, own: Option<Located<'a>>, listed: Option<Unread<'a>>| match own {
            Some(own) => unread(own)(cx),
            None => {
                let (schema, found) = cx.capture(|cx| listed?(cx));
                faults.extend(ToolFault::among(cx, found, Some(key)));
                schema
            }
        };
        tool.input = read("inputSchema", get("inputSchema"), input);
        tool.output = read("outputSchema", get("outputSchema").or(inferred), output);
        if let Some((streaming, item)) = stream {
            let is_replaced = get("stream").is_some_and(|it| it.get("itemSchema").is_some());
            let item = read("stream", None, Some(item).filter(|_| !is_replaced));
            tool.stream = Some((streaming, item.unwrap_or_else(Schema::any)));
        }
        tool.failure = failure.and_then(|failure| failure(cx));
        if let Some(stream) = self.candidates("stream").first() {
            let applied = misfits.attempt(cx, stream, |cx| {
                has_only(cx, &stream.entry, streaming::KEYS).then_some(())?;
                streaming::apply(cx, &mut tool, &stream.entry)
            });
            is_faulty |= applied.is_none() && !stream.is_for_many;
        }
        // With its own schema for the whole, a caller may also have a stream as text or as a file.
        let is_stream = matches!(tool.returns, Returns::Stream(_)) && get("outputSchema").is_none();
        if is_stream {
            (tool.output, tool.inferred) =
                (tool.stream.as_ref().map(|(_, it)| it.in_array()), false);
        }
        let mut fields = Vec::new();
        for key in ["required", "optional"].into_iter().filter(|_| faults.is_empty()) {
            fields.extend(self.items(cx, key).into_iter().map(|it| (it, key == "required")));
        }
        // The last one wins: the tool's own name over a pattern, and then `optional`, since an error
        // suggests it for a field that proved to be missing.
        fields.sort_by_key(|(field, _)| !field.is_for_many);
        for (field, is_required) in fields {
            misfits.attempt(cx, &field, |cx| {
                presence::apply(cx, &mut tool, &field.entry, is_required)
            });
        }
        if let Some((_, item)) = tool.stream.as_mut().filter(|_| is_stream) {
            *item = tool.output.as_ref().and_then(Schema::element).unwrap_or_else(|| item.clone());
        }
        if get("outputSchema").is_some() || matches!(tool.returns, Returns::Unknown | Returns::Json)
        {
            tool.returns = returns(&tool);
        }
        if get("outputSchema").is_some() && tool.output.as_ref().is_some_and(Schema::is_binary) {
            let root = file_schema();
            tool.output = Some(Canonical { root, ..Canonical::default() }.into());
            tool.returns = Returns::File("*/*".to_owned());
        }
        if let Some(style) = get("arrays").and_then(|entry| array_style(cx, &entry)) {
            use Style::{Commas, Pipes, Repeated, Spaces, Tabs};
            tool.wire.style = style;
            let is_list = |it: &Writing| {
                matches!(it.style, Commas | Pipes | Repeated | Spaces | Tabs) && !it.takes_objects
            };
            tool.wire
                .styles
                .iter_mut()
                .filter(|(_, it)| is_list(it))
                .for_each(|(_, it)| it.style = style);
        }
        if let Some(name) = get("rename").and_then(|name| name.string(cx)) {
            tool.rust_name = name.to_owned();
        }
        if let Some(route) = get("route") {
            is_faulty |= reroute(cx, &mut tool, &route).is_none();
        }
        if get("inputSchema").is_some() {
            body_choice::spread(&mut tool);
        }
        if let Some(body) = self.candidates("body").first() {
            let choice = misfits.attempt(cx, body, |cx| {
                has_only(cx, &body.entry, body_choice::KEYS).then_some(())?;
                BodyChoice::read(cx, &body.entry, &tool, &body_types)
            });
            is_faulty |= choice.is_none() && !body.is_for_many;
            // A body that a document declares has been read by this choice already.
            if let Some(choice) = choice.filter(|_| body_types.is_empty()) {
                tool.wire.needs_body = choice.required;
            }
        }
        tool.wire.may_be_unchanged &=
            tool.output.as_ref().is_none_or(|it| Outline::of(it).kinds().meets(Kinds::NULL));
        let mut pagings = Vec::new();
        for pages in self.candidates("pages") {
            let paging = misfits.attempt(cx, pages, |cx| paging::read(cx, &tool, &pages.entry));
            is_faulty |= paging.is_none() && !pages.is_for_many;
            pagings.extend(paging.map(|paging| (pages, paging)));
        }
        agree(cx, ("pages", &tool.name), pagings.iter().map(|(written, _)| *written));
        tool.paging = pagings.into_iter().next().map(|(_, paging)| paging);
        let flag = |cx: &mut Context<'_>, key| get(key)?.boolean(cx);
        if let Some(read_only) = flag(cx, "readOnly") {
            // What is said to write is no longer safe to repeat just because it seemed not to.
            tool.idempotent &= read_only || !tool.read_only;
            tool.read_only = read_only;
        }
        tool.idempotent = flag(cx, "idempotent").unwrap_or(tool.idempotent);
        match self.candidates("idempotencyKey").first() {
            Some(key) => {
                _ = misfits.attempt(cx, key, |cx| idempotency::apply(cx, &mut tool, &key.entry))
            }
            None => idempotency::apply_default(&mut tool),
        }
        parameters::mark_passwords(&mut tool);
        for name in self.items(cx, "secret") {
            misfits.attempt(cx, &name, |cx| parameters::mark_secret(cx, &mut tool, &name.entry));
        }
        self.faulty |= is_faulty;
        (tool, faults)
    }
}

/// Reports two patterns that give one key of a tool different values.
fn agree<'w>(
    cx: &mut Context<'_>,
    of: (&str, &str),
    mut all: impl Iterator<Item = &'w OverrideValue<'w>>,
) {
    let Some(first) = all.next() else { return };
    if let Some(other) = all.find(|it| it.entry.value != first.entry.value) {
        conflict(cx, "patterns", of, &first.entry, &other.entry);
    }
}

fn conflict(
    cx: &mut Context<'_>,
    what: &str,
    (key, tool): (&str, &str),
    first: &Located,
    other: &Located,
) {
    let message = format!("two {what} set the `{key}` of {}", quoted(tool));
    let exact = if what == "patterns" { ", or set it under the tool's own name" } else { "" };
    cx.report(
        Diagnostic::new(&catalog::CONFLICT, other.at_key(), message)
            .with_related(first.at_key(), "the other one is here")
            .with_help(format!("keep one of them{exact}")),
    );
}

/// What a tool's output schema declares of its result.
fn returns(tool: &Tool) -> Returns {
    match (tool.output.as_ref().map(Outline::of).filter(|it| !it.is_unknown()), &tool.returns) {
        (Some(outline), _) if !outline.kinds().meets(Kinds::STRING) => Returns::Json,
        (Some(outline), Returns::Unknown)
            if !outline.kinds().meets(Kinds::OBJECT | Kinds::ARRAY) =>
        {
            Returns::JsonOrText
        }
        (_, Returns::File(_) | Returns::ByMediaType | Returns::Stream(_)) => Returns::JsonOrText,
        // Frameworks declare JSON of any outline for a route that says nothing.
        (None, Returns::Json) => Returns::Unknown,
        (_, declared) => declared.clone(),
    }
}

fn array_style(cx: &mut Context<'_>, entry: &Located) -> Option<Style> {
    match entry.string(cx)? {
        "repeat" => Some(Style::Repeated),
        "comma" => Some(Style::Joined),
        other => {
            let error = Diagnostic::new(
                &catalog::INVALID,
                entry.at(),
                "`arrays` must be `repeat` or `comma`",
            );
            cx.report(error.with_suggestion(other, ["repeat", "comma"]));
            None
        }
    }
}

fn reroute(cx: &mut Context<'_>, tool: &mut Tool, entry: &Located) -> Option<()> {
    let text = entry.string(cx)?;
    let within = |range| entry.document.within(&entry.pointer, range);
    let route = Route::parse(text)
        .map_err(|e| cx.report(Diagnostic::new(&catalog::BAD_ROUTE, within(e.range), e.message)))
        .ok()?;
    for name in route.parameters() {
        let start = text.find(&format!("{{{name}}}")).unwrap_or_default() + 1;
        if !tool.wire.placements.iter().any(|placed| placed.wire_name == name) {
            parameters::require(cx, tool, name, within(start..start + name.len()));
        }
    }
    // Marks that came from another route go with it. A server's own hints stay.
    let hinted = tool.route.is_none();
    tool.read_only = hinted && tool.read_only || route.method.is_read_only();
    tool.idempotent = hinted && tool.idempotent || route.method.is_idempotent();
    tool.route = Some(text.to_owned());
    Some(())
}
