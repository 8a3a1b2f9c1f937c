//! The tools of a service, from whichever files describe them.

use std::path::PathBuf;
use std::sync::Arc;

use agentbind_core::exact::Map;
use agentbind_core::plan::{ApiInfo, Paging, RequestPart, Returns, Streaming, Wire};
use agentbind_core::recipe::route::Route;
use agentbind_core::recipe::{Method, Payload, Protocol};
use agentbind_schema::{Outline, Schema};

use super::agent::Agent;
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
    pub api: Option<ApiInfo>,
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
    /// Whether its catalog advises against new uses of it.
    pub deprecated: bool,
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
    /// Its stream and the schema of an item, if it has one. Unless that is all that it
    /// [returns](Self::returns), a caller may choose.
    pub stream: Option<(Streaming, Schema)>,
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
    /// For each of `secrets` that is one only for the passwords inside it, the names of those fields.
    pub password_fields: Map<Vec<String>>,
    /// The agent that it stands for. Such a tool has no catalog.
    pub agent: Option<Arc<Agent>>,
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
            deprecated: false,
            protocol: Protocol::Mcp,
            input: None,
            output: None,
            failure: None,
            inferred: false,
            always_sent: Vec::new(),
            route: None,
            wire: Wire::default(),
            returns: Returns::Unknown,
            stream: None,
            paging: None,
            read_only: false,
            idempotent: false,
            destructive: true,
            open_world: true,
            secrets: Vec::new(),
            secret_fields: Vec::new(),
            password_fields: Map::new(),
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

    /// Its title and its description, as a model is told of them.
    pub fn about(&self) -> String {
        let parts = [&self.title, &self.description].into_iter().flatten();
        parts.map(String::as_str).collect::<Vec<_>>().join("\n\n")
    }

    /// Whether `written` is this one of its names, alone or as `CATALOG/NAME`.
    pub fn is_written(&self, name: &str, written: &str) -> bool {
        let within = written.strip_prefix(&self.catalog).and_then(|it| it.strip_prefix('/'));
        written == name || within == Some(name)
    }

    /// The same tool, asked for its stream. `None` if it has none.
    pub fn streaming(&self) -> Option<Self> {
        let (streaming, item) = self.stream.as_ref()?;
        Some(Self {
            returns: Returns::Stream(streaming.clone()),
            output: Some(item.in_array()),
            paging: None,
            wire: Wire { accept: None, ..self.wire.clone() },
            ..self.clone()
        })
    }

    /// The parts of its route.
    pub fn parsed_route(&self) -> Option<Route<'_>> {
        Route::parse(self.route.as_deref()?).ok()
    }

    /// The part of its request in which a parameter goes, and its name there. `None` with no route.
    pub fn place_of<'a>(&'a self, parameter: &'a str) -> Option<(RequestPart, &'a str)> {
        Some(self.wire.place_of(&self.parsed_route()?, parameter))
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
