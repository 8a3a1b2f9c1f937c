//! The plan: all that a run needs to know of a recipe, as owned data with its expressions parsed.
//!
//! It knows no format. `agentbind-build` makes it, generated code embeds it as JSON, and the command
//! hands it to the engine as it is. A tool that is called on its own is a plan of one step.

mod api;
mod flow;
mod tool;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::api::{ApiInfo, Carrier, Scheme, Security, Variable};
pub use self::flow::{Assertion, Branch, Criterion, Flow, MOST_VISITS, Then};
pub use self::tool::{
    Agent, Framing, Paging, Placement, RequestPart, Returns, Server, Streaming, ToolInfo, Wire,
};
use crate::embed::{as_object, as_text, is_default};
use crate::exact::Map;
use crate::recipe::condition::Condition;
pub use crate::recipe::expected::{Expected, Schema};
use crate::recipe::expression::Expression;
pub use crate::recipe::path::Key;
use crate::recipe::path::{Facet, Path, Selector};
use crate::recipe::template::Template;
use crate::recipe::{
    DATA_TOOL, ExternalCall, Protocol, RECIPE_PREFIX, Style, Tier, Tolerated, Writing,
};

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
    /// If each step has a [`Flow`], the index of the first. Otherwise they run as `depends_on` allows.
    pub start: Option<usize>,
    /// The fields of its output. Without any, and without `start`, the output has one for each step.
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
    /// The tool that it calls. For any other action, what that amounts to as a tool.
    pub tool: Arc<ToolInfo>,
    /// What it does with its arguments.
    pub action: Action,
    /// How the call travels.
    pub protocol: Protocol,
    /// The indices of the steps that finish before it starts, in the order written.
    pub depends_on: Vec<usize>,
    /// The parameters that are computed: those from paths, and then those from texts.
    pub setters: Vec<Setter>,
    /// The parameters that never change, as they are sent.
    pub fixed: serde_json::Map<String, Value>,
    /// The headers, cookies and query parameters that it sends though its tool does not declare them.
    ///
    /// Each is made by [`Placement::undeclared`], and gets its value from a setter or a fixed value
    /// of that `parameter`. No schema sees it.
    pub undeclared: Vec<Placement>,
    /// The only parameters that the caller may give. With `None`, any that the plan does not set.
    pub open: Option<Vec<String>>,
    /// The array for whose elements it is called.
    pub each: Option<Expression>,
    /// The conditions without which it, or an element, is skipped.
    pub when: Vec<Condition>,
    /// The conditions for which it is polled.
    pub until: Vec<Condition>,
    /// The most elements that its fan-out may have. In any other step, how many it keeps of each
    /// array that a wildcard makes.
    pub max_items: Option<usize>,
    /// How many pages its result may have, if it follows its tool's paging.
    pub max_pages: Option<usize>,
    /// The failures that do not fail the run.
    pub tolerate: Vec<Tolerated>,
    /// The text with which a person is asked to approve its calls, before the first is made.
    pub approve: Option<Setter>,
    /// The call that takes back one of its own. Its paths may also start at `$result`.
    pub undo: Option<Box<Step>>,
    /// What follows it, in a plan that has a `start`. Such a step has no fan-out, pages or conditions.
    pub flow: Option<Box<Flow>>,
    /// Whether it, or one of its elements, may have no value.
    pub has_gaps: bool,
    /// Whether one of its elements may have none because a failure was tolerated.
    pub may_lose_elements: bool,
}

/// What a step does with its arguments.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Action {
    /// It calls its tool.
    #[default]
    Call,
    /// It makes no call, and they are its result.
    Data,
    /// It runs this plan with them as input, and has its output as a result.
    Run(Arc<Plan>),
}

/// What a step's `tool` names, which the JSON of a plan leaves out.
#[derive(Clone, Debug)]
pub enum Callee {
    /// A tool or an agent.
    Tool(Arc<ToolInfo>),
    /// `builtin:data`
    Data,
    /// `recipe:<id>`
    Plan(Arc<Plan>),
}

/// A parameter, or a field inside one, that is computed from the input or from earlier results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setter {
    /// What it sets, as that is written.
    pub parameter: String,
    /// The keys that lead there, if it is inside a parameter. The first is that parameter's name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nested: Vec<Key>,
    /// A place in the request's body that it sets instead, whichever parameters hold that body.
    /// `parameter` then only names it in messages.
    ///
    /// It is `""` for all of the body, a JSON Pointer, or a JSONPath query, which starts with `$`
    /// and must find a node. Such setters come last and act in order, on what the others and the
    /// fixed parameters have made. So a constant that replaces a part of one is a setter too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<String>,
    /// Where the value comes from.
    pub source: Source,
    /// Whether a call can do without the parameter, where the plan says that it may.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// Whether the value is written as text before it is checked, for a string outside a body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub joined: bool,
    /// Whether a string is read as the number or the boolean that it spells, for a parameter of
    /// such a type that travels as text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parsed: bool,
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

