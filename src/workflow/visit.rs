//! One attempt at a step, which pauses the run if it ends without a report after a write.

use std::sync::{Arc, Mutex};

use super::allowance::Allowance;
use super::claim::Claim;
use super::machine::Machine;
use super::{Context, Outcome, Report, Status};

pub(super) struct Visit<'a> {
    machine: &'a mut Machine,
    allowance: Arc<Allowance>,
    /// A run that was saved and not loaded locks its file only while a step works.
    _claim: Option<Arc<Claim>>,
    has_report: bool,
}

impl<'a> Visit<'a> {
    /// Begins the step which is due to run, if one is.
    pub fn begin(machine: &'a mut Machine) -> Option<Self> {
        (machine.state.status == Status::Running).then_some(())?;
        let claim = match &machine.claim {
            Some(held) => Ok(Some(Arc::clone(held))),
            None => machine.last_save.claim().map(|it| it.map(Arc::new)),
        };
        let allowance = Allowance::of(machine, &claim).into();
        Some(Self { machine, allowance, _claim: claim.ok().flatten(), has_report: false })
    }

    pub fn context<'c, D>(&'c self, data: &'c Mutex<D>) -> Context<'c, D> {
        Context { machine: self.machine, allowance: &self.allowance, data }
    }

    pub fn end(mut self, report: Report<Outcome>) {
        self.has_report = true;
        self.machine.report(report, self.allowance.used(), self.allowance.writes());
    }
}

/// The handler failed or panicked, or its future was dropped.
impl Drop for Visit<'_> {
    fn drop(&mut self) {
        if !self.has_report {
            self.machine.interrupt(self.allowance.writes());
        }
    }
}
