//! The parameters that `input_map` sets, and those that are left to the caller.

use agentbind_core::pointer;
use agentbind_core::recipe::path::{Path, Selector};

use super::Scope;
use super::dependencies::Dependencies;
use super::flow::Feed;
use super::target::Target;
use crate::check::Context;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::recipe;
use crate::model::{Caller, Mapping, Parameter};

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
    scope: &Scope<'a>,
    index: usize,
    max_items: Option<usize>,
    dependencies: &mut Dependencies,
) -> Mapped<'a> {
    let mut mapped = Mapped::default();
    let mut may_have_wildcard = !scope.is_sound(cx, index, "input_map");
    for (name, text) in scope.step(index).input_map.iter() {
        let pointer = pointer::join(&scope.pointer(index, "input_map"), name);
        let within = |range| scope.document.within(&pointer, range);
        let target = Target::named_at(cx, scope, index, name, &pointer);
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
        let (document, tool) = (scope.document, scope.tools[source].as_deref());
        let feed = Feed { document, pointer: &pointer, text, path, tool, max_items };
        let is_known = target.is_some();
        let target = target.unwrap_or_else(|| Target::unknown(name));
        let flow = feed.check(cx, &target);
        may_have_wildcard |= flow.is_none();
        if is_known && flow.as_ref().is_some_and(|flow| flow.is_certain) {
            mapped.certain.push(name);
        }
        let is_listed = !is_known || scope.parameters(index).is_some_and(|it| it.lists(name));
        let unchecked = flow.as_ref().filter(|flow| !flow.is_described || !is_listed);
        let tools = [source, index].map(|step| scope.step(step).tool.as_str());
        // A tool that lacks a schema because of an error has been reported.
        let is_explained = || [source, index].iter().any(|&step| scope.is_tool_in_doubt(step));
        if let Some(flow) =
            unchecked.filter(|_| cx.denies(recipe::UNCHECKED_PATH.id) && !is_explained())
        {
            cx.report(feed.unchecked(flow, tools, name));
        }
        mapped.mappings.push(Mapping {
            is_checked: unchecked.is_none(),
            parameter: name.clone(),
            source,
            path: text.clone(),
            optional: target.optional,
            joined: flow.is_some_and(|flow| flow.as_text),
        });
    }
    if max_items.is_some() && !may_have_wildcard {
        let at = scope.document.key(&scope.pointer(index, "max_items"));
        let message = "`max_items` has no effect, as no path of this step has a `[*]`";
        let help = "to limit an array that is passed whole, end its path with `[*]`";
        cx.report(Diagnostic::new(&recipe::UNUSED_LIMIT, at, message).with_help(help));
    }
    mapped
}

/// The parameters that the recipe does not set.
pub fn left_to_caller(scope: &Scope, index: usize) -> Caller {
    let Some(parameters) = scope.parameters(index) else { return Caller::Anything };
    let step = scope.step(index);
    let is_fixed = |name| step.fixed_params.as_ref().is_some_and(|all| all.contains_key(name));
    let names = parameters.fields().into_iter();
    let left: Vec<_> = names
        .filter(|&name| !step.input_map.contains_key(name) && !is_fixed(name))
        .map(|name| Parameter { name: name.to_owned(), required: parameters.requires(name) })
        .collect();
    if left.is_empty() && !parameters.is_open() { Caller::Nothing } else { Caller::Listed(left) }
}
