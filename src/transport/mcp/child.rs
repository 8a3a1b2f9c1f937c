//! A server that runs as a child process, and does not outlive its client.

use std::process::Stdio;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rmcp::transport::child_process::process_wrap::tokio as wrap;

use super::session::Pipes;
use crate::lock::lock;
use crate::transport::Error;
use crate::transport::endpoint::not_sent;

/// Starts the server, as often as it is needed.
pub(super) struct Launcher {
    /// Without the arguments, which may hold a secret.
    pub program: String,
    command: Mutex<wrap::CommandWrap>,
}

impl Launcher {
    pub fn new(mut command: std::process::Command) -> Self {
        let program = command.get_program().display().to_string();
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut command = wrap::CommandWrap::from(tokio::process::Command::from(command));
        // Launchers such as npx start the real server as a child of their own.
        #[cfg(unix)]
        command.wrap(wrap::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(wrap::JobObject);
        Self { program, command: Mutex::new(command) }
    }

    pub fn launch(&self) -> Result<(Child, Pipes), Error> {
        let spawned = lock(&self.command).spawn();
        let cannot_start = |error| not_sent(format!("cannot start `{}`: {error}", self.program));
        let mut child = Child(spawned.map_err(cannot_start)?);
        let stdout = child.0.stdout().take().expect("standard output is piped");
        let stdin = child.0.stdin().take().expect("standard input is piped");
        Ok((child, (Box::new(stdout), Box::new(stdin))))
    }
}

/// A process and all that it started.
pub(super) struct Child(Box<dyn wrap::ChildWrapper>);

impl Child {
    pub async fn exited(&mut self) {
        let _ = self.0.inner_mut().wait().await;
    }
}

impl Drop for Child {
    /// rmcp kills from a spawned task, which never runs if the program is on its way out.
    fn drop(&mut self) {
        let _ = self.0.start_kill();
        let killed = Instant::now();
        while matches!(self.0.inner_mut().try_wait(), Ok(None))
            && killed.elapsed() < Duration::from_secs(1)
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
