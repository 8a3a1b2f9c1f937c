//! The engine's input, a `Job`, and its output, the result of each step.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::Client;
use crate::exact::{self, Exact};
use crate::recipe::checked::Checked;
use crate::recipe::{Event, Protocol, RecipeInfo, StepInfo, ToolInfo, Until};
use crate::secret::Credential;
use crate::transport::Reply;

/// A recipe, one of its steps or a lone tool. To the engine each is a list of steps.
pub(crate) struct Job<'a> {
    pub client: &'a Client,
    pub recipe: Option<&'static RecipeInfo>,
    pub steps: Cow<'static, [StepInfo]>,
    /// The caller's parameters for each step. `None` for a step that is not to run.
    pub inputs: Vec<Option<Value>>,
    /// The results that the caller supplies for steps that are not to run.
    pub given: Vec<(usize, Value)>,
    pub options: Options<'a>,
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
    pub fn recipe(
        client: &'a Client,
        recipe: &'static RecipeInfo,
        inputs: Vec<(&str, Value)>,
    ) -> Self {
        let mut job = Self::idle(client, Some(recipe), recipe.steps.into());
        job.inputs.fill(Some(Value::Null));
        for (id, input) in inputs {
            let index = job.index_of(id).expect("inputs are for steps of the recipe");
            job.inputs[index] = Some(input);
        }
        job
    }

    pub fn step(
        client: &'a Client,
        recipe: &'static RecipeInfo,
        index: usize,
        parents: Vec<(usize, Value)>,
        input: Value,
    ) -> Self {
        let mut job = Self::idle(client, Some(recipe), recipe.steps.into());
        job.inputs[index] = Some(input);
        job.given = parents;
        job
    }

    pub fn tool(client: &'a Client, tool: &'static ToolInfo, arguments: Value) -> Self {
        let only_rest_is_left =
            client.transport_for(tool, tool.protocol).is_none() && client.route_of(tool).is_some();
        let protocol = if only_rest_is_left { Protocol::Rest } else { tool.protocol };
        let step = StepInfo { id: tool.name, tool, protocol, ..StepInfo::DEFAULT };
        let mut job = Self::idle(client, None, vec![step].into());
        job.inputs[0] = Some(arguments);
        job
    }

    fn idle(
        client: &'a Client,
        recipe: Option<&'static RecipeInfo>,
        steps: Cow<'static, [StepInfo]>,
    ) -> Self {
        let inputs = vec![None; steps.len()];
        Self { client, recipe, steps, inputs, given: Vec::new(), options: Options::default() }
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.steps.iter().position(|step| step.id == id)
    }

    /// Makes the event only if someone listens, since its result may have to be parsed.
    pub fn report<'e>(&self, event: impl FnOnce() -> Event<'e>) {
        if let Some(observer) = &self.options.observer {
            observer(event());
        }
    }
}

/// The result of each step that ran, in file order.
pub struct Outputs(pub(super) Vec<(&'static str, Option<Checked>)>);

impl Outputs {
    /// Moves out the result of the step at `index`, whose tool's output type is `T`.
    pub fn take<T: Exact + 'static>(&mut self, index: usize) -> T {
        self.0[index].1.take().expect("a run that succeeds has every result").take()
    }

    pub(crate) fn take_only<T: Exact + 'static>(&mut self) -> T {
        let index = self.0.iter().position(|(_, reply)| reply.is_some());
        self.take(index.unwrap_or_default())
    }

    pub(crate) fn replies(&self) -> exact::Map<Reply> {
        self.0
            .iter()
            .filter_map(|(id, it)| Some(((*id).to_owned(), it.as_ref()?.reply.clone())))
            .collect()
    }

    pub(crate) fn take_all(&mut self) -> Map<String, Value> {
        self.0
            .drain(..)
            .filter_map(|(id, reply)| Some((id.to_owned(), reply?.reply.json.into_value())))
            .collect()
    }
}
