//! The literal after `??`, which is sent as a fixed value is.

use agentbind_core::exact::{Value, json};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::query;

use super::Scope;
use super::target::Target;
use crate::check::{Context, written};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::Kinds;

/// Checks that of an expression in the text at `pointer`, which is a template if it `is_text`.
pub fn check(
    cx: &mut Context<'_>,
    (scope, index): (&Scope, usize),
    (pointer, text): (&str, &str),
    (expression, is_text): (&Expression, bool),
    target: &Target<'_>,
) {
    let Some(literal) = &expression.fallback else { return };
    let (value, name) = (&literal.value, quoted(target.name));
    let error = |code, message: String| {
        Diagnostic::new(code, scope.document.within(pointer, literal.range.clone()), message)
    };
    let cannot_send = |label: &str| {
        let message = format!("this value for {name} cannot be sent");
        error(&recipe::UNSENDABLE_VALUE, message).with_label(label)
    };
    let is_blank = value.is_null() || *value == json!([]);
    let is_respelled = value.is_number()
        && query::text(value).is_some_and(|it| it != text[literal.range.clone()])
        && (is_text || target.outline.kinds().meets(Kinds::STRING));
    let refusal = target
        .schema()
        .filter(|_| !is_text)
        .and_then(|schema| schema.validator().errors(value).into_iter().next());
    let format = value
        .as_str()
        .filter(|_| !is_text)
        .and_then(|it| written::broken_format(it, &target.outline));
    cx.report(match (value, refusal) {
        _ if target.is_secret(scope, index) && !is_blank && *value != ""
            || super::credentials::is_written_secret(target.name, value) =>
        {
            let message = format!("{name} is a secret, and would be compiled in");
            error(&recipe::FIXED_SECRET, message)
                .with_help("let the caller supply it")
                .without_source()
        }
        (Value::Null | Value::Array(_) | Value::Object(_), _) if is_text => {
            error(&recipe::NOT_TEXT, "this value cannot stand in text".to_owned())
        }
        (_, Some(refusal)) => {
            let message =
                format!("{} refuses this value for {name}", quoted(&scope.step(index).tool));
            error(&recipe::REFUSED_VALUE, message).with_label(refusal.message())
        }
        (Value::Null, _) if !target.need(scope, index, is_text).takes_null => {
            cannot_send("no schema allows `null` there, or its place cannot carry one")
                .with_help("to leave the parameter out, end the path with `?`")
        }
        _ if is_blank && target.text_place().is_some() => {
            cannot_send("its place would show no element")
                .with_help("to leave the parameter out, end the path with `?`")
        }
        _ if format.is_some() => {
            error(&recipe::REFUSED_VALUE, format!("{name} {}", format.unwrap_or_default()))
        }
        _ if is_respelled => cannot_send("as text, this number would be spelled differently")
            .with_help("put it in double quotes"),
        _ => return,
    });
}
