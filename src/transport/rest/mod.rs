//! The REST transport.

mod redirect;
mod request;

use agentbind_core::recipe::Protocol;
use reqwest::redirect::Policy;
use serde_json::Value;

use super::endpoint::{self, Endpoint};
use super::{Call, Error, Reply, Transport, body};
use crate::secret::Credential;
use crate::tool_info::Returns;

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
    /// The values in its query are sent with each request. They count as credentials, unless they
    /// are plainly settings, such as `format=json`.
    pub fn new(base_url: impl AsRef<str>) -> Result<Self, Error> {
        Endpoint::new(base_url.as_ref(), Policy::none()).map(Self)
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
        self.reply(call).await?.json.parse().map_err(Error::broken)
    }

    async fn reply(&self, call: Call<'_>) -> Result<Reply, Error> {
        let sent = self.0.http.execute(request::build(&self.0, call)?).await;
        let response = sent.map_err(|error| endpoint::failure(&error))?;
        let mut response = match redirect::location(&response) {
            Some(_) => Box::pin(redirect::follow(&self.0, call, response)).await?,
            None => redirect::success(response).await?,
        };
        let mut reply = body::head(&response);
        let text = body::text(&mut response, call.limits.max_response_bytes).await;
        let text = text.map_err(|error| error.under_head(reply.clone()))?;
        let may_be_empty = matches!(call.tool.returns, Returns::Text(_))
            || call.tool.returns == Returns::JsonOrText
                && body::media_type(&response).starts_with("text/");
        if !text.is_empty() || may_be_empty && reply.status == Some(200) {
            reply.json = body::value(text, body::claims_json(&response), call.tool.returns)?;
        }
        Ok(reply)
    }

    fn serves(&self, protocol: Protocol) -> bool {
        protocol == Protocol::Rest
    }

    fn secrets(&self) -> Vec<String> {
        Credential::secret_values(self.credentials())
    }

    fn credentials(&self) -> Vec<Credential> {
        self.0.credentials()
    }

    fn server(&self) -> Option<String> {
        Some(self.0.server())
    }
}
