//! What the engine knows in the middle of a run.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use super::arguments::Arguments;
use super::trail::Trail;
use super::{Failure, Job};
use crate::recipe::checked::Checked;

pub(super) struct Engine<'a, 't> {
    pub job: &'a Job<'a>,
    pub arguments: Arguments<'a>,
    /// The calls in flight write to it too.
    pub trail: &'a Mutex<Trail<'t>>,
    pub results: Vec<(&'static str, Option<Checked>)>,
    /// The steps that are to run and have not started.
    pub waiting: Vec<bool>,
    pub unsettled: Unsettled,
}

/// What a resumed run still has to settle, once the steps that it calls again have their results.
#[derive(Default)]
pub(super) struct Unsettled {
    /// Saved results that hold unless a parent's new result differs. The caller lets these steps be repeated.
    pub deferred: HashMap<usize, Checked>,
    /// The steps whose saved result does not meet the condition that they are now polled for.
    pub unmet: HashSet<usize>,
    /// The steps that are called again only because the output would hold a stand-in.
    pub for_output: HashSet<usize>,
    /// The step whose write was the last to reach a server.
    pub last_write: Option<usize>,
}

impl Engine<'_, '_> {
    pub fn accept(&mut self, index: usize, result: Checked) -> Result<(), Failure> {
        self.waiting[index] = false;
        let result = self.results[index].1.insert(result);
        self.arguments.fill(index, &result.reply.json)
    }
}
