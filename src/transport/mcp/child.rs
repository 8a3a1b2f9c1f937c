//! A server that runs as a child process, gets no secret that is not its own, and does not
//! outlive its client.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::sync::{Arc, Mutex, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use agentbind_core::credential::PROVIDER_KEYS;
use rmcp::transport::child_process::process_wrap::tokio as wrap;

use super::stdio::Pipes;
use crate::lock::lock;
use crate::secret::{Credential, Secrets};
use crate::transport::Error;
use crate::transport::endpoint::not_sent;

type Process = Mutex<Box<dyn wrap::ChildWrapper>>;

/// The thread that passes on a process's standard error.
type Log = Option<JoinHandle<()>>;

/// Every server that this program runs. `None` once they were killed, so that no other starts.
static RUNNING: Mutex<Option<Vec<Weak<Process>>>> = Mutex::new(Some(Vec::new()));

/// Ends every server process, for a program that must exit without dropping its clients.
pub fn kill_servers() {
    // The lock is held to the end, so that a second caller does not exit before that.
    let mut running = lock(&RUNNING);
    end(&running.take().iter().flatten().filter_map(Weak::upgrade).collect::<Vec<_>>());
}

/// Starts the server, as often as it is needed.
pub(super) struct Launcher {
    /// Without the arguments, which may hold a secret.
    pub program: String,
    /// Those of its command, and of the runs that use it.
    pub secrets: Arc<Mutex<Secrets>>,
    /// The variables that it is given by name.
    given: Vec<OsString>,
    /// Whether the caller has said where its standard error goes.
    has_own_stderr: bool,
    command: Mutex<wrap::CommandWrap>,
}

impl Launcher {
    pub fn new(mut command: std::process::Command, credentials: &[Credential]) -> Self {
        let program = command.get_program().display().to_string();
        let given = command.get_envs().map(|(name, _)| name.to_owned()).collect();
        // A command has no other way to tell.
        let has_own_stderr = format!("{command:#?}").contains("\n    stderr: ");
        let mut secrets = Secrets::default();
        secrets.add_credentials(credentials);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let secrets = Arc::new(secrets.into());
        Self { program, secrets, given, has_own_stderr, command: Mutex::new(in_own_group(command)) }
    }

    pub fn launch(&self) -> Result<(Child, Pipes), Error> {
        let cannot_start =
            |why: String| not_sent(format!("cannot start `{}`: {why}", self.program));
        let mut running = lock(&RUNNING);
        let running =
            running.as_mut().ok_or_else(|| cannot_start("the program is ending".into()))?;
        let (mut process, log) = self.spawn().map_err(|error| cannot_start(error.to_string()))?;
        let stdout = process.stdout().take().expect("standard output is piped");
        let stdin = process.stdin().take().expect("standard input is piped");
        let child = Child(Arc::new(Mutex::new(process)), log);
        running.retain(|process| process.strong_count() > 0);
        running.push(Arc::downgrade(&child.0));
        Ok((child, (Box::new(stdout), Box::new(stdin))))
    }

    fn spawn(&self) -> io::Result<(Box<dyn wrap::ChildWrapper>, Log)> {
        let mut command = lock(&self.command);
        for (name, value) in std::env::vars_os().filter(|(name, _)| !self.given.contains(name)) {
            let (text, value) = (name.to_string_lossy(), value.to_string_lossy());
            if PROVIDER_KEYS.contains(&&*text) || lock(&self.secrets).is_held_by(&text, &value) {
                command.command_mut().env_remove(name);
            }
        }
        if self.has_own_stderr {
            return Ok((command.spawn()?, None));
        }
        let ((reader, writer), secrets) = (io::pipe()?, Arc::clone(&self.secrets));
        command.command_mut().stderr(writer);
        let process = command.spawn();
        // The pipe ends only when this copy of it is closed too.
        command.command_mut().stderr(Stdio::null());
        let log = std::thread::Builder::new().spawn(move || pass_on(reader, &secrets))?;
        Ok((process?, Some(log)))
    }
}

