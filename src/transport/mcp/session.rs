//! One connection to an MCP server, from its handshake to its end.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use rmcp::model::{ClientCapabilities, ClientConfig, Implementation};
use rmcp::service::{RunningService, serve_client};
use rmcp::{Peer, RoleClient};
use tokio::runtime::{self, Handle};
use tokio::sync::oneshot;
use tracing::subscriber::NoSubscriber;

use super::child::{Child, Launcher};
use super::command_line::CommandLine;
use super::stdio::{Lines, Pipes};
use super::{http, outcome};
use crate::lock::lock;
use crate::transport::endpoint::{Endpoint, not_sent};
use crate::transport::{Error, ErrorKind};

/// How long a polite end may take, for the session and again for the process.
const GRACE: Duration = Duration::from_secs(2);

/// How to reach a server.
#[derive(Clone)]
pub(super) enum Server {
    Child(Arc<Launcher>, Arc<CommandLine>),
    Http(Box<Endpoint>),
    /// Good for one session.
    Stream(Arc<Mutex<Option<Pipes>>>),
}

pub(super) struct Session {
    service: RunningService<RoleClient, ClientConfig>,
    child: Option<Child>,
    _worker: Worker,
}

impl Session {
    pub async fn open(server: &Server, max_bytes: usize) -> Result<Self, Error> {
        let no_thread = |error| not_sent(format!("cannot start a thread: {error}"));
        let worker = Worker::start().map_err(no_thread)?;
        let identity = Implementation::new("agentbind", env!("CARGO_PKG_VERSION"));
        let config = ClientConfig::new(ClientCapabilities::default(), identity);
        let over_pipes = |config, pipes| {
            worker.runtime.spawn(serve_client(config, Lines::new(pipes, max_bytes)))
        };
        let refusal = http::Refusal::default();
        let (child, handshake) = match server {
            Server::Child(launcher, _) => {
                let _entered = worker.runtime.enter();
                let (child, pipes) = launcher.launch()?;
                (Some(child), over_pipes(config, pipes))
            }
            Server::Stream(pipes) => {
                let pipes = lock(pipes).take();
                (None, over_pipes(config, pipes.ok_or_else(|| not_sent("the stream is closed"))?))
            }
            Server::Http(endpoint) => {
                let _entered = worker.runtime.enter();
                let transport = http::transport(endpoint, max_bytes, refusal.clone());
                (None, worker.runtime.spawn(serve_client(config, transport)))
            }
        };
        let service = handshake
            .await
            .map_err(|error| Error::new(ErrorKind::Unreachable, error.to_string()))?
            .map_err(|error| outcome::handshake_failure(error, refusal.get()))?;
        Ok(Self { service, child, _worker: worker })
    }

    pub fn peer(&self) -> &Peer<RoleClient> {
        self.service.peer()
    }

    pub fn live_peer(&self) -> Option<&Peer<RoleClient>> {
        Some(self.peer()).filter(|peer| !peer.is_transport_closed())
    }

    pub async fn close(mut self) {
        // Whatever does not end in time is killed when `self` is dropped.
        let _ = self.service.close_with_timeout(GRACE).await;
        if let Some(child) = &mut self.child {
            let _ = tokio::time::timeout(GRACE, child.exited()).await;
        }
    }
}

/// A thread for the tasks of one session, which end when this is dropped.
///
/// rmcp logs whole messages at its `trace` level, secret arguments included. On this thread
/// `tracing` is off, so no filter that an application chooses can leak them.
struct Worker {
    runtime: Handle,
    _stop: oneshot::Sender<()>,
}

impl Worker {
    fn start() -> std::io::Result<Self> {
        let (stop, stopped) = oneshot::channel();
        let (report, started) = mpsc::channel();
        std::thread::Builder::new().name("agentbind-mcp".to_owned()).spawn(move || {
            let _silence = tracing::subscriber::set_default(NoSubscriber::new());
            match runtime::Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => {
                    let _ = report.send(Ok(runtime.handle().clone()));
                    let _ = runtime.block_on(stopped);
                }
                Err(error) => drop(report.send(Err(error))),
            }
        })?;
        Ok(Self { runtime: started.recv().map_err(std::io::Error::other)??, _stop: stop })
    }
}
