//! Streamable HTTP. rmcp keeps the session, and requests are posted here.
//!
//! rmcp's own client drops the status of a response whose body is a JSON-RPC error, and only the
//! status tells a gateway's time-out from a refusal.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use agentbind_core::credential::names_credential;
use futures_util::stream::{self, BoxStream, StreamExt};
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{StatusCode, Url};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, RequestId};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::http_header::{HEADER_MCP_METHOD, HEADER_SESSION_ID};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransportConfig,
    StreamableHttpPostResponse as Response,
};
use serde_json::json;
use sse_stream::{Sse, SseStream};

use super::envelope::Envelope;
use super::inbox::{Inbox, outgoing};
use super::outcome::{self, HttpError};
use crate::secret::Credential;
use crate::transport::endpoint::{self, Endpoint, not_sent};
use crate::transport::{Boxed, Error, ErrorKind, body};

const EVENT_STREAM: &str = "text/event-stream";

type Headers = HashMap<HeaderName, HeaderValue>;

type Events = BoxStream<'static, Result<Sse, SseError>>;

/// The first status that was no success. rmcp may close a handshake before it hands that on.
pub(super) type Refusal = Arc<OnceLock<Error>>;

/// Each message is a POST, so only the redirects that keep it whole are followed.
fn redirects() -> Policy {
    Policy::custom(|attempt| {
        let (before, status) = (attempt.previous(), attempt.status().as_u16());
        match endpoint::check_redirect(&before[0], attempt.url(), before.len()) {
            Err(reason) => attempt.error(reason),
            // A policy cannot change the URL, so `with_key` takes over.
            Ok(())
                if matches!(status, 307 | 308)
                    && keyed(&before[0], attempt.url()) != *attempt.url() =>
            {
                attempt.stop()
            }
            Ok(()) if matches!(status, 307 | 308) => attempt.follow(),
            Ok(()) => attempt.error(endpoint::lossy_redirect(status)),
        }
    })
}

/// `next` with the credentials in the query of `first`.
fn keyed(first: &Url, next: &Url) -> Url {
    let mut url = next.clone();
    endpoint::carry_query(first, &mut url, &names_credential);
    url
}

/// Sends a request, and again where a redirect has left out the key of its query.
async fn with_key(request: reqwest::RequestBuilder) -> reqwest::Result<reqwest::Response> {
    let (http, request) = request.build_split();
    let (request, mut count) = (request?, 0);
    let Some(mut again) = request.try_clone() else { return http.execute(request).await };
    loop {
        let response = http.execute(again).await?;
        let next = endpoint::location(&response).filter(|next| {
            matches!(response.status().as_u16(), 307 | 308)
                && endpoint::check_redirect(request.url(), next, count).is_ok()
        });
        let Some((next, copy)) = next.and_then(|it| Some((it, request.try_clone()?))) else {
            return Ok(response);
        };
        (again, count) = (copy, count + 1);
        *again.url_mut() = keyed(request.url(), &next);
    }
}

pub(super) const OLD_TRANSPORT: &str = "that is the HTTP+SSE transport, which MCP replaced in 2025 and \
    agentbind does not speak; use the server's streamable HTTP endpoint, which often ends in `/mcp`";

pub(super) fn old_transport() -> Error {
    not_sent(format!("the URL opens a stream with an `endpoint` event: {OLD_TRANSPORT}"))
}

/// Where the tokens of a login come from.
pub(super) trait Tokens: Send + Sync {
    /// A token that should be good, and that is not the one which the server has just `refused`.
    fn current<'a>(&'a self, refused: Option<&'a str>) -> Boxed<'a, Result<Option<String>, Error>>;

    /// Those that were used so far.
    fn credentials(&self) -> Vec<Credential>;
}

/// A server at a URL.
#[derive(Clone)]
pub(super) struct Remote {
    pub endpoint: Endpoint,
    pub tokens: Option<Arc<dyn Tokens>>,
}

impl Remote {
    pub fn new(url: &str) -> Result<Self, Error> {
        Ok(Self { endpoint: Endpoint::new(url)?, tokens: None })
    }

    pub fn credentials(&self) -> Vec<Credential> {
        let tokens = self.tokens.iter().flat_map(|tokens| tokens.credentials());
        self.endpoint.credentials().into_iter().chain(tokens).collect()
    }

