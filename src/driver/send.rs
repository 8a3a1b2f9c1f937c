//! Sends one call until it has an outcome: its rate limit, time-out, retries and the wait of a poll.

use std::future::poll_fn;
use std::hash::{BuildHasher, RandomState};
use std::pin::pin;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use agentbind_core::recipe::Protocol;

use super::dialogue::{Dialogue, was_too_slow};
use super::event::Event;
use super::files::Files;
use super::host::{self, Care, Host, Withheld};
use super::idempotency::{Key, UsedKeys};
use super::job::Job;
use super::preflight::Target;
use super::readers::Readers;
use super::replay::Unanswered;
use super::run_log::{Attempt, Ending, RunLog};
use super::trace::{self, OpenSteps};
use crate::cause::Cause;
use crate::client::Alarm;
use crate::clock::{Clock, since_epoch};
use crate::journal::history::Effect;
use crate::json::Json;
use crate::lock::lock;
use crate::machine::{Call, Delay, Outcome, Position, Sending, Setup, Stop, expects};
use crate::paging::LOST_PAGE;
use crate::secret::Credential;
use crate::transport::stream::{Receiver, Taker};
use crate::transport::transfer::Transfer;
use crate::transport::{self, Activity, Boxed, ErrorKind, Redactor, Reply};

const EARLIER_ATTEMPT: &str = " (an earlier attempt may have taken effect)";

const FIRST_BACKOFF: Duration = Duration::from_millis(200);

/// How long a write in flight has to finish, once the run is told to stop.
const GRACE: Duration = Duration::from_secs(5);

/// What the calls of a run share.
pub(super) struct Sender<'a, 'l> {
    pub job: &'a Job<'a>,
    pub setup: &'a Setup<'a>,
    targets: &'a [Option<Target<'a>>],
    pub readers: &'a Readers<'a>,
    pub log: &'a Mutex<RunLog<'l>>,
    pub spans: OpenSteps,
    pub keys: Mutex<UsedKeys>,
    clock: Clock,
    pub alarm: Alarm<'a>,
    pub files: Files<'a>,
    /// Set when the run has stopped. Calls in flight may end, but nothing more is sent.
    pub halted: AtomicBool,
    /// Set when it is told to stop, after which only a write is waited for.
    interrupted: AtomicBool,
}

/// A call that is being sent.
pub(super) struct Outgoing {
    pub call: Call,
    pub attempts: Attempts,
}

/// What the attempts at one call share.
#[derive(Default)]
pub(super) struct Attempts {
    /// Its number in the run's log, once it has one.
    pub number: Option<usize>,
    /// How many this run has made.
    count: u32,
    /// When the first and the latest were sent.
    sent: Option<(Duration, Duration)>,
    /// When its polling began and how often it had failed, before its host resumed the run unasked.
    polled_since: Option<Duration>,
    retries: u32,
    /// Whether an earlier one asked for this page, and may have been given it.
    was_lost: bool,
    /// Whether it is a write of which an earlier one may have taken effect.
    pub is_in_doubt: bool,
    /// Their idempotency key, once it is chosen.
    pub key: Option<Key>,
    dialogue: Dialogue,
    /// If the step is polled and has answered, why that reply could not be judged.
    pending: Option<Option<String>>,
}

/// What an attempt sends beside the arguments of its call.
#[derive(Clone, Copy)]
pub(super) struct Extras<'a> {
    pub headers: &'a [Credential],
    pub links: &'a [String],
    pub corrections: &'a [(String, String)],
}

/// What an attempt needs where it is made.
#[derive(Clone, Copy)]
pub(super) struct Local<'a> {
    pub request: &'a transport::CurrentRequest,
    pub items: &'a Receiver<'a>,
    pub has_turn: bool,
    pub transfer: &'a Transfer<'a>,
}

/// How the attempts at a call ended.
pub(super) enum Ended {
    With(Outcome),
    /// It has no outcome, and this stops the run.
    Failed(Cause),
    /// It has none, because the run has stopped.
    Halted,
}

impl Outgoing {
    pub fn new(call: Call) -> Self {
        Self { call, attempts: Attempts::default() }
    }

