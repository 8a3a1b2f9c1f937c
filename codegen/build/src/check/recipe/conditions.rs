//! `x-when` and `x-until`.

use agentbind_core::exact::Value;
use agentbind_core::recipe::condition::Condition;

use super::Scope;
use super::presence::Presence;
use super::reader::PathResolver;
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};

/// Each condition under a key, with its pointer.
fn written<'s>(
    scope: &'s Scope,
    index: usize,
    key: &str,
    all: &'s [String],
) -> Vec<(String, &'s str)> {
    if all.is_empty() {
        return Vec::new();
    }
    let pointer = scope.pointer(index, key);
    let is_list = scope.document.value().pointer(&pointer).is_some_and(Value::is_array);
    let at = |position| if is_list { format!("{pointer}/{position}") } else { pointer.clone() };
    all.iter().enumerate().map(|(position, text)| (at(position), text.as_str())).collect()
}

/// Checks those of `x-when` that read `$item` or `$index`, or else the others.
pub fn when(cx: &mut Context<'_>, reader: &mut PathResolver<'_, '_>, index: usize, of_items: bool) {
    let scope = reader.scope;
    for (pointer, text) in written(scope, index, "x-when", &scope.controls[index].when) {
        let parsed = Condition::parse(text);
        if parsed.as_ref().is_ok_and(Condition::reads_the_item) != of_items {
            continue;
        }
        let Some(Condition { test, .. }) = reader.parsed(cx, &pointer, parsed) else { continue };
        reader.test(cx, &pointer, &test);
        // What is the same for all elements is read before any of them is tested.
        let vouched = Presence::vouched_by(&test).into_iter();
        let vouched = vouched.filter(|(path, _)| path.reads_the_item() == of_items);
        reader.guards.extend(vouched.map(|(path, it)| (path.step.clone(), path.facet, it)));
    }
}

pub fn until(cx: &mut Context<'_>, reader: &mut PathResolver<'_, '_>, index: usize) {
    let (scope, control) = (reader.scope, &reader.scope.controls[index]);
    let (step, tool) = (scope.step(index), scope.tools[index].as_deref());
    if control.until.is_empty() {
        return;
    }
    let at_key = scope.document.key(&scope.pointer(index, "x-until"));
    let error = |message: String| Diagnostic::new(&recipe::NOT_REPEATABLE, at_key, message);
    // A route that only the client will know may turn out to be safe.
    let awaits_route = scope.is_rest(index) && tool.is_none_or(|it| it.route.is_none());
    if scope.is_local(index) {
        let error = error(format!("{} is no call, so it cannot be polled", quoted(&step.tool)));
        return cx.report(error.with_help("give `x-until` to a step that calls a tool"));
    } else if control.max_pages.is_some() {
        cx.report(
            error("a step cannot be both paged and polled".into())
                .with_help("poll in one step, and page in the next"),
        );
    } else if !tool.is_some_and(|it| it.read_only || it.idempotent)
        && !awaits_route
        && !scope.is_tool_in_doubt(index)
    {
        let help = "poll a tool that only reads; if this one does, mark it `readOnly` or `idempotent` in an overrides file";
        cx.report(
            error(format!("{} is not known to be safe to repeat", quoted(&step.tool)))
                .with_help(help),
        );
    }
    reader.is_polling = true;
    for (pointer, text) in written(scope, index, "x-until", &control.until) {
        let Some(condition) = reader.parsed(cx, &pointer, Condition::parse(text)) else { continue };
        match condition.paths().find(|path| path.step != step.id.as_str()) {
            None => reader.test(cx, &pointer, &condition.test),
            Some(path) => {
                let message = format!(
                    "`x-until` reads the step's own result, so its path starts with {}",
                    quoted(&step.id)
                );
                let at =
                    scope.document.within(&pointer, path.offset..path.offset + path.step.len());
                let error = Diagnostic::new(&recipe::UNKNOWN_START, at, message);
                cx.report(error.with_suggestion(&path.step, [step.id.as_str()]));
                reader.is_sound = false;
            }
        }
    }
    reader.is_polling = false;
}
