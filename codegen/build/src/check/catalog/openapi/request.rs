//! The parameters and the body that an operation declares.

use std::collections::HashMap;

use agentbind_core::recipe::Style;
use agentbind_core::recipe::route::Route;

use super::media_type::{is_concrete, json_content};
use super::{Lost, Schemas, reference};
use crate::check::Context;
use crate::check::catalog::entry::Entry;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::Location;
use crate::model::{Kinds, Outline, RequestPart, Tool};

/// OpenAPI says to ignore parameters with these names. The client sets them.
const CLIENT_HEADERS: [&str; 3] = ["accept", "content-type", "authorization"];

/// A parameter, or the whole body.
pub struct Declared<'a> {
    pub name: String,
    pub part: RequestPart,
    pub required: bool,
    pub description: Option<String>,
    pub schema: Option<Entry<'a>>,
    /// Of a parameter in the query that may be an array, if it is not OpenAPI's default.
    pub style: Option<Style>,
    /// Of the body.
    pub media_type: Option<String>,
}

impl Declared<'_> {
    fn new(name: &str, part: RequestPart, required: bool) -> Self {
        let name = name.to_owned();
        Self {
            name,
            part,
            required,
            description: None,
            schema: None,
            style: None,
            media_type: None,
        }
    }
}

/// All that a request can hold: path parameters first, and the body last.
pub fn read<'a>(
    cx: &mut Context<'_>,
    schemas: &Schemas<'_>,
    route: &Route,
    item: &Entry<'a>,
    operation: &Entry<'a>,
) -> Result<Vec<Declared<'a>>, Lost> {
    let mut all = Vec::new();
    let mut positions = HashMap::new();
    let mut add = |declared: Declared<'a>| {
        // The operation's own parameter replaces that of its path.
        let position =
            *positions.entry((declared.part, declared.name.clone())).or_insert(all.len());
        if position < all.len() { all[position] = declared } else { all.push(declared) }
    };
    for name in route.parameters() {
        add(Declared::new(name, RequestPart::Path, true));
    }
    for list in [item, operation].into_iter().filter_map(|owner| owner.get("parameters")) {
        for entry in list.items(cx).ok_or(Lost::Faulty)? {
            let entry = reference::follow(cx, entry)?;
            parameter(cx, schemas, route, &entry)?.map(&mut add);
        }
    }
    if let Some(entry) = operation.get("requestBody") {
        let entry = reference::follow(cx, entry)?;
        body(cx, route, &entry)?.map(&mut add);
    }
    Ok(all)
}

fn parameter<'a>(
    cx: &mut Context<'_>,
    schemas: &Schemas<'_>,
    route: &Route,
    entry: &Entry<'a>,
) -> Result<Option<Declared<'a>>, Lost> {
    let name = entry.need(cx, "name").and_then(|name| name.string(cx)).ok_or(Lost::Faulty)?;
    let place = entry.need(cx, "in").ok_or(Lost::Faulty)?;
    let required = entry.flag(cx, "required").unwrap_or(false);
    let leave_out = |cx: &mut Context<'_>, why: &str| {
        unsupported(cx, required, entry.at(), format!("the parameter {} {why}", quoted(name)))
    };
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    let part = match place.string(cx).ok_or(Lost::Faulty)? {
        "path" if route.parameters().any(|other| other == name) => RequestPart::Path,
        "path" => return leave_out(cx, "is not in the path"),
        "query" => RequestPart::Query,
        "header" if CLIENT_HEADERS.contains(&&*name.to_ascii_lowercase()) => return Ok(None),
        "header" if !name.is_empty() && name.bytes().all(is_token) => RequestPart::Header,
        "header" => return leave_out(cx, "has a name that no header can have"),
        "cookie" => return leave_out(cx, "is a cookie, and agentbind sends none"),
        other => {
            let message = "`in` must be `path`, `query`, `header` or `cookie`";
            let error = Diagnostic::new(&catalog::INVALID, place.at(), message);
            cx.report(error.with_suggestion(other, ["path", "query", "header"]));
            return Err(Lost::Faulty);
        }
    };
    let style = style(cx, entry, part, required).filter(|_| entry.get("content").is_none());
    let Some(style) = style else {
        return leave_out(cx, "is written in a style that agentbind does not write");
    };
    let schema = entry.get("schema");
    // A schema that does not resolve is reported with the other arguments.
    let resolved = schema.as_ref().and_then(|it| Some(schemas.bundle(schemas.fragment(it).ok()?)));
    let outline = resolved.as_ref().map(Outline::of).filter(|outline| !outline.is_unknown());
    let (kinds, written) =
        outline.map_or((Kinds::ALL, Kinds::NONE), |it| (it.kinds(), written(&it)));
    if written == Kinds::OBJECT {
        return leave_out(cx, "holds an object, which agentbind sends only in a JSON body");
    } else if written.meets(Kinds::OBJECT) {
        let message = format!("the parameter {} may hold an object", quoted(name));
        let label = "an object can be sent only in a JSON body";
        cx.report(Diagnostic::new(&catalog::UNSUPPORTED, entry.at(), message).with_label(label));
    }
    Ok(Some(Declared {
        description: entry.text(cx, "description"),
        schema,
        style: (style != Style::Repeated && kinds.meets(Kinds::ARRAY)).then_some(style),
        ..Declared::new(name, part, required || part == RequestPart::Path)
    }))
}

