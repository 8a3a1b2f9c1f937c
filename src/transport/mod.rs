//! How a call reaches a server.
//!
//! `Mcp`, `Rest` and `Model` need the features of their names. Implement [`Transport`] for
//! anything else. Time-outs, retries, the rate limit and the checks of arguments and results are
//! the client's work, so a transport only sends one call once.

#[cfg_attr(not(feature = "rest"), expect(dead_code))]
pub(crate) mod api;
#[cfg(any(feature = "mcp", feature = "model", feature = "rest"))]
#[cfg_attr(not(any(feature = "mcp", feature = "rest")), expect(dead_code))]
mod body;
mod cut_off;
#[cfg(any(feature = "mcp", feature = "model", feature = "rest"))]
#[cfg_attr(not(any(feature = "mcp", feature = "rest")), expect(dead_code))]
mod endpoint;
mod error;
pub(crate) mod layout;
mod limits;
#[cfg(any(feature = "oauth", feature = "serve"))]
pub(crate) mod listener;
#[cfg(feature = "mcp")]
pub(crate) mod mcp;
#[cfg(feature = "model")]
mod model;
pub(crate) mod record;
pub(crate) mod reply;
#[cfg(feature = "rest")]
mod rest;
#[cfg_attr(not(feature = "rest"), expect(dead_code))]
mod token;
mod usage;

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use agentbind_core::recipe::{Method, Protocol, route::Route};
/// The HTTP client, for [`Rest::client`].
#[cfg(feature = "rest")]
pub use reqwest;
use serde_json::Value;

pub use self::api::Api;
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
pub use self::usage::Usage;
use crate::secret::{Credential, Secrets};
use crate::tool_info::{Read, ToolInfo};

/// Sends calls to a server.
///
/// ```
/// use agentbind::exact::{Value, json};
/// use agentbind::transport::{Call, Error, Transport};
///
/// struct Local;
///
/// impl Transport for Local {
///     async fn call(&self, call: Call<'_>) -> Result<Value, Error> {
///         match call.tool().name {
///             "echo" => Ok(json!({ "heard": call.arguments() })),
///             other => Err(Error::refused(format!("no tool `{other}`"))),
///         }
///     }
/// }
///
/// let client = agentbind::Client::new(Local);
/// ```
pub trait Transport: Send + Sync + 'static {
    /// Sends the call once, and returns the value at which paths start. The future is dropped at a
    /// time-out, and when the run is cancelled.
    fn call(&self, call: Call<'_>) -> impl Future<Output = Result<Value, Error>> + Send;

    /// Sends the call once, and returns the whole reply. This is what a client calls. By default
    /// the reply is only the value of [`Self::call`].
    fn reply(&self, call: Call<'_>) -> impl Future<Output = Result<Reply, Error>> + Send {
        async move { self.call(call).await.map(Reply::new) }
    }

    /// Whether it takes steps of this protocol. By default it takes all.
    fn serves(&self, protocol: Protocol) -> bool {
        let _ = protocol;
        true
    }

    /// Whether it answers a REST step that has no route, since it sends no request.
    #[doc(hidden)]
    fn is_offline(&self) -> bool {
        false
    }

    /// Whether it may call a tool that names this server, of another origin than its catalog's.
    #[doc(hidden)]
    fn reaches(&self, server: &str) -> bool {
        let _ = server;
        true
    }

    /// Why it could not send a call of this tool, if that is known beforehand.
    #[doc(hidden)]
    fn obstacle(&self, tool: &ToolInfo) -> Option<String> {
        let _ = tool;
        None
    }

    /// Gets ready, before the first call of each run that needs it. An error stops that run.
    fn connect(&self, limits: Limits) -> impl Future<Output = Result<(), Error>> + Send {
        let _ = limits;
        async { Ok(()) }
    }

    /// The tools that its server lists, if it lists any and this is not among them.
    #[doc(hidden)]
    fn tools_without(
        &self,
        tool: &str,
        limits: Limits,
    ) -> impl Future<Output = Option<Vec<String>>> + Send {
        let _ = (tool, limits);
        async { None }
    }

    /// Waits until a call of this tool overlaps no other caller's that it must not. The turn ends when
    /// the value is dropped.
    #[doc(hidden)]
    fn turn(
        &self,
        tool: &ToolInfo,
        limits: Limits,
    ) -> impl Future<Output = Option<Box<dyn Send>>> + Send {
        let _ = (tool, limits);
        async { None }
    }

    /// Ends its session. [`Client::close`](crate::Client::close) calls it.
    fn close(&self) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// The credentials that it sends, so that they are hidden where a server repeats them.
    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }

    /// [`Self::secrets`], with their names.
    #[doc(hidden)]
    fn credentials(&self) -> Vec<Credential> {
        let named = |(value, number): (String, _)| Credential {
            is_numbered: true,
            ..Credential::secret(&format!("credential {number}"), &value)
        };
        self.secrets().into_iter().zip(1..).map(named).collect()
    }

    /// Where a run puts its secrets, if it starts a process that must not inherit or print them.
    #[doc(hidden)]
    fn shared_secrets(&self) -> Option<Arc<Mutex<Secrets>>> {
        None
    }

    /// Text that tells its server from any other, such as a URL or a command, so that a run is not
    /// resumed on another. A state file keeps a digest of it, and only its origin or first word.
    fn server(&self) -> Option<String> {
        None
    }
}

