//! The three APIs in which models are asked. Each writes a request and reads its answer.

mod answer;
mod completions;
mod gpt;
mod messages;
mod responses;

use serde_json::Value;

pub(super) use self::answer::Answer;
use self::gpt::gpt_version;
use super::chat::Chat;
use super::provider::Provider;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Api {
    /// OpenAI's Chat Completions, which xAI and compatible servers speak too.
    Completions,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's Messages.
    Messages,
}

impl Api {
    /// The API that `path` ends in, or else the one that the model needs.
    pub fn of(model: &str, provider: Option<Provider>, path: &str) -> Self {
        let is_named = |api: &Self| path.trim_end_matches('/').ends_with(api.path());
        // From 5.4 on, a model cannot both reason and call tools in Chat Completions.
        let needs_responses = gpt_version(model) >= Some((5, 4))
            || model.split(['-', ':']).any(|it| ["codex", "pro", "research"].contains(&it));
        match (provider, [Self::Completions, Self::Responses].into_iter().find(is_named)) {
            (Some(Provider::Anthropic), _) => Self::Messages,
            (_, Some(named)) => named,
            (Some(Provider::OpenAi), None) if needs_responses => Self::Responses,
            _ => Self::Completions,
        }
    }

    pub fn path(self) -> &'static str {
        match self {
            Self::Completions => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/messages",
        }
    }

    pub fn request(self, chat: &Chat<'_>) -> Value {
        match self {
            Self::Completions => completions::request(chat),
            Self::Responses => responses::request(chat),
            Self::Messages => messages::request(chat),
        }
    }

    pub fn answer(self, body: &Value) -> Answer<'_> {
        match self {
            Self::Completions => completions::answer(body),
            Self::Responses => responses::answer(body),
            Self::Messages => messages::answer(body),
        }
    }
}

/// The tokens read and written, with those of the cache and of reasoning.
pub(super) fn usage(body: &Value) -> Option<(u64, u64)> {
    let sum = |keys: &[&str]| {
        keys.iter().filter_map(|key| body["usage"][key].as_u64()).reduce(u64::saturating_add)
    };
    let input = sum(&["prompt_tokens"]).or_else(|| {
        sum(&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"])
    });
    let output = sum(&["completion_tokens"]).or_else(|| sum(&["output_tokens"]));
    // xAI and Gemini count reasoning only in the total.
    let rest = sum(&["total_tokens"]).zip(input).map(|(all, input)| all.saturating_sub(input));
    input.or(output).map(|_| (input.unwrap_or(0), output.max(rest).unwrap_or(0)))
}
