//! `--dry-run`: the order, the transports, the paid steps the inputs that are still needed, and what
//! a state file leaves to do.

use std::collections::BTreeMap;
use std::sync::Arc;

use agentbind::__private::{self, StepPreview};
use agentbind::recipe::{ExternalCall, Remaining};
use agentbind::{Client, Error};
use agentbind_build::internal::diagnostic::{counted, listed, printable};
use agentbind_build::internal::model::Outline;
use agentbind_build::internal::plan::{Caller, Recipe, Step, flow_in_words};
use agentbind_core::plan::{Action, Plan};
use serde_json::Value;

use super::progress;
use crate::client::remedy;
use crate::failure::{Failure, Outcome};

pub fn preview(
    client: &Client,
    (recipe, runnable): (&Recipe, &Arc<__private::Recipe>),
    inputs: &Value,
    is_unpolled: bool,
    remaining: &dyn Fn() -> Result<Option<Vec<Remaining>>, Error>,
) -> Outcome<String> {
    let preview = __private::preview(client, runnable).map_err(Failure::usage)?;
    let mut lines = vec![format!("{}: {}", recipe.id, recipe.model.manifest.title)];
    lines.extend(
        (!recipe.model.is_workflow() && !recipe.is_tool)
            .then(|| format!("  Tier: {}", recipe.tier())),
    );
    lines.extend(progress::terms(recipe).map(|(label, text)| format!("  {label}: {text}")));
    lines.push(format!("  Calls: {}", recipe.cost()));
    if recipe.calls().any(|step| step.agent().is_some()) {
        lines.push("  Agents: each correction of a reply is one more paid request".to_owned());
    }
    lines.extend(is_unpolled.then(|| format!("  Async: {}", progress::UNPOLLED)));
    let order = match recipe.model.is_workflow() {
        true => "Steps (one at a time, in this order unless an action leads elsewhere):",
        false => "Order (steps with one number overlap):",
    };
    lines.extend(["", order].map(str::to_owned));

    let widths = widths(recipe.steps());
    let own = recipe
        .model
        .input
        .iter()
        .flat_map(|it| it.names.iter().filter(|name| Outline::of(&it.given).requires(name)));
    let own: Vec<_> = own.filter(|name| inputs.get(name).is_none()).collect();
    let mut needed = Vec::from_iter((!own.is_empty()).then(|| format!("  {}", listed(own))));
    let mut obstacles = Vec::from_iter(preview.obstacle.map(|cause| format!("  {cause}")));
    for (stage, number) in stages(&recipe.plan, preview.stages).iter().zip(1..) {
        for planned in stage {
            let step = recipe.step(planned.index);
            let id = &step.id;
            lines.extend(describe(client, runnable, (number, step, planned), widths));
            let input = &inputs[id];
            let missing = missing(&recipe.step(planned.index), planned, input);
            needed.extend(missing.map(|names| format!("  {id}: {names}")));
            obstacles.extend(planned.obstacle.iter().map(|cause| match remedy(cause, id) {
                Some(remedy) => format!("  {id}: {cause}; {remedy}"),
                None => format!("  {id}: {cause}"),
            }));
        }
    }
    let mut left = Vec::new();
    match (needed.is_empty() && obstacles.is_empty()).then(remaining) {
        Some(Err(error)) => {
            let help = remedy(error.cause(), error.step().unwrap_or_default());
            obstacles
                .push(help.into_iter().fold(format!("  {error}"), |line, it| line + "; " + &it));
        }
        Some(Ok(Some(all))) => {
            let width = all.iter().map(|it| it.step.len()).max().unwrap_or_default();
            left.extend(all.iter().map(|it| format!("  {:width$}  {}", it.step, rest(it))))
        }
        _ => {}
    }
    for (heading, section) in
        [("Left to do:", left), ("Inputs still needed:", needed), ("Would be refused:", obstacles)]
    {
        if !section.is_empty() {
            lines.extend([String::new(), heading.to_owned()].into_iter().chain(section));
        }
    }
    Ok(lines.iter().map(|line| printable(line) + "\n").collect())
}

