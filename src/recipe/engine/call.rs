//! Takes one call from its arguments to its result: rate limit, time-out, retries and polling.

use std::future::poll_fn;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use agentbind_core::recipe::condition::Truth;
use serde_json::Value;

use super::Job;
use super::board::Errand;
use super::dialogue::{Dialogue, was_too_slow};
use super::readers::Readers;
use super::task::Task;
use super::trail::{Ending, Trail};
use crate::client::Alarm;
use crate::lock::lock;
use crate::recipe::checked::Checked;
use crate::recipe::paging::{LOST_PAGE, PageRequest};
use crate::recipe::remedy::remedy;
use crate::recipe::{Cause, Event, Protocol, StepInfo};
use crate::tool_info::Typed;
use crate::transport::reply::is_empty_body;
use crate::transport::{self, Boxed, Call, ErrorKind, Reply};

const FIRST_BACKOFF: Duration = Duration::from_millis(200);

/// What the calls of a run share.
pub(super) struct Caller<'a, 't> {
    pub job: &'a Job<'a>,
    pub readers: &'a Readers<'a>,
    pub trail: &'a Mutex<Trail<'t>>,
    pub alarm: Alarm<'a>,
    /// Set when the run has failed. Calls in flight may land, but nothing more is sent.
    pub halted: AtomicBool,
}

/// How a call ended.
pub(super) enum Outcome {
    Replied(Checked),
    /// The call succeeded, and its result fails the tool's check.
    Invalid(Reply, Box<Cause>),
    /// It failed in a way that `x-tolerate` lists, or that shows the end of its pages.
    Tolerated(transport::Error),
    Failed(Cause),
    /// The run failed while the step waited to call again.
    Halted,
    /// The run failed before the step's first call.
    Unsent,
}

impl Caller<'_, '_> {
    /// Gets the task's transport ready. Only a rate limit is waited for: nothing is at stake yet.
    pub async fn connect(&self, task: &Task<'_>) -> Result<(), Cause> {
        let limits = self.job.client.limits;
        let mut retries = 0;
        loop {
            let Err(mut error) =
                self.in_time(limits.timeout, Box::pin(task.transport.server.connect(limits))).await
            else {
                return Ok(());
            };
            error = error.of_request(task.transport.server.backend.handshake());
            if error.kind() == ErrorKind::TimedOut {
                error.message +=
                    ", and the server did not finish its handshake, so nothing was sent";
            }
            match self.retry_wait(task, &error, retries) {
                Some(wait) if error.kind() == ErrorKind::RateLimited => {
                    self.pause_to_retry(task, &error, wait).await;
                }
                _ => return Err(Cause::Call(error)),
            }
            retries += 1;
        }
    }

    /// Refuses a task whose server is known not to have its tool.
    pub async fn find_tool(&self, task: &Task<'_>) -> Result<(), Cause> {
        let tool = task.step.tool.name;
        let listed =
            task.transport.server.backend.tools_without(tool, self.job.client.limits).await;
        listed.map_or(Ok(()), |listed| Err(Cause::UnknownTool { tool, listed }))
    }

    pub async fn perform(&self, errand: &Errand<'_>) -> Outcome {
        if self.halted.load(Ordering::Relaxed) {
            return Outcome::Unsent;
        } else if let Err(cause) = self.job.client.guarded(|guard| guard.spend()) {
            return Outcome::Failed(cause);
        } else if !errand.task.is_polled() {
            return self.call(errand).await;
        }
        let deadline =
            errand.task.until.and_then(|it| it.deadline).unwrap_or(self.job.client.poll_deadline);
        let mut unknown = None;
        let outcome = self.alarm.within(deadline, Box::pin(self.poll(errand, &mut unknown))).await;
        outcome.unwrap_or(Outcome::Failed(Cause::Deadline { deadline, unknown }))
    }

    /// `unknown` is left to say why the last reply could not be judged.
    async fn poll(&self, errand: &Errand<'_>, unknown: &mut Option<String>) -> Outcome {
        let (task, mut was_sent) = (errand.task, false);
        loop {
            let (pending, answer) = match self.call(errand).await {
                Outcome::Replied(result) => match task.is_done(&result) {
                    Ok(Truth::True) => return Outcome::Replied(result),
                    Ok(answer) => (result.reply, answer),
                    Err(cause) => return Outcome::Invalid(result.reply, cause.into()),
                },
                // A job that is not ready may answer with nothing, or with less than its schema.
                Outcome::Invalid(reply, cause) => match task.judge(&reply) {
                    Ok(Truth::True) if task.until.is_none() || !is_empty_body(reply.value()) => {
                        return Outcome::Invalid(reply, cause);
                    }
                    Ok(_) => (reply, Truth::Unknown(cause.to_string())),
                    Err(_) => return Outcome::Invalid(reply, cause),
                },
                Outcome::Tolerated(error) => {
                    let reply = Reply::tolerated(&error);
                    match task.judge(&reply) {
                        // The caller's own condition is of a result, and there is none.
                        Ok(Truth::True) if task.until.is_none() => {
                            return Outcome::Tolerated(error);
                        }
                        Ok(answer) => (reply, answer),
                        Err(cause) => return Outcome::Failed(cause),
                    }
                }
                Outcome::Unsent if was_sent => return Outcome::Halted,
                outcome => return outcome,
            };
            *unknown = if let Truth::Unknown(reason) = answer { Some(reason) } else { None };
            self.job.report(|| Event::Pending { step: task.step, result: pending.value() });
            was_sent = true;
            if !self
                .pause(task.until.and_then(|it| it.every).unwrap_or(self.job.client.poll_every))
                .await
            {
                return Outcome::Halted;
            }
        }
    }

