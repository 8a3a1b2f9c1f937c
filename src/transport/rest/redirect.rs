//! Follows redirects. reqwest's own policy sees no method, and would send a POST again as a GET.

use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use reqwest::{Method, Response, StatusCode};

use super::request;
use crate::transport::endpoint::{self, Endpoint};
use crate::transport::{Call, Error, ErrorKind, body};

/// Where a response sends the client, if it is a redirect.
pub(super) fn location(response: &Response) -> Option<reqwest::Url> {
    if !matches!(response.status().as_u16(), 301..=303 | 307 | 308) {
        return None;
    }
    let location = std::str::from_utf8(response.headers().get(LOCATION)?.as_bytes()).ok()?;
    response.url().join(location).ok()
}

/// The successful response at the end of the redirects that start with `response`.
pub(super) async fn follow(
    endpoint: &Endpoint,
    call: Call<'_>,
    mut response: Response,
) -> Result<Response, Error> {
    let not_followed = |reason| Error::new(ErrorKind::InvalidResponse, reason);
    let mut request = request::build(endpoint, call)?;
    let is_write = !request.method().is_safe();
    // A write may redirect once it is done, so nothing after that shows that it failed.
    let in_doubt = |error: Error| match is_write && !error.kind().may_have_taken_effect() {
        true => not_followed(format!("after a redirect, {error}")),
        false => error,
    };
    let mut count = 0;
    while let Some(next) = location(&response) {
        count += 1;
        endpoint::check_redirect(&endpoint.url, &next, count).map_err(not_followed)?;
        match response.status() {
            _ if request.method().is_safe() => {}
            StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => {}
            // The write is done, and its result is there.
            StatusCode::SEE_OTHER => {
                (*request.method_mut(), *request.body_mut()) = (Method::GET, None);
                request.headers_mut().remove(CONTENT_TYPE);
                request.headers_mut().remove(CONTENT_LENGTH);
            }
            status => return Err(not_followed(endpoint::lossy_redirect(status.as_u16()))),
        }
        *request.url_mut() = next;
        let again = request.try_clone().expect("the body is not a stream");
        let sent = endpoint.http.execute(again).await;
        response = sent.map_err(|error| in_doubt(endpoint::failure(&error)))?;
    }
    success(response).await.map_err(in_doubt)
}

/// The response, or the error that its status stands for.
pub(super) async fn success(response: Response) -> Result<Response, Error> {
    if response.status().is_success() { Ok(response) } else { Err(body::failure(response).await) }
}
