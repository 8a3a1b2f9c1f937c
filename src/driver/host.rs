//! What a durable engine does for the driver, in place of a state file, a timer and the transports.
//!
//! The driver then touches nothing outside itself, so the engine can replay it. Each attempt at a
//! call is handed out as JSON, and [`deliver`](super::deliver) makes it wherever the engine likes.

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::client::Sleep;
use crate::clock::Clock;
use crate::journal::InMemory;
use crate::json::Json;
use crate::machine::{Position, Within};
use crate::secret::{Credential, Secrets};
use crate::transport::{self, Boxed, Reply};

pub(crate) struct Host {
    pub clock: Clock,
    pub records: InMemory,
    /// Those that earlier passes of the driver knew. So a resumed run lacks none.
    pub secrets: Mutex<Secrets>,
    /// When a person last set the run going. The deadline of a poll counts from no earlier.
    pub began: Mutex<SystemTime>,
    pub sleep: Sleep,
    pub send: Box<dyn Fn(Attempt, Care) -> Boxed<'static, Delivery> + Send + Sync>,
}

/// One attempt at a call. Histories hold it, so it only gains fields that have a default.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Attempt {
    pub step: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    within: Vec<Option<usize>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<usize>,
    pub arguments: Json,
    /// That of an idempotency key.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<(String, String)>,
    /// The name and the text of each secret in it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<(String, String)>,
}

impl Attempt {
    pub fn at(step: &str, position: Position) -> Self {
        let (within, index) = (position.within.elements(), position.index());
        Self { step: step.to_owned(), within, index, ..Self::default() }
    }

    /// Enough of its position to name it.
    pub fn position(&self) -> Position {
        Position {
            within: Within::of(self.within.clone()),
            element: self.index,
            ..Position::default()
        }
    }
}

/// How an engine must treat an attempt.
#[derive(Clone, Copy, Debug)]
pub struct Care {
    /// Whether it changes nothing on its server, so that the engine may abandon it, or make it again
    /// unasked. Any other is made once, and its outcome is waited for.
    pub is_harmless: bool,
    /// If it has not begun by then, it must not be made: its idempotency key will have expired.
    pub start_within: Option<Duration>,
}

/// How an attempt ended.
pub(crate) struct Delivery {
    pub outcome: Result<Result<Reply, transport::Error>, Withheld>,
    /// Whether the server had begun a stream.
    pub has_begun: bool,
    /// The secrets in it that only the worker knew.
    pub secrets: Vec<Credential>,
}

/// An outcome that the run cannot be given.
#[derive(Serialize, Deserialize)]
pub(crate) struct Withheld {
    pub reason: String,
    pub has_succeeded: bool,
}

impl From<Result<Reply, transport::Error>> for Delivery {
    fn from(outcome: Result<Reply, transport::Error>) -> Self {
        Self { outcome: Ok(outcome), has_begun: false, secrets: Vec::new() }
    }
}
