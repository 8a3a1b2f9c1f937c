//! The records of a journal and of a recording, as JSON.

use std::hash::{BuildHasher, RandomState};

use agentbind_core::words;
use serde_json::{Value, json};

pub(crate) use crate::transport::record::{add_outcome, error, reply};

/// The parts of a record that come from a caller or a server, and so may hold a secret.
pub(crate) const DATA: &[&str] = &[
    "/steps",
    "/inputs",
    "/arguments",
    "/result",
    "/headers",
    "/content",
    "/meta",
    "/error/message",
    "/error/data",
    "/error/headers",
    "/error/content",
    "/error/meta",
];

words! {
    /// What a record of a journal says.
    Kind {
        /// What the run is: its recipe, steps and inputs.
        Run = "run",
        /// Where each step is sent.
        Servers = "servers",
        /// A call is about to be sent.
        Sent = "sent",
        /// A call has its result.
        Finished = "finished",
        /// An attempt at a call has failed.
        Failed = "failed",
        /// A result that a call used has changed.
        Outdated = "outdated",
    }
}

impl Kind {
    pub(super) fn of(record: &Value) -> Option<Self> {
        record["record"].as_str()?.parse().ok()
    }
}

/// One call of a run: a step, or one element or page of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CallId {
    pub step: String,
    pub element: Option<u64>,
    pub page: Option<u64>,
}

impl CallId {
    pub fn step(id: &str) -> Self {
        Self { step: id.to_owned(), element: None, page: None }
    }

    pub(super) fn of(record: &Value) -> Option<Self> {
        let (element, page) = (record["element"].as_u64(), record["page"].as_u64());
        Some(Self { element, page, ..Self::step(record["step"].as_str()?) })
    }

    /// The start of a record about this call.
    pub fn record(&self, kind: Kind) -> Value {
        let mut record = json!({ "record": kind.as_str(), "step": self.step });
        for (key, number) in [("element", self.element), ("page", self.page)] {
            if let Some(number) = number {
                record[key] = number.into();
            }
        }
        record
    }
}

pub(super) fn is_sound_run(run: &Value) -> bool {
    run["recipe"].is_string()
        && run["salt"].is_string()
        && run["steps"].is_object()
        && run["inputs"].is_object()
}

/// The record with which a journal starts.
pub(crate) fn run_record(recipe: &str, salt: &str, steps: Value, inputs: Value) -> Value {
    json!({ "record": Kind::Run.as_str(), "recipe": recipe, "salt": salt, "steps": steps, "inputs": inputs })
}

/// The standard library seeds its hashers from the system's source of randomness.
pub(super) fn new_salt() -> String {
    let hasher = RandomState::new();
    format!("{:016x}{:016x}", hasher.hash_one(0), hasher.hash_one(1))
}
