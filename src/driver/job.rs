//! What a caller asks of the driver: a plan, its input and the options of one run.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use agentbind_core::plan::{Plan, Step};
use agentbind_core::recipe::Protocol;
use agentbind_core::recipe::path::{Facet, INPUT};
use agentbind_core::remove_key;
use serde_json::{Map, Value};

use super::event::Event;
use super::until::Until;
use crate::Client;
use crate::cause::Cause;
use crate::hooks::Recipe;
use crate::json::Json;
use crate::machine::Given;
use crate::secret::Credential;
use crate::transport::Reply;

/// A recipe, one of its steps or a lone tool. To the machine each is a list of steps.
pub(crate) struct Job<'a> {
    pub client: &'a Client,
    pub recipe: Arc<Recipe>,
    indices: BTreeMap<String, usize>,
    pub given: Given,
    /// Why it cannot run, if that is known already.
    pub refusal: Option<Cause>,
    pub options: Options<'a>,
}

type Observer<'a> = Box<dyn Fn(Event<'_>) + Send + Sync + 'a>;

#[derive(Default)]
pub(crate) struct Options<'a> {
    pub state_file: Option<PathBuf>,
    pub repeat: Vec<String>,
    /// The steps whose writes in doubt did take effect, each with its result if that is known.
    pub assumed: Vec<(String, Option<Json>)>,
    pub is_again: bool,
    pub reuses_output: bool,
    pub headers: Vec<Credential>,
    pub polling: Vec<Until>,
    pub observer: Option<Observer<'a>>,
    pub hide_secrets_in_results: bool,
    pub allows_stand_ins: bool,
    pub is_same_server: bool,
    pub wants_replies: bool,
}

impl Deref for Job<'_> {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.recipe.plan
    }
}

impl<'a> Job<'a> {
    /// `inputs` are by step id, and under `$input` the recipe's own.
    pub fn recipe(client: &'a Client, recipe: &Arc<Recipe>, inputs: Vec<(&str, Value)>) -> Self {
        let mut job = Self::idle(client, recipe);
        (job.given.is_whole, job.given.input) = (true, Value::Object(Map::new()).into());
        job.given.parameters.fill(Some(Json::null()));
        for (id, input) in inputs {
            match job.index_of(id) {
                Some(index) => job.given.parameters[index] = Some(input.into()),
                None => job.given.input = input.into(),
            }
        }
        job
    }

    /// `input` has the recipe's own inputs beside the ids of its steps.
    pub fn from_json(client: &'a Client, recipe: &Arc<Recipe>, mut input: Value) -> Self {
        let mut take = |id| Some((id, remove_key(input.as_object_mut()?, id)?));
        let mut inputs: Vec<_> =
            recipe.plan.steps.iter().filter_map(|step| take(step.id.as_str())).collect();
        inputs.extend((!input.is_null()).then_some((INPUT, input)));
        let mut job = Self::recipe(client, recipe, inputs);
        job.given.is_untyped = true;
        job
    }

    /// `inputs` are the step's parameters and the recipe's own input.
    pub fn step(
        client: &'a Client,
        recipe: &Arc<Recipe>,
        index: usize,
        parents: Vec<(usize, Reply)>,
        [parameters, input]: [Value; 2],
    ) -> Self {
        let mut job = Self::idle(client, recipe);
        job.given.parameters[index] = Some(parameters.into());
        (job.given.parents, job.given.input) = (parents, input.into());
        job
    }

    pub fn refused(client: &'a Client, cause: Cause) -> Self {
        Self { refusal: Some(cause), ..Self::idle(client, &Recipe::empty()) }
    }

    pub fn tool(client: &'a Client, tool: &Arc<Recipe>, arguments: impl Into<Json>) -> Self {
        let mut job = Self::idle(client, tool);
        job.given.parameters[0] = Some(arguments.into());
        job
    }

    fn idle(client: &'a Client, recipe: &Arc<Recipe>) -> Self {
        let steps = &recipe.plan.steps;
        let given = Given { parameters: vec![None; steps.len()], ..Given::default() };
        let indices =
            steps.iter().enumerate().map(|(index, step)| (step.id.clone(), index)).collect();
        Self {
            client,
            recipe: recipe.clone(),
            indices,
            given,
            refusal: None,
            options: Options::default(),
        }
    }

    /// Visits each parameter that the caller gives or the recipe fixes.
    pub fn each_parameter(&self, visit: &mut dyn FnMut(&Step, &str, &Value)) {
        for (step, given) in self.steps.iter().zip(&self.given.parameters) {
            let Some(given) = given.as_ref().map(Json::to_value) else { continue };
            let parameters = given.as_object().into_iter().flatten().chain(&step.fixed);
            parameters.for_each(|(name, value)| visit(step, name, value));
        }
    }

    /// How a step travels. A lone tool takes its route if the client has nothing else for it.
    pub fn protocol_of(&self, step: &Step) -> Protocol {
        let only_rest_is_left = self.is_tool
            && step.protocol != Protocol::Model
            && self.client.transport_for(&step.tool, step.protocol).is_none()
            && self.client.route_of(&step.tool).is_some();
        if only_rest_is_left { Protocol::Rest } else { step.protocol }
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.indices.get(id).copied()
    }

    /// Whether a field of `x-output` may hold a header or a content block.
    pub fn outputs_more_than_values(&self) -> bool {
        let mut paths = self.outputs.iter().flat_map(|it| &it.value.paths);
        self.given.is_whole && paths.any(|it| matches!(it.facet, Facet::Headers | Facet::Content))
    }

    /// Makes the event only if someone listens, since its result may have to be parsed.
    pub fn report<'e>(&self, event: impl FnOnce() -> Event<'e>) {
        if let Some(observer) = &self.options.observer {
            observer(event());
        }
    }
}
