//! `Cause`: each reason for which a run can fail.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use agentbind_core::recipe::{Protocol, Tier};

use crate::approval::{Approval, Decision};
use crate::denied::Denied;
use crate::timestamp::timestamp;
use crate::transport;

/// Why a run failed. No text in it holds a secret.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Cause {
    /// The recipe needs a higher plan than [`Client::tier`](crate::Client::tier) states.
    #[non_exhaustive]
    Tier {
        /// The plan that the recipe needs.
        required: Tier,
        /// The plan that the client has.
        held: Tier,
    },
    /// The step spends the caller's own key, and they have not
    /// [allowed](crate::Client::allow_byo_key) that.
    NoConsent,
    /// The client is a [workflow step's](crate::workflow::Context::client), which does not allow the call.
    Denied(Denied),
    /// The step is sent over REST, and neither a catalog nor the client has its tool's route.
    NoRoute,
    /// No transport of the client serves the step's protocol.
    #[non_exhaustive]
    NoTransport {
        /// The protocol.
        protocol: Protocol,
    },
    /// The tool has a server of another origin, and the client has no URL for it.
    #[non_exhaustive]
    NoServer {
        /// That server, as the catalog writes it.
        server: String,
    },
    /// The step's MCP server does not list its tool, so it is probably another server than was meant.
    #[non_exhaustive]
    UnknownTool {
        /// The tool.
        tool: String,
        /// Those that the server lists.
        listed: Vec<String>,
    },
    /// The recipe is served, and needs a secret that its server was not given.
    #[non_exhaustive]
    NoSecret {
        /// The input, or `STEP.PARAMETER`.
        name: String,
    },
    /// An option of the client or of the run cannot be applied.
    #[non_exhaustive]
    Options {
        /// Which, and why.
        message: String,
    },
    /// The arguments are wrong, so they were not sent.
    #[non_exhaustive]
    Arguments {
        /// The JSON Pointer of the wrong value.
        pointer: String,
        /// The rule that it breaks.
        message: String,
    },
    /// A parameter names more symbols than the recipe's `max_symbols`.
    #[non_exhaustive]
    TooManySymbols {
        /// The parameter.
        parameter: String,
        /// How many it names.
        count: usize,
        /// How many it may.
        limit: usize,
    },
    /// The call failed, after any retries.
    Call(transport::Error),
    /// The result does not fit the tool's output schema.
    #[non_exhaustive]
    Result {
        /// The JSON Pointer of the wrong value.
        pointer: String,
        /// The rule that it breaks.
        message: String,
        /// The override or the setting that would accept it.
        remedy: Option<String>,
    },
    /// A path finds nothing that this step can use, so the step made no call.
    #[non_exhaustive]
    NoValue {
        /// The path, as the recipe writes it.
        path: String,
        /// The parameter that it feeds, if it feeds one.
        parameter: Option<String>,
        /// What was found instead.
        reason: String,
        /// What the recipe could say, and what would then be sent.
        remedy: Option<String>,
    },
    /// Two arrays of one call come from the same elements, and would not keep the same ones.
    #[non_exhaustive]
    Misaligned {
        /// The parameters that they feed.
        parameters: [String; 2],
        /// Their paths, as the recipe writes them.
        paths: [String; 2],
    },
    /// A fan-out has more elements than its `max_items`, so it made no call.
    #[non_exhaustive]
    TooManyItems {
        /// How many passed its conditions.
        count: usize,
        /// How many it may have.
        limit: usize,
    },
    /// A condition met a value of a type that it cannot judge.
    #[non_exhaustive]
    Condition {
        /// The condition, as the recipe writes it.
        condition: String,
        /// What was found.
        reason: String,
    },
    /// The pages are not as the override `pages` describes them, so rows may be missing or repeated.
    #[non_exhaustive]
    Paging {
        /// What was found instead.
        reason: String,
    },
    /// The result has more pages than the step's `x-pages`.
    #[non_exhaustive]
    TooManyPages {
        /// How many it may have.
        limit: usize,
    },
    /// The run would make more calls than [`Client::max_calls`](crate::Client::max_calls) allows.
    #[non_exhaustive]
    TooManyCalls {
        /// How many it is known to need.
        count: usize,
        /// How many it may make.
        limit: usize,
    },
    /// The reply to a step of an Arazzo workflow fails one of its success criteria.
    #[non_exhaustive]
    Unmet {
        /// The criterion, as it is written.
        criterion: String,
        /// The status of the reply.
        status: Option<u16>,
        /// Why it could not be evaluated, if it could not.
        reason: Option<String>,
    },
    /// A failure action would repeat a write that took effect or may have, and its criteria do not name
    /// the status of the reply.
    #[non_exhaustive]
    NotRetried {
        /// The name of the action.
        branch: String,
        /// How the step failed, unless it was another that did.
        failure: Option<Box<Cause>>,
    },
    /// The actions of an Arazzo workflow lead to one step again and again.
    #[non_exhaustive]
    TooManyVisits {
        /// How often it may be visited.
        limit: usize,
    },
    /// A polled step did not meet its condition in time.
    #[non_exhaustive]
    Deadline {
        /// The time that it had.
        deadline: Duration,
        /// Why the last reply could not be judged, if it could not.
        unknown: Option<String>,
    },
    /// A state file or a recording cannot be read or written, or belongs to another run.
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A file cannot be sent or kept, through no fault of the server's: it has changed or cannot be
    /// read, its reader or writer has failed, or the disk is full. It is never retried or tolerated.
    #[non_exhaustive]
    Transfer {
        /// What went wrong.
        reason: String,
    },
    /// An earlier run sent this write and never learned its outcome.
    /// [`Run::repeat`](crate::Run::repeat) sends it again, and
    /// [`Run::assume_done`](crate::Run::assume_done) goes on without that.
    UnknownOutcome,
    /// An earlier run finished this write, but a later step needs a secret from its result, and
    /// secrets are not saved. [`Run::repeat`](crate::Run::repeat) sends it again.
    SecretNotSaved,
    /// The step's saved result held a secret that this run does not have, so the output would not
    /// be exact. [`Run::allow_stand_ins`](crate::Run::allow_stand_ins) goes on without it.
    StandIn,
    /// An earlier run made a write of this step that this run would make differently, or not at all.
    /// [`Run::repeat`](crate::Run::repeat) sends the step's new calls beside it.
    #[non_exhaustive]
    Outdated {
        /// The parameter that differs, if it is one.
        parameter: Option<String>,
        /// The step with a new write, if only the result of that could show whether this one differs.
        after: Option<String>,
        /// Whether the write has finished and its step has another in doubt. `repeat` then answers
        /// only that doubt, so it does not let this one through.
        is_beside_doubt: bool,
    },
    /// The state file holds a run that has finished, whose output is the error's
    /// [`saved_output`](crate::Error::saved_output). [`Run::again`](crate::Run::again) starts a new one.
    #[non_exhaustive]
    Finished {
        /// When it finished. A file of version 1 or 2 does not say.
        at: Option<SystemTime>,
    },
    /// The run was [told to stop](crate::Run::stop_on).
    #[non_exhaustive]
    Interrupted {
        /// Whether the step's write was in flight and did not end in time, so that it may have taken effect.
        is_unknown: bool,
    },
    /// The step has `x-approve`, and the run has neither a [state file](crate::Run::state_file) in
    /// which to wait nor a [handler](crate::Run::approve_with) that decides.
    NoApprover,
    /// The run waits for a person to decide this. [`Run::or_waiting`](crate::Run::or_waiting) makes
    /// that an outcome in place of an error.
    Waiting(Box<Approval>),
    /// A person has refused the step's calls.
    Rejected(Decision),
    /// The writes in the state file have been [taken back](crate::Run::undo), so it is not resumed.
    #[non_exhaustive]
    Undone {
        /// Whether that has ended, so that [`Run::again`](crate::Run::again) can start a new run.
        is_complete: bool,
    },
    /// The step's write cannot be taken back as things stand, so nothing was sent.
    #[non_exhaustive]
    NoUndo {
        /// Why its `x-undo` cannot be made into a call.
        reason: String,
    },
    /// All that could be taken back has been, and some writes that have an `x-undo` may still stand.
    #[non_exhaustive]
    NotAllUndone {
        /// How many have an unknown outcome.
        unknown: usize,
        /// How many were made with arguments that have been changed since.
        replaced: usize,
    },
    /// The state file was saved with another server for this step.
    /// [`Run::same_server`](crate::Run::same_server) says that the server has only moved.
    #[non_exhaustive]
    OtherServer {
        /// The origin or the program of that server, if its transport names one.
        saved: Option<String>,
    },
}

