//! The plan: all that a run needs to know of a recipe, as owned data with its expressions parsed.
//!
//! It knows no format. `agentbind-build` makes it, generated code embeds it as JSON, and the command
//! hands it to the engine as it is. A tool that is called on its own is a plan of one step.

mod api;
mod tool;

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

pub use self::api::{ApiInfo, Carrier, Scheme, Security, Variable};
pub use self::tool::{Agent, Paging, Placement, RequestPart, Returns, Server, ToolInfo, Wire};
use crate::embed::{as_object, as_text, is_default};
use crate::exact::__support::Validator;
use crate::exact::Map;
use crate::recipe::condition::Condition;
use crate::recipe::expression::Expression;
use crate::recipe::path::{ITEM, Path};
use crate::recipe::template::Template;
use crate::recipe::{ExternalCall, Protocol, Tier, Tolerated};

/// The steps of a run, and what goes in and out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The id of the recipe, or the name of the tool.
    pub id: String,
    /// Whether it is the call of one tool, outside any recipe.
    pub is_tool: bool,
    /// What `$input` must be. With `None` the caller gives only parameters of steps.
    pub input: Option<Input>,
    /// Its steps, in the order written.
    pub steps: Vec<Step>,
    /// The fields of its output. Without any, the output has one for each step.
    pub outputs: Vec<Output>,
    /// The output that holds a secret which one of its writes makes.
    pub made_secret: Option<String>,
    /// The terms on which its service runs it.
    pub terms: Terms,
}

/// What a service says of the cost and the limits of a plan. A format with no such fields has the default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    /// The lowest tier that can run it, if that is not the free one.
    pub tier: Option<Tier>,
    /// The most symbols that one call may name, in any parameter whose name ends in `symbols`.
    pub max_symbols: Option<usize>,
    /// What to do when a run fails, in the author's words.
    pub fallback: Option<String>,
    /// Who pays for each step that uses a language model, by the step's id.
    pub payers: Map<ExternalCall>,
}

/// A plan's own input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    /// The names of its properties.
    pub names: Vec<String>,
    /// The schema that it must fit.
    pub schema: Option<Schema>,
    /// The value of each property that has a default.
    pub defaults: serde_json::Map<String, Value>,
    /// The properties whose values must not be shown or saved.
    pub secrets: Vec<String>,
}

/// A field of a plan's output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    /// Its name.
    pub name: String,
    /// Where its value comes from.
    pub value: Expression,
}

/// One step of a plan: a call, or one for each element and page.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Its id.
    pub id: String,
    /// The tool that it calls.
    pub tool: Arc<ToolInfo>,
    /// How the call travels.
    pub protocol: Protocol,
    /// The indices of the steps that finish before it starts, in the order written.
    pub depends_on: Vec<usize>,
    /// The parameters that are computed: those from paths, and then those from texts.
    pub setters: Vec<Setter>,
    /// The parameters that never change, as they are sent.
    pub fixed: serde_json::Map<String, Value>,
    /// The only parameters that the caller may give. With `None`, any that the plan does not set.
    pub open: Option<Vec<String>>,
    /// The array for whose elements it is called.
    pub each: Option<Expression>,
    /// The conditions without which it, or an element, is skipped.
    pub when: Vec<Criterion>,
    /// The conditions for which it is polled.
    pub until: Vec<Criterion>,
    /// The most elements that its fan-out may have. In any other step, how many it keeps of each
    /// array that a wildcard makes.
    pub max_items: Option<usize>,
    /// How many pages its result may have, if it follows its tool's paging.
    pub max_pages: Option<usize>,
    /// The failures that do not fail the run.
    pub tolerate: Vec<Tolerated>,
    /// Whether it, or one of its elements, may have no value.
    pub has_gaps: bool,
    /// Whether one of its elements may have none because a failure was tolerated.
    pub may_lose_elements: bool,
}

/// A parameter, or a field inside one, that is computed from the input or from earlier results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setter {
    /// What it sets, as that is written.
    pub parameter: String,
    /// The keys that lead there, if it is a field inside a parameter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nested: Vec<String>,
    /// Where the value comes from.
    pub source: Source,
    /// Whether a call can do without the parameter, where the plan says that it may.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// Whether the value is written as text before it is checked, for a string outside a body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub joined: bool,
    /// Whether the parameter's schema allows `null`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nullable: bool,
    /// The same, of its elements.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nullable_elements: bool,
}

/// Where a [`Setter`] gets its value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// It is what this finds.
    Value(Expression),
    /// It is this text, filled in.
    Text(Template),
}

/// A condition, with what the schemas say of the value that it reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Criterion {
    /// The condition.
    pub condition: Condition,
    /// It is unknown unless the value that it reads fits this.
    #[serde(default, skip_serializing_if = "is_default")]
    pub schema: Option<Schema>,
    /// It is unknown if the result that it reads has fields, but none of these.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fields: Vec<String>,
}

/// A canonical schema, which is compiled when it is first used.
#[derive(Clone)]
pub struct Schema(Arc<(Value, OnceLock<Validator>)>);

as_object!(Plan { id, is_tool, input, steps, outputs, made_secret, terms });
as_object!(Terms { tier, max_symbols, fallback, payers });
as_object!(Input { names, schema, defaults, secrets });
// Generated code embeds each tool once, in its own module.
as_object!(Step {
    id, protocol, depends_on, setters, fixed, open, each, when, until, max_items, max_pages,
    tolerate, has_gaps, may_lose_elements
} without { tool });
as_text!(Path, Expression, Template, Condition);

