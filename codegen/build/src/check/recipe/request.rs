//! What the path, the query and the headers of a request cannot carry.

use agentbind_core::exact::Value;
use agentbind_core::recipe::query::{self, Unwritable};

use super::Scope;
use super::target::Target;
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Caller, Kinds, Outline, RequestPart, Tool};

pub const USE_A_BODY: &str = "send it in the body of a POST, PUT or PATCH route, or over MCP";

/// Arrays can nest for ever.
const MAX_DEPTH: usize = 4;

/// Whether a value can only be an object, or an array of them.
pub fn is_objects(outline: &Outline) -> bool {
    let mut kinds = Kinds::NONE;
    for level in std::iter::successors(Some(outline.clone()), Outline::elements).take(MAX_DEPTH) {
        kinds = kinds | level.kinds();
        if !level.kinds().meets(Kinds::ARRAY) {
            return kinds.meets(Kinds::OBJECT) && !kinds.meets(Kinds::SCALAR);
        }
    }
    false
}

/// Why a fixed value cannot be sent, and what to do.
pub fn obstacle(tool: &Tool, target: &Target, value: &Value) -> Option<(String, &'static str)> {
    if let Some(fault) = split_element(tool, target, value) {
        let help = "the server would read that element as several; if they are, write each alone";
        return Some((format!("it {fault}"), help));
    }
    let place = target.text_place()?;
    let text = match query::joined(value) {
        Err(Unwritable::Object) => {
            return Some((format!("an object cannot go in {place}"), USE_A_BODY));
        }
        text => text.ok()?,
    };
    let is_visible = |c: char| c.is_ascii_graphic() || c == ' ' || c == '\t';
    let (reason, help) = match target.part? {
        RequestPart::Path if value.is_null() => ("a path cannot hold `null`", "give it a value"),
        RequestPart::Path if text.is_empty() => {
            ("a path parameter cannot be empty", "give it a value")
        }
        RequestPart::Path if makes_dot_segment(tool, target.name, &text) => {
            ("`.` or `..` in a path would name another route", "give it another value")
        }
        // For a required parameter, `null` is the only way to say that there is no value.
        _ if !target.required
            && (value.is_null() || value.as_array().is_some_and(Vec::is_empty)) =>
        {
            let reason = format!("{place} cannot show it, so the call would go without it");
            return Some((reason, "give it a value, or remove it"));
        }
        RequestPart::Header if !text.chars().all(is_visible) => {
            ("a header holds only visible ASCII", "encode the other characters as the server asks")
        }
        _ => return None,
    };
    Some((reason.to_owned(), help))
}

/// The fault of an array with an element that holds what the elements are joined with.
fn split_element(tool: &Tool, target: &Target, value: &Value) -> Option<Unwritable> {
    let items = value.as_array()?;
    let style = tool.wire.writing_of(target.name).style;
    let delimiter = match target.part {
        _ if target.joins_arrays => ',',
        Some(RequestPart::Path | RequestPart::Header) => style.delimiter(false)?,
        Some(RequestPart::Query | RequestPart::Cookie) => style.delimiter(true)?,
        Some(RequestPart::Field) => {
            let (_, field) = tool.place_of(target.name)?;
            tool.wire.fields.iter().find(|it| it.0 == field)?.1.style.delimiter(true)?
        }
        Some(RequestPart::Body) | None => return None,
    };
    query::delimited(items, delimiter).err().filter(|fault| *fault != Unwritable::Object)
}

fn makes_dot_segment(tool: &Tool, parameter: &str, text: &str) -> bool {
    let placed = tool.wire.placements.iter().find(|placed| placed.parameter == parameter);
    let slot = format!("{{{}}}", placed.map_or(parameter, |placed| &placed.wire_name));
    let mut segments = tool.parsed_route().into_iter().flat_map(|route| route.path.split('/'));
    segments.any(|segment| matches!(&*segment.replace(&slot, text), "." | ".."))
}

/// Reports each parameter that the caller must give, and could give no value for.
pub fn check_caller(cx: &mut Context<'_>, scope: &Scope, index: usize, caller: &Caller) {
    let Caller::Listed(left) = caller else { return };
    if !scope.is_rest(index) || scope.undo(index).is_some() {
        return;
    }
    let required = left.iter().filter(|parameter| parameter.required);
    for target in required.filter_map(|parameter| Target::of(scope, index, &parameter.name)) {
        if let Some(place) = target.text_place().filter(|_| is_objects(&target.outline)) {
            let (tool, name) = (quoted(&scope.step(index).tool), quoted(target.name));
            let message = format!("{tool} needs {name}, which no caller could send");
            cx.report(
                Diagnostic::new(&recipe::UNSENDABLE_VALUE, scope.at(index, "tool"), message)
                    .with_label(format!("an object cannot go in {place}"))
                    .with_help(USE_A_BODY),
            );
        }
    }
}
