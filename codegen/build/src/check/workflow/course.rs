//! Checks that each step of a workflow can be reached, and that a run can end from there.

use std::collections::VecDeque;

use agentbind_core::workflow::{Outcome, Target};

use super::checker::{Checker, part};
use crate::diagnostic::codes::workflow as codes;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::model::Workflow;

/// For each step, the steps that one transition connects it with.
struct Edges(Vec<Vec<usize>>);

impl Edges {
    /// The transitions as they are, and reversed.
    fn of(workflow: &Workflow) -> (Self, Self) {
        let mut forward = vec![Vec::new(); workflow.steps.len()];
        let mut backward = forward.clone();
        for (from, step) in workflow.steps.iter().enumerate() {
            for (_, target) in &step.transitions {
                if let Target::Step(to) = *target {
                    forward[from].push(to);
                    backward[to].push(from);
                }
            }
        }
        (Self(forward), Self(backward))
    }

    /// Marks all that `starts` lead to, nearest first, and returns those that were not yet marked.
    fn visit(&self, starts: impl IntoIterator<Item = usize>, marked: &mut [bool]) -> Vec<usize> {
        let mut queue: VecDeque<_> = starts.into_iter().collect();
        let mut visited = Vec::new();
        while let Some(step) = queue.pop_front() {
            if !std::mem::replace(&mut marked[step], true) {
                visited.push(step);
                queue.extend(&self.0[step]);
            }
        }
        visited
    }

    /// Splits the unmarked steps into as few groups as can each be reached from its first step.
    fn groups(&self, order: impl Iterator<Item = usize>, marked: &[bool]) -> Vec<Vec<usize>> {
        let mut seen = marked.to_vec();
        let heads: Vec<_> =
            order.filter(|&step| !self.visit([step], &mut seen).is_empty()).collect();
        // A later head may lead to an earlier one, but never the other way round.
        let mut seen = marked.to_vec();
        let groups = heads.into_iter().rev().map(|head| self.visit([head], &mut seen));
        groups.filter(|group| !group.is_empty()).collect()
    }
}

impl Checker<'_, '_> {
    /// `start` is `None` if it is not known, or if not all steps are.
    pub(super) fn course(&mut self, workflow: &Workflow, start: Option<usize>) {
        let steps = &workflow.steps;
        let (forward, backward) = Edges::of(workflow);
        let mut reached = vec![false; steps.len()];
        let nearest_first = forward.visit(start, &mut reached);

        // A transition that is at fault could have been meant to lead anywhere.
        let is_in_doubt: Vec<_> = (steps.iter().enumerate())
            .map(|(index, step)| {
                step.transitions.len() < step.manifest.transitions.len()
                    || self.blamed.contains(&(index, Outcome::Ready))
                    || !self.is_sound(step, "/transitions")
            })
            .collect();
        let ends = |&index: &usize| {
            is_in_doubt[index] || steps[index].transitions.iter().any(|(_, to)| *to == Target::Done)
        };
        let mut can_end = vec![false; steps.len()];
        backward.visit((0..steps.len()).filter(ends), &mut can_end);

        let is_fine: Vec<_> = can_end.iter().zip(&reached).map(|(end, is)| *end || !is).collect();
        for stranded in backward.groups(nearest_first.iter().rev().copied(), &is_fine) {
            self.dead_end(workflow, &stranded);
        }
        let is_certain = !nearest_first.iter().any(|&step| is_in_doubt[step]);
        if start.is_some_and(|start| can_end[start]) && is_certain {
            for unreached in forward.groups(0..steps.len(), &reached) {
                self.unreachable(workflow, &unreached);
            }
        }

        let mut distance_rank = vec![usize::MAX; steps.len()];
        for (rank, &step) in nearest_first.iter().enumerate() {
            distance_rank[step] = rank;
        }
        // A transition into a dead end is part of that mistake.
        for (index, step) in steps.iter().enumerate().filter(|_| start.is_some()) {
            for &(outcome, target) in &step.transitions {
                if !is_fine[index] || matches!(target, Target::Step(to) if !is_fine[to]) {
                    self.blamed.insert((index, outcome));
                }
            }
            self.conventions(workflow, index, &distance_rank);
        }
    }

    /// `stranded` starts with the step that the others lead to.
    fn dead_end(&mut self, workflow: &Workflow, stranded: &[usize]) {
        let step = &workflow.steps[stranded[0]];
        let message = format!("a run that gets to {} can never reach `$done`", quoted(&step.id));
        let at = self.transition(step, Outcome::Ready);
        let diagnostic = Diagnostic::new(&codes::DEAD_END, at, message)
            .with_help("lead an outcome to `$done`, or to a step that gets there");
        self.cx.report(with_others(diagnostic, "nor can one at", workflow, stranded));
    }

    /// `unreached` starts with the step that leads to the others.
    fn unreachable(&mut self, workflow: &Workflow, unreached: &[usize]) {
        let step = &workflow.steps[unreached[0]];
        let message = format!("no run gets to {}", quoted(&step.id));
        let at = self.document.key(&part(step, ""));
        let diagnostic = Diagnostic::new(&codes::UNREACHABLE_STEP, at, message)
            .with_help("lead a transition to it, or remove it");
        self.cx.report(with_others(diagnostic, "nor to", workflow, unreached));
    }

    /// What each outcome means in Pi. The driver follows any transition.
    fn conventions(&mut self, workflow: &Workflow, index: usize, distance_rank: &[usize]) {
        let step = &workflow.steps[index];
        let is_earlier = |to: usize| to < index || distance_rank[to] < distance_rank[index];
        for &(outcome, target) in &step.transitions {
            let itself = target == Target::Step(index);
            let usual = match outcome {
                Outcome::Ready if itself || target == Target::Pause => "another step or `$done`",
                Outcome::Blocked if target != Target::Pause => "`$pause`",
                Outcome::Handoff if !itself => "its own step",
                Outcome::Gaps if !matches!(target, Target::Step(to) if is_earlier(to)) => {
                    "an earlier step"
                }
                _ => continue,
            };
            let message = format!("`{outcome}` leads to {}", quoted(&workflow.spell(target)));
            let help = format!("Pi expects it to lead to {usual}, and may refuse the file");
            self.blame(&codes::UNUSUAL_TRANSITION, (index, step), outcome, message, &help);
        }
    }
}

fn with_others(
    diagnostic: Diagnostic,
    lead: &str,
    workflow: &Workflow,
    group: &[usize],
) -> Diagnostic {
    match &group[1..] {
        [] => diagnostic,
        others => {
            let ids = listed(others.iter().map(|&step| &workflow.steps[step].id));
            diagnostic.with_label(format!("{lead} {ids}"))
        }
    }
}
