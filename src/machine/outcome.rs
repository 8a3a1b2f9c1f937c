//! Judges how a call ended: as a result, a tolerated failure, a poll that goes on, or a stop.

use agentbind_core::recipe::{Protocol, Tolerated};

use super::remedy::remedy;
use super::results::judge;
use super::{Call, Machine, Progress};
use crate::cause::Cause;
use crate::checked::Checked;
use crate::json::Json;
use crate::select::Truth;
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
        let result = match self.judge(&call, outcome) {
            Judgement::Result(result) => result,
            Judgement::Pending(reply, unknown) => return Verdict::Pending(call, reply, unknown),
            Judgement::Refused(refusal, cause) => return Verdict::Refused(call, refusal, cause),
        };
        // A failure that is tolerated in place of all pages is no page.
        let pager = call.pager.as_mut().filter(|it| result.reply.has_value() || it.page > 1);
        let reading = match pager.map(|pager| pager.read(&result.reply)).transpose() {
            Ok(reading) => reading,
            Err(cause) => return Verdict::Refused(call, Refusal::Page, cause),
        };
        if let (Outcome::Error(error), None) = (outcome, &reading) {
            let (step, element, status) = (call.step, call.element, error.status());
            self.progress.push(Progress::Tolerated { step, element, status });
        }
        self.in_flight -= 1;
        if let Err(stop) = self.proceed(call, result, reading) {
            self.stop(stop);
        }
        Verdict::Taken
    }

    /// Stops the run at a call. A result that does not fit is kept, since the schema may be what is wrong.
    pub fn fail(&mut self, call: Call, cause: Cause, misfit: Option<&Reply>) {
        if let Some(reply) = misfit.filter(|_| self.setup.step(call.step).0.depth() == 0) {
            self.results.steps[call.step] = Some(reply.clone().into());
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
            Outcome::Reply(reply) => match self.read(call.step, reply) {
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
        let (step, null) = (self.setup.step(call.step).0, Reply::of(Json::null()));
        let mut outputs = self.results.outputs().iter().flat_map(|it| &it.value.paths);
        let is_needed = !self.readers[call.step].is_empty()
            || call.pager.is_some()
            || outputs.any(|path| path.step == step.id)
            || !self.setup.given.is_untyped && self.read(call.step, &null).is_err();
        if !is_needed {
            return Judgement::Result(null.into());
        }
        let message = "a later step or the output needs its result, so it can be assumed done only \
                       with one, as the server would have given it";
        Judgement::Refused(Refusal::Misfit, Cause::Options { message: message.to_owned() })
    }

    /// Checks a result against the step's type.
    fn read(&self, step: usize, reply: &Reply) -> Result<Checked, Cause> {
        let read = self.setup.recipe.hooks[step].read_result.as_ref();
        let typed = read.map_or(Ok(None), |read| read(&reply.json, reply.status));
        let typed = typed.map_err(|error| Cause::Result {
            pointer: error.pointer().to_string(),
            message: error.message().to_string(),
            remedy: remedy(&self.setup.step(step).0.tool, &error, &reply.json().to_value()),
        })?;
        Ok(Checked { reply: reply.clone(), typed })
    }

    /// Tolerating a later page would cut the result short in silence. And the status of an MCP
    /// endpoint, or a JSON-RPC error, says nothing of the tool's own answer.
    fn tolerates(&self, call: &Call, error: &transport::Error) -> bool {
        let (step, setup) = self.setup.step(call.step);
        let fits = |tolerated: &Tolerated| match *tolerated {
            Tolerated::Status(status) => {
                setup.sending.protocol == Protocol::Rest && error.own_status() == Some(status)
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
