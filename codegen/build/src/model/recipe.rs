//! A recipe with its references bound.

use std::path::PathBuf;
use std::sync::Arc;

use agentbind_core::exact::{Map, Value};
use agentbind_core::plan::{Flow, Placement, Plan};
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::path::{Facet, Operand};
use agentbind_core::recipe::template::Template;
use agentbind_schema::{Outline, Schema};

use super::{Control, Expectations, Key, Paging, Place, Tool, facet};
use crate::manifest::recipes::defs;

/// One recipe of a recipes file, or one workflow of an Arazzo document.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// Its id.
    pub id: String,
    /// The file.
    pub file: PathBuf,
    /// Where the recipe is in it.
    pub pointer: String,
    /// What the file says of itself.
    pub header: Arc<FileHeader>,
    /// The recipe as it is written. That of a workflow is made up, and has neither its id nor steps.
    pub manifest: defs::Recipe,
    /// Its `max_symbols`, as a count.
    pub max_symbols: Option<usize>,
    /// Its steps, in file order.
    pub steps: Vec<Step>,
    /// Indices into `steps`: each after those it depends on, and otherwise in file order.
    pub order: Vec<usize>,
    /// Whether it is made up for a tool that is called alone.
    pub is_tool: bool,
    /// If it is a workflow, the index of its first step. Each step then has a flow.
    pub start: Option<usize>,
    /// Its `x-input`.
    pub input: Option<Input>,
    /// Its `x-output`.
    pub outputs: Vec<Output>,
    /// How many of its paths were checked.
    pub paths: PathCount,
    /// False if it is there only because another recipe runs it.
    pub is_selected: bool,
    /// Whether neither it nor anything that it calls has an error, so that it has a plan.
    pub is_sound: bool,
}

/// A recipe as the steps that run it see it.
#[derive(Debug)]
pub struct Subrecipe {
    /// The recipe.
    pub recipe: Recipe,
    /// Its plan.
    pub plan: Arc<Plan>,
    /// What it amounts to as a tool. That one's result is the output as paths see it.
    pub tool: Arc<Tool>,
    /// The output as JSON, in which what was skipped or tolerated is `null`.
    pub output: Schema,
    /// The places in the output that may be such a gap.
    pub gaps: Vec<Place>,
    /// How many levels of recipes run inside it.
    pub depth: usize,
    /// How many steps it has, with those of the recipes that it runs.
    pub size: usize,
    /// If one of its approvals can be skipped, the fields of its output that then have no value.
    pub skipped_with_approval: Option<Vec<String>>,
}

/// What a step does with its arguments.
#[derive(Clone, Debug, Default)]
pub enum Action {
    /// It calls a tool or an agent.
    #[default]
    Call,
    /// They are its result.
    Data,
    /// It runs this recipe.
    Run(Arc<Subrecipe>),
}

/// A recipe's own input.
#[derive(Clone, Debug)]
pub struct Input {
    /// The names of its properties.
    pub names: Vec<String>,
    /// As it is written.
    pub schema: Schema,
    /// An object of only those properties, as the caller gives it.
    pub given: Schema,
    /// The same with its defaults, as paths see it.
    pub complete: Schema,
    /// The value of each property that has a `default`.
    pub defaults: serde_json::Map<String, Value>,
    /// The properties whose values must not be shown or saved.
    pub secrets: Vec<String>,
    /// Those, and the properties of which some part may be secret. `Debug` shows none of them.
    pub unshown: Vec<String>,
}

/// A field of `x-output`.
#[derive(Clone, Debug)]
pub struct Output {
    /// Its name.
    pub name: String,
    /// Its expression.
    pub value: Expression,
    /// What is known of the path of each operand.
    pub paths: Vec<OutputPath>,
    /// The schema of its value, if that is no part of a checked result or of the input.
    pub schema: Option<Schema>,
}

/// A path of a field of `x-output`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputPath {
    /// The index of the step that it reads. `None` for `$input`.
    pub source: Option<usize>,
    /// Whether a result that has a value has one there.
    pub is_promised: bool,
    /// The same, of each element under its wildcards.
    pub are_elements_promised: bool,
}

/// How many paths a schema spoke for, and how many none did.
#[derive(Clone, Copy, Debug, Default)]
pub struct PathCount {
    /// Those for which schemas say both what is found and what is needed.
    pub checked: usize,
    /// The others.
    pub unchecked: usize,
}

impl PathCount {
    pub(crate) fn add(&mut self, is_checked: bool) {
        *if is_checked { &mut self.checked } else { &mut self.unchecked } += 1;
    }

    /// Both together.
    pub fn and(self, other: Self) -> Self {
        Self { checked: self.checked + other.checked, unchecked: self.unchecked + other.unchecked }
    }
}

/// The fields at the top of a recipes file.
#[derive(Debug, Hash)]
pub struct FileHeader {
    /// Its `version`.
    pub version: String,
    /// Its `generated_at`.
    pub generated_at: String,
    /// Its `note`.
    pub note: Option<String>,
}

