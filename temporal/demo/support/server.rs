//! Temporal's real server, which `.ci/run` installs from conda-forge.

// Each program uses its own part of this file.
#![allow(dead_code)]

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use agentbind_temporal::Temporal;
use agentbind_temporal::client::{Client, ClientOptions, Connection, ConnectionOptions, Url};
use tempfile::TempDir;

pub const QUEUE: &str = "shop";

/// A process that is killed when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Server {
    process: Option<Running>,
    port: u16,
    pub folder: TempDir,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It keeps all in memory.
    Plain,
    /// It can be restarted.
    Durable,
    /// It hands out a task at once, and not at most 20 times a second.
    Quick,
}

impl Server {
    pub async fn start() -> Self {
        Self::with(Kind::Plain).await
    }

    pub async fn with(kind: Kind) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut server = Self { process: None, port, folder: tempfile::tempdir().unwrap(), kind };
        server.restart().await;
        server
    }

    pub async fn restart(&mut self) {
        self.process = None;
        let mut command = self.command();
        command.args([
            "server",
            "start-dev",
            "--headless",
            "--ip",
            "127.0.0.1",
            "--log-level",
            "never",
        ]);
        command.args(["--port", &self.port.to_string()]).stdout(Stdio::null());
        if self.kind == Kind::Quick {
            command.args(["--dynamic-config-value", "history.transferProcessorMaxPollRPS=10000"]);
        } else if self.kind == Kind::Durable {
            command.arg("--db-filename").arg(self.folder.path().join("temporal.db"));
        }
        self.process = Some(Running(command.spawn().unwrap()));
        for _ in 0..600 {
            if let Some(client) = self.connect().await
                && client.count_workflows("", Default::default()).await.is_ok()
            {
                return;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        panic!("Temporal's server does not answer");
    }

    /// Temporal's own command, for this server.
    pub fn command(&self) -> Command {
        let program =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/temporal/bin/temporal");
        assert!(program.exists(), "this needs {}, which .ci/run installs", program.display());
        self.configured(Command::new(program))
    }

    pub fn configured(&self, mut command: Command) -> Command {
        command.env("TEMPORAL_ADDRESS", format!("127.0.0.1:{}", self.port));
        command.env("TEMPORAL_VERSION_CHECK_DISABLED", "1").env_remove("AGENTBIND_TEMPORAL_KEY");
        command.env("HOME", self.folder.path());
        command
    }

    async fn connect(&self) -> Option<Client> {
        let url = Url::parse(&format!("http://127.0.0.1:{}", self.port)).unwrap();
        let connection =
            Connection::connect(ConnectionOptions::new(url).identity("test").build()).await.ok()?;
        Client::new(connection, ClientOptions::new("default").build()).ok()
    }

    /// Each has a connection of its own, as each worker needs.
    pub async fn client(&self) -> Client {
        self.connect().await.unwrap()
    }

    pub async fn temporal(&self) -> Temporal {
        Temporal::new(self.client().await, QUEUE)
    }
}
