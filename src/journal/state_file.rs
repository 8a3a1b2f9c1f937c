//! A state file: the journal of one run, and what its records say of each call.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

use super::log::{InMemory, Layout, Log};
use super::record::{self, Effect, Kind, Packed, SavedKey, UndoStatus, milliseconds};
use super::{version1, version2, workflow};
use crate::cause::Cause;
use crate::clock::{Clock, since_epoch};
use crate::machine::{Outcome, Position};
use crate::saved::Format;
use crate::secret::{Hidden, Mark, Secrets, Spelling};

static LAYOUT: Layout = Layout {
    format: Format { name: "agentbind run state", version: 3 },
    list: "records",
    adopt: Some(workflow::of_snapshot),
};

/// A state file. One that is open for a run stays locked for as long as this lives.
pub(crate) struct Journal {
    log: Log,
    pub clock: Clock,
    salt: String,
    /// By their number, which is the order in which they were first sent.
    pub calls: Vec<SavedCall>,
    /// The index of the last record of the run's servers.
    servers: Option<usize>,
    /// That of the last record of what each step left out.
    skipped: HashMap<String, usize>,
    /// Those of a workflow's records of its state.
    pub states: Vec<usize>,
    /// The approvals that were asked for, in order.
    pub approvals: Vec<SavedApproval>,
    /// Whether the last of those is undecided, and the run has done nothing else since.
    pub is_waiting: bool,
    /// The index of the record with which the run ended, unless it has gone on since.
    end: Option<usize>,
    /// That of the last request to undo the run.
    undo: Option<usize>,
    last_undos: HashMap<usize, usize>,
    /// When each idempotency key was first and last sent.
    keys: HashMap<SavedKey, (SystemTime, SystemTime)>,
    /// Whether it is of a version that did not note the end of a run.
    pub lacks_its_end: bool,
}

/// The indices of the records of one approval.
pub(crate) struct SavedApproval {
    pub calls: Range<usize>,
    pub asked: usize,
    pub decided: Option<usize>,
}

/// What the records say of one call. A number is the index of a record.
#[derive(Default)]
pub(crate) struct SavedCall {
    pub step: String,
    pub position: Position,
    pub read_only: bool,
    /// Its first attempt, with its request.
    pub request: usize,
    /// Its last attempt.
    pub sent: usize,
    /// The idempotency key of that.
    pub key: Option<Box<SavedKey>>,
    /// Whether an attempt may have added to the effect of an earlier one.
    pub is_repeated: bool,
    /// Its last result, or its tolerated failure.
    pub result: Option<usize>,
    /// The attempts that have failed since.
    pub failures: Vec<usize>,
    /// Whether it was last sent as a poll, whose condition has not been met.
    pub is_polled: bool,
    pub is_outdated: bool,
    pub is_superseded: bool,
    /// If it is an undo, the numbers of the calls that it takes back.
    pub undoes: Box<[usize]>,
    /// The digest of the input of each recipe around it, from the outermost.
    pub inputs: Box<[String]>,
    /// The record of the call that would take it back, as that was when it ended.
    pub reversal: Option<usize>,
    /// Whether a person has taken it back themselves.
    is_undone_by_hand: bool,
    in_flight: bool,
    /// An attempt since its last result may have taken effect. A later refusal does not undo that.
    in_doubt: bool,
    /// What had become of it when it got that result.
    effect: Effect,
}

impl SavedCall {
    /// Whether it was sent, and may or may not have been carried out.
    pub fn is_unknown(&self) -> bool {
        self.in_flight || self.in_doubt
    }

    /// Whether it has a result, or may have been carried out.
    pub fn has_begun(&self) -> bool {
        self.result.is_some() || self.is_unknown()
    }

    /// Whether it is a write of the run itself, and not an undo.
    pub fn is_write(&self) -> bool {
        !self.read_only && self.undoes.is_empty()
    }

    /// What it did to its server, if it is a write.
    pub fn effect(&self) -> Effect {
        if self.is_unknown() { Effect::Unknown } else { self.effect }
    }
}

impl Journal {
    /// Locks and reads the file. Nothing is written until [`Self::append`] or [`Self::save`].
    ///
    /// `is_read` says which steps only read, since version 2 did not.
    pub fn open(path: &Path, is_read: &dyn Fn(&str) -> bool) -> Result<Self, Cause> {
        Self::of(Log::open(path, &LAYOUT, version1::journal)?, is_read, Clock::default())
    }