impl Cause {
    pub(crate) fn transfer(reason: impl fmt::Display) -> Self {
        Self::Transfer { reason: reason.to_string() }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = |pointer: &str| match pointer {
            "" => String::new(),
            _ => format!(" at `{pointer}`"),
        };
        match self {
            Self::Tier { required, held } => {
                write!(f, "it needs the `{required}` tier, and the client has `{held}`")
            }
            Self::NoConsent => {
                f.write_str("it spends your own provider key (`byo_key`), which needs your consent")
            }
            Self::Denied(denied) => denied.fmt(f),
            Self::NoRoute => f.write_str("it is sent over REST, and its tool has no route"),
            Self::NoTransport { protocol } => write!(f, "the client has no `{protocol}` transport"),
            Self::NoServer { server } => write!(
                f,
                "its tool has a server of its own, `{server}`, and no credential goes there until \
                 the transport is given a `server_url` for it",
            ),
            Self::UnknownTool { tool, listed } => {
                const SHOWN: usize = 8;
                let shown: Vec<_> = listed.iter().take(SHOWN).map(|it| format!("`{it}`")).collect();
                let shown = if shown.is_empty() { "none".to_owned() } else { shown.join(", ") };
                write!(f, "its server has no tool `{tool}`, so nothing was sent; it lists {shown}")?;
                match listed.len().saturating_sub(SHOWN) {
                    0 => Ok(()),
                    more => write!(f, " and {more} more"),
                }
            }
            Self::NoSecret { name } => write!(f, "it needs the secret `{name}`, which no caller may give"),
            Self::Options { message } => f.write_str(message),
            Self::Arguments { pointer, message } => {
                write!(f, "its arguments are wrong{}: {message}", at(pointer))
            }
            Self::TooManySymbols { parameter, count, limit } => {
                write!(f, "`{parameter}` names {count} symbols, and `max_symbols` is {limit}")
            }
            Self::Call(error) => error.fmt(f),
            Self::Result { pointer, message, remedy } => {
                write!(f, "its result does not fit the output schema{}: {message}", at(pointer))?;
                remedy.iter().try_for_each(|remedy| write!(f, "; to accept it, {remedy}"))
            }
            Self::NoValue { path, parameter, reason, remedy } => {
                write!(f, "`{path}` has no value")?;
                parameter.iter().try_for_each(|name| write!(f, " for `{name}`"))?;
                write!(f, ": {reason}")?;
                remedy.iter().try_for_each(|remedy| write!(f, "; {remedy}"))
            }
            Self::Misaligned { parameters: [one, other], paths: [first, second] } => write!(
                f,
                "`{one}` and `{other}` would not line up, as `{first}` and `{second}` keep different \
                 elements of one array",
            ),
            Self::TooManyItems { count, limit } => write!(
                f,
                "it has {count} elements, and its `max_items` is {limit}; raise that, or keep fewer \
                 with `x-when` or with a slice such as `[:{limit}]` in `x-for-each`",
            ),
            Self::Condition { condition, reason } => write!(f, "`{condition}` cannot be judged: {reason}"),
            Self::Paging { reason } => write!(f, "its pages cannot be followed to their end: {reason}"),
            Self::TooManyPages { limit } => {
                write!(f, "it has more pages than its `x-pages`, which is {limit}; raise that, or ask for less")
            }
            Self::TooManyCalls { count, limit } => {
                write!(f, "the run would make at least {count} calls, and the client allows {limit}")
            }
            Self::Unmet { criterion, status, reason } => {
                f.write_str("its reply")?;
                status.iter().try_for_each(|status| write!(f, ", with the status {status},"))?;
                write!(f, " does not meet `{criterion}`")?;
                reason.iter().try_for_each(|reason| write!(f, ", which cannot be evaluated: {reason}"))
            }
            Self::NotRetried { branch, failure } => {
                failure.iter().try_for_each(|failure| write!(f, "{failure}; "))?;
                write!(
                    f,
                    "the action `{branch}` would repeat a write that took effect or may have, which it \
                     may only if its criteria name the status of the reply",
                )
            }
            Self::TooManyVisits { limit } => write!(f, "it has been visited {limit} times, which is the limit"),
            Self::Deadline { deadline, unknown } => {
                write!(f, "its result did not meet the condition within the deadline of {deadline:?}")?;
                unknown.iter().try_for_each(|reason| write!(f, "; in the last reply, {reason}"))
            }
            Self::Transfer { reason } => f.write_str(reason),
            Self::File { path, reason } => write!(f, "cannot use `{}`: {reason}", path.display()),
            Self::UnknownOutcome => f.write_str(
                "an earlier run sent this write and its outcome is unknown, so it is not sent again; \
                 look at the server, and have the step repeated if it had no effect, or assumed done if it had",
            ),
            Self::SecretNotSaved => f.write_str(
                "a later step needs a secret from the result of this write, and secrets are not \
                 saved; give the run the secrets that it had, or have the step repeated",
            ),
            Self::StandIn => f.write_str(
                "its result held a secret, and secrets are not saved; give the run the secrets that \
                 it had, allow stand-ins in the output, or have the step repeated",
            ),
            Self::Outdated { parameter, after, is_beside_doubt: true } => {
                f.write_str("an earlier run made this write")?;
                match (parameter, after) {
                    (_, Some(step)) => write!(f, ", and a new write of `{step}` may change it")?,
                    (Some(name), _) => write!(f, " with another `{name}`")?,
                    _ => f.write_str(", and it no longer holds")?,
                }
                f.write_str(
                    "; the step also has a write in doubt, and a repeat covers only that one, so undo \
                     the change until that is settled, or name another state file",
                )
            }
            Self::Outdated { after: Some(step), .. } => write!(
                f,
                "an earlier run made this write, and it now follows a new write of `{step}` whose result may \
                 change it; undo the change, or have the step repeated, which sends only its calls that differ",
            ),
            Self::Outdated { parameter, .. } => {
                f.write_str("an earlier run made this write, or may have, ")?;
                match parameter {
                    Some(name) => write!(f, "with another `{name}`")?,
                    None => f.write_str("and it no longer holds")?,
                }
                f.write_str("; have the step repeated to send its new call, undo the change, or name another state file")
            }
            Self::Finished { at } => {
                f.write_str("the state file holds a run that has finished")?;
                at.iter().try_for_each(|&at| write!(f, ", at {}", timestamp(at)))?;
                f.write_str(", so nothing was sent; ask to run it again, or name another file")
            }
            Self::Interrupted { is_unknown: false } => f.write_str("it was interrupted"),
            Self::Interrupted { is_unknown: true } => {
                f.write_str("it was interrupted with this write in flight, whose outcome is unknown")
            }
            Self::NoApprover => f.write_str(
                "it needs a person's approval, and the run has nobody to ask; give it a state file, in which it can wait",
            ),
            Self::Waiting(_) => f.write_str("its calls need a person's approval"),
            Self::Rejected(Decision { by, comment, at, .. }) => {
                write!(f, "its calls were rejected by {by}, at {}", timestamp(*at))?;
                comment.iter().try_for_each(|comment| write!(f, ": {comment}"))
            }
            Self::Undone { is_complete: true } => f.write_str(
                "the state file holds a run that was undone, so nothing was sent; ask to run it again, or name another file",
            ),
            Self::Undone { is_complete: false } => f.write_str(
                "the state file holds a run that is partly undone, so nothing was sent; finish undoing it, or name another file",
            ),
            Self::NoUndo { reason } => write!(f, "its write cannot be taken back, so nothing was sent: {reason}"),
            Self::NotAllUndone { unknown, replaced } => {
                let reasons = [
                    (unknown, "with an unknown outcome, so look at the server"),
                    (replaced, "whose arguments were changed since, which must be taken back by hand"),
                ];
                let reasons = reasons.iter().filter(|it| *it.0 > 0).map(|(count, why)| format!("{count} {why}"));
                write!(f, "some writes may still stand: {}", reasons.collect::<Vec<_>>().join("; and "))
            }
            Self::OtherServer { saved } => {
                f.write_str("the state file was saved for another server, by its URL, route, header, model or command")?;
                saved.iter().try_for_each(|saved| write!(f, " (`{saved}`)"))?;
                f.write_str("; use that one, say that it has only moved, or name another state file")
            }
        }
    }
}