as_object!(Plan { id, is_tool, input, steps, start, outputs, made_secret, terms });
as_object!(Terms { tier, max_symbols, fallback, payers });
as_object!(Input { names, schema, defaults, secrets });
// Generated code embeds each tool once, in its own module.
as_object!(Step {
    id, protocol, depends_on, setters, fixed, undeclared, open, each, when, until, max_items, max_pages,
    tolerate, approve, undo, flow, has_gaps, may_lose_elements
} without { tool, action });
as_text!(Expression, Template, Condition);

impl Plan {
    /// The plan that calls one tool.
    pub fn of_tool(tool: Arc<ToolInfo>) -> Self {
        let id = tool.name.clone();
        let step = Step { id: id.clone(), protocol: tool.protocol, tool, ..Step::default() };
        Self { id, is_tool: true, steps: vec![step], ..Self::default() }
    }

    /// Reads the JSON that it serializes as, given what each step names, and after it what its undo does.
    pub fn from_json(text: &str, callees: Vec<Callee>) -> serde_json::Result<Self> {
        let mut plan: Self = serde_json::from_str(text)?;
        let undos = plan.steps.iter().filter(|step| step.undo.is_some());
        if callees.len() != plan.steps.len() + undos.count() {
            return Err(serde::de::Error::custom("each step and each undo needs one tool"));
        }
        let mut callees = callees.into_iter().map(Callee::into_parts);
        let mut bind =
            |step: &mut Step| (step.tool, step.action) = callees.next().unwrap_or_default();
        for step in &mut plan.steps {
            bind(step);
            step.undo.as_deref_mut().map(&mut bind);
        }
        Ok(plan.with_adapted_tools())
    }

    /// Gives the tool of each step what this plan adds to it: the parameters that it does not
    /// declare, and whether its URL is read. Whoever makes a plan that has either does this once.
    pub fn with_adapted_tools(mut self) -> Self {
        let of_steps = self.steps.iter().flat_map(|step| {
            step.paths().map(|it| it.0).chain(step.flow.iter().flat_map(|it| it.paths()))
        });
        let paths = of_steps.chain(self.outputs.iter().flat_map(|it| it.value.paths()));
        let with_url: Vec<_> =
            paths.filter(|it| it.facet == Facet::Url).map(|it| it.step.clone()).collect();
        for step in &mut self.steps {
            if with_url.contains(&step.id) {
                Arc::make_mut(&mut step.tool).wire.keeps_url = true;
            }
            for placement in &step.undeclared {
                let (tool, name) = (Arc::make_mut(&mut step.tool), || placement.parameter.clone());
                tool.secrets.extend(placement.is_secret().then(name));
                tool.wire.styles.push((name(), Writing::of(Style::Repeated)));
                tool.wire.placements.push(placement.clone());
            }
        }
        self
    }

    /// What running it amounts to, as the tool of a step.
    pub fn as_tool(&self) -> ToolInfo {
        let tools = || self.steps.iter().map(|step| &step.tool);
        let writes = || tools().filter(|tool| !tool.read_only);
        // A step's id is a parameter too, and holds those that the step leaves to its caller.
        let left_to_caller = |step: &Step| {
            let is_set = |name: &String| {
                step.fixed.contains_key(name) || step.setters.iter().any(|it| it.name() == name)
            };
            let left = step.tool.secrets.iter().filter(|name| step.is_open(name) && !is_set(name));
            let inside = |name| step.tool.password_fields.get(name).cloned();
            let names: Vec<_> =
                left.flat_map(|name| inside(name).unwrap_or_else(|| vec![name.clone()])).collect();
            (!names.is_empty()).then(|| (step.id.clone(), names))
        };
        let password_fields: Map<_> = self.steps.iter().filter_map(left_to_caller).collect();
        let own = self.input.iter().flat_map(|input| &input.secrets);
        ToolInfo {
            name: format!("{RECIPE_PREFIX}{}", self.id),
            read_only: writes().next().is_none(),
            idempotent: writes().all(|tool| tool.idempotent),
            destructive: writes().any(|tool| tool.destructive),
            open_world: tools().any(|tool| tool.open_world),
            secrets: own.chain(password_fields.keys()).cloned().collect(),
            password_fields,
            ..ToolInfo::default()
        }
    }

    /// Each step that calls a tool or an agent, in it or in a plan that it runs, and each undo.
    pub fn calls(&self) -> impl Iterator<Item = &Step> {
        let mut pending: Vec<_> = self.steps.iter().rev().collect();
        let all = std::iter::from_fn(move || {
            let step = pending.pop()?;
            pending.extend(step.undo.as_deref());
            pending.extend(step.inner().into_iter().flat_map(|plan| plan.steps.iter().rev()));
            Some(step)
        });
        all.filter(|step| matches!(step.action, Action::Call))
    }

