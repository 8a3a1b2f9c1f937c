//! OAuth 2's grant of client credentials (RFC 6749, section 4.4).

use std::time::Duration;

use agentbind_core::recipe::query::{self, Encoding};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use serde_json::Value;

use super::host::Host;
use crate::transport::endpoint::{self, header, not_sent};
use crate::transport::exchange::Exchange;
use crate::transport::middleware::Next;
use crate::transport::{Call, ClientCredentials, Error, ErrorKind, body};

const MAX_RESPONSE_BYTES: usize = 1 << 20;

/// How a transport makes the requests of a call.
#[derive(Clone, Copy)]
pub(super) struct Means<'a> {
    pub call: Call<'a>,
    /// The user's own.
    pub client: Option<&'a reqwest::Client>,
    pub layers: Option<&'a Next>,
}

/// The server that gives a client its tokens.
pub(super) struct Issuer {
    client: ClientCredentials,
    host: Host,
}

impl Issuer {
    /// `declared` is the document's token URL, and the server that the tokens are for.
    pub fn new(
        client: ClientCredentials,
        declared: Option<(String, &Host)>,
    ) -> Result<Self, Error> {
        let host = match (&client.token_url, declared) {
            (Some(url), _) => Host::new(url)?,
            (None, Some((url, server))) => {
                let host = Host::new(&url)?;
                Host { is_declared: server.is_declared || !host.is_beside(server), ..host }
            }
            (None, None) => return Err(not_sent("these client credentials need a `token_url`")),
        };
        host.admit_credential()?;
        Ok(Self { client, host })
    }

    pub fn secrets(&self) -> [String; 2] {
        [self.client.secret.clone(), self.basic()]
    }

    fn basic(&self) -> String {
        let [id, secret] =
            [&self.client.id, &self.client.secret].map(|it| query::encoded(it, Encoding::Form));
        STANDARD.encode(format!("{id}:{secret}"))
    }

    /// The scopes that are asked for, where an operation names these.
    pub fn scope<'a>(&'a self, named: &'a str) -> &'a str {
        self.client.scope.as_deref().unwrap_or(named)
    }

    /// A new token, and its lifetime.
    pub async fn issue(
        &self,
        scope: &str,
        means: Means<'_>,
    ) -> Result<(String, Option<Duration>), Error> {
        self.fetch(scope, means).await.map_err(no_token)
    }

    async fn fetch(
        &self,
        scope: &str,
        Means { call, client, layers }: Means<'_>,
    ) -> Result<(String, Option<Duration>), Error> {
        let http = client.unwrap_or(&self.host.http);
        let ClientCredentials { id, secret, parameters, is_in_body, .. } = &self.client;
        let mut form = vec![("grant_type", "client_credentials")];
        form.extend((!scope.is_empty()).then_some(("scope", scope)));
        form.extend(parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        let mut request =
            http.post(self.host.endpoint.url.clone()).header(ACCEPT, "application/json");
        if *is_in_body {
            form.extend([("client_id", id.as_str()), ("client_secret", secret)]);
        } else {
            let mut basic = header("Authorization", &format!("Basic {}", self.basic()))?.1;
            basic.set_sensitive(true);
            request = request.header(AUTHORIZATION, basic);
        }
        let form = form
            .into_iter()
            .map(|(name, it)| (name.to_owned(), query::encoded(it, Encoding::Form)));
        let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let request = request.body(query::string(form.collect())).build();
        let request = request.map_err(|error| endpoint::failure(&error))?;
        let exchange = Exchange::new(call, &self.host.endpoint, layers, None);
        let mut response = exchange.execute(http, request).await?;
        if !response.status().is_success() {
            return Err(body::failure(response).await);
        }
        let text = body::text(&mut response, MAX_RESPONSE_BYTES).await?;
        let answer: Value = serde_json::from_str(&text).unwrap_or_default();
        let token = answer["access_token"].as_str();
        let token = token
            .ok_or_else(|| Error::new(ErrorKind::InvalidResponse, "it has no `access_token`"))?;
        // Some servers write the number as text.
        let seconds = query::text(&answer["expires_in"]).and_then(|text| text.parse().ok());
        let life = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Ok((token.to_owned(), life))
    }
}

/// The call itself was not sent, so it may be tried again whatever it would do.
fn no_token(error: Error) -> Error {
    let kind = match error.kind() {
        ErrorKind::RateLimited => ErrorKind::RateLimited,
        ErrorKind::Unreachable
        | ErrorKind::Server
        | ErrorKind::Disconnected
        | ErrorKind::TimedOut => ErrorKind::Unreachable,
        _ => ErrorKind::NotSent,
    };
    let failed = Error::new(kind, format!("in asking for an OAuth token, {error}"));
    error.retry_after().into_iter().fold(failed, Error::with_retry_after)
}
