//! Parameters that could never keep within the recipe's `max_symbols`.

use agentbind_core::exact::Value;
use agentbind_core::pointer;

use super::Scope;
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Kinds, Step};

pub fn check(cx: &mut Context<'_>, scope: &Scope, index: usize, step: &Step, limit: usize) {
    let is_bounded = |name: &str| name.to_ascii_lowercase().ends_with("symbols");
    let mut report = |at, message: String| {
        let at_limit = scope.document.at(&format!("{}/max_symbols", scope.pointer));
        let error = Diagnostic::new(&recipe::TOO_MANY_SYMBOLS, at, message);
        cx.report(error.with_related(at_limit, "the limit is here"));
    };
    let beyond = format!("symbols, but `max_symbols` is {limit}");
    for (name, value) in step.fixed_params.iter().filter(|(name, _)| is_bounded(name)) {
        if count(value) > limit {
            let pointer = pointer::join(&scope.pointer(index, "fixed_params"), name);
            let message = format!("{} holds {} {beyond}", quoted(name), count(value));
            report(scope.document.at(&pointer), message);
        }
    }
    let Some(parameters) = scope.parameters(index) else { return };
    for name in parameters.fields().into_iter().filter(|name| is_bounded(name)) {
        let list = parameters.field(name).filter(|outline| outline.kinds() == Kinds::ARRAY);
        let least = list.map_or(0, |list| *list.lengths().start());
        if least > limit && parameters.requires(name) && !step.fixed_params.contains_key(name) {
            let message = format!("{} takes at least {least} {beyond}", quoted(name));
            report(scope.at(index, "tool"), message);
        }
    }
}

/// As the engine counts them.
fn count(value: &Value) -> usize {
    match value {
        Value::Array(symbols) => symbols.len(),
        Value::String(list) => list.split(',').filter(|it| !it.trim().is_empty()).count(),
        _ => 0,
    }
}
