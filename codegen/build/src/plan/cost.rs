//! The most calls that a recipe can make, apart from retries and polling.

use std::fmt;

use agentbind_core::recipe::ExternalCall;

use super::recipe::{Recipe, Step};

/// `None` stands for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// All calls.
    pub calls: Option<u64>,
    /// Those of the steps that have an `external_call`.
    pub paid_calls: Option<u64>,
}

impl Recipe {
    /// What one run can cost.
    pub fn cost(&self) -> Cost {
        let sum = |counts: fn(&&Step) -> bool| {
            self.steps
                .iter()
                .filter(counts)
                .try_fold(0_u64, |sum, step| sum.checked_add(step.max_calls()?))
        };
        Cost {
            calls: sum(|_| true),
            paid_calls: sum(|step| step.external_call != ExternalCall::None),
        }
    }
}

impl Step {
    /// The most calls that it makes. `None` for a fan-out with no `max_items`.
    pub fn max_calls(&self) -> Option<u64> {
        let elements = if self.control.for_each.is_some() { self.max_items? as u64 } else { 1 };
        let paging = self.tool.as_ref().and_then(|tool| tool.paging.as_ref());
        let empty_page = u64::from(paging.is_some_and(|it| it.turn.ends_at_an_empty_page()));
        elements.checked_mul(self.control.max_pages.map_or(1, |pages| pages as u64 + empty_page))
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
