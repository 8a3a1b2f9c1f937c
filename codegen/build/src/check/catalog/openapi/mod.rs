//! `*.openapi.*`: each operation of a Swagger 2.0 or OpenAPI 3 document is a tool.

mod arguments;
mod body;
mod description;
mod key;
mod lost;
mod media_type;
mod operation;
mod parameter;
mod request;
mod response;
mod security;
mod servers;
mod style;

use std::collections::HashMap;
use std::rc::Rc;

use typed_arena::Arena;

use self::description::Description;
use self::lost::Lost;
use self::operation::Operation;
use self::request::Request;
use self::servers::Servers;
use super::body_choice::BodyChoice;
use super::broken::Fault;
use super::demand::{Demand, Need};
use super::draft::{Draft, Listing, missing};
use crate::check::Context;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::catalog;
use crate::load::Document;
use crate::model::{Api, RequestPart, Server, Wire};

/// `source` is the document, and a place to keep the files that it refers to. `choices` is what
/// overrides say of the body of each operation, in the order of the drafts.
pub fn read<'a, 'files: 'a>(
    cx: &mut Context<'files>,
    source: (&'a Document, &'a Arena<Document>),
    demand: &Demand,
    choices: Vec<BodyChoice>,
    fully: bool,
) -> Listing<'a> {
    let mut listing = Listing::new(source.0);
    let api = Description::open(cx, source, fully).map(Rc::new);
    let Some((operations, api)) = api.and_then(|api| Some((operation::all(cx, &api)?, api))) else {
        return Listing { complete: false, ..listing };
    };
    operation::name(&mut listing, &operations);
    listing.drafts.iter_mut().zip(choices).for_each(|(draft, choice)| draft.body = choice);
    // Which operation keeps a repeated id must not depend on the selection.
    let may_keep_id = |operation: &Operation, it: &Draft| {
        !api.is_read_fully && it.gives_way && operation.id.is_some()
    };
    let drafts = operations.iter().zip(&mut listing.drafts);
    let wanted = drafts.filter(|(operation, it)| {
        demand.need(&it.tool) != Need::None || may_keep_id(operation, it)
    });
    let (known, others) =
        wanted.partition(|(operation, _)| !api.is_read_fully && operation.id.is_some());

    // The order in which definitions are met numbers their namesakes in edition 1. So its operations
    // are read first, and their arguments before their results.
    let (mut known, mut later) = (requests(cx, &api, known), Vec::new());
    later.extend(known.extract_if(.., |it| it.request.is_some()));
    keep_ids(&mut known);
    known.iter_mut().for_each(|it| it.read_result(cx, &api));
    later.extend(requests(cx, &api, others));
    for it in &mut later {
        it.describe(cx, &api);
        it.draft.gives_way |= !api.is_read_fully;
    }
    later.iter_mut().for_each(|it| it.read_result(cx, &api));
    known.iter_mut().chain(&mut later).for_each(|it| it.read_failures(cx, &api));
    api.take_warnings();

    listing.api = servers_and_security(cx, &api, &operations, &mut listing.drafts);
    listing
}

/// An operation that is being read.
struct Reading<'r, 'a> {
    operation: &'r Operation<'a>,
    draft: &'r mut Draft<'a>,
    /// Until the draft has it.
    request: Option<Request<'a>>,
    full: bool,
}

/// Reads each request. That of an operation which edition 1 knows is given to its draft at once.
fn requests<'r, 'a>(
    cx: &mut Context<'_>,
    api: &Rc<Description<'a>>,
    operations: Vec<(&'r Operation<'a>, &'r mut Draft<'a>)>,
) -> Vec<Reading<'r, 'a>> {
    let read = |(operation, draft): (&'r Operation<'a>, &'r mut Draft<'a>)| {
        let (request, found) = cx.capture(|cx| {
            [draft.tool.title, draft.tool.description] =
                ["summary", "description"].map(|key| operation.entry.text(cx, key));
            Request::read(cx, api, operation, draft)
        });
        draft.faults = Fault::among(cx, found, None);
        let request = request.map_err(|lost| lose(draft, lost)).ok()?;
        let mut reading = Reading { operation, draft, full: request.full, request: Some(request) };
        if !reading.full {
            reading.describe(cx, api);
        }
        Some(reading)
    };
    operations.into_iter().filter_map(read).collect()
}

