//! What a catalog says of a tool: all that the engine and a transport need to call it.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api::Security;
use crate::credential::names_credential;
use crate::embed::as_object;
use crate::exact::Map;
use crate::recipe::route::Route;
use crate::recipe::{Payload, Protocol, Style, Turn, Writing};

/// A tool of a server.
#[derive(Clone, PartialEq, Eq)]
pub struct ToolInfo {
    /// Its name on the server.
    pub name: String,
    /// The catalog that lists it.
    pub catalog: Option<String>,
    /// How a call travels when no recipe says otherwise.
    pub protocol: Protocol,
    /// Its REST route, such as `GET /screen/{preset}`.
    pub route: Option<String>,
    /// Whether a call changes nothing, so that it may overlap others and be retried.
    pub read_only: bool,
    /// Whether two equal calls do no more than one, so that it may be retried.
    pub idempotent: bool,
    /// Whether a call that changes something may destroy it. Only a catalog's hint says no.
    pub destructive: bool,
    /// Whether a call may reach beyond its server, as to the web. Only a catalog's hint says no.
    pub open_world: bool,
    /// The parameters whose values are kept out of errors, logs and files.
    pub secrets: Vec<String>,
    /// The fields that are so too, at any depth of its result. An empty name is the whole result.
    pub secret_fields: Vec<String>,
    /// For each of `secrets` that is one only for the passwords inside it, the names of those
    /// fields, at any depth.
    pub password_fields: Map<Vec<String>>,
    /// How its arguments become a REST request.
    pub wire: Wire,
    /// The names in its query and its form, in the catalog's order. Any others are sent after them.
    pub order: Vec<String>,
    /// What it declares of its result, which decides how text is read.
    pub returns: Returns,
    /// How it hands out its result in pages, if it does.
    pub paging: Option<Paging>,
    /// The agent that it asks, if it is one.
    pub agent: Option<Agent>,
}

as_object!(ToolInfo {
    name,
    catalog,
    protocol,
    route,
    read_only,
    idempotent,
    destructive,
    open_world,
    secrets,
    secret_fields,
    password_fields,
    wire,
    order,
    returns,
    paging,
    agent
});

/// A tool of which nothing is known, so the worst is assumed of what it does.
impl Default for ToolInfo {
    fn default() -> Self {
        Self {
            name: String::new(),
            catalog: None,
            protocol: Protocol::Mcp,
            route: None,
            read_only: false,
            idempotent: false,
            destructive: true,
            open_world: true,
            secrets: Vec::new(),
            secret_fields: Vec::new(),
            password_fields: Map::new(),
            wire: Wire::default(),
            order: Vec::new(),
            returns: Returns::Unknown,
            paging: None,
            agent: None,
        }
    }
}

#[doc(hidden)]
impl ToolInfo {
    /// Reads the JSON that it serializes as.
    pub fn from_json(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// The arguments without those that a plan has added, of which its schema knows nothing.
    pub fn declared(&self, mut arguments: Value) -> Value {
        for added in self.wire.undeclared() {
            arguments.as_object_mut().and_then(|all| crate::remove_key(all, &added.parameter));
        }
        arguments
    }

    /// Where a name stands in the catalog's order. Those that it lacks come last.
    pub fn rank(&self, name: &str) -> usize {
        self.order.iter().take_while(|it| *it != name).count()
    }
}

impl fmt::Debug for ToolInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolInfo")
            .field("name", &self.name)
            .field("catalog", &self.catalog)
            .field("route", &self.route)
            .field("read_only", &self.read_only)
            .field("idempotent", &self.idempotent)
            .finish_non_exhaustive()
    }
}

/// What a call to a language model needs of its agent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Agent {
    /// Its name in code.
    pub name: String,
    /// Its system prompt.
    pub prompt: String,
    /// The model that it names.
    pub model_id: String,
    /// The model that answers in place of that one, by the setting `models`.
    pub model: Option<String>,
    /// The JSON Schema of its replies, as JSON text. `None` if it replies in prose.
    pub response_schema: Option<String>,
    /// The canonical form of that schema, unless it is written in that form.
    #[doc(hidden)]
    pub canonical_schema: Option<String>,
}

as_object!(Agent { name, prompt, model_id, model, response_schema, canonical_schema });

impl Agent {
    /// The schema that a reply is held to.
    #[doc(hidden)]
    pub fn enforced_schema(&self) -> Option<&str> {
        self.canonical_schema.as_deref().or(self.response_schema.as_deref())
    }
}

