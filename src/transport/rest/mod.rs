//! The REST transport.

mod redirect;
mod request;

use reqwest::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use reqwest::redirect::Policy;
use serde_json::Value;

use super::endpoint::{self, Endpoint};
use super::json::Json;
use super::{Call, Error, ErrorKind, Transport};
use crate::recipe::Protocol;

/// How much of a failed response is read for its message.
const MAX_ERROR_BYTES: usize = 64 << 10;

/// Sends `rest` steps to the routes below one base URL. It needs a Tokio runtime.
///
/// Clones share one connection pool. A redirect is followed only within the origin.
///
/// ```
/// use agentbind::transport::Rest;
///
/// # let key = "invented";
/// let rest = Rest::new("http://localhost:8080/api/v1")?.header("X-Api-Key", key)?;
/// let client = agentbind::Client::new(rest);
/// # Ok::<(), agentbind::transport::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rest(Endpoint);

impl Rest {
    /// A transport for the routes below `base_url`. It makes no request yet.
    ///
    /// The values in its query are sent with each request, and count as credentials.
    pub fn new(base_url: impl AsRef<str>) -> Result<Self, Error> {
        let mut endpoint = Endpoint::new(base_url.as_ref(), Policy::none())?;
        endpoint.headers.insert(ACCEPT, HeaderValue::from_static("application/json, */*;q=0.5"));
        Ok(Self(endpoint))
    }

    /// Sends a credential with each request. Its value is kept out of errors, logs and files.
    pub fn header(mut self, name: &str, value: impl AsRef<str>) -> Result<Self, Error> {
        self.0.add_header(name, value.as_ref(), true).map(|()| self)
    }

    /// Sends a header that is no secret, such as an API version, with each request.
    pub fn public_header(mut self, name: &str, value: impl AsRef<str>) -> Result<Self, Error> {
        self.0.add_header(name, value.as_ref(), false).map(|()| self)
    }
}

impl Transport for Rest {
    async fn call(&self, call: Call<'_>) -> Result<Value, Error> {
        self.call_unparsed(call).await?.parse()
    }

    async fn call_unparsed(&self, call: Call<'_>) -> Result<Json, Error> {
        let sent = self.0.http.execute(request::build(&self.0, call)?).await;
        let response = sent.map_err(|error| endpoint::failure(&error))?;
        let mut response = match redirect::location(&response) {
            Some(_) => Box::pin(redirect::follow(&self.0, call, response)).await?,
            None => success(response).await?,
        };
        let limit = call.limits.max_response_bytes;
        let mut body = Vec::new();
        if response.content_length().is_some_and(|length| length > limit as u64)
            || !read(&mut response, limit, &mut body).await?
        {
            return Err(Error::too_large(limit));
        }
        content(&response, body)
    }

    fn serves(&self, protocol: Protocol) -> bool {
        protocol == Protocol::Rest
    }

    fn secrets(&self) -> Vec<String> {
        self.0.secrets()
    }
}

/// Reads up to `limit` bytes of the body, and says whether that was all of it.
async fn read(response: &mut Response, limit: usize, body: &mut Vec<u8>) -> Result<bool, Error> {
    while let Some(chunk) = response.chunk().await.map_err(|error| endpoint::failure(&error))? {
        let room = limit - body.len();
        body.extend_from_slice(&chunk[..chunk.len().min(room)]);
        if chunk.len() > room {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The response, or the error that its status stands for.
async fn success(mut response: Response) -> Result<Response, Error> {
    if response.status().is_success() {
        return Ok(response);
    }
    let mut body = Vec::new();
    // The status decides what happens next, so a body that breaks off changes nothing.
    let _ = read(&mut response, MAX_ERROR_BYTES, &mut body).await;
    let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
    let body = String::from_utf8_lossy(&body);
    Err(endpoint::status_error(response.status().as_u16(), retry_after, &body))
}

/// The body as JSON, else as text. A body that claims to be JSON must be.
fn content(response: &Response, body: Vec<u8>) -> Result<Json, Error> {
    let not_text = |_| Error::new(ErrorKind::InvalidResponse, "it is neither JSON nor UTF-8 text");
    let mut text = String::from_utf8(body).map_err(not_text)?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let media_type = content_type.and_then(|it| it.split(';').next()).unwrap_or_default();
    let subtype = media_type.rsplit(['/', '+']).next().unwrap_or_default();
    if text.is_empty() {
        Ok(Value::Null.into())
    } else if subtype.trim().eq_ignore_ascii_case("json") {
        Ok(Json::unparsed(text))
    } else {
        endpoint::json_or_text(text).map(Json::from)
    }
}
