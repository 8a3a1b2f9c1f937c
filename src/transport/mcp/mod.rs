//! The MCP transport, on rmcp.

pub(crate) mod child;
mod command_line;
mod envelope;
mod http;
mod inbox;
mod listing;
mod outcome;
mod session;
mod stdio;

use std::fmt;
use std::sync::Arc;

use agentbind_core::recipe::Protocol;
use rmcp::model::CallToolRequestParams;
use rmcp::{Peer, RoleClient};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Mutex;

use self::command_line::CommandLine;
use self::session::{Server, Session};
use super::endpoint::{Endpoint, not_sent};
use super::{Call, Error, Limits, Reply, Transport};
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
    session: Arc<Mutex<Option<Session>>>,
}

impl Mcp {
    /// A server that runs as a child process and speaks on its standard input and output.
    ///
    /// When the last clone is dropped, the process is killed with all that it started. The values of
    /// its variables are secrets, unless they are plainly settings, such as `debug` or a path.
    pub fn command(command: std::process::Command) -> Self {
        let line = Arc::new(CommandLine::of(&command));
        Self::new(Server::Child(Arc::new(child::Launcher::new(command)), line))
    }

    /// A server that speaks streamable HTTP. A redirect is followed only within the origin.
    pub fn http(url: impl AsRef<str>) -> Result<Self, Error> {
        Ok(Self::new(Server::Http(Box::new(Endpoint::new(url.as_ref(), http::redirects())?))))
    }

    /// A server at the other end of a stream, such as a socket or a `tokio::io::duplex`.
    pub fn stream(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let (read, write) = tokio::io::split(stream);
        let pipes: stdio::Pipes = (Box::new(read), Box::new(write));
        Self::new(Server::Stream(Arc::new(Some(pipes).into())))
    }

    /// Sends a credential with each HTTP request. Its value is kept out of errors, logs and files.
    pub fn header(self, name: &str, value: impl AsRef<str>) -> Result<Self, Error> {
        self.with_header(name, value.as_ref(), true)
    }

    /// Sends a header that is no secret with each HTTP request.
    pub fn public_header(self, name: &str, value: impl AsRef<str>) -> Result<Self, Error> {
        self.with_header(name, value.as_ref(), false)
    }

    fn new(server: Server) -> Self {
        Self { server, session: Arc::default() }
    }

    fn with_header(self, name: &str, value: &str, is_secret: bool) -> Result<Self, Error> {
        let Server::Http(mut endpoint) = self.server else {
            return Err(not_sent("only an MCP server that speaks HTTP takes headers"));
        };
        endpoint.add_header(name, value, is_secret)?;
        Ok(Self::new(Server::Http(endpoint)))
    }

    async fn peer(&self, limits: Limits) -> Result<Peer<RoleClient>, Error> {
        let mut session = self.session.lock().await;
        if let Some(peer) = session.as_ref().and_then(Session::live_peer) {
            return Ok(peer.clone());
        }
        *session = None;
        let opened = Session::open(&self.server, limits.max_response_bytes).await?;
        Ok(session.insert(opened).peer().clone())
    }
}

impl Transport for Mcp {
    async fn call(&self, call: Call<'_>) -> Result<Value, Error> {
        self.reply(call).await?.json.parse().map_err(Error::broken)
    }

    async fn reply(&self, call: Call<'_>) -> Result<Reply, Error> {
        let mut request = CallToolRequestParams::new(call.tool.name);
        request.arguments = call.arguments.as_object().cloned();
        let answer = self.peer(call.limits).await?.call_tool(request).await;
        outcome::reply(answer.map_err(outcome::failure)?, call.tool.returns)
    }

    fn serves(&self, protocol: Protocol) -> bool {
        protocol == Protocol::Mcp
    }

    async fn connect(&self, limits: Limits) -> Result<(), Error> {
        self.peer(limits).await.map(drop)
    }

    async fn close(&self) {
        let session = self.session.lock().await.take();
        if let Some(session) = session {
            session.close().await;
        }
    }

    fn secrets(&self) -> Vec<String> {
        Credential::secret_values(self.credentials())
    }

    fn credentials(&self) -> Vec<Credential> {
        match &self.server {
            Server::Http(endpoint) => endpoint.credentials(),
            Server::Child(_, line) => line.credentials.clone(),
            Server::Stream(_) => Vec::new(),
        }
    }

    fn server(&self) -> Option<String> {
        match &self.server {
            Server::Http(endpoint) => Some(endpoint.server()),
            Server::Child(_, line) => Some(line.server.clone()),
            Server::Stream(_) => None,
        }
    }
}

impl fmt::Debug for Mcp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.server {
            Server::Child(launcher, _) => write!(f, "Mcp({})", launcher.program),
            Server::Http(endpoint) => write!(f, "Mcp({endpoint:?})"),
            Server::Stream(_) => f.write_str("Mcp(stream)"),
        }
    }
}

/// Every tool that the server offers, from all pages of `tools/list`.
pub async fn list_tools(server: &Mcp) -> Result<Vec<Value>, Error> {
    let limits = Limits::default();
    let list = async { listing::tools(&server.peer(limits).await?).await };
    let listed = tokio::time::timeout(limits.timeout, list).await;
    match listed.unwrap_or_else(|_| Err(Error::timed_out(limits.timeout))) {
        Ok(tools) => Ok(tools),
        Err(error) => {
            let mut secrets = Secrets::default();
            secrets.add_credentials(&server.credentials());
            let mut hidden = Error::new(error.kind(), secrets.hide_text(error.message()));
            hidden.status = error.status;
            Err(hidden)
        }
    }
}
