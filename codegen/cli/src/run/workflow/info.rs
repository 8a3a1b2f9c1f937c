//! Gives a checked workflow the form that generated code declares as a `static`.
//!
//! The driver's types borrow for `'static`, as its public methods promise. The command reads one
//! workflow and needs it to its end, so this is never freed.

use agentbind::__private::Bash;
use agentbind::workflow::{Gate, Heading, Permissions, Prompt, StepInfo, WorkflowInfo};
use agentbind_build::internal::manifest::workflow::defs;
use agentbind_build::internal::model::{Grants, Workflow, WorkflowStep};

pub fn of(workflow: Workflow) -> &'static WorkflowInfo {
    let workflow: &'static Workflow = Box::leak(workflow.into());
    let manifest = &workflow.manifest;
    Box::leak(Box::new(WorkflowInfo {
        id: workflow.id(),
        command: manifest.command.as_str(),
        description: manifest.description.as_str(),
        start: workflow.start,
        max_step_visits: manifest.max_step_visits_or_default() as u32,
        summary_max_chars: manifest.summary_max_chars_or_default() as usize,
        steps: slice(workflow.steps.iter().map(step)),
    }))
}

fn step(step: &'static WorkflowStep) -> StepInfo {
    let Grants { tools, mcp, skills, commands, roots } = &step.grants;
    let bash = match commands {
        None => Bash::Unrestricted,
        Some(rules) if rules.is_empty() => Bash::Deny,
        Some(rules) => Bash::AllowList(slice(rules.iter().map(|it| texts(it)))),
    };
    let permissions = Permissions::NONE.with_tools(texts(tools)).with_mcp(texts(mcp));
    StepInfo {
        id: &step.id,
        title: step.title(),
        prompt: Prompt::declare(&step.prompt),
        agent: step.manifest.agent.as_ref().map(|it| it.as_str()),
        max_tool_calls: step.manifest.max_tool_calls.as_ref().map(|it| **it as u32),
        permissions: permissions
            .with_skills(texts(skills))
            .with_roots(texts(roots))
            .with_bash(bash),
        gate: step.manifest.gate.as_deref().map(gate),
        transitions: &step.transitions,
    }
}

fn gate(gate: &'static defs::Gate) -> Gate {
    let contract = gate.artifact_contract.as_ref();
    let headings = contract.iter().flat_map(|it| it.required_headings.iter());
    let headings = headings
        .map(|it| Heading::declare(*it.level as u8, it.title.as_str(), it.guidance.as_str()));
    let max_chars = contract.map(|it| *it.max_chars as usize);
    Gate::declare(gate.timeout_ms_or_default() as u64, max_chars, slice(headings))
}

fn texts(all: &'static [String]) -> &'static [&'static str] {
    slice(all.iter().map(String::as_str))
}

fn slice<T>(items: impl Iterator<Item = T>) -> &'static [T] {
    Vec::from_iter(items).leak()
}
