//! How a call reaches a server.
//!
//! `Mcp`, `Rest` and `Model` need the features of their names. Implement [`Transport`] for
//! anything else. Time-outs, retries, the rate limit and the checks of arguments and results are
//! the client's work, so a transport only sends one call once.

mod activity;
pub(crate) mod api;
#[cfg(any(feature = "mcp", feature = "model", feature = "rest"))]
mod body;
mod cut_off;
#[cfg(any(feature = "mcp", feature = "model", feature = "rest"))]
mod endpoint;
mod error;
#[cfg(any(feature = "model", feature = "rest"))]
mod exchange;
pub(crate) mod layout;
mod limits;
#[cfg(any(feature = "oauth", feature = "serve"))]
pub(crate) mod listener;
#[cfg(feature = "mcp")]
pub(crate) mod mcp;
#[cfg(any(feature = "model", feature = "rest"))]
pub mod middleware;
#[cfg(feature = "model")]
mod model;
pub(crate) mod record;
pub(crate) mod reply;
#[cfg(feature = "rest")]
mod rest;
pub(crate) mod stream;
mod token;
pub(crate) mod transfer;
mod usage;

use std::fmt;
use std::future::ready;
use std::pin::Pin;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};

use agentbind_core::plan::{Returns, ToolInfo};
use agentbind_core::recipe::{Method, Protocol, route::Route};
/// The HTTP client, for [`Rest::client`].
#[cfg(feature = "rest")]
pub use reqwest;
use serde_json::Value;

pub(crate) use self::activity::Activity;
pub use self::api::Api;
pub(crate) use self::error::RequestLine;
pub use self::error::{Error, ErrorKind};
pub use self::limits::Limits;
#[cfg(feature = "oauth")]
pub use self::mcp::login::Login;
#[cfg(feature = "mcp")]
pub use self::mcp::{Answer, Mcp, McpServers, Question};
#[cfg(feature = "model")]
pub use self::model::{Model, Provider};
pub use self::reply::Reply;
#[cfg(feature = "rest")]
pub use self::rest::Rest;
pub use self::token::{ClientCredentials, Token};
pub use self::transfer::Direction;
use self::transfer::Transfer;
pub use self::usage::Usage;
use crate::hooks::Read;
use crate::json::Json;
use crate::lock::lock;
use crate::secret::{Credential, Secrets};

/// Sends calls to a server.
///
/// ```
/// use agentbind::exact::json;
/// use agentbind::transport::{Call, Error, Reply, Server, Transport};
///
/// struct Local;
///
/// impl Transport for Local {
///     async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
///         match call.tool().name.as_str() {
///             "echo" => Ok(json!({ "heard": call.arguments() }).into()),
///             other => Err(Error::refused(format!("no tool `{other}`"))),
///         }
///     }
///
///     fn server(&self) -> Server {
///         Server::new("local")
///     }
/// }
///
/// // A wrapper passes both methods on, and there is nothing else that it could forget.
/// struct Logged<T>(T);
///
/// impl<T: Transport> Transport for Logged<T> {
///     async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
///         println!("calling {}", call.tool().name);
///         self.0.call(call).await
///     }
///
///     fn server(&self) -> Server {
///         self.0.server()
///     }
/// }
///
/// let client = agentbind::Client::new(Logged(Local));
/// ```
pub trait Transport: Send + Sync + 'static {
    /// Sends the call once. The future is dropped at a time-out, and when the run is cancelled.
    ///
    /// # Errors
    ///
    /// Any failure of the call. Its [`ErrorKind`] tells the client whether the call may have taken
    /// effect, and so whether it may be sent again.
    fn call(&self, call: Call<'_>) -> impl Future<Output = Result<Reply, Error>> + Send;

    /// The server that the calls go to. A client asks once, when it is given the transport. A
    /// wrapper returns that of the transport inside it.
    fn server(&self) -> Server;
}

/// All that a client knows of a transport's server: which one it is, what it takes, the secrets
/// that it is sent, and how its session begins and ends.
///
/// ```
/// use agentbind::tool::Protocol;
/// use agentbind::transport::Server;
///
/// # let password = "invented";
/// let server = Server::new("amqp://localhost/orders").protocols([Protocol::Mcp]).secret(password);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Server {
    pub(crate) identity: Option<String>,
    /// `None` takes them all.
    protocols: Option<Vec<Protocol>>,
    secrets: Vec<Credential>,
    /// Whether it answers a REST step that has no route, since it is sent no request.
    pub(crate) is_offline: bool,
    pub(crate) backend: Arc<dyn Backend>,
    on_connect: Vec<Hook<Result<(), Error>>>,
    on_close: Vec<Hook<()>>,
}

