//! The tests that conditions and filters are made of: each must be able to hold, and able not to.

use agentbind_core::exact::Value;
use agentbind_core::plan::{self, Expected};
use agentbind_core::recipe::path::{CURRENT, Facet, ITEM, Literal, Operator, Selector, Side};
use agentbind_schema::{Schema, meet};

use super::flow::Feed;
use crate::check::Context;
use crate::check::follow::{Found, expected_fields};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::model::{Kinds, Outline};

/// Checks an operand that is a test by itself.
pub fn alone(cx: &mut Context<'_>, feeds: &[Feed<'_>]) {
    let has_booleans = |Feed { found, .. }: &&Feed<'_>| {
        found.has_wildcard
            && found.outline.kinds().meets(Kinds::BOOLEAN)
            && !found.outline.is_unknown()
    };
    let Some(feed) = feeds.iter().find(has_booleans) else { return };
    let path = feed.path();
    // That asks whether any element passed.
    if let Some(Selector::Filter(_)) = path.selectors().next_back() {
        return;
    }
    let message = format!("{} is an array of booleans, and no one answer", quoted(&path.text));
    let help = match path.parts.iter().rposition(|it| it.selector.is_wildcard()) {
        Some(last) if path.parts[last].selector == Selector::ALL => {
            let range = &path.parts[last].range;
            let (array, field) = (&path.text[..range.start], &path.text[range.end..]);
            let [any, all] = [format!("{array}[?@{field}]"), format!("!{array}[?!@{field}]")];
            format!(
                "{} asks whether any is true, and {} whether all are",
                quoted(&any),
                quoted(&all)
            )
        }
        _ => "test the boolean inside a filter, as in `rows[?@.ok]`".to_owned(),
    };
    let error = feed.whole(&recipe::AMBIGUOUS_CONDITION, message);
    feed.report(cx, error.with_label("it is not empty even if all are false").with_help(help));
}

/// Checks an operand of `match`, or else of `search`.
pub fn matched(cx: &mut Context<'_>, feeds: &[Feed<'_>], is_whole: bool) {
    if let Some(feed) = feeds.iter().find(|it| !it.found.kinds().meets(Kinds::STRING)) {
        let name = if is_whole { "`match`" } else { "`search`" };
        feed.report(cx, feed.wrong_argument(&format!("{name} takes a string")));
    }
}

/// Checks a comparison, given the feeds of each side.
pub fn compared(
    cx: &mut Context<'_>,
    sides: &[Side; 2],
    operator: Operator,
    [left, right]: &[Vec<Feed<'_>>; 2],
) {
    let fault = match sides {
        [Side::Literal(literal), _] | [_, Side::Literal(literal)] => (left.iter().chain(right))
            .find_map(|feed| Some((feed, with_literal(feed, operator, literal)?))),
        // `$item` may start at several things, and any two of those that can meet will do.
        _ if left.iter().any(|a| right.iter().any(|b| can_meet(&a.found, operator, &b.found))) => {
            None
        }
        _ => left.first().zip(right.first()).map(|(a, b)| (a, unlike([a, b], operator))),
    };
    fault.into_iter().for_each(|(feed, error)| feed.report(cx, error));
}

fn impossible(feed: &Feed<'_>, operator: Operator, range: std::ops::Range<usize>) -> Diagnostic {
    let verdict = if operator == Operator::Unequal { "always" } else { "never" };
    let at = feed.scope.document.within(&feed.pointer, range);
    Diagnostic::new(&recipe::IMPOSSIBLE_CONDITION, at, format!("this condition {verdict} holds"))
}

/// The error, if the value can never stand in this relation to the literal.
fn with_literal(feed: &Feed<'_>, operator: Operator, literal: &Literal) -> Option<Diagnostic> {
    let (found, value) = (&feed.found, &literal.value);
    let can_be = match operator {
        _ if value.is_null() => true,
        Operator::Order(..) if value.is_number() => found.kinds().meets(Kinds::NUMBER),
        Operator::Order(..) => found.kinds().meets(Kinds::STRING),
        _ => found.may_be(value),
    };
    if can_be {
        return None;
    }
    let error = impossible(feed, operator, literal.range.clone());
    let error = error.with_label(beside(feed, Kinds::of(value)));
    Some(match value.as_str() {
        Some(text) if text.parse::<f64>().is_ok() && found.outline.kinds().meets(Kinds::NUMBER) => {
            error.with_help("remove the quotes")
        }
        Some(text) => error
            .with_suggestion(text, found.outline.values().into_iter().filter_map(Value::as_str)),
        None => error,
    })
}

/// Whether two values can be equal, or for an order, have one.
fn can_meet(left: &Found<'_>, operator: Operator, right: &Found<'_>) -> bool {
    if let Operator::Order(..) = operator {
        return (left.kinds() & right.kinds()).meets(Kinds::NUMBER | Kinds::STRING);
    }
    let (a, b) = (&left.outline, &right.outline);
    match (left.has_wildcard, right.has_wildcard) {
        (true, false) => meet::clash_of_array(a, b).is_none(),
        (false, true) => meet::clash_of_array(b, a).is_none(),
        _ => meet::clash(a, b).is_none() || meet::clash(b, a).is_none(),
    }
}

fn unlike([left, right]: [&Feed<'_>; 2], operator: Operator) -> Diagnostic {
    let [a, b] = [(left, right), (right, left)].map(|(it, other)| beside(it, other.found.kinds()));
    let error = impossible(left, operator, left.operand.offset..right.operand.range().end);
    let error = error.with_label(format!("{a}, and {b}"));
    match operator {
        _ if left.found.has_wildcard != right.found.has_wildcard => error.with_help(
            "to ask whether any element has the value, compare it in a filter, as in `rows[?@.id == other.id]`",
        ),
        Operator::Order(..) => error.with_help("only two numbers or two strings have an order"),
        _ => error,
    }
}

/// What an operand is, in words that tell it from a value of these kinds.
fn beside(Feed { found, operand, .. }: &Feed<'_>, other: Kinds) -> String {
    let outline = &found.outline;
    let is_listed = outline.alternatives().all(|(case, _)| case.values().is_some());
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let words = match found.has_wildcard {
        true => outline.in_array(),
        false if is_listed && outline.kinds().meets(other) => {
            format!("one of {}", listed(outline.values().into_iter().map(text)))
        }
        false => outline.to_string(),
    };
    format!("{} is {words}", quoted(&operand.text))
}

/// What a run should find at a path that a test reads.
pub fn expected(feed: &Feed<'_>, is_polled: bool) -> Expected {
    // The input has been checked whole.
    if feed.start.source.is_none() {
        return Expected::default();
    }
    Expected {
        schema: feed.argument.shallow_schema().map(plan::Schema::new),
        fields: fields(feed, is_polled),
    }
}

/// The fields of the result or the element that a test reads. There are none if a reply with
/// none of them would fail its step anyway, as it does not while the step is polled.
fn fields(feed: &Feed<'_>, is_polled: bool) -> Vec<String> {
    let (path, output) = (feed.path(), feed.tool().and_then(|tool| tool.output.as_ref()));
    let body = match output {
        _ if [ITEM, CURRENT].contains(&&*path.step) => feed.start.outline.clone(),
        Some(output) if path.facet == Facet::Value => Outline::of(output),
        _ => return Vec::new(),
    };
    let is_strict = !is_polled
        && !output.is_some_and(Schema::is_lenient)
        && body.alternatives().count() == 1
        && body.fields().iter().any(|name| body.requires(name));
    if is_strict { Vec::new() } else { expected_fields(&body, [path]) }
}
