//! The most calls that a recipe can make, apart from retries and polling.

use std::fmt;

use agentbind_core::recipe::ExternalCall;
use agentbind_core::recipe::expression::Expression;

use super::recipe::{Recipe, Step};
use crate::model::Paging;

/// `None` stands for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// All calls.
    pub calls: Option<u64>,
    /// Those of the steps that have an `external_call`.
    pub paid_calls: Option<u64>,
}

impl Recipe<'_> {
    /// What one run can cost.
    pub fn cost(&self) -> Cost {
        let sum = |counts: fn(&Step) -> bool| {
            self.steps()
                .filter(counts)
                .try_fold(0_u64, |sum, step| sum.checked_add(step.max_calls()?))
        };
        Cost {
            calls: sum(|_| true),
            paid_calls: sum(|step| step.external_call != ExternalCall::None),
        }
    }
}

impl Step<'_> {
    /// The most calls that it makes. `None` for a fan-out that neither `max_items` nor a slice bounds.
    pub fn max_calls(&self) -> Option<u64> {
        let bounds = |each: &Expression| [each.max_len(), self.max_items.map(|it| it as u64)];
        let elements =
            self.each.as_ref().map_or(Some(1), |it| bounds(it).into_iter().flatten().min());
        let paging = self.tool.paging.as_ref();
        let extra = paging.map_or(0, Paging::extra_calls);
        elements?.checked_mul(self.max_pages.map_or(1, |pages| pages as u64 + extra))
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.calls {
            Some(calls) => write!(f, "at most {calls}")?,
            None => f.write_str("no bound")?,
        }
        match self.paid_calls {
            Some(0) => f.write_str(", none of them paid"),
            Some(paid) => write!(f, ", and at most {paid} paid"),
            None => f.write_str(", also on the paid ones"),
        }
    }
}
