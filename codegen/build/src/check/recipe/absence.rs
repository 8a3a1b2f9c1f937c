//! Paths that may find nothing: the warning, and the `?` and `??` that answer it.

use std::collections::BTreeMap;
use std::ops::Range;

use agentbind_core::exact::Value;
use agentbind_core::pointer;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, Function, Operand, Path, Selector};

use super::flow::Feed;
use super::scope::Absence;
use super::target::Need;
use super::{Scope, presence};
use crate::check::Context;
use crate::check::follow::PossibleAbsence;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::Mapping;

/// Warns where the schema allows what would stop the run. `feed` is one operand of `expression`.
pub fn check(cx: &mut Context<'_>, feed: &Feed<'_>, expression: &Expression, need: Need<'_>) {
    let (operand, path, found) = (&feed.operand, feed.path(), &feed.found);
    if let Some((range, help)) = found.split_key.clone() {
        let message = format!("the schema lists no {}", quoted(&path.text[..range.end]));
        let warning = feed.diagnostic(&recipe::MAY_BE_ABSENT, range, message);
        return feed.report(cx, warning.with_help(help));
    }
    let is_last = feed.is_last(expression);
    let (takes_null, takes_null_elements) = match operand.function {
        None => (need.takes_null, need.takes_null_elements),
        Some(Function::Length) => (false, true),
        Some(Function::Value) => {
            (false, need.takes_null || !is_last || operand.is_optional && need.optional)
        }
        Some(Function::Join(_) | Function::Pick { .. }) => (false, false),
    };
    let is_answered = |doubt: &PossibleAbsence| {
        let is_the_value = doubt.is_null && doubt.depth == path.parts.len();
        feed.is_guarded(doubt)
            || match doubt.is_in_element {
                true => path.optional_value.is_some() || is_the_value && takes_null_elements,
                false => {
                    !is_last || operand.is_optional && need.optional || is_the_value && takes_null
                }
            }
    };
    let mut doubts: Vec<_> = found.doubts.iter().filter(|it| !is_answered(it)).collect();
    doubts.retain(|doubt| !feed.is_always_sent(doubt.depth));
    let is_not_given =
        |it: &mut &PossibleAbsence| path.input().is_some() && it.depth == 1 && !it.is_null;
    if let Some(name) = need.parameter.filter(|_| need.optional || feed.scope.has_a_write())
        && let Some(doubt) = doubts.extract_if(.., is_not_given).next()
        && feed.scope.has_a_write()
    {
        return cx.report(optional_input(feed, doubt, name, need.optional));
    }
    let Some(doubt) = doubts.first() else { return };
    let how = if doubt.is_null { "`null`" } else { "absent" };
    let needer = need.parameter.map_or("`x-for-each`".to_owned(), quoted);
    let message =
        format!("{} may be {how}, and {needer} needs it", quoted(path.prefix(doubt.depth)));
    let warning = feed.diagnostic(&recipe::MAY_BE_ABSENT, doubt.range.clone(), message);
    let marked = if doubt.is_in_element { &path.text } else { &operand.text };
    let marked = quoted(&format!("{marked}?"));
    let otherwise = match doubt.is_in_element {
        true => format!("{marked} leaves out such elements"),
        false if need.parameter.is_none() => format!("{marked} makes no calls then"),
        false if need.optional => format!("{marked} sends the call without {needer}"),
        false => "`??` gives another value, and `x-when` skips the step".to_owned(),
    };
    let fields = doubts.iter().map(|doubt| feed.path_in_result(doubt.depth)).collect();
    let at = feed.scope.document.within(&feed.pointer, feed.within(doubt.range.clone()));
    match feed.start.source.zip(fields) {
        Some((source, fields)) => {
            let absence = Absence { source, fields, warning, at, otherwise };
            feed.scope.absences.borrow_mut().push(absence);
        }
        None => cx.report(warning.with_label(STOPS).with_help(otherwise)),
    }
}

const STOPS: &str = "when it is, the run stops before this step";

fn optional_input(
    feed: &Feed<'_>,
    doubt: &PossibleAbsence,
    parameter: &str,
    optional: bool,
) -> Diagnostic {
    let (input, parameter) = (quoted(feed.path().prefix(1)), quoted(parameter));
    let message = format!("the caller need not give {input}, and this recipe writes");
    let marked = quoted(&format!("{}?", feed.operand.text));
    let mark = if optional {
        format!("write {marked} to send the call without it, or ")
    } else {
        String::new()
    };
    feed.diagnostic(&recipe::OPTIONAL_INPUT, doubt.range.clone(), message)
        .with_label(format!("nothing says what {parameter} is then"))
        .with_help(format!(
            "{mark}give the input a `default`, a fallback with `??`, or a place in `required`"
        ))
}

