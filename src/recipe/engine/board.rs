//! The steps that are under way, and the calls that they have yet to make.

use std::collections::BTreeMap;

use serde_json::Value;

use super::draft::Draft;
use super::schedule::Schedule;
use super::task::Task;
use super::trail::Entry;
use crate::journal::record::Position;
use crate::recipe::Cause;
use crate::recipe::checked::Checked;
use crate::recipe::paging::{Pager, Reading};
use crate::transport::Reply;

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
    /// How many elements have started, and how many have yet to end. Those that are skipped count.
    pub started: usize,
    pub open: usize,
    /// How many elements get a call, and how many of those have ended.
    pub calls: usize,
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
    pub pager: Option<Box<Pager>>,
    /// Whether a server gave an earlier page in this run, so that no saved page can follow.
    pub is_live: bool,
    /// Whether an earlier run asked for this page, and does not have it.
    pub was_lost: bool,
}

impl<'a> Board<'a> {
    pub fn new(tasks: &'a [Option<Task<'a>>], schedule: Schedule) -> Self {
        let batches = tasks.iter().map(|_| None).collect();
        Self { tasks, schedule, batches, feeding: None, due: Vec::new() }
    }
}

impl<'a> Errand<'a> {
    pub fn new(task: &'a Task<'a>, element: Option<usize>, mut arguments: Value) -> Self {
        let pager = task.step.paging().map(|paging| Pager::new(paging, &mut arguments).into());
        Self { task, element, arguments, pager, is_live: false, was_lost: false }
    }

    pub fn position(&self) -> Position {
        Position { element: self.element, page: self.pager.as_ref().map(|it| it.page) }
    }

    /// What the reply is as a page. A failure that is tolerated in place of all pages is none.
    pub fn read_page(&mut self, reply: &Reply) -> Option<Result<Reading, Cause>> {
        let pager = self.pager.as_mut().filter(|pager| reply.has_value() || pager.page > 1)?;
        Some(pager.read(reply))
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
