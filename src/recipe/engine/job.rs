//! The engine's input, a `Job`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

use agentbind_core::recipe::path::INPUT;
use agentbind_core::remove_key;
use serde_json::{Map, Value};

use crate::Client;
use crate::recipe::paging::PageRequest;
use crate::recipe::{Cause, Event, OutputInfo, Protocol, RecipeInfo, StepInfo, ToolInfo, Until};
use crate::secret::Credential;
use crate::transport::Reply;

/// A recipe, one of its steps or a lone tool. To the engine each is a list of steps.
pub(crate) struct Job<'a> {
    pub client: &'a Client,
    pub recipe: Option<&'static RecipeInfo>,
    pub steps: Cow<'static, [StepInfo]>,
    indices: BTreeMap<&'static str, usize>,
    pub(super) given: Given,
    /// The fields of `x-output`, if the whole recipe runs.
    pub(super) outputs: &'static [OutputInfo],
    /// The page that a lone tool is asked for.
    pub page: PageRequest,
    /// Why it cannot run, if that is known already.
    pub refusal: Option<Cause>,
    pub options: Options<'a>,
}

/// What the caller supplies.
#[derive(Default)]
pub(super) struct Given {
    /// The parameters for each step. `None` for a step that is not to run.
    pub inputs: Vec<Option<Value>>,
    /// What `$input` is.
    pub input: Value,
    /// The results of steps that are not to run.
    pub parents: Vec<(usize, Reply)>,
}

type Observer<'a> = Box<dyn Fn(Event<'_>) + Send + Sync + 'a>;

#[derive(Default)]
pub(crate) struct Options<'a> {
    pub state_file: Option<PathBuf>,
    pub repeat: Vec<String>,
    pub headers: Vec<Credential>,
    pub polling: Vec<Until>,
    pub observer: Option<Observer<'a>>,
    pub hide_secrets_in_results: bool,
    pub allows_stand_ins: bool,
    pub is_same_server: bool,
    pub wants_replies: bool,
}

impl<'a> Job<'a> {
    /// `inputs` are by step id, and under `$input` the recipe's own.
    pub fn recipe(
        client: &'a Client,
        recipe: &'static RecipeInfo,
        inputs: Vec<(&str, Value)>,
    ) -> Self {
        let mut job = Self::idle(client, Some(recipe), recipe.steps.into());
        (job.outputs, job.given.input) = (recipe.outputs, Map::new().into());
        job.given.inputs.fill(Some(Value::Null));
        for (id, input) in inputs {
            match job.index_of(id) {
                Some(index) => job.given.inputs[index] = Some(input),
                None => job.given.input = input,
            }
        }
        job
    }

    /// `input` has the recipe's own inputs beside the ids of its steps.
    pub fn from_json(client: &'a Client, recipe: &'static RecipeInfo, mut input: Value) -> Self {
        let mut take = |id| Some((id, remove_key(input.as_object_mut()?, id)?));
        let mut inputs: Vec<_> = recipe.steps.iter().filter_map(|step| take(step.id)).collect();
        inputs.extend((!input.is_null()).then_some((INPUT, input)));
        Self::recipe(client, recipe, inputs)
    }

    /// `inputs` are the step's parameters and the recipe's own input.
    pub fn step(
        client: &'a Client,
        recipe: &'static RecipeInfo,
        index: usize,
        parents: Vec<(usize, Reply)>,
        [parameters, input]: [Value; 2],
    ) -> Self {
        let mut job = Self::idle(client, Some(recipe), recipe.steps.into());
        job.given.inputs[index] = Some(parameters);
        (job.given.parents, job.given.input) = (parents, input);
        job
    }

    pub fn refused(client: &'a Client, cause: Cause) -> Self {
        Self { refusal: Some(cause), ..Self::idle(client, None, Vec::new().into()) }
    }

    pub fn tool(client: &'a Client, tool: &'static ToolInfo, arguments: Value) -> Self {
        let only_rest_is_left = tool.protocol != Protocol::Model
            && client.transport_for(tool, tool.protocol).is_none()
            && client.route_of(tool).is_some();
        let protocol = if only_rest_is_left { Protocol::Rest } else { tool.protocol };
        let step = StepInfo { id: tool.name, tool, protocol, ..StepInfo::DEFAULT };
        let mut job = Self::idle(client, None, vec![step].into());
        job.given.inputs[0] = Some(arguments);
        job
    }

    fn idle(
        client: &'a Client,
        recipe: Option<&'static RecipeInfo>,
        steps: Cow<'static, [StepInfo]>,
    ) -> Self {
        let given = Given { inputs: vec![None; steps.len()], ..Given::default() };
        let indices = steps.iter().enumerate().map(|(index, step)| (step.id, index)).collect();
        let (outputs, page, refusal, options) = Default::default();
        Self { client, recipe, steps, indices, given, outputs, page, refusal, options }
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.indices.get(id).copied()
    }

    /// Whether a field of `x-output` may hold a header or a content block.
    pub fn outputs_more_than_values(&self) -> bool {
        self.outputs.iter().any(|it| it.path.contains("#headers") || it.path.contains("#content"))
    }

    /// Makes the event only if someone listens, since its result may have to be parsed.
    pub fn report<'e>(&self, event: impl FnOnce() -> Event<'e>) {
        if let Some(observer) = &self.options.observer {
            observer(event());
        }
    }
}
