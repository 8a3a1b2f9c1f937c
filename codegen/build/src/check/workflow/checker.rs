//! What the checks of one workflow file share: its steps by id, and where their parts are written.

use std::collections::{HashMap, HashSet};

use agentbind_core::pointer;
use agentbind_core::workflow::{Outcome, Target};

use crate::check::Context;
use crate::diagnostic::codes::workflow as codes;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::load::{Document, Location};
use crate::model::WorkflowStep;

/// The checks of one file.
pub struct Checker<'a, 'b> {
    pub cx: &'a mut Context<'b>,
    pub document: &'a Document,
    /// The transitions, present or missing, that have a diagnostic and so get no other.
    pub blamed: HashSet<(usize, Outcome)>,
}

impl<'a, 'b> Checker<'a, 'b> {
    pub fn new(cx: &'a mut Context<'b>, document: &'a Document) -> Self {
        Self { cx, document, blamed: HashSet::new() }
    }

    pub fn target(
        &mut self,
        index: &StepIndex<'_>,
        target: &str,
        at: &str,
    ) -> Option<Target<usize>> {
        match target {
            _ if !self.cx.is_sound(self.document, at) => None,
            "$done" => Some(Target::Done),
            "$pause" => Some(Target::Pause),
            step => self.step(index, step, at, &["$done", "$pause"]).map(Target::Step),
        }
    }

    /// The step that `at` names. `others` are what else may stand there.
    pub fn step(
        &mut self,
        index: &StepIndex<'_>,
        id: &str,
        at: &str,
        others: &[&str],
    ) -> Option<usize> {
        let found = index.positions.get(id).copied();
        if found.is_none() && index.is_complete {
            let known = || index.ids.iter().map(String::as_str);
            let message = format!("there is no step {}", quoted(id));
            self.cx.report_unknown(
                Diagnostic::new(&codes::UNKNOWN_STEP, self.document.at(at), message),
                |it| {
                    it.with_label(format!("the steps are {}", listed(known())))
                        .with_suggestion(id, known().chain(others.iter().copied()))
                },
            );
        }
        found.filter(|_| self.cx.is_sound(self.document, at))
    }

    /// Where a transition is written, or would be.
    pub fn transition(&self, step: &WorkflowStep, outcome: Outcome) -> Location {
        let transitions = part(step, "/transitions");
        match step.target(outcome) {
            Some(_) => self.document.at(&format!("{transitions}/{outcome}")),
            None => self.document.key(&transitions),
        }
    }

    pub fn is_sound(&self, step: &WorkflowStep, path: &str) -> bool {
        self.cx.is_sound(self.document, &part(step, path))
    }
}

/// The pointer of a part of a step.
pub fn part(step: &WorkflowStep, path: &str) -> String {
    pointer::join("/steps", &step.id) + path
}

/// Finds steps by id.
pub struct StepIndex<'a> {
    ids: &'a [String],
    positions: HashMap<&'a str, usize>,
    /// False if the schema refused an id, so that a name that is not found proves nothing.
    pub is_complete: bool,
}

impl<'a> StepIndex<'a> {
    pub fn new(ids: &'a [String], document: &Document) -> Self {
        let positions: HashMap<_, _> = ids.iter().map(String::as_str).zip(0..).collect();
        let is_complete = document.value()["steps"].as_object().is_some_and(|written| {
            !written.is_empty() && written.keys().all(|id| positions.contains_key(id.as_str()))
        });
        Self { ids, positions, is_complete }
    }
}
