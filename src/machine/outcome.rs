//! Judges how a call ended: as a result, a tolerated failure, a poll that goes on, or a stop.

use agentbind_core::recipe::{Protocol, Tolerated};

use super::frame::Caller;
use super::remedy::remedy;
use super::results::judge;
use super::{Call, Machine, Position, Progress, Setup, Stop};
use crate::cause::Cause;
use crate::checked::Checked;
use crate::evaluate::Truth;
use crate::json::Json;
use crate::transport::reply::is_empty_body;
use crate::transport::{self, ErrorKind, Reply};

/// How a call ended, after any retries.
#[derive(Clone)]
pub(crate) enum Outcome {
    Reply(Reply),
    Error(transport::Error),
    /// A person says that it took effect, and its reply is not known.
    Assumed,
}

/// What the machine makes of an outcome.
pub(crate) enum Verdict {
    /// It is the call's result, or a failure that is tolerated.
    Taken,
    /// The step is polled, and its condition does not hold yet. The call is to be made again after a
    /// wait. The text says why the reply could not be judged, if it could not.
    Pending(Call, Reply, Option<String>),
    /// The run cannot go on with it. The machine takes another outcome for the call, unless it is a page.
    Refused(Call, Refusal, Cause),
}

/// What is wrong with an outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// The call failed, and that is not tolerated.
    Failed,
    /// The call succeeded, and its result is not what the step needs.
    Misfit,
    /// The reply is no page, or does not follow from those before it.
    Page,
}

enum Judgement {
    Result(Checked),
    Pending(Reply, Option<String>),
    Refused(Refusal, Cause),
}

