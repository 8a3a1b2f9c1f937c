//! What a document says of its server and its credentials, and what the user gives for them.

use std::fmt;
use std::sync::Arc;

use agentbind_core::plan::{ApiInfo, Variable};

use super::token::Token;

/// A server and the credentials for it, which `Rest::for_api` takes.
///
/// The bindings of an OpenAPI document have an `Api` that turns into this, with a method for each
/// variable and each security scheme.
#[derive(Clone)]
pub struct Api {
    pub(super) info: Arc<ApiInfo>,
    pub(super) base_url: Option<String>,
    pub(super) variables: Vec<(String, String)>,
    pub(super) tokens: Vec<(String, Token)>,
}

#[doc(hidden)]
impl Api {
    pub fn new(info: Arc<ApiInfo>, base_url: Option<String>) -> Self {
        Self { info, base_url, variables: Vec::new(), tokens: Vec::new() }
    }

    /// `json` is an [`ApiInfo`].
    ///
    /// # Panics
    ///
    /// Only if the generated bindings were edited, so that it can no longer be read.
    pub fn embedded(json: &str, base_url: Option<String>) -> Self {
        Self::new(ApiInfo::from_json(json).expect("the build wrote this JSON").into(), base_url)
    }

    pub fn variable(mut self, name: &str, value: String) -> Self {
        self.variables.push((name.to_owned(), value));
        self
    }

    pub fn token(mut self, scheme: &str, token: Token) -> Self {
        self.tokens.retain(|(earlier, _)| *earlier != scheme);
        self.tokens.push((scheme.to_owned(), token));
        self
    }

    pub fn basic(self, scheme: &str, user: &str, password: &str) -> Self {
        self.token(scheme, format!("{user}:{password}").into())
    }
}

impl Api {
    /// The URL that the document names, with its variables filled in.
    pub(super) fn declared_url(&self) -> Result<String, String> {
        let mut url = self.info.url.clone();
        for Variable { name, default, values, .. } in &self.info.variables {
            let given =
                self.variables.iter().rfind(|(it, _)| it == name).map(|(_, it)| it.as_str());
            if given.is_some() && self.base_url.is_some() {
                return Err(format!(
                    "`{name}` is a part of the document's URL, and another URL is given"
                ));
            } else if given
                .is_some_and(|it| !values.is_empty() && values.iter().all(|own| own != it))
            {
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
