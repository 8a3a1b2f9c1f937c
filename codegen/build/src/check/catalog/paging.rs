//! The override `pages`: how a tool hands out its result in pages.

use agentbind_core::recipe::Turn;
use agentbind_core::recipe::path::Path;

use super::entry::Entry;
use super::{parameters, result_path};
use crate::check::Context;
use crate::check::follow::follow;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::Location;
use crate::model::{Kinds, Outline, Paging, Tool};

const FORMS: &str = "write `{ cursor: PARAMETER, next: PATH }`, `{ number: PARAMETER, items: PATH }`, \
                     `{ offset: PARAMETER, items: PATH }` or `link`";

/// The paging that `entry` describes. `None` if it has an error.
pub fn read(cx: &mut Context<'_>, tool: &Tool, entry: &Entry<'_>) -> Option<Paging> {
    if entry.value == "link" {
        let (parameter, path, as_text) = Default::default();
        return Some(Paging { turn: Turn::Link, parameter, path, as_text, is_listed: true });
    }
    let ways = [("cursor", "next"), ("number", "items"), ("offset", "items")];
    let way = ways.into_iter().find(|(way, _)| entry.get(way).is_some());
    let allowed = way
        .map_or(vec!["cursor", "number", "offset", "next", "items"], |(way, path)| vec![way, path]);
    let properties = entry.value.as_object().and_then(|_| entry.properties(cx)).unwrap_or_default();
    if let Some((key, stray)) = properties.iter().find(|(key, _)| !allowed.contains(key)) {
        let error = Diagnostic::new(
            &catalog::UNKNOWN_KEY,
            stray.at_key(),
            format!("this paging has no key {}", quoted(key)),
        );
        return refuse(cx, error.with_help(FORMS).with_suggestion(key, allowed));
    }
    let Some((way, path_key)) = way else {
        return refuse(
            cx,
            invalid(entry.at(), "this is no way of paging".to_owned()).with_help(FORMS),
        );
    };
    let named = entry.get(way)?;
    let parameter = named.string(cx)?;
    parameters::require(cx, tool, parameter, named.at());
    let takes = tool.input.as_ref().map_or_else(Outline::any, Outline::of).field(parameter)?;
    let as_text = takes.kinds() - Kinds::NULL == Kinds::STRING;
    let turn = match way {
        "cursor" => Turn::Cursor,
        _ if !takes.kinds().meets(Kinds::NUMBER | Kinds::STRING) => {
            let message = format!("{} takes {takes}, so it cannot count", quoted(parameter));
            return refuse(cx, invalid(named.at(), message));
        }
        "number" => Turn::Number(first_number(&takes)),
        _ => Turn::Offset,
    };
    let path =
        if turn == Turn::Cursor { Some(entry.need(cx, path_key)?) } else { entry.get(path_key) };
    let fault = |found: Outline, is_many: bool| {
        let kinds = if is_many { Kinds::ARRAY } else { found.kinds() };
        let cursors =
            (takes.kinds() - Kinds::NULL) | if as_text { Kinds::NUMBER } else { Kinds::NONE };
        let found = if is_many { found.in_array() } else { found.to_string() };
        match turn {
            Turn::Cursor if kinds.meets(cursors) => None,
            Turn::Cursor => {
                Some(format!("{} takes {takes}, and this is {found}", quoted(parameter)))
            }
            _ if kinds.meets(Kinds::ARRAY) => None,
            _ => Some(format!(
                "the items of a page must be an array, not {found}; `items` says where they are"
            )),
        }
    };
    let fault = match &path {
        Some(path) => {
            result_path::follow(cx, tool, path, |path, found| fault(found, path.has_wildcard()))?
        }
        None => fault(tool.output.as_ref().map_or_else(Outline::any, Outline::of), false),
    };
    if let Some(message) = fault {
        return refuse(cx, invalid(path.as_ref().unwrap_or(entry).at(), message));
    }
    let path = path.and_then(|it| it.value.as_str()).unwrap_or_default().to_owned();
    let is_listed = is_listed(tool, &path);
    Some(Paging { turn, parameter: parameter.to_owned(), path, as_text, is_listed })
}

/// Whether the schema of the result names each key of the path.
fn is_listed(tool: &Tool, path: &str) -> bool {
    let (text, result) = (Path::from_inside(path), tool.output.as_ref());
    let result = result.map_or_else(Outline::any, Outline::of);
    Path::parse(&text).is_ok_and(|path| follow(&path, result).is_ok_and(|it| it.is_listed))
}

/// Pages count from 1, unless the parameter is 0 by default, or has no default and may be 0.
fn first_number(takes: &Outline<'_>) -> u64 {
    let first = takes.default().cloned().or_else(|| takes.minimums().next());
    u64::from(!first.is_some_and(|it| it.as_f64() == Some(0.0) || it == "0"))
}

fn invalid(at: Location, message: String) -> Diagnostic {
    Diagnostic::new(&catalog::INVALID, at, message)
}

fn refuse(cx: &mut Context<'_>, error: Diagnostic) -> Option<Paging> {
    cx.report(error);
    None
}
