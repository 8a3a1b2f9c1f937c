//! Carries out a session's commands as activities and timers.

use std::cell::Cell;
use std::future::poll_fn;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use agentbind::durable::{Answer, Care, Command, Version};
use futures::future::LocalBoxFuture;
use serde_json::value::RawValue;
use temporalio_sdk::{
    ActivityCancellationType, ActivityExecutionError, ActivityOptions, TimeoutType, TimerOptions,
    WorkflowCancellationToken, WorkflowContext,
};
use temporalio_workflow::RetryPolicy;

use crate::activities::Activities;
use crate::data::{Data, LARGEST, to_json};
use crate::messages::{Request, Response};
use crate::versions::Shared;

/// The bytes of requests in flight past which the next waits. All the commands of a task must fit in 4 MB.
const MOST_IN_FLIGHT: usize = 1_500_000;

/// How often Temporal makes a harmless call, if it keeps losing the worker.
const ATTEMPTS: u32 = 10;

/// How often an attempt is offered again that a worker was unable to make. That takes about 18 minutes.
const PAUSES: u32 = 50;

/// After this many bytes of calls, a workflow hands its run over. The server's limit is 50 MB.
pub(crate) const MOST_BYTES: usize = 8_000_000;

/// The client's own time-outs end a call. This only has to be longer, as a stream may be.
const LONGEST_CALL: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// The commands that have no answer yet.
pub(crate) struct Calls<'a, W> {
    caller: Rc<Caller<'a, W>>,
    pending: Vec<Pending<'a>>,
}

struct Caller<'a, W> {
    context: &'a WorkflowContext<W>,
    shared: &'a Shared,
    version: Arc<Version>,
    in_flight: Cell<usize>,
    /// About how many bytes the calls have added to the history.
    spent: &'a Cell<usize>,
}

struct Pending<'a> {
    number: u64,
    is_call: bool,
    token: WorkflowCancellationToken,
    /// It fails if this worker cannot read the outcome.
    answer: LocalBoxFuture<'a, Result<Answer, String>>,
}

impl<'a, W> Calls<'a, W> {
    pub fn new(
        context: &'a WorkflowContext<W>,
        shared: &'a Shared,
        version: Arc<Version>,
        spent: &'a Cell<usize>,
    ) -> Self {
        Self {
            caller: Rc::new(Caller { context, shared, version, in_flight: 0.into(), spent }),
            pending: Vec::new(),
        }
    }

    pub fn obey(&mut self, number: u64, command: Command) {
        // Its own, since a request to cancel the workflow must not cut it short.
        let (token, caller) = (WorkflowCancellationToken::new(), self.caller.clone());
        let (own, is_call) = (token.clone(), matches!(command, Command::Call { .. }));
        let answer: LocalBoxFuture<'a, _> = match command {
            Command::Call { place, attempt, care } => {
                Box::pin(async move { caller.call(&place, attempt, care, &own).await })
            }
            Command::Sleep(wait) => Box::pin(async move {
                caller.sleep(wait, &own).await;
                Ok(Answer::Fired)
            }),
            Command::Cancel => {
                return self
                    .pending
                    .extract_if(.., |it| it.number == number)
                    .for_each(|it| it.token.cancel());
            }
        };
        self.pending.push(Pending { number, is_call, token, answer });
    }

    /// Takes back each read, and each write that no worker has begun.
    pub fn withdraw(&self) {
        self.pending.iter().filter(|it| it.is_call).for_each(|it| it.token.cancel());
    }

    /// The first answer, in the order of the commands.
    pub fn poll(&mut self, context: &mut Context<'_>) -> Poll<(u64, Result<Answer, String>)> {
        for index in 0..self.pending.len() {
            if let Poll::Ready(answer) = self.pending[index].answer.as_mut().poll(context) {
                return Poll::Ready((self.pending.remove(index).number, answer));
            }
        }
        Poll::Pending
    }
}

/// A share of the bytes in flight.
struct Room<'a>(&'a Cell<usize>, usize);

