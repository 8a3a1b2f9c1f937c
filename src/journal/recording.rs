//! A file of real calls and their outcomes, to replay and to learn schemas from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use agentbind_core::plan::ToolInfo;
use agentbind_core::{pointer, remove_key};
use serde_json::Value;

use super::log::{Layout, Log};
use super::state_file::Journal;
use super::{record, version1};
use crate::cause::Cause;
use crate::json::Json;
use crate::lock::lock;
use crate::saved::Format;
use crate::secret::{Hidden, Secrets, Spelling};
use crate::transport::record::{error, reply};
use crate::transport::{Error, Reply};

static LAYOUT: Layout = Layout {
    format: Format { name: "agentbind recording", version: 2 },
    list: "calls",
    adopt: None,
};

/// The key of a call's [`instructions`]. Recordings of earlier releases lack it.
pub(crate) const AGENT: &str = "agent";

/// The tool whose calls are the turns of a workflow's model.
pub(crate) const TURN: &str = "model";

/// All that decides an agent's reply beside its input. `None` for a tool.
pub(crate) fn instructions(tool: &ToolInfo) -> Option<Json> {
    let agent = tool.agent.as_ref()?;
    let schema = agent.response_schema.as_deref().and_then(|it| it.parse().ok());
    Some(Json::object([
        ("prompt", Json::string(&agent.prompt)),
        ("schema", schema.unwrap_or_default()),
        ("model", Json::string(agent.model.as_ref().unwrap_or(&agent.model_id))),
    ]))
}

/// A call and how it ended, after any retries and polling. Secrets are already hidden.
#[derive(Clone, Debug)]
pub struct RecordedCall {
    /// The catalog that lists the tool.
    pub catalog: Option<String>,
    /// The tool's name.
    pub tool: String,
    pub(crate) outcome: Result<Reply, Error>,
    /// The id of its step, and the same with its element. Version 1 may not say.
    pub(crate) step: Option<String>,
    pub(crate) place: Option<String>,
    pub(crate) record: Hidden,
}

impl RecordedCall {
    fn of(record: Hidden) -> Option<Self> {
        let call = &record.fields;
        let outcome = match (reply(call), error(call)) {
            (Some(reply), None) => Ok(reply),
            (None, Some(error)) => Err(error),
            _ => return None,
        };
        let text = |key| Some(call.get(key)?.text()?.into_owned());
        let (catalog, tool) = (text("catalog"), text("tool")?);
        call.get("arguments")?;
        let step = text("step");
        let place = step.as_ref().map(|id| record.position().name(id));
        Some(Self { catalog, tool, outcome, step, place, record })
    }

    pub(crate) fn is_turn(&self) -> bool {
        self.catalog.is_none() && self.tool == TURN
    }

    /// A value with the same structure as the result, if there is one. A field with a secret name is left out.
    pub fn sample(&self) -> Option<Value> {
        let mut record = self.record.to_value();
        for mark in self.record.marks_under("/result") {
            let (parent, key) = pointer::split_last(&mark.at)?;
            if mark.is_key {
                record.pointer_mut(parent).and_then(|it| remove_key(it.as_object_mut()?, &key));
            } else if let (Spelling::Number, Some(number)) =
                (mark.spelling, record.pointer_mut(&mark.at))
            {
                *number = 0.into();
            }
        }
        record.get_mut("result").map(Value::take)
    }
}

/// The calls in a recording, or why it cannot be read.
#[doc(hidden)]
pub fn read_recording(path: &Path) -> Result<Vec<RecordedCall>, String> {
    let contents = LAYOUT.read(path, version1::recording)?.ok_or("it is missing or empty")?;
    let records = contents.records.into_iter().map(|it| it.unpack()).enumerate();
    records
        .map(|(at, record)| RecordedCall::of(record).ok_or_else(|| LAYOUT.damaged_at(at)))
        .collect()
}

/// Keeps the calls of a client and of its clones.
pub(crate) struct Recorder {
    path: PathBuf,
    /// `None` until the first run opens the file.
    opened: Mutex<Option<Opened>>,
}

struct Opened {
    log: Log,
    /// Those of every run, since one run may return what is secret in another.
    secrets: Secrets,
    /// How many runs are under way. The file is locked while any is.
    runs: usize,
    /// The calls that were kept from the older file, and that no resumed run has claimed.
    inherited: HashMap<String, usize>,
    /// The salt of each journal whose calls are in the file.
    journals: HashSet<String>,
}

/// One run's use of a [`Recorder`].
pub(crate) struct Recording<'a> {
    recorder: &'a Recorder,
    /// Whether the calls that this run restores were recorded when they were made.
    has_restored_calls: bool,
}