    /// Reads the file, whether or not a run holds it. It cannot be written.
    pub fn peek(path: &Path, is_read: &dyn Fn(&str) -> bool) -> Result<Self, Cause> {
        Self::of(Log::peek(path, &LAYOUT, version1::journal)?, is_read, Clock::default())
    }

    /// The same for a file that must hold a run.
    pub fn existing(path: &Path) -> Result<Self, Cause> {
        let journal = Self::peek(path, &|_| false)?;
        match journal.recipe() {
            Some(_) => Ok(journal),
            None => Err(journal.refusal("it is missing or empty".to_owned())),
        }
    }

    /// The journal of a run that a durable engine hosts.
    pub fn in_memory(records: &InMemory, clock: Clock) -> Result<Self, Cause> {
        Self::of(Log::in_memory(records, &LAYOUT), &|_| false, clock)
    }

    fn of(mut log: Log, is_read: &dyn Fn(&str) -> bool, clock: Clock) -> Result<Self, Cause> {
        let lacks_its_end = log.version() < 3 && !log.records().is_empty();
        if lacks_its_end {
            let old: Vec<_> = log.records().iter().map(Packed::unpack).collect();
            let records = version2::journal(&old, is_read);
            let records = records.map_err(|index| log.damaged_at(index))?;
            log.replace(|_| records);
        }
        let salt = log
            .records()
            .first()
            .and_then(|run| run.unpack().text("salt"))
            .unwrap_or_else(|| clock.random());
        let (calls, servers, skipped, approvals, is_waiting, end, undo, last_undos) =
            Default::default();
        let mut journal = Self {
            log,
            clock,
            salt,
            calls,
            servers,
            skipped,
            states: Vec::new(),
            approvals,
            is_waiting,
            end,
            undo,
            last_undos,
            keys: HashMap::new(),
            lacks_its_end,
        };
        for index in 0..journal.log.records().len() {
            journal.take_in(index).ok_or_else(|| journal.log.damaged_at(index))?;
        }
        Ok(journal)
    }

    /// Forgets the run. The file keeps it until the next write.
    pub fn clear(&mut self) {
        self.log.replace(|_| Vec::new());
        self.states.clear();
        (self.salt, self.lacks_its_end) = (self.clock.random(), false);
        (self.calls, self.servers, self.skipped, self.keys) = Default::default();
        (self.approvals, self.is_waiting, self.end, self.undo, self.last_undos) =
            Default::default();
    }

    /// Gives an empty journal its first record, which is written together with the next.
    pub fn begin(&mut self, run: Hidden) {
        self.log.replace(|_| vec![run]);
    }

    /// The fields of a workflow's run, as it was last saved.
    pub fn state(&self) -> workflow::Fields {
        workflow::fold(self.states.iter().map(|&it| self.record(it)))
    }

    /// Changes records, until the next write only in memory. `edit` says whether it changed one.
    pub fn edit(&mut self, edit: impl FnMut(&mut Hidden) -> bool) {
        self.log.edit(edit);
    }

    /// What the digests in this file are salted with.
    pub fn salt(&self) -> &str {
        &self.salt
    }

    pub fn record(&self, index: usize) -> Hidden {
        self.log.records()[index].unpack()
    }

    pub fn records(&self) -> impl DoubleEndedIterator<Item = Hidden> {
        self.log.records().iter().map(Packed::unpack)
    }

    /// The id of the recipe. `None` in a new file.
    pub fn recipe(&self) -> Option<String> {
        self.records().next()?.text("recipe")
    }

    /// Each step's server, as last noted. Version 1 noted none.
    pub fn servers(&self) -> Option<serde_json::Value> {
        self.record(self.servers?).read("servers")
    }

    /// The last record of what a step left out.
    pub fn skipped(&self, step: &str) -> Option<Hidden> {
        Some(self.record(*self.skipped.get(step)?))
    }

    /// How the run ended, unless it is under way or was killed.
    pub fn end(&self) -> Option<Hidden> {
        Some(self.record(self.end.filter(|_| !self.is_undone())?))
    }

    pub fn was_to_be_undone(&self) -> bool {
        self.undo.is_some()
    }

