//! The worker's side of a hosted run: what needs its real client, with the transports and credentials.

use std::sync::Mutex;
use std::time::Duration;

use agentbind_core::credential::names_certain_secret;
use agentbind_core::plan::Step;
use agentbind_core::recipe::path::INPUT;

use super::host::{Attempt, Delivery, Withheld};
use super::job::Job;
use super::readers::{Readers, reads_a_credential};
use super::run_log::RunLog;
use super::send::{Extras, Local, Sender};
use super::{preflight, trace};
use crate::error::Error;
use crate::journal::record::DATA;
use crate::json::Json;
use crate::lock::lock;
use crate::machine::{Call, Machine, Outcome, Stop};
use crate::secret::{Credential, Hidden, Mark, Secrets};
use crate::transport::record::add_outcome;
use crate::transport::stream::Receiver;
use crate::transport::{self, ErrorKind, Redactor, Reply};

/// Refuses a run that could not finish with this client, as a local one is refused before its first call.
pub(crate) async fn admit(job: &Job<'_>) -> Result<(), Error> {
    let (log, readers) = (&Mutex::new(RunLog::new(job)), Readers::new(job));
    let (targets, setup) = preflight::prepare(job, &readers, &mut lock(log))?;
    let stop = Machine::new(&setup).stopped().cloned();
    let sender = Sender::new(job, &setup, &targets, &readers, log);
    let admitted: Result<(), Stop> = match stop {
        Some(stop) => Err(stop),
        None => sender.connect((0..targets.len()).collect()).await,
    };
    admitted.map_err(|stop| lock(log).not_started(stop))
}

/// The name of a secret in `value`, among those that the client and the job's input have.
pub(crate) fn find_secret(job: &Job<'_>, value: &Json) -> Option<String> {
    let mut log = RunLog::new(job);
    log.secrets().set_salt("");
    Readers::new(job).note_given_secrets(&mut log);
    log.secrets_in(value).into_iter().next().map(|(name, _)| name)
}

/// Why each run of the job may have a secret in what its steps are given, if that is so.
pub(crate) fn carries_a_secret(job: &Job<'_>) -> Option<String> {
    let is_marked =
        |name: &&String| job.client.has_secret_named(name) || names_certain_secret(name);
    let inputs = job.as_tool().secrets;
    if let Some(name) = inputs.first().or(job.input_names().iter().find(is_marked)) {
        return Some(format!("its input `{name}` holds a secret"));
    } else if let Some(name) = &job.made_secret {
        return Some(format!("its output `{name}` holds a secret"));
    }
    let of_step = |step: &Step| {
        let set = step.setters.iter().flat_map(|it| it.names());
        let mut names = set.chain(step.fixed.keys().map(String::as_str));
        let name =
            names.find(|it| job.client.is_secret(&step.tool, it) || names_certain_secret(it));
        let mut paths = step.paths().map(|it| it.0).filter(|it| it.step != INPUT);
        let read = || paths.find(|it| reads_a_credential(it)).map(|it| &*it.text);
        Some(format!("its step `{}` is given the secret `{}`", step.id, name.or_else(read)?))
    };
    job.steps.iter().find_map(of_step)
}