impl Machine<'_> {
    /// Takes in the outcome of a call that it asked for.
    pub fn answer(&mut self, mut call: Call, outcome: &Outcome) -> Verdict {
        // Its recipe has failed meanwhile, and that was tolerated.
        if !self.frames.contains_key(&call.frame) {
            self.abandon(call);
            return Verdict::Taken;
        }
        let had_effect = !self.setup.step(call.step).1.sending.read_only
            && !matches!(outcome, Outcome::Error(it) if !it.may_have_taken_effect() && !call.is_suspect);
        if had_effect {
            for id in self.outwards(call.frame).collect::<Vec<_>>() {
                self.frames.entry(id).and_modify(|frame| frame.has_written = true);
            }
        }
        let read = match self.judge(&call, outcome) {
            Judgement::Pending(reply, unknown) => return Verdict::Pending(call, reply, unknown),
            Judgement::Refused(refusal, cause) => Err((refusal, cause)),
            Judgement::Result(result) => {
                // A failure that is tolerated in place of all pages is no page.
                let pager =
                    call.pager.as_mut().filter(|it| result.reply.has_value() || it.page > 1);
                let reading = pager.map(|pager| pager.read(&result.reply)).transpose();
                reading.map(|it| (result, it)).map_err(|cause| (Refusal::Page, cause))
            }
        };
        let (step, position) = (call.step, call.position());
        match (read, outcome) {
            (Ok(read), _) => {
                if let (Outcome::Error(error), None) = (outcome, &read.1) {
                    let failure = call.stop(Cause::Call(error.clone()));
                    self.shared.progress.push(Progress::Tolerated { step, position, failure });
                }
                self.in_flight -= 1;
                self.change(call.frame, |frame, shared| frame.proceed(call, read, shared));
            }
            (Err((refusal, cause)), _) => {
                let Some(caller) = self.tolerating(&call, had_effect) else {
                    return Verdict::Refused(call, refusal, cause);
                };
                let reply = match outcome {
                    Outcome::Error(error) if caller.step == step => Reply::tolerated(error),
                    Outcome::Reply(reply) if caller.step == step => reply.clone(),
                    _ => Reply::of(Json::null()),
                };
                self.in_flight -= 1;
                self.tolerate(call.frame, caller, call.stop(cause), reply);
            }
        }
        Verdict::Taken
    }

    /// Whether `x-tolerate: [failed]` would cover a read that a driver has given up on.
    pub fn would_tolerate(&self, call: &Call) -> bool {
        self.setup.step(call.step).1.sending.read_only
            && (!self.frames.contains_key(&call.frame) || self.tolerating(call, false).is_some())
    }

    /// The element whose `x-tolerate: [failed]` covers a failure of this call: its own, or one around it.
    fn tolerating(&self, call: &Call, had_effect: bool) -> Option<Caller> {
        let Call { frame, step, element, .. } = *call;
        let own = Some(Caller { frame, step, element }).filter(|it| self.tolerates_any(it.step));
        own.or_else(|| self.tolerating_around(frame)).filter(|_| !had_effect && !call.is_suspect)
    }

    fn tolerating_around(&self, frame: usize) -> Option<Caller> {
        let frames = self.outwards(frame).map(|id| &self.frames[&id]);
        let mut callers = frames.take_while(|it| !it.has_written).filter_map(|it| it.caller);
        callers.find(|it| self.tolerates_any(it.step))
    }

    fn tolerates_any(&self, step: usize) -> bool {
        self.setup.all[step].tolerate.contains(&Tolerated::Failed)
    }

    /// Stops the run for what went wrong in a frame between calls, unless a step tolerates that.
    pub(super) fn give_up(&mut self, frame: usize, stop: Stop) {
        let is_read = |&step: &usize| self.setup.step(step).1.sending.read_only;
        let own = stop.step.filter(|step| stop.position.page.is_some() && is_read(step));
        let caller = match (&*stop.cause, own) {
            // These are limits on the whole run.
            (Cause::TooManyCalls { .. } | Cause::Options { .. }, _) => None,
            (Cause::Paging { .. } | Cause::Result { .. }, Some(step))
                if self.tolerates_any(step) =>
            {
                Some(Caller { frame, step, element: stop.position.element })
            }
            _ => self.tolerating_around(frame),
        };
        match caller {
            Some(caller) => self.tolerate(frame, caller, stop, Reply::of(Json::null())),
            None => self.stop(stop),
        }
    }

    /// Ends the element of `caller` without a result, and drops all that it had under way.
    fn tolerate(&mut self, frame: usize, caller: Caller, failure: Stop, reply: Reply) {
        let Caller { step, element, .. } = caller;
        if let Some(failed) = self.outwards(frame).take_while(|&it| it != caller.frame).last() {
            let ids = self.frames.range(failed..).map(|(id, _)| *id);
            let inside: Vec<_> =
                ids.filter(|&id| self.outwards(id).any(|it| it == failed)).collect();
            self.shared.due.retain(|call| !inside.contains(&call.frame));
            self.shared.proposal.take_if(|it| inside.contains(&it.frame));
            inside.into_iter().for_each(|id| self.close(id));
        }
        self.change(caller.frame, |frame, shared| {
            let position = Position { within: frame.within, element, page: None };
            shared.progress.push(Progress::Tolerated { step, position, failure });
            frame.end_element(step, element, reply.into_tolerated().into(), shared)
        });
    }

    /// Stops the run at a call. A result that does not fit is kept, since the schema may be what is wrong.
    pub fn fail(&mut self, call: Call, cause: Cause, misfit: Option<&Reply>) {
        let frame = self.frames.get_mut(&call.frame);
        if let Some((frame, reply)) =
            frame.zip(misfit).filter(|_| self.setup.all[call.step].depth() == 0)
        {
            frame.keep_misfit(call.step, reply);
        }
        self.stop(call.stop(cause));
        self.abandon(call);
    }

    fn judge(&self, call: &Call, outcome: &Outcome) -> Judgement {
        let (step, setup) = self.setup.step(call.step);
        let is_past_the_end = |status: Option<u16>| {
            status.is_some_and(|it| self.setup.page_of(call).end_statuses.contains(&it))
        };
        let conditions = |reply: &Reply| {
            let mut answers = step.until.iter().map(|it| judge(it, reply));
            answers.find(|it| !matches!(it, Ok(Truth::True))).unwrap_or(Ok(Truth::True))
        };
        let result = match outcome {
            Outcome::Assumed => return self.assumed(call),
            Outcome::Error(error)
                if is_past_the_end(error.own_status()) || self.tolerates(call, error) =>
            {
                Reply::tolerated(error).into()
            }
            Outcome::Error(error) => {
                return Judgement::Refused(Refusal::Failed, Cause::Call(error.clone()));
            }
            Outcome::Reply(reply) if is_past_the_end(reply.status) => reply.clone().into(),
            Outcome::Reply(reply) => match self.setup.read(call.step, reply) {
                Ok(result) => result,
                // A job that is not ready may answer with nothing, or with less than its schema.
                Err(cause) => {
                    let is_empty = setup.until.is_some() && is_empty_body(&reply.json);
                    return match conditions(reply) {
                        Ok(answer) if answer != Truth::True || is_empty => {
                            Judgement::Pending(reply.clone(), Some(cause.to_string()))
                        }
                        _ => Judgement::Refused(Refusal::Misfit, cause),
                    };
                }
            },
        };
        match conditions(&result.reply) {
            // The caller's own condition is of a result, which a tolerated failure lacks.
            Ok(Truth::True)
                if setup.until.is_none_or(|done| result.reply.has_value() && done(&result)) =>
            {
                Judgement::Result(result)
            }
            Ok(Truth::Unknown(reason)) => Judgement::Pending(result.reply, Some(reason)),
            Ok(_) => Judgement::Pending(result.reply, None),
            Err(cause) if result.reply.has_value() => Judgement::Refused(Refusal::Misfit, cause),
            Err(cause) => Judgement::Refused(Refusal::Failed, cause),
        }
    }

    /// A write whose reply is not known has the result `null`, if nothing needs more.
    fn assumed(&self, call: &Call) -> Judgement {
        let (null, mut step) = (Reply::of(Json::null()), Some(call.step));
        // With no `x-output`, the result of an inner recipe has that of each of its steps.
        let is_read = self.outwards(call.frame).map(|id| &self.frames[&id]).any(|frame| {
            let caller = frame.caller.filter(|_| frame.results.plan().outputs.is_empty());
            let own = std::mem::replace(&mut step, caller.map(|it| it.step));
            own.is_some_and(|it| frame.is_read(it))
        });
        let is_needed = call.pager.is_some()
            || is_read && !self.setup.is_undoing
            || !self.setup.given.is_untyped && self.setup.read(call.step, &null).is_err();
        if !is_needed {
            return Judgement::Result(null.into());
        }
        let message = "a later step or the output needs its result, so it can be assumed done only \
                       with one, as the server would have given it";
        Judgement::Refused(Refusal::Misfit, Cause::Options { message: message.to_owned() })
    }

    /// Tolerating a later page would cut the result short in silence. And the status of an MCP
    /// endpoint, or a JSON-RPC error, says nothing of the tool's own answer.
    fn tolerates(&self, call: &Call, error: &transport::Error) -> bool {
        let (step, setup) = self.setup.step(call.step);
        let fits = |tolerated: &Tolerated| match *tolerated {
            Tolerated::Status(status) => {
                setup.sending.protocol != Protocol::Mcp && error.own_status() == Some(status)
            }
            Tolerated::Refused => {
                matches!(error.kind(), ErrorKind::Refused | ErrorKind::Declined)
                    && error.status().is_none()
                    && error.code().is_none()
            }
            _ => false,
        };
        !call.position().is_later_page() && step.tolerate.iter().any(fits)
    }
}

impl Setup<'_> {
    /// Checks a result against the step's type.
    pub(super) fn read(&self, step: usize, reply: &Reply) -> Result<Checked, Cause> {
        let read = self.all.hooks(step).read_result.as_ref().filter(|_| !self.is_undoing);
        let typed = read.map_or(Ok(None), |read| read(&reply.json, reply.status));
        let typed = typed.map_err(|error| Cause::Result {
            pointer: error.pointer().to_string(),
            message: error.message().to_string(),
            remedy: remedy(&self.all[step].tool, &error, &reply.json().to_value()),
        })?;
        Ok(Checked { reply: reply.clone(), typed })
    }
}
