//! The parameters that `input_map` sets, and those that are left to the caller.

use std::collections::HashSet;

use agentbind_core::pointer;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Operand, Path};

use super::flow::Feed;
use super::reader::PathResolver;
use super::target::Target;
use super::{Scope, absence, fallback};
use crate::check::catalog::unknown_parameter;
use crate::check::{Context, deprecation};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::{Caller, Mapping, Parameter, Step};

/// The `input_map` of a step.
#[derive(Default)]
pub struct Mapped<'a> {
    pub mappings: Vec<Mapping>,
    /// The parameters that have a value in every call.
    pub certain: Vec<&'a str>,
}

/// Checks a step's `input_map`.
pub fn mapped<'a>(
    cx: &mut Context<'_>,
    reader: &mut PathResolver<'_, 'a>,
    index: usize,
    max_items: Option<usize>,
) -> Mapped<'a> {
    let (scope, mut mapped) = (reader.scope, Mapped::default());
    // In a fan-out the limit is for the elements.
    let max_items = max_items.filter(|_| scope.controls[index].for_each.is_none());
    let mut may_have_wildcard = !scope.is_sound(cx, index, "input_map");
    for (name, text) in scope.step(index).input_map.iter() {
        let pointer = pointer::join(&scope.pointer(index, "input_map"), name);
        let target = Target::named_at(cx, scope, index, name, &pointer);
        let Some(expression) = reader.parsed(cx, &pointer, Expression::parse(text)) else {
            may_have_wildcard = true;
            continue;
        };
        may_have_wildcard |=
            expression.operands.iter().filter_map(Operand::plain).any(Path::has_wildcard);
        let feeds = reader.feeds(cx, &pointer, &expression);
        may_have_wildcard |= feeds.len() < expression.operands.len();
        if feeds.is_empty() {
            continue;
        }
        let is_known = target.is_some();
        let target = target.unwrap_or_else(|| Target::unknown(name));
        let mut mapping = target.mapping(text);
        for feed in feeds.into_iter().map(|feed| Feed { max_items, ..feed }) {
            let flow = feed.check(cx, &target, index);
            if is_known && flow.is_some() {
                absence::check(cx, &feed, &expression, target.need(scope, index, false));
            }
            may_have_wildcard |= flow.is_none();
            reader.count.add(flow.as_ref().is_none_or(|flow| flow.is_checked));
            mapping.joined |= flow.is_some_and(|flow| flow.as_text);
        }
        if is_known {
            fallback::check(cx, (scope, index), (&pointer, text), (&expression, false), &target);
        }
        let may_be_left_out = scope.leaves_out(&expression).is_some();
        if is_known && target.keys.len() == 1 && (target.required || !may_be_left_out) {
            mapped.certain.push(name);
        }
        mapped.mappings.push(mapping);
    }
    if max_items.is_some() && !may_have_wildcard {
        let at = scope.document.key(&scope.pointer(index, "max_items"));
        let message = "`max_items` has no effect, as no path of this step has a `[*]`";
        let help = "to limit an array that is passed whole, end its path with `[*]`";
        cx.report(Diagnostic::new(&recipe::UNUSED_LIMIT, at, message).with_help(help));
    }
    mapped
}

/// The parameters that the recipe does not set. If it is closed, only the required ones and those
/// of `x-open`.
pub fn left_to_caller(cx: &mut Context<'_>, scope: &Scope, index: usize, step: &Step) -> Caller {
    let written = step.manifest.input_map.keys().chain(scope.texts(index).map(|(name, _)| name));
    let set: HashSet<_> = step.set_parameters().chain(written.map(String::as_str)).collect();
    let (parameters, open) = (scope.parameters(index), open(cx, scope, index, &set));
    let mut left: Vec<_> = match &parameters {
        Some(all) => all.fields().into_iter().map(|name| (name, all.requires(name))).collect(),
        None if !step.is_closed => return Caller::Anything,
        None => {
            let route = step.tool.as_ref().and_then(|it| it.parsed_route());
            let route = route.filter(|_| scope.is_rest(index));
            route.iter().flat_map(|route| route.parameters()).map(|name| (name, true)).collect()
        }
    };
    if step.is_closed {
        left.retain(|(name, required)| *required || open.contains(name));
        for name in open {
            left.extend(left.iter().all(|it| it.0 != name).then_some((name, false)));
        }
    }
    let left = left.into_iter().filter(|(name, _)| !set.contains(name));
    let left: Vec<_> =
        left.map(|(name, required)| Parameter { name: name.to_owned(), required }).collect();
    let takes_more = !step.is_closed && parameters.is_some_and(|all| all.is_open());
    if left.is_empty() && !takes_more { Caller::Nothing } else { Caller::Listed(left) }
}

/// The names in `x-open` that are parameters which the caller could give.
fn open<'a>(
    cx: &mut Context<'_>,
    scope: &Scope<'a>,
    index: usize,
    set: &HashSet<&str>,
) -> Vec<&'a str> {
    let Some(names) = scope.keys_of(index).and_then(|keys| keys.x_open.as_ref()) else {
        return Vec::new();
    };
    if !scope.is_closed() {
        let at = scope.document.key(&scope.pointer(index, "x-open"));
        let message = "this recipe has no `x-input`, so its caller may give every parameter";
        let help = "give the recipe `x-input` to close it, or remove `x-open`";
        cx.report(Diagnostic::new(&recipe::BAD_OPEN, at, message).with_help(help));
        return Vec::new();
    }
    let known = scope.tools[index].as_ref().zip(scope.parameters(index));
    let mut open = Vec::new();
    for (position, name) in names.iter().enumerate() {
        let at = scope.at(index, &format!("x-open/{position}"));
        match known.as_ref().filter(|(_, all)| all.field(name).is_none()) {
            Some(_) if name.contains(['.', '[']) => {
                let message =
                    format!("`x-open` lists whole parameters, and {} is none", quoted(name));
                let help = "to let the caller choose a field, map it from `$input`";
                cx.report(Diagnostic::new(&recipe::BAD_OPEN, at, message).with_help(help));
            }
            Some((tool, all)) => {
                cx.report(unknown_parameter(&recipe::UNKNOWN_PARAMETER, tool, all, name, at));
            }
            None if set.contains(name.as_str()) => {
                let message = format!("the step sets {}, so its caller cannot", quoted(name));
                let help = "to let the caller choose it, map it from `$input`";
                cx.report(Diagnostic::new(&recipe::BAD_OPEN, at, message).with_help(help));
            }
            None => {
                if known.as_ref().is_some_and(|(_, all)| all.deprecates(name)) {
                    deprecation::warn(cx, name, at);
                }
                open.push(name.as_str());
            }
        }
    }
    open
}
