//! `*.openapi.*`: each operation of a Swagger 2.0 or OpenAPI 3 document is a tool.

mod arguments;
mod body;
mod description;
mod media_type;
mod operation;
mod parameter;
mod request;
mod response;
mod security;
mod servers;
mod stream;
mod style;

use std::rc::Rc;

use typed_arena::Arena;

use self::description::{Description, Unusable};
use self::operation::Operation;
use self::request::Request;
use self::servers::Servers;
use super::body_choice::BodyChoice;
use super::broken::ToolFault;
use super::demand::{Demand, ToolUse};
use super::draft::{ToolDraft, ToolList, missing};
use crate::check::Context;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::catalog;
use crate::load::{CatalogFile, Document};
use crate::model::{Api, RequestPart, Returns, Server, Wire};

/// `parts` is a place to keep the files that the document refers to. `choices` is what
/// overrides say of the body of each operation, in the order of the drafts.
pub fn read<'a, 'files: 'a>(
    cx: &mut Context<'files>,
    (file, parts): (&CatalogFile<'a>, &'a Arena<Document>),
    demand: &Demand,
    choices: Vec<BodyChoice>,
) -> ToolList<'a> {
    let mut listing = ToolList { name: file.name.clone(), ..ToolList::new(file.document) };
    let api = Description::open(cx, (file.document, parts)).map(Rc::new);
    let Some((operations, api)) = api.and_then(|api| Some((operation::all(cx, &api)?, api))) else {
        return ToolList { complete: false, ..listing };
    };
    operation::name(&mut listing, &operations);
    listing.drafts.iter_mut().zip(choices).for_each(|(draft, choice)| draft.body = choice);
    let drafts = operations.iter().zip(&mut listing.drafts);
    let wanted = drafts.filter(|(_, draft)| demand.need(&draft.tool) != ToolUse::None);
    let mut readings: Vec<_> = wanted
        .filter_map(|(operation, draft)| OperationReader::of(cx, &api, operation, draft))
        .collect();
    readings.iter_mut().for_each(|it| it.read_result(cx, &api));
    readings.iter_mut().for_each(|it| it.read_failures(cx, &api));
    api.take_warnings();

    listing.api = servers_and_security(cx, &api, &operations, &mut listing.drafts);
    listing
}

/// An operation that is being read.
struct OperationReader<'r, 'a> {
    operation: &'r Operation<'a>,
    draft: &'r mut ToolDraft<'a>,
}

fn lose(draft: &mut ToolDraft<'_>, lost: Unusable) {
    draft.gives_way = true;
    if let Unusable::Unsupported(at, message) = lost {
        draft.lost = Some(Diagnostic::new(&catalog::UNSUPPORTED, at, message));
    }
}

impl<'r, 'a> OperationReader<'r, 'a> {
    /// Gives the draft its request. `None` if the operation gives no tool.
    fn of(
        cx: &mut Context<'_>,
        api: &Rc<Description<'a>>,
        operation: &'r Operation<'a>,
        draft: &'r mut ToolDraft<'a>,
    ) -> Option<Self> {
        let (read, found) = cx.capture(|cx| {
            [draft.tool.title, draft.tool.description] =
                ["summary", "description"].map(|key| operation.entry.text(cx, key));
            Request::read(cx, api, operation, draft).map(|request| request.describe(cx, api, draft))
        });
        draft.faults = ToolFault::among(cx, found, None);
        api.report(cx, api.take_warnings());
        read.map_err(|lost| lose(draft, lost)).ok()?;
        Some(Self { operation, draft })
    }

    fn read_result(&mut self, cx: &mut Context<'_>, api: &Rc<Description<'a>>) {
        let (successes, errors) = cx.capture(|cx| api.responses(cx, &self.operation.entry, true));
        let tool = &mut self.draft.tool;
        match successes {
            Ok(mut successes) => {
                tool.wire.may_be_unchanged = api.may_be_unchanged(cx, &self.operation.entry);
                // Documents declare it wholesale, so the type allows for it only where it can be asked for.
                if tool.wire.may_be_unchanged && is_conditional(&tool.wire) {
                    successes.push(("304".to_owned(), Vec::new()));
                }
                // A HEAD request declares the body that a GET would have.
                if self.operation.method != "HEAD" {
                    let stream = stream::offered(cx, api, &successes);
                    match &stream {
                        Some((streaming, _)) if stream::is_all(api, &successes) => {
                            tool.returns = Returns::Stream(streaming.clone());
                        }
                        _ => (tool.returns, self.draft.output) = response::result(api, &successes),
                    }
                    self.draft.stream = stream;
                }
                tool.wire.accept = api.accept(&self.operation.entry, &successes, &tool.returns);
            }
            Err(Unusable::Faulty) => self.draft.output = Some(missing(errors)),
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
    drafts: &mut [ToolDraft<'_>],
) -> Option<Api> {
    let own = |operation: &Operation| servers::list(operation.servers());
    let (servers, schemes) =
        (Servers::of(api.root.value, operations.iter().map(own)), security::schemes(cx, api));
    let required = |operation: &Operation| security::of(operation.entry.value, &schemes);
    let is_said = operations.iter().any(|operation| required(operation).is_some());
    let usual = security::of(api.root.value, &schemes).or(is_said.then(Vec::new));
    for (operation, ToolDraft { tool, .. }) in operations.iter().zip(drafts) {
        tool.wire.server = servers.of_operation(&own(operation));
        // A transport that knows nothing of the document must still see what another origin takes.
        let is_elsewhere = matches!(tool.wire.server, Some(Server::Elsewhere(_)));
        tool.wire.security =
            required(operation).filter(|own| is_elsewhere || Some(own) != usual.as_ref());
    }
    Some(Api { security: usual, schemes, ..servers.usual() }).filter(|api| *api != Api::default())
}