    /// Whether any write has been taken back, or may have been.
    pub fn is_undone(&self) -> bool {
        self.was_to_be_undone()
            && self
                .calls
                .iter()
                .any(|it| it.is_undone_by_hand || !it.undoes.is_empty() && it.has_begun())
    }

    /// What has become of each write that took effect, by its number, if the run was to be undone.
    pub fn undo_statuses(&self) -> HashMap<usize, UndoStatus> {
        let Some(request) = self.undo else { return HashMap::new() };
        let calls = self.calls.iter().enumerate();
        let writes = calls.filter(|(_, it)| it.is_write() && it.effect() == Effect::Done);
        let mut statuses: HashMap<_, _> = writes.map(|it| (it.0, UndoStatus::Due)).collect();
        let missing = self.record(request).read::<Vec<usize>>("missing").unwrap_or_default();
        statuses.extend(missing.into_iter().map(|number| (number, UndoStatus::Missing)));
        for undo in self.calls.iter().filter(|it| it.has_begun()) {
            let status = if undo.is_unknown() { UndoStatus::Unknown } else { UndoStatus::Done };
            statuses.extend(undo.undoes.iter().map(|&number| (number, status)));
        }
        let by_hand = self.calls.iter().enumerate().filter(|it| it.1.is_undone_by_hand);
        statuses.extend(by_hand.map(|it| (it.0, UndoStatus::Done)));
        statuses
    }

    /// Whether the last approval that it asked for was refused, and it has sent nothing since.
    pub fn is_rejected(&self) -> bool {
        let decided = self.approvals.last().and_then(|it| it.decided);
        decided.is_some_and(|at| {
            !self.record(at).is("approved") && self.calls.iter().all(|it| it.sent < at)
        })
    }

    /// The number of the last call that was sent to take this one back.
    pub fn last_undo_of(&self, number: usize) -> Option<usize> {
        self.last_undos.get(&number).copied()
    }

    /// When an idempotency key was first and last sent.
    pub fn times_of(&self, key: &SavedKey) -> Option<(SystemTime, SystemTime)> {
        self.keys.get(key).copied()
    }

    /// Whether every write that has an undo is known to have been taken back.
    pub fn is_wholly_undone(&self) -> bool {
        let is_settled = |it: UndoStatus| matches!(it, UndoStatus::Done | UndoStatus::Missing);
        self.undo_statuses().into_values().all(is_settled)
            && self.writes_in_doubt().next().is_none()
    }

    /// The writes that may have taken effect, and that no person has said had none. Each has its number.
    pub fn writes_in_doubt(&self) -> impl Iterator<Item = (usize, &SavedCall)> {
        let writes =
            self.calls.iter().enumerate().filter(|(_, it)| it.is_write() && !it.is_superseded);
        writes.filter(|(_, it)| it.effect() == Effect::Unknown)
    }

    /// `Some` if the run has finished, with when that was.
    pub fn finished(&self) -> Option<Option<SystemTime>> {
        self.end().filter(|it| it.get("output").is_some()).map(|it| it.time())
    }

