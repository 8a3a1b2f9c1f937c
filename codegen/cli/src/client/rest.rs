//! A REST transport from its flags: the base URL, other servers and the credentials of a document.

use std::collections::BTreeSet;
use std::sync::Arc;

use agentbind::transport::reqwest::Url;
use agentbind::transport::{Api, ClientCredentials, Rest, Token};
use agentbind_build::internal::diagnostic::{did_you_mean, listed, quoted};
use agentbind_build::internal::model::{self, Carrier, Catalog, Server};

use crate::failure::{Failure, Outcome};
use crate::servers::{self, Header, misuse};

/// Refuses a `--header-env` that is for a REST server and an MCP server of different origins. Each
/// flag comes with the catalog that it is limited to.
pub fn check_one_origin(
    headers: &[(Option<&str>, &str)],
    rest: &[(Option<&str>, &str)],
    mcp: &[(Option<&str>, &str)],
) -> Outcome {
    for (catalog, _) in headers {
        let [rest, mcp] = [rest, mcp].map(|urls| {
            let (_, url) = urls.iter().find(|(it, _)| it == catalog)?;
            Some(Url::parse(url).ok()?.origin().ascii_serialization())
        });
        if let Some((rest, mcp)) = rest.zip(mcp).filter(|(rest, mcp)| rest != mcp) {
            return Err(Failure::usage(format!(
                "a `--header-env` would go to both {rest} and {mcp}; put `CATALOG=` before only one \
                 of the URLs, and `CATALOG:` before the headers for it"
            )));
        }
    }
    Ok(())
}

/// The flags for one base URL.
pub struct Flags<'a> {
    pub url: &'a str,
    /// The catalogs that it may be for.
    pub catalogs: Vec<&'a Catalog>,
    pub headers: Vec<Header>,
    /// Each `SCHEME=VAR`.
    pub credentials: Vec<&'a str>,
    /// Each `SERVER=URL`.
    pub servers: Vec<&'a str>,
}

impl Flags<'_> {
    pub fn transport(&self) -> Outcome<Rest> {
        let rest = match self.credentials.is_empty() {
            true => Rest::new(self.url).map_err(misuse("--base-url"))?,
            false => {
                Rest::for_api(self.api()?).map_err(misuse("--base-url` with `--credential-env"))?
            }
        };
        let rest = self.headers.iter().try_fold(rest, |rest, it| rest.header(&it.name, &it.value));
        self.servers.iter().try_fold(rest.map_err(misuse("--header-env"))?, |rest, flag| {
            self.add_server(rest, flag)
        })
    }

    fn api(&self) -> Outcome<Api> {
        let apis: Vec<_> = self.catalogs.iter().filter_map(|it| it.api.as_ref()).collect();
        let [api] = apis[..] else {
            let message = "`--credential-env` is for one OpenAPI document: give it and `--base-url` that catalog's name";
            return Err(Failure::usage(message));
        };
        self.refuse_unsent(api)?;
        // A flag gives the URL, so no variable is left to choose.
        let info =
            Arc::new(model::Api { url: api.base_url(), variables: Vec::new(), ..api.clone() });
        self.credentials.iter().try_fold(
            Api::new(info.clone(), Some(self.url.to_owned())),
            |api, flag| {
                let Header { name, value } = servers::from_env("--credential-env", "SCHEME", flag)?;
                let Some(scheme) = info.schemes.iter().find(|scheme| scheme.name == name) else {
                    let known = info.schemes.iter().map(|scheme| scheme.name.as_str());
                    let (hint, known) = (did_you_mean(&name, known.clone()), listed(known));
                    return Err(Failure::usage(format!(
                        "there is no security scheme {} among [{known}]{hint}",
                        quoted(&name)
                    )));
                };
                let token = match (&scheme.carrier, value.split_once(':')) {
                    (Carrier::OAuth(url), Some((id, secret))) => {
                        self.client(ClientCredentials::new(id, secret), url, &info.url)?.into()
                    }
                    (Carrier::Basic, None) => {
                        return Err(Failure::usage(format!(
                            "{} takes USER:PASSWORD",
                            quoted(&name)
                        )));
                    }
                    _ => Token::from(value),
                };
                Ok(api.token(&scheme.name, token))
            },
        )
    }

    /// Only the first alternative that has its credentials is sent, and another may say who acts.
    fn refuse_unsent(&self, api: &model::Api) -> Outcome {
        let given: Vec<_> = self.credentials.iter().filter_map(|it| it.split('=').next()).collect();
        let tools = self.catalogs.iter().flat_map(|catalog| &catalog.tools);
        let (mut sent, mut passed_over) = (BTreeSet::new(), BTreeSet::new());
        for security in tools.filter_map(|it| it.wire.security.as_ref().or(api.security.as_ref())) {
            let names =
                security.iter().map(|all| Vec::from_iter(all.iter().map(|it| it.0.as_str())));
            let mut met =
                names.filter(|all| !all.is_empty() && all.iter().all(|it| given.contains(it)));
            sent.extend(met.next().into_iter().flatten());
            passed_over.extend(met.flatten());
        }
        passed_over.difference(&sent).next().map_or(Ok(()), |name| {
            Err(Failure::usage(format!(
                "{} would never be sent, as the document takes another credential in its place; leave \
                 one out, or send it with `--header-env`",
                quoted(name)
            )))
        })
    }

    /// A run that is aimed elsewhere than the `declared` server sends no secret to a third one unasked.
    fn client(
        &self,
        client: ClientCredentials,
        token_url: &str,
        declared: &str,
    ) -> Outcome<ClientCredentials> {
        let mut given =
            self.servers.iter().filter_map(|flag| flag.strip_prefix(token_url)?.strip_prefix('='));
        if let Some(url) = given.next_back() {
            return Ok(client.token_url(url));
        }
        let [token, declared, base] =
            [token_url, declared, self.url].map(|it| Some(Url::parse(it).ok()?.origin()));
        if token.is_none() || token == declared || token == base || base == declared {
            return Ok(client);
        }
        Err(Failure::usage(format!(
            "the client's secret would go to {}, which is not the server of `--base-url`; pass {} to name its URL",
            quoted(token_url),
            quoted("--server-url TOKEN_URL=URL"),
        )))
    }

    fn add_server(&self, rest: Rest, flag: &str) -> Outcome<Rest> {
        let (server, url) = flag
            .split_once('=')
            .ok_or_else(|| Failure::usage("`--server-url` takes SERVER=URL"))?;
        let tools = self.catalogs.iter().flat_map(|catalog| &catalog.tools);
        let known = tools.filter_map(|tool| match &tool.wire.server {
            Some(Server::Elsewhere(url)) => Some(url.as_str()),
            _ => None,
        });
        let mut schemes = self.catalogs.iter().flat_map(|it| &it.api).flat_map(|api| &api.schemes);
        if schemes.any(|it| matches!(&it.carrier, Carrier::OAuth(url) if url == server)) {
            return Ok(rest);
        }
        if !known.clone().any(|it| it == server.trim_end_matches('/')) {
            let hint = did_you_mean(server, known);
            return Err(Failure::usage(format!(
                "no operation has the server {}{hint}",
                quoted(server)
            )));
        }
        rest.server_url(server, url).map_err(misuse("--server-url"))
    }
}
