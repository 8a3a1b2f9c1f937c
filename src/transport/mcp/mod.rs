//! The MCP transport, on rmcp.

mod blocks;
mod calling;
pub(crate) mod child;
mod command_line;
mod connection;
mod envelope;
mod http;
mod inbox;
mod input;
pub(crate) mod line_reader;
mod link;
mod listing;
#[cfg(feature = "oauth")]
pub(crate) mod login;
mod outcome;
mod responder;
mod servers;
mod session;
mod stdio;
mod stream;
mod variables;

use std::fmt;
use std::process::Command;
use std::sync::{Arc, Mutex};

use agentbind_core::plan::ToolInfo;
use agentbind_core::recipe::Protocol;
use rmcp::model::CallToolRequestParams;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};

use self::command_line::CommandLine;
use self::connection::Connection;
use self::http::Remote;
pub use self::input::{Answer, Question};
use self::link::Link;
pub use self::servers::McpServers;
use self::session::Server;
use self::stream::Stream;
use super::endpoint::not_sent;
use super::{Backend, Boxed, Call, Error, Limits, Reply, RequestLine, Transport};
use crate::secret::{Credential, Secrets};

/// Sends `mcp` steps to one server. It needs a Tokio runtime.
///
/// It connects before the first call of the first run, and again if the server has gone away.
/// Clones share the session, and with it the size limit of the client that opened it.
///
/// ```
/// use std::process::Command;
///
/// use agentbind::transport::Mcp;
///
/// let mut server = Command::new("mcp-server-filesystem");
/// server.arg("notes");
/// let client = agentbind::Client::new(Mcp::command(server));
/// ```
#[derive(Clone)]
pub struct Mcp {
    server: Server,
    /// Those beside its URL's and its headers'.
    credentials: Vec<Credential>,
    callback: Option<input::Callback>,
    assumes_tools: bool,
    connection: Arc<Connection>,
}

impl Mcp {
    /// A server that runs as a child process and speaks on its standard input and output.
    ///
    /// When the last clone is dropped, the process and all that it started get SIGTERM, and are
    /// killed a second later. The values of its variables are secrets, unless they are plainly
    /// settings, such as `debug` or a path. It inherits no model provider's key and no variable
    /// that holds a secret of the run, so give it such a variable by name. Unless the command says
    /// where its standard error goes, that is passed on without secrets.
    pub fn command(command: Command) -> Self {
        Self::command_then(command, |_| {})
    }

    /// What `finish` does to the command is no part of the server's identity.
    fn command_then(mut command: Command, finish: impl FnOnce(&mut Command)) -> Self {
        let CommandLine { server, credentials } = CommandLine::of(&command);
        finish(&mut command);
        let launcher = Arc::new(child::Launcher::new(command, &credentials));
        Self { credentials, ..Self::new(Server::Child(launcher, server)) }
    }

    /// A server that speaks streamable HTTP. A redirect is followed only within the origin.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, is not `http` or `https`, or holds a user name or a password.
    pub fn http(url: impl AsRef<str>) -> Result<Self, Error> {
        Ok(Self::new(Server::Http(Box::new(Remote::new(url.as_ref())?))))
    }

    /// A server at the other end of a stream, such as a socket or a `tokio::io::duplex`.
    pub fn stream(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        Self::new(Server::Stream(Arc::new(Some(Stream::new(stream)).into())))
    }

    /// Sends a credential with each HTTP request. Its value is kept out of errors, logs and files,
    /// unless it is plainly a setting, such as a tenant or a version.
    ///
    /// # Errors
    ///
    /// If no header can have this name or value, or the server does not speak HTTP.
    pub fn header(self, name: &str, value: impl AsRef<str>) -> Result<Self, Error> {
        self.with_header(name, value.as_ref(), true)
    }

