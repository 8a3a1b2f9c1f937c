//! The credentials of security schemes: which a request takes, and their values now.

use std::collections::VecDeque;
use std::sync::Mutex;

use agentbind_core::plan::{Carrier, RequestPart, Security};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::cache::TokenCache;
use super::host::Host;
use super::oauth::{Issuer, Means};
use crate::lock::lock;
use crate::secret::Credential;
use crate::transport::endpoint::not_sent;
use crate::transport::layout::header_fault;
use crate::transport::token::{Source, Token};
use crate::transport::{Call, Error};

/// A run hides the tokens that are known when its call ends, so earlier ones can be forgotten.
const MAX_REMEMBERED: usize = 256;

/// One credential that the user gave.
pub(super) struct Grant {
    /// `None` for one that goes with every request.
    scheme: Option<String>,
    carrier: Carrier,
    source: Source,
    issuer: Option<Issuer>,
    cache: TokenCache,
    /// What a server may repeat of it.
    secrets: Mutex<VecDeque<String>>,
}

/// A credential as one request carries it.
pub(super) struct Presented<'a> {
    grant: &'a Grant,
    token: String,
    /// Its scope and its serial number, if it is in the cache.
    kept: Option<(&'a str, u64)>,
}

impl PartialEq for Presented<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.token == other.token
    }
}

/// A part of a request, with a name and a value.
pub(super) enum Slot<'a> {
    Header(&'a str, String),
    Query(&'a str, String),
    Cookie(&'a str, String),
}

impl Grant {
    pub fn new(
        scheme: Option<String>,
        carrier: Carrier,
        Token(source): Token,
        token_url: Option<(String, &Host)>,
    ) -> Result<Self, Error> {
        let issuer = match &source {
            Source::Client(client) => Some(Issuer::new(client.clone(), token_url)?),
            _ => None,
        };
        let (cache, secrets) = (TokenCache::default(), Mutex::default());
        let grant = Self { scheme, carrier, source, issuer, cache, secrets };
        if let Source::Fixed(token) = &grant.source {
            grant.admit(token)?;
        }
        Ok(grant)
    }

    fn name(&self) -> &str {
        self.scheme.as_deref().unwrap_or("bearer")
    }

    /// Refuses a token that its place cannot hold, and remembers it as a secret.
    fn admit(&self, token: &str) -> Result<(), Error> {
        let fault = match self.carrier {
            _ if token.is_empty() => Some("is empty"),
            Carrier::Basic | Carrier::Query(_) => None,
            Carrier::Cookie(_) if token.contains(';') => Some("holds a `;`"),
            _ => header_fault(token),
        };
        if let Some(fault) = fault {
            return Err(not_sent(format!("the credential `{}` {fault}", self.name())));
        }
        let forms = match token.split_once(':').filter(|_| self.carrier == Carrier::Basic) {
            // Some servers take their key as the user, with no password.
            Some((user, "")) => vec![user.to_owned(), STANDARD.encode(token)],
            Some((_, password)) => vec![password.to_owned(), STANDARD.encode(token)],
            None => vec![token.to_owned()],
        };
        let mut secrets = lock(&self.secrets);
        for form in forms {
            secrets.retain(|earlier| *earlier != form);
            secrets.push_front(form);
        }
        secrets.truncate(MAX_REMEMBERED);
        Ok(())
    }

    pub async fn present<'a>(
        &'a self,
        scope: &'a str,
        means: Means<'_>,
    ) -> Result<Presented<'a>, Error> {
        let failed = |cause| {
            not_sent(format!("the callback for the credential `{}` failed: {cause}", self.name()))
        };
        let (token, kept) = match &self.source {
            Source::Fixed(token) => {
                return Ok(Presented { grant: self, token: token.clone(), kept: None });
            }
            Source::Callback(fetch) => (fetch(None).await.map_err(failed)?.0, None),
            Source::Cached(fetch) => {
                let admitted = |refused| async move {
                    let issued = fetch(refused).await.map_err(failed)?;
                    self.admit(&issued.0).map(|()| issued)
                };
                let (token, serial) = self.cache.get("", admitted).await?;
                (token, Some(("", serial)))
            }
            Source::Client(_) => {
                let issuer = self.issuer.as_ref().expect("a client has an issuer");
                let scope = issuer.scope(scope);
                let (token, serial) = self.cache.get(scope, |_| issuer.issue(scope, means)).await?;
                (token, Some((scope, serial)))
            }
        };
        self.admit(&token)?;
        Ok(Presented { grant: self, token, kept })
    }

    pub fn credentials(&self) -> Vec<Credential> {
        let values =
            self.issuer.iter().flat_map(Issuer::secrets).chain(lock(&self.secrets).clone());
        values.map(|value| Credential::secret(self.name(), &value)).collect()
    }
}

