//! The rules of Pi workflows.

mod checker;
mod course;
mod dialect;
mod prompt;
mod settings;

use agentbind_core::pointer;
use agentbind_schema::names;

use self::checker::{Checker, StepIndex};
use super::{Context, Unique, schema};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::workflow as codes;
use crate::load::{Inputs, Kind};
use crate::manifest;
use crate::model::{Catalog, Grants, Workflow, WorkflowStep, step_variant};

/// Checks every workflow, alone and against the others.
pub fn workflows(cx: &mut Context<'_>, inputs: &Inputs, catalogs: &[Catalog]) -> Vec<Workflow> {
    let mut ids = Unique::new("workflow id", &codes::DUPLICATE_NAME, &codes::NAME_CLASH);
    let mut commands = Unique::new("command", &codes::DUPLICATE_NAME, &codes::NAME_CLASH);
    let mut workflows = Vec::new();
    let documents: Vec<_> = inputs.of(Kind::Workflow).collect();
    for document in &dialect::upgraded(cx, &documents) {
        for key in document.merge_keys() {
            let warning = Diagnostic::new(
                &codes::MERGE_KEY,
                document.source().at(key.range),
                "Pi does not read a merge key",
            );
            cx.report(
                warning.with_help("write the keys out, or give each value an anchor of its own"),
            );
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
        workflows.push(Checker::new(cx, document).workflow(manifest, catalogs));
    }
    workflows
}

impl Checker<'_, '_> {
    fn workflow(mut self, manifest: manifest::Workflow, catalogs: &[Catalog]) -> Workflow {
        let ids: Vec<_> = manifest.steps.keys().map(ToString::to_string).collect();
        let index = StepIndex::new(&ids, self.document);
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
        workflow.steps.iter().for_each(|step| self.servers(step, catalogs));
        self.course(&workflow, start.filter(|_| index.is_complete));
        workflow
    }
}
