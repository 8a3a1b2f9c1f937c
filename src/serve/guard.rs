//! What happens to an HTTP request around rmcp: the token, the path, and the limit on sessions.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use hmac_sha256::Hash;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, HOST, HeaderMap, HeaderValue, WWW_AUTHENTICATE};
use hyper::{Method, Request, StatusCode};
use rmcp::transport::StreamableHttpService;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;

use super::handler::{Handler, Received};
use crate::lock::lock;

/// Past this, the session that was idle for longest is ended. Its host starts another if it returns.
const MAX_SESSIONS: usize = 512;

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

pub(super) struct Guard {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    last_used: Mutex<HashMap<String, Instant>>,
    /// Digests are compared, so that the time which that takes says nothing of the token.
    token: Option<[u8; 32]>,
}

impl Guard {
    pub fn new(
        service: StreamableHttpService<Handler, LocalSessionManager>,
        sessions: Arc<LocalSessionManager>,
        token: Option<&str>,
    ) -> Self {
        let token = token.map(|token| Hash::hash(token.trim().as_bytes()));
        Self { service, sessions, last_used: Mutex::default(), token }
    }

    pub async fn respond(
        self: Arc<Self>,
        mut request: Request<Incoming>,
        local: SocketAddr,
    ) -> Response {
        // It is taken out, since rmcp may log a request's headers.
        if !self.admits(request.headers_mut().remove(AUTHORIZATION)) {
            let mut response =
                plain(StatusCode::UNAUTHORIZED, "this server needs its bearer token");
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            return response;
        }
        if !matches!(request.uri().path(), "/" | "/mcp" | "/mcp/") {
            return plain(StatusCode::NOT_FOUND, "the MCP endpoint is /mcp");
        }
        // The address that was called is no name that could have been bound to another.
        let called = SocketAddr::new(local.ip().to_canonical(), local.port());
        if request.headers().get(HOST).is_some_and(|host| *host == called.to_string()) {
            request.headers_mut().insert(HOST, HeaderValue::from_static("localhost"));
        }
        let (asked, is_end) = (session_of(request.headers()), request.method() == Method::DELETE);
        let received = Received::default();
        request.extensions_mut().insert(received.clone());
        let request = request.map(|body| {
            body.map_frame(move |frame| {
                frame.data_ref().inspect(|it| lock(&received.0).extend_from_slice(it));
                frame
            })
        });
        let mut response = self.service.handle(request).await;
        let session = asked.or_else(|| session_of(response.headers()));
        match session.filter(|_| response.status().is_success()) {
            Some(session) if is_end => {
                lock(&self.last_used).remove(&session);
                // The official Python client takes rmcp's 202 for a failure.
                *response.status_mut() = StatusCode::OK;
            }
            Some(session) => self.touch(session).await,
            None => {}
        }
        response
    }

    fn admits(&self, header: Option<HeaderValue>) -> bool {
        let given = header.as_ref().and_then(|it| it.to_str().ok()?.split_once(' '));
        let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        self.token.is_none()
            || self.token == given.map(|(_, token)| Hash::hash(token.trim().as_bytes()))
    }

    async fn touch(&self, session: String) {
        let idlest = {
            let mut all = lock(&self.last_used);
            all.insert(session, Instant::now());
            let idlest = || all.iter().min_by_key(|(_, used)| **used).map(|(id, _)| id.clone());
            (all.len() > MAX_SESSIONS).then(idlest).flatten().inspect(|id| {
                all.remove(id);
            })
        };
        if let Some(id) = idlest {
            let _ = self.sessions.close_session(&id.into()).await;
        }
    }
}

fn session_of(headers: &HeaderMap) -> Option<String> {
    Some(headers.get(HEADER_SESSION_ID)?.to_str().ok()?.to_owned())
}

fn plain(status: StatusCode, text: &'static str) -> Response {
    let mut response = Response::new(Full::from(text).boxed());
    *response.status_mut() = status;
    response
}
