//! The HTTP request for a call.

use agentbind_core::credential;
use agentbind_core::plan::{RequestPart, Returns, Streaming};
use agentbind_core::recipe::query::{self, Encoding};
use reqwest::header::{ACCEPT, COOKIE, HeaderMap, HeaderValue};
use reqwest::{Request, Url};

use super::grant::{Presented, Slot, is_set_by_plan};
use super::payload;
use crate::transport::endpoint::{Endpoint, carry_query, header, header_value, not_sent};
use crate::transport::layout::Layout;
use crate::transport::{Call, Error};

const JSON: &str = "application/json";

/// An argument that a tool declares never replaces a credential, in any part of the request.
pub(super) fn build(
    http: &reqwest::Client,
    server: &Endpoint,
    of_client: &HeaderMap,
    credentials: &[Presented<'_>],
    call: Call<'_>,
) -> Result<Request, Error> {
    let route = call.route.ok_or_else(|| not_sent("a REST call needs a route"))?;
    let Layout { path, mut query, headers: of_arguments, mut cookies, body, .. } =
        Layout::of(call.tool, route, call.arguments, &[])?;
    let mut headers = of_client.clone();
    // A link holds the query of its page, which only the credentials are added to.
    query.retain(|_| call.links.is_empty());
    let replace = |pairs: &mut Vec<(String, String)>, name: &str, value| {
        pairs.retain(|(it, _)| it != name);
        pairs.push((name.to_owned(), value));
    };
    for credential in credentials {
        match credential.slot() {
            Slot::Header(name, value) => set(&mut headers, name, &value, true)?,
            Slot::Query(name, value) => {
                replace(&mut query, name, query::encoded(&value, Encoding::Form))
            }
            Slot::Cookie(name, value) => replace(&mut cookies, name, value),
        }
    }
    call.headers.iter().try_for_each(|it| set(&mut headers, &it.name, &it.value, it.is_secret))?;
    for (name, text) in of_arguments {
        let is_credential = headers.get(name).is_some_and(HeaderValue::is_sensitive);
        if !is_credential || is_set_by_plan(call, RequestPart::Header, name) {
            set(&mut headers, name, &text, true)?;
        }
    }
    add_cookies(&mut headers, cookies)?;
    let accepted = match (&call.tool.wire.accept, &call.tool.returns) {
        (None, Returns::Text(any) | Returns::File(any)) if any == "*/*" => {
            HeaderValue::from_static("*/*")
        }
        (_, Returns::Stream(Streaming { media_type: wanted, .. }))
        | (Some(wanted), _)
        | (_, Returns::Text(wanted) | Returns::File(wanted)) => {
            header_value("Accept", &format!("{wanted}, */*;q=0.5"))?
        }
        _ => const { HeaderValue::from_static("application/json, */*;q=0.5") },
    };
    headers.entry(ACCEPT).or_insert(accepted);

    let method = route.method.as_str().parse().expect("HTTP has each method of a route");
    let url = url(&server.url, &path, &call.tool.wire.query, query);
    let mut request =
        Request::new(method, if call.links.is_empty() { url } else { linked(&url, call.links)? });
    *request.headers_mut() = headers;
    payload::add(http, request, body, call.tool.wire.media_type.as_deref().unwrap_or(JSON), call)
}

/// The URL of a call without what the transport adds to its query, which may be a credential.
pub(super) fn own_url(server: &Endpoint, call: Call<'_>) -> Option<Box<str>> {
    let Layout { path, query, .. } =
        Layout::of(call.tool, call.route?, call.arguments, &[]).ok()?;
    let mut base = server.url.clone();
    base.set_query(None);
    Some(url(&base, &path, &call.tool.wire.query, query).as_str().into())
}

/// Whether a part of a URL holds the value of one of the tool's secret parameters, however short.
pub(super) fn holds_secret(call: Call<'_>, part: &str) -> bool {
    call.tool.secrets.iter().filter_map(|name| call.arguments.get(name)).any(|value| {
        let text = value.text().unwrap_or(value.as_str().into());
        let encodings = [Encoding::Segment, Encoding::Form];
        !text.is_empty()
            && encodings.into_iter().any(|it| part.contains(&query::encoded(&text, it)))
    })
}

/// The text of each secret that the call itself brings: in an argument, or in a header of its run.
pub(super) fn secrets(call: Call<'_>) -> impl Iterator<Item = String> {
    let arguments = call.arguments.fields().into_iter().flatten().filter(move |(name, value)| {
        call.tool.secrets.contains(name)
            || call.redactor.is_secret_name(name)
            || value.text().is_some_and(|text| credential::is_secret(name, &text))
    });
    let arguments = arguments.map(|(_, it)| it.text().map_or(it.to_string(), Into::into));
    let headers = call.headers.iter().filter(|it| it.is_secret).map(|it| &*it.value);
    let tokens = headers.clone().filter_map(|it| Some(it.split_once(' ')?.1));
    arguments.chain(headers.chain(tokens).map(str::to_owned))
}

fn set(headers: &mut HeaderMap, name: &str, value: &str, is_secret: bool) -> Result<(), Error> {
    let (name, mut value) = header(name, value)?;
    value.set_sensitive(is_secret);
    headers.insert(name, value);
    Ok(())
}

fn add_cookies(headers: &mut HeaderMap, cookies: Vec<(String, String)>) -> Result<(), Error> {
    if cookies.is_empty() {
        return Ok(());
    }
    let earlier = headers.get(COOKIE).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let earlier: Vec<_> = earlier.split(';').map(str::trim).filter(|it| !it.is_empty()).collect();
    let is_new = |name: &str| earlier.iter().all(|it| it.split('=').next() != Some(name));
    let added = cookies
        .iter()
        .filter(|(name, _)| is_new(name))
        .map(|(name, value)| format!("{name}={value}"));
    let all: Vec<_> = earlier.iter().map(|&it| it.to_owned()).chain(added).collect();
    set(headers, COOKIE.as_str(), &all.join("; "), true)
}

fn url(base: &Url, path: &str, fixed: &str, parameters: Vec<(String, String)>) -> Url {
    let mut url = base.clone();
    url.set_path(&[base.path().trim_end_matches('/'), path].concat());
    let own = query::string(parameters);
    let parts = [base.query().unwrap_or_default(), fixed, &own];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    if !parts.is_empty() {
        url.set_query(Some(&parts.join("&")));
    }
    url
}

/// The URL at the end of the links from `first`, with each name in the query of `first` that it lacks.
fn linked(first: &Url, links: &[String]) -> Result<Url, Error> {
    let url = links.iter().try_fold(first.clone(), |url, link| url.join(link));
    let mut url =
        url.map_err(|error| not_sent(format!("the link to the next page is no URL: {error}")))?;
    if url.origin() != first.origin() || !url.username().is_empty() || url.password().is_some() {
        let origin = url.origin().ascii_serialization();
        return Err(not_sent(format!(
            "the link to the next page leads to another origin, `{origin}`"
        )));
    }
    carry_query(first, &mut url, &|_| true);
    Ok(url)
}
