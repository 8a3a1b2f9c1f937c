//! Which of today's four outcomes each outcome of an older step becomes.

use std::collections::{HashMap, HashSet};

use agentbind_core::workflow::Outcome;
use serde_json::Value;

use crate::diagnostic::quoted;

/// An outcome that cannot keep its name.
pub struct Rename<'a> {
    pub old: &'a str,
    /// What the step reports in its place.
    pub new: Outcome,
    /// Where `new` leads, if no name was left that leads where `old` did.
    pub detour: Option<&'a str>,
    /// Why `new` is only a suggestion.
    pub doubt: Option<String>,
}

/// The names and targets of a step's transitions.
pub fn transitions(step: &Value) -> impl Iterator<Item = (&str, &str)> {
    let written = step["transitions"].as_object().into_iter().flatten();
    written.map(|(name, target)| (name.as_str(), target.as_str().unwrap_or_default()))
}

/// The names in a step's `workspace.bindOn`.
pub fn bound(step: &Value) -> impl Iterator<Item = &str> {
    step["workspace"]["bindOn"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The order in which a run meets the steps, which need not be that of the file.
pub struct Order<'a>(HashMap<&'a str, usize>);

impl<'a> Order<'a> {
    /// Numbers the steps as a depth-first search leaves them, so only a loop leads to a higher one.
    pub fn of(workflow: &'a Value) -> Self {
        let steps: Vec<_> = workflow["steps"].as_object().into_iter().flatten().collect();
        let places: HashMap<_, _> = steps.iter().map(|(id, _)| id.as_str()).zip(0..).collect();
        let start = workflow["start"].as_str().and_then(|start| places.get(start).copied());
        let entered = |step: usize| (step, false);
        let mut pending: Vec<_> = (0..steps.len()).rev().chain(start).map(entered).collect();
        let (mut seen, mut numbers) = (HashSet::new(), HashMap::new());
        while let Some((step, is_left)) = pending.pop() {
            if is_left {
                numbers.insert(steps[step].0.as_str(), numbers.len());
            } else if seen.insert(step) {
                let targets = transitions(steps[step].1).filter_map(|(_, to)| places.get(to));
                let mut targets: Vec<_> = targets.copied().collect();
                targets.sort_unstable();
                pending.push((step, true));
                pending.extend(targets.into_iter().rev().map(entered));
            }
        }
        Self(numbers)
    }

    /// The outcome that today leads from `step` to `target`.
    fn usual(&self, step: &str, target: &str) -> Outcome {
        match target {
            "$pause" => Outcome::Blocked,
            _ if target == step => Outcome::Handoff,
            _ if self.0.get(target) > self.0.get(step) => Outcome::Gaps,
            _ => Outcome::Ready,
        }
    }
}

/// Why a transition should get a name. The first is the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    /// A gate or a workspace uses it, and those know only `ready` and `handoff`.
    Role,
    /// It has that name already.
    Name,
    Target,
}

#[derive(Clone, Copy)]
struct Claim<'a> {
    name: &'a str,
    target: &'a str,
    outcome: Outcome,
    reason: Reason,
}