/// Runs a command of a workflow's step, and gives how it ended, or `None` at the time limit.
/// `read` gets its output. Whatever it has started ends with it, or when the future is dropped.
#[cfg(feature = "workflow")]
pub(crate) async fn run_to_end(
    mut command: std::process::Command,
    limit: Duration,
    read: impl FnOnce(io::PipeReader) + Send + 'static,
) -> io::Result<Option<std::process::ExitStatus>> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let (child, start) = {
        let mut running = lock(&RUNNING);
        let running = running.as_mut().ok_or_else(|| io::Error::other("the program is ending"))?;
        let mut child = Child(Arc::new(Mutex::new(in_own_group(command).spawn()?)), None);
        running.retain(|process| process.strong_count() > 0);
        running.push(Arc::downgrade(&child.0));
        child.1 = Some(std::thread::Builder::new().spawn(move || read(reader))?);
        (child, Instant::now())
    };
    while is_running(&child.0) && start.elapsed() < limit {
        tokio::time::sleep(10 * POLL).await;
    }
    lock(&child.0).inner_mut().try_wait()
}

/// Launchers such as npx start the real program as a child of their own.
fn in_own_group(command: std::process::Command) -> wrap::CommandWrap {
    let mut command = wrap::CommandWrap::from(tokio::process::Command::from(command));
    #[cfg(unix)]
    command.wrap(wrap::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(wrap::JobObject);
    command
}

/// Copies a child's standard error to this program's, line by line and without secrets.
fn pass_on(log: impl Read, secrets: &Mutex<Secrets>) {
    const LONGEST_LINE: u64 = 1 << 20;
    let (mut log, mut line) = (BufReader::new(log), Vec::new());
    while (&mut log).take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
        let (text, mut named) = (String::from_utf8_lossy(&line), Secrets::default());
        let text = lock(secrets).hide_text(&text);
        named.add_from_text(&text);
        // The child must not be held up if nobody reads.
        let _ = io::stderr().write_all(named.hide_text(&text).as_bytes());
        line.clear();
    }
}

/// A process and all that it started.
pub(super) struct Child(Arc<Process>, Log);

const POLL: Duration = Duration::from_millis(1);

/// How long a process has after SIGTERM, and again after it is killed.
const GRACE: Duration = Duration::from_secs(1);

impl Child {
    /// It polls, since a wait would hold the lock that [`kill_servers`] needs.
    pub async fn exited(&mut self) {
        while is_running(&self.0) {
            tokio::time::sleep(POLL).await;
        }
    }
}

impl Drop for Child {
    /// rmcp kills from a spawned task, which never runs if the program is on its way out.
    fn drop(&mut self) {
        end(std::slice::from_ref(&self.0));
        // Its last words may say why it ended.
        wait_while(|| self.1.as_ref().is_some_and(|log| !log.is_finished()));
    }
}

fn is_running(process: &Process) -> bool {
    matches!(lock(process).inner_mut().try_wait(), Ok(None))
}

/// Asks the processes to end, and kills what is left.
fn end(processes: &[Arc<Process>]) {
    #[cfg(unix)]
    {
        const SIGTERM: i32 = 15;
        // It finds out whether any of a group is left, as a launcher may end before its server.
        // Signal 0 cannot be sent from here, and this one is ignored unless it is asked for.
        const SIGWINCH: i32 = 28;
        let signal = |process: &Process, signal| lock(process).signal(signal).is_ok();
        let asked: Vec<_> = processes.iter().filter(|it| signal(it, SIGTERM)).collect();
        wait_while(|| asked.iter().any(|it| is_running(it) || signal(it, SIGWINCH)));
    }
    processes.iter().for_each(|process| drop(lock(process).start_kill()));
    wait_while(|| processes.iter().any(|process| is_running(process)));
}

fn wait_while(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while holds() && start.elapsed() < GRACE {
        std::thread::sleep(POLL);
    }
}