impl Drop for Room<'_> {
    fn drop(&mut self) {
        self.0.update(|it| it - self.1);
    }
}

impl<W> Caller<'_, W> {
    async fn call(
        &self,
        place: &str,
        attempt: String,
        care: Care,
        token: &WorkflowCancellationToken,
    ) -> Result<Answer, String> {
        let (key, attempt) =
            (self.shared.key.as_ref(), RawValue::from_string(attempt).expect("it is JSON"));
        let mut request = Request {
            plan: self.version.digest(),
            plan_text: None,
            is_harmless: care.is_harmless,
            attempt: &attempt,
        };
        let mut pauses = (0..PAUSES).map(|it| Duration::from_millis(100 << it.min(8)));
        loop {
            let text = to_json(&request);
            let data = Data::pack(&text, key);
            if data.len() > LARGEST {
                let size = data.len();
                return Ok(Answer::Refused(format!(
                    "its request is {size} bytes when compressed, and Temporal takes {LARGEST} at most"
                )));
            }
            // Compression may differ between workers, so only lengths before it decide what happens.
            let size = text.len().min(LARGEST);
            let _room = self.room(size).await;
            let output = match self
                .context
                .execute_activity(Activities::call, data, self.options(place, care, token))
                .await
            {
                Ok(output) => output,
                Err(error) => return Ok(unanswered(&error)),
            };
            self.spent.update(|it| it + size + output.len());
            match output.read(key)? {
                Response::Outcome(outcome) => {
                    return Ok(Answer::Delivered(Box::<str>::from(outcome).into()));
                }
                Response::Unable(reason) => {
                    match pauses.next().filter(|_| self.spent.get() < MOST_BYTES) {
                        Some(pause) => self.sleep(pause, token).await,
                        None => return Ok(Answer::Withdrawn(reason)),
                    }
                }
                Response::LacksThePlan => {
                    request.plan_text = serde_json::from_str(self.version.text()).ok()
                }
            }
        }
    }

    async fn sleep(&self, wait: Duration, token: &WorkflowCancellationToken) {
        let options = TimerOptions::builder(wait.max(Duration::from_millis(1)));
        self.context.timer(options.cancellation_token(token.clone()).build()).await;
    }

    /// All calls are polled again after each answer, so this needs no waker.
    async fn room(&self, bytes: usize) -> Room<'_> {
        let fits = || self.in_flight.get() == 0 || self.in_flight.get() + bytes <= MOST_IN_FLIGHT;
        poll_fn(|_| if fits() { Poll::Ready(()) } else { Poll::Pending }).await;
        self.in_flight.update(|it| it + bytes);
        Room(&self.in_flight, bytes)
    }

    fn options(
        &self,
        place: &str,
        care: Care,
        token: &WorkflowCancellationToken,
    ) -> ActivityOptions {
        let attempts = if care.is_harmless { ATTEMPTS } else { 1 };
        ActivityOptions::with_start_to_close_timeout(LONGEST_CALL)
            .heartbeat_timeout(self.shared.lost_after)
            .maybe_schedule_to_start_timeout(care.start_within)
            .retry_policy(RetryPolicy::builder().maximum_attempts(attempts).build())
            .cancellation_type(match care.is_harmless {
                true => ActivityCancellationType::TryCancel,
                false => ActivityCancellationType::WaitCancellationCompleted,
            })
            .cancellation_token(token.clone())
            .summary(place.to_owned())
            .build()
    }
}

fn unanswered(error: &ActivityExecutionError) -> Answer {
    let timeout = error.as_timeout().map(|it| it.timeout_type());
    match error {
        // A worker that has begun a write does not let it be cancelled.
        ActivityExecutionError::Cancelled(_) => Answer::Withdrawn("it was cancelled".to_owned()),
        _ if timeout == Some(TimeoutType::ScheduleToStart) => {
            Answer::Withdrawn("no worker took it in time".to_owned())
        }
        _ => Answer::Lost("its worker did not say how it ended".to_owned()),
    }
}
