//! Changes to where an Arazzo workflow goes: its criteria, its actions and the order of its steps.

use std::mem::{Discriminant, discriminant};

use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::plan::{Recipe, Step, branch_in_words, criteria_in_words};
use agentbind_core::plan::{Assertion, Branch, Criterion, Then};

use super::changes::Impact::{Breaking, Cost, Permissions};
use super::changes::{Changes, Impact};
use super::writes::deciding_steps;

/// The step that runs first. The workflow `decides` if a write of its caller may read its output.
pub fn start(changes: &mut Changes<'_>, both: [&Recipe; 2], decides: bool) {
    let impact = Permissions.when(both.iter().any(|it| !deciding_steps(it, decides).is_empty()));
    match both.map(|it| it.start.map(|index| &it.steps[index].id)) {
        [Some(old), Some(new)] => changes.setting(impact, "first step", old, new),
        [None, None] => {}
        _ => changes.add(Breaking | impact, "is written in another format"),
    }
}

/// `impact` is that of any change to the step's calls.
pub fn step(changes: &mut Changes<'_>, impact: Impact, both: [(&Recipe, &Step); 2]) {
    let [Some(old), Some(new)] = both.map(|(_, step)| step.flow.as_deref()) else { return };
    let plans = both.map(|(recipe, _)| recipe);
    // A reply that was a success may no longer be one.
    let is_stricter = new.success.iter().any(|it| !meaning(&old.success).contains(&meaning_of(it)));
    let is_looser = old.success.iter().any(|it| !meaning(&new.success).contains(&meaning_of(it)));
    if is_stricter || is_looser {
        let words = [old, new].map(|it| match &it.success[..] {
            [] => "any 2xx".to_owned(),
            all => criteria_in_words(all),
        });
        changes.add(Breaking.when(is_stricter) | impact, changed("`successCriteria`", words));
    }
    let [before, after] = [(plans[0], old), (plans[1], new)]
        .map(|(plan, flow)| flow.next.map_or("none", |it| &plan.steps[it].id));
    changes.setting(impact, "next step", before, after);
    changes.limit([Breaking | impact, impact.into()], "timeout", [old.timeout_ms, new.timeout_ms]);
    branches(changes, ("success", impact), plans, [&old.on_success, &new.on_success]);
    branches(changes, ("failure", impact), plans, [&old.on_failure, &new.on_failure]);
}

fn branches(
    changes: &mut Changes<'_>,
    (outcome, impact): (&str, Impact),
    plans: [&Recipe; 2],
    [old, new]: [&[Branch]; 2],
) {
    let find = |all: &[Branch], name: &str| all.iter().position(|it| it.name == name);
    let words = |side: usize, branch| branch_in_words(plans[side], branch);
    let subject = |branch: &Branch| format!("{outcome} action {}", quoted(&branch.name));
    for gone in old.iter().filter(|it| find(new, &it.name).is_none()) {
        // Without it, a run that went on from a failure stops there.
        let breaks = Breaking.when(outcome == "failure" && gone.then != Then::End);
        changes.within(&subject(gone)).add(breaks | impact, format!("removed: {}", words(0, gone)));
    }
    for branch in new {
        let (changes, now) = (&mut changes.within(&subject(branch)), words(1, branch));
        let before = find(old, &branch.name).map(|index| &old[index]);
        let cost = Cost.when(retries(branch) > before.map_or(0, retries));
        match before {
            None => changes.add(cost | impact, format!("added: {now}")),
            Some(was)
                if words(0, was) == now && meaning(&was.criteria) == meaning(&branch.criteria) => {}
            Some(was)
                if retries(was) > 0
                    && retries(branch) == 0
                    && !matches!(branch.then, Then::Goto(_)) =>
            {
                changes.add(Breaking | impact, changed("it", [words(0, was), now]));
            }
            Some(was) => changes.add(cost | impact, changed("it", [words(0, was), now])),
        }
    }
    let kept: Vec<_> = new.iter().filter_map(|it| find(old, &it.name)).collect();
    if !kept.is_sorted() {
        changes.add(impact, format!("its {outcome} actions are tried in another order"));
    }
}

fn retries(branch: &Branch) -> u32 {
    if let Then::Retry { limit, .. } = branch.then { limit } else { 0 }
}

/// What a criterion asks, which may change while its words stay: its context, or an output that it reads.
fn meaning_of(criterion: &Criterion) -> (Discriminant<Assertion>, [&str; 2]) {
    let texts = match &criterion.assertion {
        Assertion::Simple(condition) => [&*condition.text, ""],
        Assertion::Pattern(context, it) | Assertion::Query(context, it) => {
            [&*context.text, &it.text]
        }
    };
    (discriminant(&criterion.assertion), texts)
}

fn meaning(criteria: &[Criterion]) -> Vec<(Discriminant<Assertion>, [&str; 2])> {
    criteria.iter().map(meaning_of).collect()
}

fn changed(subject: &str, [old, new]: [String; 2]) -> String {
    match old == new {
        true => format!("{subject} is still {new}, but that now tests another value"),
        false => format!("{subject} was {old} and is now {new}"),
    }
}
