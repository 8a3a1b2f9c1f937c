//! Decides how each step is sent, and refuses a run that could not finish.

use std::sync::Arc;

use agentbind_core::plan::{Action, Server, Step};
use agentbind_core::recipe::path::{INPUT, ITEM};
use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::wire::is_header_name;
use agentbind_core::recipe::{ExternalCall, Protocol};

use super::job::Job;
use super::readers::Readers;
use super::run_log::RunLog;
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
    sending: Sending<'a>,
}

impl<'a> Sending<'a> {
    /// That of each step which is to run. One that makes no call itself writes if any inside it does,
    /// or needs approval.
    fn of_all(job: &'a Job<'_>) -> Result<ByStep<Self>, Stop> {
        let steps = &job.steps;
        let mut all: Vec<Option<Self>> = vec![None; steps.len()];
        for index in (0..steps.len()).rev().filter(|&it| job.runs(it)) {
            let (step, mut inside) = (&steps[index], steps.inside(index));
            let read_only = inside
                .all(|it| all[it].is_some_and(|it| it.read_only) && steps[it].approve.is_none());
            all[index] = Some(match step.action {
                Action::Call => Self::of(job, step).map_err(Stop::at(index))?,
                _ => Self::without_request(read_only),
            });
        }
        Ok(all)
    }

    fn without_request(read_only: bool) -> Self {
        let (protocol, repeatable) = (Protocol::Mcp, read_only);
        Self { protocol, route: None, read_only, repeatable, idempotency_key: None }
    }

    fn of<'j: 'a>(job: &Job<'j>, step: &'a Step) -> Result<Self, Cause> {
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
        let takes_key = marks_apply && protocol == Protocol::Rest;
        let idempotency_key = tool.wire.idempotency_key.as_deref().filter(|_| takes_key);
        Ok(Self { protocol, route, read_only, repeatable, idempotency_key })
    }

    fn lacks_route(&self) -> bool {
        self.protocol == Protocol::Rest && self.route.is_none()
    }
}

/// The target of each step that is to be sent, at the step's index, and the terms for the machine.
pub(super) fn prepare<'a>(
    job: &'a Job<'_>,
    readers: &Readers<'_>,
    log: &mut RunLog<'_>,
) -> Result<(Vec<Option<Target<'a>>>, Setup<'a>), Error> {
    readers.note_given_secrets(log);
    let (sendings, targets) = targets(job).map_err(|stop| log.not_started(stop))?;
    Ok((targets, setup(job, sendings)))
}

/// The same for one step, whatever would become of the others.
pub(super) fn prepare_step<'a>(
    job: &'a Job<'_>,
    index: usize,
) -> Result<(ByStep<Target<'a>>, Setup<'a>), Cause> {
    let sendings = Sending::of_all(job).map_err(|stop| *stop.cause)?;
    let mut targets: ByStep<_> = sendings.iter().map(|_| None).collect();
    targets[index] = sendings[index].map(|it| target(job, index, it)).transpose()?;
    Ok((targets, setup(job, sendings)))
}

/// How a step that makes calls is sent.
pub(crate) fn sending<'a>(job: &'a Job<'_>, index: usize) -> Option<Sending<'a>> {
    Sending::of(job, &job.steps[index]).ok()
}

fn setup<'a>(job: &'a Job<'_>, sendings: ByStep<Sending<'a>>) -> Setup<'a> {
    let step = |(index, sending): (usize, Option<Sending<'a>>)| {
        let until = job.until(index).map(|it| &*it.done);
        Some(StepSetup { sending: sending?, until, has_stand_ins: false })
    };
    Setup {
        all: &job.steps,
        given: &job.given,
        steps: sendings.into_iter().enumerate().map(step).collect(),
        secrets: &job.client.secret_parameters,
        overlap: job.client.overlap,
        max_calls: job.client.max_calls,
        is_ordered: true,
        is_undoing: job.options.is_undoing,
        salt: None,
    }
}

type ByStep<T> = Vec<Option<T>>;