type Hook<T> = Arc<dyn Fn() -> Boxed<'static, T> + Send + Sync>;

impl Server {
    /// A server that `identity`, such as a URL or a command, tells from any other, so that a run is
    /// not resumed on another. A state file keeps a digest of it, and only its origin or first word.
    pub fn new(identity: impl Into<String>) -> Self {
        Self { identity: Some(identity.into()), ..Self::anonymous() }
    }

    /// A server that a state file cannot tell from any other anonymous one.
    pub fn anonymous() -> Self {
        Self {
            identity: None,
            protocols: None,
            secrets: Vec::new(),
            is_offline: false,
            backend: Arc::new(()),
            on_connect: Vec::new(),
            on_close: Vec::new(),
        }
    }

    pub(crate) fn offline() -> Self {
        Self { is_offline: true, ..Self::anonymous() }
    }

    #[cfg(any(feature = "mcp", feature = "model", feature = "rest"))]
    fn of(backend: impl Backend + 'static, protocol: Protocol, identity: Option<String>) -> Self {
        Self { identity, backend: Arc::new(backend), ..Self::anonymous() }.protocols([protocol])
    }

    /// Takes only the steps of these protocols. By default it takes all.
    pub fn protocols(self, protocols: impl IntoIterator<Item = Protocol>) -> Self {
        Self { protocols: Some(protocols.into_iter().collect()), ..self }
    }

    /// Adds a credential that the server is sent, so that it is hidden where the server repeats it.
    /// For one that is only known later, there is [`Call::secret`].
    pub fn secret(mut self, value: impl AsRef<str>) -> Self {
        let name = format!("credential {}", self.secrets.len() + 1);
        let secret = Credential::secret(&name, value.as_ref());
        self.secrets.push(Credential { is_numbered: true, ..secret });
        self
    }

    /// Adds work to do before the first call of each run that needs the server. An error stops that
    /// run before any call.
    pub fn on_connect<F>(mut self, connect: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        self.on_connect.push(Arc::new(move || Box::pin(connect())));
        self
    }

    /// Adds work for [`Client::close`](crate::Client::close) to do.
    pub fn on_close<F>(mut self, close: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.on_close.push(Arc::new(move || Box::pin(close())));
        self
    }

    pub(crate) fn serves(&self, protocol: Protocol) -> bool {
        self.protocols.as_ref().is_none_or(|all| all.contains(&protocol))
    }

    pub(crate) fn credentials(&self) -> Vec<Credential> {
        [self.backend.credentials(), self.secrets.clone()].concat()
    }

    pub(crate) async fn connect(&self, limits: Limits) -> Result<(), Error> {
        self.backend.connect(limits).await?;
        for connect in &self.on_connect {
            connect().await?;
        }
        Ok(())
    }

    /// In the reverse order of connecting, so that a wrapper can still use what it wraps.
    pub(crate) async fn close(&self) {
        for close in self.on_close.iter().rev() {
            close().await;
        }
        self.backend.close().await;
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The identity may hold a key.
        f.debug_struct("Server").field("protocols", &self.protocols).finish_non_exhaustive()
    }
}

/// What a client asks of this crate's own transports. It is reached through their [`Server`], so a
/// wrapper has no part in it.
pub(crate) trait Backend: Send + Sync {
    /// Those that it holds now. A token may be replaced at any call.
    fn credentials(&self) -> Vec<Credential> {
        Vec::new()
    }

    /// Where a run puts its secrets, if it starts a process that must not inherit or print them.
    fn shared_secrets(&self) -> Option<Arc<Mutex<Secrets>>> {
        None
    }

    /// Whether it may call a tool that names this server, of another origin than its catalog's.
    fn reaches(&self, _server: &str) -> bool {
        true
    }

    /// The value that it gives this header in each request of a tool.
    fn header(&self, _: &ToolInfo, _name: &str) -> Option<String> {
        None
    }

    /// Why it could not send a call of this tool, if that is known beforehand.
    fn obstacle(&self, _: &ToolInfo) -> Option<String> {
        None
    }

    /// If it answers from a recording, whether that has an unused call of this tool.
    fn has_recorded(&self, _: &ToolInfo) -> Option<bool> {
        None
    }

