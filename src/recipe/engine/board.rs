//! The steps that are under way, and the calls that they have yet to make.

use std::collections::BTreeMap;

use serde_json::Value;

use super::draft::Draft;
use super::schedule::Schedule;
use super::task::Task;
use super::trail::Entry;
use crate::journal::record::Position;
use crate::paging::Turner;
use crate::recipe::checked::Checked;

pub(super) struct Board<'a> {
    pub tasks: &'a [Option<Task<'a>>],
    pub schedule: Schedule,
    /// By the index of their step.
    pub batches: Vec<Option<Batch<'a>>>,
    /// The step that has elements left to start. No other step starts until it has none.
    pub feeding: Option<&'a Task<'a>>,
    /// The calls that go before any element that has not started.
    pub due: Vec<Errand<'a>>,
}

/// The calls of a step: one, or one for each element. Each may lead to further pages.
pub(super) struct Batch<'a> {
    pub draft: Draft<'a>,
    pub started: usize,
    pub ended: usize,
    pub results: Vec<Option<Checked>>,
    /// The pages so far of each element that is under way.
    pub pages: BTreeMap<Option<usize>, Vec<Checked>>,
}

/// A call that is to be made.
pub(super) struct Errand<'a> {
    pub task: &'a Task<'a>,
    pub element: Option<usize>,
    pub arguments: Value,
    pub turner: Option<Box<Turner>>,
    /// Whether a server gave an earlier page in this run, so that no saved page can follow.
    pub is_live: bool,
}

impl<'a> Board<'a> {
    pub fn new(tasks: &'a [Option<Task<'a>>], schedule: Schedule) -> Self {
        let batches = tasks.iter().map(|_| None).collect();
        Self { tasks, schedule, batches, feeding: None, due: Vec::new() }
    }
}

impl<'a> Errand<'a> {
    pub fn new(task: &'a Task<'a>, element: Option<usize>, mut arguments: Value) -> Self {
        let turner = task.step.paging().map(|paging| Turner::new(paging, &mut arguments).into());
        Self { task, element, arguments, turner, is_live: false }
    }

    pub fn position(&self) -> Position {
        Position { element: self.element, page: self.turner.as_ref().map(|it| it.page) }
    }

    pub fn entry(&self) -> Entry<'_> {
        Entry {
            step: self.task.step,
            position: self.position(),
            arguments: &self.arguments,
            durable: !self.task.sending.repeatable,
            is_polled: self.task.is_polled(),
        }
    }
}
