//! `x-text`: each path must find something that has a text, and its parameter must take a string.

use agentbind_core::exact::Value;
use agentbind_core::pointer;
use agentbind_core::recipe::template::Template;

use super::reader::PathResolver;
use super::target::Target;
use super::{Scope, absence, fallback};
use crate::check::Context;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::model::{Kinds, Mapping};

pub fn check(
    cx: &mut Context<'_>,
    reader: &mut PathResolver<'_, '_>,
    index: usize,
) -> Vec<Mapping> {
    let scope = reader.scope;
    let mapping = |(name, text): (&String, &String)| {
        let pointer = pointer::join(&scope.pointer(index, "x-text"), name);
        let target = Target::named_at(cx, scope, index, name, &pointer)
            .unwrap_or_else(|| Target::unknown(name));
        template(cx, reader, index, (&pointer, text), &target)
    };
    scope.texts(index).filter_map(mapping).collect()
}

/// Checks the text at `pointer`, which is for `target`. `None` if it does not parse.
pub fn template(
    cx: &mut Context<'_>,
    reader: &mut PathResolver<'_, '_>,
    index: usize,
    (pointer, text): (&str, &str),
    target: &Target<'_>,
) -> Option<Mapping> {
    let scope = reader.scope;
    let template = reader.parsed(cx, pointer, Template::parse(text))?;
    if let Some(error) = refusal(scope, index, target, &template, pointer) {
        cx.report(error);
    }
    let mut feeds = Vec::new();
    for expression in template.expressions() {
        fallback::check(cx, (scope, index), (pointer, text), (expression, true), target);
        let of_paths = reader.feeds(cx, pointer, expression);
        feeds.extend(of_paths.into_iter().map(|feed| (feed, expression)));
    }
    for (feed, expression) in feeds {
        if feed.found.kinds().meets(Kinds::SCALAR) {
            absence::check(cx, &feed, expression, target.need(scope, index, true));
            reader.count.add(feed.count(cx));
            continue;
        }
        let help = match feed.found.kinds() {
            Kinds::ARRAY => "`join` makes one text of an array, and `value` takes its one element",
            _ => "end the path at a string, a number or a boolean",
        };
        let message = format!("{} cannot stand in text", quoted(&feed.operand.text));
        let error = feed.whole(&recipe::NOT_TEXT, message);
        cx.report(error.with_label(feed.found.label()).with_help(help));
    }
    Some(Mapping {
        is_text: true,
        nullable: false,
        nullable_elements: false,
        ..target.mapping(text)
    })
}

/// Why the parameter can take no text that the template makes.
fn refusal(
    scope: &Scope,
    index: usize,
    target: &Target<'_>,
    template: &Template,
    pointer: &str,
) -> Option<Diagnostic> {
    let (name, at) = (quoted(target.name), scope.document.key(pointer));
    if template.holes.is_empty() && target.is_secret(scope, index) {
        let error = Diagnostic::new(
            &recipe::FIXED_SECRET,
            at,
            format!("{name} is a secret, and would be compiled in"),
        );
        return Some(error.with_help("let the caller supply it").without_source());
    }
    let start = template.holes.first().map_or(&template.end, |(before, _)| before);
    let can_make = |value: &&Value| {
        value.as_str().is_some_and(|it| it.starts_with(start) && it.ends_with(&template.end))
    };
    let mut strings =
        target.outline.alternatives().filter(|(case, _)| case.kinds().meets(Kinds::STRING));
    if strings.any(|(case, _)| case.values().is_none_or(|all| all.iter().any(can_make))) {
        return None;
    }
    let takes = match target.outline.kinds().meets(Kinds::STRING) {
        true => format!(
            "only {}",
            listed(target.outline.values().into_iter().filter_map(Value::as_str))
        ),
        false => target.outline.to_string(),
    };
    let error =
        Diagnostic::new(&recipe::TYPE_MISMATCH, at, format!("this text cannot feed {name}"));
    Some(error.with_label(format!("{name} takes {takes}")))
}
