//! Decides how each step is sent, and refuses a run that could not finish.

use agentbind_core::recipe::condition::Truth;
use agentbind_core::recipe::path::{INPUT, ITEM};
use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::wire::is_header_name;

use super::program::{Program, Test};
use super::schedule::Schedule;
use super::{Failure, Job};
use crate::Client;
use crate::recipe::checked::Checked;
use crate::recipe::{
    Cause, ExternalCall, Protocol, RecipeInfo, Server, StepInfo, Tolerated, Until,
};
use crate::secret::Credential;
use crate::transport::layout::header_fault;
use crate::transport::{self, AnyTransport, ErrorKind, Reply};

/// How a client sends a step.
#[derive(Clone, Copy, Debug)]
pub struct Sending<'a> {
    /// The step's protocol, unless the client moves its tool to MCP.
    pub protocol: Protocol,
    /// The route, for a REST call that has one.
    pub route: Option<Route<'a>>,
    /// Whether it may overlap others.
    pub read_only: bool,
    /// Whether it may be sent twice.
    pub repeatable: bool,
}

impl<'a> Sending<'a> {
    fn of(client: &'a Client, step: &StepInfo) -> Result<Self, Cause> {
        let tool = step.tool;
        let protocol = if client.sends_over_mcp(tool) { Protocol::Mcp } else { step.protocol };
        let text = client.route_of(tool).filter(|_| protocol == Protocol::Rest);
        let route = text.map(Route::parse).transpose().map_err(|error| Cause::Options {
            message: format!("the route of `{}` is wrong: {error}", tool.name),
        })?;
        // The catalog's marks already weigh its own route against any override.
        let (read_only, idempotent) = match route {
            Some(route) if text != tool.route => {
                (route.method.is_read_only(), route.method.is_idempotent())
            }
            _ => (false, false),
        };
        let marks_apply = tool.route.is_none() || text.is_none() || text == tool.route;
        let read_only = read_only || marks_apply && tool.read_only;
        let repeatable = read_only || idempotent || marks_apply && tool.idempotent;
        Ok(Self { protocol, route, read_only, repeatable })
    }

    fn lacks_route(&self) -> bool {
        self.protocol == Protocol::Rest && self.route.is_none()
    }
}

/// A step that is going to run.
pub(super) struct Task<'a> {
    pub index: usize,
    pub step: &'a StepInfo,
    pub sending: Sending<'a>,
    pub transport: &'a AnyTransport,
    pub until: Option<&'a Until>,
    /// Those of `x-until`.
    conditions: Vec<Test>,
}

impl Task<'_> {
    pub fn is_write(&self) -> bool {
        !self.sending.read_only && self.sending.protocol != Protocol::Model
    }

    pub fn is_polled(&self) -> bool {
        self.until.is_some() || !self.conditions.is_empty()
    }

    /// Whether the result of a call meets all that the step is polled for.
    pub fn is_done(&self, result: &Checked) -> Result<Truth, Cause> {
        Ok(match self.judge(&result.reply)? {
            Truth::True => self.until.is_none_or(|it| (it.done)(result)).into(),
            other => other,
        })
    }

    /// The first answer of `x-until` that is not true, if there is one.
    pub fn judge(&self, reply: &Reply) -> Result<Truth, Cause> {
        let mut answers = self.conditions.iter().map(|it| it.judge(reply));
        answers.find(|it| !matches!(it, Ok(Truth::True))).unwrap_or(Ok(Truth::True))
    }

    /// The status of an MCP endpoint, or a JSON-RPC error, says nothing of the tool's own answer.
    pub fn tolerates(&self, error: &transport::Error) -> bool {
        self.step.tolerate.iter().any(|tolerated| match *tolerated {
            Tolerated::Status(status) => {
                self.sending.protocol == Protocol::Rest && error.own_status() == Some(status)
            }
            Tolerated::Refused => {
                matches!(error.kind(), ErrorKind::Refused | ErrorKind::Declined)
                    && error.status().is_none()
                    && error.code().is_none()
            }
            _ => false,
        })
    }
}

/// A task for each step of the job that is to run, at the step's index.
pub(super) fn tasks<'a>(job: &'a Job<'_>, runs: &[bool]) -> Result<Vec<Option<Task<'a>>>, Failure> {
    check_tier(job.client, job.recipe).map_err(Failure::of_run)?;
    check_options(job, runs).map_err(Failure::of_run)?;
    let task = |index| task(job, index).map_err(Failure::at(index));
    let tasks = (0..runs.len()).map(|index| runs[index].then(|| task(index)).transpose());
    let tasks: Vec<_> = tasks.collect::<Result<_, _>>()?;
    check_headers(job, &tasks).map_err(Failure::of_run)?;
    Ok(tasks)
}

fn check_headers(job: &Job<'_>, tasks: &[Option<Task<'_>>]) -> Result<(), Cause> {
    let requests = || tasks.iter().flatten().filter(|task| task.sending.protocol == Protocol::Rest);
    let has_request = requests().next().is_some();
    let has_one_origin = || {
        let live = requests().filter(|task| !task.transport.server.is_offline);
        let mut origins = live.map(|task| origin(task.transport));
        origins.next().is_none_or(|first| origins.all(|it| it == first))
    };
    for Credential { name, value, is_secret, .. } in &job.options.headers {
        let fault = match header_fault(value) {
            _ if !is_header_name(name) => "has a name that no header can have",
            Some(fault) => fault,
            None if !has_request => "is for REST requests, and this run makes none",
            None if *is_secret && !has_one_origin() => {
                "is a credential, and this run has REST servers of several origins; set it on the transport of one"
            }
            None => continue,
        };
        return Err(Cause::Options {
            message: format!("the header `{}` {fault}", name.escape_debug()),
        });
    }
    Ok(())
}

