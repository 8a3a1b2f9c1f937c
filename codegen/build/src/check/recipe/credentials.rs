//! Credentials that nothing marks secret: those that a recipe holds, and those of a `byo_key` step.

use agentbind_core::credential::{find_in, names_credential, names_secret};
use agentbind_core::exact::Value;
use indexmap::IndexSet;

use super::Scope;
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::Kinds;

/// Whether a value that is written in a recipe holds what is plainly named as a secret.
pub fn is_written_secret(name: &str, value: &Value) -> bool {
    let mut is_found = false;
    find_in((name, value), &|_| Some(false), &mut |name, _| is_found |= names_secret(name));
    is_found
}

pub fn check(cx: &mut Context<'_>, scope: &Scope, index: usize) {
    let step = scope.step(index);
    if step.external_call.as_str() != "byo_key" {
        return;
    }
    let parameters = scope.parameters(index);
    let fixed = || step.fixed_params.iter().flat_map(|all| all.keys());
    let set = step.input_map.keys().chain(fixed()).map(String::as_str);
    let names: IndexSet<_> = parameters.iter().flat_map(|all| all.fields()).chain(set).collect();
    let may_hold_text = |name| {
        let holders = Kinds::STRING | Kinds::ARRAY | Kinds::OBJECT;
        let Some(all) = &parameters else { return true };
        all.field(name).is_some_and(|field| field.kinds().meets(holders))
    };
    for name in names {
        if !names_credential(name)
            || names_secret(name)
            || scope.is_secret(index, name)
            || !may_hold_text(name)
        {
            continue;
        }
        let message = format!("{} is named like a key, but nothing marks it secret", quoted(name));
        let at = scope.at(index, "external_call");
        let warning = Diagnostic::new(&recipe::UNMARKED_SECRET, at, message);
        let mark =
            format!("list it under `secret` for {} in an overrides file", quoted(&step.tool));
        cx.report(match fixed().any(|fixed| fixed == name) {
            // The lines of the step may hold the key itself.
            true => {
                warning.with_help(format!("leave it to the caller, and {mark}")).without_source()
            }
            false => warning
                .with_label("unless its value looks random, it is shown and saved")
                .with_help(mark),
        });
    }
}