/// How a parameter writes an array. `None` for a style that is not supported.
fn style(
    cx: &mut Context<'_>,
    entry: &Entry<'_>,
    part: RequestPart,
    required: bool,
) -> Option<Style> {
    let name = entry.text(cx, "style").unwrap_or_else(|| "form".to_owned());
    let explode = entry.flag(cx, "explode").unwrap_or(name == "form");
    let unexploded = match name.as_str() {
        "form" | "simple" if part != RequestPart::Query => return Some(Style::Repeated),
        "form" | "simple" => Style::Commas,
        // An optional one has been left out of `Args`, and a new field would break its literals.
        "spaceDelimited" if required && part == RequestPart::Query => Style::Spaces,
        "pipeDelimited" if required && part == RequestPart::Query => Style::Pipes,
        _ => return None,
    };
    Some(if explode { Style::Repeated } else { unexploded })
}

/// The kinds of value that a parameter turns into text: its own, or those of its elements.
fn written(outline: &Outline<'_>) -> Kinds {
    let elements = match outline.elements() {
        Some(elements) if elements.is_unknown() => Kinds::STRING,
        Some(elements) => elements.kinds(),
        None => Kinds::NONE,
    };
    ((outline.kinds() - Kinds::ARRAY) | elements) - Kinds::NULL
}

fn body<'a>(
    cx: &mut Context<'_>,
    route: &Route,
    entry: &Entry<'a>,
) -> Result<Option<Declared<'a>>, Lost> {
    let required = entry.flag(cx, "required").unwrap_or(false);
    let content = entry.need(cx, "content").ok_or(Lost::Faulty)?;
    if route.method.is_read_only() {
        let message = format!("a {} request is sent with no body", route.method);
        return unsupported(cx, required, entry.at_key(), message);
    }
    let Some((media_type, json)) = json_content(cx, entry) else {
        return unsupported(cx, required, content.at_key(), "this body is not JSON".into());
    };
    Ok(Some(Declared {
        description: entry.text(cx, "description"),
        schema: json.get("schema"),
        media_type: Some(if is_concrete(media_type) { media_type } else { Tool::JSON }.to_owned()),
        ..Declared::new("body", RequestPart::Body, required)
    }))
}

/// An operation can do without a part that is optional.
fn unsupported<T>(
    cx: &mut Context<'_>,
    required: bool,
    at: Location,
    message: String,
) -> Result<Option<T>, Lost> {
    if required {
        return Err(Lost::Unsupported(at, message));
    }
    cx.report(Diagnostic::new(&catalog::UNSUPPORTED, at, message).with_label("so it is left out"));
    Ok(None)
}