/// In a workflow each step is a stage: first those that follow the start, and then the others.
fn stages<'a>(plan: &Plan, all: Vec<Vec<StepPreview<'a>>>) -> Vec<Vec<StepPreview<'a>>> {
    if plan.start.is_none() {
        return all;
    }
    let mut left: BTreeMap<_, _> = all.into_iter().flatten().map(|it| (it.index, it)).collect();
    let in_turn = std::iter::successors(plan.start, |&it| plan.steps[it].flow.as_ref()?.next);
    let first: Vec<_> = in_turn.map_while(|index| left.remove(&index)).collect();
    first.into_iter().chain(left.into_values()).map(|step| vec![step]).collect()
}

/// The lines of a step, with those of the recipe that it runs below them.
fn describe(
    client: &Client,
    recipe: &__private::Recipe,
    (number, step, planned): (usize, Step<'_>, &StepPreview<'_>),
    [id_width, tool_width]: [usize; 2],
) -> Vec<String> {
    let (id, tool, how) = (&step.id, &step.tool.name, manner(planned, &step));
    let mut lines = vec![format!("  {number:>2}. {id:id_width$}  {tool:tool_width$}  {how}")];
    let branches = step.flow.iter().flat_map(|flow| flow_in_words(&recipe.plan, flow));
    lines.extend(step.control_in_words().chain(branches).map(|line| format!("        {line}")));
    if let Some(inner) = &recipe.hooks[planned.index].inner {
        let (steps, widths) = (Vec::from_iter(step.inner_steps()), widths(step.inner_steps()));
        let all = __private::preview(client, inner).map(|it| it.stages).unwrap_or_default();
        for (stage, number) in stages(&inner.plan, all).iter().zip(1..) {
            let of_step = |it: &StepPreview<'_>| {
                describe(client, inner, (number, steps[it.index], it), widths)
            };
            lines.extend(stage.iter().flat_map(of_step).map(|line| format!("     {line}")));
        }
    }
    lines
}

/// Those of the longest id and of the longest name of a tool.
fn widths<'a>(steps: impl Iterator<Item = Step<'a>>) -> [usize; 2] {
    steps.fold([0, 0], |[id, tool], step| [id.max(step.id.len()), tool.max(step.tool.name.len())])
}

fn rest(step: &Remaining) -> String {
    match (step.answered, step.to_send) {
        (0, Some(0)) => "no call".to_owned(),
        (_, Some(0)) => "done".to_owned(),
        (0, Some(count)) => format!("{} to send", counted(count, "call")),
        (done, Some(count)) => format!("{done} done, {count} to send"),
        (0, None) => "to run, once the results that it reads are known".to_owned(),
        (done, None) => format!("{done} done, and more may follow"),
    }
}

fn manner(planned: &StepPreview<'_>, step: &Step<'_>) -> String {
    let (sending, external_call) = (planned.sending, step.external_call);
    let route = sending.route.map(|it| format!(" {} {}", it.method, it.path)).unwrap_or_default();
    let effect = if sending.read_only { "read-only" } else { "may write" };
    let key = sending.idempotency_key.map(|it| format!(", with a key in {it}")).unwrap_or_default();
    let cost = match external_call {
        ExternalCall::None => String::new(),
        ExternalCall::ByoKey => format!(", paid with your own key ({external_call})"),
        _ => format!(", uses the service's quota ({external_call})"),
    };
    match step.plan.action {
        Action::Call => format!("{}{route}, {effect}{key}{cost}", sending.protocol),
        Action::Data => "no call".to_owned(),
        Action::Run(_) => if step.may_write() { "may write" } else { "read-only" }.to_owned(),
    }
}

fn missing(step: &Step, planned: &StepPreview<'_>, input: &Value) -> Option<String> {
    let mut names: Vec<&str> = match &step.model.caller {
        Caller::Nothing => Vec::new(),
        Caller::Listed(all) => all.iter().filter(|it| it.required).map(|it| &*it.name).collect(),
        Caller::Anything => planned.sending.route.iter().flat_map(|it| it.parameters()).collect(),
    };
    names.retain(|&name| {
        input.get(name).is_none() && !step.model.set_parameters().any(|it| it == name)
    });
    let is_bare = input.is_null() && step.model.set_parameters().next().is_none();
    match &step.model.caller {
        _ if !names.is_empty() => Some(listed(names)),
        Caller::Anything if is_bare => Some("unknown, as no catalog describes its tool".to_owned()),
        _ => None,
    }
}
