//! Gets the decision on a step's calls: from the journal, or from the caller's handler.
//!
//! A decision is for exactly the text and the calls that were shown, and it answers once.

use super::run_log::RunLog;
use super::send::Sender;
use crate::approval::Decision;
use crate::cause::Cause;
use crate::json::Json;
use crate::lock::lock;
use crate::machine::Proposal;
use crate::transport::Boxed;

/// The saved decisions that this run has not used.
#[derive(Default)]
pub(super) struct Approvals {
    /// Each is an index among the journal's approvals.
    unused: Vec<usize>,
    /// Whether the run fetches a secret again. It would be another each time, and so never be approved.
    has_new_secrets: bool,
}

impl Approvals {
    pub fn new(log: &RunLog<'_>, has_new_secrets: bool) -> Self {
        let saved = log.journal.iter().flat_map(|it| it.approvals.iter().enumerate());
        Self {
            unused: saved.filter(|it| it.1.decided.is_some()).map(|it| it.0).collect(),
            has_new_secrets,
        }
    }

    /// `Ok` if the calls may be made.
    pub async fn decide(
        &mut self,
        proposal: &Proposal,
        sender: &Sender<'_, '_>,
        signal: &mut Option<Boxed<'_, ()>>,
    ) -> Result<(), Cause> {
        let saved = self.saved(proposal, sender, &mut lock(sender.log));
        let decision = match saved {
            Some(decision) => decision,
            None => self.ask(proposal, sender, signal).await?,
        };
        if decision.is_approved { Ok(()) } else { Err(Cause::Rejected(decision)) }
    }

    fn saved(
        &mut self,
        proposal: &Proposal,
        sender: &Sender<'_, '_>,
        log: &mut RunLog<'_>,
    ) -> Option<Decision> {
        let found = self.unused.iter().position(|&it| self.is_for(it, proposal, sender, log))?;
        let journal = log.journal();
        Some(Decision::of(&journal.record(journal.approvals[self.unused.remove(found)].decided?)))
    }

    async fn ask(
        &self,
        proposal: &Proposal,
        sender: &Sender<'_, '_>,
        signal: &mut Option<Boxed<'_, ()>>,
    ) -> Result<Decision, Cause> {
        let (approval, can_wait) = {
            let log = &mut lock(sender.log);
            let waiting =
                log.journal.as_ref().filter(|it| it.is_waiting).map(|it| it.approvals.len() - 1);
            let approval = match waiting.filter(|&it| self.is_for(it, proposal, sender, log)) {
                Some(waiting) => log.journal().approval(waiting),
                None => log.ask(proposal)?,
            };
            (approval, log.journal.is_some())
        };
        let mut decision = None;
        if let Some(approver) = &sender.job.options.approver {
            let deciding = sender.unless_interrupted(approver.decide(approval.clone()));
            let decided = sender.watching(signal, Box::pin(deciding)).await;
            decision = decided.ok_or(Cause::Interrupted { is_unknown: false })?;
        }
        match decision {
            Some(decision) => lock(sender.log).decided(&decision).map(|()| decision),
            None if can_wait => Err(Cause::Waiting(approval.into())),
            None => Err(Cause::NoApprover),
        }
    }

    /// Whether the journal's approval at `index` showed this text and these calls.
    fn is_for(
        &self,
        index: usize,
        proposal: &Proposal,
        sender: &Sender<'_, '_>,
        log: &mut RunLog<'_>,
    ) -> bool {
        let (step, setup) = sender.setup.step(proposal.step);
        let (journal, secrets) = log.journal_and_secrets();
        let (saved, text) = (&journal.approvals[index], Json::string(&proposal.text));
        let (asked, calls) = (journal.record(saved.asked).reveal(secrets), saved.calls.clone());
        let may_differ = self.has_new_secrets || setup.has_stand_ins;
        asked.text("step").as_ref() == Some(&step.id)
            && asked.fits("/message", &text)
            && calls.len() == proposal.calls.len()
            && calls.zip(&proposal.calls).all(|(shown, (position, arguments))| {
                let request = log.request(step, *position, arguments);
                let (journal, secrets) = log.journal_and_secrets();
                let shown = journal.record(shown);
                shown.text("digest") == request.digest
                    || may_differ && request.difference(&shown.reveal(secrets)).is_none()
            })
    }
}