    /// Sends a header that is no secret with each HTTP request.
    ///
    /// # Errors
    ///
    /// As for [`header`](Self::header).
    pub fn public_header(self, name: &str, value: impl AsRef<str>) -> Result<Self, Error> {
        self.with_header(name, value.as_ref(), false)
    }

    /// Answers the server's requests for input with `callback`. Without one, a call during which
    /// the server asks fails with the question.
    ///
    /// The time that an answer takes counts toward the call's time-out.
    ///
    /// ```
    /// use agentbind::exact::json;
    /// use agentbind::transport::{Answer, Mcp};
    ///
    /// let server = Mcp::http("http://localhost:8080/mcp")?.on_input(|question| async move {
    ///     match question.message() {
    ///         "Which branch?" => Answer::Accept(json!({ "branch": "main" })),
    ///         _ => Answer::Fail,
    ///     }
    /// });
    /// # Ok::<(), agentbind::transport::Error>(())
    /// ```
    #[must_use]
    pub fn on_input<F>(self, callback: impl Fn(Question) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let callback: input::Callback = Arc::new(move |question| Box::pin(callback(question)));
        Self { callback: Some(callback), connection: Arc::default(), ..self }
    }

    /// Lets a run start although the server does not list one of its tools, for a server that hides
    /// tools or adds them as it is used.
    #[must_use]
    pub fn assume_tools(self) -> Self {
        Self { assumes_tools: true, ..self }
    }

    fn new(server: Server) -> Self {
        let (credentials, callback, assumes_tools, connection) = Default::default();
        Self { server, credentials, callback, assumes_tools, connection }
    }

    fn with_header(mut self, name: &str, value: &str, is_secret: bool) -> Result<Self, Error> {
        let Server::Http(remote) = &mut self.server else {
            return Err(not_sent("only an MCP server that speaks HTTP takes headers"));
        };
        remote.endpoint.add_header(name, value, is_secret)?;
        Ok(Self { connection: Arc::default(), ..self })
    }

    async fn link(&self, limits: Limits) -> Result<Arc<Link>, Error> {
        self.connection.link(&self.server, self.callback.as_ref(), limits).await
    }

    fn hide(&self, text: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add_credentials(&self.credentials());
        secrets.hide_text(text)
    }

    async fn tools(&self) -> Result<Vec<Value>, Error> {
        let limits = Limits::default();
        let list = async { listing::tools(&self.link(limits).await?.peer).await };
        let timed_out = |_| Err(self.connection.stray.added_to(Error::timed_out(limits.timeout)));
        let listed = tokio::time::timeout(limits.timeout, list).await.unwrap_or_else(timed_out)?;
        Ok(listed.into_iter().map(|(tool, _)| tool).collect())
    }

    async fn exchange(&self, call: Call<'_>) -> Result<Reply, Error> {
        let mut request = CallToolRequestParams::new(call.tool.name.clone());
        request.arguments = inbox::carry_arguments(call.arguments);
        let link = self.link(call.limits).await?;
        let listing = self.connection.listing(&link, &call.tool.name, call.limits).await;
        let manner = listing.manner(&call.tool.name);
        if manner.has_wrong_headers {
            return Err(not_sent("the `x-mcp-header` marks of its input schema break MCP's rules"));
        }
        let answered =
            calling::call(&link, request, manner.needs_task, call.has_many_callers).await?;
        let status = answered.1.status;
        outcome::reply(answered, call).map_err(|error| error.under_status(status))
    }
}

impl Transport for Mcp {
    async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
        // Behind a wrapper that describes another server, the client has done neither of these.
        self.shared_secrets().into_iter().for_each(|child| call.redactor.share_with(child));
        let _turn = match call.has_many_callers && !call.has_turn {
            true => self.turn(call.tool, call.limits).await,
            false => None,
        };
        call.request.set(self.handshake());
        let reply = self.exchange(call).await;
        call.concluded(reply, &self.credentials())
    }

    fn server(&self) -> super::Server {
        let identity = match &self.server {
            Server::Http(remote) => Some(remote.endpoint.server()),
            Server::Child(_, server) => Some(server.clone()),
            Server::Stream(_) | Server::Unusable(_) => None,
        };
        super::Server::of(self.clone(), Protocol::Mcp, identity)
    }
}

