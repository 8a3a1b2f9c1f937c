//! What a catalog says of a tool, as generated code declares it and transports read it.

use std::any::{Any, TypeId};
use std::fmt;

use agentbind_core::recipe::{Payload, Protocol, Style, Turn, Writing};
use serde_json::Value;

use crate::agent::AgentInfo;
use crate::exact::{self, Exact};
use crate::lazy_json::LazyJson;

/// A tool of a server.
#[derive(Clone, Copy)]
pub struct ToolInfo {
    /// Its name on the server.
    pub name: &'static str,
    /// The catalog that lists it. See [`Client::catalog`](crate::Client::catalog).
    pub catalog: Option<&'static str>,
    /// How a call travels when no recipe says otherwise.
    pub protocol: Protocol,
    /// Its REST route, such as `GET /screen/{preset}`.
    pub route: Option<&'static str>,
    /// Whether a call changes nothing, so that it may overlap others and be retried.
    pub read_only: bool,
    /// Whether two equal calls do no more than one, so that it may be retried.
    pub idempotent: bool,
    /// Whether a call that changes something may destroy it. Only a catalog's hint says no.
    pub destructive: bool,
    /// Whether a call may reach beyond its server, as to the web. Only a catalog's hint says no.
    pub open_world: bool,
    /// The parameters whose values are kept out of errors, logs and files.
    pub secrets: &'static [&'static str],
    /// The fields that are so too, at any depth of its result. An empty name is the whole result.
    pub secret_fields: &'static [&'static str],
    /// The parameters that go elsewhere in a REST request than its method implies.
    pub places: &'static [(&'static str, Place)],
    /// The names in its query and its form, in the catalog's order. Any others are sent after them.
    pub order: &'static [&'static str],
    /// How an array is written in a URL.
    pub style: Style,
    /// The parameters that are written in a way of their own.
    pub styles: &'static [(&'static str, Writing)],
    /// The part of the query that never changes, as it is sent.
    pub query: &'static str,
    /// The media type of a REST request's body, or a list of those that a file may have. `None` if
    /// the tool declares no body.
    pub media_type: Option<&'static str>,
    /// The form of that body.
    pub payload: Payload,
    /// Whether it is sent with no field set. By default it is for POST, PUT and PATCH.
    pub needs_body: Option<bool>,
    /// The fields of a form that are written in a way of their own, with their media types.
    pub fields: &'static [(&'static str, Writing, Option<&'static str>)],
    /// The media types to ask for, if they are not those that `returns` implies.
    pub accept: Option<&'static str>,
    /// Whether HTTP 304 is one of its results, which is then `null`.
    pub may_be_unchanged: bool,
    /// Its server, if that is not the one of its catalog.
    pub server: Option<Server>,
    /// The credentials that it takes, if they are not those of its catalog.
    pub security: Option<Security>,
    /// What it declares of its result, which decides how text is read.
    pub returns: Returns,
    /// How it hands out its result in pages, if it does.
    pub paging: Option<Paging>,
    /// The agent that it asks, if it is one.
    pub agent: Option<&'static AgentInfo>,
    #[doc(hidden)]
    pub check_arguments: Option<Check>,
    #[doc(hidden)]
    pub read_result: Option<Read>,
}

impl ToolInfo {
    #[doc(hidden)]
    pub const DEFAULT: Self = Self {
        name: "",
        catalog: None,
        protocol: Protocol::Mcp,
        route: None,
        read_only: false,
        idempotent: false,
        destructive: true,
        open_world: true,
        secrets: &[],
        secret_fields: &[],
        places: &[],
        order: &[],
        style: Style::Joined,
        styles: &[],
        query: "",
        media_type: Some("application/json"),
        payload: Payload::Json,
        needs_body: None,
        fields: &[],
        accept: None,
        may_be_unchanged: false,
        server: None,
        security: None,
        returns: Returns::Unknown,
        paging: None,
        agent: None,
        check_arguments: None,
        read_result: None,
    };

