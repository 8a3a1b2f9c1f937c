//! The tool of a step, and how it is reached.

use std::sync::Arc;

use agentbind_core::recipe::is_local;

use super::Scope;
use crate::check::catalog::{Coverage, ToolIndex};
use crate::check::{Context, deprecation};
use crate::diagnostic::codes::recipe;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::load::Document;
use crate::model::{Recipe, Step, Tool};

/// Finds the tool that a step names.
pub fn resolve(cx: &mut Context<'_>, scope: &Scope, index: usize) -> Option<Arc<Tool>> {
    if !scope.is_sound(cx, index, "tool") {
        return None;
    }
    let (name, at) = (&scope.step(index).tool, scope.at(index, "tool"));
    let tools = scope.toolbox.named(name);
    if let Some(reason) = scope.toolbox.lost(name).filter(|_| tools.is_empty()) {
        let message = format!("the operation {} gives no tool", quoted(name));
        cx.report(Diagnostic::new(&recipe::UNKNOWN_TOOL, at, message).with_label(reason.message()));
        return None;
    }
    match tools {
        [] if scope.toolbox.coverage == Coverage::Complete => {
            let known = scope.toolbox.names();
            let has = || if known.is_empty() { "no tools".into() } else { listed(known) };
            let message = format!("no catalog in this folder has a tool {}", quoted(name));
            cx.report_unknown(Diagnostic::new(&recipe::UNKNOWN_TOOL, at, message), |it| {
                it.with_label(format!("they have {}", has()))
                    .with_suggestion(name, known.iter().chain(scope.toolbox.aliases()))
            });
            None
        }
        [] => None,
        [tool] => {
            if tool.deprecated {
                deprecation::warn(cx, name, at);
            }
            check_route(cx, scope, index, tool);
            Some(tool.clone())
        }
        tools if tools[0].name != *name => {
            let message = format!("{} stands for more than one tool", quoted(name));
            let help = format!("write one of {}", listed(tools.iter().map(|tool| &tool.name)));
            cx.report(Diagnostic::new(&recipe::AMBIGUOUS_TOOL, at, message).with_help(help));
            None
        }
        tools => {
            let catalogs = listed(tools.iter().map(|tool| &tool.catalog));
            let message = format!("the catalogs {catalogs} each have a tool {}", quoted(name));
            let error = Diagnostic::new(&recipe::AMBIGUOUS_TOOL, at, message).with_help(
                "give the one that is meant a `rename` in an overrides file, and write that here",
            );
            cx.report(tools.iter().fold(error, |e, tool| e.with_related(tool.at.clone(), "here")));
            None
        }
    }
}

/// With no catalog at all, the one warning for the file says that routes are missing too.
fn check_route(cx: &mut Context<'_>, scope: &Scope, index: usize, tool: &Tool) {
    let lacks_route = scope.step(index).transport.as_str() == "rest" && tool.route.is_none();
    let is_certain =
        scope.toolbox.coverage == Coverage::Complete && !scope.toolbox.is_in_doubt(&tool.name);
    if lacks_route && is_certain {
        let message = format!("{} is called over REST, but has no route", quoted(&tool.name));
        let help = format!(
            "give it a `route` in {}, or give the client one at run time",
            quoted(&format!("{}.overrides.yaml", tool.catalog))
        );
        let at = scope.at(index, if scope.undo(index).is_some() { "tool" } else { "transport" });
        cx.report(Diagnostic::new(&recipe::NO_ROUTE, at, message).with_help(help));
    }
}

/// Says once for a file what went unchecked in its `recipes`.
pub fn warn_of_no_catalog<'r>(
    cx: &mut Context<'_>,
    document: &Document,
    toolbox: &ToolIndex,
    recipes: impl Iterator<Item = &'r Recipe> + Clone,
) {
    let steps = || {
        let calls = recipes.clone().flat_map(|recipe| &recipe.steps).flat_map(Step::with_undo);
        calls.filter(|step| !is_local(&step.manifest.tool))
    };
    let is_described = |tool: &Arc<Tool>| tool.input.is_some();
    let unchecked = steps().any(|step| !step.tool.as_ref().is_some_and(is_described));
    let unrouted = steps().filter(|step| {
        let is_routed =
            step.tool.as_ref().is_some_and(|tool| tool.route.is_some() || tool.agent.is_some());
        step.manifest.transport.as_str() == "rest" && !is_routed
    });
    let unrouted = unrouted.count();
    if toolbox.coverage != Coverage::NoCatalog || !unchecked && unrouted == 0 {
        return;
    }
    let message = "this folder has no catalog, so tool names, parameters and paths are unchecked";
    let warning = Diagnostic::new(&recipe::NO_CATALOG, document.key("/recipes"), message)
        .with_help("save one beside this file with `agentbind catalog pull`");
    cx.report(match unrouted {
        0 => warning,
        1 => warning.with_label("and a `rest` step has no route"),
        count => warning.with_label(format!("and {count} `rest` steps have no route")),
    });
}
