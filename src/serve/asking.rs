//! Brings a question to the host's user, in the way of the host's revision of MCP.
//!
//! Until 2025-11-25 the server sends a request of its own. From 2026-07-28 it ends the call with
//! the question, and the host calls again with the answer. The run waits here in between, so that
//! none of its calls is made twice. The host holds only a random key, which works once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hyper::http::request::Parts;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ErrorData, InputRequest, InputRequiredResult,
    ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::common::server_side_http::session_id;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::question::{self, Answer, ELSEWHERE, unanswered};
use super::running::Running;
use crate::lock::lock;

/// The name of our one question among a result's input requests.
const QUESTION: &str = "approval";

type Context = RequestContext<RoleServer>;

pub(super) struct Asking {
    /// How long a person has to answer.
    timeout: Duration,
    waiting: Arc<Mutex<HashMap<String, Waiting>>>,
}

/// A run whose host is to call again.
struct Waiting {
    running: Running,
    reply: oneshot::Sender<Answer>,
    /// The call that the host must repeat.
    request: CallToolRequestParams,
    since: Instant,
    /// To drop it ends the task that would expire the run.
    _timer: oneshot::Sender<()>,
}

/// Whether the host gets a question as a result, and not as a request.
pub(super) fn calls_again(context: &Context) -> bool {
    context.protocol_version().is_some_and(|it| !it.has_initialize())
}

/// Refuses a host that cannot show a form to its user.
pub(super) fn check_host(context: &Context) -> Result<(), String> {
    let elicitation = context.client_capabilities().and_then(|it| it.elicitation);
    // Without a session, the answer to a request would not find its way back.
    let over_http = context.extensions.get::<Parts>();
    let has_session = over_http.is_none_or(|it| it.headers.contains_key(HEADER_SESSION_ID));
    if elicitation.is_some_and(|it| it.supports_form()) && (has_session || calls_again(context)) {
        return Ok(());
    }
    Err(format!(
        "it needs a person's approval, and this host cannot ask its user; use a host that supports \
         forms through MCP's elicitation, or {ELSEWHERE}"
    ))
}

impl Asking {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, waiting: Arc::default() }
    }

    /// Asks with a request. The host is told to close the form if its answer is no longer wanted.
    pub async fn request(&self, form: ElicitRequest, context: &Context) -> Answer {
        let failed = |error| unanswered(&format!("the host could not ask its user ({error})"));
        let (form, options) =
            (ServerRequest::ElicitRequest(form), PeerRequestOptions::no_options());
        let mut sent =
            context.peer.send_cancellable_request(form, options).await.map_err(failed)?;
        let why = tokio::select! {
            biased;
            () = context.ct.cancelled() => "the call was cancelled".to_owned(),
            () = tokio::time::sleep(self.timeout) => {
                format!("no answer came within {:?}", self.timeout)
            }
            result = &mut sent.rx => {
                let result = result.map_err(|_| unanswered("the host has gone"))?;
                return answer(&json!(result.map_err(failed)?), context);
            }
        };
        tokio::spawn(sent.cancel(Some(why.clone())));
        Err(unanswered(&why))
    }

    /// Keeps the run until the host repeats `request`, and gives the result that asks it to.
    pub fn suspend(
        &self,
        running: Running,
        (form, reply): (ElicitRequest, oneshot::Sender<Answer>),
        request: CallToolRequestParams,
    ) -> InputRequiredResult {
        let (key, (_timer, ended)) = (session_id().to_string(), oneshot::channel());
        let waiting = Waiting { running, reply, request, since: Instant::now(), _timer };
        lock(&self.waiting).insert(key.clone(), waiting);
        let (all, timeout, expiring) = (Arc::downgrade(&self.waiting), self.timeout, key.clone());
        tokio::spawn(async move {
            let _ = tokio::time::timeout(timeout, ended).await;
            drop(all.upgrade().and_then(|all| lock(&all).remove(&expiring)));
        });
        let questions = [(QUESTION.to_owned(), InputRequest::Elicitation(form))];
        InputRequiredResult::new(Some(questions.into()), Some(key))
    }

    /// The run that this call goes on with, which has been given the answer. `None` for a new call.
    pub fn resume(
        &self,
        request: &CallToolRequestParams,
        context: &Context,
    ) -> Result<Option<Running>, ErrorData> {
        let answers = request.input_responses.as_ref().filter(|it| !it.is_empty());
        if request.request_state.is_none() && answers.is_none() {
            return Ok(None);
        }
        let (key, mut all) = (request.request_state.as_deref().unwrap_or(""), lock(&self.waiting));
        let arguments = |it: &CallToolRequestParams| it.arguments.clone().unwrap_or_default();
        let is_its_call = |it: &Waiting| {
            it.request.name == request.name
                && arguments(&it.request) == arguments(request)
                && it.since.elapsed() < self.timeout
        };
        let waiting = all.get(key).is_some_and(is_its_call).then(|| all.remove(key)).flatten();
        let Some(Waiting { running, reply, .. }) = waiting else {
            let why = "no run waits for this answer, so it approves nothing: the question has \
                       expired, has been answered, or belongs to another call; what a run did \
                       before it asked still stands";
            return Err(ErrorData::invalid_params(why, None));
        };
        let result = answers.and_then(|it| it.get(QUESTION)).unwrap_or(&Value::Null);
        let _ = reply.send(answer(result, context));
        Ok(Some(running))
    }
}

fn answer(result: &Value, context: &Context) -> Answer {
    question::answer(result, context.client_info().as_ref().map(|it| &*it.name))
}
