//! The settings of a step: those that contradict each other, and MCP servers that no catalog has.

use agentbind_core::workflow::heading::heading_text;
use agentbind_core::workflow::shell::runs_other_commands;
use agentbind_core::workflow::{Outcome, Target};

use super::checker::{Checker, part};
use crate::diagnostic::codes::workflow as codes;
use crate::diagnostic::{Code, Diagnostic, listed, quoted};
use crate::model::{Catalog, Workflow, WorkflowStep};

impl Checker<'_, '_> {
    pub(super) fn settings(&mut self, workflow: &Workflow) {
        self.text("/description", &workflow.manifest.description);
        let mut binder = None;
        for (index, step) in workflow.steps.iter().enumerate() {
            if let Some(title) = &step.manifest.title {
                self.text(&part(step, "/title"), title);
            }
            if step.manifest.workspace.is_some() {
                self.workspace(index, step, binder.get_or_insert(step));
            }
            if step.manifest.gate.is_some() {
                self.gate(index, step);
                self.contract(step);
            }
            self.budget(index, step);
            self.bash(step);
            self.allow_list(step);
        }
    }

    fn text(&mut self, at: &str, text: &str) {
        if text.trim().is_empty() {
            let message = "this text is only white space";
            self.cx.report(Diagnostic::new(&codes::BLANK_TEXT, self.document.at(at), message));
        }
    }

    fn workspace(&mut self, index: usize, step: &WorkflowStep, first: &WorkflowStep) {
        let (at, id) = (self.document.key(&part(step, "/workspace")), quoted(&step.id));
        if step.id != first.id {
            let message = format!("{} and {id} both bind a workspace", quoted(&first.id));
            let first = self.document.key(&part(first, "/workspace"));
            self.cx.report(
                Diagnostic::new(&codes::SECOND_WORKSPACE, at, message)
                    .with_related(first, "first bound here")
                    .with_help("a run has one workspace, and all later steps work in it"),
            );
        } else if step.manifest.gate.is_some() {
            let message = format!("{id} has both a `workspace` and a `gate`");
            self.cx.report(
                Diagnostic::new(&codes::GATED_WORKSPACE, at, message)
                    .with_related(self.document.key(&part(step, "/gate")), "the gate is here")
                    .with_help("bind the workspace in a step of its own, after the gate"),
            );
        } else if !matches!(step.target(Outcome::Ready), Some(Target::Step(_))) {
            let message = format!("{id} binds a workspace on `ready`, which leads to no step");
            let help = "lead `ready` to the step that works there, or remove `workspace`";
            self.blame(&codes::UNUSED_WORKSPACE, (index, step), Outcome::Ready, message, help);
        }
    }

    fn gate(&mut self, index: usize, step: &WorkflowStep) {
        let id = quoted(&step.id);
        if step.target(Outcome::Ready).is_none() {
            let message = format!("{id} has a gate, but no `ready` for an approval to follow");
            let help = "add `ready`, or remove the gate";
            self.blame(&codes::GATE_WITHOUT_READY, (index, step), Outcome::Ready, message, help);
        } else if step.target(Outcome::Handoff).is_none() && !has_budget(step) {
            let message = format!("{id} has a gate, but no `handoff` for a rejection to follow");
            let help = format!("add `handoff: {}`", step.id);
            self.blame(&codes::UNUSUAL_TRANSITION, (index, step), Outcome::Handoff, message, &help);
        }
    }

    fn contract(&mut self, step: &WorkflowStep) {
        let gate = step.manifest.gate.as_ref();
        let Some(contract) = gate.and_then(|gate| gate.artifact_contract.as_ref()) else { return };
        let mut lines: Vec<_> = (contract.required_headings.iter())
            .map(|heading| {
                format!("{} {}", "#".repeat(*heading.level as usize), heading_text(&heading.title))
            })
            .collect();
        lines.sort();
        lines.dedup();
        let least = lines.join("\n").chars().count();
        if least > *contract.max_chars as usize && self.is_sound(step, "/gate") {
            let at = self.document.at(&part(step, "/gate/artifactContract/maxChars"));
            let message = format!("the required headings alone take {least} characters");
            self.cx.report(
                Diagnostic::new(&codes::UNMEETABLE_CONTRACT, at, message)
                    .with_help("raise `maxChars`, or no artifact will pass this gate"),
            );
        }
    }

    fn budget(&mut self, index: usize, step: &WorkflowStep) {
        if has_budget(step) && step.target(Outcome::Handoff) != Some(Target::Step(index)) {
            let id = quoted(&step.id);
            let message = format!("{id} has `maxToolCalls`, so its `handoff` must lead to itself");
            let help =
                format!("write `handoff: {}`, for when the agent runs out of calls", step.id);
            self.blame(&codes::BUDGET_HANDOFF, (index, step), Outcome::Handoff, message, &help);
        }
    }

