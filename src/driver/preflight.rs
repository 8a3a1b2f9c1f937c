//! Decides how each step is sent, and refuses a run that could not finish.

use std::sync::Arc;

use agentbind_core::plan::{Server, Step};
use agentbind_core::recipe::path::{INPUT, ITEM};
use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::wire::is_header_name;
use agentbind_core::recipe::{ExternalCall, Protocol};

use super::job::Job;
use super::readers::Readers;
use super::run_log::RunLog;
use super::until::Until;
use crate::Client;
use crate::cause::Cause;
use crate::error::Error;
use crate::hooks::Recipe;
use crate::machine::{Schedule, Sending, Setup, StepSetup, Stop};
use crate::secret::Credential;
use crate::transport::AnyTransport;
use crate::transport::layout::header_fault;

/// Where a step that is going to run is sent.
pub(super) struct Target<'a> {
    pub transport: &'a AnyTransport,
    pub until: Option<&'a Until>,
    sending: Sending<'a>,
}

impl<'a> Sending<'a> {
    fn of(job: &Job<'a>, step: &'a Step) -> Result<Self, Cause> {
        let (client, tool, own) = (job.client, &*step.tool, step.tool.route.as_deref());
        let protocol =
            if client.sends_over_mcp(tool) { Protocol::Mcp } else { job.protocol_of(step) };
        let text = client.route_of(tool).filter(|_| protocol == Protocol::Rest);
        let route = text.map(Route::parse).transpose().map_err(|error| Cause::Options {
            message: format!("the route of `{}` is wrong: {error}", tool.name),
        })?;
        // The catalog's marks already weigh its own route against any override.
        let (read_only, idempotent) = match route {
            Some(route) if text != own => {
                (route.method.is_read_only(), route.method.is_idempotent())
            }
            _ => (false, false),
        };
        let marks_apply = tool.route.is_none() || text.is_none() || text == own;
        let read_only = read_only || marks_apply && tool.read_only;
        let repeatable = read_only || idempotent || marks_apply && tool.idempotent;
        Ok(Self { protocol, route, read_only, repeatable })
    }

    fn lacks_route(&self) -> bool {
        self.protocol == Protocol::Rest && self.route.is_none()
    }
}

/// The target of each step that is to run, at the step's index, and the terms for the machine.
pub(super) fn prepare<'a>(
    job: &'a Job<'_>,
    readers: &Readers<'_>,
    log: &mut RunLog<'_>,
) -> Result<(Vec<Option<Target<'a>>>, Setup<'a>), Error> {
    readers.note_given_secrets(log);
    let targets = targets(job).map_err(|stop| log.not_started(stop))?;
    let step = |target: &Target<'a>| StepSetup {
        sending: target.sending,
        until: target.until.map(|it| &*it.done),
        has_stand_ins: false,
    };
    let setup = Setup {
        recipe: &job.recipe,
        given: &job.given,
        steps: targets.iter().map(|it| it.as_ref().map(step)).collect(),
        secrets: &job.client.secret_parameters,
        overlap: job.client.overlap,
        max_calls: job.client.max_calls,
        is_ordered: true,
    };
    Ok((targets, setup))
}

fn targets<'a>(job: &'a Job<'_>) -> Result<Vec<Option<Target<'a>>>, Stop> {
    let runs: Vec<_> = job.given.parameters.iter().map(Option::is_some).collect();
    job.refusal.clone().map_or(Ok(()), Err).map_err(Stop::of_run)?;
    check_tier(job).and_then(|()| check_options(job, &runs)).map_err(Stop::of_run)?;
    let target = |index| target(job, index).map_err(Stop::at(index));
    let targets = (0..runs.len()).map(|index| runs[index].then(|| target(index)).transpose());
    let targets: Vec<_> = targets.collect::<Result<_, _>>()?;
    check_headers(job, &targets).map_err(Stop::of_run)?;
    Ok(targets)
}

