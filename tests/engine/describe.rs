//! Short ways to write the descriptions that generated code would declare.

use agentbind::__private::{Check, LazyJson, run_recipe};
use agentbind::recipe::{Cause, Condition, Error, Mapping, RecipeInfo, StepInfo};
use agentbind::testing::Mock;
use agentbind::tool::{Protocol, ToolInfo};
use agentbind::transport::ErrorKind;
use agentbind::{Client, Run};
use agentbind_core::exact::__support::Validator;
use serde_json::{Value, json};

/// A step whose tool has the same name, and may write.
pub fn write(id: &'static str) -> StepInfo {
    StepInfo { id, ..StepInfo::DEFAULT }.tool(|tool| tool.name = id)
}

pub fn read(id: &'static str) -> StepInfo {
    write(id).tool(|tool| tool.read_only = true)
}

pub fn rest(id: &'static str, route: &'static str) -> StepInfo {
    let step = if route.starts_with("GET") { read(id) } else { write(id) };
    StepInfo { protocol: Protocol::Rest, ..step }.tool(|tool| tool.route = Some(route))
}

pub trait Describe: Sized {
    fn tool(self, change: impl FnOnce(&mut ToolInfo)) -> Self;
    fn after(self, parent: &'static str) -> Self;
    fn mapping(self, mapping: Mapping) -> Self;

    fn maps(self, parameter: &'static str, path: &'static str) -> Self {
        self.mapping(Mapping::required(parameter, path))
    }
}

impl Describe for StepInfo {
    fn tool(self, change: impl FnOnce(&mut ToolInfo)) -> Self {
        let mut tool = *self.tool;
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
    texts.iter().map(|text| Condition::new(text)).collect::<Vec<_>>().leak()
}

pub fn schema(schema: Value) -> Option<Check> {
    let validator = Validator::new(&schema);
    let check = move |value: &Value| validator.errors(value).into_iter().next().map_or(Ok(()), Err);
    Some(Box::leak(Box::new(check)))
}

pub fn returning(step: StepInfo, output: Value) -> StepInfo {
    let check = schema(output).unwrap();
    let read = Box::leak(Box::new(move |json: &LazyJson, _: Option<u16>| {
        check(json.value()).map(|()| None)
    }));
    step.tool(|tool| tool.read_result = Some(read))
}

pub fn recipe(steps: impl Into<Vec<StepInfo>>) -> &'static RecipeInfo {
    recipe_with(steps, |_| {})
}

pub fn recipe_with(
    steps: impl Into<Vec<StepInfo>>,
    change: impl FnOnce(&mut RecipeInfo),
) -> &'static RecipeInfo {
    let mut recipe = RecipeInfo { id: "sample", steps: steps.into().leak(), ..RecipeInfo::DEFAULT };
    change(&mut recipe);
    Box::leak(Box::new(recipe))
}

/// Runs a recipe for the result of its first step. `inputs` is an object by step id, or `null`.
pub fn run<'a>(client: &'a Client, recipe: &'static RecipeInfo, inputs: Value) -> Run<'a, Value> {
    let ids = recipe.steps.iter().map(|step| step.id).chain(inputs.get("$input").map(|_| "$input"));
    let inputs = ids.map(|id| (id, inputs[id].clone())).collect();
    run_recipe(client, recipe, inputs, |outputs| outputs.take(0))
}

/// Runs one step on its own.
pub fn call(client: &Client, step: StepInfo, arguments: Value) -> Run<'_, Value> {
    run(client, recipe([step]), json!({ step.id: arguments }))
}

/// A mock on which each tool of the recipe gives `{"from": <its name>}`.
pub fn answering(recipe: &RecipeInfo) -> Mock {
    let names = recipe.steps.iter().map(|step| step.tool.name);
    names.fold(Mock::new(), |mock, name| mock.on_json(name, move |_| Ok(json!({ "from": name }))))
}

pub fn called(mock: &Mock) -> Vec<&'static str> {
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
