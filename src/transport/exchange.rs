//! Where each request of the REST and model transports is made: in its span, and through the middleware.

use std::sync::atomic::{AtomicBool, Ordering};

use agentbind_core::credential::is_ordinary;
use reqwest::{Client, Request, Response, Url};

use super::endpoint::{self, Endpoint};
use super::middleware::Next;
use super::{Call, Error, ErrorKind};
use crate::trace::{Failure, Operation, event, operation};

/// A request to a server, and those that its redirects lead to.
pub(super) struct Exchange<'a> {
    call: Call<'a>,
    server: &'a Endpoint,
    layers: Option<&'a Next>,
    /// The path below the server's, with a `{name}` for each argument. `None` if the request is
    /// not the call's own, as that for a token is not.
    route: Option<&'a str>,
    has_begun: AtomicBool,
    has_left_origin: AtomicBool,
}

impl<'a> Exchange<'a> {
    pub fn new(
        call: Call<'a>,
        server: &'a Endpoint,
        layers: Option<&'a Next>,
        route: Option<&'a str>,
    ) -> Self {
        Self { call, server, layers, route, has_begun: false.into(), has_left_origin: false.into() }
    }

    pub async fn execute(&self, client: &Client, request: Request) -> Result<Response, Error> {
        let span = self.begin(&request);
        let outcome = match self.layers.filter(|_| self.is_at_home(request.url())) {
            Some(layers) => {
                span.around(Box::pin(layers.execute(client, request, self.call.redactor))).await
            }
            None => span.around(endpoint::execute(client, request)).await,
        };
        if span.is_heard() {
            end(span, &outcome);
        }
        outcome
    }

    /// A layer may add a credential, so it sees nothing once a redirect has led to another origin.
    fn is_at_home(&self, url: &Url) -> bool {
        let is_away = url.origin() != self.server.url.origin();
        !(self.has_left_origin.fetch_or(is_away, Ordering::Relaxed) || is_away)
    }

    fn begin(&self, request: &Request) -> Operation {
        let (method, url) = (request.method().as_str(), request.url());
        let template = self.route.filter(|_| !self.has_begun.swap(true, Ordering::Relaxed));
        let resends = self.route.map(|_| self.call.request.count.fetch_add(1, Ordering::Relaxed));
        operation!(
            "http",
            otel.name = template.map_or(method.to_owned(), |it| format!("{method} {it}")),
            otel.kind = "client",
            http.request.method = method,
            url.full = self.shown(url),
            url.template = template,
            server.address = endpoint::host(url),
            server.port = url.port_or_known_default().map(i64::from),
            http.request.resend_count = resends.filter(|it| *it > 0).map(i64::from),
            http.response.status_code = tracing::field::Empty,
        )
    }

    /// The URL with only what the route spells out and the plain words of the server's own path.
    /// Anything else may be an argument or a key, also where a link or a redirect repeats it.
    fn shown(&self, url: &Url) -> String {
        let has = |path: &str, segment| path.split('/').any(|it| it == segment);
        let segments = url.path().split('/').map(|segment| {
            let is_fixed = has(self.route.unwrap_or_default(), segment)
                || has(self.server.url.path(), segment) && is_ordinary(segment);
            if is_fixed { segment } else { "REDACTED" }
        });
        url.origin().ascii_serialization() + &segments.collect::<Vec<_>>().join("/")
    }
}

fn end(span: Operation, outcome: &Result<Response, Error>) {
    match outcome {
        Ok(response) => {
            let status = response.status().as_u16();
            span.number("http.response.status_code", status.into());
            if status >= 400 {
                span.fail(&Failure::of_kind(status.to_string()));
            }
            span.end_with(|duration_ms| event!(INFO, duration_ms, "response"));
        }
        Err(error) => {
            let mut failure = error.traced();
            // No server has spoken, so these are the system's words.
            if error.kind() == ErrorKind::Unreachable {
                failure.cause = Some(error.message.clone());
            }
            span.fail(&failure);
            span.end_with(|duration_ms| event!(INFO, duration_ms, "no response"));
        }
    }
}
