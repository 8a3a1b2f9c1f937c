//! An HTTP server and its credentials, for both transports.

use std::fmt;
use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use agentbind_core::credential::{is_credential, is_ordinary, names_credential};
use reqwest::Url;
use reqwest::header::{COOKIE, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::redirect::Policy;

use super::layout::header_fault;
use super::{Error, ErrorKind, RequestLine};
use crate::secret::Credential;

const MAX_REDIRECTS: usize = 10;

#[derive(Clone)]
pub(super) struct Endpoint {
    pub url: Url,
    pub headers: HeaderMap,
}

impl Endpoint {
    pub fn new(url: &str) -> Result<Self, Error> {
        // The URL is not quoted, as it may hold a key.
        let url =
            Url::parse(url).map_err(|error| not_sent(format!("the URL is wrong: {error}")))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(not_sent("the URL must start with `https://` or `http://`"));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(not_sent("the URL holds a user name or password; send them in a header"));
        }
        Ok(Self { url, headers: HeaderMap::new() })
    }

    /// A client with a connection pool of its own.
    pub fn client(&self, redirects: Policy) -> Result<reqwest::Client, Error> {
        let mut builder = client_builder(redirects);
        if is_loopback(&self.url) {
            builder = builder.no_proxy();
            #[cfg(feature = "rustls")]
            if self.url.scheme() == "http" {
                // Loading the system's certificates takes longer than many local calls.
                builder = builder.tls_certs_only([]);
            }
        }
        builder.build().map_err(|error| not_sent(describe(&error)))
    }

    pub fn add_header(&mut self, name: &str, value: &str, is_secret: bool) -> Result<(), Error> {
        let (name, mut value) = header(name, value)?;
        value.set_sensitive(is_secret);
        self.headers.insert(name, value);
        Ok(())
    }

    /// The order is that in which state files of version 1 number them.
    pub fn credentials(&self) -> Vec<Credential> {
        let mut all = header_credentials(&self.headers);
        let mut add = |name: &str, value: &str, is_secret| {
            all.push(Credential {
                is_secret,
                is_numbered: true,
                ..Credential::secret(name, value)
            });
        };
        // Some servers take their key in the query, and may repeat it decoded or as it was sent.
        let decoded = || self.url.query_pairs();
        decoded().for_each(|(name, value)| add(&name, &value, is_credential(&name, &value)));
        let written = self.url.query().unwrap_or_default().split('&').filter(|it| !it.is_empty());
        for (pair, (name, _)) in written.zip(decoded()) {
            pair.split_once('=').into_iter().for_each(|(_, value)| add(&name, value, false));
        }
        all
    }

    /// A request to this server, as an error shows it. `is_secret` is asked about each segment of
    /// the path, which has no name, and about each name and value of the query, as they are sent.
    pub fn request_line(
        &self,
        method: &str,
        url: &Url,
        is_secret: &dyn Fn(&str, &str) -> bool,
    ) -> RequestLine {
        const HIDDEN: &str = "…";
        let mut shown = url.origin().ascii_serialization();
        for segment in url.path().split('/').skip(1) {
            // Nothing marks a key in a server's own path, as in `/mcp/KEY`, so only words are shown.
            let is_key =
                self.url.path().split('/').any(|it| it == segment) && !is_ordinary(segment);
            shown.extend(["/", if is_key || is_secret("", segment) { HIDDEN } else { segment }]);
        }
        let written = url.query().unwrap_or_default().split('&').filter(|it| !it.is_empty());
        for (index, (pair, (name, value))) in written.zip(url.query_pairs()).enumerate() {
            shown.push(if index == 0 { '?' } else { '&' });
            let Some((key, text)) = pair.split_once('=') else {
                shown.push_str(if is_ordinary(pair) && !is_secret("", pair) {
                    pair
                } else {
                    HIDDEN
                });
                continue;
            };
            let is_own = self.url.query_pairs().any(|(it, _)| it == name);
            let is_key = names_credential(&name) || is_own && is_credential(&name, &value);
            shown.extend([key, "=", if is_key || is_secret(&name, text) { HIDDEN } else { text }]);
        }
        RequestLine { method: method.to_owned(), url: shown }
    }

    /// The URL without the values that are named like credentials, which may change.
    pub fn server(&self) -> String {
        let kept = self.url.query_pairs().filter(|(name, _)| !names_credential(name));
        let query: Vec<_> = kept.map(|(name, value)| format!("{name}={value}")).collect();
        let (origin, path) = (self.url.origin().ascii_serialization(), self.url.path());
        format!("{origin}{}?{}", path.trim_end_matches('/'), query.join("&"))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url.origin().ascii_serialization())
    }
}

/// What a server may repeat of the headers that are marked as sensitive.
pub(super) fn header_credentials(headers: &HeaderMap) -> Vec<Credential> {
    let mut all = Vec::new();
    let mut add = |name: &str, value: &str, is_secret, is_numbered| {
        all.push(Credential { is_secret, is_numbered, ..Credential::secret(name, value) });
    };
    for (name, value) in headers.iter().filter(|(_, value)| value.is_sensitive()) {
        let value = String::from_utf8_lossy(value.as_bytes());
        let is_secret = name == COOKIE || is_credential(name.as_str(), &value);
        // A server may repeat the token of `Bearer <token>` alone, or one cookie of several.
        if let Some((_, token)) = value.split_once(' ') {
            add(name.as_str(), token.trim(), is_secret, true);
        }
        add(name.as_str(), &value, is_secret, true);
        for (key, value) in value.split(';').filter_map(|it| it.split_once('=')) {
            add(name.as_str(), value, name == COOKIE && is_credential(key, value), false);
        }
    }
    all
}

