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
use self::schemas::Schemas;
use super::draft::Listing;
use super::entry::Entry;
use crate::check::{Context, types};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::catalog;
use crate::load::Document;

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

pub fn read<'a, 'files: 'a>(cx: &mut Context<'files>, document: &'a Document) -> Listing<'a> {
    let mut listing = Listing::new(document);
    let root = Entry::root(document);
    let Some(is_3_0) = is_3_0(cx, &root) else {
        listing.complete = false;
        return listing;
    };
    let resolver = types::resolver(cx, document, document.value());
    let resolver = if is_3_0 { resolver.dialect(Dialect::OpenApi30) } else { resolver };
    let mut reader =
        Reader { listing, schemas: Rc::new(Schemas { document, resolver: resolver.into() }) };
    let paths = root.get("paths").map_or(Some(Vec::new()), |paths| paths.properties(cx));
    reader.listing.complete = paths.is_some();
    for (path, item) in paths.into_iter().flatten().filter(|(path, _)| !path.starts_with("x-")) {
        let outcome = reader.path(cx, path, item);
        reader.note(cx, outcome);
    }
    reader.schemas.warn(cx);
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

struct Reader<'a> {
    listing: Listing<'a>,
    schemas: Rc<Schemas<'a>>,
}

impl<'a> Reader<'a> {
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
        let request = request::read(cx, &self.schemas, &route, item, operation)?;
        let (returns, responses) = response::read(cx, operation)?;
        let media_type = request.iter().find_map(|declared| declared.media_type.clone());
        let (input, placements, styles) = arguments::combine(&self.schemas, &route, request);

        let draft = self.listing.add(name, id.at());
        let schemas = self.schemas.clone();
        draft.input = Some(input);
        draft.output = responses.map(|all| response::unread(schemas, all));
        let tool = &mut draft.tool;
        tool.title = operation.text(cx, "summary");
        tool.description = operation.text(cx, "description");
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
