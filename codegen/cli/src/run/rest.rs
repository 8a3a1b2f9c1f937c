//! A REST transport from its flags: the base URL, other servers and the credentials of a document.

use agentbind::__private::Carrier;
use agentbind::transport::{Api, ClientCredentials, Rest, Token};
use agentbind_build::internal::diagnostic::{did_you_mean, listed, quoted};
use agentbind_build::internal::model::{Catalog, Server};

use super::describe::{self, leak};
use crate::failure::{Failure, Outcome};
use crate::servers::{self, Header, misuse};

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
        let info = describe::api(leak(api.clone()));
        self.credentials.iter().try_fold(Api::new(info, Some(self.url.to_owned())), |api, flag| {
            let Header { name, value } = servers::from_env("--credential-env", "SCHEME", flag)?;
            let Some(scheme) = info.schemes.iter().find(|scheme| scheme.0 == name) else {
                let known = info.schemes.iter().map(|scheme| scheme.0);
                let (hint, known) = (did_you_mean(&name, known.clone()), listed(known));
                return Err(Failure::usage(format!(
                    "there is no security scheme {} among [{known}]{hint}",
                    quoted(&name)
                )));
            };
            let token = match (scheme.1, value.split_once(':')) {
                (Carrier::OAuth(_), Some((id, secret))) => {
                    ClientCredentials::new(id, secret).into()
                }
                (Carrier::Basic, None) => {
                    return Err(Failure::usage(format!("{} takes USER:PASSWORD", quoted(&name))));
                }
                _ => Token::from(value),
            };
            Ok(api.token(scheme.0, token))
        })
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