/// How the arguments of a tool become an HTTP request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wire {
    /// The parameters that do not go where the route alone would put them.
    pub placements: Vec<Placement>,
    /// How an array is written in a URL.
    pub style: Style,
    /// The parameters that are written in a way of their own.
    pub styles: Vec<(String, Writing)>,
    /// The part of the query that never changes, as it is sent.
    pub query: String,
    /// The media type of a REST request's body, or a list of those that a file may have. `None` if
    /// the tool declares no body.
    pub media_type: Option<String>,
    /// The form of that body.
    pub payload: Payload,
    /// Whether it is sent with no field set. By default it is for POST, PUT and PATCH.
    pub needs_body: Option<bool>,
    /// The fields of a form that are written in a way of their own, with their media types.
    pub fields: Vec<(String, Writing, Option<String>)>,
    /// The media types to ask for, if they are not those that `returns` implies.
    pub accept: Option<String>,
    /// Whether HTTP 304 is one of its results, which is then `null`.
    pub may_be_unchanged: bool,
    /// The header that holds its idempotency key. A call that gives none is sent with a new one.
    pub idempotency_key: Option<String>,
    /// Whether a reply keeps the URL of its request, because a path reads that.
    #[doc(hidden)]
    pub keeps_url: bool,
    /// Its server, if that is not the one of its catalog.
    pub server: Option<Server>,
    /// The credentials that it takes, if they are not those of its catalog.
    pub security: Option<Security>,
}

as_object!(Wire {
    placements,
    style,
    styles,
    query,
    media_type,
    payload,
    needs_body,
    fields,
    accept,
    may_be_unchanged,
    idempotency_key,
    keeps_url,
    server,
    security
});

impl Wire {
    /// The media type of a body, unless a catalog names another.
    pub const JSON: &str = "application/json";

    /// How a parameter outside the body is written.
    pub fn writing_of(&self, parameter: &str) -> Writing {
        let own = self.styles.iter().find(|(name, _)| name == parameter);
        own.map_or(Writing::of(self.style), |(_, writing)| *writing)
    }

    /// Where those parameters go that a plan has added.
    #[doc(hidden)]
    pub fn undeclared(&self) -> impl Iterator<Item = &Placement> {
        self.placements.iter().filter(|it| {
            it.parameter.contains(':') && **it == Placement::undeclared(it.part, &it.wire_name)
        })
    }

    /// The parameter that fills `{name}` in the route.
    pub fn path_parameter<'a>(&'a self, name: &'a str) -> &'a str {
        let mut in_path = self.placements.iter().filter(|it| it.part == RequestPart::Path);
        in_path.find(|it| it.wire_name == name).map_or(name, |it| &it.parameter)
    }

    /// The part of a request in which a parameter goes, and its name there.
    pub fn place_of<'a>(&'a self, route: &Route, parameter: &'a str) -> (RequestPart, &'a str) {
        match self.placements.iter().find(|placed| placed.parameter == parameter) {
            Some(placed) => (placed.part, &placed.wire_name),
            None => (RequestPart::by_default(route, parameter), parameter),
        }
    }
}

impl Default for Wire {
    fn default() -> Self {
        Self {
            placements: Vec::new(),
            style: Style::Joined,
            styles: Vec::new(),
            query: String::new(),
            media_type: Some(Self::JSON.to_owned()),
            payload: Payload::Json,
            needs_body: None,
            fields: Vec::new(),
            accept: None,
            may_be_unchanged: false,
            idempotency_key: None,
            keeps_url: false,
            server: None,
            security: None,
        }
    }
}

/// Where one parameter goes in an HTTP request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Placement {
    /// Its name among the tool's arguments.
    pub parameter: String,
    /// The part of the request.
    pub part: RequestPart,
    /// Its name there. Two parts of a request can use one name.
    pub wire_name: String,
}

impl Placement {
    /// That of a parameter which no catalog declares, under a name such as `header:Authorization`.
    pub fn undeclared(part: RequestPart, wire_name: &str) -> Self {
        let prefix = match part {
            RequestPart::Header => "header",
            RequestPart::Cookie => "cookie",
            _ => "query",
        };
        Self { parameter: format!("{prefix}:{wire_name}"), part, wire_name: wire_name.to_owned() }
    }

    /// Whether its value is a secret, though nothing marks it as one.
    pub fn is_secret(&self) -> bool {
        self.part == RequestPart::Cookie
            || self.wire_name.eq_ignore_ascii_case("cookie")
            || names_credential(&self.wire_name)
    }
}

/// A part of an HTTP request, in the order in which they get a name that several want.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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

