//! `x-for-each`, `x-pages` and `x-tolerate`, and which steps may have no value.

use agentbind_core::exact::json;
use agentbind_core::recipe::Tolerated;
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, ITEM, Operand, Path};

use super::flow::{Feed, Start};
use super::reader::PathResolver;
use super::target::Need;
use super::{Scope, absence};
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::manifest::keys::defs as keys;
use crate::model::{Action, Control, Kinds, Outline, Step};

/// The keys as they are written.
pub fn written(step: &keys::Step) -> Control {
    let list = |conditions: &Option<keys::Conditions>| match conditions {
        None => Vec::new(),
        Some(keys::Conditions::String(only)) => vec![only.clone()],
        Some(keys::Conditions::List(all)) => all.to_vec(),
    };
    let tolerated = |failure: &keys::Failure| match failure {
        keys::Failure::Status(status) => Tolerated::Status(**status as u16),
        keys::Failure::String(keys::failure::StringValue::Refused) => Tolerated::Refused,
        keys::Failure::String(keys::failure::StringValue::Failed) => Tolerated::Failed,
    };
    Control {
        for_each: step.x_for_each.clone(),
        max_pages: step.x_pages.as_ref().map(|count| **count as usize),
        when: list(&step.x_when),
        until: list(&step.x_until),
        tolerate: step.x_tolerate.iter().flatten().map(tolerated).collect(),
        ..Control::default()
    }
}

/// Checks the array of a fan-out, and tells the reader what `$item` is.
pub fn fan_out(cx: &mut Context<'_>, reader: &mut PathResolver<'_, '_>, index: usize) {
    let scope = reader.scope;
    let Some(text) = &scope.controls[index].for_each else { return };
    let pointer = scope.pointer(index, "x-for-each");
    let each = reader.parsed(cx, &pointer, Expression::parse(text));
    let (items, problems) = cx.capture(|cx| {
        let Some(each) = &each else { return Vec::new() };
        let feeds = reader.feeds(cx, &pointer, each);
        feeds.iter().filter_map(|feed| item(cx, reader, feed, each)).collect()
    });
    let has_error = problems.iter().any(Diagnostic::is_error);
    problems.into_iter().for_each(|it| cx.report(it));
    let literal = each.as_ref().and_then(|each| each.fallback.as_ref());
    if let Some(literal) = literal.filter(|it| it.value != json!([])) {
        let at = scope.document.within(&pointer, literal.range.clone());
        let message = "the only value that `x-for-each` can fall back on is `[]`";
        let error = Diagnostic::new(&recipe::NOT_AN_ARRAY, at, message);
        cx.report(error.with_help("give an input these elements as its `default`, and read that"));
    }
    let unknown = || vec![Start::new(Outline::any(), None, Facet::Value)];
    reader.items = if items.is_empty() { unknown() } else { items };

    let step = scope.step(index);
    let has_limit = step.max_items.as_ref().is_some_and(Option::is_some)
        || each.is_some_and(|each| each.max_len().is_some());
    let is_paid = match &scope.actions[index] {
        Action::Call => step.external_call.as_str() != "none",
        Action::Data => false,
        Action::Run(inner) => !inner.plan.terms.payers.is_empty(),
    };
    if is_paid && !has_limit {
        let message =
            format!("{} makes a paid call for each element, with no limit", quoted(&step.id));
        let warning =
            Diagnostic::new(&recipe::UNBOUNDED_COST, scope.document.key(&pointer), message);
        cx.report(warning.with_help("give the step `max_items`, or take a slice such as `[:10]`"));
    }
    // It then says nothing of whether another step has the same elements.
    if has_error {
        cx.mark_fault(scope.document, &pointer);
    }
}

/// What `$item` is if this path of `x-for-each` gives the elements. `None` if it has an error.
fn item<'s>(
    cx: &mut Context<'_>,
    reader: &mut PathResolver<'s, '_>,
    feed: &Feed<'s>,
    each: &Expression,
) -> Option<Start<'s>> {
    let (found, path) = (&feed.found, feed.path());
    if !found.kinds().meets(Kinds::ARRAY) {
        let message = format!("{} is not an array", quoted(&feed.operand.text));
        let help = "`x-for-each` makes a call for each element of an array";
        cx.report(
            feed.whole(&recipe::NOT_AN_ARRAY, message).with_label(found.label()).with_help(help),
        );
        return None;
    }
    // An element that is `null` matters only where the step reads it.
    let need =
        Need { parameter: None, optional: true, takes_null: false, takes_null_elements: true };
    absence::check(cx, feed, each, need);
    reader.count.add(feed.count(cx));
    let outline = match (found.has_wildcard, path.optional_value) {
        (true, Some(_)) => found.outline.clone(),
        (true, None) => found.with_null.clone(),
        (false, _) => found.outline.elements()?,
    };
    Some(feed.start_inside(path.parts.len() + usize::from(!found.has_wildcard), outline))
}

