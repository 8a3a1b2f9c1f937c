//! `*.openapi.*`: each operation of an OpenAPI 3.0 or 3.1 document is a tool.

mod arguments;
mod lost;
mod media_type;
mod reference;
mod request;
mod response;
mod schemas;

use std::rc::Rc;

use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::{Protocol, Style};
use agentbind_schema::Dialect;

use self::lost::Lost;
use self::response::Bodies;
use self::schemas::Schemas;
use super::broken::Fault;
use super::demand::{Demand, Need};
use super::draft::{Draft, Listing, missing};
use super::entry::Entry;
use crate::check::{Context, types};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::catalog;
use crate::load::Document;
use crate::model::Returns;

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

pub fn read<'a, 'files: 'a>(
    cx: &mut Context<'files>,
    document: &'a Document,
    demand: &Demand,
) -> Listing<'a> {
    let mut listing = Listing::new(document);
    let root = Entry::root(document);
    let Some(is_3_0) = is_3_0(cx, &root) else {
        listing.complete = false;
        return listing;
    };
    let resolver = types::resolver(cx, document, document.value());
    let resolver = if is_3_0 { resolver.dialect(Dialect::OpenApi30) } else { resolver };
    let schemas = Rc::new(Schemas { document, resolver: resolver.into() });
    let mut reader = Reader { listing, schemas, demand, results: Vec::new() };
    let paths = root.get("paths").map_or(Some(Vec::new()), |paths| paths.properties(cx));
    reader.listing.complete = paths.is_some();
    for (path, item) in paths.into_iter().flatten().filter(|(path, _)| !path.starts_with("x-")) {
        let outcome = reader.path(cx, path, item);
        reader.note(cx, outcome);
    }
    reader.schemas.warn(cx);
    // After all arguments, since the order in which definitions are met numbers their namesakes.
    for (index, bodies) in &reader.results {
        reader.listing.drafts[*index].output =
            Some(response::unread(reader.schemas.clone(), bodies));
    }
    reader.listing
}

/// Whether the document is of version 3.0. `None` if it is not of 3.1 either.
fn is_3_0(cx: &mut Context<'_>, root: &Entry) -> Option<bool> {
    let version = root.get("swagger").or_else(|| root.need(cx, "openapi"))?;
    // YAML reads `3.1` as a number.
    let text = version.value.as_str().map_or_else(|| version.value.to_string(), String::from);
    let mut numbers = text.split('.');
    match (numbers.next(), numbers.next()) {
        (Some("3"), Some(minor @ ("0" | "1"))) => Some(minor == "0"),
        _ => {
            let message = "this is not OpenAPI 3.0 or 3.1";
            let help = "convert the document to one of those";
            cx.report(Diagnostic::new(&catalog::VERSION, version.at(), message).with_help(help));
            None
        }
    }
}

struct Reader<'a, 'd> {
    listing: Listing<'a>,
    schemas: Rc<Schemas<'a>>,
    demand: &'d Demand<'d>,
    /// By the index of their tool.
    results: Vec<(usize, Bodies<'a>)>,
}

impl<'a> Reader<'a, '_> {
    fn note(&mut self, cx: &mut Context<'_>, outcome: Result<(), Lost>) {
        match outcome {
            Ok(()) => {}
            Err(Lost::Faulty) => self.listing.complete = false,
            Err(Lost::Unsupported(at, message)) => {
                let warning = Diagnostic::new(&catalog::UNSUPPORTED, at, message);
                cx.report(warning.with_label("so no tool is made of this"));
            }
        }
    }

    fn path(&mut self, cx: &mut Context<'_>, path: &str, item: Entry<'a>) -> Result<(), Lost> {
        let at_path = item.at_key();
        let item = reference::follow(cx, item)?;
        let properties = item.properties(cx).ok_or(Lost::Faulty)?;
        for (method, operation) in properties.iter().filter(|(key, _)| METHODS.contains(key)) {
            if self.passes_over(operation) {
                continue;
            }
            let route = format!("{} {path}", method.to_ascii_uppercase());
            let outcome = match Route::parse(&route) {
                Ok(parsed) => self.operation(cx, parsed, &item, operation),
                Err(error) if error.range.start == 0 => {
                    Err(Lost::Unsupported(operation.at_key(), error.message))
                }
                Err(error) => Err(Lost::Unsupported(at_path.clone(), error.message)),
            };
            self.note(cx, outcome);
        }
        Ok(())
    }

    /// Takes only the name of an operation that the settings leave out, and says if it did.
    fn passes_over(&mut self, operation: &Entry<'a>) -> bool {
        let id = operation.get("operationId");
        let name = id.as_ref().and_then(|id| id.value.as_str());
        let is_left_out =
            self.demand.need(&self.listing.name, name.unwrap_or_default()) == Need::None;
        if let (true, Some(name), Some(id)) = (is_left_out, name, &id) {
            let summary = operation.value["summary"].as_str().map(str::to_owned);
            self.listing.add(name, id.at()).tool.description = summary;
        }
        is_left_out
    }

    fn operation(
        &mut self,
        cx: &mut Context<'_>,
        route: Route,
        item: &Entry<'a>,
        operation: &Entry<'a>,
    ) -> Result<(), Lost> {
        operation.properties(cx).ok_or(Lost::Faulty)?;
        let Some(id) = operation.get("operationId") else {
            let message = "this operation has no `operationId` to name it by";
            return Err(Lost::Unsupported(operation.at_key(), message.into()));
        };
        let name = id.string(cx).ok_or(Lost::Faulty)?;
        let (request, found) = cx.capture(|cx| {
            let docs = ["summary", "description"].map(|key| operation.text(cx, key));
            Ok((request::read(cx, &self.schemas, &route, item, operation)?, docs))
        });
        let faults = Fault::among(cx, found, None);
        let (result, errors) = cx.capture(|cx| response::read(cx, operation));
        let ((request, docs), (returns, bodies)) = match (request, result) {
            (Err(lost @ Lost::Unsupported(..)), _) | (_, Err(lost @ Lost::Unsupported(..))) => {
                return Err(lost);
            }
            (request, result) => {
                (request.unwrap_or_default(), result.unwrap_or((Returns::Unknown, None)))
            }
        };
        let media_type = request.iter().find_map(|declared| declared.media_type.clone());
        let (input, placements, styles) = arguments::combine(&self.schemas, &route, request);
        let input = faults.is_empty().then_some(input);
        let output = (!errors.is_empty()).then(|| missing(errors));
        self.results
            .extend(bodies.filter(|_| output.is_none()).map(|it| (self.listing.drafts.len(), it)));

        let draft = self.listing.add(name, id.at());
        (draft.input, draft.output, draft.faults) = (input, output, faults);
        let Draft { tool, .. } = draft;
        [tool.title, tool.description] = docs;
        tool.protocol = Protocol::Rest;
        tool.route = Some(format!("{} {}", route.method, route.path));
        (tool.placements, tool.style, tool.styles) = (placements, Style::Repeated, styles);
        // An override may give a method that has no body one that has.
        if media_type.is_some() || route.method.has_body() {
            tool.media_type = media_type;
        }
        tool.returns = returns;
        tool.read_only = route.method.is_read_only();
        tool.idempotent = route.method.is_idempotent();
        Ok(())
    }
}