/// Makes an attempt. Unless the outcome `is_sealed` on its way, it has stand-ins for its secrets.
///
/// `None` if its turn has not come `in_time`. It must not be sent when the engine may have given it up.
pub(crate) async fn deliver(
    job: &Job<'_>,
    index: usize,
    attempt: Attempt,
    (is_sealed, in_time): (bool, Duration),
) -> Option<Delivery> {
    let (log, readers) = (&Mutex::new(RunLog::new(job)), Readers::new(job));
    let (targets, setup) = match preflight::prepare_step(job, index) {
        Ok(prepared) => prepared,
        Err(cause) => {
            return Some(Err(transport::Error::new(ErrorKind::NotSent, cause.to_string())).into());
        }
    };
    let (step, own) = setup.step(index);
    let (sender, call) = (
        Sender::new(job, &setup, &targets, &readers, log),
        Call::new(index, attempt.position(), attempt.arguments),
    );
    lock(log).secrets().set_salt("");
    log.hide(&Vec::from_iter(
        attempt.secrets.iter().map(|(name, it)| Credential::secret(name, it)),
    ));
    let header = |(name, value): &(String, String)| Credential {
        is_secret: false,
        ..Credential::secret(name, value)
    };
    let headers: Vec<_> = attempt.headers.iter().map(header).collect();
    let turn = sender.alarm.within(in_time, sender.turn(index)).await?;

    let (request, items, transfer) =
        (Default::default(), Receiver::new(None, true), sender.files.transfer(step));
    let extras =
        Extras { headers: &headers, links: &attempt.links, corrections: &attempt.corrections };
    let local =
        Local { request: &request, items: &items, has_turn: turn.is_some(), transfer: &transfer };
    let span = trace::attempt(own.sending.protocol, 1);
    let outcome = span.around(sender.transmit(&call, extras, local)).await;
    let mut outcome = outcome.map_err(|error| request.name(error, log));
    span.end_as(outcome.as_ref().err().map(transport::Error::traced));
    if let Some(used) =
        outcome.as_ref().map_or_else(transport::Error::reply, Some).and_then(Reply::usage)
    {
        *lock(&job.client.usage) += used;
    }

    // Starters have the key too, and must not come by the worker's credentials.
    if is_sealed {
        let (mut credentials, mut record) = (Secrets::default(), Hidden::default());
        credentials.add_credentials(&job.client.credentials());
        add_outcome(&mut record.fields, outcome.as_ref());
        if record.hide(DATA, &credentials) {
            outcome = without_secrets((job, index), &readers, outcome.clone(), &record)
                .unwrap_or(outcome);
        }
    }
    let log = &mut lock(log);
    readers.note_secrets_of(
        index,
        &outcome.clone().map_or_else(Outcome::Error, Outcome::Reply),
        &[],
        log,
    );
    let reply = outcome.as_ref().map_or_else(transport::Error::reply, Some);
    reply.into_iter().for_each(|it| log.note_reply(step, it));
    let hidden = log.hidden(Hidden::default(), Some(outcome.as_ref()));
    let mut delivery = Delivery { has_begun: items.has_begun(), ..outcome.into() };
    if is_sealed {
        let found = log.secrets().behind(&hidden.marks).into_iter();
        delivery.secrets = found.map(|(name, it)| Credential::secret(&name, &it)).collect();
    } else if !hidden.marks.is_empty() {
        delivery.outcome =
            delivery.outcome.and_then(|it| without_secrets((job, index), &readers, it, &hidden));
    }
    Some(delivery)
}

/// The outcome as `hidden` has it, unless the run would then go another way.
fn without_secrets(
    (job, index): (&Job<'_>, usize),
    readers: &Readers<'_>,
    outcome: Result<Reply, transport::Error>,
    hidden: &Hidden,
) -> Result<Result<Reply, transport::Error>, Withheld> {
    let step = &job.steps[index];
    let shown = match (hidden.outcome(), &outcome) {
        (Some(Outcome::Error(shown)), Err(error)) => {
            Err(error.retry_after().into_iter().fold(shown, transport::Error::with_retry_after))
        }
        (Some(Outcome::Reply(shown)), _) => Ok(shown),
        _ => unreachable!("it was made of that outcome"),
    };
    let read = job.steps.hooks(index).read_result.as_ref();
    let fits = |it: &Result<Reply, _>| {
        it.as_ref().ok().zip(read).map(|(it, read)| read(&it.json, it.status).is_ok())
    };
    // The way to the next page may lie in what was hidden.
    let is_marked = |part| hidden.marks_under(part).next().is_some();
    let may_lose_its_way = step.paging().is_some_and(|paging| {
        let is_cursor = |it: &Mark| it.at.rsplit('/').next() == paging.cursor_field();
        hidden.marks.iter().any(is_cursor) || is_marked("/headers/link") || is_marked("/url_path")
    });
    if readers.needing_a_lost_secret(index, hidden).is_empty()
        && !may_lose_its_way
        && (!is_marked("/result") || fits(&shown) == fits(&outcome))
    {
        return Ok(shown);
    }
    let reason = format!(
        "the run needs a secret in its reply, `{}`, and the worker has no key to encrypt that with",
        hidden.marks[0].name
    );
    Err(Withheld { reason, has_succeeded: outcome.is_ok() })
}
