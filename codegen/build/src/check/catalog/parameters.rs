//! The parameters of a tool that other files name.

use super::entry::Entry;
use crate::check::Context;
use crate::diagnostic::codes::catalog;
use crate::diagnostic::{Code, Diagnostic, listed, quoted};
use crate::load::Location;
use crate::model::{Shape, Tool};

/// The diagnostic for a name that is not among the `parameters` of a tool.
pub fn unknown_parameter(
    code: &'static Code,
    tool: &Tool,
    parameters: &Shape,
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

/// Reports a name that the tool is known not to take.
pub fn require(cx: &mut Context<'_>, tool: &Tool, name: &str, at: Location) {
    let Some(parameters) = tool.input.as_ref().map(Shape::of) else { return };
    if parameters.field(name).is_none() {
        cx.report(unknown_parameter(&catalog::UNKNOWN_PARAMETER, tool, &parameters, name, at));
    }
}

/// Finds the secrets of a tool: those that an override lists, or else its passwords.
pub fn mark_secrets(cx: &mut Context<'_>, tool: &mut Tool, listed: Option<Entry>) {
    let Some(listed) = listed else {
        let Some(parameters) = tool.input.as_ref().map(Shape::of) else { return };
        let is_password = |name: &&str| parameters.field(name).is_some_and(|p| p.is_password());
        tool.secrets =
            parameters.fields().into_iter().filter(is_password).map(From::from).collect();
        return;
    };
    for entry in listed.items(cx).into_iter().flatten() {
        if let Some(name) = entry.string(cx) {
            require(cx, tool, name, entry.at());
            tool.secrets.push(name.to_owned());
        }
    }
    // Generated types keep a password out of their `Debug` output.
    let Some(schema) = &tool.input else { return };
    let mut root = schema.as_value().clone();
    for name in &tool.secrets {
        let parameter = root.get_mut("properties").and_then(|all| all.get_mut(name));
        if let Some(parameter) = parameter.and_then(|parameter| parameter.as_object_mut()) {
            parameter.insert("format".into(), "password".into());
        }
    }
    tool.input = Some(schema.with_root(&root));
}
