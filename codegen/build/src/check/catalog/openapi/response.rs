//! The result of an operation: the body of any of its successes.

use std::rc::Rc;

use serde_json::json;

use super::direction::unrequire;
use super::{Lost, Schemas, json_content, reference};
use crate::check::catalog::draft::Unread;
use crate::check::catalog::entry::Entry;
use crate::check::{Context, types};

/// The schema of each success, or `None` for one with no body.
type Bodies<'a> = Vec<Option<Entry<'a>>>;

/// `None` if the document does not say what every success holds.
pub fn read<'a>(cx: &mut Context<'_>, operation: &Entry<'a>) -> Result<Option<Bodies<'a>>, Lost> {
    let Some(responses) = operation.get("responses") else { return Ok(None) };
    let responses = responses.properties(cx).ok_or(Lost::Faulty)?;
    // Beside a success, `default` describes the failures.
    let has_success = responses.iter().any(|(status, _)| status.starts_with('2'));
    let prefix = if has_success { "2" } else { "default" };
    let mut bodies = Vec::new();
    for (_, response) in responses.into_iter().filter(|(status, _)| status.starts_with(prefix)) {
        let response = reference::follow(cx, response)?;
        let is_empty = response.get("content").is_none_or(|content| *content.value == json!({}));
        let schema = json_content(cx, &response).and_then(|json| json.get("schema"));
        if schema.is_none() && !is_empty {
            return Ok(None);
        }
        bodies.push(schema);
    }
    Ok(bodies.iter().any(Option::is_some).then_some(bodies))
}

pub fn unread<'a>(schemas: Rc<Schemas<'a>>, bodies: Bodies<'a>) -> Unread<'a> {
    Box::new(move |cx| {
        let mut alternatives = Vec::new();
        for body in &bodies {
            let schema = match body {
                Some(entry) => {
                    let report = |problems| types::report(cx, schemas.document, "", problems);
                    schemas.fragment(entry).map_err(report).ok()?
                }
                None => json!({ "type": "null" }),
            };
            if !alternatives.contains(&schema) {
                alternatives.push(schema);
            }
        }
        let root = match alternatives.len() {
            1 => alternatives.remove(0),
            _ => json!({ "anyOf": alternatives }),
        };
        Some(unrequire(schemas.bundle(root), "writeOnly"))
    })
}
