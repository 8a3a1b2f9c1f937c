//! Changes to a recipe. Those to the types of its tools are listed with the tools.

use std::collections::HashSet;

use agentbind::recipe::{ExternalCall, Tier};
use agentbind_build::internal::check::Format;
use agentbind_build::internal::diagnostic::{listed, quoted};
use agentbind_build::internal::load::Kind;
use agentbind_build::internal::model;
use agentbind_build::internal::plan::{Caller, Recipe, Step, lower};

use super::changes::Impact::{Breaking, Compatible, Cost, Permissions};
use super::changes::{Changes, Impact};
use super::writes::{deciding_steps, writes_moved_ahead};
use super::{arguments, branches, flow};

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
    "x-approve",
    "x-undo",
];

/// The plans say what a change does. The manifests only name the other keys that changed.
///
/// The recipe `decides` if it is compared as a step of another, in which a write may read its output.
pub fn compare(
    changes: &mut Changes<'_>,
    old: Option<&model::Recipe>,
    new: &model::Recipe,
    decides: bool,
) {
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
            flow::recipe(changes, old_plan, &new_plan, decides);
            branches::start(changes, [old_plan, &new_plan], decides);
            changes.rest(&old.manifest, &new.manifest, &judged);
            let [before, after] =
                [old_plan, &new_plan].map(|it| it.steps.iter().map(|step| &*step.id));
            changes.order(before, after);
            for (write, approval) in writes_moved_ahead(old_plan, &new_plan) {
                let (write, approval) = (quoted(write), quoted(approval));
                changes.add(
                    Permissions,
                    format!("{write} now writes before the approval of {approval}"),
                );
            }
        }
        None => {
            changes.compatible("added");
            if new_plan.tier() > Tier::Free {
                changes.add(Cost, format!("needs the tier `{}`", new_plan.tier()));
            }
        }
    }
    let deciding = old_plan.iter().chain([&new_plan]).flat_map(|it| deciding_steps(it, decides));
    let deciding: Vec<_> = deciding.collect();
    let awaited: HashSet<_> =
        deciding.iter().flat_map(|it| it.model.manifest.depends_on.iter()).collect();
    let deciding: HashSet<_> = deciding.iter().map(|step| &step.plan.id).collect();
    let old_steps: Vec<_> = old_plan.iter().flat_map(Recipe::steps).collect();
    for gone in
        old_steps.iter().filter(|it| it.has_approval() && new_plan.index_of(&it.id).is_none())
    {
        changes
            .within(&format!("step {}", quoted(&gone.id)))
            .add(Permissions, "removed with its approval");
    }
    changes.each(
        "step",
        [&old_steps, &Vec::from_iter(new_plan.steps())],
        |it| &it.id,
        |changes, before, after| {
            if let Some(((old, old_plan), before)) = old.zip(before) {
                let impact = Permissions.when(deciding.contains(&after.id));
                step(changes, impact, (old_plan, before), (&new_plan, after));
                let is_awaited = match new.is_workflow() {
                    true => impact == Permissions,
                    false => awaited.contains(&after.id),
                };
                let is_read = decides || is_awaited || after.undo().is_some();
                inner(changes, [before, after], is_read);
                let [was, is] = [old, new].map(|it| it.steps.iter().find(|it| it.id() == after.id));
                if let Some((was, is)) = was.zip(is) {
                    changes.rest_by([&was.manifest, &is.manifest], JUDGED, |key| {
                        impact.when(is_added_key(key))
                    });
                }
                if before.tool.name == after.tool.name {
                    // With an input for every step, nothing is only the shortest list.
                    let none = Caller::Listed(Vec::new());
                    let callers = [before, after].map(|it| {
                        if it.model.caller == Caller::Nothing { &none } else { &it.model.caller }
                    });
                    arguments::left_to_caller(changes, impact, [before, after], callers);
                }
                return;
            }
            if old.is_some() && new.is_workflow() {
                changes.breaking("added, so `Step` has a new variant");
            } else if old.is_some() {
                changes.breaking("added, so `Step` has a new variant and `Output` a new field");
            }
            flow::new_call(changes, after);
            if after.external_call != ExternalCall::None {
                changes.add(Cost, format!("a new `{}` step", after.external_call));
            }
        },
    );
}

