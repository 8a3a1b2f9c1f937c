//! Opens a run's state file, sees that it is of this run, and finds out what is left to do.
//!
//! Nothing is written until the run is known to be able to go on.

use std::path::Path;

use agentbind_core::credential::names_credential;
use agentbind_core::recipe::Protocol;
use serde_json::{Value, json};

use super::job::Job;
use super::preflight::Target;
use super::replay::{Forecast, Saved};
use super::run_log::RunLog;
use crate::cause::Cause;
use crate::error::Error;
use crate::journal::Journal;
use crate::machine::{Machine, Sending, Setup, Stop};
use crate::secret::{Credential, Secrets};

/// What is left of one step of a run. See [`Run::dry_run`](crate::Run::dry_run).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remaining {
    /// The id of the step. One that runs a recipe counts the calls inside, and those steps are listed too.
    pub step: String,
    /// How many of its calls the state file answers.
    pub answered: usize,
    /// How many are to be sent. `None` if that depends on a call which has no answer yet.
    pub to_send: Option<usize>,
}

/// Gives `log` the journal, and says what is left of each step. If the run `is_real`, the file is
/// locked and made ready, and without one nothing need be worked out.
pub(super) fn resume(
    job: &Job<'_>,
    targets: &[Option<Target<'_>>],
    setup: &mut Setup<'_>,
    saved: &mut Saved<'_>,
    log: &mut RunLog<'_>,
    is_real: bool,
) -> Result<Vec<Remaining>, Error> {
    let path = job.options.state_file.as_deref();
    if !job.options.has_journal() && is_real {
        return Ok(Vec::new());
    }
    let untouched = Machine::new(setup);
    if untouched.stopped().is_some() {
        return Err(log.refuse(untouched, None));
    }
    drop(untouched);
    open(job, setup, path.unwrap_or(Path::new("")), is_real, log).map_err(|it| log.error(it))?;
    if log.journal().is_undone() {
        let is_complete = log.journal().is_wholly_undone();
        return Err(log.error(Stop::of_run(Cause::Undone { is_complete })));
    }
    saved.note_doubts(log.journal());

    let (lost, options) = (saved.with_stand_ins(setup, log), &job.options);
    let (ended, lacks_its_end) = (log.journal().finished(), log.journal().lacks_its_end);
    let finished = Stop::of_run(Cause::Finished { at: ended.flatten() });
    if ended.is_some() && !options.reuses_output {
        return Err(log.error(finished));
    } else if !lost.is_empty() || lacks_its_end || ended.is_some() {
        let mut ahead = setup.looking_ahead();
        mark_stand_ins(&mut ahead, lost.iter().flat_map(|(_, readers, _)| readers));
        let forecast = saved.forecast(&ahead, log);
        match forecast.has_finished() {
            false if ended.is_some() => return Err(log.error(finished)),
            // Versions 1 and 2 did not note the end of a run, so only a replay can tell.
            true if lacks_its_end && options.is_again => {
                log.clear_journal();
                setup.salt = Some(log.journal().salt().to_owned());
            }
            true if lacks_its_end && !options.reuses_output => {
                return Err(log.finished(forecast.machine));
            }
            _ => mark_stand_ins(setup, saved.let_lapse(lost, &forecast).iter()),
        }
        // A run that has finished makes no call, not even to get a secret again.
        if ended.is_some() && saved.has_lapsed() {
            return Err(log.error(finished));
        }
    }
    let servers = servers(job, setup, targets, log.secrets());
    let ahead = setup.looking_ahead();
    let Forecast { machine, answered, unanswered, stop, unconfirmed, .. } =
        saved.forecast(&ahead, log);
    if let Some(stop) = other_server(job, setup, log.journal(), &servers).or(stop).or(unconfirmed) {
        return Err(log.refuse(machine, Some(stop)));
    } else if !is_real && machine.stopped().is_some() {
        return Err(log.refuse(machine, None));
    } else if is_real {
        log.begin_journal(servers).map_err(|cause| log.error(Stop::of_run(cause)))?;
    }
    let has_asked_all = machine.has_asked_all();
    let remaining = job.steps.iter().enumerate().map(|(index, step)| {
        let below = job.steps.below(index);
        Remaining {
            step: step.id.clone(),
            answered: below.iter().map(|&it| answered[it]).sum(),
            to_send: below.iter().map(|&it| has_asked_all[it].then_some(unanswered[it])).sum(),
        }
    });
    Ok(remaining.collect())
}

/// The same for a run that is to be undone, which must have been saved.
pub(super) fn reopen(
    job: &Job<'_>,
    targets: &[Option<Target<'_>>],
    setup: &mut Setup<'_>,
    saved: &Saved<'_>,
    log: &mut RunLog<'_>,
    is_real: bool,
) -> Result<(), Stop> {
    let message = "only a run with a state file can be undone".to_owned();
    let path = job.options.state_file.as_deref();
    if job.options.host.is_none() {
        let path = path.ok_or(Stop::of_run(Cause::Options { message }))?;
        Journal::existing(path).map_err(Stop::of_run)?;
    }
    open(job, setup, path.unwrap_or(Path::new("")), is_real, log)?;
    let lost = saved.with_stand_ins(setup, log);
    mark_stand_ins(setup, lost.iter().flat_map(|(_, readers, _)| readers));
    let servers = servers(job, setup, targets, log.secrets());
    other_server(job, setup, log.journal(), &servers).map_or(Ok(()), Err)
}

impl Forecast<'_> {
    fn has_finished(&self) -> bool {
        let has_none_left = self.unanswered.iter().all(|&count| count == 0);
        has_none_left && self.stop.is_none() && self.machine.stopped().is_none()
    }
}

fn mark_stand_ins<'s>(setup: &mut Setup<'_>, steps: impl Iterator<Item = &'s usize>) {
    steps.for_each(|&step| setup.steps[step].iter_mut().for_each(|it| it.has_stand_ins = true));
}

