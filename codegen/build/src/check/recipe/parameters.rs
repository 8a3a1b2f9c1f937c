//! Who sets each parameter of a step: `input_map`, `fixed_params` or the caller.

use agentbind::__private::{Path, Selector, Validator, query_text};
use agentbind::exact::{Map, Value};

use super::Scope;
use super::dependencies::Dependencies;
use super::flow::{Feed, Target};
use crate::check::Context;
use crate::check::catalog::unknown_parameter;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, quoted};
use crate::load::pointer;
use crate::model::{Caller, Kinds, Mapping, Parameter, Shape};

fn parameters_of<'a>(scope: &'a Scope, index: usize) -> Option<Shape<'a>> {
    scope.tools[index].as_ref()?.input.as_ref().map(Shape::of)
}

/// The parameter whose name is the key at `pointer`. `None` if there is nothing to check it by.
fn target<'a>(
    cx: &mut Context<'_>,
    scope: &'a Scope,
    index: usize,
    name: &'a str,
    pointer: &str,
) -> Option<Target<'a>> {
    let (tool, parameters) = (scope.tools[index].as_ref()?, parameters_of(scope, index)?);
    let Some(shape) = parameters.field(name) else {
        let at = scope.document.key(pointer);
        cx.report(unknown_parameter(&recipe::UNKNOWN_PARAMETER, tool, &parameters, name, at));
        return None;
    };
    // A route that only the client will know may be a GET too.
    let in_query = scope.step(index).transport.as_str() == "rest"
        && (tool.route.is_none() || tool.is_in_get_query(name));
    let joined = in_query && shape.kinds() & (Kinds::STRING | Kinds::ARRAY) == Kinds::STRING;
    Some(Target { name, shape, required: parameters.requires(name), joined })
}

/// Checks a step's `input_map`.
pub fn mapped(
    cx: &mut Context<'_>,
    scope: &Scope,
    index: usize,
    dependencies: &mut Dependencies,
) -> Vec<Mapping> {
    let mut mappings = Vec::new();
    let mut may_have_wildcard = !scope.is_sound(cx, index, "input_map");
    for (name, text) in scope.step(index).input_map.iter() {
        let pointer = pointer::join(&scope.pointer(index, "input_map"), name);
        let within = |range| scope.document.within(&pointer, range);
        let target = target(cx, scope, index, name, &pointer);
        let path = match Path::parse(text) {
            Ok(path) => path,
            Err(error) => {
                cx.report(Diagnostic::new(
                    &recipe::PATH_SYNTAX,
                    within(error.range),
                    error.message,
                ));
                may_have_wildcard = true;
                continue;
            }
        };
        may_have_wildcard |= path.parts.iter().any(|part| part.selector == Selector::Each);
        let at_step = within(0..path.step.len());
        let Some(source) = dependencies.source(cx, scope, index, path.step, at_step) else {
            continue;
        };
        if let Some(tool) = &scope.tools[source] {
            let feed = Feed { document: scope.document, pointer: &pointer, text, path, tool };
            may_have_wildcard |= !feed.check(cx, target.as_ref());
        }
        mappings.push(Mapping {
            parameter: name.clone(),
            source,
            path: text.clone(),
            optional: target.as_ref().is_some_and(|target| !target.required),
            joined: target.is_some_and(|target| target.joined),
        });
    }
    let limit = scope.step(index).max_items.as_ref().and_then(|limit| limit.as_ref()?.as_i64());
    if limit.is_some_and(|limit| limit > 0) && !may_have_wildcard {
        let at = scope.document.key(&scope.pointer(index, "max_items"));
        let message = "`max_items` has no effect, as no path of this step has a `[*]`";
        let help = "to limit an array that is passed whole, end its path with `[*]`";
        cx.report(Diagnostic::new(&recipe::UNUSED_LIMIT, at, message).with_help(help));
    }
    mappings
}

/// Checks a step's `fixed_params`, and gives them as they are sent.
pub fn fixed(cx: &mut Context<'_>, scope: &Scope, index: usize) -> Map {
    let step = scope.step(index);
    let mut sent = Map::new();
    for (name, value) in step.fixed_params.iter().flat_map(|all| all.iter()) {
        let pointer = pointer::join(&scope.pointer(index, "fixed_params"), name);
        let at = scope.document.key(&pointer);
        let mut value = value.clone();
        if step.input_map.contains_key(name) {
            let mapped = pointer::join(&scope.pointer(index, "input_map"), name);
            let message = format!("both `input_map` and `fixed_params` set {}", quoted(name));
            cx.report(
                Diagnostic::new(&recipe::SET_TWICE, at, message)
                    .with_related(scope.document.key(&mapped), "also set here")
                    .with_help("remove one of them"),
            );
        } else if scope.tools[index].as_ref().is_some_and(|tool| tool.secrets.contains(name)) {
            let at = scope.document.key(&scope.pointer(index, "fixed_params"));
            let message = format!("{} is a secret, and would be compiled in", quoted(name));
            let help = "remove it from `fixed_params`, and let the caller supply it";
            cx.report(
                Diagnostic::new(&recipe::FIXED_SECRET, at, message)
                    .with_help(help)
                    .without_source(),
            );
        } else if let Some(target) = target(cx, scope, index, name, &pointer) {
            if target.joined && value.is_array() {
                value = query_text(&value).into();
            }
            check_value(cx, scope, index, &target, &value, &pointer);
        }
        sent.insert(name.clone(), value);
    }
    sent
}

fn check_value(
    cx: &mut Context<'_>,
    scope: &Scope,
    index: usize,
    target: &Target,
    value: &Value,
    pointer: &str,
) {
    let Some(parameters) = parameters_of(scope, index) else { return };
    for error in Validator::new(parameters.field_schema(target.name).as_value()).errors(value) {
        let at = scope.document.at(&format!("{pointer}{}", error.pointer()));
        let tool = quoted(&scope.step(index).tool);
        let message = format!("{tool} refuses this value for {}", quoted(target.name));
        let refusal =
            Diagnostic::new(&recipe::REFUSED_VALUE, at, message).with_label(error.message());
        let allowed = target.shape.values().into_iter();
        cx.report(match value.as_str() {
            Some(found) => refusal.with_suggestion(found, allowed.filter_map(Value::as_str)),
            None => refusal,
        });
    }
}

/// The parameters that the recipe does not set.
pub fn left_to_caller(scope: &Scope, index: usize) -> Caller {
    let Some(parameters) = parameters_of(scope, index) else { return Caller::Anything };
    let step = scope.step(index);
    let is_fixed = |name| step.fixed_params.as_ref().is_some_and(|all| all.contains_key(name));
    let names = parameters.fields().into_iter();
    let left: Vec<_> = names
        .filter(|&name| !step.input_map.contains_key(name) && !is_fixed(name))
        .map(|name| Parameter { name: name.to_owned(), required: parameters.requires(name) })
        .collect();
    if left.is_empty() && !parameters.is_open() { Caller::Nothing } else { Caller::Listed(left) }
}
