//! Serves recipes as the tools of an MCP server, as `agentbind serve` does. It needs the feature `serve`.
//!
//! A [`Server`] takes a [`Client`] and the entries of the generated `registry`.

mod abandoned;
mod asking;
mod guard;
mod handler;
mod hints;
mod http;
mod keys;
mod lines;
mod offer;
mod progress;
mod question;
mod result;
mod running;
mod secrets;

use std::time::Duration;
use std::{fmt, io};

use rmcp::service::ServerInitializeError;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::ToSocketAddrs;

use self::handler::Handler;
pub use self::http::Listener;
use self::http::Rules;
use self::lines::Lines;
use self::offer::Offer;
pub use self::offer::Withheld;
use self::secrets::Supplied;
use crate::{Client, Entry};

/// An MCP server whose tools are recipes. Their runs overlap, and share the client's limits.
///
/// A recipe is [withheld](Self::withheld) if it is paid and the client has no
/// [consent](Client::allow_byo_key), or if it needs a secret that the server was not given.
///
/// A step with `x-approve` asks the host's user, through MCP's elicitation. A host that has none
/// is refused before the first call.
///
/// A call that is cancelled after a write has begun is logged with its writes: as a warning of
/// `tracing`, or on standard error if nothing listens for that.
///
/// ```no_run
/// use agentbind::serve::Server;
///
/// # mod registry { pub fn recipe_entries() -> Vec<&'static agentbind::Entry> { Vec::new() } }
/// # async fn example(client: agentbind::Client) -> std::io::Result<()> {
/// Server::new(client, registry::recipe_entries()).stdio().await
/// # }
/// ```
#[must_use]
pub struct Server {
    client: Client,
    entries: Vec<Entry>,
    secrets: Supplied,
    max_runs: usize,
    approval_timeout: Duration,
    rules: Rules,
}

impl Server {
    /// Offers these recipes, each as a tool named by its id.
    pub fn new<'a>(mut client: Client, recipes: impl IntoIterator<Item = &'a Entry>) -> Self {
        client.has_many_callers = true;
        let entries = recipes.into_iter().cloned().collect();
        Self {
            client,
            entries,
            secrets: Supplied::default(),
            max_runs: 64,
            approval_timeout: Duration::from_secs(30 * 60),
            rules: Rules::default(),
        }
    }

    /// Gives its value to each input or parameter of this name, or to `STEP.PARAMETER`. Callers
    /// can neither see nor set it. Text is read as JSON where the schema allows no string.
    ///
    /// A step inside another recipe has the id of its caller first, as in `repos/create.token`.
    pub fn secret(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        let (name, value) = (name.into(), value.into());
        self.client.held_secrets.extend(secrets::credentials(&name, &value));
        self.secrets.insert(name, value);
        self
    }

    /// How many runs may be in flight. Up to 1,024 further calls wait, and more are refused. The
    /// default is 64, and zero is taken as one.
    pub fn max_runs(mut self, runs: usize) -> Self {
        self.max_runs = runs.max(1);
        self
    }

    /// How long the host's user has to answer for a step with `x-approve`. The run then ends without
    /// that step's calls. The default is 30 minutes.
    pub fn approval_timeout(mut self, timeout: Duration) -> Self {
        self.approval_timeout = timeout;
        self
    }

    /// The size of the largest request. The default is 4 MiB.
    pub fn max_request_bytes(mut self, bytes: usize) -> Self {
        self.rules.max_request_bytes = bytes;
        self
    }

    /// Over HTTP, answers only requests that carry this bearer token.
    pub fn bearer_token(mut self, token: impl Into<String>) -> Self {
        self.rules.token = Some(token.into());
        self
    }

    /// Lets it listen on loopback without a [token](Self::bearer_token). Any program of any user of
    /// this machine can then run the recipes, with the client's credentials.
    pub fn no_token(mut self) -> Self {
        self.rules.needs_token = false;
        self
    }

    /// Over HTTP, also answers to this name in `Host`. Its own address and `localhost` are always allowed.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.rules.hosts.push(host.into());
        self
    }

    /// Over HTTP, also answers to this `Origin`, such as `https://app.example`. Those on loopback are
    /// always allowed.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.rules.origins.push(origin.into());
        self
    }

    /// The recipes that are not offered, each with the reason.
    pub fn withheld(&self) -> Vec<Withheld> {
        self.offers().filter_map(|offer| offer.err().map(|withheld| *withheld)).collect()
    }

    /// Serves one host on standard input and output, until the input ends.
    ///
    /// # Errors
    ///
    /// As for [`stream`](Self::stream).
    pub async fn stdio(self) -> io::Result<()> {
        self.stream(tokio::io::join(tokio::io::stdin(), tokio::io::stdout())).await
    }

    /// Serves one host on a stream, until that ends.
    ///
    /// # Errors
    ///
    /// If no recipe takes a [secret](Self::secret) that was given, or the handshake fails.
    pub async fn stream(
        self,
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
    ) -> io::Result<()> {
        let (read, write) = tokio::io::split(stream);
        let lines = Lines::new(read, write, self.rules.max_request_bytes);
        let ended = match rmcp::serve_server(self.handler()?, lines).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        };
        self.client.close().await;
        ended
    }

    /// Listens for streamable HTTP. It needs a [token](Self::bearer_token), or on loopback
    /// [`no_token`](Self::no_token).
    ///
    /// # Errors
    ///
    /// If no recipe takes a [secret](Self::secret) that was given, a token is needed and not set, or
    /// the address cannot be bound.
    pub async fn bind(self, address: impl ToSocketAddrs) -> io::Result<Listener> {
        Listener::bind(address, self.handler()?, self.rules).await
    }

    fn offers(&self) -> impl Iterator<Item = Result<Offer, Box<Withheld>>> {
        self.entries.iter().map(|entry| Offer::of(entry, &self.client, &self.secrets))
    }

    fn handler(&self) -> io::Result<Handler> {
        let invalid = |message| io::Error::new(io::ErrorKind::InvalidInput, message);
        if let Some(name) = self.secrets.keys().find(|name| !secrets::is_taken(name, &self.entries))
        {
            return Err(invalid(format!(
                "no recipe leaves an input or a parameter `{name}` to its caller; if no catalog lists it, \
                 name the secret `STEP.PARAMETER`"
            )));
        }
        Ok(Handler::new(self.offers().flatten().collect(), self.max_runs, self.approval_timeout))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("recipes", &self.entries).finish_non_exhaustive()
    }
}