pub fn pages(cx: &mut Context<'_>, reader: &mut PathResolver<'_, '_>, index: usize) {
    let scope = reader.scope;
    if scope.keys_of(index).is_none_or(|keys| keys.x_pages.is_none()) {
        return;
    }
    let (step, at) = (scope.step(index), scope.document.key(&scope.pointer(index, "x-pages")));
    let (tool, name) = (scope.tools[index].as_ref(), quoted(&step.tool));
    let error = |message: String| Diagnostic::new(&recipe::NO_PAGING, at.clone(), message);
    match tool.and_then(|tool| tool.paging.as_ref()) {
        _ if scope.is_local(index) => {
            let error = error(format!("{name} is no call, so it has no pages"));
            cx.report(error.with_help("give `x-pages` to a step that calls a tool"));
        }
        _ if scope.is_tool_in_doubt(index) => {}
        None => {
            let file = tool.map_or("an overrides file".into(), |it| {
                quoted(&format!("{}.overrides.yaml", it.catalog))
            });
            let help = format!(
                "describe it under `pages` in {file}, as in `pages: {{ number: page, start: 1 }}`"
            );
            cx.report(
                error(format!("nothing says how {name} goes from page to page")).with_help(help),
            );
        }
        Some(paging) if paging.turn.follows_urls() && step.transport.as_str() != "rest" => {
            cx.report(error(format!(
                "{name} gives the URL of its next page, which only a `rest` step can follow"
            )));
        }
        Some(paging) if !paging.is_listed => {
            reader.count.add(false);
            if cx.denies(recipe::UNCHECKED_PATH.id) {
                let message = format!("a path in `pages: {{ {paging} }}` is not checked");
                let note = Diagnostic::new(&recipe::UNCHECKED_PATH, at, message);
                cx.report(note.with_label(format!("no output schema of {name} lists it")));
            }
        }
        Some(_) => {}
    }
}

pub fn tolerated(cx: &mut Context<'_>, scope: &Scope, index: usize) {
    let name = quoted(&scope.step(index).tool);
    for (position, &failure) in scope.controls[index].tolerate.iter().enumerate() {
        let over = |how: &str| format!("a call over {how} never fails with `{failure}`");
        let (message, help) = match failure {
            _ if matches!(scope.actions[index], Action::Data) => (
                format!("{name} makes no call that could fail"),
                "for a value that may be missing, write `?` or `??`",
            ),
            Tolerated::Failed => continue,
            _ if scope.is_local(index) => (
                format!("{name} is no call, so it never fails with `{failure}`"),
                "write `failed`, or tolerate that in the step of the recipe that makes the call",
            ),
            _ if scope.is_agent(index) || !scope.is_sound(cx, index, "transport") => continue,
            Tolerated::Refused if scope.is_rest(index) => {
                (over("REST"), "list the HTTP statuses, such as `404`")
            }
            Tolerated::Status(_) if !scope.is_rest(index) => {
                (over("MCP"), "write `refused` for a result that the tool marks `isError`")
            }
            _ => continue,
        };
        let at = scope.at(index, &format!("x-tolerate/{position}"));
        cx.report(Diagnostic::new(&recipe::NEVER_TOLERATED, at, message).with_help(help));
    }
}

/// The control of a step, marked with whether it and its elements may be skipped, as the engine
/// decides that. Those of the steps that it reads are marked already.
pub fn with_gaps(scope: &Scope, step: &Step) -> Control {
    let source = |path: &Path| Some(&scope.controls[(*scope.steps.get(&*path.step)?)?]);
    let (each, expressions) = (step.control.each(), step.expressions());
    let may_skip = |of_items: bool| {
        let all = expressions.iter().chain(&each).filter(|it| it.reads_the_item() == of_items);
        let mut needed = all.flat_map(Expression::needed_paths);
        needed.any(|path| source(path).is_some_and(|it| it.may_skip_reader(path)))
    };
    let conditions: Vec<_> = step.control.when.iter().flat_map(|it| Condition::parse(it)).collect();
    let has_condition =
        |of_items: bool| conditions.iter().any(|it| it.reads_the_item() == of_items);
    // A fan-out over all the results of another has its gaps too.
    let wholes = || {
        let paths = each.iter().flat_map(|each| &each.operands).filter_map(Operand::plain);
        let paths = paths.filter(|it| it.parts.is_empty());
        paths.filter_map(|path| Some((source(path)?, path.facet)))
    };
    let has_missing_items = wholes().any(|(source, facet)| match facet {
        Facet::Value => source.has_missing_elements(),
        _ => source.may_skip_elements,
    });
    // So has one over what a recipe gives, in its elements or in their fields.
    let has_inner_gaps =
        each.iter().flat_map(|each| &each.operands).any(|Operand { path, .. }| {
            let Some(source) = source(path) else { return false };
            if path.parts.len() > source.depth() {
                return source.inner_gaps_at(path).inside;
            }
            // Each element is a whole output, so only the fields that are read count.
            let paths = expressions.iter().flat_map(Expression::paths);
            let paths = paths.chain(conditions.iter().flat_map(Condition::paths));
            paths.filter(|it| it.step == ITEM).any(|it| source.output_gaps_at(it.selectors()).whole)
        });
    Control {
        may_be_skipped: may_skip(false) || has_condition(false),
        may_skip_elements: has_missing_items
            || has_inner_gaps
            || may_skip(true)
            || has_condition(true),
        may_inherit_losses: may_skip(true)
            || has_inner_gaps
            || wholes().any(|(source, facet)| source.may_lose_elements(facet)),
        ..step.control.clone()
    }
}
