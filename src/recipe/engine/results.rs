//! The results of a run so far.

use agentbind_core::recipe::path::INPUT;

use super::Job;
use crate::recipe::checked::Checked;
use crate::transport::Reply;

/// All that the paths of a run can start at, but for an element.
pub(super) struct Results<'a> {
    pub job: &'a Job<'a>,
    pub input: Reply,
    /// By the index of their step. The caller gave those of the steps that are not to run.
    pub steps: Vec<Option<Checked>>,
}

impl Results<'_> {
    pub fn get(&self, start: &str) -> Option<&Reply> {
        match start {
            INPUT => Some(&self.input),
            id => Some(&self.steps[self.job.index_of(id)?].as_ref()?.reply),
        }
    }
}
