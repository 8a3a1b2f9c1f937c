//! The transport for language models.

mod api;
mod capacity;
mod chat;
mod format;
mod json;
mod outcome;
mod provider;
mod restore;
mod tool;
mod trace;

use std::fmt;

use agentbind_core::plan::ToolInfo;
use agentbind_core::recipe::Protocol;

use self::api::Api;
use self::chat::Chat;
pub use self::provider::Provider;
use self::provider::Service;
use super::endpoint::not_sent;
use super::middleware::{Middleware, Next};
use super::{Backend, Call, Error, ErrorKind, Reply, Server, Transport, body};
use crate::json::repeated_key;
use crate::secret::Credential;

/// How many tools OpenAI takes in one request.
const MAX_OPENAI_TOOLS: usize = 128;

/// Sends agents, and the steps of a [`ModelHandler`](crate::workflow::ModelHandler), to a language
/// model. It needs the feature `model` and a Tokio runtime.
///
/// ```
/// use agentbind::Client;
/// use agentbind::transport::Model;
///
/// // Each agent's own `modelId`, with the key in its provider's usual variable.
/// let client = Client::new(Model::new()).allow_byo_key();
///
/// let local = Model::at("http://localhost:8080/v1")?.name("smollm2");
/// let client = Client::new(local).allow_byo_key();
/// # Ok::<(), agentbind::transport::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Model {
    name: Option<String>,
    max_tokens: Option<u32>,
    /// One for each provider, or one that takes every model.
    services: Vec<Service>,
    layers: Option<Next>,
}

impl Default for Model {
    fn default() -> Self {
        Self::new()
    }
}

impl Model {
    /// Reaches OpenAI, Anthropic or xAI, as a model's name says. It reads their keys from
    /// `OPENAI_API_KEY`, `ANTHROPIC_API_KEY` and `XAI_API_KEY`.
    pub fn new() -> Self {
        Self::of(Provider::ALL.map(Service::of).into())
    }

    /// Sends every model to this OpenAI-compatible URL, such as `http://localhost:8080/v1`. It gets
    /// no key but the one given to [`bearer`](Self::bearer).
    ///
    /// # Errors
    ///
    /// If the URL is malformed, is not `http` or `https`, or holds a user name or a password.
    pub fn at(url: impl AsRef<str>) -> Result<Self, Error> {
        Ok(Self::of(vec![Service::compatible(url.as_ref())?]))
    }

    fn of(services: Vec<Service>) -> Self {
        Self { name: None, max_tokens: None, services, layers: None }
    }

    /// Names the model, in place of each agent's `modelId` and of the setting `models`. A workflow
    /// needs this.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The most tokens that a reply may have. By default the provider's limit holds, but Anthropic
    /// needs one, and gets at most 21,000.
    pub fn max_tokens(self, tokens: u32) -> Self {
        Self { max_tokens: Some(tokens), ..self }
    }

    /// The key for the URL that was given to [`at`](Self::at).
    ///
    /// # Errors
    ///
    /// If the model was not made with `at`.
    pub fn bearer(mut self, key: impl Into<String>) -> Result<Self, Error> {
        self.service_of(None)?.key = Some(key.into());
        Ok(self)
    }

    /// A provider's key, in place of that in its variable.
    ///
    /// # Errors
    ///
    /// If the model was made with [`at`](Self::at), and so has no providers.
    pub fn key(mut self, provider: Provider, key: impl Into<String>) -> Result<Self, Error> {
        self.service_of(Some(provider))?.key = Some(key.into());
        Ok(self)
    }

    /// Sends a provider's requests, and with them its key, to another URL, such as a gateway's.
    ///
    /// # Errors
    ///
    /// If the model was made with [`at`](Self::at), or `at` would refuse the URL.
    pub fn provider_url(mut self, provider: Provider, url: impl AsRef<str>) -> Result<Self, Error> {
        self.service_of(Some(provider))?.move_to(url.as_ref())?;
        Ok(self)
    }

