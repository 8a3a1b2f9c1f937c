//! The base URL of each operation: the usual one, or that of a server which it names for itself.

use std::borrow::Cow;

use agentbind_core::plan::{Server, ToolInfo};
use reqwest::Url;

use super::host::Host;
use crate::transport::Error;
use crate::transport::endpoint::{Endpoint, not_sent};

#[derive(Clone)]
pub(super) struct Servers {
    pub usual: Host,
    /// By the URL that the document has.
    others: Vec<(String, Host)>,
}

impl Servers {
    pub fn new(base_url: &str) -> Result<Self, Error> {
        Ok(Self { usual: Host::new(base_url)?, others: Vec::new() })
    }

    pub fn add(&mut self, server: &str, base_url: &str) -> Result<(), Error> {
        let server = server.trim_end_matches('/').to_owned();
        self.others.retain(|(earlier, _)| *earlier != server);
        self.others.push((server, Host::new(base_url)?));
        Ok(())
    }

    pub fn all(&self) -> impl Iterator<Item = &Endpoint> {
        [&self.usual]
            .into_iter()
            .chain(self.others.iter().map(|(_, host)| host))
            .map(|host| &host.endpoint)
    }

    pub fn of(&self, tool: &ToolInfo) -> Result<Cow<'_, Host>, Error> {
        match &tool.wire.server {
            None => Ok(Cow::Borrowed(&self.usual)),
            Some(Server::Elsewhere(server)) => self
                .elsewhere(server)
                .ok_or_else(|| not_sent(format!("there is no URL for `{server}`"))),
            Some(Server::Path(usual, own)) => {
                let base = self.usual.endpoint.url.path().trim_end_matches('/');
                // The client may be for this operation's server alone.
                let is_there = own.len() > usual.len() && base.ends_with(own);
                let above = base
                    .strip_suffix(if is_there { own } else { usual })
                    .or(base.strip_suffix(own));
                Ok(self.at_path(&[above.unwrap_or(base), own.as_str()].concat()))
            }
        }
    }

    /// A base URL for a server of another origin, if the user has given one, or has named that origin.
    pub fn elsewhere(&self, server: &str) -> Option<Cow<'_, Host>> {
        let given =
            self.others.iter().find(|(it, _)| it == server).map(|(_, it)| Cow::Borrowed(it));
        let url = || {
            Url::parse(server).ok().filter(|url| url.origin() == self.usual.endpoint.url.origin())
        };
        given.or_else(|| Some(self.at_path(url()?.path())))
    }

    /// Where `url` is, which the document names beside its `declared` server. What is on that server moves with it.
    pub fn beside(&self, declared: &str, url: &str) -> String {
        let moved = Url::parse(url).ok().zip(Url::parse(declared).ok());
        let moved = moved.filter(|(url, declared)| url.origin() == declared.origin());
        let url = moved.map_or(url.to_owned(), |(url, _)| {
            url.query().map_or(url.path().to_owned(), |query| format!("{}?{query}", url.path()))
        });
        let base =
            self.at_path(&format!("{}/", self.usual.endpoint.url.path().trim_end_matches('/')));
        base.endpoint.url.join(&url).map_or(url, String::from)
    }

    fn at_path(&self, path: &str) -> Cow<'_, Host> {
        let mut host = self.usual.clone();
        host.endpoint.url.set_path(path);
        Cow::Owned(host)
    }
}
