//! The result of an operation: the body of any of its successes.

use std::rc::Rc;

use agentbind_core::Kinds;
use agentbind_core::schema::{Keyword, List, Note};
use serde_json::json;

use super::media_type::{essence, is_concrete, json_content};
use super::{Lost, Schemas, reference};
use crate::check::catalog::draft::Unread;
use crate::check::catalog::entry::Entry;
use crate::check::{Context, types};
use crate::model::Returns;

/// The schema of each success, or `None` for one with no body.
pub type Bodies<'a> = Vec<Option<Entry<'a>>>;

/// What the successes hold. There are no bodies if the document does not give the schema of each.
pub fn read<'a>(
    cx: &mut Context<'_>,
    operation: &Entry<'a>,
) -> Result<(Returns, Option<Bodies<'a>>), Lost> {
    let Some(responses) = operation.get("responses") else { return Ok((Returns::Unknown, None)) };
    let responses = responses.properties(cx).ok_or(Lost::Faulty)?;
    // Beside a success, `default` describes the failures.
    let has_success = responses.iter().any(|(status, _)| status.starts_with('2'));
    let prefix = if has_success { "2" } else { "default" };
    let (mut bodies, mut media_types, mut is_described) = (Vec::new(), Vec::new(), true);
    for (_, response) in responses.into_iter().filter(|(status, _)| status.starts_with(prefix)) {
        let response = reference::follow(cx, response)?;
        let content = response.get("content").filter(|content| *content.value != json!({}));
        let schema = json_content(cx, &response).and_then(|(_, json)| json.get("schema"));
        is_described &= schema.is_some() || content.is_none();
        let content = content.and_then(|content| content.value.as_object());
        media_types
            .extend(content.into_iter().flatten().map(|(media_type, _)| media_type.as_str()));
        bodies.push(schema);
    }
    let is_described = is_described && bodies.iter().any(Option::is_some);
    Ok((returns(&media_types), is_described.then_some(bodies)))
}

fn returns(media_types: &[&str]) -> Returns {
    let is_json = |it: &&str| essence(it).rsplit(['/', '+']).next() == Some("json");
    // Servers declare these for whatever they have no better name for.
    let says_nothing =
        |it: &&str| ["*/*", "application/*", "application/octet-stream"].contains(&&*essence(it));
    let text = media_types.iter().find(|it| !is_json(it) && !says_nothing(it));
    match (media_types.iter().any(is_json), text) {
        (false, None) => Returns::Unknown,
        (true, None) => Returns::Json,
        (false, Some(text)) if !media_types.iter().any(says_nothing) => {
            Returns::Text(if is_concrete(text) { text } else { "text/*" }.to_owned())
        }
        (_, Some(_)) => Returns::JsonOrText,
    }
}

/// Resolves the schemas now, so that all of a document's tools get one table of definitions.
/// What is wrong with them is reported only if no override replaces them.
pub fn unread<'a>(schemas: Rc<Schemas<'a>>, bodies: &Bodies<'a>) -> Unread<'a> {
    let schema = |body: &Option<Entry>| match body {
        Some(entry) => schemas.fragment(entry),
        None => Ok(Kinds::NULL.into()),
    };
    let resolved: Result<Vec<_>, _> = bodies.iter().map(schema).collect();
    let warnings = schemas.resolver.borrow_mut().take_warnings();
    Box::new(move |cx| {
        types::report(cx, schemas.document, "", warnings);
        let resolved = resolved.map_err(|found| types::report(cx, schemas.document, "", found));
        let mut alternatives = Vec::new();
        for schema in resolved.ok()? {
            if !alternatives.contains(&schema) {
                alternatives.push(schema);
            }
        }
        let root = match alternatives.len() {
            1 => alternatives.remove(0),
            _ => Keyword::List(List::AnyOf, alternatives).into(),
        };
        Some(schemas.bundle(root).without_requiring(Note::WriteOnly))
    })
}
