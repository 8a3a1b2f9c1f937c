//! Judges how a call ended: as a result, a tolerated failure, a poll that goes on, or a stop.

use agentbind_core::recipe::{Protocol, Tolerated};

use super::flow::Cursor;
use super::frame::{Caller, Frame};
use super::remedy::remedy;
use super::results::judge;
use super::{Call, Machine, Progress, Setup, Stop};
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

/// What has gone wrong in an element.
struct Failure {
    stop: Stop,
    /// What a server answered, or else a reply with no value.
    reply: Reply,
    /// Whether criteria can be asked about it.
    is_judged: bool,
    /// Whether the call that failed cannot have had an effect.
    is_harmless: bool,
}

/// The element that goes on from a failure, by this branch or else by tolerating it.
struct Handler {
    caller: Caller,
    branch: Option<usize>,
}

impl Failure {
    fn harmless(stop: Stop) -> Self {
        Self {
            stop,
            reply: Reply::of(Json::null()).into_tolerated(),
            is_judged: true,
            is_harmless: true,
        }
    }

    /// A step around the one that failed sees its status and its headers, and has no value.
    fn reply_for(&self, step: usize) -> Reply {
        if self.stop.step == Some(step) {
            self.reply.clone()
        } else {
            self.reply.clone().into_tolerated()
        }
    }
}

