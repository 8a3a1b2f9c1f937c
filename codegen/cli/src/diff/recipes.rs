//! Changes to a recipe. Those to the types of its tools are listed with the tools.

use agentbind::recipe::Tier;
use agentbind_build::internal::diagnostic::listed;
use agentbind_build::internal::emit::constructors;
use agentbind_build::internal::model::{Caller, Parameter, Recipe, Step};

use super::changes::Impact::{Breaking, Compatible, Cost};
use super::changes::{Changes, is_reordered};

pub fn compare(changes: &mut Changes<'_>, old: Option<&Recipe>, new: &Recipe) {
    match old {
        Some(old) => settings(changes, old, new),
        None => {
            changes.compatible("added");
            if tier(new) > Tier::Free {
                changes.add(Cost, format!("needs the tier `{}`", tier(new)));
            }
        }
    }
    let old_steps = old.map_or(&[][..], |old| &old.steps);
    changes.each("step", [old_steps, &new.steps], Step::id, |changes, before, after| {
        if let Some((old, before)) = old.zip(before) {
            return step(changes, (old, before), (new, after));
        }
        if old.is_some() {
            changes.breaking("added, so `Step` has a new variant and `Output` a new field");
        }
        if expense(after) > 0 {
            changes.add(Cost, format!("a new `{}` step", after.manifest.external_call.as_str()));
        }
    });
}

fn tier(recipe: &Recipe) -> Tier {
    recipe.manifest.required_tier.as_str().parse().unwrap_or(Tier::Free)
}

/// Nothing, the service's allowance, or the caller's own money.
fn expense(step: &Step) -> u8 {
    match step.manifest.external_call.as_str() {
        "none" => 0,
        "byo_key" => 2,
        _ => 1,
    }
}

fn settings(changes: &mut Changes<'_>, old: &Recipe, new: &Recipe) {
    let (before, after) = (&old.manifest, &new.manifest);
    changes.setting(Cost.when(tier(new) > tier(old)), "required_tier", tier(old), tier(new));
    let llm = after.llm_required;
    changes.setting(Cost.when(llm), "llm_required", before.llm_required, llm);
    // Only the steps of an `async` recipe have `until`.
    changes.setting(Breaking.when(before.r#async), "async", before.r#async, after.r#async);
    changes.limit([Breaking, Cost], "max_symbols", [old.max_symbols, new.max_symbols]);
    changes.rest(
        before,
        after,
        &["required_tier", "llm_required", "async", "max_symbols", "steps"],
    );
    let [old_ids, new_ids] = [old, new].map(|recipe| recipe.steps.iter().map(Step::id));
    if is_reordered(old_ids.clone(), new_ids.clone()) {
        let [before, after] = [old, new].map(constructors::of_recipe);
        if is_reordered(before.iter().copied(), after.iter().copied()) {
            return changes.constructor("Input", [&before, &after]);
        }
    }
    changes.order(old_ids, new_ids);
}

fn step(changes: &mut Changes<'_>, old: (&Recipe, &Step), new: (&Recipe, &Step)) {
    let [parents_before, parents_after] = [old, new].map(|(recipe, step)| {
        step.depends_on.iter().map(|&parent| recipe.steps[parent].id()).collect::<Vec<_>>()
    });
    if parents_before != parents_after {
        let (before, after) = (listed(parents_before), listed(parents_after));
        changes.breaking(format!("`depends_on` was [{before}] and is now [{after}]"));
    }

    let (old, new) = (old.1, new.1);
    let (before, after) = (&old.manifest, &new.manifest);
    changes.setting(Breaking, "tool", &before.tool, &after.tool);
    changes.setting(Breaking, "transport", before.transport.as_str(), after.transport.as_str());
    let (call_before, call_after) = (before.external_call.as_str(), after.external_call.as_str());
    changes.setting(
        Cost.when(expense(new) > expense(old)),
        "external_call",
        call_before,
        call_after,
    );
    changes.limit([Compatible, Cost], "max_items", [old.max_items, new.max_items]);
    changes.rest(before, after, &["depends_on", "tool", "transport", "external_call", "max_items"]);
    if before.tool == after.tool {
        input(changes, &old.caller, &new.caller);
    }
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