    /// Whether a run may ask for an approval, also in a plan that it runs.
    pub fn has_approval(&self) -> bool {
        self.steps.iter().any(Step::has_approval)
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
            || self.steps.iter().any(|step| {
                step.protocol == Protocol::Model || step.inner().is_some_and(|it| it.is_paid())
            })
    }

    /// The names of its own inputs.
    pub fn input_names(&self) -> &[String] {
        self.input.as_ref().map_or(&[], |input| &input.names)
    }
}

impl Callee {
    /// The [`Step::tool`] and the [`Step::action`] of a step that names it.
    pub fn into_parts(self) -> (Arc<ToolInfo>, Action) {
        match self {
            Self::Tool(tool) => (tool, Action::Call),
            Self::Plan(plan) => (plan.as_tool().into(), Action::Run(plan)),
            Self::Data => {
                let tool = ToolInfo {
                    name: DATA_TOOL.to_owned(),
                    read_only: true,
                    idempotent: true,
                    destructive: false,
                    open_world: false,
                    ..ToolInfo::default()
                };
                (tool.into(), Action::Data)
            }
        }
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
            action: Action::Call,
            protocol: Protocol::Mcp,
            depends_on: Vec::new(),
            setters: Vec::new(),
            fixed: serde_json::Map::new(),
            undeclared: Vec::new(),
            open: None,
            each: None,
            when: Vec::new(),
            until: Vec::new(),
            max_items: None,
            max_pages: None,
            tolerate: Vec::new(),
            approve: None,
            undo: None,
            flow: None,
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

    /// Each path of its parameters, of `approve` and of `when`, in filters too, with the setter that has it.
    pub fn paths(&self) -> impl Iterator<Item = (&Path, Option<&Setter>)> {
        let setters = self.setters.iter().chain(&self.approve);
        let fed = setters.flat_map(|it| it.paths().map(move |path| (path, Some(it))));
        fed.chain(self.when.iter().flat_map(Condition::paths).map(|path| (path, None)))
    }

    /// The plan that it runs, if it runs one.
    pub fn inner(&self) -> Option<&Arc<Plan>> {
        if let Action::Run(plan) = &self.action { Some(plan) } else { None }
    }

    /// The same, if it [shares](Flow::is_shared) that run with other steps.
    pub fn shared_plan(&self) -> Option<&Arc<Plan>> {
        self.inner().filter(|_| self.flow.as_ref().is_some_and(|it| it.is_shared))
    }

    /// The step of that plan whose parameters are given under this one of its own.
    pub fn inner_step(&self, parameter: &str) -> Option<&Self> {
        self.inner()?.steps.iter().find(|step| step.id == parameter && step.flow.is_none())
    }

    /// Whether it asks for an approval, or runs a plan that may.
    pub fn has_approval(&self) -> bool {
        self.approve.is_some() || self.inner().is_some_and(|plan| plan.has_approval())
    }

    /// The paths of `each`, in filters too.
    pub fn element_paths(&self) -> impl Iterator<Item = &Path> {
        self.each.iter().flat_map(Expression::paths)
    }
}

impl Setter {
    /// One for a required parameter, of whose schema nothing is known.
    pub fn new(parameter: &str, source: Source) -> Self {
        Self {
            parameter: parameter.to_owned(),
            nested: Vec::new(),
            target: None,
            source,
            optional: false,
            joined: false,
            parsed: false,
            nullable: false,
            nullable_elements: false,
        }
    }

    /// The name of the parameter that it sets, or sets a part of.
    pub fn name(&self) -> &str {
        self.nested.first().and_then(Key::name).unwrap_or(&self.parameter)
    }

    /// The keys that lead from that parameter to what it sets.
    pub fn inner_keys(&self) -> &[Key] {
        self.nested.get(1..).unwrap_or_default()
    }

    /// The name of the parameter, and those among its inner keys or in its target.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        let in_target = self.target.iter().flat_map(|it| it.split(['/', '.', '[', ']', '\'', '"']));
        let inner = self.inner_keys().iter().filter_map(Key::name);
        [self.name()].into_iter().chain(inner).chain(in_target.filter(|it| !it.is_empty()))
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

    /// The paths that it reads, in filters too.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.expressions().flat_map(Expression::paths)
    }

    /// Whether it reads `$item` or `$index`.
    pub fn reads_the_item(&self) -> bool {
        self.expressions().any(Expression::reads_the_item)
    }
}

impl Key {
    /// The name, if it is that of a field.
    pub fn name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }

    /// The part of a path that makes the same move.
    pub fn selector(&self) -> Selector {
        match self {
            Self::Name(name) => Selector::Key(name.clone()),
            Self::Index(index) => Selector::Index(i64::try_from(*index).unwrap_or(i64::MAX)),
        }
    }
}
