//! The tools of a service, from whichever files describe them.

use std::path::PathBuf;
use std::sync::Arc;

use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::{Method, Protocol, Style};
use agentbind_schema::Schema;

use crate::load::Location;

/// The tools of one `*.tools.*` or `*.openapi.*` file, with their overrides merged in.
///
/// In a folder with neither, the tools that an overrides file names are a catalog too.
#[derive(Clone, Debug)]
pub struct Catalog {
    /// The stem of the file's name.
    pub name: String,
    /// The file.
    pub file: PathBuf,
    /// The tools that are generated, in file order.
    pub tools: Vec<Arc<Tool>>,
    /// Those that are not selected, or are broken and unused. Only their names and docs are sure.
    pub left_out: Vec<Arc<Tool>>,
}

impl Catalog {
    /// Every tool that the file lists.
    pub fn all_tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().chain(&self.left_out).map(|tool| &**tool)
    }
}

/// One thing that a step can call.
#[derive(Clone, Debug)]
pub struct Tool {
    /// What the service and recipes call it.
    pub name: String,
    /// What its Rust module is named after: `name`, unless an override renames it.
    pub rust_name: String,
    /// The name of its catalog.
    pub catalog: String,
    /// Where its name is written.
    pub at: Location,
    /// A few words on what it does.
    pub title: Option<String>,
    /// More of them.
    pub description: Option<String>,
    /// How it is called outside a recipe.
    pub protocol: Protocol,
    /// The schema of its arguments, if known.
    pub input: Option<Schema>,
    /// The schema of its result, if known.
    pub output: Option<Schema>,
    /// Whether `output` was inferred from recorded results.
    pub inferred: bool,
    /// Its REST route, such as `GET /screen/{preset}`, which is known to parse.
    pub route: Option<String>,
    /// The parameters that do not go where the route alone would put them.
    pub placements: Vec<Placement>,
    /// How an array is written in a URL.
    pub style: Style,
    /// The parameters that have a style of their own.
    pub styles: Vec<(String, Style)>,
    /// The media type of its body. `None` if it declares no body.
    pub media_type: Option<String>,
    /// What it declares of its result.
    pub returns: Returns,
    /// Whether a call changes nothing.
    pub read_only: bool,
    /// Whether a repeated call changes nothing more.
    pub idempotent: bool,
    /// The parameters whose values must not be shown or saved.
    pub secrets: Vec<String>,
}

/// What a catalog declares of a result. The run time's `Returns` says how each is read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Returns {
    /// Nothing.
    Unknown,
    /// JSON.
    Json,
    /// Text of this media type.
    Text(String),
    /// Either, or a string.
    JsonOrText,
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

/// A part of an HTTP request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RequestPart {
    /// A `{name}` in the route.
    Path,
    /// The query.
    Query,
    /// A header.
    Header,
    /// A field of the JSON body.
    Field,
    /// The whole JSON body.
    Body,
}

impl Tool {
    /// The media type of a body, unless a catalog names another.
    pub const JSON: &str = "application/json";

    /// The parts of its route.
    pub fn parsed_route(&self) -> Option<Route<'_>> {
        Route::parse(self.route.as_deref()?).ok()
    }

    /// The part of its request in which a parameter goes, and its name there. `None` with no route.
    pub fn place_of<'a>(&'a self, parameter: &'a str) -> Option<(RequestPart, &'a str)> {
        let usual = (RequestPart::by_default(&self.parsed_route()?, parameter), parameter);
        let placed = self.placements.iter().find(|placed| placed.parameter == parameter);
        Some(placed.map_or(usual, |placed| (placed.part, &placed.wire_name)))
    }

    /// Whether a parameter goes in the query of a GET request.
    pub fn is_in_get_query(&self, parameter: &str) -> bool {
        self.parsed_route().is_some_and(|route| route.method == Method::Get)
            && self.place_of(parameter).is_some_and(|(part, _)| part == RequestPart::Query)
    }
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
