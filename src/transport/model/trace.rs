//! The span of one turn of a model.

use super::provider::{Provider, Service};
use crate::trace::{Operation, event, operation};
use crate::transport::{Call, Error, Reply, endpoint};

/// The most bytes that a server's word for its model may have.
const LONGEST_NAME: usize = 200;

pub(super) fn begin(model: &str, service: &Service, max_tokens: Option<u32>) -> Operation {
    let provider = match service.provider {
        Some(Provider::OpenAi) => "openai",
        Some(Provider::Anthropic) => "anthropic",
        Some(Provider::Xai) => "x_ai",
        None => "openai_compatible",
    };
    operation!(
        "chat",
        otel.name = format!("chat {model}"),
        otel.kind = "client",
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = provider,
        gen_ai.request.model = model,
        gen_ai.request.max_tokens = max_tokens.map(i64::from),
        server.address = endpoint::host(&service.endpoint.url),
        server.port = service.endpoint.url.port_or_known_default().map(i64::from),
        gen_ai.response.model = tracing::field::Empty,
        gen_ai.usage.input_tokens = tracing::field::Empty,
        gen_ai.usage.output_tokens = tracing::field::Empty,
    )
}

pub(super) fn end(span: Operation, call: Call<'_>, outcome: &Result<Reply, Error>) {
    if !span.is_heard() {
        return;
    }
    // A reply that is cut off or declined is paid for too.
    let reply = outcome.as_ref().map_or_else(Error::reply, Some);
    if let Some(usage) = reply.and_then(Reply::usage) {
        span.number("gen_ai.usage.input_tokens", usage.input_tokens);
        span.number("gen_ai.usage.output_tokens", usage.output_tokens);
    }
    let model = reply.and_then(|it| it.meta()?["model"].as_str());
    if let Some(model) = model.filter(|it| it.len() <= LONGEST_NAME) {
        span.text("gen_ai.response.model", &call.redact(model));
    }
    outcome.as_ref().err().inspect(|error| span.fail(&error.traced()));
    span.end_with(|duration_ms| event!(INFO, duration_ms, "turn ended"));
}
