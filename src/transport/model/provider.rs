//! Where a model is, and the key that goes there.

use std::sync::{Arc, OnceLock};

use reqwest::Response;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use reqwest::redirect::Policy;
use serde_json::Value;

use crate::secret::Credential;
use crate::transport::endpoint::{self, Endpoint};
use crate::transport::exchange::Exchange;
use crate::transport::layout::header_fault;
use crate::transport::middleware::Next;
use crate::transport::{Call, Error};

/// A company whose models are known by their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provider {
    /// `gpt-*`, `chatgpt-*`, `o1`, `o3` and the like, and what is fine-tuned from them.
    OpenAi,
    /// `claude-*`.
    Anthropic,
    /// `grok-*`.
    Xai,
}

impl Provider {
    pub(super) const ALL: [Self; 3] = [Self::OpenAi, Self::Anthropic, Self::Xai];

    pub(super) fn of(model: &str) -> Option<Self> {
        match model.trim_start_matches("ft:").split(['-', ':']).next()? {
            "gpt" | "chatgpt" | "codex" | "o1" | "o3" | "o4" => Some(Self::OpenAi),
            "claude" => Some(Self::Anthropic),
            "grok" => Some(Self::Xai),
            _ => None,
        }
    }

    /// Its URL, and the variable that holds its key.
    fn home(self) -> (&'static str, &'static str) {
        match self {
            Self::OpenAi => ("https://api.openai.com/v1", "OPENAI_API_KEY"),
            Self::Anthropic => ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
            Self::Xai => ("https://api.x.ai/v1", "XAI_API_KEY"),
        }
    }
}

#[derive(Clone)]
pub(super) struct Service {
    /// `None` for any server that is compatible with OpenAI's.
    pub provider: Option<Provider>,
    pub endpoint: Endpoint,
    pub key: Option<String>,
    /// It is made for the first call, since most services get none.
    client: Arc<OnceLock<Result<reqwest::Client, Error>>>,
}

impl Service {
    pub fn of(provider: Provider) -> Self {
        let (url, variable) = provider.home();
        let key = std::env::var(variable)
            .ok()
            .map(|key| key.trim().to_owned())
            .filter(|it| !it.is_empty());
        let endpoint = Endpoint::new(url).expect("a provider's URL is sound");
        Self { provider: Some(provider), endpoint, key, client: Arc::default() }
    }

    pub fn compatible(url: &str) -> Result<Self, Error> {
        Ok(Self {
            provider: None,
            endpoint: Endpoint::new(url)?,
            key: None,
            client: Arc::default(),
        })
    }

    pub fn move_to(&mut self, url: &str) -> Result<(), Error> {
        (self.endpoint, self.client) = (Endpoint::new(url)?, Arc::default());
        Ok(())
    }

    fn key_name(&self) -> &'static str {
        self.provider.map_or("model key", |provider| provider.home().1)
    }

    pub fn check_key(&self) -> Result<(), String> {
        match self.key.as_deref().map(header_fault) {
            None if self.provider.is_some() => {
                Err(format!("the model's key is missing; set `{}`", self.key_name()))
            }
            Some(Some(fault)) => Err(format!("the value of `{}` {fault}", self.key_name())),
            _ => Ok(()),
        }
    }

    pub fn credentials(&self) -> Vec<Credential> {
        let key = self.key.iter().map(|key| Credential::secret(self.key_name(), key));
        key.chain(self.endpoint.credentials()).collect()
    }

    /// It follows no redirect, which could take the key elsewhere.
    pub async fn post(
        &self,
        call: Call<'_>,
        layers: Option<&Next>,
        path: &str,
        body: &Value,
    ) -> Result<Response, Error> {
        let client = self.client.get_or_init(|| self.endpoint.client(Policy::none()));
        let (mut url, is_anthropic) =
            (self.endpoint.url.clone(), self.provider == Some(Provider::Anthropic));
        url.set_path(&format!("{}{path}", url.path().trim_end_matches('/').trim_end_matches(path)));
        call.request.set(Some(self.endpoint.request_line("POST", &url, &|_, _| false)));
        let mut request = client.as_ref().map_err(Error::clone)?.post(url).body(body.to_string());
        request =
            request.header(CONTENT_TYPE, "application/json").header(ACCEPT, "application/json");
        if is_anthropic {
            request = request.header("anthropic-version", "2023-06-01");
        }
        if let Some(key) = &self.key {
            let (name, mut value) = match is_anthropic {
                true => endpoint::header("x-api-key", key)?,
                false => endpoint::header(AUTHORIZATION.as_str(), &format!("Bearer {key}"))?,
            };
            value.set_sensitive(true);
            request = request.header(name, value);
        }
        let (client, request) = request.build_split();
        let request = request.map_err(|error| endpoint::failure(&error))?;
        Exchange::new(call, &self.endpoint, layers, Some(path)).execute(&client, request).await
    }
}