    async fn call(&self, errand: &Errand<'_>) -> Outcome {
        let (client, task, entry) = (self.job.client, errand.task, errand.entry());
        let (step, page, mut was_lost) = (task.step, self.page(errand), errand.was_lost);
        if was_lost && page.is_once {
            return Outcome::Failed(Cause::Paging { reason: LOST_PAGE.to_owned() });
        }
        let (mut retries, mut is_in_doubt, mut dialogue) = (0, false, Dialogue::default());
        loop {
            if self.halted.load(Ordering::Relaxed) {
                return if retries == 0 && dialogue.corrections.is_empty() {
                    Outcome::Unsent
                } else {
                    Outcome::Halted
                };
            }
            if let Some(wait) = client.rate_limit.as_ref().and_then(|limit| limit.acquire()) {
                self.job.report(|| Event::Throttled { step, wait });
                self.pause(wait).await;
                continue;
            }
            // The wait for a turn is no part of the time-out.
            let turn = match client.has_many_callers {
                true => task.transport.server.backend.turn(step.tool, client.limits).await,
                false => None,
            };
            if let Err(cause) = self.announce(errand).and_then(|()| lock(self.trail).sent(entry)) {
                return Outcome::Failed(cause);
            }
            let mut error = match self.send(errand, &mut dialogue, turn.is_some()).await {
                Ok(Outcome::Replied(mut result)) => {
                    result.reply.follows_a_loss |= was_lost;
                    return Outcome::Replied(result);
                }
                Ok(outcome) => return outcome,
                Err(error) => error,
            };
            drop(turn);
            if task.is_write() && !error.may_have_taken_effect() {
                client.guards.iter().for_each(|guard| guard.wrote_nothing(step.tool.name));
            }
            if error.own_status().is_some_and(|status| page.end_statuses.contains(&status)) {
                return Outcome::Tolerated(error);
            }
            was_lost |= step.tool.paging.is_some() && error.may_have_taken_effect();
            if was_lost && page.is_once {
                error.message += &format!("; {LOST_PAGE}");
            }
            // A reply that cannot be read may still hold the token that a later step waits for.
            if let Some(reply) =
                error.reply().filter(|_| error.kind() == ErrorKind::InvalidResponse)
            {
                self.readers.note_secrets(
                    (step.id, step.depth()),
                    reply,
                    &[],
                    &mut lock(self.trail),
                );
            }
            if is_in_doubt && !error.may_have_taken_effect() {
                error.message += " (an earlier attempt may have taken effect)";
            }
            is_in_doubt |= !task.sending.read_only && error.may_have_taken_effect();
            let wait = dialogue
                .goes_on
                .then_some(Duration::ZERO)
                .or_else(|| self.retry_wait(task, &error, retries))
                .filter(|_| !(was_lost && page.is_once));
            // Tolerating a later page would cut the result short in silence.
            if wait.is_none()
                && entry.position.page.is_none_or(|page| page == 1)
                && task.tolerates(&error)
            {
                return Outcome::Tolerated(error);
            }
            let ending =
                if wait.is_none() { Ending::Failed(&error) } else { Ending::ToBeRetried(&error) };
            let noted = lock(self.trail).ended(entry, ending);
            let wait = match (wait, noted) {
                // The failed call matters more to the caller than a failure to note it.
                (None, _) => return Outcome::Failed(Cause::Call(error)),
                (_, Err(cause)) => return Outcome::Failed(cause),
                (Some(wait), Ok(())) => wait,
            };
            if !self.pause_to_retry(task, &error, wait).await {
                return Outcome::Halted;
            }
            retries += u32::from(!dialogue.goes_on);
        }
    }

    /// Tells the steps of workflows that hold the client what is about to be sent.
    fn announce(&self, Errand { task, arguments, .. }: &Errand<'_>) -> Result<(), Cause> {
        self.job.client.guarded(|guard| {
            if task.sending.protocol != Protocol::Model {
                guard.check_arguments(arguments)?;
            }
            if task.is_write() { guard.writing(task.step.tool.name) } else { Ok(()) }
        })
    }