/// Gives one warning for each tool whose optional fields the recipe needs, since one override ends it.
pub fn report(cx: &mut Context<'_>, scope: &Scope<'_>) {
    let mut by_tool = BTreeMap::<_, Vec<_>>::new();
    for absence in scope.absences.take() {
        let tool = scope.tools[absence.source].as_ref().expect("its schema gave the doubt");
        by_tool.entry((&tool.catalog, &tool.name)).or_default().push(absence);
    }
    for ((catalog, tool), all) in by_tool {
        let mut fields = Vec::new();
        for field in all.iter().flat_map(|it| &it.fields).map(|it| Value::from(&**it).to_string()) {
            fields.extend((!fields.contains(&field)).then_some(field));
        }
        let mut all = all.into_iter();
        let Some(Absence { warning, otherwise, .. }) = all.next() else { continue };
        let help = format!(
            "if the server always sends {}, and never as `null`, write \
             `tools: {{ {}: {{ required: [{}] }} }}` in `{catalog}.overrides.yaml`; otherwise, {otherwise}",
            if fields.len() == 1 { "it" } else { "them" },
            Value::from(&**tool),
            fields.join(", "),
        );
        let warning = warning.with_label(STOPS).with_help(help);
        cx.report(all.fold(warning, |warning, it| warning.with_related(it.at, "and so may this")));
    }
}

/// Refuses each `?` that would leave out a parameter without which there can be no call.
pub fn check_marks(cx: &mut Context<'_>, scope: &Scope<'_>, index: usize, mappings: &[Mapping]) {
    for mapping in mappings.iter().filter(|it| !it.optional) {
        let owner = scope.pointer(index, if mapping.is_text { "x-text" } else { "input_map" });
        check_marks_of(cx, scope, &pointer::join(&owner, &mapping.parameter), mapping);
    }
}

/// The same for one mapping of a required parameter, which is written at `pointer`.
pub fn check_marks_of(cx: &mut Context<'_>, scope: &Scope<'_>, pointer: &str, mapping: &Mapping) {
    for at in mapping.expressions().iter().filter_map(|it| mark(it.last()?)) {
        let message =
            format!("{} is required, so `?` cannot leave it out", quoted(&mapping.parameter));
        let at = scope.document.within(pointer, at..at + 1);
        let help = "remove the `?`, or give another value with `??`";
        cx.report(Diagnostic::new(&recipe::REQUIRED_PARAMETER, at, message).with_help(help));
    }
}

/// Where the `?` is with which an operand has its parameter left out. One after a wildcard is about elements.
fn mark(operand: &Operand) -> Option<usize> {
    let is_for_value = operand.is_optional && !operand.plain().is_some_and(Path::has_wildcard);
    let for_step = operand.path.optional_step.map(|at| operand.path.offset + at);
    for_step.or(is_for_value.then(|| operand.range().end - 1))
}

impl Scope<'_> {
    /// The bytes with which an expression may have an optional parameter left out: a `?`, or an
    /// input that the caller need not give.
    pub fn leaves_out(&self, expression: &Expression) -> Option<Range<usize>> {
        let last = expression.last()?;
        let at = mark(last).or(last.is_optional.then(|| last.range().end - 1));
        let is_optional_input = last.path.input().is_some_and(|name| !self.input().requires(name));
        at.map(|at| at..at + 1).or(is_optional_input.then(|| last.range()))
    }
}

impl Feed<'_> {
    /// Whether a condition of the step, or a filter, holds only if this doubt does not come true.
    fn is_guarded(&self, doubt: &PossibleAbsence) -> bool {
        let place: Vec<_> = presence::way(self.path()).take(doubt.depth).collect();
        let mut guards = self.start.guards.iter().filter_map(|guard| guard.from(&place));
        guards.any(|it| !it.way.is_empty() || !doubt.is_null || it.is_never_null)
    }

    /// The field that `depth` parts lead to, as the override `required` names it. `None` if no
    /// override can speak of it.
    fn path_in_result(&self, depth: usize) -> Option<String> {
        self.tool().filter(|tool| !tool.catalog.is_empty() && self.start.facet == Facet::Value)?;
        let selectors = self.start.way.iter().chain(self.path().selectors().take(depth));
        let arrays = self.scope.controls[self.start.source?].depth();
        let selectors: Vec<_> = selectors.skip(arrays).collect();
        matches!(selectors.last()?, Selector::Key(_)).then(|| Path::inside(selectors))
    }

    /// Whether the override `required` lists that field, or one inside it.
    fn is_always_sent(&self, depth: usize) -> bool {
        let Some((tool, field)) = self.tool().zip(self.path_in_result(depth)) else { return false };
        let mut rests = tool.always_sent.iter().filter_map(|it| it.strip_prefix(&field));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }
}