/// Changes inside the recipe that a step runs. It `decides` if a write may read the step's result.
fn inner(changes: &mut Changes<'_>, steps: [&Step; 2], decides: bool) {
    match steps.map(|step| step.model.inner()) {
        [Some(old), Some(new)] if old.plan == new.plan => {}
        [Some(old), Some(new)] if old.plan.id == new.plan.id => {
            changes.through(&format!("recipe {}", quoted(&new.plan.id)), |changes| {
                compare(changes, Some(&old.recipe), &new.recipe, decides);
            });
        }
        [Some(old), _] if old.plan.has_approval() => {
            let message =
                format!("no longer runs {}, which needs an approval", quoted(&old.plan.id));
            changes.add(Permissions, message);
        }
        _ => {}
    }
}

/// Whether agentbind adds this key to steps. Each such key decides something of their calls.
fn is_added_key(key: &str) -> bool {
    key.starts_with("x-")
        && Format::of(Kind::Recipes).is_some_and(|it| it.keys("/recipes/0/steps/0").contains(&key))
}

fn settings(changes: &mut Changes<'_>, old: &Recipe, new: &Recipe) {
    let (before, after) = (old.tier(), new.tier());
    changes.setting(Cost.when(after > before), "required_tier", before, after);
    let llm = new.model.manifest.llm_required;
    changes.setting(Cost.when(llm), "llm_required", old.model.manifest.llm_required, llm);
    // Only the steps of an `async` recipe have `until`.
    changes.setting(
        Breaking.when(old.model.manifest.r#async),
        "async",
        old.model.manifest.r#async,
        new.model.manifest.r#async,
    );
    let impact = Permissions.when(new.steps().any(|step| step.may_write()));
    changes.limit(
        [Breaking | impact, Cost | impact],
        "max_symbols",
        [old.terms.max_symbols, new.terms.max_symbols],
    );
}

/// `impact` is that of any change to its calls.
fn step(changes: &mut Changes<'_>, impact: Impact, old: (&Recipe, &Step), new: (&Recipe, &Step)) {
    let [mut before, mut after] = [old, new].map(|(recipe, step)| recipe.ids(&step.depends_on));
    before.sort();
    after.sort();
    branches::step(changes, impact, [old, new]);
    if before != after && new.1.flow.is_none() {
        let (before, after) = (listed(before), listed(after));
        changes.add(Breaking | impact, format!("`depends_on` was [{before}] and is now [{after}]"));
    }

    let steps @ [old, new] = [old.1, new.1];
    changes.setting(Breaking | impact, "tool", &old.tool.name, &new.tool.name);
    changes.setting(Breaking | impact, "transport", old.protocol, new.protocol);
    changes.setting(Cost, "external_call", old.external_call, new.external_call);
    changes.limit(
        [Compatible | impact, Cost | impact],
        "max_items",
        [old.max_items, new.max_items],
    );
    if old.tool.name != new.tool.name {
        flow::new_call(changes, new);
    } else if impact == Permissions {
        callee(changes, steps);
    }
    flow::step(changes, impact, old, new);
    arguments::set(changes, impact, steps);
}

/// What stands behind a name that has not changed, for a step that decides a write.
fn callee(changes: &mut Changes<'_>, steps: [&Step; 2]) {
    let [before, after] =
        steps.map(|step| step.model.tool.as_ref().map_or("none", |it| &it.catalog));
    changes.setting(Permissions, "catalog", before, after);
    if let [Some(old), Some(new)] = steps.map(Step::agent) {
        let changes = &mut changes.within("its agent");
        let [before, after] = [&old.manifest, &new.manifest];
        changes.setting(Permissions, "prompt", before.prompt.as_str(), after.prompt.as_str());
        changes.setting(Permissions, "modelId", before.model_id.as_str(), after.model_id.as_str());
        if old.model != new.model {
            changes.setting(Permissions, "models", old.answering_model(), new.answering_model());
        }
    }
}
