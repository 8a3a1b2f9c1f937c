//! `x-undo`: a call that is checked as a step is, and what only an undo must keep to.

use std::sync::Arc;

use agentbind_core::recipe::{AGENT_PREFIX, Protocol, is_local};

use super::scope::{Scope, Undo};
use super::target::Target;
use super::tool;
use crate::check::Context;
use crate::check::catalog::ToolIndex;
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::manifest::keys::defs as keys;
use crate::manifest::recipes::defs::Recipe;
use crate::manifest::recipes::defs::recipe::steps::{ExternalCall, Step as Manifest, Transport};
use crate::model::{Caller, Step, Tool};

/// The undos of a recipe, in the order of their steps.
pub fn written(recipe: &Recipe, keys: Option<&keys::Recipe>, toolbox: &ToolIndex) -> Vec<Undo> {
    let steps = recipe.steps.iter().zip(keys.iter().flat_map(|it| &it.steps).flatten());
    let undo = |(of, (step, keys)): (usize, (&Manifest, &keys::Step))| {
        let undo = keys.x_undo.as_ref()?;
        let manifest = Manifest {
            tool: undo.tool.clone(),
            input_map: undo.input_map.clone().unwrap_or_default(),
            fixed_params: undo.fixed_params.clone(),
            transport: transport(step, &undo.tool, toolbox),
            external_call: ExternalCall::None,
            max_items: None,
            ..step.clone()
        };
        Some(Undo {
            of,
            manifest,
            keys: keys::Step { x_text: undo.x_text.clone(), ..Default::default() },
        })
    };
    steps.enumerate().filter_map(undo).collect()
}

/// That of the step, unless the tool of its undo can only go the other way.
fn transport(step: &Manifest, tool: &str, toolbox: &ToolIndex) -> Transport {
    let ([tool], own) = (toolbox.named(tool), toolbox.named(&step.tool).first()) else {
        return step.transport;
    };
    let is_rest = match (own, step.transport) {
        // A recipe has no transport to pass on.
        (None, _) if is_local(&step.tool) => tool.route.is_some(),
        // A client that gives the step its route can give the undo one.
        (_, Transport::Rest) => {
            tool.route.is_some()
                || own.is_none_or(|it| it.route.is_none() && it.catalog == tool.catalog)
        }
        // The server that offers one operation of an API over MCP offers the others.
        (_, Transport::Mcp) => {
            tool.protocol == Protocol::Rest && own.is_none_or(|it| it.catalog != tool.catalog)
        }
    };
    if is_rest { Transport::Rest } else { Transport::Mcp }
}

/// Finds the tool that the undo at `index` names.
pub fn tool(cx: &mut Context<'_>, scope: &Scope, index: usize) -> Option<Arc<Tool>> {
    let name = &scope.step(index).tool;
    let is_agent = name.starts_with(AGENT_PREFIX) && scope.toolbox.named(name).is_empty();
    if !is_agent && !scope.is_local(index) {
        return tool::resolve(cx, scope, index);
    }
    let message = format!("an undo is one call of a server's tool, and {} is none", quoted(name));
    cx.report(Diagnostic::new(&recipe::BAD_UNDO, scope.at(index, "tool"), message));
    None
}

/// Checks that the undo at `index` has something to take back, and all the arguments that it needs.
pub fn finish(cx: &mut Context<'_>, scope: &Scope, index: usize, undo: Step) -> Step {
    let Some(&Undo { of, .. }) = scope.undo(index) else { return undo };
    let at_key = scope.document.key(&scope.pointer(of, "x-undo"));
    let left = if let Caller::Listed(left) = &undo.caller { &left[..] } else { &[] };
    // A name that the tool does not have may be the missing one, mistyped.
    let is_known = |name: &String| Target::of(scope, index, name).is_some();
    let mut names = scope.set_names(index);
    if scope.tools[of].as_ref().is_some_and(|it| it.read_only) && !scope.is_tool_in_doubt(of) {
        let name = quoted(&scope.step(of).tool);
        let message = format!("{name} changes nothing, so there is nothing to undo");
        cx.report(Diagnostic::new(&recipe::BAD_UNDO, at_key, message).with_help("remove `x-undo`"));
    } else if scope.tools[index].as_ref().is_some_and(|it| it.read_only)
        && !scope.is_tool_in_doubt(index)
    {
        let message =
            format!("{} changes nothing, so it takes nothing back", quoted(&undo.manifest.tool));
        cx.report(Diagnostic::new(&recipe::BAD_UNDO, scope.at(index, "tool"), message));
    } else if !left.is_empty() && scope.is_sound(cx, of, "x-undo") && names.all(is_known) {
        let (name, needed) = (quoted(&undo.manifest.tool), listed(left.iter().map(|it| &it.name)));
        let error = Diagnostic::new(
            &recipe::BAD_UNDO,
            scope.at(index, "tool"),
            format!("{name} also needs {needed}"),
        );
        cx.report(
            error.with_help("no caller gives the arguments of an undo, so set them all in it"),
        );
    }
    Step { caller: Caller::Nothing, ..undo }
}
