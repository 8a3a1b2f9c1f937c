//! The parameters of a tool that other files name.

use super::located::Located;
use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Code, Diagnostic, listed, quoted};
use crate::load::Location;
use crate::model::{Outline, Tool};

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

/// Splits a dotted name at the fields that the schema lists, and gives the object that holds each key.
/// A name that the schema lists whole is one key, and so is a parameter of which it lists no start.
pub fn descend<'a>(
    parameters: Option<Outline<'a>>,
    mut rest: &'a str,
) -> (Vec<&'a str>, Vec<Outline<'a>>) {
    let (mut keys, mut holders) = (Vec::new(), Vec::from_iter(parameters));
    while let Some(holder) = holders.last().filter(|holder| !holder.lists(rest)) {
        let mut dots = rest.rmatch_indices('.').map(|(at, _)| at);
        let dot = dots
            .find(|&at| holder.lists(&rest[..at]))
            .or(rest.find('.').filter(|_| !keys.is_empty()));
        let Some((dot, inner)) = dot.and_then(|at| Some((at, holder.field(&rest[..at])?))) else {
            break;
        };
        keys.push(&rest[..dot]);
        holders.push(inner);
        rest = &rest[dot + 1..];
    }
    keys.push(rest);
    (keys, holders)
}
