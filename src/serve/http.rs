//! Streamable HTTP: where the server may listen, and whom it answers.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use reqwest::Url;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::{TcpListener, ToSocketAddrs, lookup_host};

use super::guard::Guard;
use super::handler::Handler;
use crate::transport::listener;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// What a request must meet.
pub(super) struct Rules {
    pub max_request_bytes: usize,
    pub token: Option<String>,
    pub needs_token: bool,
    pub hosts: Vec<String>,
    pub origins: Vec<String>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            max_request_bytes: 4 << 20,
            token: None,
            needs_token: true,
            hosts: Vec::new(),
            origins: Vec::new(),
        }
    }
}

/// A [`Server`](super::Server) that has its socket, and answers once it is [run](Self::run).
#[must_use = "a listener answers nothing until it is run"]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    guard: Arc<Guard>,
}

impl Listener {
    pub(super) async fn bind(
        address: impl ToSocketAddrs,
        handler: Handler,
        rules: Rules,
    ) -> io::Result<Self> {
        let addresses: Vec<_> = lookup_host(address).await?.collect();
        if rules.token.as_ref().is_some_and(|token| token.trim().is_empty()) {
            return Err(invalid("the bearer token is empty".to_owned()));
        }
        if let Some(open) =
            addresses.iter().find(|it| !it.ip().is_loopback() && rules.token.is_none())
        {
            return Err(invalid(format!("{open} is not on loopback, so it needs a bearer token")));
        }
        if rules.token.is_none() && rules.needs_token {
            let why =
                "any program on this machine could run the recipes, so it needs a bearer token";
            return Err(invalid(why.to_owned()));
        }
        let on_loopback =
            LOOPBACK.iter().flat_map(|host| ["http", "https"].map(|it| format!("{it}://{host}:*")));
        let origins =
            rules.origins.iter().map(|origin| with_port(origin)).chain(on_loopback.map(Ok));
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(LOOPBACK.map(str::to_owned).into_iter().chain(rules.hosts))
            .with_allowed_origins(origins.collect::<Result<Vec<_>, _>>()?)
            .with_max_request_body_bytes(rules.max_request_bytes);
        let mut sessions = LocalSessionManager::default();
        // A result is kept for a stream that is resumed, and memory would grow with the rate of calls.
        sessions.session_config.completed_cache_ttl = Duration::from_secs(1);
        // A host may be left alone for hours. The guard limits how many sessions there are.
        sessions.session_config.keep_alive = Some(Duration::from_secs(24 * 60 * 60));
        let sessions = Arc::new(sessions);
        let service =
            StreamableHttpService::new(move || Ok(handler.clone()), sessions.clone(), config);
        let socket = TcpListener::bind(&*addresses).await?;
        let guard = Arc::new(Guard::new(service, sessions, rules.token.as_deref()));
        Ok(Self { address: socket.local_addr()?, socket, guard })
    }

    /// The URL to give to hosts.
    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// Answers requests until the future is dropped.
    pub async fn run(self) -> Infallible {
        let Self { socket, guard, .. } = self;
        listener::answer(socket, move |request, local| Arc::clone(&guard).respond(request, local))
            .await
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Listener({})", self.address)
    }
}

/// To rmcp, an origin without a port stands for every port.
fn with_port(origin: &str) -> io::Result<String> {
    let whole = |url: Url| {
        Some(format!("{}://{}:{}", url.scheme(), url.host_str()?, url.port_or_known_default()?))
    };
    let wrong = || invalid(format!("`{origin}` is not an origin, such as `https://app.example`"));
    Url::parse(origin).ok().and_then(whole).ok_or_else(wrong)
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}
