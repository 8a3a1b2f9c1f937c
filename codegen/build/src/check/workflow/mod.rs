//! The rules of Pi workflows.

mod course;
mod dialect;
mod prompt;
mod settings;

use std::collections::{HashMap, HashSet};

use agentbind_core::pointer;
use agentbind_core::workflow::{Outcome, Target};
use agentbind_schema::names;

use super::{Context, Unique, schema};
use crate::diagnostic::codes::workflow as codes;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::load::{Document, Inputs, Kind, Location};
use crate::manifest;
use crate::model::{Grants, Workflow, WorkflowStep, step_variant};

/// Checks every workflow, alone and against the others.
pub fn workflows(cx: &mut Context<'_>, inputs: &Inputs) -> Vec<Workflow> {
    let mut ids = Unique::new("workflow id", &codes::DUPLICATE_NAME, &codes::NAME_CLASH);
    let mut commands = Unique::new("command", &codes::DUPLICATE_NAME, &codes::NAME_CLASH);
    let mut workflows = Vec::new();
    for document in inputs.of(Kind::Workflow) {
        if let Some(older) = dialect::older(document) {
            cx.report(older);
            continue;
        }
        let Some(manifest) = schema::parse::<manifest::Workflow>(cx, document, Kind::Workflow)
        else {
            continue;
        };
        // A copied file shares both, and that is one mistake.
        let is_new = !cx.is_sound(document, "/id")
            || ids.claim(cx, &manifest.id, &[&names::snake(&manifest.id)], document.at("/id"));
        if is_new && cx.is_sound(document, "/command") {
            commands.claim(cx, &manifest.command, &[], document.at("/command"));
        }
        workflows.push(Checker::new(cx, document).workflow(manifest));
    }
    workflows
}

/// The checks of one file.
struct Checker<'a, 'b> {
    cx: &'a mut Context<'b>,
    document: &'a Document,
    /// The transitions, present or missing, that have a diagnostic and so get no other.
    blamed: HashSet<(usize, Outcome)>,
}

impl<'a, 'b> Checker<'a, 'b> {
    fn new(cx: &'a mut Context<'b>, document: &'a Document) -> Self {
        Self { cx, document, blamed: HashSet::new() }
    }

    fn workflow(mut self, manifest: manifest::Workflow) -> Workflow {
        let ids: Vec<_> = manifest.steps.keys().map(ToString::to_string).collect();
        let index = Index::new(&ids, self.document);
        let mut unique = Unique::new("step id", &codes::DUPLICATE_NAME, &codes::NAME_CLASH);
        let mut steps = Vec::new();
        for (position, (id, step)) in ids.iter().zip(manifest.steps.values()).enumerate() {
            let at = pointer::join("/steps", id);
            let rust_names = [&names::snake(id), &step_variant(id)];
            unique.claim(self.cx, id, &rust_names, self.document.key(&at));

            let mut transitions = Vec::new();
            for (name, target) in &step.transitions {
                let Ok(outcome) = name.as_str().parse() else { continue };
                let at = format!("{at}/transitions/{outcome}");
                match self.target(&index, target, &at) {
                    Some(target) => transitions.push((outcome, target)),
                    None => drop(self.blamed.insert((position, outcome))),
                }
            }
            steps.push(WorkflowStep {
                id: id.clone(),
                manifest: step.clone(),
                prompt: self.prompt(&step.prompt.file, &format!("{at}/prompt/file")),
                transitions,
                grants: Grants::of(step),
            });
        }
        let start = self.step(&index, &manifest.start, "/start", &[]);
        let file = self.document.path().to_owned();
        let workflow = Workflow { file, manifest, start: start.unwrap_or(0), steps };
        self.settings(&workflow);
        self.course(&workflow, start.filter(|_| index.is_complete));
        workflow
    }

    fn target(&mut self, index: &Index<'_>, target: &str, at: &str) -> Option<Target<usize>> {
        match target {
            _ if !self.cx.is_sound(self.document, at) => None,
            "$done" => Some(Target::Done),
            "$pause" => Some(Target::Pause),
            step => self.step(index, step, at, &["$done", "$pause"]).map(Target::Step),
        }
    }

    /// The step that `at` names. `others` are what else may stand there.
    fn step(&mut self, index: &Index<'_>, id: &str, at: &str, others: &[&str]) -> Option<usize> {
        let found = index.positions.get(id).copied();
        if found.is_none() && index.is_complete {
            let known = || index.ids.iter().map(String::as_str);
            let message = format!("there is no step {}", quoted(id));
            self.cx.report(
                Diagnostic::new(&codes::UNKNOWN_STEP, self.document.at(at), message)
                    .with_label(format!("the steps are {}", listed(known())))
                    .with_suggestion(id, known().chain(others.iter().copied())),
            );
        }
        found.filter(|_| self.cx.is_sound(self.document, at))
    }

    /// Where a transition is written, or would be.
    fn transition(&self, step: &WorkflowStep, outcome: Outcome) -> Location {
        let transitions = part(step, "/transitions");
        match step.target(outcome) {
            Some(_) => self.document.at(&format!("{transitions}/{outcome}")),
            None => self.document.key(&transitions),
        }
    }

    fn is_sound(&self, step: &WorkflowStep, path: &str) -> bool {
        self.cx.is_sound(self.document, &part(step, path))
    }
}

/// The pointer of a part of a step.
fn part(step: &WorkflowStep, path: &str) -> String {
    pointer::join("/steps", &step.id) + path
}

/// Finds steps by id.
struct Index<'a> {
    ids: &'a [String],
    positions: HashMap<&'a str, usize>,
    /// False if the schema refused an id, so that a name that is not found proves nothing.
    is_complete: bool,
}

impl<'a> Index<'a> {
    fn new(ids: &'a [String], document: &Document) -> Self {
        let positions: HashMap<_, _> = ids.iter().map(String::as_str).zip(0..).collect();
        let is_complete = document.value()["steps"].as_object().is_some_and(|written| {
            !written.is_empty() && written.keys().all(|id| positions.contains_key(id.as_str()))
        });
        Self { ids, positions, is_complete }
    }
}
