//! A workflow with its references bound and its prompts read.

use std::path::PathBuf;

use agentbind_core::workflow::{Outcome, Target};

use crate::manifest::{self, workflow::defs};

/// One workflow file.
#[derive(Clone, Debug)]
pub struct Workflow {
    /// The file.
    pub file: PathBuf,
    /// The workflow as it is written.
    pub manifest: manifest::Workflow,
    /// The index of the first step.
    pub start: usize,
    /// Its steps, in file order.
    pub steps: Vec<WorkflowStep>,
}

/// One step of a workflow.
#[derive(Clone, Debug)]
pub struct WorkflowStep {
    /// Its key in `steps`.
    pub id: String,
    /// The step as it is written.
    pub manifest: defs::Step,
    /// The text of its prompt file.
    pub prompt: String,
    /// Its transitions in the order written, with steps as indices.
    pub transitions: Vec<(Outcome, Target<usize>)>,
    /// What it may do.
    pub grants: Grants,
}

/// A step's permissions, with defaults filled in and one spelling for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grants {
    /// Its `tools`.
    pub tools: Vec<String>,
    /// Its `mcp` selectors.
    pub mcp: Vec<String>,
    /// Its `skills`.
    pub skills: Vec<String>,
    /// The words that each allowed command starts with. `None` allows any command.
    pub commands: Option<Vec<Vec<String>>>,
    /// The `allowedRoots` of its `workspace`. Empty if it has no workspace.
    pub roots: Vec<String>,
}

impl Workflow {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.manifest.id
    }

    /// A target as the manifest spells it.
    pub fn spell(&self, target: Target<usize>) -> String {
        target.map(|index| &self.steps[index].id).to_string()
    }
}

impl WorkflowStep {
    /// Its `title`, or else its id.
    pub fn title(&self) -> &str {
        self.manifest.title.as_ref().map_or(&self.id, |title| title.trim())
    }

    /// Where an outcome leads, if the step has it.
    pub fn target(&self, outcome: Outcome) -> Option<Target<usize>> {
        self.transitions.iter().find(|(name, _)| *name == outcome).map(|(_, target)| *target)
    }
}

impl Grants {
    /// What the manifest grants a step.
    pub fn of(step: &defs::Step) -> Self {
        fn texts<T: ToString>(items: Option<&Vec<T>>) -> Vec<String> {
            items.into_iter().flatten().map(T::to_string).collect()
        }
        let permissions = step.permissions.as_ref();
        let bash = permissions.and_then(|permissions| permissions.bash.as_ref());
        let mut commands = Vec::new();
        for rule in bash.iter().flat_map(|bash| bash.allow.iter().flatten()) {
            let prefixes = match &rule.args_prefixes {
                Some(prefixes) => prefixes.iter().map(|prefix| texts(Some(prefix))).collect(),
                None => vec![texts(rule.args_prefix.as_ref())],
            };
            let command = |prefix| [vec![rule.executable.to_string()], prefix].concat();
            commands.extend(prefixes.into_iter().map(command));
        }
        let unrestricted = bash.is_some_and(|bash| bash.mode == defs::bash::Mode::Unrestricted);
        let roots = step.workspace.as_ref().and_then(|it| it.allowed_roots_or_default().ok());
        Self {
            tools: texts(permissions.and_then(|permissions| permissions.tools.as_ref())),
            mcp: texts(permissions.and_then(|permissions| permissions.mcp.as_ref())),
            skills: texts(permissions.and_then(|permissions| permissions.skills.as_ref())),
            commands: (!unrestricted).then_some(commands),
            roots: texts(roots.as_ref()),
        }
    }
}
