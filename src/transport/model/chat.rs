//! A call as what a model is to be told, in no provider's form.

use agentbind_core::schema::Canonical;
use serde_json::Value;

use super::Provider;
use super::format::{Format, Rules};
use super::json::{items, text};
use super::tool::Tool;
use crate::agent::reply::json_constant;
use crate::tool::Agent;
use crate::transport::Call;

pub(super) struct Chat<'a> {
    pub model: &'a str,
    /// `None` at a URL of the user's own.
    pub provider: Option<Provider>,
    pub max_tokens: Option<u32>,
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    /// What the provider holds the reply to.
    pub format: Option<Format>,
}

pub(super) enum Message {
    User(String),
    Assistant(Turn),
    /// The id of each call, and its result.
    Results(Vec<(String, String)>),
}

/// What a model said.
#[derive(Default)]
pub(super) struct Turn {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// Under the name of an API, the turn in its form, with the reasoning and signatures that it
    /// wants back. The calls' arguments are only in `calls`, where their secrets can be found.
    pub raw: Value,
}

pub(super) struct ToolCall {
    pub id: String,
    pub name: String,
    /// An object, or else what the model wrote in place of one.
    pub arguments: Value,
}

impl<'a> Chat<'a> {
    pub fn of(call: Call<'_>, model: &'a str, provider: Option<Provider>) -> Self {
        let mut chat = Self {
            model,
            provider,
            max_tokens: None,
            system: String::new(),
            messages: Vec::new(),
            tools: Vec::new(),
            format: None,
        };
        match &call.tool.agent {
            Some(agent) => chat.ask(agent, call),
            None => chat.converse(&call.arguments.to_value()),
        }
        chat
    }

    fn ask(&mut self, agent: &Agent, call: Call<'_>) {
        self.system = agent.prompt.to_owned();
        let input = call.arguments.get("input").unwrap_or_default();
        self.messages
            .push(Message::User(input.text().as_deref().unwrap_or(input.as_str()).to_owned()));
        for (reply, mistakes) in call.corrections() {
            let turn = Turn { text: reply.to_owned(), ..Turn::default() };
            self.messages.extend([Message::Assistant(turn), Message::User(mistakes.to_owned())]);
        }
        let (Some(enforced), Some(written)) =
            (agent.enforced_schema(), agent.response_schema.as_deref())
        else {
            return;
        };
        let schema = Canonical::read(&json_constant(enforced));
        self.format = Rules::of(self.model, self.provider)
            .and_then(|rules| Format::new(&schema, rules, self.maker()));
        if self.format.is_none() {
            let demand =
                "Reply with one JSON value that matches this JSON Schema, and nothing else:";
            self.system += &format!("\n\n{demand}\n{written}");
        }
    }

    /// `arguments` are those of the tool `model`.
    fn converse(&mut self, arguments: &Value) {
        self.system = text(&arguments["system"]);
        self.tools = items(&arguments["tools"]).map(|it| Tool::new(it, self.maker())).collect();
        self.messages = items(&arguments["messages"]).map(|it| self.message(it)).collect();
    }

    fn message(&self, message: &Value) -> Message {
        let call = |it: &Value| {
            let name = text(&it["name"]);
            // Servers refuse a history with broken arguments. The call's result says what was wrong.
            let mut arguments = it["arguments"].as_object().cloned().unwrap_or_default().into();
            self.tool(&name).inspect(|tool| tool.to_sent_keys(&mut arguments));
            ToolCall { id: text(&it["id"]), name, arguments }
        };
        match message["role"].as_str() {
            Some("assistant") => Message::Assistant(Turn {
                text: text(&message["text"]),
                calls: items(&message["calls"]).map(call).collect(),
                raw: message["raw"].clone(),
            }),
            Some("tool") => Message::Results(
                items(&message["results"]).map(|it| (text(&it["id"]), text(&it["text"]))).collect(),
            ),
            _ => Message::User(text(&message["text"])),
        }
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|it| it.name == name)
    }

    /// Whose limits hold, also behind a gateway that names a model `maker/model`.
    pub fn maker(&self) -> Option<Provider> {
        Provider::of(self.model.rsplit('/').next()?)
    }
}
