//! The parameters of a tool that other files name.

use std::ops::Range;

use agentbind_core::credential::is_made_by;

use super::located::Located;
use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Code, Diagnostic, listed, quoted};
use crate::load::Location;
use crate::model::{Key, Kinds, Outline, Tool};

/// The diagnostic for a name that is not among the `parameters` of a tool.
pub fn unknown_parameter(
    code: &'static Code,
    tool: &Tool,
    parameters: &Outline,
    name: &str,
    at: Location,
) -> Diagnostic {
    let known = parameters.fields();
    let message = format!("{} has no parameter {}", quoted(&tool.name), quoted(name));
    let takes = if known.is_empty() { "no parameters".into() } else { listed(&known) };
    Diagnostic::new(code, at, message)
        .with_label(format!("it takes {takes}"))
        .with_suggestion(name, known)
}

/// Reports a name that the tool is known not to take, and then gives `None`.
pub fn require(cx: &mut Context<'_>, tool: &Tool, name: &str, at: Location) -> Option<()> {
    let parameters = tool.input.as_ref().map(Outline::of);
    let Some(parameters) = parameters.filter(|all| all.field(name).is_none()) else {
        return Some(());
    };
    cx.report(unknown_parameter(&catalog::UNKNOWN_PARAMETER, tool, &parameters, name, at));
    None
}

/// Marks as secret each parameter that has a password in it, and each field of the result that is one.
pub fn mark_passwords(tool: &mut Tool) {
    let output = tool.output.as_ref().filter(|it| it.has_password());
    tool.secret_fields = output.map(|it| it.password_fields()).unwrap_or_default();
    if let Some(result) = tool.output.as_ref().filter(|_| !tool.read_only).map(Outline::of) {
        let is_given = |name| tool.input.as_ref().is_some_and(|it| Outline::of(it).lists(name));
        for name in result.fields().into_iter().filter(|it| is_made_by(&tool.name, it)) {
            let is_text = result.field(name).is_some_and(|it| it.kinds().contains(Kinds::STRING));
            if is_text && !is_given(name) && tool.secret_fields.iter().all(|it| it != name) {
                tool.secret_fields.push(name.to_owned());
            }
        }
    }
    if let Some(parameters) =
        tool.input.as_ref().filter(|input| input.has_password()).map(Outline::of)
    {
        let is_secret = |name: &&str| parameters.field_schema(name).has_password();
        tool.secrets = parameters.fields().into_iter().filter(is_secret).map(From::from).collect();
        let inside = |name: &String| {
            let fields = parameters.field_schema(name).password_fields();
            // An empty name stands for the parameter itself.
            (!fields.is_empty() && fields.iter().all(|it| !it.is_empty()))
                .then(|| (name.clone(), fields))
        };
        tool.password_fields = tool.secrets.iter().filter_map(inside).collect();
    }
}

/// Marks the parameter or the result field that an entry of the override `secret` names. `None` if it has an error.
pub fn mark_secret(cx: &mut Context<'_>, tool: &mut Tool, entry: &Located) -> Option<()> {
    let name = entry.string(cx)?;
    let is_field = tool.output.as_ref().is_some_and(|it| it.has_field(name));
    if is_field || tool.output.is_none() {
        tool.secret_fields
            .extend(tool.secret_fields.iter().all(|it| it != name).then(|| name.to_owned()));
    }
    if is_field && tool.input.as_ref().is_some_and(|it| !Outline::of(it).lists(name)) {
        return Some(());
    }
    require(cx, tool, name, entry.at())?;
    tool.password_fields.shift_remove(name);
    tool.secrets.extend(tool.secrets.iter().all(|it| it != name).then(|| name.to_owned()));
    Some(())
}

/// A name such as `entities[0].name`, taken apart as far as the schema has its parts.
pub struct Descent<'a> {
    /// The parameter, and the fields and elements inside it.
    pub keys: Vec<Key>,
    /// What holds each of those. It is empty if no schema says.
    pub holders: Vec<Outline<'a>>,
    /// The bytes of each in the name, with the brackets of an index.
    pub ranges: Vec<Range<usize>>,
}

/// Splits a name at the fields that the schema lists, and at indexes. A name that the schema lists
/// whole is one key, and so is a parameter of which it lists no start.
pub fn descend<'a>(parameters: Option<Outline<'a>>, name: &str) -> Descent<'a> {
    let mut it =
        Descent { keys: Vec::new(), holders: Vec::from_iter(parameters), ranges: Vec::new() };
    let mut start = 0;
    loop {
        let (rest, holder) = (&name[start..], it.holders.last());
        let is_element = start > 0 && !name[..start].ends_with('.');
        let (key, length) = index(rest).filter(|_| is_element).unwrap_or_else(|| {
            let length =
                holder.and_then(|it| field_length(it, rest, start > 0)).unwrap_or(rest.len());
            (Key::Name(rest[..length].to_owned()), length)
        });
        let inner = holder.filter(|_| length < rest.len()).and_then(|it| it.at(&key));
        it.keys.push(key);
        it.ranges.push(start..start + length);
        let Some(inner) = inner else { return it };
        it.holders.push(inner);
        start += length + usize::from(rest[length..].starts_with('.'));
    }
}

/// The index that a text starts with, and how long that is.
fn index(text: &str) -> Option<(Key, usize)> {
    let (digits, rest) = text.strip_prefix('[')?.split_once(']')?;
    let is_whole = rest.is_empty() || rest.starts_with(['.', '[']);
    let is_index = is_whole && digits.bytes().all(|it| it.is_ascii_digit());
    Some((Key::Index(digits.parse().ok().filter(|_| is_index)?), digits.len() + 2))
}

/// How long the field of `holder` is that a text starts with, if more follows.
fn field_length(holder: &Outline, text: &str, is_inside: bool) -> Option<usize> {
    // Other brackets, as in `filter[state]`, may be a part of a name, but not after an array.
    let ends_a_field = |&at: &usize| {
        let follows = |field: Outline| {
            text[at..].starts_with('.')
                || index(&text[at..]).is_some()
                || field.kinds() - Kinds::NULL == Kinds::ARRAY
        };
        holder.field(&text[..at]).is_some_and(follows)
    };
    let cuts = || text.match_indices(['.', '[']).map(|(at, _)| at).filter(|_| !holder.lists(text));
    let listed = cuts().rev().filter(|&at| holder.lists(&text[..at])).find(ends_a_field);
    listed.or_else(|| cuts().filter(|_| is_inside).find(ends_a_field))
}
