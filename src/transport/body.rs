//! Reads the body of a response, as JSON or as text.

use std::borrow::Cow;

use agentbind_core::plan::Returns;
use agentbind_core::recipe::wire;
use encoding_rs::{Encoding, UTF_8};
use reqwest::Response;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE};
use serde_json::Value;

use super::cut_off::{is_unfinished_json, without_unfinished_end};
use super::{Error, ErrorKind, Reply, endpoint};
use crate::json::{Json, is_too_deep, starts_like_container};

/// How much of a failed response is read.
const MAX_ERROR_BYTES: usize = 64 << 10;

/// The value of a result's text. `claims_json` says that it has a JSON media type.
pub(super) fn value(text: String, claims_json: bool, returns: &Returns) -> Result<Json, Error> {
    let may_be_json = match returns {
        Returns::Text(_) | Returns::File(_) => false,
        _ if claims_json => return parse(text),
        Returns::JsonOrText | Returns::ByMediaType => false,
        Returns::Json | Returns::Stream(_) => true,
        Returns::Unknown => starts_like_container(&text),
    };
    match may_be_json.then(|| without_half_surrogates(&text).parse()) {
        Some(Ok(value)) => Ok(value),
        Some(Err(error)) if is_too_deep(&error) => Err(Error::too_deep()),
        _ => Ok(Json::string(&text)),
    }
}

/// Parses text that must be JSON.
pub(super) fn parse(text: String) -> Result<Json, Error> {
    Json::parse_or_return(whole_surrogates(text)).map_err(Error::broken)
}

/// The status and headers of a response.
pub(super) fn head(response: &Response) -> Reply {
    let reply = Reply::new(Value::Null).with_status(response.status().as_u16());
    response.headers().iter().fold(reply, |reply, (name, value)| {
        reply.with_header(name.as_str(), &String::from_utf8_lossy(value.as_bytes()))
    })
}

/// The media type of a response in lower case, without its parameters.
#[cfg(feature = "mcp")]
pub(super) fn media_type(response: &Response) -> String {
    wire::essence(content_type(response))
}

pub(super) fn claims_json(response: &Response) -> bool {
    wire::is_json(content_type(response))
}

/// The whole body.
pub(super) async fn bytes(response: &mut Response, limit: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    if response.content_length().is_some_and(|length| length > limit as u64)
        || !read(response, limit, &mut bytes).await?
    {
        return Err(Error::too_large(limit));
    }
    Ok(bytes)
}

/// The whole body, in its charset.
pub(super) async fn text(response: &mut Response, limit: usize) -> Result<String, Error> {
    let bytes = bytes(response, limit).await?;
    let invalid = |message| Error::new(ErrorKind::InvalidResponse, message);
    // The client removes this header when it undoes the compression.
    let compression = response.headers().get(CONTENT_ENCODING).and_then(|it| it.to_str().ok());
    let compression = compression.filter(|it| !["", "identity"].contains(it) && !bytes.is_empty());
    let (text, encoding, is_malformed) = charset(response, &bytes).map_err(invalid)?.decode(&bytes);
    match compression {
        _ if !is_malformed => Ok(text.into_owned()),
        Some("br") => {
            Err(invalid("it is in brotli, which needs the feature `brotli` of `agentbind`".into()))
        }
        Some(name) => {
            Err(invalid(format!("it is compressed as `{name}`, not as gzip, deflate or br")))
        }
        None => Err(invalid(format!(
            "it is neither JSON nor {} text; to read it as a file, put `tools: {{ TOOL: {{ outputSchema: {{ format: binary }} }} }}` in `CATALOG.overrides.yaml` beside its catalog",
            encoding.name()
        ))),
    }
}

/// The error that a response stands for, whose status is not a success.
pub(super) async fn failure(mut response: Response) -> Error {
    let mut bytes = Vec::new();
    // The status decides what happens next, so a body that breaks off is no other error.
    let is_whole = read(&mut response, MAX_ERROR_BYTES, &mut bytes).await.unwrap_or(false);
    let mut text = charset(&response, &bytes).unwrap_or(UTF_8).decode(&bytes).0;
    let mut reply = head(&response);
    reply.json = without_half_surrogates(&text).parse().unwrap_or_default();
    if !is_whole && !text.is_empty() || is_unfinished_json(&text) {
        text = without_unfinished_end(&text).into();
    }
    let wait = reply.header("retry-after").map(str::to_owned).or_else(|| quota_reset(&reply));
    endpoint::status_error(response.status().as_u16(), wait.as_deref(), &text).with_reply(reply)
}

/// The seconds until a spent quota is renewed, which GitHub and others send in place of `Retry-After`.
fn quota_reset(reply: &Reply) -> Option<String> {
    /// A larger number is a Unix time, and a smaller one a pause.
    const YEAR_2001: u64 = 1_000_000_000;

    let is_spent =
        matches!(reply.status, Some(403 | 429)) && reply.header("x-ratelimit-remaining")? == "0";
    let reset: u64 = reply.header("x-ratelimit-reset").filter(|_| is_spent)?.parse().ok()?;
    let now = std::time::UNIX_EPOCH.elapsed().ok()?.as_secs();
    // Some count milliseconds.
    let reset = if reset > YEAR_2001 * 1000 { reset / 1000 } else { reset };
    Some(if reset > YEAR_2001 { reset.saturating_sub(now).max(1) } else { reset }.to_string())
}

/// Reads up to `limit` bytes of the body, and says whether that was all of it.
async fn read(response: &mut Response, limit: usize, body: &mut Vec<u8>) -> Result<bool, Error> {
    while let Some(chunk) =
        response.chunk().await.map_err(|error| endpoint::body_failure(&error))?
    {
        let room = limit - body.len();
        body.extend_from_slice(&chunk[..chunk.len().min(room)]);
        if chunk.len() > room {
            return Ok(false);
        }
    }
    Ok(true)
}

pub(super) fn content_type(response: &Response) -> &str {
    response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn charset(response: &Response, body: &[u8]) -> Result<&'static Encoding, String> {
    let mut parameters = content_type(response).split(';').filter_map(|it| it.split_once('='));
    let named = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"));
    let Some((_, label)) = named else { return Ok(UTF_8) };
    let label = label.trim().trim_matches('"');
    // JSON is UTF-8 by its standard, whatever default a framework adds to the media type.
    let is_json = || claims_json(response) && !body.contains(&0) && str::from_utf8(body).is_ok();
    match Encoding::for_label_no_replacement(label.as_bytes()) {
        Some(encoding) if encoding == UTF_8 || !is_json() => Ok(encoding),
        None if !is_json() => Err(format!("its charset `{label}` is not known")),
        _ => Ok(UTF_8),
    }
}

fn whole_surrogates(json: String) -> String {
    match without_half_surrogates(&json) {
        Cow::Owned(mended) => mended,
        Cow::Borrowed(_) => json,
    }
}

/// JSON with U+FFFD for each half of a surrogate pair, as is left when JavaScript cuts a string.
pub(super) fn without_half_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut offset) = (Cow::Borrowed(json), 0);
    while let Some(start) = json.get(offset..).and_then(|rest| Some(offset + rest.find('\\')?)) {
        offset = match (unit(start), unit(start + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => start + 12,
            (Some(0xd800..0xe000), _) => {
                mended.to_mut().replace_range(start..start + 6, "\\ufffd");
                start + 6
            }
            _ => start + 2,
        };
    }
    mended
}
