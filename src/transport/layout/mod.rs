//! Puts each argument of a REST call in its place, or says why one cannot go there.
//!
//! The engine asks before the first call of a run, and the transport when it sends.

pub(super) mod body;
mod style;

use crate::json::Json;
use crate::select::kind;
use agentbind_core::plan::{Placement, RequestPart, ToolInfo};
use agentbind_core::recipe::query::Encoding;
use agentbind_core::recipe::route::{Route, is_dot_segment};
use agentbind_core::recipe::wire::{can_be_added, is_header_name};

use self::body::{Body, in_order};
use self::style::{Pair, Writer};
use super::Error;

/// The parts of a request, under their names on the wire.
#[derive(Default)]
pub(crate) struct Layout<'a> {
    /// The route's path with its parameters filled in. No value can change which route it is.
    pub path: String,
    pub query: Vec<Pair>,
    pub headers: Vec<(&'a str, String)>,
    pub cookies: Vec<Pair>,
    pub body: Body,
    /// The arguments that only JSON has a way to write: `null`, or no elements to repeat.
    pub left_out: Vec<String>,
}

impl<'a> Layout<'a> {
    /// The values of the `pending` parameters are not known yet, and are not looked at.
    pub fn of(
        tool: &'a ToolInfo,
        route: Route<'_>,
        arguments: &Json,
        pending: &[&str],
    ) -> Result<Self, Error> {
        let takes_whole_body = tool.wire.placements.iter().any(|it| it.part == RequestPart::Body);
        let has_fields = has_fields(tool, route);
        let mut layout = Self { path: path(tool, route, arguments, pending)?, ..Self::default() };
        let (mut fields, mut whole) = (Vec::new(), None);
        let arguments = in_order(tool, arguments);
        for (name, value) in arguments.iter().filter(|(name, _)| !pending.contains(&name.as_str()))
        {
            let mut is_placed = route.parameters().any(|it| tool.wire.path_parameter(it) == name);
            let placements = tool.wire.placements.iter().filter(|it| it.parameter == *name);
            for Placement { part, wire_name: key, .. } in placements {
                is_placed = true;
                match part {
                    RequestPart::Path => {}
                    RequestPart::Query => layout.add_to_query((tool, route), name, key, value)?,
                    RequestPart::Header | RequestPart::Cookie if value.is_null() => {
                        layout.left_out.push(name.clone())
                    }
                    RequestPart::Header => layout.add_header(tool, name, key, value)?,
                    RequestPart::Cookie => layout.add_cookie(tool, name, key, value)?,
                    RequestPart::Field => fields.push((name.as_str(), key.as_str(), value)),
                    RequestPart::Body => whole = Some((name.as_str(), value)),
                }
            }
            match is_placed {
                true => {}
                false if has_fields => fields.push((name, name, value)),
                false => layout.add_to_query((tool, route), name, name, value)?,
            }
        }
        let is_needed =
            tool.wire.needs_body.unwrap_or(has_fields && tool.wire.media_type.is_some());
        layout.body = match whole {
            Some((name, value)) => Body::whole(tool, name, value)?,
            None if fields.is_empty() && (takes_whole_body || !is_needed) => Body::None,
            None => Body::of_fields(tool, fields)?,
        };
        Ok(layout)
    }

