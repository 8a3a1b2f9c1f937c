//! Follows redirects. reqwest's own policy sees no method, and would send a POST again as a GET.

use agentbind_core::plan::ToolInfo;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::{Client, Method, Request, Response, StatusCode};

use super::elsewhere::{self, Elsewhere};
use crate::transport::exchange::Exchange;
use crate::transport::transfer::Meter;
use crate::transport::{Error, ErrorKind, body, endpoint};

/// What it takes to send a request again elsewhere.
#[derive(Clone, Copy)]
pub(super) struct Sending<'a> {
    pub tool: &'a ToolInfo,
    pub exchange: &'a Exchange<'a>,
    /// Makes the request afresh, since a multipart body can be sent only once.
    pub build: &'a (dyn Fn() -> Result<Request, Error> + Sync),
    /// Whether a parameter of the query goes with every request, as a key does.
    pub is_standing: &'a (dyn Fn(&str) -> bool + Sync),
    pub elsewhere: &'a Elsewhere,
    /// The texts that must not reach another origin.
    pub secrets: &'a (dyn Fn() -> Vec<String> + Sync),
    pub meter: &'a Meter,
}

/// The response to a request, or else the successful one at the end of its redirects.
pub(super) async fn send(http: &Client, sending: Sending<'_>) -> Result<Response, Error> {
    let response = sending.exchange.execute(http, (sending.build)()?).await?;
    if endpoint::location(&response).is_none() {
        Ok(response)
    } else {
        Box::pin(follow(http, sending, response)).await
    }
}

/// The successful response at the end of the redirects that start with `response`.
async fn follow(
    http: &Client,
    Sending { tool, exchange, build, is_standing, elsewhere, secrets, meter }: Sending<'_>,
    mut response: Response,
) -> Result<Response, Error> {
    let not_followed = |reason| Error::new(ErrorKind::InvalidResponse, reason);
    let (first, is_write) = (response.url().clone(), !build()?.method().is_safe());
    // A write may redirect once it is done, so nothing after that shows that it failed.
    let in_doubt = |error: Error| match is_write && !error.kind().may_have_taken_effect() {
        true => not_followed(format!("after a redirect, {error}")),
        false => error,
    };
    let (mut count, mut is_done, mut has_left) = (0, false, false);
    while let Some(mut next) = endpoint::location(&response) {
        count += 1;
        // The links of a page from elsewhere would be followed with the credentials.
        let may_leave = !is_write && !tool.paging.as_ref().is_some_and(|it| it.turn.follows_urls());
        has_left |= may_leave && next.origin() != first.origin();
        if has_left {
            endpoint::count_redirect(count).map_err(not_followed)?;
            let http = elsewhere.client(response.url(), &next)?;
            response =
                exchange.execute(&http, elsewhere::request(&build()?, next, &secrets())?).await?;
            continue;
        }
        endpoint::check_redirect(&first, &next, count).map_err(not_followed)?;
        match response.status() {
            _ if !is_write || is_done => {}
            StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => {}
            // The write is done, and its result is there.
            StatusCode::SEE_OTHER => is_done = true,
            status => return Err(not_followed(endpoint::lossy_redirect(status.as_u16()))),
        }
        if meter.is_spent() && !is_done {
            let reason = "a redirect is not followed, since a reader can be sent only once";
            return Err(not_followed(reason.to_owned()));
        }
        let mut request = build()?;
        if is_done {
            (*request.method_mut(), *request.body_mut()) = (Method::GET, None);
            request.headers_mut().remove(CONTENT_TYPE);
            request.headers_mut().remove(CONTENT_LENGTH);
        }
        endpoint::carry_query(&first, &mut next, is_standing);
        *request.url_mut() = next;
        response = exchange.execute(http, request).await.map_err(in_doubt)?;
    }
    let last = response.url().clone();
    let outcome = success(response, tool).await.map_err(in_doubt);
    outcome.map_err(|error| if has_left { elsewhere::without_words(error, &last) } else { error })
}

/// The response, or the error that its status stands for.
pub(super) async fn success(response: Response, tool: &ToolInfo) -> Result<Response, Error> {
    let is_unchanged = response.status() == StatusCode::NOT_MODIFIED;
    if response.status().is_success() || is_unchanged && tool.wire.may_be_unchanged {
        return Ok(response);
    }
    let mut error = body::failure(response).await;
    if is_unchanged {
        error.message = "nothing has changed, and this tool has no result for that".to_owned();
    }
    Err(error)
}
