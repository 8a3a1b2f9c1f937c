//! A transport that answers from a recording.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::journal::recording::{RecordedCall, read_recording};
use crate::lock::lock;
use crate::transport::{Call, Error, ErrorKind, Reply, Server, Transport};

/// Answers calls from a file that [`Client::record`](crate::Client::record) or
/// `agentbind run --record` wrote.
///
/// A call gets the first unused answer with the same tool and arguments. A secret, which is not in
/// the file, matches any value. Clones share what is left.
#[derive(Clone, Debug)]
pub struct Replay {
    calls: Arc<Mutex<Calls>>,
}

/// Calls come in about the order of the recording, so the search for one ends early.
#[derive(Debug)]
struct Calls {
    unused: VecDeque<RecordedCall>,
    used: Vec<RecordedCall>,
}

impl Replay {
    /// Reads a recording.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is not a recording of a version that is known.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let calls = read_recording(path).map_err(|reason| {
            io::Error::other(format!("cannot replay `{}`: {reason}", path.display()))
        })?;
        let calls = Calls { unused: calls.into(), used: Vec::new() };
        Ok(Self { calls: Arc::new(Mutex::new(calls)) })
    }

    /// How many recorded calls have not been made. Zero shows that the code made them all.
    pub fn remaining(&self) -> usize {
        lock(&self.calls).unused.len()
    }
}

impl Transport for Replay {
    fn server(&self) -> Server {
        Server::offline()
    }

    async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
        for file in call.arguments.files() {
            file.hash().await.map_err(|error| call.transfer.meter.fail(&error))?;
        }
        let mut calls = lock(&self.calls);
        let position = calls.unused.iter().position(|recorded| answers(recorded, call));
        if let Some(recorded) = position.and_then(|it| calls.unused.remove(it)) {
            let outcome = recorded.outcome.clone();
            calls.used.push(recorded);
            return outcome;
        }
        // A failure is recorded once, after its retries, so it answers those too.
        let last = calls.used.iter().rfind(|recorded| answers(recorded, call));
        let repeated_failure = last.and_then(|recorded| recorded.outcome.clone().err());
        Err(repeated_failure.unwrap_or_else(|| {
            let (tool, arguments) = (call.tool.name.as_str(), call.arguments);
            let message = format!("the recording has no unused call of `{tool}` with {arguments}");
            Error::new(ErrorKind::NotSent, message)
        }))
    }
}

fn answers(recorded: &RecordedCall, call: Call<'_>) -> bool {
    let catalogs = recorded.catalog.as_deref().zip(call.tool.catalog.as_deref());
    recorded.tool == call.tool.name
        && catalogs.is_none_or(|(recorded, called)| recorded == called)
        && recorded.was_sent(call.arguments)
}
