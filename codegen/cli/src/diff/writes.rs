//! The steps and tools that decide what is written: each write, and whatever a write waits for.
//!
//! A write depends on each step that its paths and conditions read. One that it only waits for guards it
//! too, since the run stops if that fails.

use std::collections::{HashMap, HashSet};

use agentbind_build::internal::model::{Project, Tool};
use agentbind_build::internal::plan::{Recipe, Step, lower, successors};
use agentbind_core::plan::Then;

/// The steps of a recipe that write or ask for an approval, or come before one that does. If its
/// output `decides` a write of its caller, they all count.
pub fn deciding_steps<'a>(recipe: &'a Recipe, decides: bool) -> Vec<Step<'a>> {
    let counts = |step: Step| decides || step.may_write() || step.has_approval();
    let mut decides: Vec<_> = recipe.steps().map(counts).collect();
    let mut before: Vec<_> = recipe.steps.iter().map(|step| step.depends_on.clone()).collect();
    for (index, step) in recipe.steps.iter().enumerate() {
        let Some(flow) = &step.flow else { continue };
        successors(flow).for_each(|next| before[next].push(index));
        // A step that runs ahead of a retry comes back.
        for branch in &flow.on_failure {
            if let Then::Retry { first: Some(first), .. } = branch.then {
                before[index].push(first);
            }
        }
    }
    let mut pending: Vec<_> = (0..decides.len()).filter(|&it| decides[it]).collect();
    while let Some(index) = pending.pop() {
        pending
            .extend(before[index].iter().filter(|&&it| !std::mem::replace(&mut decides[it], true)));
    }
    recipe.steps().zip(decides).filter_map(|(step, decides)| decides.then_some(step)).collect()
}

/// Each write that came after an approval and now comes before it, with the step of the first such approval.
pub fn writes_moved_ahead<'a>(old: &Recipe, new: &'a Recipe) -> Vec<(&'a str, &'a str)> {
    let ranks: HashMap<_, _> =
        old.model.order.iter().enumerate().map(|(rank, &it)| (&old.steps[it].id, rank)).collect();
    let order = new.model.order.iter().map(|&index| new.step(index));
    let kept: Vec<_> = order.filter_map(|step| Some((step, *ranks.get(&step.plan.id)?))).collect();
    // Of the approvals after a step, the one that used to be the earliest.
    let (mut moved, mut earliest) = (Vec::new(), None::<(usize, &str)>);
    for (step, rank) in kept.into_iter().rev() {
        let approval = earliest.filter(|it| step.may_write() && it.0 < rank);
        moved.extend(approval.map(|it| (&*step.plan.id, it.1)));
        if step.has_approval() && earliest.is_none_or(|it| rank < it.0) {
            earliest = Some((rank, &step.plan.id));
        }
    }
    moved.reverse();
    moved
}

/// The tools of those steps, by catalog and name.
pub struct DecidingTools(HashSet<(String, String)>);

impl DecidingTools {
    /// Those of any recipe, before the change or after it.
    pub fn of(projects: [&Project; 2]) -> Self {
        let mut tools = HashSet::new();
        for recipe in projects.iter().flat_map(|it| &it.recipes).map(lower) {
            let calls = deciding_steps(&recipe, false).into_iter().flat_map(Step::calls);
            let used = calls.filter_map(|step| step.model.tool.as_ref());
            tools.extend(used.map(|tool| (tool.catalog.clone(), tool.name.clone())));
        }
        Self(tools)
    }

    /// Also true of a write that no recipe calls, and of one that is only said to be read-only.
    pub fn has(&self, tool: &Tool) -> bool {
        !tool.read_only
            || tool.parsed_route().is_some_and(|route| !route.method.is_read_only())
            || self.0.contains(&(tool.catalog.clone(), tool.name.clone()))
    }
}
