//! What an OpenAPI document says of its server and its credentials.

/// Sets of credentials, of which any one will do: the name of each scheme, and its scopes.
pub type Security = Vec<Vec<(String, String)>>;

/// The `servers` and `security` of a document.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Api {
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

impl Api {
    /// Its URL with the default of each variable.
    pub fn base_url(&self) -> String {
        let fill =
            |url: String, it: &Variable| url.replace(&format!("{{{}}}", it.name), &it.default);
        self.variables.iter().fold(self.url.clone(), fill)
    }
}

/// A part of a server's URL that the user can choose.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

/// A security scheme.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scheme {
    /// Its name.
    pub name: String,
    /// What the document says of it.
    pub description: String,
    /// Where its credential goes.
    pub carrier: Carrier,
}

/// Each variant is documented at the run time's `Carrier`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Carrier {
    Header(String),
    Query(String),
    Cookie(String),
    Basic,
    Authorization(String),
    OAuth(String),
}