    fn page<'e>(&'e self, errand: &'e Errand<'_>) -> &'e PageRequest {
        errand.pager.as_ref().map_or(&self.job.page, |pager| &pager.request)
    }

    async fn send(
        &self,
        errand: &Errand<'_>,
        dialogue: &mut Dialogue,
        has_turn: bool,
    ) -> Result<Outcome, transport::Error> {
        let (task, arguments, mut limits) =
            (errand.task, &errand.arguments, self.job.client.limits);
        if task.sending.protocol == Protocol::Model {
            limits.timeout = self.job.client.model_timeout;
        }
        let PageRequest { links, end_statuses, .. } = self.page(errand);
        let (tool, headers) = (task.step.tool, &self.job.options.headers);
        let (route, has_many_callers) = (task.sending.route, self.job.client.has_many_callers);
        let corrections = &dialogue.corrections;
        let reader = task.step.reader();
        let request = transport::CurrentRequest::default();
        let named = |error| request.name(error, self.trail);
        let call = Call {
            tool,
            reader,
            arguments,
            route,
            headers,
            links,
            corrections,
            limits,
            has_many_callers,
            has_turn,
            redactor: self.trail,
            request: &request,
        };
        let reply = self.in_time(limits.timeout, task.transport.sender.send(call)).await;
        lock(self.trail).credentials_may_have_changed();
        let mut reply = match task.sending.protocol {
            Protocol::Model => dialogue.judge(self.job.client, tool, reply).map_err(named)?,
            _ => reply.map_err(named)?,
        };
        if reply.status.is_some_and(|status| end_statuses.contains(&status)) {
            return Ok(Outcome::Replied(reply.into()));
        }
        if reply.json.is_text()
            && let Ok(typed @ Some(_)) = read(task.step, &reply)
        {
            return Ok(Outcome::Replied(Checked { reply, typed }));
        }
        // Only a tree tells broken JSON from a result that does not fit.
        let json = std::mem::replace(&mut reply.json, Value::Null.into());
        let value = match json.parse().map_err(transport::Error::broken) {
            Ok(value) => value,
            Err(error) => return Err(named(error.under_head(reply))),
        };
        (limits.check_response(&value)).map_err(|error| named(error.under_status(reply.status)))?;
        reply.json = value.into();
        Ok(match read(task.step, &reply) {
            Ok(typed) => Outcome::Replied(Checked { reply, typed }),
            Err(cause) => Outcome::Invalid(reply, cause.into()),
        })
    }

    async fn in_time<T>(
        &self,
        timeout: Duration,
        work: Boxed<'_, Result<T, transport::Error>>,
    ) -> Result<T, transport::Error> {
        let outcome = self.alarm.within(timeout, work).await;
        outcome.unwrap_or_else(|| Err(transport::Error::timed_out(timeout)))
    }

    /// The pause before the call is made again, if it is to be.
    fn retry_wait(&self, task: &Task<'_>, error: &transport::Error, made: u32) -> Option<Duration> {
        let client = self.job.client;
        let may_retry = match error.kind() {
            _ if task.sending.protocol == Protocol::Model && was_too_slow(error) => false,
            ErrorKind::RateLimited | ErrorKind::Unreachable => true,
            ErrorKind::Server | ErrorKind::TimedOut | ErrorKind::Disconnected => {
                task.sending.repeatable
            }
            ErrorKind::Refused
            | ErrorKind::NotSent
            | ErrorKind::NeedsInput
            | ErrorKind::Declined
            | ErrorKind::CutOff
            | ErrorKind::TooLarge
            | ErrorKind::InvalidResponse => false,
        };
        if !may_retry || made >= client.retries {
            return None;
        }
        match error.retry_after() {
            Some(wait) => (wait <= client.max_retry_wait).then_some(wait),
            None => Some(backoff(made).min(client.max_retry_wait)),
        }
    }

    async fn pause_to_retry(
        &self,
        task: &Task<'_>,
        error: &transport::Error,
        wait: Duration,
    ) -> bool {
        super::trace::retry(error.kind(), wait);
        self.job.report(|| Event::Retrying { step: task.step, error: error.kind(), wait });
        self.pause(wait).await
    }

    /// Waits, and says whether the run goes on.
    async fn pause(&self, wait: Duration) -> bool {
        let halt = poll_fn(|_| match self.halted.load(Ordering::Relaxed) {
            true => Poll::Ready(()),
            // The run polls every call again after it halts, so this needs no waker.
            false => Poll::Pending,
        });
        // Never zero: a transport that answers at once must not keep the thread to itself.
        self.alarm.within(wait.max(Duration::from_millis(1)), halt).await.is_none()
    }
}

/// Checks a result against the open type of its tool.
pub(super) fn read(step: &StepInfo, reply: &Reply) -> Result<Typed, Cause> {
    let Some(read) = step.reader() else { return Ok(None) };
    read(&reply.json, reply.status).map_err(|error| Cause::Result {
        pointer: error.pointer().to_string(),
        message: error.message().to_string(),
        remedy: remedy(step.tool, &error, reply.value()),
    })
}

/// Doubles with each retry. Up to a quarter is added at random, so that clients drift apart.
fn backoff(retries_made: u32) -> Duration {
    let pause = FIRST_BACKOFF * (1 << retries_made.min(16));
    let jitter = RandomState::new().hash_one(retries_made) % 256;
    pause + pause / 1024 * jitter as u32
}
