//! Changes to how data flows through a recipe: what a step sends, when it is called, and what goes in and out.

use std::collections::BTreeMap;

use agentbind::recipe::ExternalCall;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::plan::{Control, Layer, Recipe, Step};
use agentbind_core::credential::names_credential;

use super::changes::Changes;
use super::changes::Impact::{Compatible, Cost, Permissions};
use super::schema::{self, Role};

/// `x-input`, `x-output` and the most calls.
pub fn recipe(changes: &mut Changes<'_>, old: &Recipe, new: &Recipe) {
    let [before, after] = [old.cost(), new.cost()];
    changes.limit([Compatible, Cost], "MAX_CALLS", [before.calls, after.calls]);
    changes.limit([Compatible, Cost], "MAX_PAID_CALLS", [before.paid_calls, after.paid_calls]);
    match (&old.input, &new.input) {
        (Some(old), Some(new)) => {
            let changes = &mut changes.within("`x-input`");
            schema::compare(changes, Role::Arguments, "Inputs", [&old.given, &new.given]);
            if old.schema != new.schema && old.given == new.given {
                changes.breaking("a rule across its properties changed");
            }
        }
        (None, Some(_)) => changes.breaking("gained `x-input`, so `Input` has new fields"),
        (Some(_), None) => changes.breaking("lost its `x-input`"),
        (None, None) => {}
    }
    if old.outputs.is_empty() != new.outputs.is_empty() {
        return changes.breaking("`x-output` came or went, so `Output` has other fields");
    }
    changes.each(
        "output",
        [&old.outputs, &new.outputs],
        |it| &it.name,
        |changes, old, new| match old {
            Some(old) => changes.setting(Compatible, "path", &old.path, &new.path),
            None => changes.compatible("added"),
        },
    );
}

/// What a step that is new, or calls another tool, may do.
pub fn new_call(changes: &mut Changes<'_>, step: &Step) {
    if let Some(tool) = step.tool.as_ref().filter(|_| step.may_write()) {
        let route = tool.route.as_ref().map(|it| format!(" ({})", quoted(it))).unwrap_or_default();
        changes.add(
            Permissions,
            format!("calls {}{route}, which may write or delete", quoted(&tool.name)),
        );
    }
}

pub fn step(changes: &mut Changes<'_>, old: &Step, new: &Step) {
    let Control {
        for_each,
        max_pages,
        when,
        until,
        tolerate,
        may_be_skipped: _,
        may_skip_elements: _,
    } = &new.control;
    let was = &old.control;
    let writes = new.tool.is_some() && new.may_write();
    let shown = |all: &[String]| if all.is_empty() { "none".to_owned() } else { all.join(" and ") };
    changes.setting(
        Permissions.when(writes),
        "x-for-each",
        shown(was.for_each.as_slice()),
        shown(for_each.as_slice()),
    );
    // Without one of its conditions a step may be called where it was not.
    let is_freer = was.when.iter().any(|it| !when.contains(it));
    let impact =
        if writes { Permissions } else { Cost.when(new.external_call != ExternalCall::None) };
    changes.setting(impact.when(is_freer), "x-when", shown(&was.when), shown(when));
    changes.setting(Compatible, "x-until", shown(&was.until), shown(until));
    let [before, after] = [was.max_pages, *max_pages]
        .map(|it| it.map_or("none".to_owned(), |count| count.to_string()));
    changes.setting(Cost.when(*max_pages > was.max_pages), "x-pages", before, after);
    let [before, after] = [&was.tolerate, tolerate]
        .map(|all| shown(&all.iter().map(ToString::to_string).collect::<Vec<_>>()));
    changes.setting(Compatible, "x-tolerate", before, after);
    let [before, after] = [old, new].map(outcome);
    if before != after {
        changes.breaking(format!("gave `{before}` and now gives `{after}`"));
    }
    let [before, after] = [old, new].map(arguments);
    for name in before.keys().chain(after.keys().filter(|name| !before.contains_key(*name))) {
        let [was, is] =
            [&before, &after].map(|all| all.get(name).map_or("not set", String::as_str));
        match was == is {
            true => {}
            // Nothing marks it secret, and yet it may be.
            false if names_credential(name) => {
                changes.compatible(format!("{} changed", quoted(name)))
            }
            false => changes.compatible(format!("{} was {was} and is now {is}", quoted(name))),
        }
    }
}

fn outcome(step: &Step) -> String {
    step.control.layers().iter().rfold("Output".to_owned(), |inner, layer| match layer {
        Layer::Option => format!("Option<{inner}>"),
        Layer::List => format!("Vec<{inner}>"),
    })
}

/// Where the value of each parameter or field comes from.
fn arguments(step: &Step) -> BTreeMap<String, String> {
    let fixed =
        step.fixed_params().into_iter().map(|(name, value)| (name, quoted(&value.to_string())));
    let computed = step.mappings().map(|it| {
        (
            it.parameter.clone(),
            format!("{} {}", if it.is_text { "the text" } else { "from" }, quoted(&it.path)),
        )
    });
    fixed.chain(computed).collect()
}
