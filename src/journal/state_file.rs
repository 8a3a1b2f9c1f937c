//! A state file: the journal of one run, and what it says of each call.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::log::{Layout, Log};
use super::record::{self, CallId, Kind, new_salt};
use super::version1;
use crate::cause::Cause;
use crate::saved::Format;
use crate::secret::{Hidden, Mark, Secrets, Spelling};

static LAYOUT: Layout =
    Layout { format: Format { name: "agentbind run state", version: 2 }, list: "records" };

/// A state file, which stays locked for as long as this lives.
pub(crate) struct Journal {
    log: Log,
    salt: String,
    calls: HashMap<CallId, Progress>,
    /// The calls of each step, in the order in which they were first noted.
    by_step: HashMap<String, Vec<CallId>>,
    /// For a step of several calls, the index of the record which says that it has its result.
    wholes: HashMap<String, usize>,
    /// The index of the last record of the run's servers.
    servers: Option<usize>,
}

/// What the records say of one call.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    /// The index of the record of its last result.
    finished: Option<usize>,
    /// The index of the last record that says that it was sent, or has finished.
    pub position: usize,
    /// Whether it was last sent as a poll, whose condition has not been met.
    pub is_polled: bool,
    in_flight: bool,
    /// An attempt since its last result may have taken effect. A later refusal does not undo that.
    in_doubt: bool,
    /// The step whose result has changed since this call used it.
    pub outdated_by: Option<String>,
}

impl Progress {
    /// Whether it was sent, and may or may not have taken effect.
    pub fn is_unknown(&self) -> bool {
        self.in_flight || self.in_doubt
    }

    pub fn is_finished(&self) -> bool {
        self.finished.is_some()
    }

    /// Whether it has a result, or may have taken effect.
    pub fn has_begun(&self) -> bool {
        self.is_finished() || self.is_unknown()
    }
}

impl Journal {
    /// Locks and reads the file. Nothing is written until [`Self::append`] or [`Self::save`].
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let log = Log::open(path, &LAYOUT, version1::journal)?;
        let saved_salt = log.records().first().and_then(|run| run.value["salt"].as_str());
        let salt = saved_salt.map_or_else(new_salt, str::to_owned);
        let (calls, by_step, wholes, servers) = Default::default();
        let mut journal = Self { log, salt, calls, by_step, wholes, servers };
        for index in 0..journal.log.records().len() {
            journal.take_in(index).ok_or_else(|| journal.log.damaged_at(index))?;
        }
        Ok(journal)
    }

    /// What the digests in this file are salted with.
    pub fn salt(&self) -> &str {
        &self.salt
    }

    /// The record of what the run is. `None` in a new file.
    pub fn run(&self) -> Option<&Hidden> {
        self.log.records().first()
    }

    /// Each step's server, as last noted. Version 1 noted none.
    pub fn servers(&self) -> Option<&Value> {
        Some(&self.log.records()[self.servers?].value["servers"])
    }

    pub fn progress(&self, call: &CallId) -> Progress {
        self.calls.get(call).cloned().unwrap_or_default()
    }

    pub fn calls_of(&self, step: &str) -> &[CallId] {
        self.by_step.get(step).map_or(&[], Vec::as_slice)
    }

    /// Which calls the result of a step is made of, if it has several and is finished.
    pub fn shape(&self, step: &str) -> Option<&Value> {
        Some(&self.log.records()[*self.wholes.get(step)?].value["calls"])
    }

    /// The record of a call's last result, or of its tolerated failure.
    pub fn result(&self, call: &CallId) -> Option<&Hidden> {
        Some(&self.log.records()[self.calls.get(call)?.finished?])
    }

    /// Whether any call has a result, or may have taken effect.
    pub fn has_begun(&self) -> bool {
        self.calls.values().any(Progress::has_begun)
    }

    pub fn records(&self) -> &[Hidden] {
        self.log.records()
    }

    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.log.records().iter().flat_map(|record| &record.marks)
    }

    /// Ties each mark that version 1 left with only a name to the secret that `find` gives for it.
    pub fn identify_marks(&mut self, find: impl Fn(&str) -> Option<String>) {
        self.log.edit(|record| {
            let mut is_changed = false;
            for mark in &mut record.marks {
                if mark.digest.is_none() && mark.spelling != Spelling::Parameter {
                    mark.digest = find(version1::source(&mark.name).0);
                    is_changed |= mark.digest.is_some();
                }
            }
            is_changed
        });
    }

    /// Adds a record. A `durable` one is on the disk when this returns.
    pub fn append(&mut self, record: Hidden, durable: bool) -> Result<(), Cause> {
        let written = self.log.append(record, durable);
        self.take_in(self.log.records().len() - 1).expect("the engine writes sound records");
        written
    }

    /// Hides secrets in the records so far, and brings the file up to date.
    pub fn save(&mut self, secrets: &Secrets) -> Result<(), Cause> {
        self.log.edit(|it| it.hide(record::DATA, secrets));
        self.log.save()
    }

    /// An error about this file.
    pub fn refusal(&self, reason: String) -> Cause {
        self.log.refusal(reason)
    }

    /// `None` if the record is not sound.
    fn take_in(&mut self, index: usize) -> Option<()> {
        let record = &self.log.records()[index].value;
        let kind = Kind::of(record).filter(|kind| (*kind == Kind::Run) == (index == 0))?;
        let call = match kind {
            Kind::Run => return record::is_sound_run(record).then_some(()),
            Kind::Servers => {
                self.servers = Some(index);
                return record["servers"].is_object().then_some(());
            }
            _ => CallId::of(record)?,
        };
        self.wholes.remove(&call.step);
        if kind == Kind::Whole {
            self.calls.remove(&call);
            self.wholes.insert(call.step, index);
            return record.get("calls").map(drop);
        }
        let call = self.calls.entry(call).or_insert_with_key(|call| {
            self.by_step.entry(call.step.clone()).or_default().push(call.clone());
            Progress::default()
        });
        match kind {
            Kind::Sent => {
                call.in_doubt |= std::mem::replace(&mut call.in_flight, true);
                (call.position, call.is_polled) = (index, record["polled"] == true);
            }
            Kind::Failed if record["tolerated"] != true => {
                call.in_flight = false;
                call.in_doubt |= record::error(record)?.may_have_taken_effect();
            }
            Kind::Outdated => call.outdated_by = Some(record["by"].as_str()?.to_owned()),
            _ => {
                (record.get("result").is_some() || record::error(record).is_some()).then_some(())?;
                *call = Progress { finished: Some(index), position: index, ..Progress::default() };
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::record::run_record;
    use super::*;

    #[test]
    fn elements_and_pages_of_a_step_have_their_own_progress() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.json");
        let call = |element, page| CallId::at("list", record::Position { element, page });
        let mut journal = Journal::open(&path).unwrap();
        let mut finished = call(Some(0), Some(1)).record(Kind::Finished);
        finished["result"] = 7.into();
        let sent = call(Some(1), None).record(Kind::Sent);
        for record in [run_record("r", "salt", json!({}), json!({})), finished, sent] {
            journal.append(Hidden::new(record), false).unwrap();
        }
        drop(journal);

        let journal = Journal::open(&path).unwrap();
        assert_eq!(journal.result(&call(Some(0), Some(1))).unwrap().value["result"], 7);
        assert!(journal.progress(&call(Some(1), None)).is_unknown());
        for other in [call(None, None), call(Some(0), None), call(Some(0), Some(0))] {
            let progress = journal.progress(&other);
            assert!(!progress.is_finished() && !progress.is_unknown());
        }
    }
}
