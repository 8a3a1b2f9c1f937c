//! Where the steps of an Arazzo workflow lead, and the same in words.

use agentbind_core::plan::{Branch, Criterion, Flow, Plan, Then};

use crate::diagnostic::counted;

/// The steps that may follow a success.
pub(super) fn after_success(flow: &Flow) -> impl Iterator<Item = usize> {
    let next = flow.next.filter(|_| flow.on_success.iter().all(|it| !it.criteria.is_empty()));
    flow.on_success.iter().filter_map(target).chain(next)
}

/// The steps that may follow any outcome.
pub fn successors(flow: &Flow) -> impl Iterator<Item = usize> {
    after_success(flow).chain(flow.on_failure.iter().filter_map(target))
}

fn target(branch: &Branch) -> Option<usize> {
    match branch.then {
        Then::Goto(step) => Some(step),
        Then::Retry { first, .. } => first,
        Then::End => None,
    }
}

/// The criteria as their author wrote them, in backticks.
pub fn criteria_in_words(criteria: &[Criterion]) -> String {
    Vec::from_iter(criteria.iter().map(|it| format!("`{}`", it.written))).join(" and ")
}

/// What a branch does and when, as in "retry 2 times if `$statusCode == 503`".
pub fn branch_in_words(plan: &Plan, branch: &Branch) -> String {
    let id = |step: usize| &plan.steps[step].id;
    let mut words = match branch.then {
        Then::End => "end".to_owned(),
        Then::Goto(step) => format!("go to `{}`", id(step)),
        Then::Retry { after_ms, limit, first } => {
            let first = first.map(|step| format!("run `{}` and ", id(step))).unwrap_or_default();
            let wait = (after_ms > 0).then(|| format!(" after {} s", after_ms as f64 / 1000.0));
            format!("{first}retry {}{}", counted(limit as usize, "time"), wait.unwrap_or_default())
        }
    };
    if !branch.criteria.is_empty() {
        words += &format!(" if {}", criteria_in_words(&branch.criteria));
    }
    words
}

/// A line for a step's criteria, one for its timeout, and one for each of its branches.
pub fn flow_in_words(plan: &Plan, flow: &Flow) -> Vec<String> {
    let criteria = Some(criteria_in_words(&flow.success)).filter(|it| !it.is_empty());
    let mut lines = Vec::from_iter(criteria.map(|it| format!("succeeds if {it}")));
    lines.extend(flow.timeout_ms.map(|limit| format!("may take {limit} ms")));
    for (outcome, branches) in [("success", &flow.on_success), ("failure", &flow.on_failure)] {
        lines.extend(
            branches.iter().map(|it| format!("on {outcome}, {}", branch_in_words(plan, it))),
        );
    }
    lines
}
