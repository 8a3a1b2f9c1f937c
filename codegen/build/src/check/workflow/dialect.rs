//! Tells the older dialect of the format, which also says `version: 1`, from a file with mistakes.

use agentbind_core::pointer;
use agentbind_core::workflow::Outcome;
use serde_json::Value;

use crate::diagnostic::codes::workflow::OLDER_DIALECT;
use crate::diagnostic::{Diagnostic, closest, listed};
use crate::load::Document;

const GATE_OUTCOMES: &str = "remove a gate's `submitOutcome`, `approvedOutcome` and \
    `rejectedOutcome`, since approval follows `ready` and rejection `handoff`";
const SUBSTRINGS: &str = "describe a gate's artifact with `requiredHeadings`, not with substrings";

/// The parts of a step that only the older dialect has, and what to do about each.
const RETIRED: [(&str, &str); 10] = [
    ("/subagent", "replace `subagent` with `agent: NAME` and `maxToolCalls`"),
    ("/requires", "remove `requires`"),
    ("/permissions/extensions", "remove `permissions.extensions` and list their tools in `tools`"),
    ("/gate/provider", "remove `gate.provider`"),
    ("/gate/submitOutcome", GATE_OUTCOMES),
    ("/gate/approvedOutcome", GATE_OUTCOMES),
    ("/gate/rejectedOutcome", GATE_OUTCOMES),
    ("/gate/artifactContract/requiredSubstrings", SUBSTRINGS),
    ("/gate/artifactContract/forbiddenSubstrings", SUBSTRINGS),
    ("/gate/artifactContract/equalOccurrenceGroups", SUBSTRINGS),
];

/// The one diagnostic for a file in the older dialect.
pub(super) fn older(document: &Document) -> Option<Diagnostic> {
    let outcomes = Outcome::ALL.iter().map(|outcome| outcome.as_str());
    // Each sign is its pointer, and the change that it calls for.
    let mut signs: Vec<(String, &str)> = Vec::new();
    let mut free_outcomes: Vec<(String, &str)> = Vec::new();
    for (id, step) in document.value().get("steps")?.as_object()? {
        let at = |path: &str| pointer::join("/steps", id) + path;
        if step["prompt"].is_string() {
            let change = "move each inline prompt to a file, and write `prompt: { file: PATH }`";
            signs.push((at("/prompt"), change));
        }
        let retired = RETIRED.iter().filter(|(path, _)| step.pointer(path).is_some());
        signs.extend(retired.map(|(path, change)| (at(path), *change)));
        for name in step.get("transitions").and_then(Value::as_object).into_iter().flatten() {
            let name = name.0.as_str();
            if name.parse::<Outcome>().is_err() && closest(name, outcomes.clone()).is_none() {
                free_outcomes.push((pointer::join(&at("/transitions"), name), name));
            }
        }
    }
    // One strange outcome is a slip, and its schema error says enough.
    let (first, _) = signs.first().or(free_outcomes.first().filter(|_| free_outcomes.len() > 1))?;

    let mut changes = distinct(&signs).into_iter().map(str::to_owned).collect::<Vec<_>>();
    if !free_outcomes.is_empty() {
        let (found, allowed) = (listed(distinct(&free_outcomes)), listed(outcomes));
        changes.push(format!("rename the outcomes {found}, since only {allowed} are allowed"));
    }
    let message = "this workflow is in the older Pi dialect, which also says `version: 1`";
    Some(
        Diagnostic::new(&OLDER_DIALECT, document.key(first), message)
            .with_label("only the older dialect allows this")
            .with_help(changes.join("; ")),
    )
}

fn distinct<'a>(signs: &[(String, &'a str)]) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    signs.iter().map(|(_, text)| *text).filter(|text| seen.insert(*text)).collect()
}