    /// Each tool as its server lists it, if it has such a list.
    fn list_tools(&self) -> Boxed<'_, Result<Option<Vec<Value>>, Error>> {
        Box::pin(ready(Ok(None)))
    }

    /// The HTTP request with which it [connects](Self::connect), if it makes one.
    fn handshake(&self) -> Option<RequestLine> {
        None
    }

    fn connect(&self, _: Limits) -> Boxed<'_, Result<(), Error>> {
        Box::pin(ready(Ok(())))
    }

    /// The tools that its server lists, if it lists any and this is not among them.
    fn tools_without<'a>(&'a self, _tool: &'a str, _: Limits) -> Boxed<'a, Option<Vec<String>>> {
        Box::pin(ready(None))
    }

    /// Waits until a call of this tool overlaps no other caller's that it must not. The turn ends when
    /// the value is dropped.
    fn turn<'a>(&'a self, _: &'a ToolInfo, _: Limits) -> Boxed<'a, Option<Box<dyn Send>>> {
        Box::pin(ready(None))
    }

    fn close(&self) -> Boxed<'_, ()> {
        Box::pin(ready(()))
    }
}

impl Backend for () {}

/// The run that makes a call. A transport tells it of its secrets itself, since a wrapper around
/// several transports can pass on the [`Server`] of only one.
pub(crate) trait Redactor: Sync {
    fn hide(&self, credentials: &[Credential]);

    /// The text without the run's secrets.
    fn redact(&self, text: &str) -> String;

    /// Whether the client takes every parameter of this name for a secret.
    fn is_secret_name(&self, parameter: &str) -> bool;

    /// Keeps a child process's [`Backend::shared_secrets`] up to date.
    fn share_with(&self, child: Arc<Mutex<Secrets>>);
}

/// The HTTP request that a transport is making for a call. The client keeps it, since a time-out
/// drops all that the transport has.
#[derive(Default)]
pub(crate) struct CurrentRequest {
    line: Mutex<Option<RequestLine>>,
    /// How often it has been sent, with all retries and redirects.
    count: AtomicU32,
}

impl CurrentRequest {
    /// That of the next attempt, which `is_resent` unless it asks something else.
    pub fn next(self, is_resent: bool) -> Self {
        Self { line: Mutex::default(), count: if is_resent { self.count } else { 0.into() } }
    }

    /// Says which HTTP request an error is about, from now on.
    #[cfg(any(feature = "mcp", feature = "model", feature = "rest"))]
    fn set(&self, request: Option<RequestLine>) {
        *lock(&self.line) = request;
    }

    #[cfg(feature = "rest")]
    fn take(&self) -> Option<RequestLine> {
        lock(&self.line).take()
    }

    /// Adds the request to an error, without the run's secrets.
    pub fn name(&self, error: Error, run: &dyn Redactor) -> Error {
        const MARKS: [char; 4] = ['/', '?', '&', '='];
        let request = lock(&self.line).clone().filter(|_| error.request.is_none());
        error.of_request(request.map(|RequestLine { method, url }| {
            let whole = run.redact(&url);
            // A short secret is recognized only where it is all of a text.
            let parts = whole.split_inclusive(MARKS).map(|part| {
                let text = part.trim_end_matches(MARKS);
                run.redact(text) + &part[text.len()..]
            });
            RequestLine { method, url: parts.collect() }
        }))
    }
}

/// One call of a tool.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub(crate) tool: &'a ToolInfo,
    /// The id of its step.
    pub(crate) step: &'a str,
    /// Writes that with its element, as in `repos[2]/create`.
    pub(crate) place: &'a (dyn Fn() -> String + Sync),
    /// What will check the result.
    pub(crate) reader: Option<&'a Read>,
    pub(crate) arguments: &'a Json,
    pub(crate) route: Option<Route<'a>>,
    pub(crate) headers: &'a [Credential],
    /// The URL of a page, after those that it is relative to.
    pub(crate) links: &'a [String],
    pub(crate) corrections: &'a [(String, String)],
    pub(crate) limits: Limits,
    /// Whether the client runs recipes for callers that know nothing of each other.
    pub(crate) has_many_callers: bool,
    /// Whether the client holds a [turn](Backend::turn) for it.
    pub(crate) has_turn: bool,
    pub(crate) redactor: &'a dyn Redactor,
    pub(crate) request: &'a CurrentRequest,
    pub(crate) activity: &'a Activity,
    pub(crate) transfer: &'a Transfer<'a>,
    pub(crate) items: &'a stream::Receiver<'a>,
}

