//! The most calls that a recipe can make, apart from retries and polling.

use std::fmt;

use agentbind_core::plan::{Action, Paging, Plan, Step};
use agentbind_core::recipe::ExternalCall;
use agentbind_core::recipe::expression::Expression;

use super::recipe::Recipe;

/// `None` stands for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// All calls.
    pub calls: Option<u64>,
    /// Those of the steps that have an `external_call`.
    pub paid_calls: Option<u64>,
}

impl Recipe<'_> {
    /// What one run can cost, with the recipes that it runs. An undo is no part of a run.
    pub fn cost(&self) -> Cost {
        Cost { calls: calls(self, false), paid_calls: calls(self, true) }
    }
}

fn calls(plan: &Plan, only_paid: bool) -> Option<u64> {
    plan.steps.iter().try_fold(0_u64, |sum, step| {
        let is_counted = !only_paid || plan.terms.payer(&step.id) != ExternalCall::None;
        let for_each_element = match &step.action {
            Action::Run(inner) => calls(inner, only_paid)?,
            Action::Call if is_counted => {
                let extra = step.tool.paging.as_ref().map_or(0, Paging::extra_calls);
                step.max_pages.map_or(1, |pages| pages as u64 + extra)
            }
            _ => 0,
        };
        match for_each_element {
            0 => Some(sum),
            calls => sum.checked_add(elements(step)?.checked_mul(calls)?),
        }
    })
}

/// `None` for a fan-out that neither `max_items` nor a slice bounds.
fn elements(step: &Step) -> Option<u64> {
    let bounds = |each: &Expression| [each.max_len(), step.max_items.map(|it| it as u64)];
    step.each.as_ref().map_or(Some(1), |it| bounds(it).into_iter().flatten().min())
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
