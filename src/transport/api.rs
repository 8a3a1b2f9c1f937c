//! What a document says of its server and its credentials, and what the user gives for them.

use std::fmt;

use super::token::Token;
use crate::tool_info::Security;

/// The `servers` and `security` of a document, as generated code declares them.
#[derive(Clone, Copy, Debug)]
pub struct ApiInfo {
    /// The URL of its first server, with `{name}` for each variable.
    pub url: &'static str,
    /// The variables of that URL.
    pub variables: &'static [Variable],
    /// The ways in which it takes credentials.
    pub schemes: &'static [Scheme],
    /// Those that an operation takes, unless it says. With `None`, each one that is given is sent.
    pub security: Option<Security>,
}

impl ApiInfo {
    /// An API of which nothing is known.
    pub const DEFAULT: Self = Self { url: "", variables: &[], schemes: &[], security: None };
}

/// The name of a variable, its default, and its values if it lists any.
#[derive(Clone, Copy, Debug)]
pub struct Variable(pub &'static str, pub &'static str, pub &'static [&'static str]);

/// The name of a security scheme, and how its credential is sent.
#[derive(Clone, Copy, Debug)]
pub struct Scheme(pub &'static str, pub Carrier);

/// Where a credential goes in a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Carrier {
    /// In this header.
    Header(&'static str),
    /// In this parameter of the query.
    Query(&'static str),
    /// In this cookie.
    Cookie(&'static str),
    /// In `Authorization`, as `user:password` in Base64.
    Basic,
    /// In `Authorization`, after this word.
    Authorization(&'static str),
    /// As a bearer token, which a client can fetch from this URL.
    OAuth(&'static str),
}

/// A server and the credentials for it, which `Rest::for_api` takes.
///
/// The bindings of an OpenAPI document have an `Api` that turns into this, with a method for each
/// variable and each security scheme.
#[derive(Clone)]
pub struct Api {
    pub(super) info: &'static ApiInfo,
    pub(super) base_url: Option<String>,
    pub(super) variables: Vec<(&'static str, String)>,
    pub(super) tokens: Vec<(&'static str, Token)>,
}

#[doc(hidden)]
impl Api {
    pub fn new(info: &'static ApiInfo, base_url: Option<String>) -> Self {
        Self { info, base_url, variables: Vec::new(), tokens: Vec::new() }
    }

    pub fn variable(mut self, name: &'static str, value: String) -> Self {
        self.variables.push((name, value));
        self
    }

    pub fn token(mut self, scheme: &'static str, token: Token) -> Self {
        self.tokens.retain(|(earlier, _)| *earlier != scheme);
        self.tokens.push((scheme, token));
        self
    }

    pub fn basic(self, scheme: &'static str, user: &str, password: &str) -> Self {
        self.token(scheme, format!("{user}:{password}").into())
    }
}

impl Api {
    /// The URL that the document names, with its variables filled in.
    pub(super) fn declared_url(&self) -> Result<String, String> {
        let mut url = self.info.url.to_owned();
        for &Variable(name, default, values) in self.info.variables {
            let given =
                self.variables.iter().rfind(|(it, _)| *it == name).map(|(_, it)| it.as_str());
            if given.is_some() && self.base_url.is_some() {
                return Err(format!(
                    "`{name}` is a part of the document's URL, and another URL is given"
                ));
            } else if given.is_some_and(|it| !values.is_empty() && !values.contains(&it)) {
                return Err(format!("`{name}` must be one of `{}`", values.join("`, `")));
            }
            url = url.replace(&format!("{{{name}}}"), given.unwrap_or(default));
        }
        Ok(url)
    }
}

impl fmt::Debug for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A URL may hold a key.
        f.debug_struct("Api").field("tokens", &self.tokens).finish_non_exhaustive()
    }
}
