//! The records of a journal and of a recording, as JSON.

use std::hash::{BuildHasher, RandomState};

use agentbind_core::words;
use serde_json::{Value, json};

use crate::transport::Reply;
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
    "/url_path",
    "/error/message",
    "/error/url",
    "/error/data",
    "/error/headers",
    "/error/content",
    "/error/meta",
    "/error/url_path",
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
        /// A step of several calls has its result.
        Whole = "whole",
    }
}

impl Kind {
    pub(super) fn of(record: &Value) -> Option<Self> {
        record["record"].as_str()?.parse().ok()
    }
}

/// Which of the calls of its step a call is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Position {
    /// From 0.
    pub element: Option<usize>,
    /// From 1.
    pub page: Option<usize>,
}

impl Position {
    /// That of a step's only call, or of the step as a whole.
    pub const ONLY: Self = Self { element: None, page: None };

    pub fn element(index: usize) -> Self {
        Self { element: Some(index), page: None }
    }

    pub fn without_page(self) -> Self {
        Self { page: None, ..self }
    }

    pub fn is_first(self) -> bool {
        self.element.unwrap_or(0) == 0 && self.page.unwrap_or(1) == 1
    }
}

/// One call of a run: a step, or one element or page of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CallId {
    pub step: String,
    pub position: Position,
}

impl CallId {
    pub fn step(id: &str) -> Self {
        Self::at(id, Position::ONLY)
    }

    pub fn at(step: &str, position: Position) -> Self {
        Self { step: step.to_owned(), position }
    }

    pub(super) fn of(record: &Value) -> Option<Self> {
        let [element, page] = ["element", "page"].map(|key| record[key].as_u64()?.try_into().ok());
        Some(Self::at(record["step"].as_str()?, Position { element, page }))
    }

    /// The start of a record about this call.
    pub fn record(&self, kind: Kind) -> Value {
        let mut record = json!({ "record": kind.as_str(), "step": self.step });
        for (key, number) in [("element", self.position.element), ("page", self.position.page)] {
            if let Some(number) = number {
                record[key] = number.into();
            }
        }
        record
    }
}

/// The reply in the record of a call that finished, or whose failure was tolerated.
pub(crate) fn ending(record: &Value) -> Option<Reply> {
    reply(record).or_else(|| Some(Reply::tolerated(&error(record)?)))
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