    /// A model is shown the replies that an earlier run has paid for and sent back.
    pub fn resumed(unanswered: Unanswered, sender: &Sender<'_, '_>, log: &mut RunLog<'_>) -> Self {
        let Unanswered { call, number, was_lost, key, .. } = unanswered;
        let tool = &sender.setup.step(call.step).0.tool;
        let failures = number.filter(|_| tool.agent.is_some()).map(|it| log.failures(it));
        let dialogue = Dialogue::resumed(sender.job.client, tool, failures.unwrap_or_default());
        let saved = number.map(|it| &log.journal().calls[it]);
        let is_in_doubt = saved.is_some_and(|it| !it.read_only && it.effect() != Effect::None);
        let (mut polled_since, mut retries) = (None, 0);
        if let Some((host, saved)) = sender.job.options.host.as_ref().zip(saved) {
            let (began, time) = (*lock(&host.began), |it: usize| log.journal().record(it).time());
            polled_since = time(saved.request).map(|first| since_epoch(first.max(began)));
            let failures = saved.failures.iter().filter(|&&it| time(it) > Some(began));
            retries = failures.count().saturating_sub(dialogue.corrections.len()) as u32;
        }
        let attempts = Attempts {
            number,
            was_lost,
            is_in_doubt,
            key,
            dialogue,
            polled_since,
            retries,
            ..Attempts::default()
        };
        Self { call, attempts }
    }
}

impl Attempts {
    pub fn has_been_sent(&self) -> bool {
        self.sent.is_some()
    }

    pub fn poll_again(&mut self, unknown: Option<String>) {
        (self.pending, self.dialogue) = (Some(unknown), Dialogue::default());
        // The same key would get the same reply.
        self.key = None;
    }

    /// The latest, as the run's log takes it.
    pub fn of<'a>(
        &self,
        Sender { setup, clock, .. }: &Sender<'a, '_>,
        step: usize,
        position: Position,
        arguments: &'a Json,
    ) -> Attempt<'a> {
        let (is_polled, (step, own)) = (setup.is_polled(step), setup.step(step));
        let duration = self.sent.map(|(_, latest)| clock.ticks().saturating_sub(latest));
        let number = self.number;
        Attempt { step, position, arguments, sending: own.sending, is_polled, number, duration }
    }
}

