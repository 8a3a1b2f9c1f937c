//! The parameters of a tool that other files name.

use super::entry::Entry;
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

/// Reports a name that the tool is known not to take.
pub fn require(cx: &mut Context<'_>, tool: &Tool, name: &str, at: Location) {
    let Some(parameters) = tool.input.as_ref().map(Outline::of) else { return };
    if parameters.field(name).is_none() {
        cx.report(unknown_parameter(&catalog::UNKNOWN_PARAMETER, tool, &parameters, name, at));
    }
}

/// Finds the secrets of a tool: each parameter with a password in it, and those that an override lists.
pub fn mark_secrets(cx: &mut Context<'_>, tool: &mut Tool, listed: Option<Entry>) {
    if let Some(parameters) =
        tool.input.as_ref().filter(|input| input.has_password()).map(Outline::of)
    {
        let is_secret = |name: &&str| parameters.field_schema(name).has_password();
        tool.secrets = parameters.fields().into_iter().filter(is_secret).map(From::from).collect();
    }
    for entry in listed.and_then(|listed| listed.items(cx)).into_iter().flatten() {
        if let Some(name) =
            entry.string(cx).filter(|name| !tool.secrets.iter().any(|known| known == name))
        {
            require(cx, tool, name, entry.at());
            tool.secrets.push(name.to_owned());
        }
    }
}
