//! What a catalog says of a tool, as generated code declares it and transports read it.

use std::any::{Any, TypeId};
use std::fmt;

use agentbind_core::recipe::{Protocol, Style};
use serde_json::Value;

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
    /// The parameters whose values are kept out of errors, logs and files.
    pub secrets: &'static [&'static str],
    /// The parameters that go elsewhere in a REST request than its method implies.
    pub places: &'static [(&'static str, Place)],
    /// How an array is written in a URL.
    pub style: Style,
    /// The parameters that have a style of their own.
    pub styles: &'static [(&'static str, Style)],
    /// The media type of a REST request's body. `None` if the tool declares no body.
    pub media_type: Option<&'static str>,
    /// What it declares of its result, which decides how text is read.
    pub returns: Returns,
    #[doc(hidden)]
    pub check_arguments: Option<Check>,
    #[doc(hidden)]
    pub read_result: Option<Read>,
    #[doc(hidden)]
    pub __more: (),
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
        secrets: &[],
        places: &[],
        style: Style::Joined,
        styles: &[],
        media_type: Some("application/json"),
        returns: Returns::Unknown,
        check_arguments: None,
        read_result: None,
        __more: (),
    };

    pub(crate) fn style_of(&self, parameter: &str) -> Style {
        self.styles.iter().find(|(name, _)| *name == parameter).map_or(self.style, |(_, it)| *it)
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
    /// In a field of the JSON body.
    Field(&'static str),
    /// It is the whole JSON body.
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
}

/// Refuses a value that breaks a schema.
pub type Check = &'static (dyn Fn(&Value) -> Result<(), exact::Error> + Sync);

/// The [`Check`] of a generated type.
pub fn check<T: Exact>(value: &Value) -> Result<(), exact::Error> {
    exact::from_value::<T>(value).map(drop)
}

/// A result in its generated type. `None` if it is not kept, as a `Value` need not be.
pub type Typed = Option<Box<dyn Any + Send>>;

/// Checks a result, and keeps the outcome so that the result is parsed only once.
pub type Read = &'static (dyn Fn(&LazyJson) -> Result<Typed, exact::Error> + Sync);

/// The [`Read`] of a type that is too deep for rustc to prove `Send`. The result is parsed twice.
pub fn read_deep<T: Exact>(json: &LazyJson) -> Result<Typed, exact::Error> {
    json.read::<T>().map(|_| None)
}

/// The [`Read`] of any other generated type.
pub fn read<T: Exact + Send + 'static>(json: &LazyJson) -> Result<Typed, exact::Error> {
    if TypeId::of::<T>() == TypeId::of::<Value>() {
        return Ok(None);
    }
    Ok(Some(Box::new(json.read::<T>()?)))
}
