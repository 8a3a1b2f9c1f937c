//! Changes to a recipe. Those to the types of its tools are listed with the tools.

use agentbind::recipe::{ExternalCall, Tier};
use agentbind_build::internal::diagnostic::listed;
use agentbind_build::internal::emit::{Generator, input_arguments};
use agentbind_build::internal::model;
use agentbind_build::internal::plan::{Caller, Parameter, Recipe, Step, lower};

use super::changes::Impact::{Breaking, Compatible, Cost};
use super::changes::{Changes, is_reordered};
use super::flow;

/// The keys of a step whose changes show in its plan.
const JUDGED: &[&str] = &[
    "depends_on",
    "tool",
    "transport",
    "external_call",
    "max_items",
    "input_map",
    "fixed_params",
    "x-for-each",
    "x-pages",
    "x-when",
    "x-until",
    "x-text",
    "x-tolerate",
];

/// The plans say what a change does. The manifests only name the other keys that changed.
pub fn compare(
    changes: &mut Changes<'_>,
    generators: &[Generator<'_>; 2],
    old: Option<&model::Recipe>,
    new: &model::Recipe,
) {
    let is_steady = generators.iter().all(|it| it.conventions().types_each_step);
    let (old_plan, new_plan) = (old.map(lower), lower(new));
    let old = old.zip(old_plan.as_ref());
    match old {
        Some((old, old_plan)) => {
            settings(changes, old_plan, &new_plan);
            let judged = [
                "required_tier",
                "llm_required",
                "async",
                "max_symbols",
                "steps",
                "x-input",
                "x-output",
            ];
            flow::recipe(changes, old_plan, &new_plan);
            changes.rest(&old.manifest, &new.manifest, &judged);
            order(changes, generators, old_plan, &new_plan);
        }
        None => {
            changes.compatible("added");
            if new_plan.required_tier > Tier::Free {
                changes.add(Cost, format!("needs the tier `{}`", new_plan.required_tier));
            }
        }
    }
    let old_steps = old.map_or(&[][..], |(_, plan)| &plan.steps);
    changes.each(
        "step",
        [old_steps, &new_plan.steps],
        |it| &it.id,
        |changes, before, after| {
            if let Some(((old, old_plan), before)) = old.zip(before) {
                step(changes, (old_plan, before), (&new_plan, after), is_steady);
                let [was, is] = [old, new].map(|it| it.steps.iter().find(|it| it.id() == after.id));
                if let Some((was, is)) = was.zip(is) {
                    changes.rest(&was.manifest, &is.manifest, JUDGED);
                }
                if before.tool_name == after.tool_name {
                    // With an input for every step, nothing is only the shortest list.
                    let none = Caller::Listed(Vec::new());
                    let [before, after] = [before, after].map(|it| {
                        if is_steady && it.caller == Caller::Nothing { &none } else { &it.caller }
                    });
                    input(changes, before, after);
                }
                return;
            }
            if old.is_some() {
                changes.breaking("added, so `Step` has a new variant and `Output` a new field");
            }
            flow::new_call(changes, after);
            if expense(after) > 0 {
                changes.add(Cost, format!("a new `{}` step", after.external_call));
            }
        },
    );
}

/// Nothing, the service's allowance, or the caller's own money.
fn expense(step: &Step) -> u8 {
    match step.external_call {
        ExternalCall::None => 0,
        ExternalCall::ByoKey => 2,
        _ => 1,
    }
}

fn settings(changes: &mut Changes<'_>, old: &Recipe, new: &Recipe) {
    let (before, after) = (old.required_tier, new.required_tier);
    changes.setting(Cost.when(after > before), "required_tier", before, after);
    let llm = new.llm_required;
    changes.setting(Cost.when(llm), "llm_required", old.llm_required, llm);
    // Only the steps of an `async` recipe have `until`.
    changes.setting(Breaking.when(old.is_async), "async", old.is_async, new.is_async);
    changes.limit([Breaking, Cost], "max_symbols", [old.max_symbols, new.max_symbols]);
}

fn order(changes: &mut Changes<'_>, generators: &[Generator<'_>; 2], old: &Recipe, new: &Recipe) {
    let [old_ids, new_ids] = [old, new].map(|recipe| recipe.steps.iter().map(|step| &*step.id));
    if is_reordered(old_ids.clone(), new_ids.clone()) {
        let [before, after] =
            [input_arguments(old, &generators[0]), input_arguments(new, &generators[1])];
        if is_reordered(before.iter().copied(), after.iter().copied()) {
            return changes.constructor("Input", [&before, &after]);
        }
    }
    changes.order(old_ids, new_ids);
}

fn step(
    changes: &mut Changes<'_>,
    old: (&Recipe, &Step),
    new: (&Recipe, &Step),
    sorts_parents: bool,
) {
    let [mut before, mut after] = [old, new].map(|(recipe, step)| recipe.ids(&step.depends_on));
    if sorts_parents {
        before.sort();
        after.sort();
    }
    if before != after {
        let (before, after) = (listed(before), listed(after));
        changes.breaking(format!("`depends_on` was [{before}] and is now [{after}]"));
    }

    let (old, new) = (old.1, new.1);
    changes.setting(Breaking, "tool", &old.tool_name, &new.tool_name);
    changes.setting(Breaking, "transport", old.protocol, new.protocol);
    let impact = Cost.when(expense(new) > expense(old));
    changes.setting(impact, "external_call", old.external_call, new.external_call);
    changes.limit([Compatible, Cost], "max_items", [old.max_items, new.max_items]);
    if old.tool_name != new.tool_name {
        flow::new_call(changes, new);
    }
    flow::step(changes, old, new);
}

fn input(changes: &mut Changes<'_>, old: &Caller, new: &Caller) {
    match (old, new) {
        (Caller::Listed(old), Caller::Listed(new)) => {
            changes.each("input", [old, new], |parameter| &parameter.name, parameter);
        }
        _ if old == new => {}
        _ => changes.breaking(format!("took {} and now takes {}", takes(old), takes(new))),
    }
}

fn parameter(changes: &mut Changes<'_>, old: Option<&Parameter>, new: &Parameter) {
    let word = if new.required { "required" } else { "optional" };
    match old {
        None => changes.add(Breaking.when(new.required), format!("added, and {word}")),
        Some(old) if old.required != new.required => changes.breaking(format!("is now {word}")),
        Some(_) => {}
    }
}

fn takes(caller: &Caller) -> String {
    match caller {
        Caller::Nothing => "no input".to_owned(),
        Caller::Anything => "untyped input".to_owned(),
        Caller::Listed(all) => format!("the input [{}]", listed(all.iter().map(|it| &it.name))),
    }
}