fn targets<'a>(job: &'a Job<'_>) -> Result<(ByStep<Sending<'a>>, ByStep<Target<'a>>), Stop> {
    job.refusal.clone().map_or(Ok(()), Err).map_err(Stop::of_run)?;
    check_tier(job).and_then(|()| check_options(job)).map_err(Stop::of_run)?;
    let (steps, options) = (&job.steps, &job.options);
    let sendings = Sending::of_all(job)?;
    let target = |(index, sending): (usize, &Option<Sending<'a>>)| {
        let (step, has_approver) = (
            &steps[index],
            options.approver.is_some() || options.has_journal() || options.has_approver_elsewhere,
        );
        // An undo needs no other server. That of its own step must be the one that was written to.
        let is_needed = match options.is_undoing {
            true => steps.is_undo(index) || step.undo.is_some(),
            false => !steps.is_undo(index),
        };
        match sending.filter(|_| is_needed) {
            Some(_) if step.approve.is_some() && !has_approver => Err(Cause::NoApprover),
            Some(sending) if step.action == Action::Call => target(job, index, sending).map(Some),
            _ => Ok(None),
        }
        .map_err(Stop::at(index))
    };
    let targets: Vec<_> = sendings.iter().enumerate().map(target).collect::<Result<_, _>>()?;
    check_headers(job, &targets).map_err(Stop::of_run)?;
    Ok((sendings, targets))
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

fn target<'a>(job: &'a Job<'_>, index: usize, sending: Sending<'a>) -> Result<Target<'a>, Cause> {
    let (step, until) = (&job.steps[index], job.until(index));
    let transport = admit(job, index, sending)?;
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
    Ok(Target { transport, sending })
}

fn admit<'a>(job: &Job<'a>, index: usize, sending: Sending<'_>) -> Result<&'a AnyTransport, Cause> {
    let (client, step) = (job.client, &job.steps[index]);
    client.guarded(|guard| guard.check(&step.tool, sending.protocol))?;
    let is_paid =
        job.steps.payer(index) == ExternalCall::ByoKey || sending.protocol == Protocol::Model;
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
    let inner = job.steps.iter().filter_map(Step::inner).map(|it| it.terms.tier);
    match (inner.fold(job.terms.tier, Option::max), job.client.tier) {
        (Some(required), Some(held)) if held < required => Err(Cause::Tier { required, held }),
        _ => Ok(()),
    }
}

fn check_options(job: &Job<'_>) -> Result<(), Cause> {
    let refuse = |what, step: &str| {
        Err(Cause::Options {
            message: format!("cannot {what} `{step}`, which is not a step of this run"),
        })
    };
    for until in &job.options.polling {
        let is_ours = Arc::ptr_eq(&job.recipe, &until.recipe);
        if !is_ours || !job.runs(until.step) {
            return refuse("poll", &until.recipe.plan.steps[until.step].id);
        }
    }
    let assumed = job.options.assumed.iter().map(|(step, _)| ("assume the outcome of", step));
    for (what, step) in job.options.repeat.iter().map(|step| ("repeat", step)).chain(assumed) {
        if !job.index_of(step).is_some_and(|index| job.runs(index)) {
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
    /// The steps that call a tool which writes, by their index among all those of the run.
    pub(crate) writes: Vec<usize>,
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
    let steps = &job.steps;
    let mut sendings = Vec::new();
    // Those of its own steps are made again, so that they borrow from the recipe and not from the job.
    let all = Sending::of_all(&job).map_err(|stop| *stop.cause)?;
    for (step, all) in recipe.plan.steps.iter().zip(all.iter().flatten()) {
        sendings.push(match step.action {
            Action::Call => Sending::of(&job, step)?,
            _ => Sending::without_request(all.read_only),
        });
    }
    let mut schedule = Schedule::new(&job, &|index| Some(sendings[index].read_only));
    let obstacle = |index: usize| {
        admit(&job, index, all[index].filter(|_| steps[index].action == Action::Call)?).err()
    };
    let planned = |index: usize| StepPreview {
        index,
        sending: sendings[index],
        reads_a_result: reads_a_result(&steps[index]),
        obstacle: steps.below(index).into_iter().find_map(obstacle),
    };
    let stages = std::iter::from_fn(|| {
        let stage: Vec<_> = std::iter::from_fn(|| schedule.next()).map(planned).collect();
        stage.iter().for_each(|step| schedule.finish(step.index));
        (!stage.is_empty()).then_some(stage)
    });
    let is_write = |&index: &usize| {
        steps[index].action == Action::Call && all[index].is_some_and(|it| !it.read_only)
    };
    let every = (0..recipe.plan.steps.len()).flat_map(|it| steps.below(it));
    let writes = every.filter(is_write).collect();
    Ok(Preview { stages: stages.collect(), writes, obstacle: check_tier(&job).err() })
}
