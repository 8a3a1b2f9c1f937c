//! `x-when` and `x-until`: each condition must be able to hold, and able not to.

use agentbind_core::exact::{Value, equal, json};
use agentbind_core::recipe::condition::{Condition, Operator, Test};
use agentbind_core::recipe::path::{Facet, ITEM};
use agentbind_schema::Schema;

use super::Scope;
use super::flow::{Feed, PresenceTest};
use super::reader::{PathResolver, Start, facet_fault};
use crate::check::Context;
use crate::check::follow::{Found, expected_fields};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::model::{Kinds, Outline, Tested, facet};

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

/// Checks those of `x-when` that read `$item`, or else the others.
pub fn when(cx: &mut Context<'_>, reader: &mut PathResolver<'_, '_>, index: usize, of_items: bool) {
    let scope = reader.scope;
    for (pointer, text) in written(scope, index, "x-when", &scope.controls[index].when) {
        let parsed = Condition::parse(text);
        if parsed.as_ref().is_ok_and(|it| it.path.step == ITEM) != of_items {
            continue;
        }
        let Some(Condition { path, test, .. }) = reader.parsed(cx, &pointer, parsed) else {
            continue;
        };
        for feed in reader.feeds(cx, &pointer, std::slice::from_ref(&path)) {
            judge(cx, reader, &feed, (text, &test), false);
        }
        // Nothing makes a comparison unknown, unless it is with `null`.
        let is_never_null = match &test {
            Test::Compare { operator: Operator::Unequal, literal, .. } => Some(literal.is_null()),
            Test::Compare { literal, .. } => (!literal.is_null()).then_some(true),
            test => (*test == Test::Set).then_some(true),
        };
        reader
            .guards
            .extend(is_never_null.map(|is_never_null| PresenceTest { path, is_never_null }));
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
    if control.max_pages.is_some() {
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
    for (pointer, text) in written(scope, index, "x-until", &control.until) {
        let Some(Condition { path, test, .. }) =
            reader.parsed(cx, &pointer, Condition::parse(text))
        else {
            continue;
        };
        let at = |range: std::ops::Range<usize>| {
            scope.document.within(&pointer, path.offset + range.start..path.offset + range.end)
        };
        let fault = match path.step == step.id.as_str() {
            true => facet_fault(scope, index, &path, &at),
            false => {
                let message = format!(
                    "`x-until` reads the step's own result, so its path starts with {}",
                    quoted(&step.id)
                );
                let error =
                    Diagnostic::new(&recipe::UNKNOWN_START, at(0..path.step.len()), message);
                Some(error.with_suggestion(&path.step, [step.id.as_str()]))
            }
        };
        if fault.map(|error| cx.report(error)).is_none() {
            let call = facet::of_call(tool, path.facet);
            let start = Start { outline: Outline::of(&call), source: Some(index), in_reply: None };
            let feed = reader.feed(&pointer, &path, start);
            judge(cx, reader, &feed, (text, &test), true);
        }
    }
}

/// Checks a condition, and notes what the run needs to tell when it is unknown.
fn judge(
    cx: &mut Context<'_>,
    reader: &mut PathResolver<'_, '_>,
    feed: &Feed<'_>,
    (text, test): (&str, &Test),
    is_polled: bool,
) {
    let Some(found) = feed.follow(cx) else { return };
    reader.count.extend(check(cx, feed, &found, test));
    let new = match feed.source {
        Some(_) => {
            Tested { schema: found.with_null.shallow_schema(), fields: fields(feed, is_polled) }
        }
        // The input has been checked whole.
        None => Tested::default(),
    };
    match reader.tested.get_mut(text) {
        // `$item` has several sources, and may be as any of them says.
        Some(old) if *old != new => {
            old.schema = old.schema.take().zip(new.schema).map(|(a, b)| json!({ "anyOf": [a, b] }));
            match old.fields.is_empty() || new.fields.is_empty() {
                true => old.fields.clear(),
                false => old.fields.extend(new.fields),
            }
        }
        _ => drop(reader.tested.insert(text.to_owned(), new)),
    }
}

/// The fields of the result or the element that a condition reads. There are none if a reply with
/// none of them would fail its step anyway, as it does not while the step is polled.
fn fields(feed: &Feed<'_>, is_polled: bool) -> Vec<String> {
    let output = feed.tool().and_then(|tool| tool.output.as_ref());
    let body = match output {
        _ if feed.path.step == ITEM => feed.start.clone(),
        Some(output) if feed.path.facet == Facet::Value => Outline::of(output),
        _ => return Vec::new(),
    };
    let is_strict = !is_polled
        && !output.is_some_and(Schema::is_lenient)
        && body.alternatives().count() == 1
        && body.fields().iter().any(|name| body.requires(name));
    if is_strict { Vec::new() } else { expected_fields(&body, [&feed.path]) }
}

/// Whether a schema says what the path finds. `None` if it has an error.
fn check(cx: &mut Context<'_>, feed: &Feed<'_>, found: &Found<'_>, test: &Test) -> Option<bool> {
    let has_booleans = found.outline.kinds().meets(Kinds::BOOLEAN) && !found.outline.is_unknown();
    if found.has_wildcard && has_booleans && !matches!(test, Test::Compare { .. }) {
        let message =
            format!("{} is an array of booleans, and no one answer", quoted(&feed.path.text));
        let error = feed.whole(&recipe::AMBIGUOUS_CONDITION, message);
        let help =
            "test one element, as with `[0]`, or fan out over them with a condition on `$item`";
        feed.report(cx, error.with_label("it is not empty even if all are false").with_help(help));
        return None;
    }
    if let Test::Compare { operator, literal, range } = test
        && let Some(label) = obstacle(found, *operator, literal)
    {
        let verdict = if *operator == Operator::Unequal { "always" } else { "never" };
        let at = feed.scope.document.within(feed.pointer, range.clone());
        let error = Diagnostic::new(
            &recipe::IMPOSSIBLE_CONDITION,
            at,
            format!("this condition {verdict} holds"),
        );
        let error = error.with_label(format!("{} is {label}", quoted(&feed.path.text)));
        let words = found.outline.values().into_iter().filter_map(Value::as_str);
        feed.report(
            cx,
            match literal.as_str() {
                Some(text)
                    if text.parse::<f64>().is_ok()
                        && found.outline.kinds().meets(Kinds::NUMBER) =>
                {
                    error.with_help("remove the quotes")
                }
                Some(text) => error.with_suggestion(text, words),
                None => error,
            },
        );
        return None;
    }
    Some(feed.count(cx, found))
}

/// What the value is, if that keeps it from ever standing in this relation to the literal.
fn obstacle(found: &Found<'_>, operator: Operator, literal: &Value) -> Option<String> {
    let outline = &found.outline;
    let can_be = match (operator, literal) {
        (_, Value::Null) => true,
        (Operator::Order(..), _) => {
            let kinds = if literal.is_number() { Kinds::NUMBER } else { Kinds::STRING };
            !found.has_wildcard && outline.kinds().meets(kinds)
        }
        _ => found.may_be(literal),
    };
    let is_listed = outline.alternatives().all(|(case, _)| case.values().is_some());
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    (!can_be).then(|| match found.has_wildcard {
        true => outline.in_array(),
        false if is_listed && outline.kinds().meets(Kinds::of(literal)) => {
            format!("one of {}", listed(outline.values().into_iter().map(text)))
        }
        false => outline.to_string(),
    })
}

impl Found<'_> {
    /// Whether the path can find this value. A lone `null` is for the caller to judge.
    pub fn may_be(&self, value: &Value) -> bool {
        let fits = |value: &Value| {
            let mut cases = self.outline.alternatives();
            !value.is_null()
                && cases.any(|(case, _)| {
                    case.kinds().contains(Kinds::of(value))
                        && case.values().is_none_or(|all| all.iter().any(|it| equal(it, value)))
                })
        };
        match value {
            Value::Array(all) if self.has_wildcard => all
                .iter()
                .all(|it| fits(it) || it.is_null() && self.with_null.kinds().meets(Kinds::NULL)),
            _ => !self.has_wildcard && fits(value),
        }
    }
}
