//! The values that a recipe itself gives: those of `fixed_params`, and the defaults of its inputs.

use agentbind_core::exact::{Map, Value};
use agentbind_core::pointer;
use agentbind_core::recipe::query;

use super::target::Target;
use super::{Scope, credentials, nesting, request};
use crate::check::written::{Form, Reading, Written, input_mistakes};
use crate::check::{Context, deprecation};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Kinds, Step, Tool};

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
        if let Some(place) =
            nesting::place(&mut fixed.values, &target.keys, scope.setter_count(index))
        {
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
    if let Some(error) = secret(scope, index, name, value) {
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
    deprecation::warn_inside(cx, (scope.document, &pointer), value, &target.outline);
    let tool = scope.tools[index].as_deref();
    let written = Written { document: scope.document, pointer, value };
    let callee = tool.map_or(&scope.step(index).tool, |tool| &tool.name);
    sent(cx, (callee, tool, scope.is_rest(index)), &target, written)
}

/// A value as it is sent to the tool of this name, or `None` if it has an error.
pub fn sent(
    cx: &mut Context<'_>,
    (callee, tool, is_rest): (&str, Option<&Tool>, bool),
    target: &Target<'_>,
    written: Written<'_>,
) -> Option<Value> {
    let (name, value, document) = (target.name, written.value, written.document);
    let validator = target.schema().map(|it| it.validator());
    let may_be_text = match value {
        Value::Array(_) => target.joins_arrays,
        Value::Number(_) | Value::Bool(_) => target.takes_text,
        _ => false,
    };
    let is_text = may_be_text && validator.as_ref().is_some_and(|it| !it.is_valid(value));
    let text = is_text.then(|| query::text(&written.as_strings())).flatten().map(Value::from);
    let sent = Written { value: text.as_ref().unwrap_or(value), ..written };
    let form = Form::of(tool, is_rest, target.parameter());
    let mistakes = sent.mistakes(&target.outline, form);
    if !mistakes.is_empty() {
        mistakes.into_iter().for_each(|mistake| cx.report(mistake.diagnostic(name)));
        return None;
    }
    if let Some((reason, help)) = tool.and_then(|tool| request::obstacle(tool, target, value)) {
        let message = format!("this value for {} cannot be sent", quoted(name));
        let error = Diagnostic::new(&recipe::UNSENDABLE_VALUE, document.at(&sent.pointer), message);
        cx.report(error.with_label(reason).with_help(help));
        return None;
    }
    let errors = validator.map(|it| it.errors(sent.value)).unwrap_or_default();
    for error in &errors {
        let at = document.at(&format!("{}{}", sent.pointer, error.pointer()));
        let message = format!("{} refuses this value for {}", quoted(callee), quoted(name));
        let refusal =
            Diagnostic::new(&recipe::REFUSED_VALUE, at, message).with_label(error.message());
        let allowed = target.outline.values().into_iter();
        cx.report(match sent.value.as_str() {
            Some(found) => refusal.with_suggestion(found, allowed.filter_map(Value::as_str)),
            None if sent.value.is_number() && target.outline.kinds() == Kinds::STRING => {
                refusal.with_help("put it in quotes")
            }
            None => refusal,
        });
    }
    errors.is_empty().then(|| sent.value.clone())
}

/// Reports each `default` of `x-input` that would not arrive as it is written.
pub fn check_defaults(cx: &mut Context<'_>, scope: &Scope, steps: &[Step]) {
    let Some(input) = &scope.input else { return };
    let readings = || {
        let undos = steps.iter().filter_map(|owner| Some((owner, owner.undo.as_deref()?)));
        let calls = steps.iter().map(|step| (step, step)).chain(undos);
        calls.enumerate().flat_map(|(index, (owner, step))| {
            step.mappings.iter().map(move |mapping| Reading {
                tool: step.tool.as_deref(),
                is_rest: scope.is_rest(index),
                for_each: owner.control.for_each.as_deref(),
                mapping,
            })
        })
    };
    let (document, properties) = (scope.document, format!("{}/x-input/properties", scope.pointer));
    for name in input.defaults.keys() {
        let pointer = pointer::join(&properties, name) + "/default";
        let Some(value) = document.value().pointer(&pointer) else { continue };
        let written = Written { document, pointer, value };
        for mistake in input_mistakes(name, &written, &input.schema, readings()) {
            cx.report(mistake.diagnostic(name));
        }
    }
}

fn secret(scope: &Scope, index: usize, name: &str, value: &Value) -> Option<Diagnostic> {
    let target = Target::of(scope, index, name).unwrap_or_else(|| Target::unknown(name));
    (target.is_secret(scope, index) || credentials::is_written_secret(name, value)).then(|| {
        let at = scope.document.key(&scope.pointer(index, "fixed_params"));
        let message = format!("{} is a secret, and would be compiled in", quoted(name));
        let help = "remove it from `fixed_params`, and let the caller supply it";
        Diagnostic::new(&recipe::FIXED_SECRET, at, message).with_help(help).without_source()
    })
}
