//! What a caller asks of the driver: a plan, its input and the options of one run.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use agentbind_core::credential::is_credential;
use agentbind_core::plan::{Plan, Step};
use agentbind_core::recipe::Protocol;
use agentbind_core::recipe::path::Facet;
use serde_json::{Map, Value};

use super::event::Event;
use super::host::Host;
use super::until::Until;
use crate::Client;
use crate::approval::{Approval, Decision};
use crate::cause::Cause;
use crate::clock::Clock;
use crate::file::target::Target;
use crate::hooks::Recipe;
use crate::json::Json;
use crate::lock::lock;
use crate::machine::{Given, Steps, UNDO};
use crate::secret::Credential;
use crate::transport::stream::Outlet;
use crate::transport::transfer::Sink;
use crate::transport::{Boxed, Reply};

/// A recipe, one of its steps or a lone tool. To the machine each is a list of steps.
pub(crate) struct Job<'a> {
    pub client: &'a Client,
    pub recipe: Arc<Recipe>,
    /// Its own, and then those inside them and their undos.
    pub steps: Steps,
    indices: BTreeMap<String, usize>,
    pub given: Given,
    /// Why it cannot run, if that is known already.
    pub refusal: Option<Cause>,
    pub options: Options<'a>,
}

type Observer<'a> = Box<dyn Fn(Event<'_>) + Send + Sync + 'a>;
type OnItem<'a> = Box<dyn Fn(&Json) + Send + Sync + 'a>;

/// The caller's handler of approvals. A closure that returns a boxed future would make `Job` invariant.
pub(crate) trait Approver: Send + Sync {
    fn decide(&self, approval: Approval) -> Boxed<'_, Option<Decision>>;
}

impl<Handler, F> Approver for (Mutex<Handler>, PhantomData<fn() -> F>)
where
    Handler: FnMut(Approval) -> F + Send,
    F: Future<Output = Option<Decision>> + Send,
{
    fn decide(&self, approval: Approval) -> Boxed<'_, Option<Decision>> {
        Box::pin(lock(&self.0)(approval))
    }
}

/// Where the caller wants a download.
pub(crate) enum Destination<'a> {
    /// They take JSON, in which a large file would be only a handle.
    Memory,
    /// They save it from the output.
    Later,
    Target(Target),
    Writer(Arc<dyn Sink + 'a>),
}

#[derive(Default)]
pub(crate) struct Options<'a> {
    pub state_file: Option<PathBuf>,
    pub host: Option<Arc<Host>>,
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
    pub approver: Option<Box<dyn Approver + 'a>>,
    /// Whether the run is only checked here, and will be able to wait where it is run.
    pub has_approver_elsewhere: bool,
    pub is_undoing: bool,
    pub destination: Option<Destination<'a>>,
    /// Where the items of a lone tool's stream go as they come.
    pub outlet: Option<Arc<Outlet>>,
    /// The same for a caller who takes each at once, as JSON.
    pub on_item: Option<OnItem<'a>>,
}

impl Options<'_> {
    pub fn has_journal(&self) -> bool {
        self.state_file.is_some() || self.host.is_some()
    }

    pub fn clock(&self) -> Clock {
        self.host.as_ref().map(|it| it.clock.clone()).unwrap_or_default()
    }

    pub fn add_header(&mut self, name: &str, value: &str, may_be_secret: bool) {
        self.headers.push(Credential {
            is_secret: may_be_secret && is_credential(name, value),
            is_numbered: may_be_secret,
            ..Credential::secret(&name.to_ascii_lowercase(), value)
        });
    }

    pub fn repeats(&self, step: &str) -> bool {
        self.repeat.iter().any(|named| covers(named, step))
    }

    /// `Some` if the step's write in doubt is said to have taken effect, with its result if that is known.
    pub fn assumes(&self, step: &str) -> Option<Option<&Json>> {
        Some(self.assumed.iter().rfind(|(named, _)| covers(named, step))?.1.as_ref())
    }
}

/// Whether a step that the caller names is this one, runs it, or has it as its undo.
pub(super) fn covers(named: &str, step: &str) -> bool {
    step.strip_prefix(named).is_some_and(|rest| ["", UNDO].contains(&rest) || rest.starts_with('/'))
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
    pub fn from_json(client: &'a Client, recipe: &Arc<Recipe>, input: impl Into<Json>) -> Self {
        let given = Given { is_untyped: true, ..Given::whole(&recipe.plan, input.into()) };
        Self { given, ..Self::idle(client, recipe) }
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
        let steps = Steps::of(recipe);
        let given = Given { parameters: vec![None; recipe.plan.steps.len()], ..Given::default() };
        let indices =
            steps.iter().enumerate().map(|(index, step)| (step.id.clone(), index)).collect();
        Self {
            client,
            recipe: recipe.clone(),
            steps,
            indices,
            given,
            refusal: None,
            options: Options::default(),
        }
    }

    /// Whether the step is part of this run.
    pub fn runs(&self, index: usize) -> bool {
        let outermost = self.steps.outwards(self.steps.undone_by(index).unwrap_or(index)).last();
        outermost.is_some_and(|it| self.given.parameters[it].is_some())
    }

    /// Visits each parameter that the caller gives or the recipe fixes.
    pub fn each_parameter(&self, visit: &mut dyn FnMut(&Step, &str, &Value)) {
        for index in (0..self.steps.len()).filter(|&it| self.runs(it)) {
            let (step, given) =
                (&self.steps[index], self.parameters(index).map(|it| it.to_value()));
            let given = given.iter().filter_map(Value::as_object).flatten();
            given.chain(&step.fixed).for_each(|(name, value)| visit(step, name, value));
        }
    }

    /// The caller's share. For a step inside another recipe, that is under its id in its caller's.
    fn parameters(&self, index: usize) -> Option<Json> {
        match self.steps.caller(index) {
            Some(caller) => self.parameters(caller)?.get(self.steps[index].id.rsplit('/').next()?),
            None => self.given.parameters.get(index)?.clone(),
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

    /// The caller's own condition for polling the step.
    pub fn until(&self, index: usize) -> Option<&Until> {
        self.options.polling.iter().rfind(|until| until.step == index)
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.indices.get(id).copied()
    }

    /// Whether a field of `x-output` may hold a header or a content block.
    pub fn outputs_more_than_values(&self) -> bool {
        let inner = self.steps.iter().filter_map(Step::inner).flat_map(|it| &it.outputs);
        let mut paths = self.outputs.iter().chain(inner).flat_map(|it| it.value.paths());
        self.given.is_whole && paths.any(|it| matches!(it.facet, Facet::Headers | Facet::Content))
    }

    /// Makes the event only if someone listens, since its result may have to be parsed.
    pub fn report<'e>(&self, event: impl FnOnce() -> Event<'e>) {
        if let Some(observer) = &self.options.observer {
            observer(event());
        }
    }
}