impl Backend for Mcp {
    /// Every other message is sent in the same way.
    fn handshake(&self) -> Option<RequestLine> {
        let Server::Http(remote) = &self.server else { return None };
        Some(remote.endpoint.request_line("POST", &remote.endpoint.url, &|_, _| false))
    }

    fn connect(&self, limits: Limits) -> Boxed<'_, Result<(), Error>> {
        Box::pin(async move { self.link(limits).await.map(drop) })
    }

    fn tools_without<'a>(
        &'a self,
        tool: &'a str,
        limits: Limits,
    ) -> Boxed<'a, Option<Vec<String>>> {
        Box::pin(async move {
            let link = tokio::time::timeout(limits.timeout, self.link(limits)).await.ok()?.ok()?;
            let listing = self.connection.listing(&link, tool, limits).await;
            let names = listing.tools.iter().flatten().map(|(name, _)| name.clone());
            (listing.lacks(tool) && !self.assumes_tools).then(|| names.collect())
        })
    }

    /// A child process is written for one host, and real ones lose data when writes overlap.
    fn turn<'a>(&'a self, tool: &'a ToolInfo, limits: Limits) -> Boxed<'a, Option<Box<dyn Send>>> {
        Box::pin(async move {
            let Server::Child(..) = self.server else { return None };
            let link = tokio::time::timeout(limits.timeout, self.link(limits)).await.ok()?.ok()?;
            let manner =
                self.connection.listing(&link, &tool.name, limits).await.manner(&tool.name);
            if manner.read_only_hint.unwrap_or(tool.read_only) {
                return None;
            }
            Some(Box::new(Arc::clone(&link.turn).lock_owned().await) as Box<dyn Send>)
        })
    }

    fn list_tools(&self) -> Boxed<'_, Result<Option<Vec<Value>>, Error>> {
        Box::pin(async { list_tools(self).await.map(Some) })
    }

    fn obstacle(&self, _: &ToolInfo) -> Option<String> {
        let Server::Unusable(error) = &self.server else { return None };
        Some(error.message().to_owned())
    }

    fn close(&self) -> Boxed<'_, ()> {
        Box::pin(self.connection.close())
    }

    fn credentials(&self) -> Vec<Credential> {
        let of_remote = match &self.server {
            Server::Http(remote) => remote.credentials(),
            _ => Vec::new(),
        };
        [of_remote, self.credentials.clone()].concat()
    }

    fn shared_secrets(&self) -> Option<Arc<Mutex<Secrets>>> {
        let Server::Child(launcher, _) = &self.server else { return None };
        Some(Arc::clone(&launcher.secrets))
    }
}

impl fmt::Debug for Mcp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.server {
            Server::Child(launcher, _) => write!(f, "Mcp({})", launcher.program),
            Server::Http(remote) => write!(f, "Mcp({:?})", remote.endpoint),
            Server::Unusable(error) => write!(f, "Mcp({})", error.message()),
            Server::Stream(_) => f.write_str("Mcp(stream)"),
        }
    }
}

/// Every tool that the server offers, from all pages of `tools/list`.
#[doc(hidden)]
pub async fn list_tools(server: &Mcp) -> Result<Vec<Value>, Error> {
    server.tools().await.map_err(|error| {
        let mut hidden = Error::new(error.kind(), server.hide(error.message()));
        hidden.status = error.status;
        hidden.of_request(server.handshake())
    })
}

/// The first line of the server's output that is not JSON, as soon as there is one.
pub async fn stray_line(server: &Mcp) -> String {
    server.hide(&server.connection.stray.first().await)
}