    /// Puts a [tower layer](super::middleware) around each request, to any provider, and around
    /// the layers that were given before.
    pub fn layer(self, layer: impl Middleware) -> Self {
        Self { layers: Next::add(self.layers, layer), ..self }
    }

    fn service_of(&mut self, provider: Option<Provider>) -> Result<&mut Service, Error> {
        self.services.iter_mut().find(|it| it.provider == provider).ok_or_else(|| match provider {
            Some(_) => {
                not_sent("a model at a URL of its own has no provider; give its key to `bearer`")
            }
            None => not_sent(
                "only a model at a URL of its own takes `bearer`; give a provider's key to `key`",
            ),
        })
    }

    /// The model for a tool and where it is, or why it cannot be called.
    fn choose<'a>(&'a self, tool: &'a ToolInfo) -> Result<(&'a str, &'a Service), String> {
        let own = tool
            .agent
            .as_ref()
            .map(|agent| agent.model.as_deref().unwrap_or(&agent.model_id))
            .filter(|id| *id != "auto");
        let name = self.name.as_deref().or(own).ok_or(match tool.agent {
            Some(_) => "the agent's `modelId` is `auto`, so the model must be named, under `models` in agentbind.yaml, or with `--model` or `Model::name`",
            None => "a workflow names no model, so give one to `--model` or `Model::name`",
        })?;
        let takes =
            |service: &&Service| service.provider.is_none_or(|it| Provider::of(name) == Some(it));
        let service = self.services.iter().find(takes).ok_or_else(|| {
            format!("the name `{name}` is of no known provider; give its URL, with `--model-url` or `Model::at`")
        })?;
        service.check_key().map(|()| (name, service))
    }
}

impl Model {
    async fn turn(&self, call: Call<'_>) -> Result<Reply, Error> {
        let (name, service) = self.choose(call.tool).map_err(not_sent)?;
        let span = trace::begin(name, service, self.max_tokens);
        let outcome = span.around(self.exchange(call, name, service)).await;
        trace::end(span, call, &outcome);
        outcome
    }

    async fn exchange(
        &self,
        call: Call<'_>,
        name: &str,
        service: &Service,
    ) -> Result<Reply, Error> {
        let (mut chat, is_for_agent) =
            (Chat::of(call, name, service.provider), call.tool.agent.is_some());
        chat.max_tokens = self.max_tokens;
        if chat.maker() == Some(Provider::OpenAi) && chat.tools.len() > MAX_OPENAI_TOOLS {
            return Err(not_sent(format!(
                "the step offers {} tools, and `{name}` takes {MAX_OPENAI_TOOLS}; allow the step fewer",
                chat.tools.len()
            )));
        }
        let api = Api::of(name, service.provider, service.endpoint.url.path());
        let mut response =
            service.post(call, self.layers.as_ref(), api.path(), &api.request(&chat)).await?;
        if !response.status().is_success() {
            return Err(outcome::failure(body::failure(response).await, name, is_for_agent));
        }
        let status = response.status().as_u16();
        let text = body::text(&mut response, call.limits.max_response_bytes).await;
        let reply = text.and_then(|text| match repeated_key(&text) {
            Some(key) => {
                Err(Error::new(ErrorKind::InvalidResponse, format!("it has the key {key:?} twice")))
            }
            None => outcome::reply(api, &chat, &body::parse(text)?.to_value(), is_for_agent),
        });
        reply.map_err(|error| error.under_status(Some(status)))
    }
}

impl Transport for Model {
    async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
        let reply = self.turn(call).await;
        call.concluded(reply, &self.credentials())
    }

    fn server(&self) -> Server {
        let places = self.services.iter().map(|it| it.endpoint.server());
        let identity = places.chain(self.name.clone()).collect::<Vec<_>>().join(" ");
        Server::of(self.clone(), Protocol::Model, Some(identity))
    }
}

impl Backend for Model {
    fn obstacle(&self, tool: &ToolInfo) -> Option<String> {
        self.choose(tool).err()
    }

    fn credentials(&self) -> Vec<Credential> {
        self.services.iter().flat_map(Service::credentials).collect()
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("name", &self.name).finish_non_exhaustive()
    }
}
