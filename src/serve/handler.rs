//! Answers `tools/list` and `tools/call`. rmcp does the rest of the protocol.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::http::request::Parts;
use indexmap::IndexMap;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ErrorData, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler};
use tokio::sync::Semaphore;

use super::asking::{self, Asking};
use super::offer::Offer;
use super::result;
use super::running::{Reached, Running};
use crate::json::Json;
use crate::lock::lock;

/// How many calls may wait, for a place among the runs in flight or for a person.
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
    offers: IndexMap<String, Arc<Offer>>,
    running: Semaphore,
    /// The calls that run or wait.
    admitted: Arc<Semaphore>,
    asking: Asking,
}

impl Handler {
    pub fn new(offers: Vec<Offer>, max_runs: usize, approval_timeout: Duration) -> Self {
        let offers = offers.into_iter().map(|it| (it.recipe.plan.id.clone(), it.into())).collect();
        let max_runs = max_runs.min(Semaphore::MAX_PERMITS - MAX_WAITING);
        let (running, admitted) =
            (Semaphore::new(max_runs), Semaphore::new(max_runs + MAX_WAITING).into());
        Self(Arc::new(Shared { offers, running, admitted, asking: Asking::new(approval_timeout) }))
    }

    /// The run of a new call, or why it is refused.
    fn admit(
        &self,
        offer: &Arc<Offer>,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Running, String> {
        if offer.recipe.plan.has_approval() {
            asking::check_host(context)?;
        }
        Received::check(context)?;
        let input = offer.input(request.arguments.clone().unwrap_or_default())?;
        let admitted = self.0.admitted.clone().try_acquire_owned();
        let admitted = admitted.map_err(|_| "the server is busy; call again later")?;
        Ok(Running::new(offer.clone(), input, admitted))
    }

    /// Takes a run to its end, or to a question that the host answers with another call.
    async fn follow(
        &self,
        mut running: Running,
        request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResponse {
        loop {
            // The place is given up at a question, so that a slow person holds up no other run.
            let proceed = async {
                let _place = self.0.running.acquire().await;
                running.proceed(context).await
            };
            let reached = tokio::select! {
                biased;
                () = context.ct.cancelled() => Reached::End(result::cancelled()),
                reached = proceed => reached,
            };
            match reached {
                Reached::End(result) => return result.into(),
                Reached::Question(form, reply) if asking::calls_again(context) => {
                    return self.0.asking.suspend(running, (form, reply), request).into();
                }
                Reached::Question(form, reply) => {
                    let _ = reply.send(self.0.asking.request(form, context).await);
                }
            }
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
        let waiting = match offer.recipe.plan.has_approval() {
            true => self.0.asking.resume(&request, &context)?,
            false => None,
        };
        Ok(match waiting.map_or_else(|| self.admit(offer, &request, &context), Ok) {
            Ok(running) => self.follow(running, request, &context).await,
            Err(why) => result::refusal(&offer.recipe, &why).into(),
        })
    }
}