impl<'a, 'l> Sender<'a, 'l> {
    pub fn new(
        job: &'a Job<'a>,
        setup: &'a Setup<'a>,
        targets: &'a [Option<Target<'a>>],
        readers: &'a Readers<'a>,
        log: &'a Mutex<RunLog<'l>>,
    ) -> Self {
        let alarm = job.client.alarm(job.options.host.as_ref().map(|it| it.sleep.clone()));
        let (halted, interrupted) = (false.into(), false.into());
        Self {
            job,
            setup,
            targets,
            readers,
            log,
            keys: Mutex::default(),
            spans: OpenSteps::default(),
            clock: job.options.clock(),
            alarm,
            files: Files::new(job),
            halted,
            interrupted,
        }
    }

    /// The output of whichever future ends first. They all see the signal to stop when it comes.
    pub async fn next_to_end<T>(
        &self,
        signal: &mut Option<Boxed<'_, ()>>,
        futures: &mut Vec<Boxed<'_, T>>,
    ) -> Option<T> {
        poll_fn(|context| {
            if signal.take_if(|it| it.as_mut().poll(context).is_ready()).is_some() {
                self.halted.store(true, Ordering::Relaxed);
                self.interrupted.store(true, Ordering::Relaxed);
            }
            for position in 0..futures.len() {
                if let Poll::Ready(output) = futures[position].as_mut().poll(context) {
                    drop(futures.remove(position));
                    return Poll::Ready(Some(output));
                }
            }
            if futures.is_empty() { Poll::Ready(None) } else { Poll::Pending }
        })
        .await
    }

    /// The same for one future.
    pub async fn watching<T>(&self, signal: &mut Option<Boxed<'_, ()>>, work: Boxed<'_, T>) -> T {
        self.next_to_end(signal, &mut vec![work]).await.expect("there is one")
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn target(&self, step: usize) -> &'a Target<'a> {
        self.targets[step].as_ref().expect("only a step that runs makes calls")
    }

    /// Reaches the server of each of these steps, so that the last cannot be found missing after paid calls.
    pub async fn connect(&self, mut steps: Vec<usize>) -> Result<(), Stop> {
        steps.retain(|&step| self.targets[step].is_some());
        let all = self.setup.all;
        let is_certain = |step: usize| !all[step].has_gaps && all[step].each.is_none();
        let certain = steps.iter().filter(|&&it| all.outwards(it).all(is_certain)).count();
        self.job.client.guarded(|guard| guard.afford(certain)).map_err(Stop::of_run)?;
        let work = pin!(async {
            let mut reached: Vec<&Target<'_>> = Vec::new();
            for step in steps {
                let (target, tool) = (self.target(step), &all[step].tool.name);
                let backend = &target.transport.server.backend;
                if !reached.iter().any(|it| ptr::addr_eq(it.transport, target.transport)) {
                    backend
                        .shared_secrets()
                        .into_iter()
                        .for_each(|it| lock(self.log).share_with(it));
                    self.reach(step).await.map_err(Stop::at(step))?;
                    reached.push(target);
                }
                if let Some(listed) = backend.tools_without(tool, self.job.client.limits).await {
                    return Err(Stop::at(step)(Cause::UnknownTool { tool: tool.clone(), listed }));
                }
            }
            Ok(())
        });
        let interrupted = || Err(Stop::of_run(Cause::Interrupted { is_unknown: false }));
        self.unless_interrupted(work).await.unwrap_or_else(interrupted)
    }

    /// Only a rate limit is waited for: nothing is at stake yet.
    async fn reach(&self, step: usize) -> Result<(), Cause> {
        let (limits, server) = (self.job.client.limits, &self.target(step).transport.server);
        for retries in 0.. {
            let connecting = Box::pin(server.connect(limits));
            let connected = self.in_time(limits.timeout, &Activity::default(), connecting).await;
            let Err(error) = connected else { break };
            let mut error = error.of_request(server.backend.handshake());
            if error.kind() == ErrorKind::TimedOut {
                error.message +=
                    ", and the server did not finish its handshake, so nothing was sent";
            }
            match self.retry_wait(self.setup.step(step).1.sending, &error, retries) {
                Some(wait) if error.kind() == ErrorKind::RateLimited => {
                    self.pause_to_retry(step, &error, wait).await;
                }
                _ => return Err(Cause::Call(error)),
            }
        }
        Ok(())
    }

    pub async fn perform(&self, mut outgoing: Outgoing) -> (Outgoing, Ended) {
        let (step, setup) = self.setup.step(outgoing.call.step);
        let span = self.spans.call(step, setup.sending.protocol, &outgoing.call);
        let mut ended = {
            let mut work = pin!(span.around(self.until_deadline(&mut outgoing)));
            match self.unless_interrupted(work.as_mut()).await {
                Some(ended) => ended,
                // The host ends each attempt, as early as that is safe.
                None if self.job.options.host.is_some() => work.await,
                None if is_write(setup.sending) => {
                    self.job.report(|| Event::Stopping { step, wait: GRACE });
                    let unknown = Ended::Failed(Cause::Interrupted { is_unknown: true });
                    self.alarm.within(GRACE, work).await.unwrap_or(unknown)
                }
                None => Ended::Halted,
            }
        };
        if let (Ended::Failed(Cause::Transfer { reason }), true) =
            (&mut ended, outgoing.attempts.is_in_doubt)
        {
            *reason += EARLIER_ATTEMPT;
        }
        match &ended {
            Ended::With(Outcome::Error(error)) => span.end_as(Some(error.traced())),
            Ended::With(_) => span.end(),
            Ended::Failed(cause) => span.end_as(trace::failure(cause)),
            Ended::Halted => {}
        }
        let Outgoing { call, attempts } = &outgoing;
        if let Some(key) = &attempts.key {
            let effect = match ended {
                Ended::With(Outcome::Reply(_)) => Effect::Done,
                _ if key.is_in_doubt => Effect::Unknown,
                _ => Effect::None,
            };
            let place = (call.step, call.position().within);
            lock(&self.keys).note(self.setup, place, &call.arguments, (key, effect));
        }
        (outgoing, ended)
    }

    /// The run polls every call again when it is told to stop, so this needs no waker.
    pub async fn unless_interrupted<T>(
        &self,
        mut work: impl Future<Output = T> + Unpin,
    ) -> Option<T> {
        poll_fn(|context| match pin!(&mut work).poll(context) {
            Poll::Pending if !self.is_interrupted() => Poll::Pending,
            Poll::Pending => Poll::Ready(None),
            Poll::Ready(output) => Poll::Ready(Some(output)),
        })
        .await
    }

    /// A step that is polled has one deadline for all its attempts and waits.
    async fn until_deadline(&self, outgoing: &mut Outgoing) -> Ended {
        let (client, step) = (self.job.client, outgoing.call.step);
        let pending = outgoing.attempts.pending.clone();
        if self.halted.load(Ordering::Relaxed) {
            return Ended::Halted;
        } else if pending.is_none()
            && let Err(cause) = client.guarded(|guard| guard.spend())
        {
            return Ended::Failed(cause);
        } else if let Some(ended) = self.wait_to_retry(&mut outgoing.call).await {
            return ended;
        } else if !self.setup.is_polled(step) {
            return self.attempt(outgoing).await;
        }
        let until = self.job.until(step);
        let deadline = until.and_then(|it| it.deadline).unwrap_or(client.poll_deadline);
        let first = outgoing.attempts.polled_since.or(outgoing.attempts.sent.map(|it| it.0));
        let spent = first.map_or(Duration::ZERO, |it| self.clock.ticks().saturating_sub(it));
        let work = Box::pin(async {
            let every = until.and_then(|it| it.every).unwrap_or(client.poll_every);
            match pending.is_none() || self.pause(every).await {
                true => self.attempt(outgoing).await,
                false => Ended::Halted,
            }
        });
        let ended = self.alarm.within(deadline.saturating_sub(spent), work).await;
        ended.unwrap_or_else(|| {
            Ended::Failed(Cause::Deadline { deadline, unknown: pending.flatten() })
        })
    }

    /// The wait that a flow puts before a retry. `Some` if the call is then not to be made.
    async fn wait_to_retry(&self, call: &mut Call) -> Option<Ended> {
        let (Delay { wait, is_asked }, longest) =
            (call.delay.take()?, self.job.client.max_retry_wait);
        if is_asked && wait > longest {
            let message = format!(
                "the server asks to wait {wait:?} before a retry, and the client waits {longest:?} at most"
            );
            return Some(Ended::Failed(Cause::Options { message }));
        }
        (!self.pause(wait).await).then_some(Ended::Halted)
    }

    async fn attempt(&self, Outgoing { call, attempts }: &mut Outgoing) -> Ended {
        let (client, (step, setup)) = (self.job.client, self.setup.step(call.step));
        let (page, sending) = (self.setup.page_of(call), setup.sending);
        if attempts.was_lost && page.is_once {
            return Ended::Failed(Cause::Paging { reason: LOST_PAGE.to_owned() });
        }
        let call = &*call;
        let latest =
            |attempts: &Attempts| attempts.of(self, call.step, call.position(), &call.arguments);
        let (mut retries, mut is_in_doubt) = (std::mem::take(&mut attempts.retries), false);
        let mut request = transport::CurrentRequest::default();
        loop {
            if self.halted.load(Ordering::Relaxed) {
                return Ended::Halted;
            }
            if !call.arguments.files().is_empty() {
                if let Err(cause) = Box::pin(self.files.check(call, step, sending)).await {
                    return Ended::Failed(cause);
                } else if self.halted.load(Ordering::Relaxed) {
                    return Ended::Halted;
                }
            }
            if let Some(wait) = client.rate_limit.as_ref().and_then(|limit| limit.acquire()) {
                self.job.report(|| Event::Throttled { step, wait });
                self.pause(wait).await;
                continue;
            }
            let turn = self.turn(call.step).await;
            match self
                .choose_key(call, &mut attempts.key)
                .and_then(|()| self.announce(call))
                .and_then(|()| {
                    lock(self.log).sent(&latest(attempts), &call.inputs, attempts.key.as_ref())
                }) {
                Ok(number) => attempts.number = Some(number),
                Err(cause) => return Ended::Failed(cause),
            }
            let now = self.clock.ticks();
            attempts.sent = Some((attempts.sent.map_or(now, |(first, _)| first), now));
            let (options, pass_on) = (&self.job.options, |item| self.pass_on(call.step, item));
            let each = options.on_item.as_ref().map(|_| Taker::Each(&pass_on));
            let taker = options.outlet.as_deref().map(Taker::Outlet).or(each);
            let items = Receiver::new(taker, client.is_recording() || options.state_file.is_some());
            attempts.count += 1;
            let span = trace::attempt(sending.protocol, attempts.count);
            let transfer = self.files.transfer(step);
            let local = Local {
                request: &request,
                items: &items,
                has_turn: turn.is_some(),
                transfer: &transfer,
            };
            let outcome = match span.around(self.send(call, attempts, local)).await {
                Ok(outcome) => outcome,
                Err(cause) => return Ended::Failed(cause),
            };
            span.end_as(outcome.as_ref().err().map(transport::Error::traced));
            if let Some(reason) = transfer.meter.fault() {
                return Ended::Failed(Cause::Transfer { reason });
            }
            let mut error = match outcome {
                Ok(mut reply) => {
                    reply.follows_a_loss |= attempts.was_lost;
                    return Ended::With(Outcome::Reply(reply));
                }
                Err(error) => error,
            };
            drop(turn);
            if let Some(key) = attempts.key.as_mut().filter(|_| is_write(sending)) {
                error = key.judge(step, error);
                key.is_in_doubt |= error.may_have_taken_effect();
                key.is_needed |= error.may_have_taken_effect() && !sending.repeatable;
            }
            if is_write(sending) && !error.may_have_taken_effect() {
                client.guards.iter().for_each(|guard| guard.wrote_nothing(&step.tool.name));
            }
            if error.own_status().is_some_and(|status| page.end_statuses.contains(&status)) {
                return Ended::With(Outcome::Error(error));
            }
            attempts.was_lost |= step.tool.paging.is_some() && error.may_have_taken_effect();
            let is_lost = attempts.was_lost && page.is_once;
            if is_lost {
                error.message += &format!("; {LOST_PAGE}");
            }
            if is_in_doubt && !error.may_have_taken_effect() {
                error.message += EARLIER_ATTEMPT;
            }
            is_in_doubt |= !sending.read_only && error.may_have_taken_effect();
            attempts.is_in_doubt |= is_in_doubt;
            let is_corrected = attempts.dialogue.goes_on;
            let wait = is_corrected.then_some(Duration::ZERO);
            // Where a plan says what follows a failure, a server's answer is for the plan to judge.
            // It cannot repeat a write by a branch that does not name the status, and a key can.
            let has_key = attempts.key.as_ref().is_some_and(Key::is_live);
            let needs_key = has_key && !sending.repeatable && error.may_have_taken_effect();
            let mut branches = step.flow.iter().flat_map(|it| &it.on_failure);
            let is_planned = error.own_status().is_some_and(|status| {
                expects(step, status)
                    || branches.any(|it| !needs_key || it.statuses.contains(&status))
            });
            let sending = Sending { repeatable: sending.repeatable || has_key, ..sending };
            // A call that a stopping run has taken back is no failure to tolerate.
            let is_withdrawn = options.host.is_some()
                && self.is_interrupted()
                && error.kind() == ErrorKind::Unreachable;
            let wait = wait
                .or(is_withdrawn.then_some(Duration::ZERO))
                .or_else(|| self.retry_wait(sending, &error, retries).filter(|_| !is_planned));
            let is_begun = items.has_begun() || transfer.meter.is_spent();
            let Some(wait) = wait.filter(|_| !is_lost && !is_begun) else {
                return Ended::With(Outcome::Error(error));
            };
            let noted = {
                let log = &mut lock(self.log);
                self.readers.note_secrets_of(call.step, &Outcome::Error(error.clone()), &[], log);
                log.ended(&latest(attempts), Ending::ToBeRetried(&error))
            };
            if is_corrected {
                self.report_correction(call.step, &attempts.dialogue);
            }
            if let Err(cause) = noted {
                return Ended::Failed(cause);
            } else if !self.pause_to_retry(call.step, &error, wait).await {
                return Ended::Halted;
            }
            retries += u32::from(!is_corrected);
            request = request.next(!is_corrected);
        }
    }

    /// The wait for a turn is no part of the time-out.
    pub async fn turn(&self, step: usize) -> Option<Box<dyn Send>> {
        let (client, backend) = (self.job.client, &self.target(step).transport.server.backend);
        match client.has_many_callers {
            true => backend.turn(&self.setup.all[step].tool, client.limits).await,
            false => None,
        }
    }

    fn report_correction(&self, step: usize, dialogue: &Dialogue) {
        let last = dialogue.corrections.last().filter(|_| self.job.options.observer.is_some());
        let Some((reply, mistakes)) = last else { return };
        let [reply, mistakes] = &[reply, mistakes].map(|it| self.log.redact(it));
        self.job.report(|| Event::Corrected { step: self.setup.step(step).0, reply, mistakes });
    }

    /// Checks an item of a stream, and hands it to a caller who takes each as JSON.
    fn pass_on(&self, index: usize, item: Json) -> Result<(), String> {
        let mut reply = Reply::of(Json::array([item]));
        let read = self.setup.all.hooks(index).read_result.as_ref();
        if let Some(Err(error)) = read.map(|read| read(&reply.json, None)) {
            let at = error.pointer().strip_prefix("/0").filter(|it| !it.is_empty());
            return Err(at.map(|it| format!("at `{it}`: ")).unwrap_or_default() + &error.message());
        }
        if self.job.options.hide_secrets_in_results {
            let log = &mut lock(self.log);
            log.note_reply(self.setup.step(index).0, &reply);
            log.hide_reply(&mut reply);
        }
        let item = reply.json.pointer("/0").unwrap_or_default();
        self.job.options.on_item.iter().for_each(|take| take(&item));
        Ok(())
    }

    /// Gives an attempt its idempotency key, unless it relies on one that has expired during a wait.
    fn choose_key(&self, call: &Call, key: &mut Option<Key>) -> Result<(), Cause> {
        if key.is_none() {
            let log = lock(self.log);
            *key = lock(&self.keys).for_call((self.job, self.setup), call, log.journal.as_ref())?;
        }
        match key {
            Some(key) if key.is_needed && !key.is_live() => return Err(Cause::UnknownOutcome),
            Some(key) => key.note_sent(),
            None => {}
        }
        Ok(())
    }

    /// Tells the steps of workflows that hold the client what is about to be sent.
    fn announce(&self, call: &Call) -> Result<(), Cause> {
        let (step, setup) = self.setup.step(call.step);
        self.job.client.guarded(|guard| {
            if setup.sending.protocol != Protocol::Model {
                guard.check_arguments(&call.arguments.to_value())?;
            }
            if is_write(setup.sending) { guard.writing(&step.tool.name) } else { Ok(()) }
        })
    }

    /// Makes one attempt. It fails if the run must stop without that one's outcome.
    async fn send(
        &self,
        call: &Call,
        attempts: &mut Attempts,
        local: Local<'_>,
    ) -> Result<Result<Reply, transport::Error>, Cause> {
        let (client, (step, setup)) = (self.job.client, self.setup.step(call.step));
        let page = self.setup.page_of(call);
        let headers = self.job.options.headers.iter().cloned();
        let headers: Vec<_> = headers.chain(attempts.key.as_ref().and_then(Key::header)).collect();
        let extras = Extras {
            headers: &headers,
            links: &page.links,
            corrections: &attempts.dialogue.corrections,
        };
        let mut reply = match &self.job.options.host {
            Some(host) => Box::pin(self.hand_out(host, (call, attempts), extras, local)).await?,
            None => self.transmit(call, extras, local).await,
        };
        if setup.sending.protocol == Protocol::Model {
            reply = attempts.dialogue.judge(client, &step.tool, reply);
        }
        let reply = reply.and_then(|reply| {
            if !reply.status.is_some_and(|status| page.end_statuses.contains(&status)) {
                client
                    .limits
                    .check_response(&reply.json)
                    .map_err(|it| it.under_status(reply.status))?;
            }
            Ok(reply)
        });
        Ok(reply.map_err(|error| local.request.name(error, self.log)))
    }

    /// Has the host make an attempt.
    async fn hand_out(
        &self,
        host: &Host,
        (call, attempts): (&Call, &Attempts),
        Extras { headers, links, corrections }: Extras<'_>,
        local: Local<'_>,
    ) -> Result<Result<Reply, transport::Error>, Cause> {
        let (step, setup) = self.setup.step(call.step);
        let mut attempt = host::Attempt::at(&step.id, call.position());
        attempt.arguments = call.arguments.clone();
        attempt.headers = headers.iter().map(|it| (it.name.clone(), it.value.clone())).collect();
        (attempt.links, attempt.corrections) = (links.to_vec(), corrections.to_vec());
        attempt.secrets = lock(self.log).secrets_in(&call.arguments);
        let care = Care {
            // A server may keep the place among its pages.
            is_harmless: setup.sending.read_only && step.tool.paging.is_none(),
            start_within: attempts.key.as_ref().filter(|it| it.is_needed).and_then(Key::life_left),
        };
        let delivery = (host.send)(attempt, care).await;
        self.log.hide(&delivery.secrets);
        if delivery.has_begun {
            local.items.note_begun();
        }
        delivery.outcome.map_err(|Withheld { reason, has_succeeded }| {
            let done = attempts.number.filter(|_| has_succeeded && is_write(setup.sending));
            let noted = done.map_or(Ok(()), |number| lock(self.log).assume(number, None));
            noted.err().unwrap_or(Cause::Transfer { reason })
        })
    }

    /// Makes an attempt through the step's transport.
    pub async fn transmit(
        &self,
        call: &Call,
        Extras { headers, links, corrections }: Extras<'_>,
        Local { request, items, has_turn, transfer }: Local<'_>,
    ) -> Result<Reply, transport::Error> {
        let (client, (step, setup)) = (self.job.client, self.setup.step(call.step));
        let mut limits = client.limits;
        if setup.sending.protocol == Protocol::Model {
            limits.timeout = client.model_timeout;
        } else if let Some(own) = step.flow.as_ref().and_then(|it| it.timeout_ms) {
            limits.timeout = Duration::from_millis(own);
        }
        let activity = Activity::default();
        let place = || call.position().name(&step.id);
        let sent = self.target(call.step).transport.sender.send(transport::Call {
            tool: &step.tool,
            step: &step.id,
            place: &place,
            reader: self.setup.all.hooks(call.step).read_result.as_ref(),
            arguments: &call.arguments,
            route: setup.sending.route,
            headers,
            links,
            corrections,
            limits,
            has_many_callers: client.has_many_callers,
            has_turn,
            redactor: self.log,
            request,
            activity: &activity,
            transfer,
            items,
        });
        let sent = self.files.reporting((step, call.element), &transfer.meter, sent);
        let reply = self.in_time(limits.timeout, &activity, sent).await;
        let reply = items.conclude(reply).await;
        lock(self.log).credentials_may_have_changed();
        reply
    }

    /// The time-out starts again whenever the work notes some activity.
    async fn in_time<T>(
        &self,
        timeout: Duration,
        activity: &Activity,
        mut work: Boxed<'_, Result<T, transport::Error>>,
    ) -> Result<T, transport::Error> {
        let mut left = timeout;
        loop {
            if let Some(outcome) = self.alarm.within(left, &mut work).await {
                return outcome;
            }
            let Some(silence) = activity.silence() else {
                return Err(transport::Error::timed_out(timeout));
            };
            left = timeout.checked_sub(silence).ok_or_else(|| {
                let message = format!("nothing came or went for {timeout:?}");
                transport::Error::new(ErrorKind::TimedOut, message)
            })?;
        }
    }

    /// The pause before the call is made again, if it is to be.
    fn retry_wait(
        &self,
        sending: Sending<'_>,
        error: &transport::Error,
        made: u32,
    ) -> Option<Duration> {
        let client = self.job.client;
        let may_retry = match error.kind() {
            _ if sending.protocol == Protocol::Model && was_too_slow(error) => false,
            ErrorKind::RateLimited | ErrorKind::Unreachable => true,
            ErrorKind::Server | ErrorKind::TimedOut | ErrorKind::Disconnected => sending.repeatable,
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

    async fn pause_to_retry(&self, step: usize, error: &transport::Error, wait: Duration) -> bool {
        trace::retry(self.setup.step(step).0, error, wait);
        self.job.report(|| Event::Retrying {
            step: self.setup.step(step).0,
            error: error.kind(),
            wait,
        });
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

fn is_write(sending: Sending<'_>) -> bool {
    !sending.read_only && sending.protocol != Protocol::Model
}

/// Doubles with each retry. Up to a quarter is added at random, so that clients drift apart.
fn backoff(retries_made: u32) -> Duration {
    let pause = FIRST_BACKOFF * (1 << retries_made.min(16));
    let jitter = RandomState::new().hash_one(retries_made) % 256;
    pause + pause / 1024 * jitter as u32
}