    /// The entries of an object in the catalog's order, since a `Value` may have lost that.
    pub(crate) fn in_order<'a>(&self, object: &'a Value) -> Vec<(&'a String, &'a Value)> {
        let mut entries: Vec<_> = object.as_object().into_iter().flatten().collect();
        entries.sort_by_key(|(name, _)| self.order.iter().take_while(|it| *it != name).count());
        entries
    }

    pub(crate) fn writing_of(&self, parameter: &str) -> Writing {
        let own = self.styles.iter().find(|(name, _)| *name == parameter);
        own.map_or(Writing::of(self.style), |(_, writing)| *writing)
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

/// How a tool hands out its result in pages: the override `pages`. Each path starts inside a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Paging {
    /// What leads from one page to the next.
    pub turn: Turn,
    /// The parameter that picks a page, and the fields inside it that lead there. A URL needs none.
    pub parameter: &'static [&'static str],
    /// Where the cursor or the URL of the next page is.
    pub next: Option<&'static str>,
    /// Where the rows are, unless the result is itself their array.
    pub items: Option<&'static str>,
    /// Where a page says whether more follow.
    pub more: Option<&'static str>,
    /// Where a page says how many rows all pages have.
    pub total: Option<&'static str>,
    /// The statuses with which a later page shows the end.
    pub end_statuses: &'static [u16],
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
    pub fields: &'static [&'static str],
}

impl Paging {
    #[doc(hidden)]
    pub const DEFAULT: Self = Self {
        turn: Turn::Link,
        parameter: &[],
        next: None,
        items: None,
        more: None,
        total: None,
        end_statuses: &[],
        ends_when_empty: false,
        as_text: false,
        is_listed: false,
        fields: &[],
    };
}

/// Where a parameter goes in a REST request, and its name there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// In the path.
    Path(&'static str),
    /// In the query.
    Query(&'static str),
    /// In a header.
    Header(&'static str),
    /// In a cookie.
    Cookie(&'static str),
    /// In a field of the body.
    Field(&'static str),
    /// It is the whole body.
    Body,
}

impl Place {
    /// The parameter of `tool` that fills `{name}` in its route.
    pub(crate) fn path_parameter<'a>(tool: &ToolInfo, name: &'a str) -> &'a str {
        let renamed =
            tool.places.iter().find(|(_, it)| matches!(it, Self::Path(it) if *it == name));
        renamed.map_or(name, |(parameter, _)| parameter)
    }
}

/// The server that an operation names for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Server {
    /// The origin of its catalog. The first path is the catalog's there, and the second its own.
    Path(&'static str, &'static str),
    /// This URL, of another origin.
    Elsewhere(&'static str),
}

/// Sets of credentials, of which any one will do: the name of each scheme, and its scopes.
pub type Security = &'static [&'static [(&'static str, &'static str)]];

/// What a catalog declares of a tool's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Returns {
    /// Nothing. A JSON media type, or text that is an object or an array, is parsed.
    Unknown,
    /// JSON. Any text that is JSON is parsed.
    Json,
    /// Text of this media type. It is never parsed.
    Text(&'static str),
    /// Either, or a string. Only a JSON media type is parsed.
    JsonOrText,
    /// A [`File`](crate::exact::File) of this media type.
    File(&'static str),
    /// JSON, text or a file, as the media type of the reply says.
    ByMediaType,
}

/// Refuses a value that breaks a schema.
pub type Check = &'static (dyn Fn(&Value) -> Result<(), exact::Error> + Sync);

/// The [`Check`] of a generated type.
#[doc(hidden)]
pub fn check<T: Exact>(value: &Value) -> Result<(), exact::Error> {
    exact::from_value::<T>(value).map(drop)
}

/// A result in its generated type. `None` if it is not kept, as a `Value` need not be.
pub type Typed = Option<Box<dyn Any + Send>>;

/// Checks a result that came with a status, and keeps the outcome so that the result is parsed only once.
pub type Read = &'static (dyn Fn(&LazyJson, Option<u16>) -> Result<Typed, exact::Error> + Sync);

/// The [`Read`] of a type that is too deep for rustc to prove `Send`. The result is parsed twice.
#[doc(hidden)]
pub fn read_deep<T: Exact>(json: &LazyJson, status: Option<u16>) -> Result<Typed, exact::Error> {
    json.read::<T>(status).map(|_| None)
}

/// The [`Read`] of any other generated type.
#[doc(hidden)]
pub fn read<T: Exact + Send + 'static>(
    json: &LazyJson,
    status: Option<u16>,
) -> Result<Typed, exact::Error> {
    if TypeId::of::<T>() == TypeId::of::<Value>() {
        return Ok(None);
    }
    Ok(Some(Box::new(json.read::<T>(status)?)))
}