impl<'a> Call<'a> {
    /// The tool.
    pub fn tool(&self) -> &'a ToolInfo {
        self.tool
    }

    /// The arguments: an object that has passed the tool's check. It is parsed at the first call,
    /// and its numbers are rounded to 64 bits, so a transport sends [`Self::arguments_json`].
    pub fn arguments(&self) -> &'a Value {
        self.arguments.tree()
    }

    /// The arguments with every digit.
    pub fn arguments_json(&self) -> &'a Json {
        self.arguments
    }

    /// The method and path template of a REST call. `None` for an MCP call, and for a REST call
    /// with no route, which only a mock or a replay is given.
    pub fn route(&self) -> Option<(Method, &'a str)> {
        self.route.map(|route| (route.method, route.path))
    }

    /// The headers that the run adds to a REST call, with their names in lower case. A transport must
    /// send them all, since the client may retry a write because its idempotency key is among them.
    pub fn headers(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.headers.iter().map(|header| (header.name.as_str(), header.value.as_str()))
    }

    /// The URL that a `Link` header gave for this page. It takes the place of the route's path and
    /// of the query.
    pub fn link(&self) -> Option<&'a str> {
        self.links.last().map(String::as_str)
    }

    /// For an agent, each earlier reply of this call that its schema refused, and the mistakes in it.
    pub fn corrections(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.corrections.iter().map(|(reply, mistakes)| (reply.as_str(), mistakes.as_str()))
    }

    /// The client's limits.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Keeps a value out of this run's errors and files from now on. Call it in each call that sends
    /// a credential which the [`Server`] does not list, such as a token that is refreshed.
    pub fn secret(&self, value: &str) {
        self.redactor.hide(&[Credential::secret("token", value)]);
    }

    /// The text with a stand-in for each secret that the run knows, for a transport that logs.
    pub fn redact(&self, text: &str) -> String {
        self.redactor.redact(text)
    }

    /// Passes on the next item of a tool that [returns](crate::tool::ToolInfo::returns) a stream, and
    /// waits until the caller has taken it. The time-out starts again. At the end of the stream, return
    /// a reply whose value is `null`.
    ///
    /// A transport that has all the items at once may return them as an array instead.
    ///
    /// # Errors
    ///
    /// The tool returns no stream, or the item is refused. Return that error.
    pub async fn send_item(&self, item: impl Into<Json>) -> Result<(), Error> {
        if !matches!(self.tool.returns, Returns::Stream(_)) {
            return Err(Error::new(
                ErrorKind::InvalidResponse,
                "it is a stream, and none was asked for",
            ));
        }
        self.send_items(stream::Batch::of([&item.into()])).await
    }

    pub(crate) async fn send_items(&self, batch: stream::Batch) -> Result<(), Error> {
        self.items.take(batch, self.limits.max_response_bytes, self.activity).await
    }

    /// What one of our transports returns, since a wrapper around it may log the error.
    fn concluded(
        &self,
        outcome: Result<Reply, Error>,
        credentials: &[Credential],
    ) -> Result<Reply, Error> {
        self.redactor.hide(credentials);
        outcome.map_err(|mut error| {
            error.message = self.redact(&error.message);
            self.request.name(error, self.redactor)
        })
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The arguments may hold a secret.
        f.debug_struct("Call").field("tool", &self.tool.name).finish_non_exhaustive()
    }
}

pub(crate) type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A [`Transport`] of any type, with its server.
pub(crate) struct AnyTransport<T: ?Sized = dyn Sender> {
    pub server: Server,
    pub sender: T,
}

impl AnyTransport {
    pub fn new(transport: impl Transport) -> Arc<Self> {
        Arc::new(AnyTransport { server: transport.server(), sender: transport })
    }
}

/// [`Transport::call`] for a trait object, so that implementations can be written with `async fn`.
pub(crate) trait Sender: Send + Sync {
    fn send<'a>(&'a self, call: Call<'a>) -> Boxed<'a, Result<Reply, Error>>;
}

impl<T: Transport> Sender for T {
    fn send<'a>(&'a self, call: Call<'a>) -> Boxed<'a, Result<Reply, Error>> {
        Box::pin(self.call(call))
    }
}
