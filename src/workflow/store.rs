//! A run's state file, which is a journal as a recipe's is, and the run's hold on it.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::state::{Saved, texts};
use crate::approval::Decision;
use crate::cause::Cause;
use crate::journal::Journal;
use crate::journal::history::{Effect, RunStatus};
use crate::journal::record::{DATA, Kind};
use crate::journal::recording::Recorder;
use crate::journal::workflow::{self, Fields, PREFIX, stamp};
use crate::json::Json;
use crate::lock::lock;
use crate::secret::{Hidden, Piece, Secrets};

/// A state file that is open, and so locked.
pub(super) struct RunFile {
    pub journal: Journal,
    secrets: Arc<Mutex<Secrets>>,
    /// How many of those the file is known to be free of.
    cleared: usize,
    recorder: Option<Arc<Recorder>>,
}

pub(super) type SharedFile = Arc<Mutex<RunFile>>;

impl RunFile {
    /// Makes the file if it is missing.
    pub fn open(path: &Path, secrets: &Arc<Mutex<Secrets>>) -> Result<Self, Cause> {
        Self::of(Journal::open(path, &|_| false)?, secrets)
    }

    /// Reads it without its lock. It cannot be written.
    pub fn peek(path: &Path, secrets: &Arc<Mutex<Secrets>>) -> Result<Self, Cause> {
        Self::of(Journal::existing(path)?, secrets)
    }

    fn of(journal: Journal, secrets: &Arc<Mutex<Secrets>>) -> Result<Self, Cause> {
        if let Some(id) = journal.recipe().filter(|it| !it.starts_with(PREFIX)) {
            let id = id.escape_debug();
            return Err(journal.refusal(format!("it holds a run of the recipe `{id}`")));
        }
        Ok(Self { journal, secrets: Arc::clone(secrets), cleared: 0, recorder: None })
    }

    /// Hides the run's secrets in a record, and any new ones in the earlier records, and adds it.
    pub fn append(&mut self, mut record: Hidden, durable: bool) -> Result<(), Cause> {
        let secrets = &mut *lock(&self.secrets);
        secrets.set_salt(self.journal.salt());
        let hide = |record: &mut Hidden| match record.read::<Value>("state") {
            Some(state) => {
                let places: Vec<_> = texts(&state).iter().map(|at| format!("/state{at}")).collect();
                record.hide(&Vec::from_iter(places.iter().map(String::as_str)), secrets)
            }
            None => record.hide(DATA, secrets),
        };
        if std::mem::replace(&mut self.cleared, secrets.len()) < secrets.len() {
            self.journal.edit(hide);
        }
        hide(&mut record);
        // A resumed run keeps the recorded calls that it will not make again, so no failure that stopped it.
        let has_moved = match record.get("state") {
            Some(state) => state.get("history").is_some() || self.journal.states.is_empty(),
            None => record.kind() == Some(Kind::Finished) || record.is("tolerated"),
        };
        let recorder = self.recorder.as_ref().filter(|_| has_moved);
        self.journal.append(record.with("recorded", recorder.map(|it| it.len())), durable)
    }

    /// A record with those of its secrets that the run has.
    pub fn revealed(&self, index: usize) -> Hidden {
        let secrets = &mut *lock(&self.secrets);
        secrets.set_salt(self.journal.salt());
        self.journal.record(index).reveal(secrets)
    }

    /// The same of the run's fields.
    pub fn revealed_state(&self) -> Fields {
        workflow::fold(self.journal.states.iter().map(|&it| self.revealed(it)))
    }

    /// Learns each secret in a text that was taken out of the file.
    pub fn recognize(&self, text: &str) {
        let secrets = &mut *lock(&self.secrets);
        secrets.set_salt(self.journal.salt());
        secrets.recognize(&text.into(), self.journal.marks());
    }

    /// Has a recording go on after the last call that this file knows of.
    pub fn record_with(&mut self, recorder: &Arc<Recorder>) -> Result<(), Cause> {
        if self.recorder.as_ref().is_none_or(|it| !Arc::ptr_eq(it, recorder)) {
            let count = self.journal.records().rev().find_map(|it| it.read("recorded"));
            recorder.resume(self.journal.salt(), count.unwrap_or_default())?;
            self.recorder = Some(Arc::clone(recorder));
        }
        Ok(())
    }