fn open(
    job: &Job<'_>,
    setup: &mut Setup<'_>,
    path: &Path,
    is_real: bool,
    log: &mut RunLog<'_>,
) -> Result<(), Stop> {
    let is_read = |id: &str| {
        job.index_of(id).and_then(|it| setup.steps[it]).is_some_and(|it| it.sending.read_only)
    };
    let journal = match &job.options.host {
        Some(host) => Journal::in_memory(&host.records, host.clock.clone()),
        None if is_real => Journal::open(path, &is_read),
        None => Journal::peek(path, &is_read),
    };
    let mut journal = journal.map_err(Stop::of_run)?;
    let id = &job.id;
    if let Some(saved) = journal.recipe().filter(|saved| saved != id) {
        return Err(Stop::of_run(journal.refusal(format!(
            "it holds a run of `{saved}`, not of `{id}`; to start afresh, delete it or name another file"
        ))));
    }
    let has_ended = journal.finished().is_some()
        || journal.is_rejected()
        || journal.is_undone() && journal.is_wholly_undone();
    if has_ended && job.options.is_again && !job.options.is_undoing {
        journal.clear();
    }
    setup.salt = Some(journal.salt().to_owned());
    log.keep_journal(journal);
    Ok(())
}

/// Where each step is sent.
fn servers(
    job: &Job<'_>,
    setup: &Setup<'_>,
    targets: &[Option<Target<'_>>],
    secrets: &Secrets,
) -> Value {
    let all = targets.iter().enumerate().filter_map(|(index, target)| {
        let (target, (step, own)) = (target.as_ref()?, setup.step(index));
        Some((&step.id, server(target, own.sending, &job.options.headers, secrets)))
    });
    all.collect()
}

/// A path or an argument may hold a key, so only an origin or a program is written out.
fn server(
    target: &Target<'_>,
    sending: Sending<'_>,
    of_run: &[Credential],
    secrets: &Secrets,
) -> Value {
    let Some(server) = &target.transport.server.identity else { return Value::Null };
    let first_word = server.split([' ', '?']).next().unwrap_or_default();
    let origin_end = first_word.match_indices('/').nth(2).filter(|_| first_word.contains("://"));
    let name = &first_word[..origin_end.map_or(first_word.len(), |(end, _)| end)];
    // A header such as `X-Tenant` chooses among the servers behind one URL.
    let mut headers = [&target.transport.server.credentials(), of_run].concat();
    headers.retain(|it| it.is_numbered && !names_credential(&it.name) && it.name != "cookie");
    let headers: Value = headers.iter().map(|it| (&it.name, secrets.digest(&it.value))).collect();
    let route = sending.route.map(|it| secrets.hide_text(&format!("{} {}", it.method, it.path)));
    json!({ "name": secrets.hide_text(name), "digest": secrets.digest(server), "headers": headers, "route": route })
}

/// The first step whose server is not the saved one. A header may come or go, and so may the route
/// or the model of a step that has no answer.
fn other_server(job: &Job<'_>, setup: &Setup<'_>, journal: &Journal, now: &Value) -> Option<Stop> {
    let saved = journal.servers().filter(|_| journal.has_begun() && !job.options.is_same_server)?;
    let (mut begun, mut answered) =
        (vec![false; setup.steps.len()], vec![false; setup.steps.len()]);
    for (step, call) in journal.calls.iter().filter_map(|it| Some((job.index_of(&it.step)?, it))) {
        begun[step] |= call.has_begun();
        answered[step] |= call.result.is_some();
    }
    job.steps.iter().enumerate().find_map(|(index, step)| {
        let (own, saved, now) = (setup.steps[index]?, saved.get(&step.id)?, now.get(&step.id)?);
        let mut headers = saved["headers"].as_object().into_iter().flatten();
        let is_free = own.sending.protocol == Protocol::Model && !answered[index];
        let is_same = (saved["digest"] == now["digest"] || is_free)
            && headers.all(|(name, digest)| now["headers"].get(name).is_none_or(|it| it == digest))
            && (saved["route"] == now["route"] || !begun[index]);
        let saved = saved["name"].as_str().map(str::to_owned);
        (!is_same).then(|| Stop::at(index)(Cause::OtherServer { saved }))
    })
}
