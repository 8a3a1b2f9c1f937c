//! Changes to how data flows through a recipe: when a step is called, and what goes in and out.

use std::collections::BTreeSet;

use agentbind::recipe::ExternalCall;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::model::Outline;
use agentbind_build::internal::plan::{Control, Input, Layer, Recipe, Step};
use agentbind_core::credential::names_credential;
use agentbind_core::recipe::path::{INPUT, Selector};

use super::arguments;
use super::changes::Impact::{Breaking, Compatible, Cost, Permissions};
use super::changes::{Changes, Impact};
use super::schema::{self, Role};
use super::writes::deciding_steps;

/// `x-input`, `x-output` and the most calls. Its output `decides` a write if its caller's reads that.
pub fn recipe(changes: &mut Changes<'_>, old: &Recipe, new: &Recipe, decides: bool) {
    let [before, after] = [old.cost(), new.cost()];
    changes.limit([Compatible, Cost], "MAX_CALLS", [before.calls, after.calls]);
    changes.limit([Compatible, Cost], "MAX_PAID_CALLS", [before.paid_calls, after.paid_calls]);
    let read = deciding_inputs(new, decides);
    let input = if new.model.is_workflow() { "`inputs`" } else { "`x-input`" };
    match (&old.model.input, &new.model.input) {
        (Some(old), Some(new)) => {
            let changes = &mut changes.within(input);
            read.iter().for_each(|name| deciding_input(changes, name, [old, new]));
            schema::compare(changes, Role::Arguments, "Inputs", [&old.given, &new.given]);
            if old.schema != new.schema && old.given == new.given {
                changes.breaking("a rule across its properties changed");
            }
        }
        (None, Some(_)) => changes.breaking(format!("gained {input}, so `Input` has new fields")),
        (Some(_), None) => changes.breaking(format!("lost its {input}")),
        (None, None) => {}
    }
    if old.model.outputs_its_steps() != new.model.outputs_its_steps() {
        return changes.breaking("`x-output` came or went, so `Output` has other fields");
    }
    changes.each(
        "output",
        [&old.outputs, &new.outputs],
        |it| &it.name,
        |changes, old, new| match old {
            Some(old) => {
                changes.setting(Permissions.when(decides), "path", &old.value.text, &new.value.text)
            }
            None => changes.compatible("added"),
        },
    );
}

/// The inputs that a write reads, or a step before one.
fn deciding_inputs(recipe: &Recipe, decides: bool) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let steps = deciding_steps(recipe, decides).into_iter().flat_map(|it| [Some(it), it.undo()]);
    let outputs = recipe.outputs.iter().filter(|_| decides).flat_map(|it| it.value.paths());
    let paths = steps.flatten().flat_map(|step| {
        step.paths()
            .into_iter()
            .map(|it| it.1)
            .chain(step.plan.flow.iter().flat_map(|it| it.paths()))
    });
    for path in paths.chain(outputs) {
        match path.parts.first().map(|part| &part.selector) {
            _ if path.step != INPUT => {}
            Some(Selector::Key(name)) => names.extend([name.to_string()]),
            _ => names.extend(recipe.model.input.iter().flat_map(|it| it.names.clone())),
        }
    }
    names
}

/// What such an input is when it is not given, and what else it may now be.
fn deciding_input(changes: &mut Changes<'_>, name: &str, inputs: [&Input; 2]) {
    if !inputs[0].names.iter().any(|it| it == name) {
        return;
    }
    let changes = &mut changes.within(&quoted(name));
    let [before, after] = inputs.map(|it| it.defaults.get(name));
    if before != after && names_credential(name) {
        changes.add(Permissions, "`default` changed");
    } else {
        let words = |it: &Option<_>| it.map_or("none".to_owned(), ToString::to_string);
        changes.value(Permissions, "default", [&before, &after], words);
    }
    let [was_sure, is_sure] = inputs.map(|it| Outline::of(&it.complete).requires(name));
    if was_sure && !is_sure && before == after {
        changes.add(Permissions, "may now be left out");
    }
    let [old, new] = inputs.map(|it| Outline::of(&it.schema).field_schema(name));
    for difference in old.differences(&new).iter().filter(|it| !it.is_annotation) {
        let part = Some(&difference.path).filter(|it| !it.is_empty()).map(|it| quoted(it) + " ");
        changes.add(Permissions, part.unwrap_or_default() + &difference.message);
    }
}