/// The server that an operation names for itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Server {
    /// The origin of its catalog. The first path is the catalog's there, and the second its own.
    Path(String, String),
    /// This URL, of another origin.
    Elsewhere(String),
}

/// What a catalog declares of a tool's result.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Returns {
    /// Nothing. A JSON media type, or text that is an object or an array, is parsed.
    Unknown,
    /// JSON. Any text that is JSON is parsed.
    Json,
    /// Text of this media type. It is never parsed.
    Text(String),
    /// Either, or a string. Only a JSON media type is parsed.
    JsonOrText,
    /// A file of this media type.
    File(String),
    /// JSON, text or a file, as the media type of the reply says.
    ByMediaType,
    /// Items that are sent one by one. As a result they are an array.
    Stream(Streaming),
}

/// How a stream is asked for, and how its bytes become items.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Streaming {
    /// Its media type.
    pub media_type: String,
    /// What an item is.
    pub framing: Framing,
}

/// What an item of a stream is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Framing {
    /// A line of JSON.
    Lines,
    /// The JSON in the `data` of a server-sent event.
    Data,
    /// A whole event, as an object with `data` and perhaps `event`, `id` and `retry`.
    Events {
        /// Whether `data` is JSON, and not text.
        is_json: bool,
        /// The same for the events of these names.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        by_name: Vec<(String, bool)>,
    },
}

impl Framing {
    /// The media type of server-sent events.
    pub const EVENT_STREAM: &str = "text/event-stream";
}

impl Returns {
    /// Whether a result may be a file.
    pub fn may_be_file(&self) -> bool {
        matches!(self, Self::File(_) | Self::ByMediaType)
    }
}

/// How a tool hands out its result in pages: the override `pages`. Each path starts inside a result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Paging {
    /// What leads from one page to the next.
    pub turn: Turn,
    /// The parameter that picks a page, and the fields inside it that lead there. A URL needs none.
    pub parameter: Vec<String>,
    /// Where the cursor or the URL of the next page is.
    pub next: Option<String>,
    /// Where the rows are, unless the result is itself their array.
    pub items: Option<String>,
    /// Where a page says whether more follow.
    pub more: Option<String>,
    /// Where a page says how many rows all pages have.
    pub total: Option<String>,
    /// The statuses with which a later page shows the end.
    pub end_statuses: Vec<u16>,
    /// Whether a later page with no rows does.
    pub ends_when_empty: bool,
    /// Whether the parameter is a string, so that a number is written as text.
    #[doc(hidden)]
    pub as_text: bool,
    /// Whether the schema of the result lists the keys of the paths, so that they hold no typo.
    #[doc(hidden)]
    pub is_listed: bool,
    /// The fields that it lists.
    #[doc(hidden)]
    pub fields: Vec<String>,
}

impl Paging {
    /// The name of the field at which [`Self::next`] ends.
    #[doc(hidden)]
    pub fn cursor_field(&self) -> Option<&str> {
        Some(self.next.as_ref()?.rsplit(['.', '[']).next()?.trim_matches(['"', ']']))
    }
}

as_object!(Paging {
    turn,
    parameter,
    next,
    items,
    more,
    total,
    end_statuses,
    ends_when_empty,
    as_text,
    is_listed,
    fields
});

impl Paging {
    /// How many calls it may make beside those for its pages: one past the end, and one to see
    /// whether rows have moved.
    pub fn extra_calls(&self) -> u64 {
        let counts = self.turn.start().is_some();
        u64::from(counts || self.ends_when_empty || !self.end_statuses.is_empty())
            + u64::from(self.total.is_some())
    }
}

/// As an overrides file would write it.
impl fmt::Display for Paging {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (parameter, next) =
            (self.parameter.join("."), self.next.as_deref().unwrap_or_default());
        match self.turn {
            Turn::Cursor => write!(f, "cursor: {parameter}, next: {next}"),
            Turn::Number(start) => write!(f, "number: {parameter}, start: {start}"),
            Turn::Offset(start) => write!(f, "offset: {parameter}, start: {start}"),
            Turn::Url => write!(f, "url: {next}"),
            _ => f.write_str("link"),
        }?;
        let empty = self.ends_when_empty.then(|| "empty".to_owned());
        let ends: Vec<_> = self.end_statuses.iter().map(u16::to_string).chain(empty).collect();
        let end = (!ends.is_empty()).then(|| format!("[{}]", ends.join(", ")));
        let keys =
            [("items", &self.items), ("more", &self.more), ("total", &self.total), ("end", &end)];
        keys.iter()
            .try_for_each(|(key, it)| it.iter().try_for_each(|it| write!(f, ", {key}: {it}")))
    }
}
