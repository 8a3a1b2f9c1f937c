//! The REST transport.

mod cache;
mod download;
mod elsewhere;
mod framing;
mod grant;
mod host;
mod oauth;
mod payload;
mod redirect;
mod request;
mod result;
mod servers;
mod stream;
mod upload;

use std::sync::Arc;

use agentbind_core::plan::{ApiInfo, Carrier, Scheme, ToolInfo};
use agentbind_core::recipe::Protocol;
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Response, StatusCode};

use self::elsewhere::Elsewhere;
use self::grant::{Grant, Presented, Slot};
use self::host::Host;
use self::oauth::Means;
use self::redirect::Sending;
use self::servers::Servers;
use super::api::Api;
use super::endpoint::{self, Endpoint, not_sent};
use super::exchange::Exchange;
use super::middleware::{Middleware, Next};
use super::{Backend, Call, Error, Reply, Server, Token, Transport};
use crate::secret::Credential;

/// Sends `rest` steps to the routes below one base URL. It needs a Tokio runtime.
///
/// Clones share their connections and tokens. Only a read follows a redirect to another origin, and
/// then without any credential.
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
    api: Arc<ApiInfo>,
    grants: Vec<Arc<Grant>>,
    own_client: Option<reqwest::Client>,
    layers: Option<Next>,
    elsewhere: Elsewhere,
}

impl Rest {
    /// A transport for the routes below `base_url`. It makes no request yet.
    ///
    /// The values in its query are sent with each request. They count as credentials, unless they
    /// are plainly settings, such as `format=json`.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, is not `http` or `https`, or holds a user name or a password.
    pub fn new(base_url: impl AsRef<str>) -> Result<Self, Error> {
        let servers = Servers::new(base_url.as_ref())?;
        Ok(Self {
            servers,
            api: Arc::default(),
            grants: Vec::new(),
            own_client: None,
            layers: None,
            elsewhere: Elsewhere::default(),
        })
    }

    /// A transport for the `Api` of an OpenAPI document's bindings. Each request has those of its
    /// credentials that the operation takes.
    ///
    /// A credential goes over plain `http` only to loopback, or to a URL that you gave with `Api::at`.
    ///
    /// # Errors
    ///
    /// If the `Api` has no URL that [`new`](Self::new) takes, or if a credential does not suit its
    /// security scheme or would cross a network over plain `http`, to a URL that only the document
    /// gave.
    pub fn for_api(api: impl Into<Api>) -> Result<Self, Error> {
        let api = api.into();
        let declared = api.declared_url().map_err(not_sent)?;
        let mut rest = Self {
            api: api.info.clone(),
            ..Self::new(api.base_url.as_ref().unwrap_or(&declared))?
        };
        rest.servers.usual.is_declared = api.base_url.is_none();
        for (name, token) in api.tokens {
            rest.servers.usual.admit_credential()?;
            let Scheme { carrier, .. } =
                (api.info.schemes.iter().find(|scheme| scheme.name == name))
                    .ok_or_else(|| not_sent(format!("there is no security scheme `{name}`")))?;
            let token_url = match carrier {
                Carrier::OAuth(url) => {
                    Some((rest.servers.beside(&declared, url), &rest.servers.usual))
                }
                _ => None,
            };
            rest.grants.push(Grant::new(Some(name), carrier.clone(), token, token_url)?.into());
        }
        Ok(rest)
    }

    /// Sends a credential with each request. Its value is kept out of errors, logs and files,
    /// unless it is plainly a setting, such as a tenant or a version.
    ///
    /// # Errors
    ///
    /// If no header can have this name or value, or the value would cross a network over plain
    /// `http`, to a URL that only the document gave.
    pub fn header(mut self, name: &str, value: impl AsRef<str>) -> Result<Self, Error> {
        self.servers.usual.admit_credential()?;
        self.servers.usual.endpoint.add_header(name, value.as_ref(), true).map(|()| self)
    }

    /// Sends a header that is no secret, such as an API version, with each request.
    ///
    /// # Errors
    ///
    /// If no header can have this name or value.
    pub fn public_header(mut self, name: &str, value: impl AsRef<str>) -> Result<Self, Error> {
        self.servers.usual.endpoint.add_header(name, value.as_ref(), false).map(|()| self)
    }

