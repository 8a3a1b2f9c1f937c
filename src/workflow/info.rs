//! The static description of a workflow, which generated code declares.

use super::{Gate, Outcome, Permissions, Prompt, Target};

/// What a workflow's manifest says.
///
/// Fields may be added, so only generated code makes one.
#[derive(Debug)]
pub struct WorkflowInfo {
    /// Its `id`.
    pub id: &'static str,
    /// The slash command that starts it in Pi.
    pub command: &'static str,
    /// What it is for.
    pub description: &'static str,
    /// The place of the first step in `steps`.
    #[doc(hidden)]
    pub start: usize,
    /// Its `maxStepVisits`.
    pub max_step_visits: u32,
    /// Its `summaryMaxChars`.
    pub summary_max_chars: usize,
    /// Its steps, in file order.
    pub steps: &'static [StepInfo],
}

impl WorkflowInfo {
    #[doc(hidden)]
    pub const DEFAULT: Self = Self {
        id: "",
        command: "",
        description: "",
        start: 0,
        max_step_visits: 0,
        summary_max_chars: 0,
        steps: &[],
    };

    pub(super) fn position(&self, step: &str) -> Option<usize> {
        self.steps.iter().position(|info| info.id == step)
    }
}

/// What a workflow's manifest says of one step.
///
/// Fields may be added, so only generated code makes one.
#[derive(Debug)]
pub struct StepInfo {
    /// Its key in `steps`.
    pub id: &'static str,
    /// Its `title`, or else its id.
    pub title: &'static str,
    /// The contents of its prompt file.
    pub prompt: Prompt,
    /// Its `agent`.
    pub agent: Option<&'static str>,
    /// Its `maxToolCalls`.
    pub max_tool_calls: Option<u32>,
    /// Its `permissions`, and the roots of its `workspace`.
    pub permissions: Permissions,
    /// Its `gate`.
    pub gate: Option<Gate>,
    /// Its `transitions`, to places in the workflow's `steps`.
    #[doc(hidden)]
    pub transitions: &'static [(Outcome, Target<usize>)],
}

impl StepInfo {
    #[doc(hidden)]
    pub const DEFAULT: Self = Self {
        id: "",
        title: "",
        prompt: Prompt::declare(""),
        agent: None,
        max_tool_calls: None,
        permissions: Permissions::NONE,
        gate: None,
        transitions: &[],
    };

    /// Where an outcome leads, if the step has it.
    #[doc(hidden)]
    pub fn target(&self, outcome: Outcome) -> Option<Target<usize>> {
        self.transitions.iter().find(|(name, _)| *name == outcome).map(|(_, target)| *target)
    }
}
