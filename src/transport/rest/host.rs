//! A server, and the connections to it.

use reqwest::redirect::Policy;

use crate::transport::Error;
use crate::transport::endpoint::{Endpoint, is_loopback, not_sent};

/// Clones share the connections.
#[derive(Clone)]
pub(super) struct Host {
    pub endpoint: Endpoint,
    pub http: reqwest::Client,
    /// Whether only a document names it, and the user did not.
    pub is_declared: bool,
}

impl Host {
    pub fn new(url: &str) -> Result<Self, Error> {
        let endpoint = Endpoint::new(url)?;
        Ok(Self { http: endpoint.client(Policy::none())?, endpoint, is_declared: false })
    }

    /// Whether the two have one origin.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.endpoint.url.origin() == other.endpoint.url.origin()
    }

    /// Refuses a credential that would cross a network in the clear on a document's word.
    pub fn admit_credential(&self) -> Result<(), Error> {
        let url = &self.endpoint.url;
        if self.is_declared && url.scheme() == "http" && !is_loopback(url) {
            let origin = url.origin().ascii_serialization();
            return Err(not_sent(format!(
                "a credential would go over plain `http` to {origin}, which only the document names; \
                 give that URL yourself, or one with `https`"
            )));
        }
        Ok(())
    }
}
