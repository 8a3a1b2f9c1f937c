//! Short ways to write a recipe's steps, and the plan and the hooks that a build would make of them.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use agentbind::__private::{self, Hooks, Read, Recipe, run_recipe};
use agentbind::recipe::{Cause, Error, ExternalCall, Tolerated};
use agentbind::testing::Mock;
use agentbind::tool::{Placement, Protocol, RequestPart, ToolInfo};
use agentbind::transport::ErrorKind;
use agentbind::{Client, Run};
use agentbind_core::exact::__support::Validator;
use agentbind_core::plan::{Plan, Setter, Source, Step};
use agentbind_core::recipe::condition::Condition;
use agentbind_core::recipe::expression::Expression;
use agentbind_core::recipe::template::Template;
use serde_json::{Value, json};

pub type RecipeInfo = Arc<Recipe>;
type Check = &'static __private::Check;

/// A step as a recipe writes it.
#[derive(Clone, Copy)]
pub struct StepInfo {
    pub id: &'static str,
    pub tool: &'static CheckedTool,
    pub protocol: Protocol,
    pub external_call: ExternalCall,
    pub depends_on: &'static [&'static str],
    pub input_map: &'static [Mapping],
    pub text: &'static [Mapping],
    pub fixed_params: &'static str,
    pub for_each: Option<&'static str>,
    pub when: &'static [Condition],
    pub until: &'static [Condition],
    pub max_items: Option<usize>,
    pub max_pages: Option<usize>,
    pub tolerate: &'static [Tolerated],
    pub has_gaps: bool,
    pub may_lose_elements: bool,
    pub check_input: Option<Check>,
}

/// A tool with its hooks.
#[derive(Clone, Default)]
pub struct CheckedTool {
    pub info: ToolInfo,
    pub check_arguments: Option<Check>,
    pub read_result: Option<Read>,
}

impl Deref for CheckedTool {
    type Target = ToolInfo;

    fn deref(&self) -> &ToolInfo {
        &self.info
    }
}

impl DerefMut for CheckedTool {
    fn deref_mut(&mut self) -> &mut ToolInfo {
        &mut self.info
    }
}

#[derive(Clone, Copy)]
pub struct Mapping {
    parameter: &'static str,
    path: &'static str,
    optional: bool,
    joined: bool,
}

impl Mapping {
    pub const fn required(parameter: &'static str, path: &'static str) -> Self {
        Self { parameter, path, optional: false, joined: false }
    }

    pub const fn optional(parameter: &'static str, path: &'static str) -> Self {
        Self { optional: true, ..Self::required(parameter, path) }
    }

    pub const fn joined(self) -> Self {
        Self { joined: true, ..self }
    }

    fn setter(&self, source: Source) -> Setter {
        Setter {
            optional: self.optional,
            joined: self.joined,
            ..Setter::new(self.parameter, source)
        }
    }
}

impl StepInfo {
    fn lower(&self, all: &[Self]) -> Step {
        let expression = |text| Expression::parse(text).unwrap();
        let values = self.input_map.iter().map(|it| it.setter(Source::Value(expression(it.path))));
        let text = |it: &Mapping| it.setter(Source::Text(Template::parse(it.path).unwrap()));
        let index = |id: &&str| all.iter().position(|step| step.id == *id);
        Step {
            id: self.id.to_owned(),
            tool: Arc::new(self.tool.info.clone()),
            protocol: self.protocol,
            depends_on: self.depends_on.iter().filter_map(index).collect(),
            setters: values.chain(self.text.iter().map(text)).collect(),
            fixed: serde_json::from_str(self.fixed_params).unwrap(),
            each: self.for_each.map(expression),
            when: self.when.to_vec(),
            until: self.until.to_vec(),
            max_items: self.max_items,
            max_pages: self.max_pages,
            tolerate: self.tolerate.to_vec(),
            has_gaps: self.has_gaps,
            may_lose_elements: self.may_lose_elements,
            ..Step::default()
        }
    }

    fn hooks(&self) -> Hooks {
        Hooks {
            check_input: self.check_input.cloned(),
            check_arguments: self.tool.check_arguments.cloned(),
            read_result: self.tool.read_result.clone(),
            ..Hooks::default()
        }
    }
}

pub fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

pub fn placed(parameter: &str, part: RequestPart, wire_name: &str) -> Placement {
    Placement { parameter: parameter.to_owned(), part, wire_name: wire_name.to_owned() }
}

/// A step whose tool has the same name, and may write.
pub fn write(id: &'static str) -> StepInfo {
    let step = StepInfo {
        id,
        tool: Box::leak(Box::default()),
        protocol: Protocol::Mcp,
        external_call: ExternalCall::None,
        depends_on: &[],
        input_map: &[],
        text: &[],
        fixed_params: "{}",
        for_each: None,
        when: &[],
        until: &[],
        max_items: None,
        max_pages: None,
        tolerate: &[],
        has_gaps: false,
        may_lose_elements: false,
        check_input: None,
    };
    step.tool(|tool| tool.name = id.into())
}

