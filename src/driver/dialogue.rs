//! Holds a model's replies to its agent's schema, and keeps those that were sent back.

use agentbind_core::plan::ToolInfo;
use serde_json::Value;

use crate::Client;
use crate::agent::ReplyErrorKind;
use crate::agent::reply::{parse_reply_exactly, validator};
use crate::lock::lock;
use crate::transport::{Error, ErrorKind, Reply, Usage};

/// What the attempts at one call of a model share.
#[derive(Default)]
pub(super) struct Dialogue {
    /// Each reply that was refused, and its mistakes.
    pub corrections: Vec<(String, String)>,
    /// Whether the last reply was refused, and the model may try again.
    pub goes_on: bool,
    usage: Option<Usage>,
}

impl Dialogue {
    /// Goes on from the replies that the failed attempts of an earlier run had refused, unless the
    /// model had used up its corrections.
    pub fn resumed(client: &Client, tool: &ToolInfo, failures: Vec<Error>) -> Self {
        let mut dialogue = Self::default();
        let refused = failures.into_iter().filter(|it| it.kind() == ErrorKind::InvalidResponse);
        for reply in refused.filter_map(|it| it.reply) {
            if dialogue.check(client, tool, *reply).is_err() && !dialogue.goes_on {
                dialogue = Self::default();
            }
        }
        Self { goes_on: false, ..dialogue }
    }

    /// Turns what the model wrote into the agent's response.
    pub fn judge(
        &mut self,
        client: &Client,
        tool: &ToolInfo,
        outcome: Result<Reply, Error>,
    ) -> Result<Reply, Error> {
        self.goes_on = false;
        let reply = match outcome {
            Ok(reply) => self.counted(client, reply),
            Err(mut error) => {
                error.reply = error.reply.map(|reply| self.counted(client, *reply).into());
                return Err(error);
            }
        };
        self.check(client, tool, reply)
    }

    fn check(
        &mut self,
        client: &Client,
        tool: &ToolInfo,
        mut reply: Reply,
    ) -> Result<Reply, Error> {
        let Some(schema) = tool.agent.as_ref().and_then(|agent| agent.enforced_schema()) else {
            return Ok(reply);
        };
        // A mock may give the response itself, and a recording has it beside the model's text.
        let written = reply.content().first().and_then(|block| block["text"].as_str());
        let text = match (&reply.json.to_value(), written) {
            (Value::String(_), Some(text)) => text.to_owned(),
            (value, _) if validator(schema).errors(value).is_empty() => return Ok(reply),
            (Value::String(text), None) => text.clone(),
            _ => reply.json.to_string(),
        };
        match parse_reply_exactly(&text, schema) {
            Ok(response) => {
                reply.json = response;
                Ok(reply)
            }
            Err(mistakes) => {
                let (count, summary) = (self.corrections.len() + 1, mistakes.summary());
                let is_prose =
                    matches!(mistakes.kind(), ReplyErrorKind::NoJson | ReplyErrorKind::Quoted);
                let said = if is_prose { format!(" It said {text:?}") } else { String::new() };
                self.corrections.push((text, mistakes.to_string()));
                self.goes_on = count <= client.corrections as usize;
                let message = format!("reply {count} of the model is no answer: {summary}{said}");
                Err(Error::new(ErrorKind::InvalidResponse, message).with_reply(reply))
            }
        }
    }

    /// Adds the reply's tokens to the client's, and gives it those of all attempts.
    fn counted(&mut self, client: &Client, reply: Reply) -> Reply {
        if let Some(used) = reply.usage() {
            *lock(&client.usage) += used;
            *self.usage.get_or_insert_default() += used;
        }
        self.usage
            .into_iter()
            .fold(reply, |reply, all| reply.with_usage(all.input_tokens, all.output_tokens))
    }
}

/// Whether we or a gateway gave up on a model that was at work. That reply is paid for, and the
/// next would be as slow.
pub(super) fn was_too_slow(error: &Error) -> bool {
    match error.status() {
        Some(status) => [504, 524].contains(&status),
        None => error.kind() == ErrorKind::TimedOut,
    }
}
