//! Makes a diagram of a recipe or of a workflow.

use std::collections::HashSet;

use agentbind::recipe::ExternalCall;
use agentbind::workflow::{Outcome, Target};
use agentbind_build::internal::model::{Workflow, WorkflowStep};
use agentbind_build::internal::plan::{Action, Caller, Recipe, Role, Step};
use agentbind_core::plan::Then;
use agentbind_core::recipe::path::INPUT;

use super::diagram::{Diagram, Edge, LabelLine, Node, NodeKind};

/// Steps, with an edge from each dependency that is labelled with the data that flows.
pub fn recipe(recipe: &Recipe) -> Diagram {
    if let Some(start) = recipe.start {
        return arazzo(recipe, start);
    }
    let mut edges = Vec::new();
    for (to, step) in recipe.steps().enumerate() {
        let paths = step.paths();
        for &from in &step.plan.depends_on {
            let id = &recipe.steps[from].id;
            let label: Vec<_> = (paths.iter().filter(|(_, path)| path.step == *id))
                .map(|(role, path)| {
                    let path =
                        path.text[id.len()..].strip_prefix('.').unwrap_or(&path.text[id.len()..]);
                    let path = if path.is_empty() { "result" } else { path };
                    LabelLine::new(match role {
                        Role::Parameter(name) => format!("{path} → {name}"),
                        Role::Elements => format!("{path} → each"),
                        Role::Condition => format!("{path} → if"),
                        Role::Approval => format!("{path} → approval"),
                    })
                })
                .collect();
            edges.push(Edge { from, to, dashed: label.is_empty(), label });
        }
    }
    let title = LabelLine::new(format!("recipe {} (tier: {})", recipe.id, recipe.tier()));
    Diagram { title, nodes: recipe.steps().map(recipe_step).collect(), edges }
}

/// Steps between `start` and `end`, with an edge for each action that is labelled with its criteria.
fn arazzo(recipe: &Recipe, start: usize) -> Diagram {
    let (mut nodes, end) = (vec![mark("start", NodeKind::Terminal)], 1 + recipe.steps.len());
    let mut edges = vec![Edge { from: 0, to: 1 + start, label: vec![], dashed: false }];
    let line = |text: String| LabelLine::new(text.replace('`', ""));
    for (step, from) in recipe.steps().zip(1..) {
        nodes.push(recipe_step(step));
        let Some(flow) = &step.plan.flow else { continue };
        nodes[from]
            .lines
            .extend(flow.success.iter().map(|it| line(format!("needs {}", it.written))));
        // With the usual way first, the layout takes it as the way forward.
        if flow.on_success.iter().all(|it| !it.criteria.is_empty()) {
            let label =
                Vec::from_iter(flow.on_success.first().map(|_| LabelLine::new("otherwise")));
            edges.push(Edge { from, to: flow.next.map_or(end, |it| 1 + it), label, dashed: false });
        }
        for (branches, is_failure) in [(&flow.on_success, false), (&flow.on_failure, true)] {
            for branch in branches {
                let mut what =
                    format!("{}{}", if is_failure { "on failure: " } else { "" }, branch.name);
                let to = match branch.then {
                    Then::End if is_failure => end + 1,
                    Then::End => end,
                    Then::Goto(step) => 1 + step,
                    Then::Retry { limit, first, .. } => {
                        what += &format!(" ({}retry ×{limit})", first.map_or("", |_| "then "));
                        first.map_or(from, |step| 1 + step)
                    }
                };
                let criteria = branch.criteria.iter().map(|it| format!("if {}", it.written));
                let label = [what].into_iter().chain(criteria).map(line).collect();
                edges.push(Edge { from, to, label, dashed: is_failure });
            }
        }
    }
    nodes.push(mark("end", NodeKind::Terminal));
    nodes.extend(edges.iter().any(|it| it.to > end).then(|| mark("failed", NodeKind::Pause)));
    Diagram { title: LabelLine::new(format!("workflow {}", recipe.id)), nodes, edges }
}

fn mark(name: &str, kind: NodeKind) -> Node {
    Node { lines: vec![LabelLine::new(name)], kind }
}

