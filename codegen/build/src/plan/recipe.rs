//! The plan of a recipe: its steps, and an expression for each parameter that it sets.

use std::sync::Arc;

use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::path::Path;
use agentbind_core::recipe::{ExternalCall, Market, Protocol, Status, Tier};
use serde_json::{Map, Value};

use crate::model::{Agent, Caller, Control, FileHeader, Input, Mapping, Output, Tested, Tool};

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
    /// Its `x-input`.
    pub input: Option<Input>,
    pub outputs: Vec<Output>,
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
    /// The parameters that the recipe sets, by name. One whose fields are set has an entry for each.
    pub arguments: Vec<(String, Expression)>,
    /// The parameters that are left to the caller.
    pub caller: Caller,
    /// Whether the caller may give only those that are listed.
    pub is_closed: bool,
    /// When it is called, and how often.
    pub control: Control,
    /// For each of its conditions, by its text.
    pub tested: agentbind_core::exact::Map<Tested>,
}

/// How the value of a parameter is found.
#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    /// It is always this, as it is sent.
    Literal(Value),
    /// It, or a field inside it, comes from a path or a text.
    Computed(Mapping),
    /// It picks the page.
    Page,
}

/// Why a step reads a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role<'a> {
    /// For this parameter or field.
    Parameter(&'a str),
    /// For the elements of its fan-out.
    Elements,
    /// For a condition.
    Condition,
}

impl Recipe {
    /// The ids of the steps at these indices.
    pub fn ids(&self, indices: &[usize]) -> Vec<&str> {
        indices.iter().map(|&index| self.steps[index].id.as_str()).collect()
    }

    /// Whether it starts work that finishes later, and no step waits for that by `x-until`.
    pub fn lacks_polling(&self) -> bool {
        self.is_async && self.steps.iter().all(|step| step.control.until.is_empty())
    }
}

impl Step {
    /// The agent that it asks.
    pub fn agent(&self) -> Option<&Agent> {
        self.tool.as_ref()?.agent.as_deref()
    }

    /// The names of the parameters that the recipe sets.
    pub fn set_parameters(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|(parameter, _)| parameter.as_str())
    }

    /// The only parameters that its caller may give, if it is closed.
    pub fn open_parameters(&self) -> Option<Vec<&str>> {
        self.is_closed.then(|| match &self.caller {
            Caller::Listed(left) => left.iter().map(|it| it.name.as_str()).collect(),
            Caller::Nothing | Caller::Anything => Vec::new(),
        })
    }

    /// The entries of its `input_map`, and then of its `x-text`.
    pub fn mappings(&self) -> impl Iterator<Item = &Mapping> {
        self.arguments.iter().filter_map(|(_, value)| match value {
            Expression::Computed(mapping) => Some(mapping),
            Expression::Literal(_) | Expression::Page => None,
        })
    }

    /// Each path that it reads before it is called.
    pub fn paths(&self) -> Vec<(Role<'_>, Path<'_>)> {
        let each = self.control.each().into_iter().flat_map(|each| each.paths);
        let each = each.map(|path| (Role::Elements, path));
        let tested = (self.control.when)
            .iter()
            .filter_map(|text| Some((Role::Condition, Condition::parse(text).ok()?.path)));
        let fed = self.mappings().flat_map(|it| {
            it.paths().into_iter().map(|path| (Role::Parameter(&it.parameter), path))
        });
        each.chain(tested).chain(fed).collect()
    }

    /// When it is called and how often, in a few words for each key.
    pub fn control_in_words(&self) -> impl Iterator<Item = String> {
        let Control { for_each, max_pages, when, until, tolerate, .. } = &self.control;
        let limit = self.max_items.map(|count| format!(", at most {count}")).unwrap_or_default();
        let tolerated: Vec<_> = tolerate.iter().map(ToString::to_string).collect();
        let each = for_each.iter().map(move |path| format!("for each of {path}{limit}"));
        each.chain(max_pages.map(|count| format!("all pages, at most {count}")))
            .chain(when.iter().map(|condition| format!("if {condition}")))
            .chain(until.iter().map(|condition| format!("until {condition}")))
            .chain((!tolerated.is_empty()).then(|| format!("tolerates {}", tolerated.join(", "))))
    }

    /// Whether a call may change something. One whose route only the client knows may.
    pub fn may_write(&self) -> bool {
        !self.tool.as_ref().is_some_and(|tool| tool.read_only)
    }

    /// The arguments that the recipe gives as values.
    pub fn fixed_params(&self) -> Map<String, Value> {
        let fixed = self.arguments.iter().filter_map(|(parameter, value)| match value {
            Expression::Literal(value) => Some((parameter.clone(), value.clone())),
            Expression::Computed(_) | Expression::Page => None,
        });
        fixed.collect()
    }
}
