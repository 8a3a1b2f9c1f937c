//! Streamable HTTP, with an oversized event reported as what it is.
//!
//! rmcp drops a stream whose event is too large, and says only that the connection closed. That
//! would be retried, and would not name the limit.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::stream::{BoxStream, StreamExt};
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::model::{ClientJsonRpcMessage, ErrorData, RequestId, ServerJsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse as Response, StreamableHttpResponseLimits,
};
use serde_json::json;
use sse_stream::Sse;

use crate::transport::endpoint::{self, Endpoint};

/// The key, in the data of a JSON-RPC error, of the limit that a response passed.
pub(super) const LIMIT_KEY: &str = "agentbind/maxResponseBytes";

pub(super) type HttpError = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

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
) -> StreamableHttpClientTransport<Http> {
    let headers = endpoint.headers.iter().map(|(name, value)| (name.clone(), value.clone()));
    let config = StreamableHttpClientTransportConfig::with_uri(endpoint.url.as_str())
        .custom_headers(headers.collect());
    let mut limits = StreamableHttpResponseLimits::default();
    (limits.max_sse_event_size, limits.max_json_response_size) = (max_bytes, max_bytes);
    StreamableHttpClientTransport::with_client(Http { http: endpoint.http.clone(), limits }, config)
}

#[derive(Clone)]
pub(super) struct Http {
    http: reqwest::Client,
    limits: StreamableHttpResponseLimits,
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
        let Self { http, limits } = self;
        let request = match &message {
            ClientJsonRpcMessage::Request(request) => Some(request.id.clone()),
            _ => None,
        };
        let posted =
            http.post_message_with_response_limits(uri, message, session, auth, headers, *limits);
        Ok(match (posted.await?, request) {
            (Response::Sse(events, session), Some(request)) => {
                Response::Sse(answer_oversized(events, request, limits.max_sse_event_size), session)
            }
            (response, _) => response,
        })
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
        let (http, limit) = (&self.http, self.limits.max_sse_event_size);
        http.get_stream_with_max_sse_event_size(uri, session, last_event, auth, headers, limit)
            .await
    }
}

/// Turns the stream's size error into an error response to the request.
fn answer_oversized(events: Events, request: RequestId, limit: usize) -> Events {
    let answer = move |event: Result<Sse, SseError>| match event {
        // rmcp keeps the type of this error private.
        Err(SseError::Body(error)) if error.to_string().contains("exceeded the maximum size") => {
            let error = ErrorData::internal_error("too large", Some(json!({ LIMIT_KEY: limit })));
            let response = ServerJsonRpcMessage::error(error, Some(request.clone()));
            Ok(Sse::default().data(json!(response).to_string()))
        }
        event => event,
    };
    events.map(answer).boxed()
}
