//! The tools of a service, from whichever files describe them.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::{Method, Payload, Protocol, Turn};
use agentbind_schema::{Outline, Schema};

use super::agent::Agent;
use super::api::Api;
use super::wire::{RequestPart, Wire};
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
    /// Its server and its credentials, if it says anything of them.
    pub api: Option<Api>,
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
    /// What else recipes may call it: its `rename`, its `METHOD /path`, and an id that others have too.
    pub aliases: Vec<String>,
    /// What its Rust module is named after.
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
    /// The schema of the bodies of its failures, if it declares any.
    pub failure: Option<Schema>,
    /// Whether `output` was inferred from recorded results.
    pub inferred: bool,
    /// The paths of the result that the override `required` vouches for, with `[*]` for each index.
    pub always_sent: Vec<String>,
    /// Its REST route, such as `GET /screen/{preset}`, which is known to parse.
    pub route: Option<String>,
    /// How its arguments become a request.
    pub wire: Wire,
    /// What it declares of its result.
    pub returns: Returns,
    /// How it hands out its result in pages, if it does.
    pub paging: Option<Paging>,
    /// Whether a call changes nothing.
    pub read_only: bool,
    /// Whether a repeated call changes nothing more.
    pub idempotent: bool,
    /// Whether a call that changes something may destroy it.
    pub destructive: bool,
    /// Whether a call may reach beyond its server.
    pub open_world: bool,
    /// The parameters whose values must not be shown or saved.
    pub secrets: Vec<String>,
    /// The fields of its result that are so too, at any depth.
    pub secret_fields: Vec<String>,
    /// The agent that it stands for. Such a tool has no catalog.
    pub agent: Option<Arc<Agent>>,
}

/// The override `pages`. Each field is documented at the run time's `Paging`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Paging {
    pub turn: Turn,
    pub parameter: Vec<String>,
    pub next: Option<String>,
    pub items: Option<String>,
    pub more: Option<String>,
    pub total: Option<String>,
    pub end_statuses: Vec<u16>,
    pub ends_when_empty: bool,
    pub as_text: bool,
    pub is_listed: bool,
    pub fields: Vec<String>,
}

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
    /// A file of this media type.
    File(String),
    /// Any of those.
    ByMediaType,
}

impl Tool {
    /// A tool of which only the name is known, so the worst is assumed of what it does.
    pub fn named(name: &str, catalog: &str, at: Location) -> Self {
        Self {
            name: name.to_owned(),
            aliases: Vec::new(),
            rust_name: name.to_owned(),
            catalog: catalog.to_owned(),
            at,
            title: None,
            description: None,
            protocol: Protocol::Mcp,
            input: None,
            output: None,
            failure: None,
            inferred: false,
            always_sent: Vec::new(),
            route: None,
            wire: Wire::default(),
            returns: Returns::Unknown,
            paging: None,
            read_only: false,
            idempotent: false,
            destructive: true,
            open_world: true,
            secrets: Vec::new(),
            secret_fields: Vec::new(),
            agent: None,
        }
    }

    /// The `transport` that a new step is given. A route is there to be used.
    pub fn usual_protocol(&self) -> Protocol {
        if self.route.is_some() { Protocol::Rest } else { self.protocol }
    }

    /// Each name that a recipe may call it by.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }

    /// The parts of its route.
    pub fn parsed_route(&self) -> Option<Route<'_>> {
        Route::parse(self.route.as_deref()?).ok()
    }

    /// The part of its request in which a parameter goes, and its name there. `None` with no route.
    pub fn place_of<'a>(&'a self, parameter: &'a str) -> Option<(RequestPart, &'a str)> {
        let usual = (RequestPart::by_default(&self.parsed_route()?, parameter), parameter);
        let placed = self.wire.placements.iter().find(|placed| placed.parameter == parameter);
        Some(placed.map_or(usual, |placed| (placed.part, &placed.wire_name)))
    }

    /// The names in its query and its form, in the catalog's order. One name alone has no order.
    pub fn order(&self) -> Vec<&str> {
        let Some(input) = self.input.as_ref().filter(|_| self.route.is_some()) else {
            return Vec::new();
        };
        let (input, mut names) = (Outline::of(input), Vec::new());
        let is_form = matches!(self.wire.payload, Payload::Form | Payload::Multipart);
        for name in input.fields() {
            match self.place_of(name) {
                Some((RequestPart::Query, _)) => names.push(name),
                Some((RequestPart::Field, _)) if is_form => names.push(name),
                Some((RequestPart::Body, _)) if is_form => {
                    names.extend(input.field(name).iter().flat_map(Outline::fields));
                }
                _ => {}
            }
        }
        if names.len() > 1 { names } else { Vec::new() }
    }

    /// Whether a parameter goes in the query of a GET request.
    pub fn is_in_get_query(&self, parameter: &str) -> bool {
        self.parsed_route().is_some_and(|route| route.method == Method::Get)
            && self.place_of(parameter).is_some_and(|(part, _)| part == RequestPart::Query)
    }
}