fn recipe_step(step: Step) -> Node {
    let mut lines = vec![
        LabelLine::new(&step.id),
        LabelLine::new(match step.model.action {
            Action::Call => format!("{} ({})", step.tool.name, step.protocol),
            _ => step.tool.name.clone(),
        }),
    ];
    let paths = step.paths();
    let own =
        paths.iter().filter(|(_, path)| path.step == INPUT).map(|(_, path)| path.text.as_str());
    let left =
        if let Caller::Listed(parameters) = &step.model.caller { &parameters[..] } else { &[] };
    let mut seen = HashSet::new();
    let names = own.chain(left.iter().filter(|it| it.required).map(|it| it.name.as_str()));
    let names: Vec<_> = names.filter(|name| seen.insert(*name)).collect();
    lines.extend(
        (!names.is_empty()).then(|| LabelLine::new(format!("input: {}", names.join(", ")))),
    );
    lines.extend(step.control_in_words().map(LabelLine::new));
    let asks_inside = step.inner().is_some_and(|plan| plan.has_approval());
    lines.extend(asks_inside.then(|| LabelLine::new("needs approval inside")));
    // Of a tool that nothing describes, it would be a guess.
    let writes = step.model.tool.is_some() && step.may_write();
    lines.extend(writes.then(|| LabelLine::new("may write")));
    let (kind, cost) = match step.external_call {
        ExternalCall::ByoKey => (NodeKind::Paid, Some("paid: byo_key")),
        other => {
            let plain = if step.has_approval() { NodeKind::Gated } else { NodeKind::Step };
            let kind = if writes { NodeKind::Write } else { plain };
            (kind, (other != ExternalCall::None).then_some(other.as_str()))
        }
    };
    lines.extend(cost.map(LabelLine::new));
    Node { lines, kind }
}

/// Steps between `start` and `$done`, with an edge for each target that is labelled with outcomes.
pub fn workflow(workflow: &Workflow) -> Diagram {
    let mut nodes = vec![mark("start", NodeKind::Terminal)];
    nodes.extend(workflow.steps.iter().map(workflow_step));
    let done = nodes.len();
    nodes.push(mark("$done", NodeKind::Terminal));
    let pause = nodes.len();

    let mut edges = vec![Edge { from: 0, to: 1 + workflow.start, label: vec![], dashed: false }];
    for (index, step) in workflow.steps.iter().enumerate() {
        // With `ready` first, the layout takes it as the way forward.
        let mut transitions = step.transitions.clone();
        transitions.sort_by_key(|(outcome, _)| *outcome);
        while let Some(&(first, target)) = transitions.first() {
            let same = transitions.extract_if(.., |(_, to)| *to == target);
            let outcomes: Vec<_> = same.map(|(outcome, _)| outcome.as_str()).collect();
            let to = match target {
                Target::Step(step) => 1 + step,
                Target::Done => done,
                Target::Pause => pause,
            };
            let label = vec![LabelLine::new(outcomes.join(", "))];
            edges.push(Edge { from: 1 + index, to, label, dashed: first != Outcome::Ready });
        }
    }
    if edges.iter().any(|edge| edge.to == pause) {
        nodes.push(mark("$pause", NodeKind::Pause));
    }
    Diagram { title: LabelLine::new(format!("workflow {}", workflow.id())), nodes, edges }
}

fn workflow_step(step: &WorkflowStep) -> Node {
    let is_gated = step.manifest.gate.is_some();
    let traits = [
        (is_gated, "gate"),
        (step.manifest.workspace.is_some(), "workspace"),
        (step.grants.commands.is_none(), "unrestricted bash"),
    ];
    let traits: Vec<_> = traits.iter().filter(|(has, _)| *has).map(|(_, name)| *name).collect();
    let mut lines = vec![LabelLine::new(&step.id)];
    lines.extend(step.manifest.title.as_ref().map(|title| LabelLine::new(title.as_str())));
    lines.extend((!traits.is_empty()).then(|| LabelLine::new(format!("[{}]", traits.join(", ")))));
    Node { lines, kind: if is_gated { NodeKind::Gated } else { NodeKind::Step } }
}
