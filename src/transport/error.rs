//! The error of a call, and the kinds that decide whether it is retried.

use std::fmt;
use std::time::Duration;

use agentbind_core::words;
use serde_json::Value;

use super::Reply;
use super::reply::Form;
use crate::trace::Failure;

const INVALID_PARAMS: i64 = -32602;

/// How many characters of a URL a message shows.
const SHOWN_OF_URL: usize = 300;

/// A failed call. Its [`ErrorKind`] decides whether the client makes it again.
///
/// Two are equal if their kind, message, status and pause are.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) status: Option<u16>,
    retry_after: Option<Duration>,
    pub(crate) code: Option<i64>,
    pub(crate) reply: Option<Box<Reply>>,
    pub(crate) request: Option<Box<RequestLine>>,
}

/// The method of an HTTP request, and its URL without credentials.
#[derive(Clone, Debug)]
pub(crate) struct RequestLine {
    pub method: String,
    pub url: String,
}

words! {
    /// The way in which a call failed.
    ErrorKind {
        /// The server said no: an MCP `isError` result, a JSON-RPC code for a bad request, or an
        /// HTTP 4xx. Never retried.
        Refused = "refused",
        /// The server asked for a pause: HTTP 429, or a 403 that says how long. Always retried.
        RateLimited = "rate_limited",
        /// No connection was made, so nothing was sent. Always retried.
        Unreachable = "unreachable",
        /// The server broke down: an HTTP 5xx, or any other JSON-RPC code. Retried if the tool is
        /// read-only or idempotent. Here and below, a call with an idempotency key counts as that.
        Server = "server",
        /// No answer came in time. Retried if the tool is read-only or idempotent, and is no model.
        TimedOut = "timed_out",
        /// The connection was lost. Retried if the tool is read-only or idempotent.
        Disconnected = "disconnected",
        /// The response is past a limit. Never retried.
        TooLarge = "too_large",
        /// The response cannot be understood. Never retried.
        InvalidResponse = "invalid_response",
        /// The transport is set up wrongly, or cannot express the call. Never retried.
        NotSent = "not_sent",
        /// An MCP server asked for input, and nobody answered. Never retried.
        NeedsInput = "needs_input",
        /// A model would not answer, or its provider's filter held the reply back. Never retried.
        Declined = "declined",
        /// A model ran out of tokens before the end of its reply. Never retried.
        CutOff = "cut_off",
    }
}

