//! The records of a journal and of a recording, as JSON.

use agentbind_core::words;
use serde_json::{Map, Value, json};

use crate::transport::{Error, Reply};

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

/// Adds how a call ended to its record.
pub(crate) fn add_outcome(record: &mut Value, outcome: Result<&Reply, &Error>) {
    let error = match outcome {
        Ok(reply) => return add_reply(record, "result", reply),
        Err(error) => error,
    };
    let (kind, status) = (error.kind().as_str(), error.status());
    record["error"] = json!({ "kind": kind, "status": status, "message": error.message() });
    if let Some(code) = error.code() {
        record["error"]["code"] = code.into();
    }
    if let Some(reply) = error.reply() {
        add_reply(&mut record["error"], "data", reply);
    }
}

/// The reply in the record of a call that finished.
pub(crate) fn reply(record: &Value) -> Option<Reply> {
    read_reply(record, "result")
}

/// The error in the record of a call that failed.
pub(crate) fn error(record: &Value) -> Option<Error> {
    let saved = record.get("error")?;
    let mut error = Error::new(saved["kind"].as_str()?.parse().ok()?, saved["message"].as_str()?);
    (error.status, error.code) = (status(saved), saved["code"].as_i64());
    error.reply = read_reply(saved, "data").map(Box::new);
    Some(error)
}

fn add_reply(record: &mut Value, key: &str, reply: &Reply) {
    record[key] = reply.value().clone();
    let parts = [
        ("status", reply.status().map(Value::from)),
        ("headers", reply.headers().next().map(|_| reply.headers_as_json())),
        ("content", reply.content().first().map(|_| reply.content().into())),
        ("meta", reply.meta().cloned()),
    ];
    for (key, part) in parts {
        if let Some(part) = part {
            record[key] = part;
        }
    }
}

fn read_reply(record: &Value, key: &str) -> Option<Reply> {
    let mut reply = Reply::new(record.get(key)?.clone());
    (reply.status, reply.meta) = (status(record), record.get("meta").cloned());
    reply.content = record["content"].as_array().cloned().unwrap_or_default();
    for (name, values) in record["headers"].as_object().unwrap_or(&Map::new()) {
        let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
        reply = values
            .iter()
            .filter_map(Value::as_str)
            .fold(reply, |all, it| all.with_header(name, it));
    }
    Some(reply)
}

fn status(record: &Value) -> Option<u16> {
    record["status"].as_u64()?.try_into().ok()
}
