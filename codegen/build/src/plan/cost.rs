//! The most calls that a recipe can make, apart from polling and the client's own retries.

use std::fmt;

use agentbind_core::plan::{Action, MOST_VISITS, Paging, Plan, Step, Then};
use agentbind_core::recipe::ExternalCall;
use agentbind_core::recipe::expression::Expression;

use super::branches::after_success;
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
    let of_visit = |step: &Step| {
        let is_counted = !only_paid || plan.terms.payer(&step.id) != ExternalCall::None;
        let for_each_element = match &step.action {
            Action::Run(inner) => calls(inner, only_paid)?,
            Action::Call if is_counted => {
                let extra = step.tool.paging.as_ref().map_or(0, Paging::extra_calls);
                step.max_pages.map_or(1, |pages| pages as u64 + extra)
            }
            _ => 0,
        };
        if for_each_element == 0 { Some(0) } else { elements(step)?.checked_mul(for_each_element) }
    };
    let each = plan.steps.iter().map(of_visit).collect::<Option<Vec<_>>>()?;
    match (plan.start, each.iter().try_fold(0_u64, |sum, it| sum.checked_add(*it))?) {
        (Some(start), 1..) => longest_route(plan, start, &each),
        (_, sum) => Some(sum),
    }
}

/// A number of calls that follows from others, which it names by their indices.
#[derive(Default)]
struct Count {
    own: u64,
    /// Each of these is added, so many times.
    added: Vec<(usize, u64)>,
    /// So is the greatest of these.
    ways: Vec<usize>,
}

/// The calls of the dearest route through a flow, given those of one visit of each step. `None` if
/// it can come back to a step in another way than by a retry.
fn longest_route(plan: &Plan, start: usize, of_visit: &[u64]) -> Option<u64> {
    // A step has three counts: itself with its retries, what follows its failure, and all from it on.
    let [attempts, after_failure, onward] =
        [0, 1, 2].map(|part| move |step: usize| 3 * step + part);
    let mut counts = Vec::new();
    for (index, step) in plan.steps.iter().enumerate() {
        let flow = step.flow.as_deref()?;
        let (mut own, mut failed) =
            (Count { own: of_visit[index], ..Count::default() }, Count::default());
        for branch in &flow.on_failure {
            match branch.then {
                Then::Retry { limit, first, .. } => {
                    let limit = u64::from(limit).min(MOST_VISITS as u64 - 1);
                    own.own = own.own.checked_add(of_visit[index].checked_mul(limit)?)?;
                    own.added.extend(first.map(|it| (attempts(it), limit)));
                    failed.ways.extend(first.map(after_failure));
                }
                Then::Goto(step) => failed.ways.push(onward(step)),
                Then::End => {}
            }
        }
        let ways = after_success(flow).map(onward).chain([after_failure(index)]).collect();
        counts.extend([own, failed, Count { own: 0, added: vec![(attempts(index), 1)], ways }]);
    }
    let (mut known, mut is_begun) = (vec![None::<u64>; counts.len()], vec![false; counts.len()]);
    let mut pending = vec![(onward(start), false)];
    while let Some((index, has_parts)) = pending.pop() {
        let Count { own, added, ways } = &counts[index];
        if has_parts {
            let most = ways.iter().filter_map(|&it| known[it]).max().unwrap_or(0);
            let add = |sum: u64, &(it, times): &(usize, u64)| {
                sum.checked_add(known[it]?.checked_mul(times)?)
            };
            known[index] = Some(added.iter().try_fold(own.checked_add(most)?, add)?);
        } else if std::mem::replace(&mut is_begun[index], true) {
            // One that is begun and not yet known follows from itself.
            known[index]?;
        } else {
            pending.push((index, true));
            pending.extend(added.iter().map(|it| &it.0).chain(ways).map(|&it| (it, false)));
        }
    }
    known[onward(start)]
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
