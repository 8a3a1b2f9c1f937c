//! Finds the operations of a document, and names them. In real documents a key of `paths` may hold
//! a query, a fragment or any URI template.

use std::collections::HashMap;

use agentbind_core::recipe::Protocol;
use agentbind_core::recipe::query::{self, Encoding};
use agentbind_schema::percent_decode;
use serde_json::Value;

use super::description::{Description, Unusable};
use crate::check::Context;
use crate::check::catalog::draft::ToolList;
use crate::check::catalog::located::Located;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::METHODS;

pub struct Operation<'a> {
    pub id: Option<&'a str>,
    /// In capitals.
    pub method: String,
    /// Its key in `paths`.
    pub key: &'a str,
    pub item: Located<'a>,
    /// As it stands in the item, which may be a reference.
    pub written: Located<'a>,
    /// What that leads to.
    pub entry: Located<'a>,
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
            (Err(Unusable::Unsupported(at, cause)), _) => {
                cx.report(Diagnostic::new(&catalog::UNSUPPORTED, at, message(&cause)))
            }
            (Err(Unusable::Faulty), error) => error.into_iter().for_each(|it| {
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
    item: Located<'a>,
) -> Result<Vec<Operation<'a>>, Unusable> {
    let item = api.follow(cx, item)?;
    let mut entries = item.properties(cx).ok_or(Unusable::Faulty)?;
    entries.retain(|(method, _)| METHODS.contains(method));
    entries.extend(api.entries(cx, &item, "additionalOperations")?);
    let operation = |(method, written): (&str, Located<'a>)| {
        // A reference that leads nowhere is reported when the operation is read.
        let entry = api.follow(cx, written.clone()).unwrap_or_else(|_| written.clone());
        let id = entry.value["operationId"].as_str().filter(|id| !id.is_empty());
        let (method, item) = (method.to_ascii_uppercase(), item.clone());
        Operation { id, method, key, item, written, entry }
    };
    Ok(entries.into_iter().map(operation).collect())
}

/// Adds a draft for each. It is named by its id if it alone has that, and else by its method and path.
pub fn name<'a>(listing: &mut ToolList<'a>, operations: &[Operation<'a>]) {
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
        draft.tool.deprecated = operation.entry.value["deprecated"] == true;
        draft.gives_way = id.is_none();
        if id.is_some() {
            draft.tool.aliases.push(route);
        } else {
            draft.tool.rust_name = words(&operation.method, operation.key);
            draft.tool.aliases.extend(operation.id.map(str::to_owned));
        }
    }
}

pub struct PathKey {
    /// The path of a route.
    pub path: String,
    /// Each name in its query, and what follows the `=`.
    pub query: Vec<(String, Option<String>)>,
}

impl PathKey {
    /// A fragment only tells apart the operations of one path, and is never sent.
    pub fn parse(key: &str) -> Self {
        // `{?a,b}` lists parameters that are declared anyway.
        let key = key.split("{?").next().unwrap_or_default();
        let key = split_outside_braces(key, '#').0;
        let (path, query) = split_outside_braces(key, '?');
        let mut escaped = String::from(if path.starts_with('/') { "" } else { "/" });
        for (position, piece) in path.split_inclusive(['{', '}']).enumerate() {
            let is_name = position % 2 == 1;
            escaped += &if is_name {
                piece.to_owned()
            } else {
                piece.replace(' ', "%20").replace('\\', "%5C")
            };
        }
        let pair = |pair: &str| match pair.split_once('=') {
            Some((name, value)) => (percent_decode(name), Some(value.to_owned())),
            None => (percent_decode(pair), None),
        };
        Self {
            path: escaped,
            query: query.split('&').filter(|it| !it.is_empty()).map(pair).collect(),
        }
    }

    /// Each name in the query whose value is one `{parameter}`, with that parameter.
    pub fn slots(&self) -> impl Iterator<Item = (&str, &str)> {
        self.query.iter().filter_map(|(name, value)| {
            let slot = value.as_ref()?.strip_prefix('{')?.strip_suffix('}')?;
            (!slot.contains('{')).then_some((name.as_str(), slot))
        })
    }

    /// Whether the key gives this name a value that never changes.
    pub fn fixes(&self, name: &str) -> bool {
        let is_fixed = |value: &String| !value.is_empty() && !value.contains('{');
        self.query.iter().any(|(it, value)| it == name && value.as_ref().is_some_and(is_fixed))
    }

    /// The query as it is sent, less the names that `is_parameter`. `None` if it still has a `{`.
    pub fn fixed_query(&self, is_parameter: impl Fn(&str) -> bool) -> Option<String> {
        let pair = |(name, value): &(String, Option<String>)| {
            let name = query::encoded(name, Encoding::ReservedInQuery);
            match value {
                Some(value) if value.contains('{') => None,
                Some(value) => Some(format!("{name}={}", value.replace(' ', "%20"))),
                None => Some(name),
            }
        };
        let pairs = self.query.iter().filter(|(name, _)| !is_parameter(name)).map(pair);
        Some(pairs.collect::<Option<Vec<_>>>()?.join("&"))
    }
}

fn split_outside_braces(text: &str, mark: char) -> (&str, &str) {
    let mut is_inside = false;
    let is_mark = |character| {
        is_inside = character == '{' || is_inside && character != '}';
        character == mark && !is_inside
    };
    text.split_once(is_mark).unwrap_or((text, ""))
}

/// The name in a template such as `{+path}`, `{key+}` or `{id:[0-9]+}`.
pub fn bare(name: &str) -> &str {
    name.split(':').next().unwrap_or_default().trim_matches(['+', '*'])
}

/// Whether a template stands for any number of segments.
pub fn is_greedy(name: &str) -> bool {
    !name.contains(':') && bare(name) != name
}

/// Words to name a module after: `get pets by id` for `GET /pets/{id}`.
pub fn words(method: &str, key: &str) -> String {
    let words = key.replace('{', " by ").replace(['}', '/'], " ");
    let is_root = !words.contains(char::is_alphanumeric);
    format!("{} {}", method.to_ascii_lowercase(), if is_root { "root" } else { &words })
}
