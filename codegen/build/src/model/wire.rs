//! How the arguments of a tool become an HTTP request.

use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::{Payload, Style, Writing};

use super::api::Security;

/// A field that the run time's `ToolInfo` has too is documented there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Wire {
    /// The parameters that do not go where the route alone would put them.
    pub placements: Vec<Placement>,
    pub style: Style,
    pub styles: Vec<(String, Writing)>,
    pub query: String,
    pub media_type: Option<String>,
    pub payload: Payload,
    pub needs_body: Option<bool>,
    pub fields: Vec<(String, Writing, Option<String>)>,
    pub accept: Option<String>,
    pub may_be_unchanged: bool,
    pub server: Option<Server>,
    pub security: Option<Security>,
}

impl Wire {
    /// The media type of a body, unless a catalog names another.
    pub const JSON: &str = "application/json";

    /// How a parameter outside the body is written.
    pub fn writing_of(&self, parameter: &str) -> Writing {
        let own = self.styles.iter().find(|(name, _)| name == parameter);
        own.map_or(Writing::of(self.style), |(_, writing)| *writing)
    }
}

impl Default for Wire {
    fn default() -> Self {
        let (placements, styles, query, needs_body, fields, server, security) = Default::default();
        let (style, media_type, payload) =
            (Style::Joined, Some(Self::JSON.to_owned()), Payload::Json);
        Self {
            placements,
            style,
            styles,
            query,
            media_type,
            payload,
            needs_body,
            fields,
            accept: None,
            may_be_unchanged: false,
            server,
            security,
        }
    }
}

/// The server that an operation names for itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Server {
    /// The origin of its catalog, with the catalog's path there and its own.
    Path(String, String),
    /// This URL, of another origin.
    Elsewhere(String),
}

/// Where one parameter goes in an HTTP request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    /// Its name among the tool's arguments.
    pub parameter: String,
    /// The part of the request.
    pub part: RequestPart,
    /// Its name there. Two parts of a request can use one name.
    pub wire_name: String,
}

/// A part of an HTTP request, in the order in which they get a name that several want.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RequestPart {
    /// A `{name}` in the route.
    Path,
    /// The query.
    Query,
    /// A header.
    Header,
    /// A cookie.
    Cookie,
    /// A field of the body.
    Field,
    /// The whole body.
    Body,
}

impl RequestPart {
    /// Where a route puts a parameter that has no [`Placement`].
    pub fn by_default(route: &Route, parameter: &str) -> Self {
        if route.parameters().any(|name| name == parameter) {
            Self::Path
        } else if route.method.has_body() {
            Self::Field
        } else {
            Self::Query
        }
    }
}
