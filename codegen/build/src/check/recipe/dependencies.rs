//! `depends_on`, and the steps that paths start at.

use std::collections::HashSet;

use agentbind_core::recipe::path::{INPUT, ITEM};

use super::{Scope, order};
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, closest, listed, quoted};
use crate::load::Location;

/// The `depends_on` of one step.
#[derive(Default)]
pub struct Dependencies<'a> {
    /// The steps that it names, each once.
    pub steps: Vec<usize>,
    written: HashSet<&'a str>,
    /// The steps that its unknown entries seem to mean. They count as listed.
    meant: HashSet<&'a str>,
    /// The names that paths start at and that it lacks. Each is one mistake, however often it is read.
    unlisted: HashSet<String>,
}

pub fn resolve<'a>(cx: &mut Context<'_>, scope: &Scope<'a>, index: usize) -> Dependencies<'a> {
    let mut found = Dependencies::default();
    for (position, id) in scope.step(index).depends_on.iter().enumerate() {
        let part = format!("depends_on/{position}");
        let at = scope.at(index, &part);
        if !scope.is_sound(cx, index, &part) {
            continue;
        }
        if !found.written.insert(id) {
            let message = format!("{} is already in `depends_on`", quoted(id));
            cx.report(Diagnostic::new(&recipe::REPEATED_DEPENDENCY, at, message));
        } else if let Some(parent) = other_step(cx, scope, index, id, at) {
            found.steps.push(parent);
        } else if cx.still_guesses() {
            found.meant.extend(closest(id, other_ids(scope, index)));
        }
    }
    found
}

impl Dependencies<'_> {
    /// The step that a path of step `index` starts at.
    pub fn source(
        &mut self,
        cx: &mut Context<'_>,
        scope: &Scope,
        index: usize,
        id: &str,
        at: Location,
    ) -> Option<usize> {
        if self.written.contains(id) || !self.unlisted.insert(id.to_owned()) {
            // Whatever is wrong with the name is reported in `depends_on`, or at its first path.
            return scope.steps.get(id).copied().flatten().filter(|&source| source != index);
        }
        let source = other_step(cx, scope, index, id, at.clone())?;
        if !self.meant.contains(id) && scope.is_sound(cx, index, "depends_on") {
            let reader = quoted(&scope.step(index).id);
            let message = format!("{reader} reads {}, but does not depend on it", quoted(id));
            cx.report(
                Diagnostic::new(&recipe::MISSING_DEPENDENCY, at, message)
                    .with_help(format!("add {} to `depends_on`", quoted(id)))
                    .with_fix(
                        scope
                            .document
                            .insertion(&scope.pointer(index, "depends_on"), &[(None, id.into())]),
                    ),
            );
        }
        Some(source)
    }
}

/// The step that a path of `x-output` starts at.
pub fn any_step(cx: &mut Context<'_>, scope: &Scope, id: &str, at: Location) -> Option<usize> {
    other_step(cx, scope, usize::MAX, id, at)
}

fn other_ids<'a>(scope: &Scope<'a>, index: usize) -> impl Iterator<Item = &'a str> + use<'a> {
    let others = scope.manifest.steps.iter().enumerate().filter(move |(other, _)| *other != index);
    others.map(|(_, step)| step.id.as_str())
}

fn other_step(
    cx: &mut Context<'_>,
    scope: &Scope,
    index: usize,
    id: &str,
    at: Location,
) -> Option<usize> {
    match scope.steps.get(id) {
        Some(&Some(step)) if step == index => {
            let message = format!("{} depends on itself", quoted(id));
            cx.report(Diagnostic::new(&recipe::CYCLE, at, message));
            None
        }
        Some(&step) => step,
        None if scope.ids_are_sound => {
            let message = format!("{} has no step {}", quoted(&scope.manifest.id), quoted(id));
            let label = || match scope.manifest.steps.len() {
                count if index >= count => {
                    format!("its steps are {}", listed(other_ids(scope, index)))
                }
                1 => "it has no other step".to_owned(),
                _ => format!("its other steps are {}", listed(other_ids(scope, index))),
            };
            cx.report_unknown(Diagnostic::new(&recipe::UNKNOWN_STEP, at, message), |it| {
                it.with_label(label())
                    .with_suggestion(id, other_ids(scope, index).chain([INPUT, ITEM]))
            });
            None
        }
        None => None,
    }
}

/// Orders the steps, and reports each cycle at its first step.
pub fn order(cx: &mut Context<'_>, scope: &Scope, all: &[Dependencies<'_>]) -> Vec<usize> {
    let depends_on: Vec<_> = all.iter().map(|it| it.steps.as_slice()).collect();
    let order = order::sort(&depends_on);
    let id = |index: usize| scope.step(index).id.as_str();
    for cycle in &order.cycles {
        let position = scope.step(cycle[0]).depends_on.iter().position(|it| it == id(cycle[1]));
        let at = scope.at(cycle[0], &format!("depends_on/{}", position.unwrap_or_default()));
        let through = listed(cycle[1..].iter().map(|&step| id(step)));
        let message = format!("{} depends on itself through {through}", quoted(id(cycle[0])));
        cx.report(
            Diagnostic::new(&recipe::CYCLE, at, message)
                .with_help("no step of a cycle can go first: remove one of these dependencies"),
        );
    }
    order.steps
}
