//! The turns and calls of a conversation in the run's journal, from which it is resumed.
//!
//! Each is a call with the records of a recipe's, and its outcome is what the model said or was told.
//! A turn's request follows from the calls before it, so only the first one's prompt is saved.
//!
//! They answer strictly in order. Unlike a recipe's, so do a failure and a read that a write has
//! followed, since the later turns that were paid for rest on them.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use agentbind_core::plan::ToolInfo;
use agentbind_core::recipe::Protocol;
use serde_json::Value;

use super::error::ModelError;
use crate::Client;
use crate::cause::Cause;
use crate::client::Guard;
use crate::denied::Denied;
use crate::journal::record::{Kind, milliseconds};
use crate::json::Json;
use crate::lock::lock;
use crate::machine::Outcome;
use crate::secret::{Hidden, Secrets, find_stand_in};
use crate::transport::{Error, ErrorKind};
use crate::workflow::Context;
use crate::workflow::allowance::{StepLimits, failure, not_noted};
use crate::workflow::store::{RunFile, Settlement, SharedFile, Store};

/// A result, or what the model is told in place of one.
pub(super) type Told<T> = Result<T, String>;

/// What the journal says of the next call.
pub(super) enum Saved {
    Answer(Told<Value>),
    /// It is to be made, as another attempt at the call of this number if it has one.
    Send(Option<usize>),
    /// It has this number, and a person says that it took effect.
    Assumed(usize, Option<Json>),
}

pub(super) struct Transcript<'a> {
    cx: Context<'a>,
    /// `None` if the run has no file, or another conversation of the step is using it.
    file: Option<SharedFile>,
    /// The number of its first call.
    first: usize,
}

impl<'a> Transcript<'a> {
    pub fn begin(cx: Context<'a>, client: &Client) -> Result<Self, Cause> {
        let limits = cx.allowance;
        limits.rival.clone().map_or(Ok(()), Err)?;
        let file = limits.file().filter(|_| !limits.is_talking.swap(true, Ordering::Relaxed));
        let this = Self { cx, file, first: limits.cursor.load(Ordering::Relaxed) };
        if let Some((file, recorder)) = this.file.as_ref().zip(client.recorder.as_ref()) {
            lock(file).record_with(recorder)?;
        }
        Ok(this)
    }

    /// Takes the next saved call, if it is of this tool and has these arguments, where they are given.
    pub fn next(&self, tool: &str, arguments: Option<&Value>) -> Result<Saved, ModelError> {
        let (limits, step) = (self.cx.allowance, self.cx.step().id);
        let store = &mut lock(&self.cx.machine.store);
        let Some(mut file) = self.file.as_deref().map(lock) else { return Ok(Saved::Send(None)) };
        let cursor = limits.cursor.load(Ordering::Relaxed);
        let Some(number) = file.calls_from(cursor).next() else { return Ok(Saved::Send(None)) };
        let call = &file.journal.calls[number];
        let request = file.journal.record(call.request);
        let fits = arguments.is_none_or(|it| request.fits("/arguments", &it.clone().into()));
        if call.step != step || request.text("tool").as_deref() != Some(tool) || !fits {
            return supersede(store, &mut file, cursor).map(|()| Saved::Send(None));
        }
        let Some(result) = call.result else {
            return match store.take_settlement(step, |_| true) {
                Some(Settlement::Repeat) => Ok(Saved::Send(Some(number))),
                Some(Settlement::AssumeDone(result)) => Ok(Saved::Assumed(number, result)),
                None => {
                    let arguments = request.get("arguments").cloned().unwrap_or_default();
                    Err(ModelError::UnknownOutcome { step, tool: tool.to_owned(), arguments })
                }
            };
        };
        let record = file.revealed(result);
        limits.cursor.store(number + 1, Ordering::Relaxed);
        // The limit may have been lowered since.
        let _ = (0..record.read("spent").unwrap_or(0)).try_for_each(|_: u32| limits.spend());
        Ok(Saved::Answer(match record.outcome() {
            Some(Outcome::Error(error)) => Err(error.message().to_owned()),
            _ => Ok(record.get("result").map(Json::to_value).unwrap_or_default()),
        }))
    }

    /// Ends a conversation that leads nowhere. If it has written, the run pauses.
    pub fn give_up(&self) {
        self.cx.allowance.is_given_up.store(true, Ordering::Relaxed);
        let store = &mut lock(&self.cx.machine.store);
        if let Some(mut file) = self.file.as_deref().map(lock)
            && file.writes_from(self.first).is_empty()
        {
            // At worst the next run replays it, and gives it up again.
            let _ = supersede(store, &mut file, self.first);
        }
    }

    /// A call that is about to be made. Nothing is saved until it writes or ends.
    pub fn start(&self, tool: &str, arguments: &Value, number: Option<usize>) -> Arc<Pending> {
        let limits = Arc::clone(self.cx.allowance);
        let request = Kind::Sent.record().with("step", limits.step.id).with("tool", tool);
        Arc::new(Pending {
            request: request.with_json("arguments", arguments.clone().into()),
            file: self.file.clone(),
            number: number.into(),
            has_announced: false.into(),
            is_ready: false.into(),
            writes: 0.into(),
            used_before: limits.used(),
            began: Instant::now(),
            limits,
        })
    }
}

impl Drop for Transcript<'_> {
    fn drop(&mut self) {
        self.cx.allowance.is_talking.fetch_and(self.file.is_none(), Ordering::Relaxed);
    }
}

