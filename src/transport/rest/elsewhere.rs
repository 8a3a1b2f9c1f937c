//! A read that is redirected to another origin: where it may go, and what it takes along.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::redirect::Policy;
use reqwest::{Client, Request, Url};

use crate::transport::endpoint::{self, Endpoint};
use crate::transport::{Error, ErrorKind};

/// The headers that say which bytes are wanted. Any other may be a credential.
const HEADERS: [&str; 8] = [
    "accept",
    "accept-language",
    "if-match",
    "if-modified-since",
    "if-none-match",
    "if-range",
    "if-unmodified-since",
    "range",
];

/// A shorter secret is recognized only as a whole value, since it is in many URLs by chance.
const SHORTEST_IN_TEXT: usize = 8;

/// The HTTP clients for other origins. Clones share the connections.
#[derive(Clone, Default)]
pub(super) struct Elsewhere {
    pub own: Option<Client>,
    /// Whether the usual origin has a client of the user's, which may add credentials by itself.
    pub needs_own: bool,
    remote: Arc<OnceLock<Client>>,
}

impl Elsewhere {
    /// The client for a redirect from `from` to `to`, if that may be followed.
    pub fn client(&self, from: &Url, to: &Url) -> Result<Client, Error> {
        check(from, to).map_err(|reason| refusal(to, reason))?;
        match (&self.own, self.remote.get()) {
            (Some(own), _) => Ok(own.clone()),
            _ if self.needs_own => Err(refusal(
                to,
                "is never followed through `Rest::client`; give one for that to `Rest::redirect_client`",
            )),
            _ if is_local(to) => Endpoint::new(to.as_str())?.client(Policy::none()),
            (_, Some(remote)) => Ok(remote.clone()),
            _ => {
                let builder = endpoint::client_builder(Policy::none()).dns_resolver(OnlyRemote);
                let client = builder.build().map_err(|error| endpoint::failure(&error))?;
                Ok(self.remote.get_or_init(|| client).clone())
            }
        }
    }
}

fn refusal(to: &Url, reason: &str) -> Error {
    let origin = to.origin().ascii_serialization();
    Error::new(
        ErrorKind::InvalidResponse,
        format!("a redirect to another origin, {origin}, {reason}"),
    )
}

/// A storage host quotes the signed URL in its errors.
pub(super) fn without_words(mut error: Error, from: &Url) -> Error {
    let origin = from.origin().ascii_serialization();
    (error.message, error.reply) =
        (format!("that is the answer of {origin}, after a redirect"), None);
    error
}

/// The request for `url` that has nothing of `original` but what it asks for.
pub(super) fn request(original: &Request, url: Url, secrets: &[String]) -> Result<Request, Error> {
    if original.body().is_some() {
        return Err(refusal(&url, "is never followed with a body"));
    }
    let bare = without_secrets(url.clone(), secrets);
    let bare = bare.ok_or_else(|| refusal(&url, "has a credential of the request in its URL"))?;
    let mut request = Request::new(original.method().clone(), bare);
    for (name, value) in original.headers().iter().filter(|it| HEADERS.contains(&it.0.as_str())) {
        if !secrets.iter().any(|it| value == it) {
            request.headers_mut().append(name, value.clone());
        }
    }
    Ok(request)
}

/// A server may copy the query into its redirect. The rest stays as it is written, since it may be signed.
fn without_secrets(mut url: Url, secrets: &[String]) -> Option<Url> {
    let decoded =
        |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let is_secret = |text: &str| {
        secrets.iter().any(|it| *it == decoded(text) || *it == decoded(&text.replace('+', " ")))
    };
    if let Some(query) = url.query() {
        let kept =
            query.split('&').filter(|it| !is_secret(it.split_once('=').map_or(it, |it| it.1)));
        let kept = kept.collect::<Vec<_>>().join("&");
        url.set_query(Some(&*kept).filter(|it| !it.is_empty()));
    }
    url.set_fragment(None);
    // A URL in a query is encoded twice.
    let spellings = [url.to_string(), decoded(url.as_str()), decoded(&decoded(url.as_str()))];
    let mut long = secrets.iter().filter(|it| it.len() >= SHORTEST_IN_TEXT);
    let has_secret = long.any(|secret| spellings.iter().any(|it| it.contains(secret)))
        || url.path().split('/').any(is_secret);
    (!has_secret).then_some(url)
}

