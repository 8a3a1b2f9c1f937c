//! Streamable HTTP. rmcp keeps the session, and requests are posted here.
//!
//! rmcp's own client drops the status of a response whose body is a JSON-RPC error, and only the
//! status tells a gateway's time-out from a refusal.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::stream::{self, BoxStream, StreamExt};
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::model::{ClientJsonRpcMessage, RequestId};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransportConfig,
    StreamableHttpPostResponse as Response,
};
use serde_json::json;
use sse_stream::{Sse, SseStream};

use super::envelope::Envelope;
use super::inbox::Inbox;
use super::outcome::{self, HttpError};
use crate::transport::endpoint::{self, Endpoint};
use crate::transport::{Error, ErrorKind, body};

type Headers = HashMap<HeaderName, HeaderValue>;

type Events = BoxStream<'static, Result<Sse, SseError>>;

/// The first status that was no success. rmcp may close a handshake before it hands that on.
pub(super) type Refusal = Arc<std::sync::OnceLock<Error>>;

/// Each message is a POST, so only the redirects that keep it whole are followed.
pub(super) fn redirects() -> Policy {
    Policy::custom(|attempt| {
        let (before, status) = (attempt.previous(), attempt.status().as_u16());
        match endpoint::check_redirect(&before[0], attempt.url(), before.len()) {
            Err(reason) => attempt.error(reason),
            Ok(()) if matches!(status, 307 | 308) => attempt.follow(),
            Ok(()) => attempt.error(endpoint::lossy_redirect(status)),
        }
    })
}

pub(super) fn transport(
    endpoint: &Endpoint,
    max_bytes: usize,
    refusal: Refusal,
) -> StreamableHttpClientTransport<Http> {
    let headers = endpoint.headers.iter().map(|(name, value)| (name.clone(), value.clone()));
    let config = StreamableHttpClientTransportConfig::with_uri(endpoint.url.as_str())
        .custom_headers(headers.collect());
    let http = Http { http: endpoint.http.clone(), max_bytes, inbox: Inbox::default(), refusal };
    StreamableHttpClientTransport::with_client(http, config)
}

#[derive(Clone)]
pub(super) struct Http {
    http: reqwest::Client,
    max_bytes: usize,
    inbox: Inbox,
    refusal: Refusal,
}

impl Http {
    async fn request(
        &self,
        id: &RequestId,
        request: reqwest::RequestBuilder,
        has_session: bool,
    ) -> Result<Response, HttpError> {
        let ours = |error: Error| HttpError::Io(io::Error::other(error));
        let mut response = request.send().await?;
        match response.status() {
            // rmcp starts a new session.
            StatusCode::NOT_FOUND if has_session => return Err(HttpError::SessionExpired),
            StatusCode::ACCEPTED => return Ok(Response::Accepted),
            status if status.is_success() => {}
            _ => {
                let error = outcome::http_failure(body::failure(response).await);
                self.refusal.get_or_init(|| error.clone());
                return Err(ours(error));
            }
        }
        let head = body::head(&response);
        let session = head.header(HEADER_SESSION_ID).map(str::to_owned);
        self.inbox.set_head(id, head);
        if body::media_type(&response) == "text/event-stream" {
            return Ok(Response::Sse(
                self.sorted(self.events(response), Some(id.clone())),
                session,
            ));
        }
        let text = body::text(&mut response, self.max_bytes).await.map_err(ours)?;
        Ok(Response::Json(self.inbox.answer(id, Ok(text)), session))
    }

    /// The events of a response, which ends in an error of ours at one that is too large.
    fn events(&self, response: reqwest::Response) -> Events {
        let (limit, unread) = (self.max_bytes, Arc::new(AtomicUsize::new(0)));
        let counter = Arc::clone(&unread);
        let bytes = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| endpoint::body_failure(&error))?;
            let is_within = counter.fetch_add(chunk.len(), Ordering::Relaxed) <= limit;
            is_within.then_some(chunk).ok_or_else(|| Error::too_large(limit))
        });
        SseStream::from_bytes_stream(bytes)
            .inspect(move |_| unread.store(0, Ordering::Relaxed))
            .boxed()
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
        auth: Option<String>,
        headers: Headers,
    ) -> Result<Response, HttpError> {
        self.inbox.sending(&message);
        let ClientJsonRpcMessage::Request(request) = &message else {
            return self.http.post_message(uri, message, session, auth, headers).await;
        };
        let mut post = (self.http.post(&*uri).headers(headers.into_iter().collect()))
            .header(ACCEPT, "text/event-stream, application/json")
            .header(CONTENT_TYPE, "application/json")
            .body(serde_json::to_vec(&message)?);
        post = auth.iter().fold(post, |post, token| post.bearer_auth(token));
        post = session.iter().fold(post, |post, id| post.header(HEADER_SESSION_ID, &**id));
        let response = self.request(&request.id, post, session.is_some()).await;
        response.inspect_err(|_| self.inbox.forget(&request.id))
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        auth: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        self.http.delete_session(uri, session, auth, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        auth: Option<String>,
        headers: Headers,
    ) -> Result<Events, HttpError> {
        let (http, limit) = (&self.http, self.max_bytes);
        let events =
            http.get_stream_with_max_sse_event_size(uri, session, last_event, auth, headers, limit);
        Ok(self.sorted(events.await?, None))
    }
}