fn check_headers(job: &Job<'_>, targets: &[Option<Target<'_>>]) -> Result<(), Cause> {
    let requests = || targets.iter().flatten().filter(|it| it.sending.protocol == Protocol::Rest);
    let has_request = requests().next().is_some();
    let has_one_origin = || {
        let live = requests().filter(|it| !it.transport.server.is_offline);
        let mut origins = live.map(|it| origin(it.transport));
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

fn target<'a>(job: &'a Job<'_>, index: usize) -> Result<Target<'a>, Cause> {
    let step = &job.steps[index];
    let sending = Sending::of(job, step)?;
    let transport = admit(job, step, sending)?;
    let until = job.options.polling.iter().rfind(|until| until.step == index);
    // A mock may stand for a route that is safe to repeat.
    if (until.is_some() || !step.until.is_empty()) && !sending.repeatable && !sending.lacks_route()
    {
        let tool = &step.tool.name;
        let message = format!("it cannot be polled, as `{tool}` is not read-only or idempotent");
        return Err(Cause::Options { message });
    }
    if step.paging().is_some_and(|it| it.turn.follows_urls()) && sending.protocol != Protocol::Rest
    {
        return Err(Cause::Paging { reason: "a URL is followed only over REST".to_owned() });
    }
    Ok(Target { transport, until, sending })
}

fn admit<'a>(job: &Job<'a>, step: &Step, sending: Sending<'_>) -> Result<&'a AnyTransport, Cause> {
    let client = job.client;
    client.guarded(|guard| guard.check(&step.tool, sending.protocol))?;
    let is_paid =
        job.terms.payer(&step.id) == ExternalCall::ByoKey || sending.protocol == Protocol::Model;
    if is_paid && !client.allows_byo_key {
        return Err(Cause::NoConsent);
    }
    let transport = client.transport_for(&step.tool, sending.protocol);
    if sending.lacks_route() && !transport.is_some_and(|it| it.server.is_offline) {
        return Err(Cause::NoRoute);
    }
    let transport = transport.ok_or(Cause::NoTransport { protocol: sending.protocol })?;
    match &step.tool.wire.server {
        Some(Server::Elsewhere(server)) if !transport.server.backend.reaches(server) => {
            Err(Cause::NoServer { server: server.clone() })
        }
        _ => transport
            .server
            .backend
            .obstacle(&step.tool)
            .map_or(Ok(transport), |message| Err(Cause::Options { message })),
    }
}

fn check_tier(job: &Job<'_>) -> Result<(), Cause> {
    match (job.terms.tier, job.client.tier) {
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
        let is_ours = Arc::ptr_eq(&job.recipe, &until.recipe);
        if !is_ours || !runs[until.step] {
            return refuse("poll", &until.recipe.plan.steps[until.step].id);
        }
    }
    let assumed = job.options.assumed.iter().map(|(step, _)| ("assume the outcome of", step));
    for (what, step) in job.options.repeat.iter().map(|step| ("repeat", step)).chain(assumed) {
        if !job.index_of(step).is_some_and(|index| runs[index]) {
            return refuse(what, step);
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

fn reads_a_result(step: &Step) -> bool {
    let mut paths = step.paths().map(|(path, _)| path).chain(step.element_paths());
    paths.any(|path| ![INPUT, ITEM].contains(&&*path.step))
}

/// Previews a run of the whole recipe, as if each call took the same time.
#[doc(hidden)]
pub fn preview<'a>(client: &'a Client, recipe: &'a Arc<Recipe>) -> Result<Preview<'a>, Cause> {
    let job = Job::recipe(client, recipe, Vec::new());
    let sendings: Vec<_> =
        recipe.plan.steps.iter().map(|step| Sending::of(&job, step)).collect::<Result<_, _>>()?;
    let mut schedule = Schedule::new(&job, &|index| Some(sendings[index].read_only));
    let planned = |index: usize| StepPreview {
        index,
        sending: sendings[index],
        reads_a_result: reads_a_result(&recipe.plan.steps[index]),
        obstacle: admit(&job, &recipe.plan.steps[index], sendings[index]).err(),
    };
    let stages = std::iter::from_fn(|| {
        let stage: Vec<_> = std::iter::from_fn(|| schedule.next()).map(planned).collect();
        stage.iter().for_each(|step| schedule.finish(step.index));
        (!stage.is_empty()).then_some(stage)
    });
    Ok(Preview { stages: stages.collect(), obstacle: check_tier(&job).err() })
}