    fn bash(&mut self, step: &WorkflowStep) {
        let tool = step.grants.tools.iter().position(|tool| tool == "bash");
        let is_enabled = step.grants.commands.as_ref().is_none_or(|rules| !rules.is_empty());
        let id = quoted(&step.id);
        let diagnostic = match (is_enabled, tool) {
            (true, None) => {
                let at = self.document.at(&part(step, "/permissions/bash/mode"));
                let message = format!("{id} may run commands, but `bash` is not among its `tools`");
                Diagnostic::new(&codes::BASH_WITHOUT_TOOL, at, message)
                    .with_help("add `bash` to `permissions.tools`, or set the mode to `deny`")
            }
            (false, Some(index)) => {
                let at = self.document.at(&part(step, &format!("/permissions/tools/{index}")));
                let message = format!("{id} has the tool `bash`, but may run no command");
                Diagnostic::new(&codes::IDLE_PERMISSION, at, message)
                    .with_help("allow commands in `permissions.bash`, or remove the tool")
            }
            _ => return,
        };
        if self.is_sound(step, "/permissions") {
            self.cx.report(diagnostic);
        }
    }

    fn allow_list(&mut self, step: &WorkflowStep) {
        let bash = step.manifest.permissions.as_ref().and_then(|all| all.bash.as_ref());
        for (index, rule) in bash.iter().flat_map(|bash| bash.allow.iter().flatten()).enumerate() {
            let at = part(step, &format!("/permissions/bash/allow/{index}"));
            if runs_other_commands(&rule.executable) {
                let at = self.document.at(&format!("{at}/executable"));
                let message = format!("an allow-list never lets {} run", quoted(&rule.executable));
                self.cx.report(
                    Diagnostic::new(&codes::IDLE_PERMISSION, at, message)
                        .with_help("it runs other commands, so list those instead"),
                );
            }
            if let Some(prefix) = &rule.args_prefix {
                self.prefix(&format!("{at}/argsPrefix"), prefix);
            }
            for (index, prefix) in rule.args_prefixes.iter().flatten().enumerate() {
                self.prefix(&format!("{at}/argsPrefixes/{index}"), prefix);
            }
        }
    }

    fn prefix(&mut self, at: &str, words: &[impl ToString]) {
        let mut seen = std::collections::HashSet::new();
        let repeated = words.iter().position(|word| !seen.insert(word.to_string()));
        if let Some(index) = repeated.filter(|_| self.cx.is_sound(self.document, at)) {
            let message = format!("{} is in this prefix twice", quoted(&words[index].to_string()));
            let at = self.document.at(&format!("{at}/{index}"));
            self.cx.report(
                Diagnostic::new(&codes::REPEATED_ARGUMENT, at, message)
                    .with_help("Pi may refuse the file, so end the prefix before this word"),
            );
        }
    }

    /// Reports a transition that is wrong or missing, unless it has a diagnostic already.
    pub(super) fn blame(
        &mut self,
        code: &'static Code,
        (index, step): (usize, &WorkflowStep),
        outcome: Outcome,
        message: String,
        help: &str,
    ) {
        if self.is_sound(step, "/transitions") && self.blamed.insert((index, outcome)) {
            let at = self.transition(step, outcome);
            self.cx.report(Diagnostic::new(code, at, message).with_help(help));
        }
    }
}

/// Pi keeps a budget only for a step that it delegates.
fn has_budget(step: &WorkflowStep) -> bool {
    step.manifest.agent.is_some() && step.manifest.max_tool_calls.is_some()
}

impl Checker<'_, '_> {
    pub(super) fn servers(&mut self, step: &WorkflowStep, catalogs: &[Catalog]) {
        if !self.is_sound(step, "/permissions") {
            return;
        }
        if let Some(index) = step
            .grants
            .tools
            .iter()
            .position(|tool| tool == "mcp")
            .filter(|_| step.grants.mcp.is_empty())
        {
            let at = self.document.at(&part(step, &format!("/permissions/tools/{index}")));
            let message = format!(
                "{} has the tool `mcp` and no `mcp` list, so each of its MCP calls is refused",
                quoted(&step.id)
            );
            let help =
                "list servers or `server/tool` pairs in `permissions.mcp`, or remove the tool";
            self.cx.report(Diagnostic::new(&codes::NO_MCP_SERVER, at, message).with_help(help));
        }
        for (index, selector) in step.grants.mcp.iter().enumerate() {
            let Some((server, tool)) = selector.split_once('/') else { continue };
            let Some(catalog) = catalogs.iter().find(|it| it.name == server) else { continue };
            let known = || catalog.all_tools().map(|tool| tool.name.as_str());
            if known().next().is_some() && known().all(|name| name != tool) {
                let at = self.document.within(
                    &part(step, &format!("/permissions/mcp/{index}")),
                    server.len() + 1..selector.len(),
                );
                let message =
                    format!("the catalog {} has no tool {}", quoted(server), quoted(tool));
                self.cx.report(
                    Diagnostic::new(&codes::UNKNOWN_MCP_TOOL, at, message)
                        .with_label(format!("it has {}", listed(known())))
                        .with_suggestion(tool, known()),
                );
            }
        }
    }
}
