//! What the engine knows in the middle of a run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;

use super::arguments::Arguments;
use super::readers::Readers;
use super::results::Results;
use super::trail::Trail;
use super::{Failure, Job};
use crate::journal::record::Position;
use crate::recipe::checked::Checked;
use crate::transport::Reply;

pub(super) struct Engine<'a, 't> {
    pub job: &'a Job<'a>,
    pub arguments: Arguments<'a>,
    pub readers: &'a Readers<'a>,
    /// The calls in flight write to it too.
    pub trail: &'a Mutex<Trail<'t>>,
    pub results: Results<'a>,
    /// The steps that are to run and have not started.
    pub waiting: Vec<bool>,
    pub unsettled: Unsettled,
}

/// What a resumed run still has to settle, once the steps that it calls again have their results.
#[derive(Default)]
pub(super) struct Unsettled {
    /// Saved results that hold unless a parent's new result differs. The caller lets these steps be repeated.
    pub deferred: BTreeMap<usize, Reply>,
    /// The saved replies of elements and pages, of the steps that are not finished.
    pub kept: HashMap<(usize, Position), Reply>,
    /// The steps whose saved result does not meet the condition that they are now polled for.
    pub unmet: HashSet<usize>,
    /// The steps that are called again only because the output would hold a stand-in.
    pub for_output: HashSet<usize>,
    /// The call whose write was the last to reach a server.
    pub last_write: Option<(usize, Position)>,
}

impl Engine<'_, '_> {
    /// Keeps the result of a step, and hands it to the steps that read it.
    pub fn accept(&mut self, index: usize, result: Checked) -> Result<(), Failure> {
        self.waiting[index] = false;
        self.results.steps[index] = Some(result);
        let mut readers = self.readers.steps(self.job.steps[index].id);
        readers.try_for_each(|reader| self.arguments.advance(reader, &self.results))
    }

    /// Whether the caller lets a step be sent again.
    pub fn has_word(&self, step: usize) -> bool {
        self.job.options.repeat.iter().any(|id| id == self.job.steps[step].id)
    }
}