    fn add_to_query(
        &mut self,
        (tool, route): (&ToolInfo, Route<'_>),
        name: &str,
        key: &str,
        value: &Json,
    ) -> Result<(), Error> {
        let writing = tool.wire.writing_of(name);
        let encoding =
            if writing.keeps_reserved { Encoding::ReservedInQuery } else { Encoding::Form };
        let writer = Writer { part: "query", name, writing, encoding };
        let pairs = writer.pairs(key, value)?;
        if pairs.is_empty() && !value.is_null() && !route.method.is_read_only() {
            let what = if value.is_array() { "array" } else { "object" };
            return Err(writer.refusal(&format!(
                "is an empty {what}, which would be left out, and a write without it may reach too far"
            )));
        }
        self.left_out.extend(pairs.is_empty().then(|| name.to_owned()));
        self.query.extend(pairs);
        Ok(())
    }

    fn add_header(
        &mut self,
        tool: &ToolInfo,
        name: &str,
        key: &'a str,
        value: &Json,
    ) -> Result<(), Error> {
        let writer = Writer {
            part: "header",
            name,
            writing: tool.wire.writing_of(name),
            encoding: Encoding::None,
        };
        let is_added = tool.wire.undeclared().any(|it| it.parameter == name);
        if is_added && !can_be_added(key) {
            return Err(writer.refusal("is no header that a step can set"));
        }
        let text = writer.text(key, value)?;
        header_fault(&text).map_or(Ok(()), |fault| Err(writer.refusal(fault)))?;
        self.headers.push((key, text));
        Ok(())
    }

    fn add_cookie(
        &mut self,
        tool: &ToolInfo,
        name: &str,
        key: &str,
        value: &Json,
    ) -> Result<(), Error> {
        let writing = tool.wire.writing_of(name);
        let encoding = if writing.keeps_reserved { Encoding::None } else { Encoding::Cookie };
        let writer = Writer { part: "cookie", name, writing, encoding };
        let pairs = writer.pairs(key, value)?;
        for (key, text) in &pairs {
            let is_split = !is_header_name(key) || text.contains(';');
            let fault = header_fault(text).or(is_split.then_some("holds what a cookie cannot"));
            fault.map_or(Ok(()), |fault| Err(writer.refusal(fault)))?;
        }
        self.left_out.extend(pairs.is_empty().then(|| name.to_owned()));
        self.cookies.extend(pairs);
        Ok(())
    }
}

/// The part of a request in which the parameter would go, if that would not show this `null` or
/// empty array, or one inside this value. JSON shows them all.
pub(crate) fn hides(
    tool: &ToolInfo,
    route: Route<'_>,
    parameter: &str,
    value: &Json,
) -> Option<&'static str> {
    let placed = tool.wire.placements.iter().find(|it| it.parameter == parameter);
    let is_in_path = route.parameters().any(|it| tool.wire.path_parameter(it) == parameter);
    let part = match placed.map(|it| (it.part, it.wire_name.as_str())) {
        _ if is_in_path => "a path",
        Some((RequestPart::Header, _)) => "a header",
        Some((RequestPart::Cookie, _)) => "a cookie",
        Some((RequestPart::Field, key)) => {
            return body::hides(tool, Some(key), value).then_some("a form");
        }
        Some((RequestPart::Body, _)) => {
            return body::hides(tool, None, value).then_some("this body");
        }
        None if has_fields(tool, route) => {
            return body::hides(tool, Some(parameter), value).then_some("a form");
        }
        _ => "a query",
    };
    body::style_hides(tool.wire.writing_of(parameter).style, value).then_some(part)
}

/// Whether a parameter that has no place of its own is a field of the body.
fn has_fields(tool: &ToolInfo, route: Route<'_>) -> bool {
    route.method.has_body() && tool.wire.placements.iter().all(|it| it.part != RequestPart::Body)
}

/// What keeps text from being the value of a header, in words that follow its name.
pub(crate) fn header_fault(value: &str) -> Option<&'static str> {
    if value.chars().any(|c| c.is_ascii_control() && c != '\t') {
        Some("holds a line break or control character")
    } else if !value.is_ascii() {
        Some("holds a character outside ASCII, such as an accent; encode it as the server asks")
    } else {
        None
    }
}

fn path(
    tool: &ToolInfo,
    route: Route<'_>,
    arguments: &Json,
    pending: &[&str],
) -> Result<String, Error> {
    if route.parameters().next().is_none() {
        return Ok(route.path.to_owned());
    }
    let mut path = String::with_capacity(route.path.len());
    for template in route.path.split_inclusive('/') {
        let (start, mut last) = (path.len(), None);
        for (position, piece) in template.split(['{', '}']).enumerate() {
            let name = (position % 2 == 1).then(|| tool.wire.path_parameter(piece));
            let Some(name) = name.filter(|name| !pending.contains(name)) else {
                path.push_str(piece);
                continue;
            };
            let (value, writing) =
                (&arguments.get(name).unwrap_or_default(), tool.wire.writing_of(name));
            let encoding =
                if writing.keeps_reserved { Encoding::ReservedInPath } else { Encoding::Segment };
            let writer = last.insert(Writer { part: "path", name, writing, encoding });
            let text = writer.text(piece, value)?;
            if value.is_null() || text.is_empty() {
                let what = if value.is_null() { kind(value) } else { "empty" };
                return Err(writer.refusal(&format!("cannot be {what}")));
            }
            path.push_str(&text);
        }
        if let Some(writer) = last.filter(|_| path[start..].split('/').any(is_dot_segment)) {
            return Err(writer.refusal("cannot be `.` or `..`"));
        }
    }
    Ok(path)
}
