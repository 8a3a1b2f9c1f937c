//! `x-for-each`, `x-pages` and `x-tolerate`, and which steps may have no value.

use agentbind_core::exact::json;
use agentbind_core::recipe::Tolerated;
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, ITEM, Path, Selector};

use super::reader::{PathResolver, Start};
use super::target::Need;
use super::{Scope, absence};
use crate::check::Context;
use crate::check::follow::{follow, what_it_is};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::manifest::keys::defs as keys;
use crate::model::{Control, Kinds, Outline, Step};

/// The keys as they are written.
pub fn written(step: &keys::Step) -> Control {
    let list = |conditions: &Option<keys::Conditions>| match conditions {
        None => Vec::new(),
        Some(keys::Conditions::String(only)) => vec![only.clone()],
        Some(keys::Conditions::List(all)) => all.to_vec(),
    };
    let tolerated = |failure: &keys::Failure| match failure {
        keys::Failure::Status(status) => Tolerated::Status(**status as u16),
        keys::Failure::String(_) => Tolerated::Refused,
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
    let mut items = Vec::new();
    for (each, path) in each.iter().flat_map(|each| each.paths.iter().map(move |it| (each, it))) {
        let starts = reader.starts(cx, &pointer, path);
        reader.is_sound &= !starts.is_empty();
        items.extend(
            starts.into_iter().filter_map(|it| item(cx, reader, &pointer, (each, path), it)),
        );
    }
    let literal = each.as_ref().and_then(|each| each.fallback.as_ref());
    if let Some(literal) = literal.filter(|it| it.value != json!([])) {
        let at = scope.document.within(&pointer, literal.range.clone());
        let message = "the only value that `x-for-each` can fall back on is `[]`";
        let error = Diagnostic::new(&recipe::NOT_AN_ARRAY, at, message);
        cx.report(error.with_help("give an input these elements as its `default`, and read that"));
    }
    let unknown = || vec![Start { outline: Outline::any(), source: None, in_reply: None }];
    reader.items = if items.is_empty() { unknown() } else { items };

    let step = scope.step(index);
    let has_limit = step.max_items.as_ref().is_some_and(Option::is_some)
        || each.is_some_and(|each| each.max_len().is_some());
    if step.external_call.as_str() != "none" && !has_limit {
        let message =
            format!("{} makes a paid call for each element, with no limit", quoted(&step.id));
        let warning =
            Diagnostic::new(&recipe::UNBOUNDED_COST, scope.document.key(&pointer), message);
        cx.report(warning.with_help("give the step `max_items`, or take a slice such as `[:10]`"));
    }
}

/// What `$item` is if this path of `x-for-each` gives the elements. `None` if it has an error.
fn item<'s>(
    cx: &mut Context<'_>,
    reader: &mut PathResolver<'s, '_>,
    pointer: &str,
    (each, path): (&Expression, &Path),
    start: Start<'s>,
) -> Option<Start<'s>> {
    let feed = reader.feed(pointer, path, start.clone());
    let found = feed.follow(cx)?;
    if !found.has_wildcard && !found.outline.kinds().meets(Kinds::ARRAY) {
        let error =
            feed.whole(&recipe::NOT_AN_ARRAY, format!("{} is not an array", quoted(&path.text)));
        let help = "`x-for-each` makes a call for each element of an array";
        cx.report(error.with_label(what_it_is(&found.outline)).with_help(help));
        return None;
    }
    // An element that is `null` matters only where the step reads it.
    let need =
        Need { parameter: None, optional: true, takes_null: false, takes_null_elements: true };
    absence::check(cx, (&feed, &found), each, need);
    reader.count.add(feed.count(cx, &found));
    // The feed's own outline lives only as long as its pointer.
    let found = follow(path, start.outline).ok()?;
    let outline = match (found.has_wildcard, path.optional_value) {
        (true, Some(_)) => found.outline,
        (true, None) => found.with_null,
        (false, _) => found.outline.elements()?,
    };
    let wildcard = (!found.has_wildcard).then_some(Selector::ALL);
    let in_reply = start.in_reply.map(|_| path.selectors().cloned().chain(wildcard).collect());
    Some(Start { outline, source: start.source, in_reply })
}

pub fn pages(cx: &mut Context<'_>, reader: &mut PathResolver<'_, '_>, index: usize) {
    let scope = reader.scope;
    let (step, at) = (scope.step(index), scope.document.key(&scope.pointer(index, "x-pages")));
    if scope.controls[index].max_pages.is_none() || scope.is_tool_in_doubt(index) {
        return;
    }
    let (tool, name) = (scope.tools[index].as_ref(), quoted(&step.tool));
    let error = |message: String| Diagnostic::new(&recipe::NO_PAGING, at.clone(), message);
    match tool.and_then(|tool| tool.paging.as_ref()) {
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
    let is_rest = scope.is_rest(index);
    let all =
        scope.controls[index].tolerate.iter().filter(|_| scope.is_sound(cx, index, "transport"));
    let wrong = all
        .enumerate()
        .filter(|(_, it)| (**it == Tolerated::Refused) == is_rest)
        .collect::<Vec<_>>();
    for (position, failure) in wrong {
        let (how, help) = match is_rest {
            true => ("REST", "list the HTTP statuses, such as `404`"),
            false => ("MCP", "write `refused` for a result that the tool marks `isError`"),
        };
        let (at, message) = (
            scope.at(index, &format!("x-tolerate/{position}")),
            format!("a call over {how} never fails with `{failure}`"),
        );
        cx.report(Diagnostic::new(&recipe::NEVER_TOLERATED, at, message).with_help(help));
    }
}

/// Marks the steps and the elements that may be skipped, as the engine decides it.
pub fn find_gaps(scope: &Scope, steps: &mut [Step], order: &[usize]) {
    for &index in order {
        let step = &steps[index];
        let source = |path: &Path| Some(&steps[(*scope.steps.get(&*path.step)?)?].control);
        let each = step.control.each();
        let expressions: Vec<_> = step.mappings.iter().flat_map(|it| it.expressions()).collect();
        let may_skip = |of_items: bool| {
            let all = expressions.iter().chain(&each).filter(|it| it.reads_the_item() == of_items);
            let mut needed = all.flat_map(Expression::needed_paths);
            needed.any(|path| source(path).is_some_and(|it| it.may_skip_reader(path)))
        };
        let has_condition = |of_items: bool| {
            let mut conditions = step.control.when.iter().flat_map(|text| Condition::parse(text));
            conditions.any(|it| (it.path.step == ITEM) == of_items)
        };
        // A fan-out over all the results of another has its gaps too.
        let wholes = || {
            let paths = each.iter().flat_map(|each| &each.paths).filter(|it| it.parts.is_empty());
            paths.filter_map(|path| Some((source(path)?, path.facet)))
        };
        let has_missing_items = wholes().any(|(source, facet)| match facet {
            Facet::Value => source.has_missing_elements(),
            _ => source.may_skip_elements,
        });
        let may_be_skipped = may_skip(false) || has_condition(false);
        let may_skip_elements = has_missing_items || may_skip(true) || has_condition(true);
        let may_inherit_losses =
            may_skip(true) || wholes().any(|(source, facet)| source.may_lose_elements(facet));
        let control = std::mem::take(&mut steps[index].control);
        steps[index].control =
            Control { may_be_skipped, may_skip_elements, may_inherit_losses, ..control };
    }
}