/// The scheme, host and port of a transport's server. One that names none is like no other.
fn origin(transport: &AnyTransport) -> String {
    match &transport.server.identity {
        Some(url) => url.split(['/', '?']).take(3).collect(),
        None => format!("{:p}", std::ptr::from_ref(transport).cast::<()>()),
    }
}

fn task<'a>(job: &'a Job<'_>, index: usize) -> Result<Task<'a>, Cause> {
    let step = &job.steps[index];
    let sending = Sending::of(job.client, step)?;
    let transport = admit(job.client, step, sending)?;
    let until = job.options.polling.iter().rfind(|until| until.step == index);
    // A mock may stand for a route that is safe to repeat.
    if (until.is_some() || !step.until.is_empty()) && !sending.repeatable && !sending.lacks_route()
    {
        let tool = step.tool.name;
        let message = format!("it cannot be polled, as `{tool}` is not read-only or idempotent");
        return Err(Cause::Options { message });
    }
    if step.paging().is_some_and(|it| it.turn.follows_urls()) && sending.protocol != Protocol::Rest
    {
        return Err(Cause::Paging { reason: "a URL is followed only over REST".to_owned() });
    }
    Ok(Task { index, step, sending, transport, until, conditions: Test::all(step.until) })
}

fn admit<'a>(
    client: &'a Client,
    step: &StepInfo,
    sending: Sending<'_>,
) -> Result<&'a AnyTransport, Cause> {
    client.guarded(|guard| guard.check(step.tool, sending.protocol))?;
    let is_paid = step.external_call == ExternalCall::ByoKey || sending.protocol == Protocol::Model;
    if is_paid && !client.allows_byo_key {
        return Err(Cause::NoConsent);
    }
    let transport = client.transport_for(step.tool, sending.protocol);
    if sending.lacks_route() && !transport.is_some_and(|it| it.server.is_offline) {
        return Err(Cause::NoRoute);
    }
    let transport = transport.ok_or(Cause::NoTransport { protocol: sending.protocol })?;
    match step.tool.server {
        Some(Server::Elsewhere(server)) if !transport.server.backend.reaches(server) => {
            Err(Cause::NoServer { server })
        }
        _ => transport
            .server
            .backend
            .obstacle(step.tool)
            .map_or(Ok(transport), |message| Err(Cause::Options { message })),
    }
}

fn check_tier(client: &Client, recipe: Option<&RecipeInfo>) -> Result<(), Cause> {
    match (recipe.map(|recipe| recipe.required_tier), client.tier) {
        (Some(required), Some(held)) if held < required => Err(Cause::Tier { required, held }),
        _ => Ok(()),
    }
}

fn check_options(job: &Job<'_>, runs: &[bool]) -> Result<(), Cause> {
    let refuse = |what, step: &str| {
        Err(Cause::Options {
            message: format!("cannot {what} `{step}`, which is not a step of this run"),
        })
    };
    for until in &job.options.polling {
        let is_ours = job.recipe.is_some_and(|recipe| std::ptr::eq(recipe, until.recipe));
        if !is_ours || !runs[until.step] {
            return refuse("poll", until.recipe.steps[until.step].id);
        }
    }
    for step in &job.options.repeat {
        if !job.index_of(step).is_some_and(|index| runs[index]) {
            return refuse("repeat", step);
        }
    }
    Ok(())
}

/// What a run would do, found without a call.
#[derive(Debug)]
pub struct Preview<'a> {
    /// The steps in the order that they start. Those of one stage overlap.
    pub stages: Vec<Vec<StepPreview<'a>>>,
    /// Why the recipe as a whole would be refused.
    pub obstacle: Option<Cause>,
}

/// A step of a [`Preview`].
#[derive(Debug)]
pub struct StepPreview<'a> {
    /// Its place in the file.
    pub index: usize,
    /// How it would be sent.
    pub sending: Sending<'a>,
    /// Whether its arguments, or whether it runs, depend on the result of another step.
    pub reads_a_result: bool,
    /// Why it would be refused.
    pub obstacle: Option<Cause>,
}

fn reads_a_result(step: &StepInfo) -> bool {
    let program = Program::of(step);
    let mut paths = program.paths().map(|(path, _)| path).chain(program.element_paths());
    paths.any(|path| ![INPUT, ITEM].contains(&path.step))
}

/// Previews a run of the whole recipe, as if each call took the same time.
#[doc(hidden)]
pub fn preview<'a>(client: &'a Client, recipe: &'static RecipeInfo) -> Result<Preview<'a>, Cause> {
    let job = Job::recipe(client, recipe, Vec::new());
    let sendings: Vec<_> =
        recipe.steps.iter().map(|step| Sending::of(client, step)).collect::<Result<_, _>>()?;
    let mut schedule = Schedule::new(&job, |index| Some(sendings[index].read_only));
    let planned = |index: usize| StepPreview {
        index,
        sending: sendings[index],
        reads_a_result: reads_a_result(&recipe.steps[index]),
        obstacle: admit(client, &recipe.steps[index], sendings[index]).err(),
    };
    let stages = std::iter::from_fn(|| {
        let stage: Vec<_> = std::iter::from_fn(|| schedule.start_next()).map(planned).collect();
        stage.iter().for_each(|step| schedule.finish(step.index));
        (!stage.is_empty()).then_some(stage)
    });
    Ok(Preview { stages: stages.collect(), obstacle: check_tier(client, Some(recipe)).err() })
}