/// The reply of a server that has answered with a status which is no success.
fn answer_in(error: &transport::Error) -> Option<Reply> {
    let status = error.own_status().filter(|status| *status >= 300)?;
    Some(error.reply().cloned().unwrap_or_else(|| Reply::of(Json::null())).with_status(status))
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
        let sending = self.setup.step(call.step).1.sending;
        let had_effect = !sending.read_only
            && !matches!(outcome, Outcome::Error(it) if !it.may_have_taken_effect() && !call.is_suspect);
        if had_effect {
            for id in self.outwards(call.frame).collect::<Vec<_>>() {
                let frame = self.frames.get_mut(&id).expect("it is under way");
                frame.has_written = true;
                frame
                    .cursor
                    .iter_mut()
                    .filter(|_| !sending.repeatable)
                    .for_each(Cursor::note_write);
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
                if let (Outcome::Error(error), None, false) =
                    (outcome, &read.1, read.0.reply.has_value())
                {
                    let failure = call.stop(Cause::Call(error.clone()));
                    self.shared.progress.push(Progress::Tolerated { step, position, failure });
                }
                self.in_flight -= 1;
                self.change(call.frame, |frame, shared| frame.proceed(call, read, shared));
            }
            (Err((refusal, cause)), _) => {
                let reply = match outcome {
                    Outcome::Reply(reply) => reply.clone(),
                    Outcome::Error(error) => {
                        answer_in(error).unwrap_or_else(|| Reply::tolerated(error))
                    }
                    Outcome::Assumed => Reply::of(Json::null()),
                };
                // No branch can tell what a write has done that got no answer.
                let is_judged = !had_effect || reply.has_value();
                let failure = Failure {
                    stop: call.stop(cause),
                    reply,
                    is_judged,
                    is_harmless: !had_effect && !call.is_suspect,
                };
                match self.handler(call.frame, Some((step, call.element)), &failure) {
                    Ok(Some(handler)) => {
                        self.in_flight -= 1;
                        self.handle(call.frame, handler, failure);
                    }
                    Ok(None) => return Verdict::Refused(call, refusal, *failure.stop.cause),
                    Err(cause) => return Verdict::Refused(call, refusal, cause),
                }
            }
        }
        Verdict::Taken
    }

    /// Whether `x-tolerate: [failed]` would cover a read that a driver has given up on.
    pub fn would_tolerate(&self, call: &Call, cause: &Cause) -> bool {
        let failure = Failure::harmless(call.stop(cause.clone()));
        let handler = || self.handler(call.frame, Some((call.step, call.element)), &failure);
        self.setup.step(call.step).1.sending.read_only
            && (!self.frames.contains_key(&call.frame) || matches!(handler(), Ok(Some(_))))
    }

    /// The nearest element that goes on from a failure in this frame: its `own`, or one around it. It
    /// tolerates any failure and has had no effect, or it has a branch for this one.
    fn handler(
        &self,
        frame: usize,
        own: Option<(usize, Option<usize>)>,
        failure: &Failure,
    ) -> Result<Option<Handler>, Cause> {
        let own = own.map(|(step, element)| (Caller { frame, step, element }, false));
        let frames = self.outwards(frame).map(|id| &self.frames[&id]);
        let around = frames.filter_map(|it| Some((it.caller?, it.has_written)));
        let has_failed = failure.is_judged
            && matches!(*failure.stop.cause, Cause::Call(_) | Cause::Unmet { .. });
        for (caller, has_written) in own.into_iter().chain(around) {
            let Frame { cursor, first, results, .. } = &self.frames[&caller.frame];
            let tolerates = self.setup.all[caller.step].tolerate.contains(&Tolerated::Failed);
            if tolerates && failure.is_harmless && !has_written {
                return Ok(Some(Handler { caller, branch: None }));
            } else if let Some(cursor) = cursor.as_ref().filter(|_| has_failed) {
                let branch =
                    cursor.branch(caller.step - first, &failure.reply_for(caller.step), results);
                let branch = branch.map_err(|it| Cause::NotRetried {
                    branch: it.name.clone(),
                    failure: Some(failure.stop.cause.clone()),
                })?;
                if branch.is_some() {
                    return Ok(Some(Handler { caller, branch }));
                }
            }
        }
        Ok(None)
    }

    /// Stops the run for what went wrong in a frame between calls, unless a step tolerates that.
    pub(super) fn give_up(&mut self, frame: usize, stop: Stop) {
        let is_read = |&step: &usize| self.setup.step(step).1.sending.read_only;
        let is_of_pages = matches!(*stop.cause, Cause::Paging { .. } | Cause::Result { .. })
            && stop.position.page.is_some();
        let own = stop
            .step
            .filter(|step| is_of_pages && is_read(step))
            .map(|it| (it, stop.position.element));
        match *stop.cause {
            // These are limits on the whole run.
            Cause::TooManyCalls { .. } | Cause::Options { .. } => self.stop(stop),
            _ => self.handle_or_stop(frame, own, Failure::harmless(stop)),
        }
    }

    /// Gives an element the output of the plan that it ran, which in a flow must meet its criteria.
    pub(super) fn end_inner(&mut self, Caller { frame: id, step, element }: Caller, output: Reply) {
        let frame = &self.frames[&id];
        match frame
            .cursor
            .as_ref()
            .and_then(|it| it.unmet(step - frame.first, &output, &frame.results))
        {
            Some(cause) => {
                let stop = Stop::in_call(step, frame.position(element))(cause);
                self.handle_or_stop(
                    id,
                    Some((step, element)),
                    Failure { reply: output, ..Failure::harmless(stop) },
                );
            }
            None => self.change(id, |frame, shared| {
                frame.end_element(step, element, output.into(), shared)
            }),
        }
    }

    fn handle_or_stop(
        &mut self,
        frame: usize,
        own: Option<(usize, Option<usize>)>,
        failure: Failure,
    ) {
        match self.handler(frame, own, &failure) {
            Ok(Some(handler)) => self.handle(frame, handler, failure),
            Ok(None) => self.stop(failure.stop),
            Err(cause) => self.stop(Stop { cause: cause.into(), ..failure.stop }),
        }
    }

    /// Ends the handler's element without a result, and drops all that it had under way.
    fn handle(&mut self, frame: usize, Handler { caller, branch }: Handler, failure: Failure) {
        let Caller { step, element, .. } = caller;
        if let Some(failed) = self.outwards(frame).take_while(|&it| it != caller.frame).last() {
            let ids = self.frames.range(failed..).map(|(id, _)| *id);
            let inside: Vec<_> =
                ids.filter(|&id| self.outwards(id).any(|it| it == failed)).collect();
            self.shared.due.retain(|call| !inside.contains(&call.frame));
            self.shared.proposal.take_if(|it| inside.contains(&it.frame));
            inside.into_iter().for_each(|id| self.close(id));
        }
        let (reply, failure) = (failure.reply_for(step), failure.stop);
        let wait =
            if let Cause::Call(error) = &*failure.cause { error.retry_after() } else { None };
        self.change(caller.frame, |frame, shared| {
            let position = frame.position(element);
            let Some(branch) = branch else {
                shared.progress.push(Progress::Tolerated { step, position, failure });
                return frame.end_element(step, element, reply.into_tolerated().into(), shared);
            };
            shared.progress.push(Progress::Branched { step, position, branch, failure });
            frame.fail_visit(step, branch, reply, wait);
            Ok(())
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
        if self.frames[&call.frame].cursor.is_some() {
            return self.judge_visit(call, outcome);
        }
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

    /// In a flow the criteria come first, since a reply that fails them need not fit any schema.
    fn judge_visit(&self, call: &Call, outcome: &Outcome) -> Judgement {
        let Frame { cursor: Some(cursor), first, results, .. } = &self.frames[&call.frame] else {
            unreachable!("it is a flow")
        };
        let index = call.step - first;
        let reply = match outcome {
            Outcome::Reply(reply) => cursor.with_status(index, reply, results),
            Outcome::Assumed => {
                return match self.assumed(call) {
                    Judgement::Result(it) => {
                        Judgement::Result(cursor.with_status(index, &it.reply, results).into())
                    }
                    refused => refused,
                };
            }
            Outcome::Error(error) => {
                return match answer_in(error).filter(|it| cursor.accepts(index, it, results)) {
                    Some(reply) => Judgement::Result(reply.into()),
                    None => Judgement::Refused(Refusal::Failed, Cause::Call(error.clone())),
                };
            }
        };
        let read = cursor
            .unmet(index, &reply, results)
            .map_or_else(|| self.setup.read(call.step, &reply), Err);
        read.map_or_else(|cause| Judgement::Refused(Refusal::Misfit, cause), Judgement::Result)
    }

    /// A write whose reply is not known has the result `null`, if nothing needs more.
    fn assumed(&self, call: &Call) -> Judgement {
        let (null, mut step) = (Reply::of(Json::null()), Some(call.step));
        // With no `x-output`, the result of an inner recipe has that of each of its steps.
        let is_read = self.outwards(call.frame).map(|id| &self.frames[&id]).any(|frame| {
            let caller = frame.caller.filter(|_| frame.results.outputs_steps());
            let own = std::mem::replace(&mut step, caller.map(|it| it.step));
            own.is_some_and(|it| frame.is_read(it))
        });
        let is_typed = !self.setup.given.is_untyped && self.frames[&call.frame].cursor.is_none();
        let is_needed = call.pager.is_some()
            || is_read && !self.setup.is_undoing
            || is_typed && self.setup.read(call.step, &null).is_err();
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
