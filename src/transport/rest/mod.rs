//! The REST transport.

mod grant;
mod host;
mod oauth;
mod payload;
mod redirect;
mod request;
mod result;
mod servers;

use std::sync::Arc;

use agentbind_core::recipe::Protocol;
use reqwest::redirect::Policy;
use reqwest::{Response, StatusCode};
use serde_json::Value;

use self::grant::{Grant, Presented};
use self::host::Host;
use self::servers::Servers;
use super::api::{Api, ApiInfo, Carrier, Scheme};
use super::endpoint::{self, Endpoint, not_sent};
use super::{Call, Error, Reply, Token, Transport};
use crate::secret::Credential;

/// Sends `rest` steps to the routes below one base URL. It needs a Tokio runtime.
///
/// Clones share their connections and tokens. A redirect is followed only within the origin.
///
/// ```
/// use agentbind::transport::Rest;
///
/// # let key = "invented";
/// let rest = Rest::new("http://localhost:8080/api/v1")?.header("X-Api-Key", key)?;
/// let client = agentbind::Client::new(rest);
/// # Ok::<(), agentbind::transport::Error>(())
/// ```
#[derive(Clone)]
pub struct Rest {
    servers: Servers,
    api: &'static ApiInfo,
    grants: Vec<Arc<Grant>>,
    own_client: Option<reqwest::Client>,
}

impl Rest {
    /// A transport for the routes below `base_url`. It makes no request yet.
    ///
    /// The values in its query are sent with each request. They count as credentials, unless they
    /// are plainly settings, such as `format=json`.
    pub fn new(base_url: impl AsRef<str>) -> Result<Self, Error> {
        let servers = Servers::new(base_url.as_ref())?;
        Ok(Self { servers, api: &ApiInfo::DEFAULT, grants: Vec::new(), own_client: None })
    }

    /// A transport for the `Api` of an OpenAPI document's bindings. Each request has those of its
    /// credentials that the operation takes.
    pub fn for_api(api: impl Into<Api>) -> Result<Self, Error> {
        let api = api.into();
        let declared = api.declared_url().map_err(not_sent)?;
        let mut rest =
            Self { api: api.info, ..Self::new(api.base_url.as_ref().unwrap_or(&declared))? };
        for (name, token) in api.tokens {
            let &Scheme(_, carrier) = (api.info.schemes.iter().find(|scheme| scheme.0 == name))
                .ok_or_else(|| not_sent(format!("there is no security scheme `{name}`")))?;
            let token_url = match carrier {
                Carrier::OAuth(url) => Some(rest.servers.beside(&declared, url)),
                _ => None,
            };
            rest.grants.push(Grant::new(Some(name), carrier, token, token_url)?.into());
        }
        Ok(rest)
    }

    /// Sends a credential with each request. Its value is kept out of errors, logs and files,
    /// unless it is plainly a setting, such as a tenant or a version.
    pub fn header(mut self, name: &str, value: impl AsRef<str>) -> Result<Self, Error> {
        self.servers.usual.endpoint.add_header(name, value.as_ref(), true).map(|()| self)
    }

    /// Sends a header that is no secret, such as an API version, with each request.
    pub fn public_header(mut self, name: &str, value: impl AsRef<str>) -> Result<Self, Error> {
        self.servers.usual.endpoint.add_header(name, value.as_ref(), false).map(|()| self)
    }

    /// Sends `Authorization: Bearer` and this token with each request.
    pub fn bearer(mut self, token: impl Into<Token>) -> Result<Self, Error> {
        let grant = Grant::new(None, Carrier::Authorization("Bearer"), token.into(), None)?;
        self.grants.push(grant.into());
        Ok(self)
    }

    /// Sends the operations that name `server` as their own to `base_url`, with the credentials of
    /// this transport. The two may be the same.
    pub fn server_url(mut self, server: &str, base_url: impl AsRef<str>) -> Result<Self, Error> {
        self.servers.add(server, base_url.as_ref()).map(|()| self)
    }

    /// Makes all requests through your own client, as for a proxy or a private certificate authority.
    ///
    /// Start it from [`Self::client_builder`]. One that follows redirects by itself may take a
    /// credential to another origin, and the call then fails.
    #[must_use]
    pub fn client(self, client: reqwest::Client) -> Self {
        Self { own_client: Some(client), ..self }
    }

    /// A builder with the settings that a client needs here: it follows no redirect and repeats no request.
    pub fn client_builder() -> reqwest::ClientBuilder {
        endpoint::client_builder(Policy::none())
    }

    /// The last response to the call, and the credentials that were sent.
    async fn send(
        &self,
        call: Call<'_>,
        server: &Host,
    ) -> Result<(Response, Vec<Presented<'_>>), Error> {
        let (own, mut presented) = (self.own_client.as_ref(), Vec::new());
        for (grant, scope) in grant::wanted(&self.grants, call, self.api.security) {
            presented.push(Box::pin(grant.present(scope, own)).await?);
        }
        let http = own.unwrap_or(&server.http);
        let build = || {
            request::build(
                http,
                &server.endpoint,
                &self.servers.usual.endpoint.headers,
                &presented,
                call,
            )
        };
        let response = redirect::send(http, &build).await?;
        Ok((response, presented))
    }
}

impl Transport for Rest {
    async fn call(&self, call: Call<'_>) -> Result<Value, Error> {
        self.reply(call).await?.json.parse().map_err(Error::broken)
    }

    async fn reply(&self, call: Call<'_>) -> Result<Reply, Error> {
        let server = self.servers.of(call.tool)?;
        let (mut response, presented) = self.send(call, &server).await?;
        // The call was not carried out, and a token can be withdrawn before it expires.
        if response.status() == StatusCode::UNAUTHORIZED && grant::discard(presented).await {
            response = Box::pin(self.send(call, &server)).await?.0;
        }
        result::read(redirect::success(response).await?, call).await
    }

    fn serves(&self, protocol: Protocol) -> bool {
        protocol == Protocol::Rest
    }

    fn reaches(&self, server: &str) -> bool {
        self.servers.elsewhere(server).is_some()
    }

    fn secrets(&self) -> Vec<String> {
        Credential::secret_values(self.credentials())
    }

    fn credentials(&self) -> Vec<Credential> {
        let of_servers = self.servers.all().flat_map(Endpoint::credentials);
        of_servers.chain(self.grants.iter().flat_map(|grant| grant.credentials())).collect()
    }

    fn server(&self) -> Option<String> {
        Some(self.servers.all().map(Endpoint::server).collect::<Vec<_>>().join(" "))
    }
}

impl std::fmt::Debug for Rest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Rest").field(&self.servers.usual.endpoint).finish()
    }
}
