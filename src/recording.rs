//! A file of real calls and their outcomes, to replay and to learn schemas from.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::{Map, Value, json};

use crate::lock::lock;
use crate::recipe::Cause;
use crate::saved::Format;
use crate::transport::{Error, ErrorKind};

const FORMAT: Format = Format { name: "agentbind recording", version: 1 };

/// A call and how it ended, after any retries and polling. Secrets are already hidden.
#[derive(Clone, Debug)]
pub struct RecordedCall {
    /// The catalog that lists the tool.
    pub catalog: Option<String>,
    /// The tool's name.
    pub tool: String,
    /// What it was sent.
    pub arguments: Value,
    /// What came back.
    pub outcome: Result<Value, Error>,
}

impl RecordedCall {
    fn to_json(&self) -> Value {
        let mut call =
            json!({ "catalog": self.catalog, "tool": self.tool, "arguments": self.arguments });
        match &self.outcome {
            Ok(result) => call["result"] = result.clone(),
            Err(error) => {
                let (kind, status) = (error.kind().as_str(), error.status());
                call["error"] =
                    json!({ "kind": kind, "status": status, "message": error.message() });
            }
        }
        call
    }

    fn from_json(call: &Value) -> Option<Self> {
        let outcome = match (call.get("result"), call.get("error")) {
            (Some(result), None) => Ok(result.clone()),
            (None, Some(saved)) => {
                let kind: ErrorKind = saved["kind"].as_str()?.parse().ok()?;
                let mut error = Error::new(kind, saved["message"].as_str()?);
                error.status = saved["status"].as_u64().and_then(|status| status.try_into().ok());
                Err(error)
            }
            _ => return None,
        };
        Some(Self {
            catalog: call["catalog"].as_str().map(str::to_owned),
            tool: call["tool"].as_str()?.to_owned(),
            arguments: call.get("arguments")?.clone(),
            outcome,
        })
    }
}

/// The calls in a recording, or why it cannot be read.
pub fn read_recording(path: &Path) -> Result<Vec<RecordedCall>, String> {
    let calls = saved_calls(path)?.ok_or("it is missing or empty")?;
    let read = |(index, call)| {
        RecordedCall::from_json(call).ok_or_else(|| format!("it is damaged at `/calls/{index}`"))
    };
    calls.iter().enumerate().map(read).collect()
}

fn saved_calls(path: &Path) -> Result<Option<Vec<Value>>, String> {
    let calls = |mut document: Map<String, Value>| match document.remove("calls") {
        Some(Value::Array(calls)) => Ok(calls),
        _ => Err("it is damaged: `calls` is not an array".to_owned()),
    };
    FORMAT.read(path)?.map(calls).transpose()
}

/// Keeps the calls of a client and of its clones.
pub(crate) struct Recorder {
    path: PathBuf,
    /// Empty until the first run opens the file.
    document: Mutex<Map<String, Value>>,
}

impl Recorder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, document: Mutex::default() }
    }

    /// Starts the file afresh, or after the calls of the run that is resumed. A file that is not a
    /// recording is never replaced.
    pub fn open(&self, is_resumed: bool) -> Result<(), Cause> {
        let mut document = lock(&self.document);
        if !document.is_empty() {
            return Ok(());
        }
        let earlier = saved_calls(&self.path).map_err(|reason| self.unusable(reason))?;
        let mut calls = earlier.filter(|_| is_resumed).unwrap_or_default();
        // The calls that stopped the earlier run are made again, and a replay must not stop there.
        calls.retain(|call| call.get("error").is_none());
        let opened = Map::from_iter([("calls".to_owned(), calls.into())]);
        FORMAT.write(&self.path, &opened).map_err(|reason| self.unusable(reason))?;
        *document = opened;
        Ok(())
    }

    pub fn add(&self, call: &RecordedCall) -> Result<(), Cause> {
        let mut document = lock(&self.document);
        if let Some(Value::Array(calls)) = document.get_mut("calls") {
            calls.push(call.to_json());
        }
        FORMAT.write(&self.path, &document).map_err(|reason| self.unusable(reason))
    }

    fn unusable(&self, reason: String) -> Cause {
        Cause::File { path: self.path.clone(), reason }
    }
}
