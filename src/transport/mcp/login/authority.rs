//! The authorization server of an MCP server: finding it, registering with it, and getting tokens from it.

use std::error::Error as _;
use std::time::Duration;

use agentbind_core::credential::names_credential;
use indexmap::IndexSet;
use reqwest::redirect::Policy;
use reqwest::{NoProxy, Proxy, Url};
use rmcp::transport::auth::{
    AuthError, AuthorizationCallback, AuthorizationManager, AuthorizationMetadata,
    ClientCredentialsConfig, CredentialStore, InMemoryCredentialStore, OAuthClientConfig,
    StoredCredentials,
};
use serde_json::json;

use super::file::{Grant, Saved};
use crate::transport::endpoint::{Endpoint, client_builder, is_loopback, not_sent};
use crate::transport::{Error, ErrorKind, body};

/// The scope that asks for a refresh token.
const OFFLINE: &str = "offline_access";

pub(super) struct Authority {
    manager: AuthorizationManager,
    metadata: AuthorizationMetadata,
    /// Where rmcp reads and writes tokens. They are saved from here in a format of ours.
    store: InMemoryCredentialStore,
    resource: Url,
}

impl Authority {
    pub async fn find(server: &Endpoint, saved: &Saved) -> Result<Self, Error> {
        // The authorization server is told this URL.
        let mut resource = server.url.clone();
        if server.url.query_pairs().any(|(name, _)| names_credential(&name)) {
            resource.set_query(None);
        }
        let manager = match saved.allows_private_addresses {
            true => AuthorizationManager::new_allowing_private_addresses(resource.clone()).await,
            false => AuthorizationManager::new(resource.clone()).await,
        };
        let (mut manager, store) = (manager.map_err(failure)?, InMemoryCredentialStore::new());
        if let Some(client) = beside_the_proxy(&server.url)? {
            manager.with_client(client).map_err(failure)?;
        }
        let found = manager.resolve_metadata_from_challenge(saved.challenge.as_deref()).await;
        let metadata = match found {
            Ok(found) if found.source.is_discovered() || saved.challenge.is_some() => {
                found.metadata
            }
            Ok(_) => {
                return Err(not_sent(
                    "the server asks for no OAuth login, and names no authorization server",
                ));
            }
            Err(error @ AuthError::AuthorizationServerMismatch { .. }) => {
                own_metadata(server, &error).await.ok_or_else(|| failure(error))?
            }
            Err(error) => return Err(failure(error)),
        };
        let endpoints = [&metadata.authorization_endpoint, &metadata.token_endpoint];
        for url in endpoints.into_iter().chain(&metadata.registration_endpoint) {
            check_private("its authorization server", url)?;
        }
        manager.set_metadata(metadata.clone());
        manager.set_credential_store(store.clone());
        Ok(Self { manager, metadata, store, resource })
    }

    /// What tells it from any other. An old one has no metadata to name an issuer in.
    pub fn issuer(&self) -> String {
        self.metadata.issuer.as_ref().unwrap_or(&self.metadata.token_endpoint).clone()
    }

    /// The scopes to ask for: those that are wanted, or else those that the server names.
    pub async fn scopes(&self, wanted: &Saved) -> Vec<String> {
        let mut scopes = IndexSet::<_>::from_iter(match wanted.scopes.is_empty() {
            true => self.manager.select_initial_scopes(&[]).await,
            false => wanted.scopes.clone(),
        });
        let is_offered = self.metadata.scopes_supported.iter().flatten().any(|it| it == OFFLINE);
        if wanted.grant == Grant::ClientCredentials {
            scopes.shift_remove(OFFLINE);
        } else if is_offered && !scopes.is_empty() {
            scopes.insert(OFFLINE.to_owned());
        }
        scopes.into_iter().collect()
    }

    /// Settles which client this is, and gives the page at which the user agrees.
    pub async fn begin(
        &mut self,
        saved: &mut Saved,
        redirect: &str,
        document: Option<&str>,
    ) -> Result<Url, Error> {
        let scopes: Vec<_> = saved.scopes.iter().map(String::as_str).collect();
        let takes_documents =
            self.metadata.additional_fields.get("client_id_metadata_document_supported");
        match document.filter(|_| takes_documents.is_some_and(|it| it == true)) {
            _ if !saved.client_id.is_empty() => {}
            Some(document) => saved.client_id = document.to_owned(),
            None if self.metadata.registration_endpoint.is_none() => {
                return Err(not_sent(format!(
                    "its authorization server registers no clients by itself; register one there with \
                     the redirect URL `{redirect}`, and give its client id and that port"
                )));
            }
            None => {
                let client = self.manager.register_client("agentbind", redirect, &scopes).await;
                let client = client.map_err(failure)?;
                (saved.client_id, saved.client_secret) = (client.client_id, client.client_secret);
            }
        }
        self.configure(saved, redirect)?;
        let page = self.manager.get_authorization_url(&scopes).await.map_err(failure)?;
        page.parse().map_err(AuthError::UrlError).map_err(failure)
    }

