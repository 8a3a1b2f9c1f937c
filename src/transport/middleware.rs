//! HTTP middleware, as the layers of [tower](https://docs.rs/tower). Give one to `Rest::layer` or
//! `Model::layer`.
//!
//! ```
//! # #[cfg(feature = "rest")] {
//! use agentbind::transport::Rest;
//! use agentbind::transport::middleware::Request;
//!
//! let rest = Rest::new("http://localhost:8080/v1")?.layer(tower::util::MapRequestLayer::new(
//!     |mut request: Request| {
//!         request.headers_mut().insert("x-caller", "billing".parse().unwrap());
//!         request
//!     },
//! ));
//! # }
//! # Ok::<(), agentbind::transport::Error>(())
//! ```

use std::fmt;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

/// The body of a request or a response. `as_bytes` gives all of it, unless it is a stream.
pub use reqwest::Body;
use reqwest::ResponseBuilderExt;
use reqwest::header::HeaderMap;
use tower::timeout::error::Elapsed;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, Service, ServiceExt, service_fn};

use super::endpoint::{self, not_sent};
use super::{Boxed, Error, ErrorKind, Redactor};
use crate::lock::lock;

/// A request, with its credentials. One that a layer makes in its place needs a copy of its
/// extensions, or it is not sent.
pub type Request = http::Request<Body>;

/// A response, whose body has yet to be read.
pub type Response = http::Response<Body>;

/// The service that a layer wraps: the layers that were given before it, and then the network.
#[derive(Clone)]
pub struct Next(BoxCloneSyncService<Request, Response, BoxError>);

impl Service<Request> for Next {
    type Response = Response;
    type Error = BoxError;
    type Future = Boxed<'static, Result<Response, BoxError>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        self.0.call(request)
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

/// A tower `Layer` that a transport takes. Its service is `Clone`, takes a [`Request`], and gives
/// an `http::Response` with any body.
pub trait Middleware {
    /// Wraps `next`.
    fn around(self, next: Next) -> Next;
}

impl<L, S, B> Middleware for L
where
    L: tower::Layer<Next, Service = S>,
    S: Service<Request, Response = http::Response<B>> + Clone + Send + Sync + 'static,
    S::Error: Into<BoxError>,
    S::Future: Send + 'static,
    B: http_body::Body + Send + Sync + 'static,
    B::Data: Into<bytes::Bytes>,
    B::Error: Into<BoxError>,
{
    fn around(self, next: Next) -> Next {
        let service = self.layer(next).map_response(|it: http::Response<B>| it.map(Body::wrap));
        Next(BoxCloneSyncService::new(service.map_err(Into::into)))
    }
}

impl Next {
    /// Puts a layer around those that a transport has.
    pub(super) fn add(layers: Option<Self>, layer: impl Middleware) -> Option<Self> {
        let network = || Self(BoxCloneSyncService::new(service_fn(Ticket::send)));
        Some(layer.around(layers.unwrap_or_else(network)))
    }

    /// The response has the URL that was asked for, wherever a layer has sent the request.
    pub(super) async fn execute(
        &self,
        client: &reqwest::Client,
        request: reqwest::Request,
        run: &dyn Redactor,
    ) -> Result<reqwest::Response, Error> {
        let (url, given) = (request.url().clone(), request.headers().clone());
        let mut request = Request::try_from(request).map_err(|it| endpoint::failure(&it))?;
        let ticket = Arc::new(Ticket { client: client.clone(), given, sent: Mutex::default() });
        request.extensions_mut().insert(Arc::clone(&ticket));
        let outcome = self.clone().oneshot(request).await;

        let mut sent = lock(&ticket.sent);
        run.hide(&endpoint::header_credentials(&sent.credentials));
        let mut response = outcome.map_err(|error| sent.conclude(&error))?;
        let located = http::Response::builder().url(url).body(()).expect("it has only a URL");
        response.extensions_mut().extend(located.into_parts().0.extensions);
        Ok(response.into())
    }
}

/// What goes with a request through the layers, to learn what became of it below them.
struct Ticket {
    client: reqwest::Client,
    /// Its headers before any layer.
    given: HeaderMap,
    sent: Mutex<Sent>,
}

#[derive(Default)]
struct Sent {
    /// How many of its copies a server may have got. A layer can send it any number of times.
    count: usize,
    /// Why the latest got no response.
    failure: Option<Error>,
    /// The sensitive headers that layers have set.
    credentials: HeaderMap,
    /// Whether the client has been told how it failed, which a late copy would make untrue.
    is_over: bool,
}

impl Ticket {
    /// The innermost service.
    async fn send(mut request: Request) -> Result<Response, BoxError> {
        let ticket = request.extensions_mut().remove::<Arc<Self>>();
        let ticket = ticket.ok_or("it made a request without the extensions of the one it got")?;
        ticket.admit(request.headers())?;
        let outcome = match request.try_into() {
            Ok(request) => endpoint::execute(&ticket.client, request).await,
            Err(error) => Err(endpoint::failure(&error)),
        };
        let mut sent = lock(&ticket.sent);
        sent.failure = outcome.as_ref().err().cloned();
        sent.count -= usize::from(outcome.as_ref().is_err_and(|it| !it.may_have_taken_effect()));
        Ok(outcome?.into())
    }

    fn admit(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let mut sent = lock(&self.sent);
        if sent.is_over {
            return Err("the call has failed already");
        }
        (sent.count, sent.failure) = (sent.count + 1, None);
        for (name, value) in headers.iter().filter(|(_, value)| value.is_sensitive()) {
            if !self.given.get_all(name).iter().any(|it| it == value && it.is_sensitive()) {
                sent.credentials.append(name, value.clone());
            }
        }
        Ok(())
    }
}

impl Sent {
    /// What was sent decides the kind, since a layer may wrap, replace or invent an error.
    fn conclude(&mut self, error: &BoxError) -> Error {
        self.is_over = true;
        match (self.failure.take(), self.count > 0) {
            (Some(failure), is_sent) if failure.may_have_taken_effect() == is_sent => failure,
            (_, false) => not_sent(format!("a middleware failed: {error}")),
            _ if error.is::<Elapsed>() => {
                Error::new(ErrorKind::TimedOut, "the limit is that of a middleware")
            }
            _ => Error::new(
                ErrorKind::InvalidResponse,
                format!("a middleware failed after the request was sent: {error}"),
            ),
        }
    }
}