impl Plan {
    /// The plan that calls one tool.
    pub fn of_tool(tool: Arc<ToolInfo>) -> Self {
        let id = tool.name.clone();
        let step = Step { id: id.clone(), protocol: tool.protocol, tool, ..Step::default() };
        Self { id, is_tool: true, steps: vec![step], ..Self::default() }
    }

    /// Reads the JSON that it serializes as, given the tool of each step.
    pub fn from_json(text: &str, tools: Vec<Arc<ToolInfo>>) -> serde_json::Result<Self> {
        let mut plan: Self = serde_json::from_str(text)?;
        if tools.len() != plan.steps.len() {
            return Err(serde::de::Error::custom("each step needs one tool"));
        }
        plan.steps.iter_mut().zip(tools).for_each(|(step, tool)| step.tool = tool);
        Ok(plan)
    }

    /// Its id, if it is the plan of a recipe.
    pub fn recipe_id(&self) -> Option<&str> {
        (!self.is_tool).then_some(&self.id)
    }

    /// The index of the step with this id.
    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.steps.iter().position(|step| step.id == id)
    }

    /// The ids of the steps at these indices.
    pub fn ids(&self, indices: &[usize]) -> Vec<&str> {
        indices.iter().map(|&index| self.steps[index].id.as_str()).collect()
    }

    /// Whether a run spends its caller's key with a model provider.
    pub fn is_paid(&self) -> bool {
        self.terms.payers.values().any(|payer| *payer == ExternalCall::ByoKey)
            || self.steps.iter().any(|step| step.protocol == Protocol::Model)
    }

    /// The names of its own inputs.
    pub fn input_names(&self) -> &[String] {
        self.input.as_ref().map_or(&[], |input| &input.names)
    }
}

impl Terms {
    /// Who pays for a language model that this step uses.
    pub fn payer(&self, step: &str) -> ExternalCall {
        self.payers.get(step).copied().unwrap_or(ExternalCall::None)
    }
}

impl Default for Step {
    fn default() -> Self {
        Self {
            id: String::new(),
            tool: Arc::default(),
            protocol: Protocol::Mcp,
            depends_on: Vec::new(),
            setters: Vec::new(),
            fixed: serde_json::Map::new(),
            open: None,
            each: None,
            when: Vec::new(),
            until: Vec::new(),
            max_items: None,
            max_pages: None,
            tolerate: Vec::new(),
            has_gaps: false,
            may_lose_elements: false,
        }
    }
}

#[doc(hidden)]
impl Step {
    /// Whether the caller may give this parameter, unless the plan sets it.
    pub fn is_open(&self, parameter: &str) -> bool {
        self.open.as_ref().is_none_or(|open| open.iter().any(|it| it == parameter))
    }

    /// The paging that it follows.
    pub fn paging(&self) -> Option<&Paging> {
        self.max_pages.and(self.tool.paging.as_ref())
    }

    /// How many arrays lie between its result and that of one call.
    pub fn depth(&self) -> usize {
        usize::from(self.each.is_some()) + usize::from(self.max_pages.is_some())
    }

    /// In a fan-out, `max_items` is for the elements alone.
    pub fn limit_of_paths(&self) -> Option<usize> {
        self.max_items.filter(|_| self.each.is_none())
    }

    /// Each path of its parameters and of `when`, with the setter that it feeds.
    pub fn paths(&self) -> impl Iterator<Item = (&Path, Option<&Setter>)> {
        let fed = self.setters.iter().flat_map(|it| it.paths().map(move |path| (path, Some(it))));
        fed.chain(self.when.iter().map(|it| (it.path(), None)))
    }

    /// The paths of `each`.
    pub fn element_paths(&self) -> &[Path] {
        self.each.as_ref().map_or(&[], |each| &each.paths)
    }
}

impl Setter {
    /// One for a required parameter, of whose schema nothing is known.
    pub fn new(parameter: &str, source: Source) -> Self {
        Self {
            parameter: parameter.to_owned(),
            nested: Vec::new(),
            source,
            optional: false,
            joined: false,
            nullable: false,
            nullable_elements: false,
        }
    }

    /// The parameter, and the fields inside it that lead to what it sets.
    pub fn keys(&self) -> &[String] {
        if self.nested.is_empty() { std::slice::from_ref(&self.parameter) } else { &self.nested }
    }

    /// Whether its value is a text with expressions in it.
    pub fn is_text(&self) -> bool {
        matches!(self.source, Source::Text(_))
    }

    /// Its expression or its text, as it is written.
    pub fn written(&self) -> &str {
        match &self.source {
            Source::Value(expression) => &expression.text,
            Source::Text(template) => &template.text,
        }
    }

    /// Its expression, or those in its text.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let (one, many) = match &self.source {
            Source::Value(expression) => (Some(expression), None),
            Source::Text(template) => (None, Some(template.expressions())),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }

    /// The paths that it reads.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.expressions().flat_map(|it| &it.paths)
    }

    /// Whether any of them starts at `$item`.
    pub fn reads_the_item(&self) -> bool {
        self.expressions().any(Expression::reads_the_item)
    }
}

impl Criterion {
    /// The path that it tests.
    pub fn path(&self) -> &Path {
        &self.condition.path
    }

    /// Whether that starts at `$item`.
    pub fn reads_the_item(&self) -> bool {
        self.path().step == ITEM
    }
}

impl Schema {
    /// The schema with this canonical form.
    pub fn new(canonical: Value) -> Self {
        Self(Arc::new((canonical, OnceLock::new())))
    }

    /// Its canonical form.
    pub fn as_value(&self) -> &Value {
        &self.0.0
    }

    /// What checks a value against it.
    pub fn validator(&self) -> &Validator {
        self.0.1.get_or_init(|| Validator::new(self.as_value()))
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.as_value() == other.as_value()
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.as_value(), f)
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_value().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::new)
    }
}
