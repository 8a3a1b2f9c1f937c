//! The approvals in a state file, and how a decision is saved there between runs.

use std::io;
use std::path::Path;
use std::time::UNIX_EPOCH;

use super::record::{Kind, milliseconds};
use super::state_file::Journal;
use crate::approval::{Approval, Decision, ProposedCall};
use crate::secret::{Hidden, Secrets};
use crate::timestamp::timestamp;

impl ProposedCall {
    pub(crate) fn of(record: Hidden) -> Self {
        Self {
            tool: record.text("tool").unwrap_or_default(),
            element: record.position().element,
            is_sent: record.is("sent"),
            arguments: record.get("arguments").cloned().unwrap_or_default(),
        }
    }
}

impl Approval {
    pub(crate) fn of(asked: &Hidden, calls: impl Iterator<Item = Hidden>) -> Self {
        let step = asked.text("step").unwrap_or_default();
        Self {
            id: asked.text("id").unwrap_or_default(),
            place: asked.position().name(&step),
            step,
            text: asked.text("message").unwrap_or_default(),
            calls: calls.map(ProposedCall::of).collect(),
            asked: asked.time().unwrap_or(UNIX_EPOCH),
            decision: None,
        }
    }

    /// Saves a decision in the state file of its run, which goes on when it is next started.
    ///
    /// [`History::waiting`](crate::history::History::waiting) gives the approval at which a saved run waits.
    ///
    /// # Errors
    ///
    /// If the file cannot be used, a run or another decider holds it, or it no longer waits for this
    /// approval: someone has decided it, or a later run has proposed other calls.
    pub fn decide(&self, state_file: impl AsRef<Path>, decision: &Decision) -> io::Result<()> {
        let decide = |path: &Path| {
            Journal::existing(path)?;
            let mut journal = Journal::open(path, &|_| false)?;
            let last = journal.approvals.len().checked_sub(1).map(|it| journal.approval(it));
            let reason = match last {
                Some(last) if journal.is_waiting && last == *self => {
                    return journal.append(decision.record(), true);
                }
                Some(Self { decision: Some(Decision { is_approved, by, at, .. }), .. }) => {
                    let verb = if is_approved { "approved" } else { "rejected" };
                    let what = if journal.states.is_empty() { "its calls were" } else { "it was" };
                    format!("{what} {verb} already, by {by} at {}", timestamp(at))
                }
                _ if journal.is_waiting => {
                    "it now waits for the approval of other calls".to_owned()
                }
                _ => "it does not wait for an approval".to_owned(),
            };
            Err(journal.refusal(reason))
        };
        decide(state_file.as_ref()).map_err(|cause| io::Error::other(cause.to_string()))
    }
}

impl Decision {
    pub(crate) fn record(&self) -> Hidden {
        let at = milliseconds(self.at.duration_since(UNIX_EPOCH).unwrap_or_default());
        let record = Kind::Decided.record().with("at", at).with("approved", self.is_approved);
        let mut record = record.with("by", &self.by).with("comment", &self.comment);
        let mut secrets = Secrets::default();
        secrets.add_named("comment", &self.comment.clone().into());
        record.hide(&["/comment"], &secrets);
        record
    }

    pub(crate) fn of(record: &Hidden) -> Self {
        Self {
            is_approved: record.is("approved"),
            by: record.text("by").unwrap_or_default(),
            comment: record.text("comment"),
            at: record.time().unwrap_or(UNIX_EPOCH),
        }
    }
}

impl Journal {
    /// The approval at this index of its own.
    pub(crate) fn approval(&self, index: usize) -> Approval {
        let saved = &self.approvals[index];
        let calls = saved.calls.clone().map(|it| self.record(it));
        let decision = saved.decided.map(|it| Decision::of(&self.record(it)));
        Approval { decision, ..Approval::of(&self.record(saved.asked), calls) }
    }
}