    /// Trades the code in the URL to which the browser returned for tokens.
    pub async fn finish(&self, saved: &mut Saved, returned: &Url) -> Result<(), Error> {
        let AuthorizationCallback { code, csrf_token, issuer, .. } =
            AuthorizationCallback::from_redirect_url(returned.as_str()).map_err(failure)?;
        let tokens =
            self.manager.exchange_code_for_token_with_issuer(&code, &csrf_token, issuer.as_deref());
        saved.keep(&json!(tokens.await.map_err(failure)?));
        Ok(())
    }

    /// Gets a new token with nobody's help.
    pub async fn renew(&mut self, saved: &mut Saved) -> Result<(), Error> {
        if self.issuer() != saved.issuer {
            return Err(Error::refused("the server now names another authorization server"));
        }
        let tokens = match saved.grant {
            Grant::ClientCredentials => {
                let client = ClientCredentialsConfig::ClientSecret {
                    client_id: saved.client_id.clone(),
                    client_secret: saved.client_secret.clone().unwrap_or_default(),
                    scopes: saved.scopes.clone(),
                    resource: Some(self.resource.to_string()),
                };
                self.manager.configure_client_credentials(&client).map_err(failure)?;
                self.manager.exchange_client_credentials(&client).await
            }
            Grant::AuthorizationCode => {
                self.configure(saved, self.resource.clone().as_str())?;
                let tokens = json!({
                    "access_token": saved.access_token,
                    "token_type": "bearer",
                    "refresh_token": saved.refresh_token,
                });
                let (id, tokens) = (saved.client_id.clone(), serde_json::from_value(tokens).ok());
                let stored = StoredCredentials::new(id, tokens, saved.scopes.clone(), None);
                self.store.save(stored.with_issuer(Some(self.issuer()))).await.map_err(failure)?;
                self.manager.refresh_token().await
            }
        };
        saved.keep(&json!(tokens.map_err(failure)?));
        Ok(())
    }

    fn configure(&mut self, saved: &Saved, redirect: &str) -> Result<(), Error> {
        let mut client = OAuthClientConfig::new(&saved.client_id, redirect);
        client.client_secret = saved.client_secret.clone();
        self.manager.configure_client(client).map_err(failure)
    }
}

/// rmcp's client would send a login on loopback through a proxy. Any other URL of a login is HTTPS.
fn beside_the_proxy(server: &Url) -> Result<Option<reqwest::Client>, Error> {
    let variable = |name: &str| {
        let both = [name.to_owned(), name.to_lowercase()];
        both.iter().find_map(|it| std::env::var(it).ok().filter(|it| !it.is_empty()))
    };
    let proxy = variable("HTTPS_PROXY").or_else(|| variable("ALL_PROXY"));
    if !is_loopback(server) || proxy.is_none() && variable("HTTP_PROXY").is_none() {
        return Ok(None);
    }
    let direct = format!("localhost,127.0.0.0/8,::1,{}", variable("NO_PROXY").unwrap_or_default());
    let proxy = proxy.and_then(|it| Proxy::https(it).ok());
    let proxy = proxy.map(|it| it.no_proxy(NoProxy::from_string(&direct)));
    let builder = client_builder(Policy::none()).timeout(Duration::from_secs(30)).no_proxy();
    let client = proxy.into_iter().fold(builder, |builder, it| builder.proxy(it)).build();
    client.map(Some).map_err(|error| not_sent(error.to_string()))
}

/// In revision 2025-03-26 a server has the metadata at its root, and the issuer may be a path below
/// that. rmcp takes only an issuer that is the root itself.
async fn own_metadata(server: &Endpoint, error: &AuthError) -> Option<AuthorizationMetadata> {
    let AuthError::AuthorizationServerMismatch { expected_issuer, .. } = error else { return None };
    let is_own = |url: &str| Url::parse(url).is_ok_and(|url| url.origin() == server.url.origin());
    let url = server
        .url
        .join("/.well-known/oauth-authorization-server")
        .ok()
        .filter(|_| is_own(expected_issuer))?;
    let mut response = server
        .client(Policy::none())
        .ok()?
        .get(url)
        .timeout(Duration::from_secs(30))
        .send()
        .await
        .ok()?;
    let metadata = serde_json::from_slice(&body::bytes(&mut response, 1 << 20).await.ok()?).ok();
    metadata.filter(|it: &AuthorizationMetadata| it.issuer.as_deref().is_some_and(is_own))
}

/// Refuses a URL to which a secret would travel in the clear, or that is no web page at all.
pub(super) fn check_private(whose: &str, url: &str) -> Result<(), Error> {
    match Url::parse(url) {
        Ok(url) if url.scheme() == "https" || url.scheme() == "http" && is_loopback(&url) => Ok(()),
        _ => Err(not_sent(format!("the URL of {whose} must be HTTPS, unless it is on loopback"))),
    }
}

fn failure(error: AuthError) -> Error {
    let kind = match error {
        AuthError::HttpError(_) | AuthError::DiscoveryRequestFailed { .. } => {
            ErrorKind::Unreachable
        }
        _ => ErrorKind::Refused,
    };
    let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
    Error::new(kind, cause.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")))
}