/// The outcomes of a step that need another name, with the one that submits to its gate.
pub fn renames<'a>(id: &str, step: &'a Value, order: &Order<'_>) -> Vec<Rename<'a>> {
    let gate = step.get("gate").filter(|gate| gate.is_object());
    let of_gate = |key: &str, today: Outcome| Some(gate?[key].as_str().unwrap_or(today.as_str()));
    let approved = of_gate("approvedOutcome", Outcome::Ready);
    let rejected = of_gate("rejectedOutcome", Outcome::Handoff);
    let bound: HashSet<_> = bound(step).filter(|it| !step["transitions"][it].is_null()).collect();
    // Any other outcome that became `ready` would have to pass the gate, or to bind the workspace.
    let is_open = |outcome| outcome != Outcome::Ready || gate.is_none() && bound.is_empty();

    let claim = |(name, target): (&'a str, &'a str)| {
        let (outcome, reason) = match name.parse() {
            _ if Some(name) == approved || bound.contains(name) => (Outcome::Ready, Reason::Role),
            _ if Some(name) == rejected => (Outcome::Handoff, Reason::Role),
            Ok(outcome) if is_open(outcome) => (outcome, Reason::Name),
            _ => (order.usual(id, target), Reason::Target),
        };
        Claim { name, target, outcome, reason }
    };
    let mut claims: Vec<_> = transitions(step).map(claim).collect();
    claims.sort_by_key(|it| (it.reason, it.name != it.outcome.as_str(), it.target == "$done"));

    // Each name goes to its strongest claim, and to those that lead to the same place.
    let mut owners = HashMap::<Outcome, Claim<'a>>::new();
    let (granted, refused): (Vec<Claim<'a>>, Vec<_>) = claims.iter().copied().partition(|it| {
        (it.reason == Reason::Role || is_open(it.outcome))
            && owners.entry(it.outcome).or_insert(*it).target == it.target
    });
    let mut doubts = HashMap::new();
    for it in &refused {
        if owners.get(&it.outcome).is_some_and(|owner| owner.reason == it.reason) {
            let doubt = format!("{} could be `{}` as well", quoted(it.name), it.outcome);
            doubts.insert(it.outcome, doubt);
        }
    }
    let moved = granted.iter().filter(|it| it.name != it.outcome.as_str()).chain(&refused);
    for outcome in moved.filter_map(|it| it.name.parse::<Outcome>().ok()) {
        doubts.insert(outcome, format!("the step's own `{outcome}` must be renamed first"));
    }

    let mut renames = Vec::new();
    for it in granted.iter().filter(|it| it.name != it.outcome.as_str()) {
        let is_only_for_reviewers = Some(it.name) == rejected
            && it.target != id
            && !claims
                .iter()
                .any(|other| other.reason != Reason::Role && other.target == it.target);
        let follows_contract = it.name == "retry"
            && it.target != id
            && step.pointer("/gate/artifactContract/onValidationFailure").is_some();
        let doubt = if is_only_for_reviewers {
            Some(format!(
                "a step can report `handoff`, and so get to {} unreviewed",
                quoted(it.target)
            ))
        } else if follows_contract {
            Some("an artifact that breaks the contract will no longer follow it".to_owned())
        } else {
            doubts.get(&it.outcome).cloned()
        };
        renames.push(Rename { old: it.name, new: it.outcome, detour: None, doubt });
    }

    let has_budget = step.get("maxToolCalls").or(step.pointer("/subagent/toolBudget")).is_some();
    let is_spare = |outcome: &Outcome| {
        is_open(*outcome) && (*outcome != Outcome::Handoff || gate.is_none() && !has_budget)
    };
    for it in refused {
        let doubt = Some(match owners.get(&it.outcome).filter(|_| is_open(it.outcome)) {
            Some(owner) => {
                format!("`{}` is taken, and leads to {}", it.outcome, quoted(owner.target))
            }
            None if gate.is_some() => "only an approval can follow `ready`".to_owned(),
            None => "`ready` binds the workspace, and leads to one step only".to_owned(),
        });
        let spare = [Outcome::Gaps, Outcome::Blocked, Outcome::Handoff, Outcome::Ready];
        let mut spare = spare.into_iter().filter(is_spare);
        let fits = |outcome: &Outcome| owners.get(outcome).is_none_or(|to| to.target == it.target);
        let nearest = if is_open(it.outcome) { it.outcome } else { Outcome::Blocked };
        // A gate that has no approval yet gets this one.
        let unowned = Some(it.outcome).filter(|outcome| !owners.contains_key(outcome));
        let new = unowned.or_else(|| spare.find(fits)).unwrap_or(nearest);
        let detour = Some(owners.entry(new).or_insert(it).target).filter(|to| *to != it.target);
        renames.push(Rename { old: it.name, new, detour, doubt });
    }

    if let Some(old) = of_gate("submitOutcome", Outcome::Ready).filter(|it| *it != "ready")
        && step["transitions"][old].is_null()
    {
        let doubt = doubts.get(&Outcome::Ready).cloned();
        renames.push(Rename { old, new: Outcome::Ready, detour: None, doubt });
    }
    renames
}
