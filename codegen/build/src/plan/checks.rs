//! The schemas that a step's values are held to, where no generated type does that.

use agentbind_schema::{Outline, Schema};

use super::recipe::Step;
use super::schemas;
use crate::model::{Action, Caller, TypeSettings};

/// What the hooks of one step are made of.
pub struct Checks {
    /// That of the caller's share of the parameters, of all arguments, of the result, and of the
    /// arguments of the undo.
    pub schemas: [Option<Schema>; 4],
    /// The parameters that the first lists and the recipe sets. Rules across parameters then wait
    /// until all are known.
    pub sets: Vec<String>,
}

impl Checks {
    /// A recipe that the step runs has its own.
    pub fn of(step: &Step, type_settings: &TypeSettings) -> Self {
        let undo = step.undo().and_then(|undo| undo.model.tool.as_ref()?.input.clone());
        let tool = step.model.tool.as_ref().filter(|_| step.model.inner().is_none());
        let Some(tool) = tool else {
            let takes_input = step.model.inner().is_some() && step.model.caller != Caller::Nothing;
            let input = takes_input.then(|| schemas::step_input(step));
            return Self { schemas: [input, None, None, undo], sets: Vec::new() };
        };
        let arguments = tool.input.clone().filter(|_| matches!(step.model.action, Action::Call));
        let is_union = |it: &Schema| Outline::of(it).alternatives().nth(1).is_some();
        let input = arguments.clone().filter(|it| !step.setters.is_empty() && !is_union(it));
        let result = tool.output.as_ref().map(|schema| match tool.agent {
            Some(_) => schema.clone(),
            None => schema.open(&type_settings.formats),
        });
        let sets = step.model.set_parameters().map(str::to_owned).collect();
        Self { schemas: [input, arguments, result, undo], sets }
    }
}
