//! Changes to a workflow.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use agentbind::workflow::Outcome;
use agentbind_build::internal::diagnostic::quoted;
use agentbind_build::internal::manifest::workflow::defs::Gate;
use agentbind_build::internal::model::{Grants, Workflow, WorkflowStep};

use super::changes::Changes;
use super::changes::Impact::{Breaking, Compatible, Cost, Permissions};

const STRANDED: &str = "a saved run that has reached this step no longer loads";

pub fn compare(changes: &mut Changes<'_>, old: Option<&Workflow>, new: &Workflow) {
    match old {
        Some(old) => settings(changes, old, new),
        None => changes.compatible("added"),
    }
    let nothing = Grants { commands: Some(Vec::new()), ..Grants::default() };
    let old_steps = old.map_or(&[][..], |old| &old.steps);
    changes.each(
        "step",
        [old_steps, &new.steps],
        |step| &step.id,
        |changes, before, after| {
            match (old, before) {
                (Some(old), Some(before)) => {
                    transitions(changes, (old, before), (new, after));
                    step(changes, before, after);
                    if course(old, before) != course(new, after) {
                        changes.compatible(STRANDED);
                    }
                }
                (Some(_), None) => changes.breaking("added, so `Handler` has a new method"),
                (None, _) => {}
            }
            grants(changes, before.map_or(&nothing, |before| &before.grants), &after.grants);
        },
    );
    for gone in old_steps.iter().filter(|old| new.steps.iter().all(|it| it.id != old.id)) {
        changes.compatible(format!(
            "a saved run that has reached the step {} no longer loads",
            quoted(&gone.id)
        ));
    }
}

/// What a saved run that has reached the step depends on.
fn course<'a>(workflow: &Workflow, step: &'a WorkflowStep) -> impl PartialEq + use<'a> {
    let targets =
        Outcome::ALL.iter().map(|&outcome| step.target(outcome).map(|to| workflow.spell(to)));
    (
        targets.collect::<Vec<_>>(),
        step.manifest.gate.is_some(),
        step.grants.roots.iter().collect::<BTreeSet<_>>(),
    )
}

fn settings(changes: &mut Changes<'_>, old: &Workflow, new: &Workflow) {
    let both @ [before, after] = [&old.manifest, &new.manifest];
    changes.setting(Breaking, "command", &before.command, &after.command);
    changes.setting(Compatible, "start", &before.start, &after.start);
    let visits = both.map(|manifest| Some(manifest.max_step_visits_or_default()));
    changes.limit([Compatible, Cost], "maxStepVisits", visits);
    let summaries = both.map(|manifest| Some(manifest.summary_max_chars_or_default()));
    changes.limit([Compatible, Compatible], "summaryMaxChars", summaries);
    changes.rest(before, after, &["command", "start", "maxStepVisits", "summaryMaxChars", "steps"]);
    changes.order(old.steps.iter().map(|step| &*step.id), new.steps.iter().map(|step| &*step.id));
}

fn transitions(
    changes: &mut Changes<'_>,
    old: (&Workflow, &WorkflowStep),
    new: (&Workflow, &WorkflowStep),
) {
    for &outcome in Outcome::ALL {
        match [old, new].map(|(workflow, step)| step.target(outcome).map(|to| workflow.spell(to))) {
            [Some(_), None] => changes.breaking(format!("the outcome `{outcome}` is removed")),
            [None, Some(_)] => {
                changes.breaking(format!("`Outcome` has a new variant, `{outcome}`"))
            }
            [Some(before), Some(after)] if before != after => changes
                .compatible(format!("`{outcome}` led to `{before}` and now leads to `{after}`")),
            _ => {}
        }
    }
}

