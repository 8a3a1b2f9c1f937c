//! Puts each argument of a REST call in its place, or says why one cannot go there.
//!
//! The engine asks before the first call of a run, and the transport when it sends.

use agentbind_core::recipe::Style;
use agentbind_core::recipe::query::{self, Encoding};
use agentbind_core::recipe::route::{Route, is_dot_segment};
use agentbind_core::recipe::select::kind;
use serde_json::Value;

use super::{Error, ErrorKind};
use crate::tool_info::{Place, ToolInfo};

/// The parts of a request, under their names on the wire.
#[derive(Default)]
#[cfg_attr(not(feature = "rest"), expect(dead_code))]
pub(crate) struct Layout<'a> {
    /// The route's path with its parameters filled in. No value can change which route it is.
    pub path: String,
    /// Each name in the query, with its value already encoded.
    pub query: Vec<(&'a str, String)>,
    pub headers: Vec<(&'a str, String)>,
    pub fields: Vec<(&'a str, &'a Value)>,
    pub body: Option<&'a Value>,
    /// Whether `{}` is sent when no field is set.
    pub needs_body: bool,
    /// The arguments that a query or a header has no way to write: `null`, or no elements to repeat.
    pub left_out: Vec<&'a str>,
}

impl<'a> Layout<'a> {
    /// The values of the `pending` parameters are not known yet, and are not looked at.
    pub fn of(
        tool: &'static ToolInfo,
        route: Route<'_>,
        arguments: &'a Value,
        pending: &[&str],
    ) -> Result<Self, Error> {
        let takes_whole_body = tool.places.iter().any(|(_, place)| *place == Place::Body);
        let has_fields = route.method.has_body() && !takes_whole_body;
        let path = path(tool, route, arguments, pending)?;
        let mut layout =
            Self { path, needs_body: has_fields && tool.media_type.is_some(), ..Self::default() };
        let arguments = arguments.as_object().into_iter().flatten();
        for (name, value) in arguments.filter(|(name, _)| !pending.contains(&name.as_str())) {
            let mut is_placed =
                route.parameters().any(|it| Place::path_parameter(tool, it) == name);
            for (_, place) in tool.places.iter().filter(|(parameter, _)| parameter == name) {
                is_placed = true;
                match *place {
                    Place::Path(_) => {}
                    Place::Query(key) => layout.add_to_query((tool, route), name, key, value)?,
                    Place::Header(key) => layout.add_header(name, key, value)?,
                    Place::Field(key) => layout.fields.push((key, value)),
                    Place::Body => layout.body = Some(value),
                }
            }
            match is_placed {
                true => {}
                false if has_fields => layout.fields.push((name, value)),
                false => layout.add_to_query((tool, route), name, name, value)?,
            }
        }
        Ok(layout)
    }

    fn add_to_query(
        &mut self,
        (tool, route): (&ToolInfo, Route<'_>),
        name: &'a str,
        key: &'a str,
        value: &Value,
    ) -> Result<(), Error> {
        let texts = encoded("query", name, value, tool.style_of(name), Encoding::Form)?;
        if texts.is_empty() && !route.method.is_read_only() {
            let fault = "is an empty array, which would be left out, and a write without it may reach too far";
            return Err(refusal("query", name, fault));
        }
        if value.is_null() || texts.is_empty() {
            self.left_out.push(name);
        } else {
            self.query.extend(texts.into_iter().map(|text| (key, text)));
        }
        Ok(())
    }

    fn add_header(&mut self, name: &'a str, key: &'a str, value: &Value) -> Result<(), Error> {
        if value.is_null() {
            self.left_out.push(name);
            return Ok(());
        }
        let text = text("header", name, value)?;
        if let Some(fault) = header_fault(&text) {
            return Err(refusal("header", name, fault));
        }
        if value
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .any(|it| it.contains(','))
        {
            return Err(refusal("header", name, "has an element that holds its delimiter `,`"));
        }
        self.headers.push((key, text));
        Ok(())
    }
}

/// What keeps text from being the value of a header, in words that follow its name.
pub(super) fn header_fault(value: &str) -> Option<&'static str> {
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
    arguments: &Value,
    pending: &[&str],
) -> Result<String, Error> {
    let mut segments = Vec::new();
    for template in route.path.split('/') {
        let (mut segment, mut last_name) = (String::new(), "");
        for (position, piece) in template.split(['{', '}']).enumerate() {
            let name = Place::path_parameter(tool, piece);
            if position % 2 == 0 || pending.contains(&name) {
                segment.push_str(piece);
                continue;
            }
            let value = &arguments[name];
            let style =
                if tool.style_of(name) == Style::Joined { Style::Joined } else { Style::Commas };
            let text = encoded("path", name, value, style, Encoding::Segment)?.concat();
            if value.is_null() || text.is_empty() {
                let what = if value.is_null() { kind(value) } else { "empty" };
                return Err(refusal("path", name, &format!("cannot be {what}")));
            }
            segment.push_str(&text);
            last_name = name;
        }
        if is_dot_segment(&segment) {
            return Err(refusal("path", last_name, "cannot be `.` or `..`"));
        }
        segments.push(segment);
    }
    Ok(segments.join("/"))
}

/// The encoded texts of a value: one, or one for each element that is repeated.
fn encoded(
    part: &str,
    name: &str,
    value: &Value,
    style: Style,
    encoding: Encoding,
) -> Result<Vec<String>, Error> {
    let one = |value| Ok(query::encoded(&text(part, name, value)?, encoding));
    let items = match value {
        Value::Array(items) if style != Style::Joined => items,
        _ => return Ok(vec![one(value)?]),
    };
    let item = |item| if Value::is_null(item) { Ok(String::new()) } else { one(item) };
    let texts = items.iter().map(item).collect::<Result<Vec<_>, Error>>()?;
    // A server splits after it decodes, so an element would come apart at its delimiter.
    let (delimiter, inside) = match style {
        Style::Commas => return Ok(vec![texts.join(",")]),
        Style::Spaces => ("%20", ' '),
        Style::Pipes => ("%7C", '|'),
        _ => return Ok(texts),
    };
    if items.iter().filter_map(Value::as_str).any(|text| text.contains(inside)) {
        return Err(refusal(
            part,
            name,
            &format!("has an element that holds its delimiter `{inside}`"),
        ));
    }
    Ok(vec![texts.join(delimiter)])
}

fn text(part: &str, name: &str, value: &Value) -> Result<String, Error> {
    query::text(value)
        .ok_or_else(|| refusal(part, name, "holds an object, and only text can go there"))
}

fn refusal(part: &str, name: &str, fault: &str) -> Error {
    Error::new(ErrorKind::NotSent, format!("the {part} parameter `{name}` {fault}"))
}