/// Puts a request on the network.
#[cfg(any(feature = "model", feature = "rest"))]
pub(super) async fn execute(
    client: &reqwest::Client,
    request: reqwest::Request,
) -> Result<reqwest::Response, Error> {
    let (url, is_write) = (request.url().clone(), !request.method().is_safe());
    let response = client.execute(request).await.map_err(|error| failure(&error))?;
    if *response.url() != url && (is_write || response.url().origin() != url.origin()) {
        let message =
            "the HTTP client followed a redirect by itself; make it with `Rest::client_builder`";
        return Err(Error::new(ErrorKind::InvalidResponse, message));
    }
    Ok(response)
}

pub(super) fn client_builder(redirects: Policy) -> reqwest::ClientBuilder {
    reqwest::Client::builder()
        .user_agent(concat!("agentbind/", env!("CARGO_PKG_VERSION")))
        .redirect(redirects)
        .referer(false)
        .retry(reqwest::retry::never())
}

pub(super) fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Error> {
    let wrong = |_| not_sent(format!("`{}` is not a header name", name.escape_debug()));
    Ok((name.parse().map_err(wrong)?, header_value(name, value)?))
}

pub(super) fn header_value(name: &str, value: &str) -> Result<HeaderValue, Error> {
    match header_fault(value) {
        Some(fault) => {
            Err(not_sent(format!("the value of header `{}` {fault}", name.escape_debug())))
        }
        None => Ok(value.parse().expect("it is visible ASCII")),
    }
}

pub(super) fn not_sent(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::NotSent, message)
}

/// Its name or its address.
pub(super) fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']'])
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let host = host(url);
    host == "localhost"
        || host.parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
}

/// Where a response sends the client, if it is a redirect.
pub(super) fn location(response: &reqwest::Response) -> Option<Url> {
    if !matches!(response.status().as_u16(), 301..=303 | 307 | 308) {
        return None;
    }
    let location = std::str::from_utf8(response.headers().get(LOCATION)?.as_bytes()).ok()?;
    response.url().join(location).ok()
}

/// Says why the redirect to `next`, the `count`th since `first`, is not followed.
pub(super) fn check_redirect(first: &Url, next: &Url, count: usize) -> Result<(), String> {
    // Dropping the credential would not be enough, since a redirect can carry the body too.
    if next.origin() != first.origin() {
        let origin = next.origin().ascii_serialization();
        return Err(format!("a redirect to another origin, {origin}, is never followed"));
    }
    count_redirect(count)
}

pub(super) fn count_redirect(count: usize) -> Result<(), String> {
    if count > MAX_REDIRECTS {
        Err(format!("the limit is {MAX_REDIRECTS} redirects"))
    } else {
        Ok(())
    }
}

/// Gives `url` the parameters of `first` that it lacks, of those with a name that `is_carried`.
pub(super) fn carry_query(first: &Url, url: &mut Url, is_carried: &dyn Fn(&str) -> bool) {
    let has = |name: &str| url.query_pairs().any(|(it, _)| it == name);
    let lacking: Vec<_> =
        first.query_pairs().filter(|(name, _)| is_carried(name) && !has(name)).collect();
    if !lacking.is_empty() {
        url.query_pairs_mut().extend_pairs(lacking);
    }
}

/// Why a redirect that would lose the method and the body is not followed.
pub(super) fn lossy_redirect(status: u16) -> String {
    format!("a redirect with HTTP {status} would turn this request into a GET; use the final URL")
}

/// The error for a request that got no complete response.
pub(super) fn failure(error: &reqwest::Error) -> Error {
    let cause = describe(error);
    // With no TLS library at all, this is how reqwest's connector answers to `https`.
    if error.is_connect() && cause.ends_with("scheme is not http") {
        return not_sent("`https` needs the feature `rustls` of `agentbind`, which is off");
    }
    let kind = if error.is_builder() {
        ErrorKind::NotSent
    } else if error.is_connect() {
        ErrorKind::Unreachable
    } else if error.is_redirect() {
        ErrorKind::InvalidResponse
    } else {
        ErrorKind::Disconnected
    };
    Error::new(kind, cause)
}

/// The error for a body that was not read to its end.
pub(super) fn body_failure(error: &reqwest::Error) -> Error {
    // A middleware puts another body, and so another error, around the first.
    if let Some(inner) = std::error::Error::source(error).and_then(|it| it.downcast_ref()) {
        return body_failure(inner);
    }
    // Only a decompressor's error lies directly under reqwest's. A connection's lies under hyper's.
    match std::error::Error::source(error).filter(|cause| cause.is::<std::io::Error>()) {
        Some(cause) => {
            Error::new(ErrorKind::InvalidResponse, format!("its compression is broken: {cause}"))
        }
        None => failure(error),
    }
}

/// The innermost cause. The outermost quotes the URL, whose query may hold a secret.
fn describe(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// The error for a status that is not a success, with its `Retry-After` in seconds or as a date.
/// With that header a 403 is a rate limit.
pub(super) fn status_error(status: u16, retry_after: Option<&str>, body: &str) -> Error {
    let mut error =
        Error::http(if status == 403 && retry_after.is_some() { 429 } else { status }, body.trim());
    error.status = Some(status);
    let wait = retry_after.map(str::trim).and_then(|text| match text.parse::<f64>() {
        Ok(seconds) => {
            (seconds >= 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
        }
        Err(_) => {
            let date = httpdate::parse_http_date(text).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default())
        }
    });
    match wait {
        Some(wait) => error.with_retry_after(wait),
        None => error,
    }
}