fn step(changes: &mut Changes<'_>, old: &WorkflowStep, new: &WorkflowStep) {
    let both @ [before, after] = [&old.manifest, &new.manifest];
    changes.setting(Compatible, "prompt", &old.prompt, &new.prompt);
    let calls = both.map(|step| step.max_tool_calls.as_ref().map(|calls| **calls));
    changes.limit([Compatible, Cost], "maxToolCalls", calls);
    match (&before.gate, &after.gate) {
        (Some(before), Some(after)) => gate(&mut changes.within("gate"), before, after),
        (None, Some(_)) => changes.breaking("has a new gate, so `ready` needs an artifact"),
        (Some(_), None) => {
            changes.breaking("the gate is removed, and with it a method of `Handler`");
            changes.add(Permissions, "goes on without a review");
        }
        (None, None) => {}
    }
    match both.map(|step| step.workspace.is_some()) {
        [false, true] => changes.breaking("`ready` must now bind a workspace"),
        [true, false] => changes.breaking("no longer binds a workspace"),
        _ => {}
    }
    let judged = ["prompt", "maxToolCalls", "gate", "workspace", "permissions", "transitions"];
    changes.rest(before, after, &judged);
}

fn gate(changes: &mut Changes<'_>, old: &Gate, new: &Gate) {
    let contracts = [old, new].map(|gate| gate.artifact_contract.as_ref());
    changes.limit([Breaking, Compatible], "maxChars", contracts.map(|it| Some(*it?.max_chars)));
    let [before, after] = contracts.map(|contract| {
        let headings = contract.iter().flat_map(|contract| &contract.required_headings);
        let lines = headings
            .map(|it| (format!("{} {}", "#".repeat(*it.level as usize), it.title), &it.guidance));
        lines.collect::<std::collections::BTreeMap<_, _>>()
    });
    for (heading, guidance) in &after {
        match before.get(heading) {
            None => changes.breaking(format!("now requires the heading {}", quoted(heading))),
            Some(old) => {
                let changes = &mut changes.within(&format!("heading {}", quoted(heading)));
                changes.setting(Compatible, "guidance", old.as_str(), guidance.as_str());
            }
        }
    }
    for heading in before.keys().filter(|heading| !after.contains_key(*heading)) {
        changes.compatible(format!("no longer requires the heading {}", quoted(heading)));
    }
    changes.setting(
        Compatible,
        "timeoutMs",
        old.timeout_ms_or_default(),
        new.timeout_ms_or_default(),
    );
}

fn grants(changes: &mut Changes<'_>, old: &Grants, new: &Grants) {
    for (impact, lead, narrow, wide) in
        [(Permissions, "may now", old, new), (Compatible, "may no longer", new, old)]
    {
        for grant in beyond(narrow, wide) {
            changes.add(impact, format!("{lead} {grant}"));
        }
    }
}

/// What `wide` allows and `narrow` does not.
fn beyond(narrow: &Grants, wide: &Grants) -> Vec<String> {
    let mut found = Vec::new();
    let mut add =
        |verb: &str, narrow: &[String], wide: &[String], covers: fn(&str, &str) -> bool| {
            let new = wide.iter().filter(|grant| !narrow.iter().any(|held| covers(held, grant)));
            found.extend(new.map(|grant| format!("{verb} {}", quoted(grant))));
        };
    add("use the tool", &narrow.tools, &wide.tools, |held, tool| held == tool);
    add("use the skill", &narrow.skills, &wide.skills, |held, skill| held == skill);
    add("call over MCP", &narrow.mcp, &wide.mcp, |held, selector| {
        held == selector || selector.split_once('/').is_some_and(|(server, _)| server == held)
    });
    add("bind a workspace in", &narrow.roots, &wide.roots, |held, root| {
        let descends = |rest: &Path| rest.components().all(|part| part != Component::ParentDir);
        Path::new(root).strip_prefix(held).is_ok_and(descends)
    });
    match (&narrow.commands, &wide.commands) {
        (None, _) => {}
        (Some(_), None) => found.push("run any command (unrestricted bash)".to_owned()),
        (Some(narrow), Some(wide)) => {
            let new = wide.iter().filter(|rule| !narrow.iter().any(|held| rule.starts_with(held)));
            found.extend(new.map(|rule| format!("run {}", quoted(&rule.join(" ")))));
        }
    }
    found
}