impl Recorder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, opened: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How many calls it has.
    pub fn len(&self) -> usize {
        lock(&self.opened).as_ref().map_or(0, |it| it.log.records().len())
    }

    /// Goes on after the first `count` calls of the older file, unless a run has opened that. `salt`
    /// is that of the workflow's journal.
    pub fn resume(&self, salt: &str, count: usize) -> Result<(), Cause> {
        let mut slot = lock(&self.opened);
        if slot.is_none() {
            let mut log = Log::open(&self.path, &LAYOUT, version1::recording)?;
            log.replace(|calls| calls.into_iter().take(count).collect());
            log.save()?;
            log.unlock();
            let (secrets, inherited, journals) = Default::default();
            *slot = Some(Opened { log, secrets, runs: 0, inherited, journals });
        }
        slot.iter_mut().for_each(|it| _ = it.journals.insert(salt.to_owned()));
        Ok(())
    }

    /// Keeps only its first `count` calls, unless later ones may be those of another run.
    pub fn rewind(&self, count: usize) -> Result<(), Cause> {
        let mut slot = lock(&self.opened);
        let is_alone = |it: &&mut Opened| it.runs == 0 && it.journals.len() == 1;
        let Some(Opened { log, .. }) = slot.as_mut().filter(is_alone) else { return Ok(()) };
        log.lock()?;
        log.replace(|calls| calls.into_iter().take(count).collect());
        let saved = log.save();
        log.unlock();
        saved
    }

    /// The first run starts the file afresh, unless it is resumed. A file that is not a recording
    /// is never replaced.
    pub fn begin(
        &self,
        journal: Option<&Journal>,
        secrets: &Secrets,
    ) -> Result<Recording<'_>, Cause> {
        let mut slot = lock(&self.opened);
        let opened = match &mut *slot {
            Some(opened) => opened,
            None => {
                slot.insert(Opened::new(&self.path, journal.filter(|it| it.has_begun()), secrets)?)
            }
        };
        opened.log.lock()?;
        opened.runs += 1;
        let has_restored_calls =
            journal.is_some_and(|it| !opened.journals.insert(it.salt().to_owned()));
        drop(slot);
        let recording = Recording { recorder: self, has_restored_calls };
        recording.save(secrets, 0).map(|()| recording)
    }
}

impl Opened {
    fn new(path: &Path, resumed: Option<&Journal>, secrets: &Secrets) -> Result<Self, Cause> {
        let mut log = Log::open(path, &LAYOUT, version1::recording)?;
        log.edit(|call| call.hide(record::DATA, secrets));
        // The journal has the last word on its own calls. A failure is made again, and a replay
        // must not stop there.
        let own: Option<HashSet<_>> =
            resumed.map(|it| it.records().map(|it| request(&it)).collect());
        log.retain(|call| {
            call.get("error").is_none()
                && own.as_ref().is_some_and(|own| !own.contains(&request(call)))
        });
        let mut inherited = HashMap::new();
        for call in log.records() {
            *inherited.entry(request(&call.unpack())).or_default() += 1;
        }
        Ok(Self { log, secrets: Secrets::default(), runs: 0, inherited, journals: HashSet::new() })
    }
}

impl Recording<'_> {
    /// Adds a call that has ended.
    pub fn add(&self, record: &Hidden) -> Result<(), Cause> {
        let mut call = record.clone();
        // A recording is shared, and a digest would let anyone test a guess.
        call.marks.iter_mut().for_each(|mark| mark.digest = None);
        self.with_file(|opened| {
            call.hide(record::DATA, &opened.secrets);
            opened.log.append(call, false)
        })
    }

    /// Adds a call that an earlier run made, unless the file has it.
    pub fn restore(&self, record: &Hidden) -> Result<(), Cause> {
        let claim = |opened: &mut Opened| {
            let count = opened.inherited.get_mut(&request(record)).filter(|count| **count > 0);
            count.map(|count| *count -= 1).is_some()
        };
        if self.has_restored_calls || self.with_file(claim) { Ok(()) } else { self.add(record) }
    }

    /// Hides all but the first `known` secrets in the calls so far, and brings the file up to date.
    pub fn save(&self, secrets: &Secrets, known: usize) -> Result<(), Cause> {
        self.with_file(|Opened { log, secrets: all, .. }| {
            let before = all.len();
            all.add_from(secrets, known);
            if all.len() > before {
                log.edit(|call| call.hide(record::DATA, all));
            }
            log.save()
        })
    }

    fn with_file<T>(&self, work: impl FnOnce(&mut Opened) -> T) -> T {
        work(lock(&self.recorder.opened).as_mut().expect("a run has opened the file"))
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        self.with_file(|opened| {
            opened.runs -= 1;
            if opened.runs == 0 {
                opened.log.unlock();
            }
        });
    }
}

/// What a replay looks a call up by.
fn request(record: &Hidden) -> String {
    ["tool", "arguments"]
        .map(|key| record.get(key).map(Json::canonical).unwrap_or_default())
        .join(" ")
}
