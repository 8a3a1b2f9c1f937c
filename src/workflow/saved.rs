//! `SavedRun`, which tells what a state file holds without the run's workflow.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command::failed_ending;
use super::state::RunState;
use super::store::RunFile;
use super::{Error, Event, Status};
use crate::approval::Decision;
use crate::journal::history::History;

/// A workflow's run as it was last saved, which is what `agentbind inspect` shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SavedRun {
    /// The id of its workflow.
    pub workflow: String,
    /// Its own id.
    pub id: String,
    /// Where it stands.
    pub status: Status,
    /// The id of the step that it is at, or ended with.
    pub step: String,
    /// The folder that it began in.
    pub folder: PathBuf,
    /// Its workspace, once a step has bound one.
    pub workspace: Option<PathBuf>,
    /// All that has happened, oldest first, each with the id of its step.
    pub events: Vec<(String, Event)>,
    /// What a person has decided since, which takes effect when the run is loaded.
    pub decision: Option<Decision>,
    /// Its turns and calls, how it last stopped, and what it [waits](History::waiting) for.
    pub history: History,
}

impl SavedRun {
    /// Reads a state file, also while a run is using it.
    ///
    /// # Errors
    ///
    /// If the file is missing, cannot be read, or holds no workflow's run.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = RunFile::peek(path.as_ref(), &Arc::default()).map_err(Error::of_file)?;
        let fields = file.journal.state();
        let (decision, state) = (file.decision(&fields), RunState::unchecked(fields)?);
        let RunState {
            workflow, id, status, step, start_folder: folder, workspace, history, ..
        } = state;
        let events = history.into_iter().map(|it| (it.step, it.event)).collect();
        let mut history = History::of(&file.journal);
        for call in history.calls.iter_mut().filter(|it| it.error.is_none()) {
            let result = call.result.as_ref().and_then(|it| it.text());
            call.error = result.and_then(|it| failed_ending(&call.tool, &it).map(str::to_owned));
        }
        Ok(Self { workflow, id, status, step, folder, workspace, events, decision, history })
    }
}
