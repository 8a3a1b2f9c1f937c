//! What the command gives the steps of a workflow, and what it refuses before the first turn.

use std::collections::BTreeSet;
use std::sync::Arc;

use agentbind::tool::Protocol;
use agentbind::workflow::Permissions;
use agentbind_build::internal::diagnostic::{did_you_mean, listed, quoted};
use agentbind_build::internal::model::{Grants, Project, Tool, Workflow};
use agentbind_core::workflow::shell::runs_other_commands;

use crate::failure::{Failure, Outcome};

const BASH: &str = "bash";
const MCP: &str = "mcp";

/// The tools that the handler has without a catalog.
const READY: [&str; 7] = ["read", "ls", "grep", "find", "write", "edit", BASH];

pub fn uses_a_folder(permissions: &Permissions) -> bool {
    READY.iter().any(|it| permissions.check_tool(it).is_ok())
}

#[derive(clap::Args, Default, PartialEq)]
#[group(id = "workflow")]
#[command(next_help_heading = "Pi workflows")]
pub struct Flags {
    /// Give a real shell to the steps whose bash is `unrestricted`
    #[arg(long)]
    pub allow_shell: bool,

    /// Give this server to the steps that list `mcp` and no server
    #[arg(long, value_name = "SERVER")]
    allow_mcp: Vec<String>,

    /// Take this tool, skill or server away from every step
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    without: Vec<String>,

    /// How many turns one visit of a step may take [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_turns: Option<u32>,
}

impl Flags {
    /// Refuses them for what is no Pi workflow.
    pub fn refuse(&self) -> Outcome {
        let message =
            "`--allow-shell`, `--allow-mcp`, `--without` and `--max-turns` are for a Pi workflow";
        if *self == Self::default() { Ok(()) } else { Err(Failure::usage(message)) }
    }

    /// The workflow with the permissions that its steps have in this run.
    pub fn apply(&self, mut workflow: Workflow) -> Outcome<Workflow> {
        let grants = || workflow.steps.iter().map(|it| &it.grants);
        let names = || {
            let others = grants().flat_map(|it| it.tools.iter().chain(&it.skills).chain(&it.mcp));
            others.flat_map(|it| [it.as_str(), server_of(it)])
        };
        if let Some(name) = self.without.iter().find(|name| names().all(|it| it != *name)) {
            let hint = did_you_mean(name, names());
            return Err(Failure::usage(format!("no step lists {}{hint}", quoted(name))));
        } else if !self.allow_mcp.is_empty() && !grants().any(lacks_a_server) {
            let message = "`--allow-mcp` is for a step that lists the tool `mcp` and no server, and there is none";
            return Err(Failure::usage(message));
        }
        for grants in workflow.steps.iter_mut().map(|it| &mut it.grants) {
            let stays =
                |name: &String| !self.without.iter().any(|it| it == name || it == server_of(name));
            grants.tools.retain(stays);
            if lacks_a_server(grants) {
                grants.mcp.clone_from(&self.allow_mcp);
            }
            grants.skills.retain(stays);
            grants.mcp.retain(|it| stays(it) && stays(&MCP.to_owned()));
        }
        Ok(workflow)
    }

    /// What the workflow allows and this run does not offer.
    pub fn notes(&self, workflow: &Workflow) -> Vec<String> {
        let steps = |counts: &dyn Fn(&Grants) -> bool| {
            listed(workflow.steps.iter().filter(|it| counts(&it.grants)).map(|it| &it.id))
        };
        let notes = [
            (
                steps(&|it| lists(it, BASH) && it.commands.is_none() && !self.allow_shell),
                "`bash` is not offered, since it is unrestricted and `--allow-shell` is not given,",
            ),
            (
                steps(&lacks_a_server),
                "`mcp` reaches no server, since neither the step nor `--allow-mcp` names one,",
            ),
        ];
        let notes = notes.into_iter().filter(|it| !it.0.is_empty());
        notes.map(|(steps, what)| format!("{what} in {steps}")).collect()
    }
}

fn lists(grants: &Grants, tool: &str) -> bool {
    grants.tools.iter().any(|it| it == tool)
}

fn lacks_a_server(grants: &Grants) -> bool {
    lists(grants, MCP) && grants.mcp.is_empty()
}

fn server_of(selector: &str) -> &str {
    selector.split('/').next().unwrap_or_default()
}

/// Those that any step lists.
pub fn servers(workflow: &Workflow) -> BTreeSet<&str> {
    workflow.steps.iter().flat_map(|it| &it.grants.mcp).map(|it| server_of(it)).collect()
}

fn is_selected(selector: &str, tool: &Tool) -> bool {
    selector == tool.catalog || selector.split_once('/') == Some((&tool.catalog, &tool.name))
}

fn is_named(name: &str, tool: &Tool) -> bool {
    name == tool.name && tool.protocol != Protocol::Mcp
}

/// The tools of catalogs, and the agents, that any step may call.
pub fn tools<'a>(workflow: &Workflow, project: &'a Project) -> Vec<&'a Arc<Tool>> {
    let is_allowed = |tool: &&Arc<Tool>| {
        workflow.steps.iter().map(|it| &it.grants).any(|grants| {
            grants.mcp.iter().any(|it| is_selected(it, tool))
                || grants.tools.iter().any(|it| is_named(it, tool))
        })
    };
    project
        .catalogs
        .iter()
        .flat_map(|it| &it.tools)
        .chain(&project.agent_tools)
        .filter(is_allowed)
        .collect()
}

/// Refuses each permission that the command cannot hold a step to. The tools of the `unlisted`
/// servers are not known.
pub fn check(workflow: &Workflow, project: &Project, unlisted: &[String]) -> Outcome {
    let (tools, mut lines, mut names) = (tools(workflow, project), Vec::new(), BTreeSet::new());
    for step in &workflow.steps {
        let Grants { tools: listed, mcp, skills, commands, .. } = &step.grants;
        let mut refuse = |name: &str, why: String| {
            names.insert(name.to_owned());
            lines.push(format!("\n  step {} lists {why}", quoted(&step.id)));
        };
        for name in listed.iter().filter(|it| *it != MCP && !READY.contains(&it.as_str())) {
            if !tools.iter().any(|it| is_named(name, it)) {
                refuse(name, format!("the tool {}, which the command does not have", quoted(name)));
            }
        }
        for name in skills {
            refuse(name, format!("the skill {}, and the command loads no skills", quoted(name)));
        }
        for selector in mcp.iter().filter(|it| !unlisted.iter().any(|name| name == server_of(it))) {
            if !tools.iter().any(|it| is_selected(selector, it)) {
                refuse(
                    selector,
                    format!("{} under `mcp`, and there is no such tool", quoted(selector)),
                );
            }
        }
        let programs = commands.iter().flatten().filter_map(|it| it.first());
        for program in programs.filter(|it| runs_other_commands(it) && lists(&step.grants, BASH)) {
            refuse(BASH, format!("the program {}, which can run any other", quoted(program)));
        }
    }
    if lines.is_empty() {
        return Ok(());
    }
    Err(Failure::input(format!(
        "the command cannot enforce these permissions, so nothing was sent{}\n  help: remove them, or pass `--without {}`",
        lines.concat(),
        Vec::from_iter(names).join(","),
    )))
}