/// One call of a recipe.
#[derive(Clone, Debug)]
pub struct Step {
    /// Its id.
    pub id: String,
    /// The step as it is written. That of a workflow is made up, and lacks its id.
    pub manifest: defs::recipe::steps::Step,
    /// What it calls, if a catalog or an overrides file describes it.
    pub tool: Option<Arc<Tool>>,
    /// What it does with its arguments.
    pub action: Action,
    /// Indices into the recipe's steps, in the order written, each once.
    pub depends_on: Vec<usize>,
    /// The entries of its `input_map`, and then of its `x-text`.
    pub mappings: Vec<Mapping>,
    /// The parameters that are always the same, as they are sent.
    pub fixed_params: Map,
    /// The parameters among those two that its tool does not declare.
    pub undeclared: Vec<Placement>,
    /// Its `max_items`, as a count.
    pub max_items: Option<usize>,
    /// The parameters that neither of those sets.
    pub caller: Caller,
    /// Whether the caller may give only those that are listed, as the recipe has `x-input`.
    pub is_closed: bool,
    /// When it is called, and how often.
    pub control: Control,
    /// What its conditions and filters should find.
    pub expectations: Expectations,
    /// Its `x-approve`.
    pub approve: Option<Mapping>,
    /// Its `x-undo`, as if that were a step with the same id.
    pub undo: Option<Box<Step>>,
    /// In a workflow, when it has succeeded and what follows it.
    pub flow: Option<Box<Flow>>,
}

/// One entry of an `input_map` or of an `x-text`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// What it sets, as that is written.
    pub parameter: String,
    /// The parameter, and the fields and elements inside it that lead there.
    pub keys: Vec<Key>,
    /// The place in the body that it sets instead of those, as a setter of the plan has it.
    pub target: Option<String>,
    /// The path or the text, which is known to parse.
    pub path: String,
    /// Whether it is a text.
    pub is_text: bool,
    /// Whether a call can do without the parameter, where the recipe says that it may.
    pub optional: bool,
    /// Whether the value is written as text before it is checked, for a string outside a body.
    pub joined: bool,
    /// Whether a string is read as the number or the boolean that it spells.
    pub parsed: bool,
    /// Whether the parameter's schema allows `null`.
    pub nullable: bool,
    /// The same, of its elements.
    pub nullable_elements: bool,
}

impl Mapping {
    /// Its expression, or those in its text.
    pub fn expressions(&self) -> Vec<Expression> {
        match self.is_text {
            true => Template::parse_extended(&self.path)
                .iter()
                .flat_map(Template::expressions)
                .cloned()
                .collect(),
            false => Expression::parse_extended(&self.path).into_iter().collect(),
        }
    }

    /// The operands of those.
    pub fn operands(&self) -> Vec<Operand> {
        self.expressions().into_iter().flat_map(|it| it.operands).collect()
    }

    /// The parameter that it sets, or sets a part of.
    pub fn name(&self) -> &str {
        self.keys[0].name().unwrap_or(&self.parameter)
    }
}

/// What a step leaves to its caller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    /// No parameter.
    Nothing,
    /// These parameters. There are none if the tool takes only names that it does not list.
    Listed(Vec<Parameter>),
    /// There is no schema to say.
    Anything,
}

/// A parameter that the caller supplies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Whether the tool needs it.
    pub required: bool,
}

impl Recipe {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether it is a workflow of an Arazzo document.
    pub fn is_workflow(&self) -> bool {
        self.start.is_some()
    }

    /// What its format calls it.
    pub fn noun(&self) -> &'static str {
        if self.is_workflow() { "workflow" } else { "recipe" }
    }

    /// Where its id is in its file.
    pub fn id_pointer(&self) -> String {
        format!("{}/{}", self.pointer, if self.is_workflow() { "workflowId" } else { "id" })
    }

    /// Whether its output has a field for each step, in place of `outputs`.
    pub fn outputs_its_steps(&self) -> bool {
        self.outputs.is_empty() && !self.is_workflow()
    }
}

impl Step {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The recipe that it runs, if it runs one.
    pub fn inner(&self) -> Option<&Subrecipe> {
        if let Action::Run(inner) = &self.action { Some(inner) } else { None }
    }

    /// The step itself, and then its undo.
    pub fn with_undo(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.undo.as_deref())
    }

    /// The schema of the JSON in one part of the reply to one call.
    pub fn reply(&self, facet: Facet) -> Schema {
        let output = self.inner().filter(|_| facet == Facet::Value).map(|it| it.output.clone());
        output.unwrap_or_else(|| facet::of_call(self.tool.as_deref(), facet))
    }

    /// The expressions of its parameters and of its approval.
    pub fn expressions(&self) -> Vec<Expression> {
        self.mappings.iter().chain(&self.approve).flat_map(Mapping::expressions).collect()
    }

    /// The parameters that the recipe sets.
    pub fn set_parameters(&self) -> impl Iterator<Item = &str> {
        let mapped = self.mappings.iter().map(Mapping::name);
        mapped.chain(self.fixed_params.keys().map(String::as_str)).chain(self.paged_parameter())
    }

    /// The parameter that paging sets, unless even the first call needs a value that paging does
    /// not give: a cursor, or another field beside a nested one.
    pub fn paged_parameter(&self) -> Option<&str> {
        let tool = self.tool.as_ref().filter(|_| self.control.max_pages.is_some())?;
        let Paging { turn, parameter: keys, .. } = tool.paging.as_ref()?;
        let mut holder = tool.input.as_ref().map_or_else(Outline::any, Outline::of);
        if turn.start().is_none() && holder.requires(keys.first()?) {
            return None;
        }
        for pair in keys.windows(2) {
            holder = holder.field(&pair[0])?;
            if holder.fields().iter().any(|name| *name != pair[1] && holder.requires(name)) {
                return None;
            }
        }
        keys.first().map(String::as_str)
    }
}
