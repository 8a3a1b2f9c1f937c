//! The settings of a client that decide what a run does next. A run keeps those that it began with.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Client;

/// The replies to the calls in flight all come into one history, which must have room for the largest.
const MOST_OVERLAP: usize = 12;

#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    routes: BTreeMap<String, String>,
    over_mcp: BTreeSet<String>,
    secrets: Vec<String>,
    max_response_bytes: usize,
    retries: u32,
    corrections: u32,
    max_retry_wait: Duration,
    overlap: usize,
    max_calls: usize,
    poll_every: Duration,
    poll_deadline: Duration,
}

impl Settings {
    pub fn of(client: &Client) -> Self {
        Self {
            routes: client.routes.clone(),
            over_mcp: client.over_mcp.clone(),
            secrets: client.secret_parameters.clone(),
            max_response_bytes: client.limits.max_response_bytes,
            retries: client.retries,
            corrections: client.corrections,
            max_retry_wait: client.max_retry_wait,
            overlap: client.overlap.min(MOST_OVERLAP),
            max_calls: client.max_calls,
            poll_every: client.poll_every,
            poll_deadline: client.poll_deadline,
        }
    }

    /// The client keeps any name that it has come to hold secret since.
    pub fn apply(&self, mut client: Client) -> Client {
        (client.routes, client.over_mcp) = (self.routes.clone(), self.over_mcp.clone());
        (self.secrets.iter().fold(client, Client::secret))
            .max_response_bytes(self.max_response_bytes)
            .retries(self.retries)
            .corrections(self.corrections)
            .max_retry_wait(self.max_retry_wait)
            .overlap(self.overlap)
            .max_calls(self.max_calls)
            .poll_every(self.poll_every)
            .poll_deadline(self.poll_deadline)
    }
}
