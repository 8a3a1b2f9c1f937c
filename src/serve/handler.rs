//! Answers `tools/list` and `tools/call`. rmcp does the rest of the protocol.

use std::sync::{Arc, Mutex};

use hyper::http::request::Parts;
use indexmap::IndexMap;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ErrorData, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler};
use serde_json::{Map, Value};
use tokio::sync::Semaphore;

use super::abandoned::Watch;
use super::offer::Offer;
use super::{progress, result};
use crate::json::Json;
use crate::lock::lock;
use crate::recipe::run::run_for_display;

/// How many calls may wait for a place among the runs in flight.
const MAX_WAITING: usize = 1024;

/// The bytes of a request, which go along with it, since rmcp rounds the numbers that it reads.
#[derive(Clone, Default)]
pub(super) struct Received(pub Arc<Mutex<Vec<u8>>>);

impl Received {
    /// Refuses a call whose arguments would not be sent on as the host wrote them.
    fn check(context: &RequestContext<RoleServer>) -> Result<(), String> {
        let over_http = || context.extensions.get::<Parts>()?.extensions.get::<Self>();
        let bytes = context
            .extensions
            .get::<Self>()
            .or_else(over_http)
            .map(|it| std::mem::take(&mut *lock(&it.0)));
        let request = bytes.and_then(|it| Json::parse(String::from_utf8(it).ok()?).ok());
        match request.and_then(|it| it.pointer("/params/arguments")) {
            Some(arguments) if arguments.first_rounded().is_some() => {
                Err("a number in its arguments would be sent rounded; write it as a string, or with fewer digits".to_owned())
            }
            _ => Ok(()),
        }
    }
}

#[derive(Clone)]
pub(super) struct Handler(Arc<Shared>);

struct Shared {
    offers: IndexMap<String, Offer>,
    running: Semaphore,
    /// The calls that run or wait.
    admitted: Semaphore,
}

impl Handler {
    pub fn new(offers: Vec<Offer>, max_runs: usize) -> Self {
        let offers =
            offers.into_iter().map(|offer| (offer.recipe.plan.id.clone(), offer)).collect();
        let max_runs = max_runs.min(Semaphore::MAX_PERMITS - MAX_WAITING);
        let (running, admitted) =
            (Semaphore::new(max_runs), Semaphore::new(max_runs + MAX_WAITING));
        Self(Arc::new(Shared { offers, running, admitted }))
    }

    async fn run(
        &self,
        offer: &Offer,
        arguments: Map<String, Value>,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResult {
        let input = match Received::check(context).and_then(|()| offer.input(arguments)) {
            Ok(input) => input,
            Err(why) => return result::refusal(&offer.recipe, &why),
        };
        let Ok(_admitted) = self.0.admitted.try_acquire() else {
            return result::refusal(&offer.recipe, "the server is busy; call again later");
        };
        let _running = self.0.running.acquire().await;
        let watch = Watch { offer, landed: Default::default() };
        let run = run_for_display(&offer.client, &offer.recipe, input);
        let outcome = progress::reported(run, &offer.recipe, &watch.landed, context).await;
        // The host is told from here on, so nothing is left to log.
        let landed = std::mem::take(&mut *lock(&watch.landed));
        match outcome {
            Ok(output) => result::success(offer, &Json::object(output), &landed),
            Err(error) => result::failure(offer, &error, &landed),
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("agentbind", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.0.offers.values().map(|it| it.tool.clone()).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown =
            || ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None);
        let offer = self.0.offers.get(&*request.name).ok_or_else(unknown)?;
        let run = self.run(offer, request.arguments.unwrap_or_default(), &context);
        let result = tokio::select! {
            biased;
            () = context.ct.cancelled() => result::cancelled(),
            result = run => result,
        };
        Ok(CallToolResponse::Complete(result))
    }
}