    /// Sends `Authorization: Bearer` and this token with each request.
    ///
    /// # Errors
    ///
    /// If the token cannot be sent as a bearer token, or would cross a network over plain `http`,
    /// to a URL that only the document gave.
    pub fn bearer(mut self, token: impl Into<Token>) -> Result<Self, Error> {
        self.servers.usual.admit_credential()?;
        let bearer = Carrier::Authorization("Bearer".to_owned());
        let grant = Grant::new(None, bearer, token.into(), None)?;
        self.grants.push(grant.into());
        Ok(self)
    }

    /// Sends the operations that name `server` as their own to `base_url`, with the credentials of
    /// this transport. The two may be the same. On another origin, an operation whose own `security` asks
    /// for no credential gets none.
    ///
    /// # Errors
    ///
    /// If [`new`](Self::new) would refuse `base_url`.
    pub fn server_url(mut self, server: &str, base_url: impl AsRef<str>) -> Result<Self, Error> {
        self.servers.add(server, base_url.as_ref()).map(|()| self)
    }

    /// Makes all requests through your own client, as for a proxy or a private certificate authority.
    ///
    /// Start it from [`Self::client_builder`]. One that follows redirects by itself may take a
    /// credential to another origin, and the call then fails.
    #[must_use]
    pub fn client(mut self, client: reqwest::Client) -> Self {
        self.elsewhere.needs_own = true;
        Self { own_client: Some(client), ..self }
    }

    /// Follows a read's redirects to other origins through this client, which must add no credential.
    ///
    /// With a [`client`](Self::client) of your own they are otherwise not followed, since that may
    /// have headers, cookies or a certificate that are for your server alone.
    #[must_use]
    pub fn redirect_client(mut self, client: reqwest::Client) -> Self {
        self.elsewhere.own = Some(client);
        self
    }

    /// A builder with the settings that a client needs here: it follows no redirect and repeats no request.
    pub fn client_builder() -> reqwest::ClientBuilder {
        endpoint::client_builder(Policy::none())
    }

    /// Puts a [tower layer](super::middleware) around each request, and around the layers that were
    /// given before. It sees every retry, redirect and request for a token.
    ///
    /// A layer may add a credential, so it does not see a request that goes to another origin
    /// without the credentials of this transport.
    #[must_use]
    pub fn layer(self, layer: impl Middleware) -> Self {
        Self { layers: Next::add(self.layers, layer), ..self }
    }

    /// Whether the call goes to another origin, and asks for no credential.
    fn is_anonymous(&self, call: Call<'_>, server: &Host) -> bool {
        let security = call.tool.wire.security.as_ref();
        security.is_some_and(|sets| sets.iter().all(|set| set.is_empty()))
            && !server.is_beside(&self.servers.usual)
    }