    /// Each session has its own connections, since they end with its thread.
    pub fn transport(
        &self,
        max_bytes: usize,
        refusal: Refusal,
    ) -> Result<StreamableHttpClientTransport<Http>, Error> {
        let (Endpoint { url, headers }, http) =
            (&self.endpoint, self.endpoint.client(redirects())?);
        // A credential that the caller gives comes before a login's.
        let tokens = self.tokens.clone().filter(|_| !headers.contains_key(AUTHORIZATION));
        let headers = headers.iter().map(|(name, value)| (name.clone(), value.clone()));
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .custom_headers(headers.collect());
        let http = Http {
            http,
            tokens,
            max_bytes,
            inbox: Inbox::default(),
            refusal,
            landed: Arc::default(),
        };
        Ok(StreamableHttpClientTransport::with_client(http, config))
    }

    /// Such a server takes no POST here, and starts a stream by saying where it does.
    pub async fn speaks_http_and_sse(&self) -> bool {
        let Endpoint { url, headers } = &self.endpoint;
        let Ok(http) = self.endpoint.client(redirects()) else { return false };
        let get = http.get(url.clone()).headers(headers.clone()).header(ACCEPT, EVENT_STREAM);
        let Ok(response) = get.timeout(Duration::from_secs(2)).send().await else { return false };
        body::media_type(&response) == EVENT_STREAM
            && events(response, 1 << 16)
                .next()
                .await
                .is_some_and(|it| it.is_ok_and(|it| is_endpoint(&it)))
    }
}

fn is_endpoint(event: &Sse) -> bool {
    event.event.as_deref() == Some("endpoint")
}

fn ours(error: Error) -> HttpError {
    HttpError::Io(io::Error::other(error))
}

/// The events of a response, which ends in an error of ours at one that is too large.
fn events(response: reqwest::Response, limit: usize) -> Events {
    let unread = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&unread);
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| endpoint::body_failure(&error))?;
        let is_within = counter.fetch_add(chunk.len(), Ordering::Relaxed) <= limit;
        is_within.then_some(chunk).ok_or_else(|| Error::too_large(limit))
    });
    SseStream::from_bytes_stream(bytes).inspect(move |_| unread.store(0, Ordering::Relaxed)).boxed()
}

#[derive(Clone)]
pub(super) struct Http {
    http: reqwest::Client,
    tokens: Option<Arc<dyn Tokens>>,
    max_bytes: usize,
    inbox: Inbox,
    refusal: Refusal,
    /// The URL that answered the first request. What rmcp sends goes there, as it keeps no key.
    landed: Arc<OnceLock<Arc<str>>>,
}

impl Http {
    fn landed(&self, uri: Arc<str>) -> Arc<str> {
        self.landed.get().cloned().unwrap_or(uri)
    }

    async fn token(&self, refused: Option<&str>) -> Result<Option<String>, HttpError> {
        let Some(tokens) = &self.tokens else { return Ok(None) };
        tokens.current(refused).await.map_err(|error| self.refused(error))
    }

    fn refused(&self, error: Error) -> HttpError {
        self.refusal.get_or_init(|| error.clone());
        ours(error)
    }

    /// A 401 says that nothing was done, so the request is sent once more if a new token is to be had.
    async fn send(&self, request: reqwest::RequestBuilder) -> Result<reqwest::Response, HttpError> {
        let Some(token) = self.token(None).await? else { return Ok(with_key(request).await?) };
        let again = request.try_clone();
        let response = with_key(request.bearer_auth(&token)).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some((again, token)) = again.zip(self.token(Some(&token)).await?)
        {
            return Ok(with_key(again.bearer_auth(token)).await?);
        }
        Ok(response)
    }

    async fn request(
        &self,
        id: &RequestId,
        request: reqwest::RequestBuilder,
        has_session: bool,
    ) -> Result<Response, HttpError> {
        let in_session = has_session.then(|| request.try_clone()).flatten();
        let mut response = self.send(request).await?;
        match response.status() {
            // rmcp starts a new session.
            StatusCode::NOT_FOUND if has_session => return Err(HttpError::SessionExpired),
            StatusCode::ACCEPTED => return Ok(Response::Accepted),
            status if status.is_success() => {}
            _ => {
                let error = outcome::http_failure(body::failure(response).await);
                if let Some(post) = in_session
                    && self.is_for_the_session(&error, id, post).await
                {
                    return Err(HttpError::SessionExpired);
                }
                return Err(self.refused(error));
            }
        }
        self.landed.get_or_init(|| response.url().as_str().into());
        let head = body::head(&response);
        let session = head.header(HEADER_SESSION_ID).map(str::to_owned);
        self.inbox.set_head(id, head);
        if body::media_type(&response) == EVENT_STREAM {
            return Ok(Response::Sse(
                self.sorted(events(response, self.max_bytes), Some(id.clone())),
                session,
            ));
        }
        let status = Some(response.status().as_u16());
        let text = body::text(&mut response, self.max_bytes).await;
        let text = text.map_err(|error| ours(error.under_status(status)))?;
        Ok(Response::Json(self.inbox.answer(id, Ok(text)), session))
    }