/// Says why a read that `from` has redirected may not go to `to`.
fn check(from: &Url, to: &Url) -> Result<(), &'static str> {
    if !matches!(to.scheme(), "http" | "https") {
        Err("is never followed, since it is not `http` or `https`")
    } else if from.scheme() == "https" && to.scheme() == "http" {
        Err("is never followed from `https` to `http`")
    } else if !to.username().is_empty() || to.password().is_some() {
        Err("is never followed with a user name or a password")
    } else if is_local(to) && !(endpoint::is_loopback(from) && endpoint::is_loopback(to)) {
        Err("is never followed, since it leads to this machine or to a link-local address")
    } else {
        Ok(())
    }
}

fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).trim_end_matches('.');
    host.rsplit('.').next() == Some("localhost") || host.parse().is_ok_and(is_local_address)
}

fn is_local_address(address: IpAddr) -> bool {
    match address.to_canonical() {
        // `0.0.0.0` is this machine too.
        IpAddr::V4(it) => it.is_loopback() || it.is_link_local() || it.octets()[0] == 0,
        IpAddr::V6(it) => it.is_loopback() || it.is_unicast_link_local() || it.is_unspecified(),
    }
}

/// Holds the addresses behind a name to the same rule.
struct OnlyRemote;

impl Resolve for OnlyRemote {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            Ok(Box::new(remote(name.as_str(), found)?.into_iter()) as Addrs)
        })
    }
}

fn remote(
    name: &str,
    found: impl Iterator<Item = SocketAddr>,
) -> Result<Vec<SocketAddr>, &'static str> {
    // No URL with that name gets here, so it is a proxy's.
    let kept = Vec::from_iter(found.filter(|it| name == "localhost" || !is_local_address(it.ip())));
    if kept.is_empty() {
        Err("its name leads to this machine or to a link-local address")
    } else {
        Ok(kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_goes_neither_to_plain_http_nor_to_this_machine() {
        let may =
            |from: &str, to: &str| check(&from.parse().unwrap(), &to.parse().unwrap()).is_ok();
        assert!(may("https://api.example", "https://files.example/a?sig=1"));
        assert!(may("http://api.example", "http://10.0.0.7:9000"));
        assert!(may("http://localhost:1", "https://files.example"));
        assert!(may("http://localhost:1", "http://127.0.0.1:2"));
        assert!(!may("https://api.example", "http://api.example"));
        assert!(!may("https://localhost:1", "http://localhost:2"));
        assert!(!may("http://localhost:1", "http://169.254.0.1"));
        assert!(!may("https://api.example", "https://me:word@files.example"));
        assert!(!may("https://api.example", "file:///notes"));
        let local = "localhost LOCALHOST. a.localhost 127.9.9.9 2130706433 0x7f.1 0.0.0.0 [::] [::1] \
                     [::ffff:127.0.0.1] 169.254.0.1 [::ffff:169.254.0.1] [fe80::1]";
        for host in local.split(' ') {
            assert!(!may("https://api.example", &format!("https://{host}/")), "{host}");
        }
    }

    #[test]
    fn a_name_keeps_only_its_remote_addresses() {
        let [local, far] = ["127.0.0.1:0", "192.0.2.1:0"].map(|it| it.parse().unwrap());
        assert_eq!(remote("files.example", [local, far].into_iter()), Ok(vec![far]));
        assert!(remote("files.example", [local].into_iter()).is_err());
    }

    #[test]
    fn a_url_loses_the_secrets_of_the_request_or_is_refused() {
        let secrets = ["invented key".to_owned(), "pin".to_owned()];
        let bare = |rest: &str| {
            let url =
                without_secrets(format!("https://a.example{rest}").parse().unwrap(), &secrets)?;
            Some(url.as_str()["https://a.example".len()..].to_owned())
        };
        assert_eq!(bare("/a?k=invented+key&sig=a%2Fb+c&p=pin").unwrap(), "/a?sig=a%2Fb+c");
        assert_eq!(bare("/spinach?k=invented%20key").unwrap(), "/spinach");
        assert_eq!(bare("/pin/a"), None);
        assert_eq!(bare("/a?from=%2Fb%3Fk%3Dinvented%2520key"), None);
    }
}
