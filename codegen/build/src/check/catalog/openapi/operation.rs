//! Finds the operations of a document, and names them.

use std::collections::HashMap;

use agentbind_core::recipe::Protocol;
use serde_json::Value;

use super::description::Description;
use super::key;
use super::lost::Lost;
use crate::check::Context;
use crate::check::catalog::draft::Listing;
use crate::check::catalog::entry::Entry;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};

const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

pub struct Operation<'a> {
    pub id: Option<&'a str>,
    /// In capitals.
    pub method: String,
    /// Its key in `paths`.
    pub key: &'a str,
    pub item: Entry<'a>,
    /// As it stands in the item, which may be a reference.
    pub written: Entry<'a>,
    /// What that leads to.
    pub entry: Entry<'a>,
}

impl<'a> Operation<'a> {
    /// Its own `servers`, or those of its path.
    pub fn servers(&self) -> &'a Value {
        let own = &self.entry.value["servers"];
        if own.get(0).is_some() { own } else { &self.item.value["servers"] }
    }
}

/// Each operation, in the document's order. `None` if `paths` is faulty, which is reported.
pub fn all<'a>(cx: &mut Context<'_>, api: &Description<'a>) -> Option<Vec<Operation<'a>>> {
    let (paths, mut operations) = (api.entries(cx, &api.root, "paths").ok()?, Vec::new());
    for (key, item) in paths {
        let (read, errors) = cx.capture(|cx| of_path(cx, api, key, item));
        let message =
            |cause: &str| format!("the operations of {} are left out: {cause}", quoted(key));
        match (read, errors.first()) {
            (Ok(found), _) => operations.extend(found),
            (Err(Lost::Unsupported(at, cause)), _) => {
                cx.report(Diagnostic::new(&catalog::UNSUPPORTED, at, message(&cause)))
            }
            (Err(Lost::Faulty), error) => error.into_iter().for_each(|it| {
                cx.report(it.restated(&catalog::BROKEN_TOOL, message(it.message())))
            }),
        }
    }
    Some(operations)
}

fn of_path<'a>(
    cx: &mut Context<'_>,
    api: &Description<'a>,
    key: &'a str,
    item: Entry<'a>,
) -> Result<Vec<Operation<'a>>, Lost> {
    let item = api.follow(cx, item)?;
    let mut entries = item.properties(cx).ok_or(Lost::Faulty)?;
    entries.retain(|(method, _)| METHODS.contains(method));
    entries.extend(api.entries(cx, &item, "additionalOperations")?);
    let operation = |(method, written): (&str, Entry<'a>)| {
        // A reference that leads nowhere is reported when the operation is read.
        let entry = api.follow(cx, written.clone()).unwrap_or_else(|_| written.clone());
        let id = entry.value["operationId"].as_str().filter(|id| !id.is_empty());
        let (method, item) = (method.to_ascii_uppercase(), item.clone());
        Operation { id, method, key, item, written, entry }
    };
    Ok(entries.into_iter().map(operation).collect())
}

/// Adds a draft for each. It is named by its id if it alone has that, and else by its method and path.
pub fn name<'a>(listing: &mut Listing<'a>, operations: &[Operation<'a>]) {
    let mut uses = HashMap::<_, usize>::new();
    operations.iter().for_each(|operation| *uses.entry(operation.id).or_default() += 1);
    for operation in operations {
        let route = format!("{} {}", operation.method, operation.key);
        let id = operation.id.filter(|_| uses[&operation.id] == 1);
        let at = operation
            .entry
            .get("operationId")
            .map_or_else(|| operation.written.at_key(), |id| id.at());
        let draft = listing.add(id.unwrap_or(&route), at);
        draft.tool.protocol = Protocol::Rest;
        draft.tool.title = operation.entry.value["summary"].as_str().map(str::to_owned);
        draft.gives_way = id.is_none();
        if id.is_some() {
            draft.tool.aliases.push(route);
        } else {
            draft.tool.rust_name = key::words(&operation.method, operation.key);
            draft.tool.aliases.extend(operation.id.map(str::to_owned));
        }
    }
}