    /// Gives up these calls, which are its last, and takes them out of the recording.
    pub fn supersede(&mut self, numbers: &[usize]) -> Result<(), Cause> {
        let Some(&first) = numbers.first() else { return Ok(()) };
        let mut before = (0..self.journal.calls[first].request).rev();
        let count = before.find_map(|it| self.journal.record(it).read("recorded")).unwrap_or(0);
        self.append(
            Kind::Superseded.record().with("calls", numbers).with("recorded", count),
            true,
        )?;
        self.recorder.iter().try_for_each(|it| it.rewind(count))
    }

    pub fn is_missing_from_recording(&self) -> bool {
        let Some(recorder) = &self.recorder else { return false };
        let is_missing =
            |it: Hidden| it.read("recorded").is_none_or(|count: usize| count > recorder.len());
        let mut results =
            self.journal.calls.iter().filter(|it| !it.is_superseded).filter_map(|it| it.result);
        results.any(|it| is_missing(self.journal.record(it)))
    }

    /// Saves the run, whose state follows from the first `settled` calls.
    pub fn save(&mut self, saved: &Saved, settled: usize) -> Result<(), Cause> {
        let fields = &saved.fields;
        if self.journal.recipe().is_none() {
            let id = fields["workflow"].as_str().unwrap_or_default();
            let run = Kind::Run.record().with("recipe", format!("{PREFIX}{id}"));
            self.journal.begin(run.with("salt", self.journal.salt()));
        }
        let record = workflow::change(&self.journal.state(), fields, &saved.plain);
        let is_same = record.get("state").is_some_and(|it| it.as_str() == "{}")
            && settled == self.settled()
            && self.unsaved_notes().is_empty();
        if !is_same {
            self.append(record.with("settled", settled), true)?;
        }
        if let Some(asked) = workflow::question(fields).filter(|_| !self.journal.is_waiting) {
            self.append(asked, true)?;
        } else if fields["status"] == "done" && self.journal.finished().is_none() {
            let reports = fields["history"].as_array().into_iter().flatten();
            let summary = reports.rev().find_map(|it| it.pointer("/event/reported/summary"));
            let output = json!({ "summary": summary, "workspace": fields["workspace"] });
            let end = Kind::End.record().with("status", RunStatus::Finished.as_str());
            self.append(end.with("output", output), true)?;
        }
        Ok(())
    }

    /// How many calls the saved state follows from.
    pub fn settled(&self) -> usize {
        let last = self.journal.states.last().map(|&it| self.journal.record(it));
        last.and_then(|it| it.read("settled")).unwrap_or_default()
    }

    /// What a person has decided on the very question that these fields ask.
    pub fn decision(&self, fields: &Fields) -> Option<Decision> {
        let (last, now) = (self.journal.approvals.last()?, workflow::question(fields)?);
        let asked = self.journal.record(last.asked);
        let is_same = ["step", "events", "message"].iter().all(|it| asked.get(it) == now.get(it));
        last.decided.filter(|_| is_same).map(|it| Decision::of(&self.journal.record(it)))
    }

    /// The stand-ins that the file holds or a model was shown.
    pub fn stand_ins(&self) -> impl Iterator<Item = String> {
        let marked = self.journal.marks().map(|it| Piece::Secret(it.clone()).shown().into_owned());
        let shown = self.journal.records().filter_map(|it| it.read::<Vec<String>>("stand_ins"));
        marked.chain(shown.flatten())
    }

    /// The numbers of a model's calls from `first` on, which have an answer or are in doubt.
    pub fn calls_from(&self, first: usize) -> impl Iterator<Item = usize> {
        (first..self.journal.calls.len()).filter(|&number| {
            let call = &self.journal.calls[number];
            let counts = call.result.is_some() || call.is_write() && call.is_unknown();
            counts && !call.is_superseded && !self.is_note(number)
        })
    }

    /// The tools of the writes among those.
    pub fn writes_from(&self, first: usize) -> Vec<String> {
        self.calls_from(first).filter(|&it| self.has_written(it)).map(|it| self.tool(it)).collect()
    }

    /// The tools with which a handler has written since the run was saved.
    pub fn unsaved_notes(&self) -> Vec<String> {
        let (calls, saved) = (&self.journal.calls, self.journal.states.last().copied());
        let later = (0..calls.len()).rev().take_while(|&it| Some(calls[it].request) > saved);
        later
            .filter(|&it| self.has_written(it) && self.is_note(it))
            .map(|it| self.tool(it))
            .collect()
    }