/// A call that is being made. As the guard of its client, it saves "sent" just before a write.
pub(super) struct Pending {
    limits: Arc<StepLimits>,
    file: Option<SharedFile>,
    request: Hidden,
    number: Mutex<Option<usize>>,
    has_announced: AtomicBool,
    /// Whether it is of a ready tool, which the step's permissions name in another way.
    is_ready: AtomicBool,
    /// How many of its writes have taken effect, or may have. A recipe can make several.
    writes: AtomicUsize,
    used_before: u32,
    began: Instant,
}

impl Pending {
    pub fn guard(self: &Arc<Self>, client: &mut Client, is_ready: bool) {
        self.is_ready.store(is_ready, Ordering::Relaxed);
        client.guards.retain(|it| !std::ptr::addr_eq(Arc::as_ptr(it), Arc::as_ptr(&self.limits)));
        client.guards.push(Arc::clone(self) as Arc<dyn Guard>);
    }

    pub fn has_journalled_a_write(&self) -> bool {
        self.file.is_some() && self.writes.load(Ordering::Relaxed) > 0
    }

    /// Saves what the model is told.
    pub fn finish(&self, told: &Told<Value>, is_assumed: bool) -> Result<(), Cause> {
        let Some(mut file) = self.file.as_deref().map(lock) else { return Ok(()) };
        let known = *lock(&self.number);
        let number = known.map_or_else(|| self.announce(&mut file, true), Ok)?;
        let (record, shown) = match told {
            Ok(result) => {
                let record = Kind::Finished.record().with("call", number);
                (record.with_json("result", result.clone().into()), result)
            }
            Err(words) => {
                let record = failure(number, &self.error(words));
                (record.with("tolerated", true), &Value::from(&**words))
            }
        };
        let record = record
            .with("assumed", is_assumed)
            .with("duration_ms", milliseconds(self.began.elapsed()))
            .with("spent", Some(self.limits.used() - self.used_before).filter(|&it| it > 0))
            .with("stand_ins", stand_ins(shown, &lock(&self.limits.secrets)));
        self.limits.cursor.store(number + 1, Ordering::Relaxed);
        file.append(record, known.is_some())
    }

    /// Saves a failure that stops the step. The model is not told, so it answers nothing.
    pub fn fail(&self, message: &str) {
        let number = lock(&self.number).filter(|_| self.has_announced.load(Ordering::Relaxed));
        if let Some((file, number)) = self.file.as_ref().zip(number) {
            // Without this record the write is in doubt, which is safe.
            let _ = lock(file).append(failure(number, &self.error(message)), true);
        }
    }

    /// The kind tells the journal whether the call may have taken effect.
    fn error(&self, message: &str) -> Error {
        let has_written = self.writes.load(Ordering::Relaxed) > 0;
        Error::new(if has_written { ErrorKind::Server } else { ErrorKind::Refused }, message)
    }

    fn announce(&self, file: &mut RunFile, read_only: bool) -> Result<usize, Cause> {
        let new = file.journal.calls.len();
        let number = *lock(&self.number).get_or_insert(new);
        let record = self.request.clone().with("call", number).with("read_only", read_only);
        file.append(record, !read_only).map(|()| number)
    }
}

impl Guard for Pending {
    fn check(&self, tool: &ToolInfo, protocol: Protocol) -> Result<(), Denied> {
        match self.is_ready.load(Ordering::Relaxed) {
            true => self.limits.step.permissions.check_tool(&tool.name),
            false => self.limits.check(tool, protocol),
        }
    }

    fn afford(&self, calls: usize) -> Result<(), Denied> {
        self.limits.afford(calls)
    }

    fn spend(&self) -> Result<(), Denied> {
        self.limits.spend()
    }

    fn check_arguments(&self, arguments: &Value) -> Result<(), Denied> {
        self.limits.check_arguments(arguments)
    }

    fn writing(&self, tool: &str) -> Result<(), Denied> {
        match &self.file {
            None => self.limits.writing(tool)?,
            Some(file) => {
                if !self.has_announced.swap(true, Ordering::Relaxed) {
                    self.announce(&mut lock(file), false).map_err(|it| not_noted(&it))?;
                }
            }
        }
        self.writes.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    fn wrote_nothing(&self, tool: &str) {
        self.writes.fetch_sub(1, Ordering::Relaxed);
        if self.file.is_none() {
            self.limits.wrote_nothing(tool);
        }
    }

    fn learn(&self, secrets: &Secrets) {
        self.limits.learn(secrets);
    }
}

/// The stand-ins in what a model is shown. A resumed run must know them, or it would send one on.
fn stand_ins(shown: &Value, secrets: &Secrets) -> Option<Vec<String>> {
    let all = RefCell::new(Vec::new());
    find_stand_in(shown, &|text| {
        let mut all = all.borrow_mut();
        if !all.iter().any(|it| it == text) && secrets.has_stand_in(text) {
            all.push(text.to_owned());
        }
        false
    });
    Some(all.into_inner()).filter(|it| !it.is_empty())
}

/// Gives up the saved calls from `first` on, if none has written or a person allows it.
fn supersede(store: &mut Store, file: &mut RunFile, first: usize) -> Result<(), ModelError> {
    let numbers: Vec<_> = file.calls_from(first).collect();
    let mut writes: Vec<_> = numbers.iter().copied().filter(|&it| file.has_written(it)).collect();
    writes.dedup_by_key(|it| &file.journal.calls[*it].step);
    for number in writes {
        let step = &file.journal.calls[number].step;
        if store.take_settlement(step, |it| matches!(it, Settlement::Repeat)).is_none() {
            return Err(ModelError::Outdated { step: step.clone(), tool: file.tool(number) });
        }
    }
    file.supersede(&numbers).map_err(ModelError::of)
}
