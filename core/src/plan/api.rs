//! What an OpenAPI document says of its server and its credentials.

use serde::{Deserialize, Serialize};

use crate::embed::as_object;

/// Sets of credentials, of which any one will do: the name of each scheme, and its scopes.
pub type Security = Vec<Vec<(String, String)>>;

/// The `servers` and `security` of a document.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ApiInfo {
    /// The URL of its first whole server, with `{name}` for each variable. Empty if it has none.
    pub url: String,
    /// The variables of that URL.
    pub variables: Vec<Variable>,
    /// The path below which its routes are, if that is all that it says of its server.
    pub path: String,
    /// The ways in which it takes credentials.
    pub schemes: Vec<Scheme>,
    /// Those that an operation takes, unless it says. `None` if no part of the document says.
    pub security: Option<Security>,
}

as_object!(ApiInfo { url, variables, schemes, security } without { path });

impl ApiInfo {
    /// Reads the JSON that it serializes as, which leaves out what only documentation needs.
    pub fn from_json(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// Its URL with the default of each variable.
    pub fn base_url(&self) -> String {
        let fill =
            |url: String, it: &Variable| url.replace(&format!("{{{}}}", it.name), &it.default);
        self.variables.iter().fold(self.url.clone(), fill)
    }
}

/// A part of a server's URL that the user can choose.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// What the document says of it.
    pub description: String,
    /// Its value if none is given.
    pub default: String,
    /// The values that it may have. With none it may have any.
    pub values: Vec<String>,
}

as_object!(Variable { name, default, values } without { description });

/// A security scheme.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scheme {
    /// Its name.
    pub name: String,
    /// What the document says of it.
    #[serde(skip)]
    pub description: String,
    /// Where its credential goes.
    pub carrier: Carrier,
}

/// Where a credential goes in a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Carrier {
    /// In this header.
    Header(String),
    /// In this parameter of the query.
    Query(String),
    /// In this cookie.
    Cookie(String),
    /// In `Authorization`, as `user:password` in Base64.
    Basic,
    /// In `Authorization`, after this word.
    Authorization(String),
    /// As a bearer token, which a client can fetch from this URL.
    #[serde(rename = "oauth")]
    OAuth(String),
}
