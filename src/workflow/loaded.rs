//! What `agentbind run` needs beyond the public interface, since it reads a workflow from its file.

use std::path::Path;
use std::sync::Arc;

use agentbind_core::plan::ToolInfo;
use agentbind_core::recipe::Protocol;
use serde_json::Value;

use super::dispatch::Steps;
use super::state::RunState;
use super::store::{RunFile, Store};
use super::{Error, Run, WorkflowInfo, local};
use crate::approval::Approval;
use crate::cause::Cause;
use crate::journal::history::RunStatus;
use crate::journal::record::Kind;
use crate::journal::workflow::question;
use crate::lock::lock;
use crate::secret::Piece;
use crate::{Client, recipe};

/// A step by its place in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepAt(pub usize);

impl Steps for StepAt {
    /// A [`LoadedRun`] is given its workflow instead.
    const WORKFLOW: &'static WorkflowInfo = &WorkflowInfo::DEFAULT;

    fn at(index: usize) -> Self {
        Self(index)
    }
}

/// It keeps whatever data a program has saved with it.
pub type LoadedRun = Run<StepAt, Value>;

#[doc(hidden)]
impl LoadedRun {
    /// A new run that has no file.
    pub fn start(workflow: &'static WorkflowInfo, input: String) -> Self {
        Self::of(workflow, (RunState::new(workflow, input), Value::Null))
    }

    /// Locks a file, and gives its run. That is a new one, which is not saved yet, if `input` gives
    /// the input of one. It is asked with the run that the file holds, which gets back the secrets
    /// that `text` has.
    pub fn open<E: From<Error>>(
        workflow: &'static WorkflowInfo,
        (path, text): (&Path, Option<&str>),
        input: impl FnOnce(Option<&Self>) -> Result<Option<String>, E>,
    ) -> Result<Self, E> {
        let secrets = Arc::default();
        let mut file = RunFile::open(path, &secrets).map_err(Error::of_file)?;
        let mut run = if file.journal.states.is_empty() {
            let run = Self::start(workflow, input(None)?.unwrap_or_default());
            file.journal.clear();
            *lock(&run.machine.store) = Store::holding(path, file, 0);
            run
        } else {
            text.inspect(|it| file.recognize(it));
            let mut run = Self::from_file(workflow, (file, Arc::clone(&secrets)), Some(path))?;
            if let Some(input) = input(Some(&run))? {
                run.machine.state = RunState::new(workflow, input);
                *run.data_mut() = Value::Null;
                let store = &mut *lock(&run.machine.store);
                store.held().inspect(|it| lock(it).journal.clear());
                (store.settled, store.open_writes) = (0, Vec::new());
            }
            run
        };
        run.machine.secrets = secrets;
        Ok(run)
    }

    /// The request that it was started with, if no secret was taken out of that.
    pub fn input(&self) -> Option<&str> {
        Some(self.machine.state.input.as_str()).filter(|it| !it.contains("[secret "))
    }

    /// Whether its request lacks a secret that the same request would have given back.
    pub fn lacks_part_of_input(&self) -> bool {
        let Some(file) = lock(&self.machine.store).held() else { return false };
        let file = lock(&file);
        let mut marks = file.journal.marks().filter(|it| it.is_under("/state/input"));
        marks.any(|it| {
            it.name.starts_with("input.")
                && self.machine.state.input.contains(&*Piece::Secret(it.clone()).shown())
        })
    }

    pub fn start_folder(&self) -> &Path {
        &self.machine.state.start_folder
    }

    /// Learns the client's credentials, and has its recording go on from what the file knows of.
    pub fn use_client(&self, client: &Client) -> Result<(), Error> {
        lock(&self.machine.secrets).add_credentials(&client.credentials());
        let both = lock(&self.machine.store).held().zip(client.recorder.as_ref());
        both.map_or(Ok(()), |(file, it)| lock(&file).record_with(it).map_err(Error::of_file))
    }

    /// Whether the client's recording lacks calls that the run has made without it.
    pub fn is_missing_from_recording(&self) -> bool {
        let file = lock(&self.machine.store).held();
        file.is_some_and(|it| lock(&it).is_missing_from_recording())
    }

    /// The text without the secrets that the run has met.
    pub fn redact(&self, text: &str) -> String {
        let secrets = &mut *lock(&self.machine.secrets);
        secrets.add_from_text(text);
        secrets.hide_text(text)
    }

    /// What it asks a person, if it waits for one.
    pub fn question(&self) -> Option<Approval> {
        let saved = self.machine.state.saved(&(), &mut lock(&self.machine.secrets)).ok()?;
        Some(Approval::of(&question(&saved.fields)?, std::iter::empty()))
    }

    /// Notes in its file why it has stopped.
    pub fn stop(&self, status: RunStatus, message: &str) {
        let end = Kind::End.record().with("status", status.as_str()).with("message", message);
        let file = lock(&self.machine.store).held();
        // The cause matters more to the caller than a failure to save it.
        let _ = file.map(|it| lock(&it).append(end, false));
    }
}

/// Adds what a person or a server has said to the client's recording.
#[doc(hidden)]
pub async fn remember(
    client: &Client,
    (name, arguments): (&str, Value),
    said: Value,
) -> Result<(), recipe::Error> {
    local::remember(client, local::tool(name, true), arguments, said).await
}

/// What they said, if the client replays a recording that has it.
#[doc(hidden)]
pub async fn recall(
    client: &Client,
    (name, arguments): (&str, Value),
) -> Result<Option<Value>, recipe::Error> {
    local::recall(client, local::tool(name, true), arguments).await
}

/// The tools that the MCP server for a catalog lists.
#[doc(hidden)]
pub async fn server_tools(client: &Client, catalog: &str) -> Result<Vec<Value>, Cause> {
    let tool = ToolInfo { catalog: Some(catalog.to_owned()), ..ToolInfo::default() };
    let missing = || Cause::NoTransport { protocol: Protocol::Mcp };
    let backend = &client.transport_for(&tool, Protocol::Mcp).ok_or_else(missing)?.server.backend;
    // A child process must not inherit them.
    backend.shared_secrets().inspect(|it| lock(it).add_credentials(&client.credentials()));
    backend.list_tools().await.map_err(Cause::Call)?.ok_or_else(missing)
}