    /// The credentials that the call takes, with their values now.
    async fn present<'a>(
        &'a self,
        call: Call<'a>,
        server: &Host,
    ) -> Result<Vec<Presented<'a>>, Error> {
        let mut presented = Vec::new();
        if !self.is_anonymous(call, server) {
            let means =
                Means { call, client: self.own_client.as_ref(), layers: self.layers.as_ref() };
            for (grant, scope) in grant::wanted(&self.grants, call, self.api.security.as_ref()) {
                presented.push(Box::pin(grant.present(scope, means)).await?);
            }
        }
        Ok(presented)
    }

    /// The last response to the call.
    async fn send(
        &self,
        call: Call<'_>,
        server: &Host,
        presented: &[Presented<'_>],
    ) -> Result<Response, Error> {
        let (own, mut layers) = (self.own_client.as_ref(), self.layers.as_ref());
        let (public_headers, of_run): (HeaderMap, Vec<_>);
        let (mut call, mut headers) = (call, &self.servers.usual.endpoint.headers);
        if self.is_anonymous(call, server) {
            let public = headers.iter().filter(|(_, value)| !value.is_sensitive());
            public_headers = public.map(|(name, it)| (name.clone(), it.clone())).collect();
            of_run = call.headers.iter().filter(|it| !it.is_secret).cloned().collect();
            (headers, call.headers, layers) = (&public_headers, &of_run, None);
        }
        if call.headers.iter().any(|it| it.is_secret)
            || call.tool.secrets.iter().any(|name| call.arguments.get(name).is_some())
        {
            server.admit_credential()?;
        }
        let http = own.unwrap_or(&server.http);
        let is_key = |name: &str| {
            presented.iter().any(|it| matches!(it.slot(), Slot::Query(it, _) if it == name))
        };
        let build = || {
            let request = request::build(http, &server.endpoint, headers, presented, call)?;
            let is_secret =
                |name: &str, text: &str| is_key(name) || request::holds_secret(call, text);
            let line =
                server.endpoint.request_line(request.method().as_str(), request.url(), &is_secret);
            call.request.set(Some(line));
            Ok(request)
        };
        let is_standing = |name: &str| {
            is_key(name) || server.endpoint.url.query_pairs().any(|(it, _)| it == name)
        };
        let exchange = &Exchange::new(call, &server.endpoint, layers, call.route.map(|it| it.path));
        let secrets = || {
            let own = self.credentials().into_iter().filter(|it| it.is_secret).map(|it| it.value);
            own.chain(request::secrets(call)).filter(|it| !it.is_empty()).collect()
        };
        let sending = Sending {
            tool: call.tool,
            exchange,
            build: &build,
            is_standing: &is_standing,
            elsewhere: &self.elsewhere,
            secrets: &secrets,
            meter: &call.transfer.meter,
        };
        redirect::send(http, sending).await
    }

    async fn exchange(&self, call: Call<'_>) -> Result<Reply, Error> {
        let server = self.servers.of(call.tool)?;
        // A failure to get a token is not one of the request before it.
        call.request.set(None);
        let presented = self.present(call, &server).await?;
        let mut response = self.send(call, &server, &presented).await?;
        // The call was not carried out, and a token can be withdrawn before it expires.
        if response.status() == StatusCode::UNAUTHORIZED
            && grant::refuse(&presented).await
            && !call.transfer.meter.is_spent()
        {
            let line = call.request.take();
            let renewed = Box::pin(self.present(call, &server)).await?;
            call.request.set(line);
            if renewed != presented {
                response = Box::pin(self.send(call, &server, &renewed)).await?;
            }
        }
        let mut outcome = match redirect::success(response, call.tool).await {
            Ok(response) => result::read(response, call).await,
            Err(error) => Err(error),
        };
        let reply = outcome.as_mut().map_or_else(|error| error.reply.as_deref_mut(), Some);
        if let Some(reply) = reply.filter(|_| call.tool.wire.keeps_url) {
            reply.url = request::own_url(&server.endpoint, call);
        }
        outcome
    }
}

impl Transport for Rest {
    async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
        let reply = self.exchange(call).await;
        call.concluded(reply, &self.credentials())
    }

    fn server(&self) -> Server {
        let urls: Vec<_> = self.servers.all().map(Endpoint::server).collect();
        Server::of(self.clone(), Protocol::Rest, Some(urls.join(" ")))
    }
}

impl Backend for Rest {
    fn reaches(&self, server: &str) -> bool {
        self.servers.elsewhere(server).is_some()
    }

    fn header(&self, tool: &ToolInfo, name: &str) -> Option<String> {
        let (usual, server) = (&self.servers.usual, self.servers.of(tool).ok()?);
        let value = usual.endpoint.headers.get(name)?;
        let is_sent = !value.is_sensitive() || server.is_beside(usual);
        is_sent.then(|| String::from_utf8_lossy(value.as_bytes()).into_owned())
    }

    fn credentials(&self) -> Vec<Credential> {
        let of_servers = self.servers.all().flat_map(Endpoint::credentials);
        of_servers.chain(self.grants.iter().flat_map(|grant| grant.credentials())).collect()
    }
}

impl std::fmt::Debug for Rest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Rest").field(&self.servers.usual.endpoint).finish()
    }
}
