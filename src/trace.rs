//! Spans and events for `tracing`, under the names of OpenTelemetry's conventions.
//!
//! They hold names, numbers and our own words, never arguments, results or the message of a server,
//! so they cannot hold a secret. Without the feature `tracing`, all of this does nothing.

#![cfg_attr(not(feature = "tracing"), allow(dead_code, unused_variables))]

use std::time::Instant;

/// Begins an [`Operation`]. It takes what `info_span!` does, which is evaluated only if someone listens.
macro_rules! operation {
    ($(parent: $parent:expr,)? $name:literal, $($fields:tt)*) => {{
        #[cfg(feature = "tracing")]
        let operation = {
            use tracing::field::Empty;
            $crate::trace::Operation::new(tracing::info_span!(
                target: "agentbind",
                $(parent: $parent,)?
                $name,
                otel.status_code = Empty,
                "error.type" = Empty,
                cause = Empty,
                $($fields)*
            ))
        };
        #[cfg(not(feature = "tracing"))]
        let operation = $crate::trace::Operation::default();
        operation
    }};
}

/// An event at a level, with the fields and the message that `event!` takes.
macro_rules! event {
    ($level:ident, $($fields:tt)*) => {{
        #[cfg(feature = "tracing")]
        tracing::event!(target: "agentbind", tracing::Level::$level, $($fields)*);
    }};
}

pub(crate) use {event, operation};

/// The span of some work. If it is dropped before it has ended, that work was cancelled.
#[cfg_attr(not(feature = "tracing"), derive(Default))]
pub(crate) struct Operation {
    #[cfg(feature = "tracing")]
    pub span: tracing::Span,
    /// `None` if nobody listens, and once it has ended.
    began: Option<Instant>,
}

impl Operation {
    #[cfg(feature = "tracing")]
    pub fn new(span: tracing::Span) -> Self {
        Self { began: (!span.is_disabled()).then(Instant::now), span }
    }

    pub fn is_heard(&self) -> bool {
        self.began.is_some()
    }

    pub fn around<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        #[cfg(feature = "tracing")]
        let work = tracing::Instrument::instrument(work, self.span.clone());
        work
    }

    pub fn text(&self, field: &str, value: &str) {
        #[cfg(feature = "tracing")]
        self.span.record(field, value);
    }

    pub fn number(&self, field: &str, value: u64) {
        // tracing-opentelemetry makes text of an unsigned number.
        #[cfg(feature = "tracing")]
        self.span.record(field, i64::try_from(value).unwrap_or(i64::MAX));
    }

    pub fn fail(&self, Failure { kind, cause }: &Failure) {
        self.text("otel.status_code", "ERROR");
        self.text("error.type", kind);
        cause.iter().for_each(|cause| self.text("cause", cause));
    }

    pub fn end(mut self) {
        self.began = None;
    }

    pub fn end_as(self, failure: Option<Failure>) {
        failure.inspect(|it| self.fail(it));
        self.end();
    }

    /// `last` makes an event in the span, and is given the milliseconds that it took.
    pub fn end_with(mut self, last: impl FnOnce(Option<i64>)) {
        #[cfg(feature = "tracing")]
        let _inside = self.span.enter();
        last(self.began.take().map(|it| it.elapsed().as_millis() as i64));
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        if self.is_heard() {
            self.fail(&Failure::of_kind("cancelled"));
        }
    }
}

/// All that a trace says of an error.
pub(crate) struct Failure {
    /// The value of `error.type`.
    pub kind: String,
    pub cause: Option<String>,
}

impl Failure {
    pub fn of_kind(kind: impl Into<String>) -> Self {
        Self { kind: kind.into(), cause: None }
    }
}