    /// Whether a call took effect, or may have.
    pub fn has_written(&self, number: usize) -> bool {
        let call = &self.journal.calls[number];
        call.is_write() && call.effect() != Effect::None
    }

    pub fn tool(&self, number: usize) -> String {
        self.journal.record(self.journal.calls[number].request).text("tool").unwrap_or_default()
    }

    fn is_note(&self, number: usize) -> bool {
        self.journal.record(self.journal.calls[number].request).is("noted")
    }
}

/// What a person says of a step's write in doubt.
#[derive(Clone)]
pub(super) enum Settlement {
    Repeat,
    AssumeDone(Option<Json>),
}

/// The file that a run was loaded from, or else last saved to. Its clones share this.
///
/// It is locked before the file, and that before the secrets.
#[derive(Default)]
pub(super) struct Store {
    pub path: Option<PathBuf>,
    /// A run that was loaded keeps it open. Any other opens it for a save or a step.
    held: Option<SharedFile>,
    /// That of the file when this run last closed it.
    stamp: Option<String>,
    /// How many of its calls the run's state follows from. The others answer the steps to come.
    pub settled: usize,
    /// The tools of the writes among those others.
    pub open_writes: Vec<String>,
    /// Each with its step.
    pub settlements: Vec<(String, Settlement)>,
}

impl Store {
    pub fn holding(path: &Path, file: RunFile, settled: usize) -> Self {
        let (path, open_writes) = (Some(resolved(path)), file.writes_from(settled));
        Self { path, settled, open_writes, held: Some(Arc::new(file.into())), ..Self::default() }
    }

    /// The first for this step that `counts`. It is used once.
    pub fn take_settlement(
        &mut self,
        step: &str,
        counts: fn(&Settlement) -> bool,
    ) -> Option<Settlement> {
        let index = self.settlements.iter().position(|it| it.0 == step && counts(&it.1))?;
        Some(self.settlements.remove(index).1)
    }

    pub fn held(&self) -> Option<SharedFile> {
        self.held.clone()
    }

    /// Its file, if it has one, and no other run has gone on from that.
    pub fn open(&self, secrets: &Arc<Mutex<Secrets>>) -> Result<Option<SharedFile>, Cause> {
        let Some(path) = self.path.as_deref().filter(|it| self.held.is_none() && it.exists())
        else {
            return Ok(self.held());
        };
        let file = RunFile::open(path, secrets)?;
        if stamp(path) != self.stamp {
            let reason = "another run has gone on from it and saved it; load it again";
            return Err(file.journal.refusal(reason.to_owned()));
        }
        Ok(Some(Arc::new(file.into())))
    }

    /// Notes what this run has left in its file, which it still has open.
    pub fn update(&mut self, file: &RunFile, settled: usize) {
        (self.settled, self.open_writes) = (settled, file.writes_from(settled));
        self.stamp = self.path.as_deref().and_then(stamp);
    }

    /// `fields` gives the run's, with an interruption by these writes, of which its file knows nothing.
    pub fn save(
        &mut self,
        path: &Path,
        secrets: &Arc<Mutex<Secrets>>,
        fields: &dyn Fn(&[String]) -> Result<Saved, Cause>,
    ) -> Result<(), Cause> {
        let is_own = self.path == Some(resolved(path));
        if let Some(file) = if is_own { self.open(secrets)? } else { None } {
            let file = &mut *lock(&file);
            let saved = file.save(&fields(&[])?, self.settled);
            self.update(file, self.settled);
            return saved;
        }
        let (fields, mut file) = (fields(&self.open_writes)?, RunFile::open(path, secrets)?);
        file.journal.clear();
        file.save(&fields, 0)?;
        if self.held.is_none() && self.open_writes.is_empty() {
            self.path = Some(resolved(path));
            self.update(&file, 0);
        }
        Ok(())
    }
}

/// Whether the file can only be read, so that no run can go on in it.
pub(super) fn is_read_only(path: &Path) -> bool {
    let is_refusal = |it: io::Error| {
        matches!(it.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
    };
    path.is_file()
        && OpenOptions::new().write(true).open(path).is_err_and(is_refusal)
        && File::open(path).is_ok()
}

/// One path for all the names of a file, which need not exist yet.
pub(super) fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().and_then(|it| it.canonicalize().ok());
        folder.zip(path.file_name()).map_or(path.clone(), |(folder, name)| folder.join(name))
    })
}