    /// Whether any call has a result or may have been carried out, or a person was asked about one.
    pub fn has_begun(&self) -> bool {
        !self.approvals.is_empty() || self.calls.iter().any(SavedCall::has_begun)
    }

    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.log.records().iter().flat_map(Packed::marks)
    }

    /// Ties each mark that version 1 left with only a name to the secret that `find` gives for it.
    pub fn identify_marks(&mut self, find: impl Fn(&str) -> Option<String>) {
        if self.marks().all(|mark| mark.digest.is_some()) {
            return;
        }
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
        let at = self.clock.given_time().map(|it| milliseconds(since_epoch(it)));
        let written = self.log.append(record.with("at", at), durable);
        self.take_in(self.log.records().len() - 1).expect("the driver writes sound records");
        written
    }

    /// Hides secrets in the records so far, and brings the file up to date.
    pub fn save(&mut self, secrets: &Secrets) -> Result<(), Cause> {
        if secrets.len() > 0 {
            self.log.edit(|it| it.hide(record::DATA, secrets));
        }
        self.log.save()
    }

    /// An error about this file.
    pub fn refusal(&self, reason: String) -> Cause {
        self.log.refusal(reason)
    }

    /// `None` if the record is not sound.
    fn take_in(&mut self, index: usize) -> Option<()> {
        let record = self.record(index);
        let kind = record.kind().filter(|kind| (*kind == Kind::Run) == (index == 0))?;
        // An undo that has no effect leaves the run as it was.
        let call = record.read::<usize>("call").and_then(|it| self.calls.get(it));
        if kind != Kind::Undo
            && record.get("undoes").is_none()
            && call.is_none_or(|it| it.undoes.is_empty())
        {
            self.end = Some(index).filter(|_| kind == Kind::End);
        }
        self.is_waiting &=
            !matches!(kind, Kind::Sent | Kind::Decided) && record.get("output").is_none();
        match kind {
            Kind::Proposed => return record.get("arguments").and(record.get("tool")).map(drop),
            Kind::Asked => {
                record.text("step").and(record.text("message"))?;
                let calls = index.checked_sub(record.read("calls")?)?..index;
                self.approvals.push(SavedApproval { calls, asked: index, decided: None });
                self.is_waiting = true;
                return Some(());
            }
            Kind::Decided => {
                self.approvals.last_mut().filter(|it| it.decided.is_none())?.decided = Some(index);
                return record.text("by").map(drop);
            }
            Kind::Undo => {
                self.undo = Some(index);
                for number in record.read::<Vec<usize>>("by_hand").unwrap_or_default() {
                    self.calls.get_mut(number)?.is_undone_by_hand = true;
                }
                return Some(());
            }
            Kind::Reversal => {
                for number in record.read::<Vec<usize>>("calls")? {
                    self.calls.get_mut(number)?.reversal = Some(index);
                }
                return record.text("step").and(record.get("arguments")).map(drop);
            }
            Kind::State => {
                let state = record.get("state").filter(|it| it.is_object())?;
                self.is_waiting &= state.get("history").is_none();
                self.states.push(index);
                return Some(());
            }
            Kind::Run => return record.text("recipe").and(record.text("salt")).map(drop),
            Kind::Servers => {
                self.servers = Some(index);
                return record.get("servers")?.is_object().then_some(());
            }
            Kind::Skipped => {
                self.skipped.insert(record.text("step")?, index);
                return Some(());
            }
            Kind::End => return record.text("status").map(drop),
            Kind::Outdated | Kind::Superseded => {
                for number in record.read::<Vec<usize>>("calls")? {
                    let call = self.calls.get_mut(number)?;
                    call.is_outdated |= kind == Kind::Outdated;
                    call.is_superseded |= kind == Kind::Superseded;
                }
                return Some(());
            }
            _ => {}
        }
        let number: usize = record.read("call")?;
        if kind == Kind::Sent && number == self.calls.len() {
            record.get("arguments").and(record.get("tool"))?;
            self.calls.push(SavedCall {
                step: record.text("step")?,
                position: record.position(),
                read_only: record.is("read_only"),
                request: index,
                undoes: record.read("undoes").unwrap_or_default(),
                inputs: record.read("inputs").unwrap_or_default(),
                ..SavedCall::default()
            });
            self.last_undos.extend(self.calls[number].undoes.iter().map(|&it| (it, number)));
        }
        let call: &mut SavedCall = self.calls.get_mut(number)?;
        if kind == Kind::Sent {
            call.is_repeated |= call.effect() != Effect::None && !record.is("same_key");
            (call.sent, call.key) = (index, record.read("key"));
            if let Some((key, at)) = call.key.as_deref().cloned().zip(record.time()) {
                let (_, last) = self.keys.entry(key).or_insert((at, at));
                *last = at.max(*last);
            }
            call.in_doubt |= std::mem::replace(&mut call.in_flight, true);
            call.is_polled = record.is("polled");
            return Some(());
        }
        call.in_flight = false;
        if kind == Kind::Finished {
            record.get("result").or(record.get("assumed"))?;
            call.effect = Effect::Done;
        } else {
            let Outcome::Error(error) = record.outcome()? else { return None };
            call.in_doubt |= error.may_have_taken_effect();
            if !record.is("tolerated") {
                call.failures.push(index);
                return Some(());
            }
            call.effect = call.effect();
        }
        (call.result, call.in_doubt, call.is_polled) = (Some(index), false, false);
        call.failures.clear();
        Some(())
    }
}