/// What a step that is new, or calls another tool, may do.
pub fn new_call(changes: &mut Changes<'_>, step: &Step) {
    let mut seen = BTreeSet::new();
    let writes = step.calls().into_iter().filter(Step::may_write).map(|write| calls(&write));
    for words in writes.filter(|it| seen.insert(it.clone())) {
        changes.add(Permissions, format!("{words}, which may write or delete"));
    }
}

fn calls(step: &Step) -> String {
    let route = step.tool.route.as_ref().map(|it| format!(" ({})", quoted(it)));
    format!("calls {}{}", quoted(&step.tool.name), route.unwrap_or_default())
}

/// When a step is called and how often. `impact` is that of any change to its calls.
pub fn step(changes: &mut Changes<'_>, impact: Impact, old: &Step, new: &Step) {
    // The last four follow from the others and from other steps, and show in the type of the result.
    let Control {
        for_each,
        max_pages,
        when,
        until,
        tolerate,
        may_be_skipped: _,
        may_skip_elements: _,
        may_inherit_losses: _,
        inner_gaps: _,
    } = old.model.control.clone();
    let now = &new.model.control;
    let paid = Cost.when(new.external_call != ExternalCall::None);
    let all = |it: &Vec<String>| words(it, " and ");
    changes.value(impact | paid, "x-for-each", [&for_each, &now.for_each], |it| words(it, ""));
    // Without one of its conditions a step may be called where it was not.
    let is_freer = when.iter().any(|it| !now.when.contains(it));
    let is_reordered = !is_freer && now.when.iter().all(|it| when.contains(it));
    changes.value(
        impact.when(!is_reordered) | paid.when(is_freer),
        "x-when",
        [&when, &now.when],
        all,
    );
    changes.value(impact | paid.when(!now.until.is_empty()), "x-until", [&until, &now.until], all);
    let impacts = impact | Cost.when(now.max_pages > max_pages);
    changes.value(impacts, "x-pages", [&max_pages, &now.max_pages], |it| words(it, ""));
    changes.value(impact, "x-tolerate", [&tolerate, &now.tolerate], |it| words(it, " and "));
    approval(changes, [old, new]);
    undo(changes, [old, new]);
    let [before, after] = [old, new].map(outcome);
    if before != after && new.flow.is_none() {
        changes.breaking(format!("gave `{before}` and now gives `{after}`"));
    }
}

fn approval(changes: &mut Changes<'_>, steps: [&Step; 2]) {
    match steps.map(|step| step.approve.as_ref().map(|it| it.written())) {
        [Some(old), Some(new)] => changes.setting(Permissions, "x-approve", old, new),
        [Some(_), None] => changes.add(Permissions, "no longer needs an approval"),
        [None, Some(_)] => changes.breaking("now needs an approval, so a run waits for a person"),
        [None, None] => {}
    }
}

fn undo(changes: &mut Changes<'_>, steps: [&Step; 2]) {
    let changes = &mut changes.within("`x-undo`");
    match steps.map(|step| step.undo()) {
        [Some(old), Some(new)] => {
            changes.setting(Permissions, "tool", &old.tool.name, &new.tool.name);
            let [before, after] =
                [&old, &new].map(|it| it.tool.catalog.as_deref().unwrap_or("none"));
            changes.setting(Permissions, "catalog", before, after);
            changes.setting(Permissions, "transport", old.protocol, new.protocol);
            arguments::set(changes, Permissions, [&old, &new]);
        }
        [Some(_), None] => {
            changes.add(Breaking | Permissions, "removed, so its calls cannot be taken back")
        }
        [None, Some(new)] => changes.add(Permissions, format!("added, and {}", calls(&new))),
        [None, None] => {}
    }
}

fn words(all: impl IntoIterator<Item = impl ToString>, between: &str) -> String {
    let all: Vec<_> = all.into_iter().map(|it| it.to_string()).collect();
    if all.is_empty() { "none".to_owned() } else { all.join(between) }
}

fn outcome(step: &Step) -> String {
    step.model.control.layers().iter().rfold("Output".to_owned(), |inner, layer| match layer {
        Layer::Option => format!("Option<{inner}>"),
        Layer::List => format!("Vec<{inner}>"),
    })
}
