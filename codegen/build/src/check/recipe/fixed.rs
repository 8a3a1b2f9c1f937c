//! The values of `fixed_params`, one at a time.

use agentbind_core::exact::{Map, Value};
use agentbind_core::pointer;
use agentbind_core::recipe::query;

use super::target::Target;
use super::{Scope, nesting, request};
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};

/// The `fixed_params` of a step.
pub struct Fixed {
    /// As they are sent.
    pub values: Map,
    /// False if one of them has an error.
    pub is_sound: bool,
}

pub fn check(cx: &mut Context<'_>, scope: &Scope, index: usize) -> Fixed {
    let mut fixed = Fixed { values: Map::new(), is_sound: true };
    for (name, value) in scope.step(index).fixed_params.iter().flat_map(|all| all.iter()) {
        let sent = parameter(cx, scope, index, name, value);
        fixed.is_sound &= sent.is_some();
        let target = Target::of(scope, index, name).unwrap_or_else(|| Target::unknown(name));
        if let Some(place) = nesting::place(&mut fixed.values, &target.keys) {
            *place = sent.unwrap_or_else(|| value.clone());
        }
    }
    fixed
}

/// The value as it is sent, or `None` if it has an error.
fn parameter(
    cx: &mut Context<'_>,
    scope: &Scope,
    index: usize,
    name: &str,
    value: &Value,
) -> Option<Value> {
    let pointer = pointer::join(&scope.pointer(index, "fixed_params"), name);
    if let Some(error) = secret(scope, index, name) {
        cx.report(error);
        return None;
    }
    if let Some(at) = scope.document.rounded_number(&pointer) {
        let error =
            Diagnostic::new(&recipe::UNSENDABLE_VALUE, at, "this number would be sent rounded");
        cx.report(error.with_help("write it as a string, or as an integer that fits in 64 bits"));
        return None;
    }
    let target = Target::named_at(cx, scope, index, name, &pointer)?;
    let Some(tool) = &scope.tools[index] else { return Some(value.clone()) };
    if let Some((reason, help)) = request::obstacle(tool, &target, value) {
        let message = format!("this value for {} cannot be sent", quoted(name));
        let error =
            Diagnostic::new(&recipe::UNSENDABLE_VALUE, scope.document.at(&pointer), message);
        cx.report(error.with_label(reason).with_help(help));
        return None;
    }
    let Some(validator) = target.schema().map(|it| it.validator()) else {
        return Some(value.clone());
    };
    if validator.is_valid(value) {
        return Some(value.clone());
    }
    let is_converted = match value {
        Value::Array(_) => target.joins_arrays,
        Value::Number(_) | Value::Bool(_) => target.takes_text,
        _ => false,
    };
    let text = query::text(value).filter(|_| is_converted).map(Value::from);
    let errors = validator.errors(text.as_ref().unwrap_or(value));
    for error in &errors {
        let at = scope.document.at(&format!("{pointer}{}", error.pointer()));
        let message = format!("{} refuses this value for {}", quoted(&tool.name), quoted(name));
        let refusal =
            Diagnostic::new(&recipe::REFUSED_VALUE, at, message).with_label(error.message());
        let allowed = target.outline.values().into_iter();
        cx.report(match text.as_ref().unwrap_or(value).as_str() {
            Some(found) => refusal.with_suggestion(found, allowed.filter_map(Value::as_str)),
            None => refusal,
        });
    }
    text.filter(|_| errors.is_empty())
}

fn secret(scope: &Scope, index: usize, name: &str) -> Option<Diagnostic> {
    let target = Target::of(scope, index, name).unwrap_or_else(|| Target::unknown(name));
    target.is_secret(scope, index).then(|| {
        let at = scope.document.key(&scope.pointer(index, "fixed_params"));
        let message = format!("{} is a secret, and would be compiled in", quoted(name));
        let help = "remove it from `fixed_params`, and let the caller supply it";
        Diagnostic::new(&recipe::FIXED_SECRET, at, message).with_help(help).without_source()
    })
}