    /// Many servers answer 400, not 404, for a session that they do not know. A ping that fares the
    /// same tells that from a fault of the request.
    async fn is_for_the_session(
        &self,
        error: &Error,
        id: &RequestId,
        post: reqwest::RequestBuilder,
    ) -> bool {
        if error.status() != Some(400) || error.may_have_taken_effect() {
            return false;
        }
        let ping = json!({ "jsonrpc": "2.0", "id": format!("ping-{id}"), "method": "ping" });
        match self.send(post.body(ping.to_string())).await {
            Ok(response) if response.status() == StatusCode::BAD_REQUEST => {
                outcome::http_failure(body::failure(response).await).code() == error.code()
            }
            _ => false,
        }
    }

    /// Passes the messages of a stream through the inbox. `request` is the one that opened it.
    fn sorted(&self, events: Events, request: Option<RequestId>) -> Events {
        let (inbox, limit) = (self.inbox.clone(), self.max_bytes);
        let sort = move |event: Result<Sse, SseError>| {
            let (event, text) = match event {
                Ok(mut event) if matches!(event.event.as_deref(), None | Some("" | "message")) => {
                    let text = event.data.take().unwrap_or_default();
                    (event, Ok(text))
                }
                Ok(event) if is_endpoint(&event) && request.is_some() => {
                    (Sse::default(), Err(old_transport()))
                }
                Ok(other) => return vec![Ok(other)],
                Err(error) => match unreadable(&error).filter(|_| request.is_some()) {
                    Some(ours) => (Sse::default(), Err(ours)),
                    None => return vec![Err(error)],
                },
            };
            let envelope = Envelope::of(text.as_deref().unwrap_or_default().as_bytes());
            let is_answer = text.is_err() || envelope.is_response() && envelope.id.is_none();
            let text =
                text.and_then(
                    |it| if it.len() > limit { Err(Error::too_large(limit)) } else { Ok(it) },
                );
            let messages = match &request {
                Some(id) if is_answer => vec![inbox.answer(id, text)],
                _ => inbox.receive(&envelope, text),
            };
            // The event goes on without its data, since its id lets the stream be resumed.
            let messages =
                messages.into_iter().map(|it| Sse::default().data(json!(it).to_string()));
            [event].into_iter().chain(messages).map(Ok).collect()
        };
        events.flat_map(move |event| stream::iter(sort(event))).boxed()
    }
}

/// Why a stream cannot be read. `None` if it only broke off, which rmcp may recover from.
fn unreadable(error: &SseError) -> Option<Error> {
    match error {
        SseError::Body(error) => {
            error.downcast_ref::<Error>().filter(|it| it.kind() != ErrorKind::Disconnected).cloned()
        }
        error => Some(Error::new(
            ErrorKind::InvalidResponse,
            format!("its event stream is broken: {error}"),
        )),
    }
}

impl StreamableHttpClient for Http {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Response, HttpError> {
        self.inbox.sending(&message);
        let ClientJsonRpcMessage::Request(request) = &message else {
            return self
                .http
                .post_message(self.landed(uri), message, session, self.token(None).await?, headers)
                .await;
        };
        let mut post = (self.http.post(&*uri).headers(headers.into_iter().collect()))
            .header(ACCEPT, "text/event-stream, application/json")
            .header(CONTENT_TYPE, "application/json")
            .body(outgoing(&message)?);
        // The server may turn out to be of a revision that routes by this header.
        if let ClientRequest::InitializeRequest(_) = request.request {
            post = post.header(HEADER_MCP_METHOD, request.request.method());
        }
        post = session.iter().fold(post, |post, id| post.header(HEADER_SESSION_ID, &**id));
        let response = self.request(&request.id, post, session.is_some()).await;
        response.inspect_err(|_| self.inbox.forget(&request.id))
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        self.http.delete_session(self.landed(uri), session, self.token(None).await?, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Events, HttpError> {
        let (http, auth, limit) = (&self.http, self.token(None).await?, self.max_bytes);
        let uri = self.landed(uri);
        let events =
            http.get_stream_with_max_sse_event_size(uri, session, last_event, auth, headers, limit);
        Ok(self.sorted(events.await?, None))
    }
}
