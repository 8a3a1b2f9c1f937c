//! Rules across parameters, such as `oneOf`, that a step breaks whatever its caller gives.

use agentbind_schema::Partial;

use super::Scope;
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::model::{Caller, Step};

/// `certain` names the mapped parameters that have a value in every call.
pub fn check(cx: &mut Context<'_>, scope: &Scope, index: usize, step: &Step, certain: &[&str]) {
    let Some(schema) = step.tool.as_ref().and_then(|tool| tool.input.as_ref()) else { return };
    let left = if let Caller::Listed(left) = &step.caller { &left[..] } else { &[] };
    let possible = (step.is_closed || step.caller == Caller::Nothing)
        .then(|| step.set_parameters().chain(left.iter().map(|it| it.name.as_str())).collect());
    // An object of which a path sets a field is not known yet.
    let mut fixed = step.fixed_params.clone();
    fixed.retain(|name, _| step.mappings.iter().all(|it| it.keys[0] != *name));
    let parameters = Partial { fixed: &fixed, certain, possible };
    let Some(broken) = parameters.broken_rules(schema) else { return };
    let keys =
        [("fixed_params", step.fixed_params.len()), ("input_map", step.manifest.input_map.len())];
    let key = keys.iter().find(|(_, count)| *count > 0).map_or("tool", |(key, _)| key);
    let message = format!("{} refuses every call of this step", quoted(&step.manifest.tool));
    let label = format!("with any input, the parameters break {}", listed(broken));
    cx.report(
        Diagnostic::new(
            &recipe::REFUSED_COMBINATION,
            scope.document.key(&scope.pointer(index, key)),
            message,
        )
        .with_label(label)
        .with_help(match step.is_closed {
            true => "set parameters that the tool's schema allows together, or list under `x-open` those that the caller chooses among",
            false => "set only parameters that the tool's schema allows together",
        }),
    );
}