fn lose(draft: &mut Draft<'_>, lost: Lost) {
    draft.gives_way = true;
    if let Lost::Unsupported(at, message) = lost {
        draft.lost = Some(Diagnostic::new(&catalog::UNSUPPORTED, at, message));
    }
}

/// An id that several operations have stays with the one that edition 1 knows, if it knows only one.
fn keep_ids(known: &mut [Reading<'_, '_>]) {
    let mut uses = HashMap::<_, usize>::new();
    known.iter().for_each(|it| *uses.entry(it.operation.id).or_default() += 1);
    for Reading { operation, draft, .. } in known {
        if let Some(id) = operation.id.filter(|id| draft.tool.name != *id && uses[&Some(*id)] == 1)
        {
            draft.tool.aliases = vec![std::mem::replace(&mut draft.tool.name, id.to_owned())];
            (draft.tool.rust_name, draft.gives_way) = (id.to_owned(), false);
        }
    }
}

impl<'a> Reading<'_, 'a> {
    fn describe(&mut self, cx: &mut Context<'_>, api: &Rc<Description<'a>>) {
        let Some(request) = self.request.take() else { return };
        let ((), found) = cx.capture(|cx| request.describe(cx, api, self.draft));
        self.draft.faults.extend(Fault::among(cx, found, None));
        api.report(cx, api.take_warnings());
    }

    fn read_result(&mut self, cx: &mut Context<'_>, api: &Rc<Description<'a>>) {
        let (successes, errors) = cx.capture(|cx| api.responses(cx, &self.operation.entry, true));
        let tool = &mut self.draft.tool;
        match successes {
            Ok(mut successes) => {
                tool.wire.may_be_unchanged = api.may_be_unchanged(cx, &self.operation.entry);
                // Documents declare it wholesale, so the type allows for it only where it can be asked for.
                if self.full && tool.wire.may_be_unchanged && is_conditional(&tool.wire) {
                    successes.push(("304".to_owned(), Vec::new()));
                }
                // A HEAD request declares the body that a GET would have.
                if !self.full || self.operation.method != "HEAD" {
                    (tool.returns, self.draft.output) =
                        response::result(api, &successes, self.full);
                }
                tool.wire.accept = api.accept(&self.operation.entry, &successes, &tool.returns);
            }
            Err(Lost::Faulty) => self.draft.output = Some(missing(errors)),
            Err(lost) => lose(self.draft, lost),
        }
    }

    fn read_failures(&mut self, cx: &mut Context<'_>, api: &Rc<Description<'a>>) {
        let (failures, _) = cx.capture(|cx| api.responses(cx, &self.operation.entry, false));
        self.draft.failure = failures.ok().and_then(|failures| response::failure(api, &failures));
    }
}

/// Whether an argument asks for the result only if that has changed.
fn is_conditional(wire: &Wire) -> bool {
    let mut headers = wire.placements.iter().filter(|it| it.part == RequestPart::Header);
    headers.any(|it| matches!(&*it.wire_name.to_lowercase(), "if-none-match" | "if-modified-since"))
}

/// What the document says of its server and credentials. Each draft gets what its operation says instead.
fn servers_and_security(
    cx: &mut Context<'_>,
    api: &Description<'_>,
    operations: &[Operation<'_>],
    drafts: &mut [Draft<'_>],
) -> Option<Api> {
    let own = |operation: &Operation| servers::list(operation.servers());
    let (servers, schemes) =
        (Servers::of(api.root.value, operations.iter().map(own)), security::schemes(cx, api));
    let required = |operation: &Operation| security::of(operation.entry.value, &schemes);
    let is_said = operations.iter().any(|operation| required(operation).is_some());
    let usual = security::of(api.root.value, &schemes).or(is_said.then(Vec::new));
    for (operation, Draft { tool, .. }) in operations.iter().zip(drafts) {
        tool.wire.server = servers.of_operation(&own(operation));
        // A transport that knows nothing of the document must still see what another origin takes.
        let is_elsewhere = matches!(tool.wire.server, Some(Server::Elsewhere(_)));
        tool.wire.security =
            required(operation).filter(|own| is_elsewhere || Some(own) != usual.as_ref());
    }
    Some(Api { security: usual, schemes, ..servers.usual() }).filter(|api| *api != Api::default())
}