impl<'a> Presented<'a> {
    pub fn slot(&self) -> Slot<'a> {
        let token = self.token.clone();
        match &self.grant.carrier {
            Carrier::Header(name) => Slot::Header(name, token),
            Carrier::Query(name) => Slot::Query(name, token),
            Carrier::Cookie(name) => Slot::Cookie(name, token),
            Carrier::Basic => {
                Slot::Header(AUTHORIZATION, format!("Basic {}", STANDARD.encode(token)))
            }
            Carrier::Authorization(word) => Slot::Header(AUTHORIZATION, format!("{word} {token}")),
            Carrier::OAuth(_) => Slot::Header(AUTHORIZATION, format!("Bearer {token}")),
        }
    }
}

const AUTHORIZATION: &str = "authorization";

/// The credentials that a call takes, each with its scopes. Of the sets that would do, it is the
/// first that is given whole, or else the one of which most is given.
pub(super) fn wanted<'a, 's>(
    grants: &'a [std::sync::Arc<Grant>],
    call: Call<'s>,
    usual: Option<&'s Security>,
) -> Vec<(&'a Grant, &'s str)> {
    let given = |(scheme, scope): &'s (String, String)| {
        Some((
            &**grants.iter().find(|grant| grant.scheme.as_ref() == Some(scheme))?,
            scope.as_str(),
        ))
    };
    let security = call.tool.wire.security.as_ref().or(usual);
    let sets = security.into_iter().flatten().filter(|set| !set.is_empty()).map(|set| {
        let found: Vec<_> = set.iter().filter_map(given).collect();
        (if found.len() == set.len() { usize::MAX } else { found.len() }, found)
    });
    let mut wanted =
        sets.rev().max_by_key(|(rank, _)| *rank).map_or(Vec::new(), |(_, found)| found);
    let always = grants.iter().filter(|grant| grant.scheme.is_none() || security.is_none());
    wanted.extend(always.map(|grant| (&**grant, "")));
    wanted.retain(|(grant, _)| {
        let header = match &grant.carrier {
            Carrier::Header(name) => name,
            Carrier::Query(name) => return !is_set_by_plan(call, RequestPart::Query, name),
            Carrier::Cookie(name) => return !is_set_by_plan(call, RequestPart::Cookie, name),
            _ => AUTHORIZATION,
        };
        !is_set_by_plan(call, RequestPart::Header, header)
            && !call.headers().any(|(name, _)| name.eq_ignore_ascii_case(header))
    });
    wanted
}

/// Whether a step itself sends this, though its tool does not declare it. Its author chose who
/// acts, as after a login, so no credential of the transport takes its place.
pub(super) fn is_set_by_plan(call: Call<'_>, part: RequestPart, name: &str) -> bool {
    let is_named =
        |it: &str| it == name || part == RequestPart::Header && it.eq_ignore_ascii_case(name);
    let mut placed = call.tool.wire.undeclared();
    placed.any(|it| {
        it.part == part && is_named(&it.wire_name) && call.arguments.get(&it.parameter).is_some()
    })
}

/// Notes that a server has refused these, and says whether any may have another value now.
pub(super) async fn refuse(presented: &[Presented<'_>]) -> bool {
    for Presented { grant, kept, .. } in presented {
        if let Some((scope, serial)) = *kept {
            grant.cache.refuse(scope, serial).await;
        }
    }
    presented.iter().any(|it| !matches!(it.grant.source, Source::Fixed(_)))
}