impl ErrorKind {
    /// Whether the server may have acted on any call that fails so. For one call, ask
    /// [`Error::may_have_taken_effect`], which also knows the refusals that may follow the work.
    pub const fn may_have_taken_effect(self) -> bool {
        !matches!(self, Self::Refused | Self::RateLimited | Self::Unreachable | Self::NotSent)
    }
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            status: None,
            retry_after: None,
            code: None,
            reply: None,
            request: None,
        }
    }

    /// The tool said no, and did nothing. [With a reply](Self::with_reply) it stands for an MCP
    /// `isError` result, which may have taken effect.
    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// The error for an HTTP status that is not a success.
    pub fn http(status: u16, message: impl Into<String>) -> Self {
        let kind = match status {
            408 => ErrorKind::TimedOut,
            // A proxy or a server gave up on work that had begun.
            499 => ErrorKind::Disconnected,
            429 => ErrorKind::RateLimited,
            304 | 400..500 => ErrorKind::Refused,
            500..600 => ErrorKind::Server,
            _ => ErrorKind::InvalidResponse,
        };
        Self { status: Some(status), ..Self::new(kind, message) }
    }

    /// Adds how long the server asked the client to wait.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.retry_after = Some(wait);
        self
    }

    /// Adds the reply that reported the failure.
    #[must_use]
    pub fn with_reply(mut self, reply: Reply) -> Self {
        self.reply = Some(Box::new(reply));
        self
    }

    /// Adds the status and headers of a response whose body cannot be read.
    pub(crate) fn under_head(mut self, mut head: Reply) -> Self {
        head.json = self.reply.take().map_or(head.json, |body| body.json);
        self.status = head.status;
        self.with_reply(head)
    }

    /// Adds the status of a response that was a success, if the fault is in reading it.
    pub(crate) fn under_status(mut self, status: Option<u16>) -> Self {
        if matches!(
            self.kind,
            ErrorKind::InvalidResponse | ErrorKind::TooLarge | ErrorKind::Disconnected
        ) {
            self.status = self.status.or(status);
        }
        self
    }

    /// Names the request that failed, unless one is named already or none was sent.
    pub(crate) fn of_request(mut self, request: Option<RequestLine>) -> Self {
        if self.request.is_none() && self.kind != ErrorKind::NotSent {
            self.request = request.map(Box::new);
        }
        self
    }

    /// A 409 that may only say that an earlier request with the same idempotency key has not ended.
    pub(crate) fn still_under_way(mut self) -> Self {
        self.message += " (an earlier request with its idempotency key may still be under way)";
        Self { kind: ErrorKind::Server, ..self }
    }

    pub(crate) fn timed_out(limit: Duration) -> Self {
        Self::new(ErrorKind::TimedOut, format!("the limit is {limit:?}"))
    }

    pub(crate) fn too_large(limit: usize) -> Self {
        Self::new(ErrorKind::TooLarge, format!("the limit is {limit} bytes"))
    }

    /// What a trace may say of it, which is none of its message.
    pub(crate) fn traced(&self) -> Failure {
        let status = self.status.filter(|status| *status >= 300);
        let kind = status.map_or(self.kind.as_str().to_owned(), |status| status.to_string());
        Failure { kind, cause: Some(Self::new(self.kind, "").to_string()) }
    }

    /// The way in which the call failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the server may have acted on the call all the same.
    ///
    /// Beyond what its kind says, that is so for an `isError` result and for the JSON-RPC code
    /// -32602. MCP's SDKs give those for a tool that fails halfway, or whose own result is malformed.
    pub fn may_have_taken_effect(&self) -> bool {
        let is_from_the_tool = match self.code {
            Some(code) => code == INVALID_PARAMS,
            // An error that was read from a file has the status of its reply.
            None => self.status.is_none_or(|status| status < 300) && self.reply.is_some(),
        };
        self.kind.may_have_taken_effect() || self.kind == ErrorKind::Refused && is_from_the_tool
    }

    /// The details, often in the server's own words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The method of the HTTP request that failed, such as `POST`. There is one exactly if there is
    /// a [`url`](Self::url).
    pub fn method(&self) -> Option<&str> {
        Some(&self.request.as_ref()?.method)
    }

    /// The URL of the HTTP request that failed, before any redirect. `…` or a stand-in takes the
    /// place of each credential and secret in it.
    ///
    /// `None` if the call made no such request, as with a mock or a child process, and for an
    /// error that an earlier release saved.
    pub fn url(&self) -> Option<&str> {
        Some(&self.request.as_ref()?.url)
    }

    /// The HTTP status, if there was one.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The status, unless it is borrowed. A 403 for a rate limit does not say "forbidden", and a 409
    /// for a request that is [still under way](Self::still_under_way) does not say "conflict".
    pub(crate) fn own_status(&self) -> Option<u16> {
        self.status.filter(|&status| match self.kind {
            ErrorKind::RateLimited => status == 429,
            ErrorKind::Server => status != 409,
            _ => true,
        })
    }

    /// How long the server asked the client to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// The code of a JSON-RPC error.
    pub fn code(&self) -> Option<i64> {
        self.code
    }

    /// The `data` of a JSON-RPC error, the structured content of an `isError` result, the JSON
    /// body of an HTTP error, or the text of a body whose JSON is broken. If that is cut off, `…`
    /// stands for the value in which it ends.
    pub fn data(&self) -> Option<&Value> {
        Some(self.reply()?.value()).filter(|data| !data.is_null())
    }

    /// The reply that reported the failure, with its headers and content blocks. Its value is
    /// [`Self::data`].
    pub fn reply(&self) -> Option<&Reply> {
        self.reply.as_deref()
    }

    /// The `WWW-Authenticate` header, which says what credentials the server wants.
    pub fn www_authenticate(&self) -> Option<&str> {
        self.reply()?.header("www-authenticate")
    }
}

impl Reply {
    /// What stands for the result of a call whose failure is tolerated.
    pub(crate) fn tolerated(error: &Error) -> Self {
        let mut reply = error.reply().cloned().unwrap_or_else(|| Self::new(Value::Null));
        (reply.status, reply.form) = (error.status, Form::Tolerated { is_paged: false });
        reply
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.message, self.status, self.retry_after)
            == (other.kind, &other.message, other.status, other.retry_after)
    }
}

impl Eq for Error {}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("kind", &self.kind)
            .field("message", &self.message)
            .field("method", &self.method())
            .field("url", &self.url())
            .field("status", &self.status)
            .field("retry_after", &self.retry_after)
            .field("code", &self.code)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(RequestLine { method, url }) = self.request.as_deref() {
            let rest = if url.chars().count() > SHOWN_OF_URL { "…" } else { "" };
            write!(f, "`{method} {url:.SHOWN_OF_URL$}{rest}`: ")?;
        }
        f.write_str(match self.kind {
            ErrorKind::Refused => "the server refused the call",
            ErrorKind::RateLimited => "the server's rate limit is reached",
            ErrorKind::Unreachable => "the server cannot be reached",
            ErrorKind::Server => "the server failed",
            ErrorKind::TimedOut => "the call timed out",
            ErrorKind::Disconnected => "the connection was lost",
            ErrorKind::TooLarge => "the response is too large",
            ErrorKind::InvalidResponse => "the response cannot be read",
            ErrorKind::NotSent => "nothing was sent",
            ErrorKind::NeedsInput => "the server needs input",
            ErrorKind::Declined => "the model refused to answer",
            ErrorKind::CutOff => "the model's reply is cut off",
        })?;
        if let Some(status) = self.status {
            write!(f, " (HTTP {status})")?;
        }
        if let Some(wait) = self.retry_after {
            write!(f, ", and it asks for a pause of {wait:.0?}")?;
        }
        if !self.message.is_empty() {
            write!(f, ": {}", self.message)?;
        }
        self.www_authenticate().map_or(Ok(()), |it| write!(f, " (WWW-Authenticate: {it})"))
    }
}

impl std::error::Error for Error {}
