//! Where the value of a credential comes from.

use std::fmt::{self, Display};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

/// A token and its lifetime, or why there is none.
type Issued = Result<(String, Option<Duration>), String>;

/// It is given the token that was refused.
type Fetch = dyn Fn(Option<String>) -> Pin<Box<dyn Future<Output = Issued> + Send>> + Send + Sync;

/// A key or a token: fixed text, the answer of a callback, or one that OAuth 2 gives a client.
///
/// It is kept out of errors, logs and files, wherever it comes from.
#[derive(Clone)]
pub struct Token(pub(super) Source);

#[derive(Clone)]
pub(super) enum Source {
    Fixed(String),
    Callback(Arc<Fetch>),
    Cached(Arc<Fetch>),
    Client(ClientCredentials),
}

impl Token {
    /// Asks `fetch` before each request, so it should keep a token for as long as that is good. If it
    /// fails, nothing is sent.
    ///
    /// After a 401 it is asked again, and the request is sent once more if the token has changed.
    pub fn from_fn<F, E>(fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, E>> + Send + 'static,
        E: Display,
    {
        Self(Source::Callback(Arc::new(move |_| {
            let token = fetch();
            Box::pin(async move { Ok((token.await.map_err(|error| error.to_string())?, None)) })
        })))
    }

    /// Asks `fetch` for a token and its lifetime, if it has one. The transport keeps the token until
    /// shortly before it expires, or until a server answers 401. If `fetch` fails, nothing is sent.
    ///
    /// After a 401, `fetch` is given the token that was refused, and the request is sent once more
    /// if it gives another. All calls that need a new token at one time share one answer.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// # async fn log_in() -> std::io::Result<String> { Ok(String::new()) }
    /// let token = agentbind::transport::Token::cached(async |_refused| {
    ///     log_in().await.map(|token| (token, Some(Duration::from_secs(3600))))
    /// });
    /// ```
    pub fn cached<F, E>(fetch: impl Fn(Option<String>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(String, Option<Duration>), E>> + Send + 'static,
        E: Display,
    {
        Self(Source::Cached(Arc::new(move |refused| {
            let issued = fetch(refused);
            Box::pin(async move { issued.await.map_err(|error| error.to_string()) })
        })))
    }
}

impl From<String> for Token {
    fn from(text: String) -> Self {
        Self(Source::Fixed(text))
    }
}

impl From<&String> for Token {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&str> for Token {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<ClientCredentials> for Token {
    fn from(client: ClientCredentials) -> Self {
        Self(Source::Client(client))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").finish_non_exhaustive()
    }
}

/// An OAuth 2 client that gets tokens in its own name.
///
/// A token is fetched for the first request that needs it. It is fetched again shortly before it
/// expires, and when the server answers 401.
#[derive(Clone)]
#[must_use]
pub struct ClientCredentials {
    pub(super) id: String,
    pub(super) secret: String,
    pub(super) token_url: Option<String>,
    pub(super) scope: Option<String>,
    pub(super) parameters: Vec<(String, String)>,
    pub(super) is_in_body: bool,
}

impl ClientCredentials {
    /// A client with this id and secret.
    pub fn new(id: impl Into<String>, secret: impl Into<String>) -> Self {
        let (token_url, scope, parameters, is_in_body) = Default::default();
        Self { id: id.into(), secret: secret.into(), token_url, scope, parameters, is_in_body }
    }

    /// Where tokens are fetched, in place of the document's `tokenUrl`.
    pub fn token_url(self, url: impl Into<String>) -> Self {
        Self { token_url: Some(url.into()), ..self }
    }

    /// The scopes to ask for, with spaces between them, in place of those that each operation names.
    pub fn scope(self, scope: impl Into<String>) -> Self {
        Self { scope: Some(scope.into()), ..self }
    }

    /// Adds a parameter to the request for a token, such as `audience`.
    pub fn parameter(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.parameters.push((name.into(), value.into()));
        self
    }

    /// Sends the id and the secret in the body, for a server that does not take HTTP Basic.
    pub fn in_body(self) -> Self {
        Self { is_in_body: true, ..self }
    }
}

impl fmt::Debug for ClientCredentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientCredentials").field("id", &self.id).finish_non_exhaustive()
    }
}