/// One call of a tool.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub(crate) tool: &'static ToolInfo,
    /// What will check the result.
    #[cfg_attr(not(feature = "mcp"), expect(dead_code))]
    pub(crate) reader: Option<Read>,
    pub(crate) arguments: &'a Value,
    pub(crate) route: Option<Route<'a>>,
    pub(crate) headers: &'a [Credential],
    /// The URL of a page, after those that it is relative to.
    pub(crate) links: &'a [String],
    pub(crate) corrections: &'a [(String, String)],
    pub(crate) limits: Limits,
    /// Whether the client runs recipes for callers that know nothing of each other.
    #[cfg_attr(not(feature = "mcp"), expect(dead_code))]
    pub(crate) has_many_callers: bool,
}

impl<'a> Call<'a> {
    /// The tool.
    pub fn tool(&self) -> &'static ToolInfo {
        self.tool
    }

    /// The arguments: an object that has passed the tool's check.
    pub fn arguments(&self) -> &'a Value {
        self.arguments
    }

    /// The method and path template of a REST call. `None` for an MCP call, and for a REST call
    /// with no route, which only a mock or a replay is given.
    pub fn route(&self) -> Option<(Method, &'a str)> {
        self.route.map(|route| (route.method, route.path))
    }

    /// The headers that the run adds to a REST call, with their names in lower case.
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
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The arguments may hold a secret.
        f.debug_struct("Call").field("tool", &self.tool.name).finish_non_exhaustive()
    }
}

pub(crate) type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// [`Transport`] as a trait object, so that implementations can be written with `async fn`.
pub(crate) trait AnyTransport: Send + Sync {
    fn call<'a>(&'a self, call: Call<'a>) -> Boxed<'a, Result<Reply, Error>>;
    fn serves(&self, protocol: Protocol) -> bool;
    fn is_offline(&self) -> bool;
    fn reaches(&self, server: &str) -> bool;
    fn obstacle(&self, tool: &ToolInfo) -> Option<String>;
    fn connect(&self, limits: Limits) -> Boxed<'_, Result<(), Error>>;
    fn tools_without<'a>(&'a self, tool: &'a str, limits: Limits)
    -> Boxed<'a, Option<Vec<String>>>;
    fn turn<'a>(&'a self, tool: &'a ToolInfo, limits: Limits) -> Boxed<'a, Option<Box<dyn Send>>>;
    fn close(&self) -> Boxed<'_, ()>;
    fn credentials(&self) -> Vec<Credential>;
    fn shared_secrets(&self) -> Option<Arc<Mutex<Secrets>>>;
    fn server(&self) -> Option<String>;
}

impl<T: Transport> AnyTransport for T {
    fn call<'a>(&'a self, call: Call<'a>) -> Boxed<'a, Result<Reply, Error>> {
        Box::pin(self.reply(call))
    }

    fn serves(&self, protocol: Protocol) -> bool {
        Transport::serves(self, protocol)
    }

    fn is_offline(&self) -> bool {
        Transport::is_offline(self)
    }

    fn reaches(&self, server: &str) -> bool {
        Transport::reaches(self, server)
    }

    fn obstacle(&self, tool: &ToolInfo) -> Option<String> {
        Transport::obstacle(self, tool)
    }

    fn connect(&self, limits: Limits) -> Boxed<'_, Result<(), Error>> {
        Box::pin(Transport::connect(self, limits))
    }

    fn tools_without<'a>(
        &'a self,
        tool: &'a str,
        limits: Limits,
    ) -> Boxed<'a, Option<Vec<String>>> {
        Box::pin(Transport::tools_without(self, tool, limits))
    }

    fn turn<'a>(&'a self, tool: &'a ToolInfo, limits: Limits) -> Boxed<'a, Option<Box<dyn Send>>> {
        Box::pin(Transport::turn(self, tool, limits))
    }

    fn close(&self) -> Boxed<'_, ()> {
        Box::pin(Transport::close(self))
    }

    fn credentials(&self) -> Vec<Credential> {
        Transport::credentials(self)
    }

    fn shared_secrets(&self) -> Option<Arc<Mutex<Secrets>>> {
        Transport::shared_secrets(self)
    }

    fn server(&self) -> Option<String> {
        Transport::server(self)
    }
}
