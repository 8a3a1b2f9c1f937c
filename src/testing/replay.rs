//! A transport that answers from a recording.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::journal::recording::{RecordedCall, read_recording};
use crate::lock::lock;
use crate::transport::{Call, Error, ErrorKind, Reply, Transport};

/// Answers calls from a file that [`Client::record`](crate::Client::record) or
/// `agentbind run --record` wrote.
///
/// A call gets the first unused answer with the same tool and arguments. A secret, which is not in
/// the file, matches any value. Clones share what is left.
#[derive(Clone, Debug)]
pub struct Replay {
    /// Each with whether it has been used.
    calls: Arc<Mutex<Vec<(RecordedCall, bool)>>>,
}

impl Replay {
    /// Reads a recording.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let calls = read_recording(path).map_err(|reason| {
            io::Error::other(format!("cannot replay `{}`: {reason}", path.display()))
        })?;
        let calls = calls.into_iter().map(|call| (call, false)).collect();
        Ok(Self { calls: Arc::new(Mutex::new(calls)) })
    }

    /// How many recorded calls have not been made. Zero shows that the code made them all.
    pub fn remaining(&self) -> usize {
        lock(&self.calls).iter().filter(|(_, is_used)| !is_used).count()
    }
}

impl Transport for Replay {
    async fn call(&self, call: Call<'_>) -> Result<Value, Error> {
        self.reply(call).await?.json.parse().map_err(Error::broken)
    }

    fn is_offline(&self) -> bool {
        true
    }

    async fn reply(&self, call: Call<'_>) -> Result<Reply, Error> {
        let mut calls = lock(&self.calls);
        let mut repeated_failure = None;
        for (recorded, is_used) in calls.iter_mut().filter(|(recorded, _)| answers(recorded, call))
        {
            if !std::mem::replace(is_used, true) {
                return recorded.outcome.clone();
            }
            // A failure is recorded once, after its retries, so it answers those too.
            repeated_failure = recorded.outcome.clone().err();
        }
        Err(repeated_failure.unwrap_or_else(|| {
            let (tool, arguments) = (call.tool.name, call.arguments);
            let message = format!("the recording has no unused call of `{tool}` with {arguments}");
            Error::new(ErrorKind::NotSent, message)
        }))
    }
}

fn answers(recorded: &RecordedCall, call: Call<'_>) -> bool {
    let catalogs = recorded.catalog.as_deref().zip(call.tool.catalog);
    recorded.tool == call.tool.name
        && catalogs.is_none_or(|(recorded, called)| recorded == called)
        && recorded.was_sent(call.arguments)
}
