//! The plan of a recipe: its steps, and an expression for each parameter that it sets.

use std::sync::Arc;

use agentbind_core::recipe::{ExternalCall, Market, Protocol, Status, Tier};
use serde_json::{Map, Value};

use crate::model::{Caller, FileHeader, Tool};

/// All that is needed to run a recipe. A field that the run time's `RecipeInfo` has too is
/// documented there.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Recipe {
    pub id: String,
    pub title: String,
    pub description: String,
    pub output_contract: String,
    pub market: Option<Market>,
    pub required_tier: Tier,
    pub status: Status,
    pub is_async: bool,
    pub llm_required: bool,
    pub quota: Option<String>,
    pub estimated_runtime: Option<String>,
    pub max_symbols: Option<usize>,
    pub failure_fallback: Option<String>,
    pub guardrail: Option<String>,
    pub note: Option<String>,
    pub steps: Vec<Step>,
    /// Indices into `steps`: each after those it depends on, and otherwise in file order.
    pub order: Vec<usize>,
    /// What its file says of itself.
    pub header: Arc<FileHeader>,
}

/// One call. A field that the run time's `StepInfo` has too is documented there.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Step {
    pub id: String,
    pub description: String,
    pub protocol: Protocol,
    pub external_call: ExternalCall,
    pub input_from: Option<String>,
    pub max_items: Option<usize>,
    /// The name of what it calls.
    pub tool_name: String,
    /// The description of that tool, if a catalog or an overrides file gives one.
    pub tool: Option<Arc<Tool>>,
    /// Indices into the recipe's steps, in the order written, each once.
    pub depends_on: Vec<usize>,
    /// The parameters that the recipe sets, by name.
    pub arguments: Vec<(String, Expression)>,
    /// The parameters that are left to the caller.
    pub caller: Caller,
}

/// How the value of a parameter is found.
#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    /// It is always this, as it is sent.
    Literal(Value),
    /// It is in the result of another step.
    Path(Lookup),
}

/// A path into the result of a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lookup {
    /// The index of the step.
    pub source: usize,
    /// The path, which starts with that step's id and is known to parse.
    pub path: String,
    /// Whether the parameter is left out when the path finds no value.
    pub optional: bool,
    /// Whether the value is written as text before it is checked, for a string outside a body.
    pub joined: bool,
}

impl Recipe {
    /// The ids of the steps at these indices.
    pub fn ids(&self, indices: &[usize]) -> Vec<&str> {
        indices.iter().map(|&index| self.steps[index].id.as_str()).collect()
    }
}

impl Step {
    /// The names of the parameters that the recipe sets.
    pub fn set_parameters(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|(parameter, _)| parameter.as_str())
    }

    /// Each path that it reads, with the parameter that the path feeds.
    pub fn lookups(&self) -> impl Iterator<Item = (&str, &Lookup)> {
        self.arguments.iter().filter_map(|(parameter, value)| match value {
            Expression::Literal(_) => None,
            Expression::Path(lookup) => Some((parameter.as_str(), lookup)),
        })
    }

    /// The arguments that the recipe gives as values.
    pub fn fixed_params(&self) -> Map<String, Value> {
        let fixed = self.arguments.iter().filter_map(|(parameter, value)| match value {
            Expression::Literal(value) => Some((parameter.clone(), value.clone())),
            Expression::Path(_) => None,
        });
        fixed.collect()
    }
}