pub fn read(id: &'static str) -> StepInfo {
    write(id).tool(|tool| tool.read_only = true)
}

pub fn rest(id: &'static str, route: &'static str) -> StepInfo {
    let step = if route.starts_with("GET") { read(id) } else { write(id) };
    StepInfo { protocol: Protocol::Rest, ..step }.tool(|tool| tool.route = Some(route.into()))
}

pub trait Describe: Sized {
    fn tool(self, change: impl FnOnce(&mut CheckedTool)) -> Self;
    fn after(self, parent: &'static str) -> Self;
    fn mapping(self, mapping: Mapping) -> Self;

    fn maps(self, parameter: &'static str, path: &'static str) -> Self {
        self.mapping(Mapping::required(parameter, path))
    }
}

impl Describe for StepInfo {
    fn tool(self, change: impl FnOnce(&mut CheckedTool)) -> Self {
        let mut tool = self.tool.clone();
        change(&mut tool);
        Self { tool: Box::leak(Box::new(tool)), ..self }
    }

    fn after(self, parent: &'static str) -> Self {
        Self { depends_on: [self.depends_on, &[parent]].concat().leak(), ..self }
    }

    fn mapping(self, mapping: Mapping) -> Self {
        let parent = mapping.path.split(['.', '[', '?']).next().unwrap();
        Self { input_map: [self.input_map, &[mapping]].concat().leak(), ..self }.after(parent)
    }
}

pub fn conditions(texts: &[&'static str]) -> &'static [Condition] {
    texts.iter().map(|text| Condition::parse(text).unwrap()).collect::<Vec<_>>().leak()
}

pub fn schema(schema: Value) -> Option<Check> {
    let validator = Validator::new(&schema);
    let check = move |value: &Value| validator.errors(value).into_iter().next().map_or(Ok(()), Err);
    Some(Box::leak(Box::new(Arc::new(check) as __private::Check)))
}

pub fn returning(step: StepInfo, output: Value) -> StepInfo {
    let check = schema(output).unwrap();
    let read: Read =
        Arc::new(move |json: &agentbind::Json, _| check(&json.to_value()).map(|()| None));
    step.tool(|tool| tool.read_result = Some(read))
}

pub fn recipe(steps: impl Into<Vec<StepInfo>>) -> &'static RecipeInfo {
    recipe_with(steps, |_| {})
}

pub fn recipe_with(
    steps: impl Into<Vec<StepInfo>>,
    change: impl FnOnce(&mut Plan),
) -> &'static RecipeInfo {
    let steps = steps.into();
    let lowered = steps.iter().map(|step| step.lower(&steps)).collect();
    let mut plan = Plan { id: "sample".to_owned(), steps: lowered, ..Plan::default() };
    plan.terms.payers = steps.iter().map(|step| (step.id.to_owned(), step.external_call)).collect();
    change(&mut plan);
    let (hooks, read_outputs) =
        (steps.iter().map(StepInfo::hooks).collect(), vec![None; plan.outputs.len()]);
    Box::leak(Box::new(Arc::new(Recipe { plan, hooks, read_outputs })))
}

/// Runs a recipe for the result of its first step. `inputs` is an object by step id, or `null`.
pub fn run<'a>(client: &'a Client, recipe: &'static RecipeInfo, inputs: Value) -> Run<'a, Value> {
    let ids = recipe
        .plan
        .steps
        .iter()
        .map(|step| &*step.id)
        .chain(inputs.get("$input").map(|_| "$input"));
    let inputs = ids.map(|id| (id, inputs[id].clone())).collect();
    run_recipe(client, recipe, inputs, |outputs| outputs.take(0))
}

/// Runs one step on its own.
pub fn call(client: &Client, step: StepInfo, arguments: Value) -> Run<'_, Value> {
    run(client, recipe([step]), json!({ step.id: arguments }))
}

/// A mock on which each tool of the recipe gives `{"from": <its name>}`.
pub fn answering(recipe: &'static RecipeInfo) -> Mock {
    let names = recipe.plan.steps.iter().map(|step| &*step.tool.name);
    names.fold(Mock::new(), |mock, name| mock.on_json(name, move |_| Ok(json!({ "from": name }))))
}

/// Takes the record of its end from a state file, as if the run was killed just after its last call.
pub fn unfinish(state: &std::path::Path) {
    let text = std::fs::read_to_string(state).unwrap();
    std::fs::write(state, &text[..text.rfind(r#",{"record":"end""#).unwrap()]).unwrap();
}

pub fn called(mock: &Mock) -> Vec<&str> {
    mock.calls().into_iter().map(|(tool, _)| tool).collect()
}

#[track_caller]
pub fn kind(error: &Error) -> ErrorKind {
    match error.cause() {
        Cause::Call(error) => error.kind(),
        other => panic!("no call failed: {other}"),
    }
}

#[track_caller]
pub fn assert_says(error: &impl ToString, words: &str) {
    let text = error.to_string();
    assert!(text.contains(words), "`{text}` does not say `{words}`");
}
