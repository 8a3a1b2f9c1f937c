//! Ends the command on Ctrl-C and SIGTERM, with no server process left behind.
//!
//! A thread of its own waits for the signal, since the main one may be stuck in a pattern, a full
//! pipe or a read.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc;
use std::time::Duration;
use std::{io, process, thread};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::Notify;

use crate::failure::{Failure, Outcome};
use crate::output;

/// How long the main thread has to end in order, and then how long the last message may take.
const GRACE: Duration = Duration::from_millis(300);

static INTERRUPTED: Notify = Notify::const_new();
/// How many milliseconds a write in flight has besides.
static ALLOWED: AtomicU64 = AtomicU64::new(0);
static HAS_COME: AtomicBool = AtomicBool::new(false);
static IS_EXPECTED: AtomicBool = AtomicBool::new(false);

/// From now on, a signal ends the command with status 0, since that is how a server is stopped.
pub fn watch_server() -> Outcome {
    IS_EXPECTED.store(true, Ordering::Relaxed);
    watch()
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}

/// From now on, a signal ends the command with status 1.
pub fn watch() -> Outcome {
    let runtime = runtime()?;
    let mut signals = runtime.block_on(async { Signals::new() }).map_err(cannot_start)?;
    let watcher = thread::Builder::new().spawn(move || {
        runtime.block_on(async {
            signals.next().await;
            HAS_COME.store(true, Ordering::Relaxed);
            INTERRUPTED.notify_one();
            tokio::time::sleep(GRACE).await;
            let allowed = Duration::from_millis(ALLOWED.load(Ordering::Relaxed));
            if !allowed.is_zero() {
                let _ = tokio::time::timeout(allowed + GRACE, signals.next()).await;
            }
        });
        exit_now();
    });
    watcher.map(drop).map_err(cannot_start)
}

/// Puts off the end that a signal brings by this long, unless another one comes.
pub fn allow(wait: Duration) {
    ALLOWED.store(wait.as_millis() as u64, Ordering::Relaxed);
}

/// Ready once a signal that is [watched](watch) has come.
pub async fn signal() {
    INTERRUPTED.notified().await;
}

/// Runs `work` to its end. A [`signal`] drops it, and with it any server process that it owns.
pub fn until_interrupted<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    block_on(async {
        tokio::select! {
            biased;
            () = signal() => Err(interrupted()),
            outcome = work => outcome,
        }
    })
}

/// Runs `work`, which waits for the [`signal`] itself.
pub fn block_on<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    let runtime = runtime()?;
    let outcome = runtime.block_on(work);
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    if has_come() && IS_EXPECTED.load(Ordering::Relaxed) {
        exit_now();
    }
    outcome
}

fn exit_now() -> ! {
    agentbind::__private::kill_servers();
    if IS_EXPECTED.load(Ordering::Relaxed) {
        process::exit(0);
    }
    // Standard error may be the pipe that is full.
    let (reported, wait) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || reported.send(output::report(interrupted())));
    let _ = wait.recv_timeout(GRACE);
    process::exit(1)
}

pub fn interrupted() -> Failure {
    Failure::input("interrupted")
}

fn runtime() -> Outcome<Runtime> {
    Builder::new_current_thread().enable_all().build().map_err(cannot_start)
}

fn cannot_start(error: io::Error) -> Failure {
    Failure::input(format!("cannot start: {error}"))
}

/// The handlers are in place as soon as this is made.
#[cfg(unix)]
pub struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    /// It needs a runtime.
    pub fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    /// Waits for one.
    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

/// Ctrl-C.
#[cfg(windows)]
pub struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    /// It needs a runtime.
    pub fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    /// Waits for one.
    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}
