//! The parameters that `input_map` sets, and those that are left to the caller.

use std::collections::HashSet;

use agentbind_core::pointer;
use agentbind_core::recipe::path::Path;

use super::Scope;
use super::flow::Feed;
use super::reader::Reader;
use super::target::Target;
use crate::check::Context;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::codes::recipe;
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
    reader: &mut Reader<'_, 'a>,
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
        let path = reader.parsed(cx, &pointer, Path::parse(text));
        may_have_wildcard |= path.as_ref().is_none_or(Path::has_wildcard);
        let Some(feed) = path.and_then(|path| reader.feed(cx, &pointer, path)) else { continue };
        let is_known = target.is_some();
        let target = target.unwrap_or_else(|| Target::unknown(name));
        let flow = Feed { max_items, ..feed }.check(cx, &target, index);
        may_have_wildcard |= flow.is_none();
        if is_known && target.keys.len() == 1 && flow.as_ref().is_some_and(|flow| flow.is_certain) {
            mapped.certain.push(name);
        }
        reader.count.add(flow.as_ref().is_none_or(|flow| flow.is_checked));
        mapped.mappings.push(Mapping {
            joined: flow.is_some_and(|flow| flow.as_text),
            ..target.mapping(text)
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
pub fn left_to_caller(scope: &Scope, index: usize, step: &Step) -> Caller {
    let Some(parameters) = scope.parameters(index) else { return Caller::Anything };
    let written = step.manifest.input_map.keys().chain(scope.texts(index).map(|(name, _)| name));
    let set: HashSet<_> = step.set_parameters().chain(written.map(String::as_str)).collect();
    let names = parameters.fields().into_iter();
    let left: Vec<_> = names
        .filter(|name| !set.contains(name))
        .map(|name| Parameter { name: name.to_owned(), required: parameters.requires(name) })
        .collect();
    if left.is_empty() && !parameters.is_open() { Caller::Nothing } else { Caller::Listed(left) }
}
